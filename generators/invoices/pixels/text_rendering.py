"""Rendering of one line as coverage and boxes. The engine shapes the text, and a `LineStyle` transforms it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ....engine import jlreq
from ....engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from ....engine.geometry import Box
from ....engine.glyphs import BODY, Glyph
from ....engine.shaping import shape_paragraphs
from ....fonts.bitmap import Bitmap
from ....fonts.font import Font
from ....fonts.raster import Outline, get_bitmaps
from .rectification import RotatedRect

_SUBPIXELS = 4  # subpixel positions per axis
_JAPANESE, _LATIN, _SPACE = map(jlreq.build_class_mask, (jlreq.JAPANESE, jlreq.WESTERN, jlreq.SPACES))
_HOUSE_RULES = HouseRules(combined_digits=0)


type Transform = tuple[float, float, float]  # x_scale, weight and slant, as in `LineStyle`


class LineStyle(NamedTuple):
    font: Font
    bold: bool = False
    size: float = 16
    x_scale: float = 1
    weight: float = 0  # em added to the width of a stem
    slant: float = 0
    blur: float = 0  # pixels; a negative value sharpens, as cameras do

    @property
    def transform(self) -> Transform:
        return self.x_scale, self.weight, self.slant


class Spacing(NamedTuple):
    """Extra advances, in em."""

    tracking: float = 0
    space: float = 0  # after a space
    mixed: float = 0  # between Japanese and Latin


class ShapedLine(NamedTuple):
    """A line without extra spacing. Arrays have one row per character, and lengths are in em."""

    glyphs: list[Glyph]
    origins: np.ndarray  # along the line, and down from its centre
    bodies: np.ndarray  # start and end of each character's advance
    gaps: np.ndarray  # cumulative count of each kind of `Spacing`


class RenderedLine(NamedTuple):
    coverage: np.ndarray
    frame: Box  # position of `coverage`
    boxes: np.ndarray  # ink box of each character, or the advance box of a space


@lru_cache(maxsize=2**12)
def shape_line(text: str, font: Font, bold: bool, vertical: bool = False) -> ShapedLine:
    """Shape `text`. A vertical line is rotated anticlockwise, as it appears in its `RotatedRect`."""
    paragraph = Paragraph(text, ParagraphStyle(TextStyle(font, 1, bold)))
    shaped = shape_paragraphs([paragraph], "vertical" if vertical else "horizontal", _HOUSE_RULES)
    metrics, classes = (shaped.glyph_table.metrics.T[shaped.glyph_index], np.frombuffer(shaped.classes, np.uint8))
    japanese, latin = _JAPANESE[classes], _LATIN[classes]
    gaps = np.zeros((len(classes), 3))
    gaps[1:, 0], gaps[1:, 1] = 1, _SPACE[classes[:-1]]
    gaps[1:, 2] = (japanese[:-1] & latin[1:]) | (latin[:-1] & japanese[1:])
    # The engine adds space between Japanese and Latin. Invoices seldom do, so it is removed here and measured.
    positions = shaped.starts[:-1] - np.cumsum(gaps[:, 2] * np.roll(shaped.gaps[:, 0], 1))
    origins = metrics[:, 1::-1] * (1, -1) if vertical else metrics[:, :2].copy()
    origins[:, 0] += positions
    glyphs = [shaped.glyph_table.glyphs[index] for index in shaped.glyph_index.tolist()]
    return ShapedLine(glyphs, origins, np.column_stack((positions, positions + metrics[:, BODY])), gaps.cumsum(axis=0))


@lru_cache(maxsize=2**14)
def transform_outline(
    outline: Outline, transform: Transform, vertical: bool, shift: tuple[float, float] = (0, 0)
) -> Outline:
    xx, xy, yx, yy = outline.matrix
    if vertical:
        xx, xy, yx, yy = -yx, -yy, xx, xy
    x_scale, weight, slant = transform
    matrix = (xx * x_scale + yx * slant, xy * x_scale + yy * slant, yx, yy)
    return Outline(outline.face, outline.glyphs, matrix, outline.embolden + weight, shift)


def render_line(
    shaped: ShapedLine, style: LineStyle, spacing: Spacing, vertical: bool, centre_y: float
) -> RenderedLine:
    """Render `shaped` from x = 0, with its centre line at `centre_y`."""
    offsets = shaped.gaps @ spacing
    x = (shaped.origins[:, 0] * style.x_scale + offsets) * style.size
    y = shaped.origins[:, 1] * style.size + centre_y
    points: np.ndarray = np.column_stack((x, y)) * _SUBPIXELS
    origins, phases = np.divmod(points.round().astype(int), _SUBPIXELS)
    shifts, transform = (phases / _SUBPIXELS).tolist(), style.transform
    outlines = {
        index: transform_outline(glyph.outline, transform, vertical, tuple(shifts[index]))
        for index, glyph in enumerate(shaped.glyphs)
        if glyph.outline
    }
    bitmaps, inked = get_bitmaps(list(outlines.values()), style.size, style.font), list(outlines)
    rendered = composite_glyphs(bitmaps, origins[inked].tolist(), style.blur)
    boxes = np.empty((len(x), 4), int)
    boxes[:, ::2] = ((shaped.bodies * style.x_scale + offsets[:, None]) * style.size).round()
    boxes[:, 1::2] = round(centre_y - style.size / 2), round(centre_y + style.size / 2)
    boxes[:, 2] = np.maximum(boxes[:, 2], boxes[:, 0] + 1)
    boxes[inked] = rendered.boxes
    return rendered._replace(boxes=boxes)


def composite_glyphs(glyphs: list[Bitmap], origins: list[tuple[int, int]], blur: float) -> RenderedLine:
    boxes = np.array([glyph.box for glyph in glyphs]) + np.tile(origins, 2)
    frame = Box(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()).grown(int(3 * abs(blur)) + 2)
    coverage = np.zeros((frame.height, frame.width), np.uint8)
    for glyph, (left, top, right, bottom) in zip(glyphs, (boxes - frame[:2] * 2).tolist(), strict=True):
        region = coverage[top:bottom, left:right]
        np.maximum(region, glyph.pixels, out=region)
    return RenderedLine(apply_blur(coverage, blur), frame, boxes)


def apply_blur(coverage: np.ndarray, blur: float) -> np.ndarray:
    if blur < 0:
        return cv2.addWeighted(coverage, 1 - 3 * blur, cv2.GaussianBlur(coverage, (0, 0), 0.8), 3 * blur, 0)
    return cv2.GaussianBlur(coverage, (0, 0), 0.25 + blur) if blur else coverage


def composite_ink(pixels: np.ndarray, rect: RotatedRect, coverage: np.ndarray, colour: Sequence[float]) -> None:
    """Blend `colour` into `pixels` by `coverage`, preserving the noise. Uncovered pixels are unchanged."""
    window, warped = rect.warp_patch(coverage, pixels.shape)
    if warped.size:
        under = pixels[window]
        change = np.array(colour, np.float32) - cv2.blur(under, (5, 5))
        pixels[window] = cv2.add(under, change * (warped * np.float32(1 / 255))[..., None], dtype=cv2.CV_8U)
