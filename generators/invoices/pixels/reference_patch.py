"""The ink of an original segment, against which a style is scored by rendering the same characters."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ....fonts.raster import Outline, rasterise_outline
from .character_segmentation import SegmentInk
from .layers import Layers
from .masks import dilate_mask
from .rectification import compute_weighted_median
from .text_rendering import LineStyle, Spacing, composite_glyphs, shape_line, transform_outline

_MAX_COMPARED = 14  # characters
_METRICS_SIZE = 48  # font size in pixels at which glyphs are measured
# Error weights. Overlap alone would favour blurred or heavy glyphs, so these statistics must also agree.
_AREA, _SHARPNESS, _DARKNESS = 2.0, 2.0, 6.0
_GAP_WEIGHT = 0.6  # per em of gap variation, which distinguishes monospaced from proportional fonts


class Comparison(NamedTuple):
    error: float
    gain: float  # contrast of a fully covered pixel
    log_area_ratio: float  # log of the original's ink area over the rendered area


class ReferencePatch:
    def __init__(self, ink: SegmentInk, layers: Layers) -> None:
        self.text, self.vertical = "".join(ink.chars), ink.vertical
        rect, inked = ink.rect, ink.inked
        self.is_skewed = bool(rect.angle % 90)
        mask = dilate_mask(ink.ink, 1) & (ink.ink | ~rect.crop_image(layers.ink))
        contrast = (rect.crop_image(layers.contrast, 0) * mask).astype(np.float32)
        # OCR confuses ¥ with ￥ and one dash with another, so only letters and digits are used if there are enough.
        is_alnum = inked & [char.isalnum() for char in ink.chars]
        compared = contrast.copy()
        if is_alnum.sum() >= 3:
            for left, _, right, _ in ink.boxes[inked & ~is_alnum].tolist():
                compared[:, max(left - 1, 0) : right + 1] = 0
            for left, _, right, _ in ink.boxes[is_alnum].tolist():
                compared[:, left:right] = contrast[:, left:right]
            inked = is_alnum
        self.indexes = np.flatnonzero(inked)
        boxes = ink.boxes[inked]
        self.centres, self.extents = _measure_chars(compared, boxes)

        solid = mask & (contrast >= np.percentile(contrast[ink.ink], 70))
        self.background = np.median(rect.crop_image(layers.background)[solid], axis=0)
        direction: np.ndarray = rect.crop_image(layers.pixels)[solid].mean(axis=0) - self.background
        self.direction = direction = direction / max(float(contrast[solid].mean()), 1)  # colour per unit of contrast
        headroom = np.where(direction < 0, self.background, 255 - self.background) / np.maximum(np.abs(direction), 1e-3)
        self.max_gain = 1.02 * float(headroom[np.argmax(np.abs(direction))])

        self.count = min(len(boxes), _MAX_COMPARED)
        self.left = max(boxes[:, 0].min() - 4, 0)
        right = boxes[: self.count, 2].max() + (1 if self.count < len(boxes) else 4)
        self.target = np.ascontiguousarray(compared[:, self.left : right])
        self.statistics = _compute_statistics(self.target)

    def estimate_size(self, style: LineStyle) -> LineStyle:
        """Return `style` with the approximate size and width that match the glyph extents."""
        extents = np.maximum(self.extents - max(style.blur, 0) / 2, 0.5)
        return _scale_style(style._replace(size=1, x_scale=1), extents, self._get_metrics(style)[:, 2:])

    def refine_size(self, style: LineStyle) -> LineStyle:
        """Correct the size and width of `style` by measuring its rendering in the same way as the original."""
        rendered, boxes = self._render_style(style)
        return _scale_style(style, self.extents[: self.count], _measure_chars(rendered, boxes)[1])

    def compare_style(self, style: LineStyle) -> Comparison:
        rendered, _ = self._render_style(style)
        target, statistics = self.statistics, _compute_statistics(rendered)
        expected = float(np.sqrt(target[0] / statistics[0]))
        gain = min(expected, self.max_gain)
        area, sharpness = np.log(target[1:] / statistics[1:])
        overlap = cv2.norm(self.target, rendered * gain, cv2.NORM_L2SQR) / target[0]
        error = overlap + _AREA * area**2 + _SHARPNESS * sharpness**2 + _DARKNESS * np.log(expected / gain) ** 2
        return Comparison(float(error), gain, float(area))

    def measure_gap_error(self, style: LineStyle) -> float:
        """Return an error for the mismatch between the font's advances and the character positions."""
        kinds, gaps = self.measure_gaps(style)
        gaps = gaps[~kinds[:, 1:].any(axis=1)]
        return _GAP_WEIGHT * float(np.minimum(np.abs(gaps - np.median(gaps)), 0.2).mean()) if len(gaps) > 2 else 0

    def measure_colour(self, style: LineStyle) -> np.ndarray:
        return (self.background + self.compare_style(style).gain * self.direction).clip(0, 255)

    def measure_centre_y(self, style: LineStyle) -> float:
        """Return the y of the centre line, in the segment's rectangle."""
        shaped, metrics = shape_line(self.text, style.font, style.bold, self.vertical), self._get_metrics(style)
        middles = self.centres[:, 1] - (shaped.origins[self.indexes, 1] + metrics[:, 1]) * style.size
        return compute_weighted_median(middles, metrics[:, 2] * metrics[:, 3])

    def measure_gaps(self, style: LineStyle) -> tuple[np.ndarray, np.ndarray]:
        """Return the kinds of `Spacing` between adjacent characters, and each extra advance in em."""
        shaped = shape_line(self.text, style.font, style.bold, self.vertical)
        solid = shaped.origins[self.indexes, 0] * style.x_scale + self._get_offsets(style)[:, 0]
        kinds = np.diff(shaped.gaps[self.indexes], axis=0).reshape(-1, len(Spacing._fields))
        neighbours = kinds[:, 0] - kinds[:, 1] == 1
        return kinds[neighbours], np.diff(self.centres[:, 0] / style.size - solid)[neighbours]

    def _render_style(self, style: LineStyle) -> tuple[np.ndarray, np.ndarray]:
        """Return coverage shaped like `target` and the glyph boxes, with each centroid on the original's."""
        origins = (self.centres - self._get_offsets(style) * style.size)[: self.count] - (self.left, 0)
        pixels, shifts = np.divmod(origins, 1)
        glyphs = [
            rasterise_outline(transform_outline(outline, style.transform, self.vertical, shift), style.size)
            for outline, shift in zip(self._get_outlines(style), map(tuple, shifts.tolist()), strict=False)
        ]
        coverage, frame, boxes = composite_glyphs(glyphs, pixels.astype(int).tolist(), style.blur)
        translation = np.array([[1, 0, frame.left], [0, 1, frame.top]], float)
        rendered = cv2.warpAffine(coverage, translation, self.target.shape[::-1], flags=cv2.INTER_NEAREST)
        return rendered / np.float32(255), boxes

    def _get_outlines(self, style: LineStyle) -> list[Outline]:
        glyphs = shape_line(self.text, style.font, style.bold, self.vertical).glyphs
        return [outline for index in self.indexes.tolist() if (outline := glyphs[index].outline)]

    def _get_metrics(self, style: LineStyle) -> np.ndarray:
        weight = round(style.weight, 2)
        return np.array([_measure_glyph(outline, self.vertical, weight) for outline in self._get_outlines(style)])

    def _get_offsets(self, style: LineStyle) -> np.ndarray:
        """Return each glyph's ink centroid relative to its origin, in em."""
        x, y = self._get_metrics(style)[:, :2].T
        return np.column_stack((x * style.x_scale - y * style.slant, y))


def _scale_style(style: LineStyle, expected: np.ndarray, extents: np.ndarray) -> LineStyle:
    """Scale `style` by `expected / extents`, weighting large glyphs, which vary less and measure better."""
    x_ratio, y_ratio = map(compute_weighted_median, (expected / extents).T, extents.T**3, strict=True)
    if extents[:, 1].max() < 0.3 * extents[:, 0].max():  # a dash has no usable height
        y_ratio = x_ratio
    if len(expected) < 3 and expected[:, 0].max() < 0.5 * expected[:, 1].max():  # a 1 has no usable width
        x_ratio = y_ratio
    size, x_scale = np.clip(style.size * y_ratio, 4, 2000), np.clip(style.x_scale * x_ratio / y_ratio, 0.45, 1.8)
    return style._replace(size=float(size), x_scale=float(x_scale))


@lru_cache(maxsize=2**15)
def _measure_glyph(outline: Outline, vertical: bool, weight: float) -> tuple[float, ...]:
    """Return the x and y of the ink centroid, and the ink width and height, in em."""
    bitmap = rasterise_outline(transform_outline(outline, (1, weight, 0), vertical), _METRICS_SIZE)
    x, y, width, height = _measure_patch(bitmap.pixels)
    return tuple(value / _METRICS_SIZE for value in (x + bitmap.box[0], y + bitmap.box[1], width, height))


def _measure_patch(patch: np.ndarray) -> tuple[float, float, float, float]:
    columns, rows = (patch.sum(axis=axis, dtype=float) for axis in (0, 1))
    if not (mass := columns.sum()):
        return 0, 0, 1, 1
    x, y = (float(sums @ np.arange(len(sums)) / mass + 0.5) for sums in (columns, rows))
    return x, y, _measure_extent(patch.max(axis=0).tolist()), _measure_extent(patch.max(axis=1).tolist())


def _measure_extent(profile: list[float]) -> float:
    """Return the subpixel distance between the first and last crossings of 40% of the peak of `profile`."""
    profile, level = [0, *profile, 0], 0.4 * max(profile)
    above = [index for index, value in enumerate(profile) if value > level]
    ends = ((above[0], above[0] - 1), (above[-1], above[-1] + 1))
    return above[-1] - above[0] + sum((profile[a] - level) / (profile[a] - profile[b]) for a, b in ends)


def _measure_chars(contrast: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centroid and extent of each character's ink, including the blur outside its box."""
    halves = (boxes[:-1, 2] + boxes[1:, 0]) / 2
    lefts = np.minimum(np.maximum(boxes[:, 0] - 2, np.append(0, np.ceil(halves))), boxes[:, 0]).clip(0).astype(int)
    rights = np.maximum(np.minimum(boxes[:, 2] + 2, np.append(np.floor(halves), np.inf)), boxes[:, 2]).astype(int)
    tops, bottoms = np.maximum(boxes[:, 1] - 3, 0), boxes[:, 3] + 3
    windows = zip(lefts.tolist(), tops.tolist(), rights.tolist(), bottoms.tolist(), strict=True)
    patches = (contrast[top:bottom, left:right] for left, top, right, bottom in windows)
    metrics = np.array(list(map(_measure_patch, patches)), float)
    return metrics[:, :2] + np.column_stack((lefts, tops)), metrics[:, 2:]


def _compute_statistics(patch: np.ndarray) -> np.ndarray:
    """Return the energy, the equivalent solid area and the sharpness of `patch`."""
    energy = cv2.norm(patch, cv2.NORM_L2SQR) + 1e-6
    edges = sum(float(np.square(np.diff(patch, axis=axis)).sum()) for axis in (0, 1))
    return np.array([energy, (float(patch.sum()) + 1e-3) ** 2 / energy, (edges + 1e-6) / energy])
