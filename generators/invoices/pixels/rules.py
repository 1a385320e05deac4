"""Detection of solid and dashed rules and borders, including skewed ones and those that touch text."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .layers import Layers, get_ink_threshold
from .lines import Line, estimate_page_angle
from .masks import Mask, close_mask, dilate_mask, fill_quads, label_components, make_kernel, open_mask
from .rectification import RotatedRect

# In em of the body text:
_MIN_HORIZONTAL = 2.5
_MIN_VERTICAL = 1.3  # the side of a single-row cell
_MIN_ISOLATED = 3.5  # a vertical rule that meets no other rule
_MIN_DASHED = 6
_MAX_DASH = 0.3
_MIN_UNIFORMITY = 0.5  # minimum contrast over the local maximum; a row of blurred letters is less uniform


class Rules(NamedTuple):
    horizontal: Mask
    vertical: Mask
    angle: float

    @property
    def mask(self) -> np.ndarray:
        return self.horizontal | self.vertical


def find_rules(layers: Layers, lines: Sequence[Line]) -> Rules:
    shape, em, angle = layers.ink.shape, layers.em, estimate_page_angle(lines)
    text = fill_quads([line.rect.quad for line in lines], shape)
    cores = fill_quads([_get_text_core(line.rect, em) for line in lines], shape)
    horizontal, vertical = np.zeros(shape, bool), np.zeros(shape, bool)
    for view_angle in _list_angles(angle, lines):
        view = RotatedRect.from_points([0, 0, shape[1], 0, *shape[::-1], 0, shape[0]], view_angle)
        contrast = view.crop_image(layers.contrast, 0)
        threshold = view.crop_image(get_ink_threshold(layers.noise), smooth=False)
        in_text, in_core = view.crop_image(text), view.crop_image(cores)
        # Blur connects dashes to text, and JPEG ringing beside text resembles faint dashes.
        near: np.ndarray = cv2.dilate(contrast, make_kernel(5))
        far: np.ndarray = cv2.dilate(contrast, make_kernel(max(em, 17)))
        nearby: np.ndarray = np.maximum(near // 2, far // 5)
        parts = label_components(contrast > np.maximum(threshold, nearby))
        filled = (parts.areas > 0.65 * parts.widths * parts.heights) | (parts.heights <= 3)  # unlike small text
        flat = parts.to_mask(filled & (parts.heights <= max(_MAX_DASH * em, 3)))
        narrow = parts.to_mask((parts.widths <= max(_MAX_DASH * em, 3)) & (parts.heights < 0.55 * em))  # not a 1
        rows = _find_solid(contrast, threshold, in_core, in_text, _MIN_HORIZONTAL * em, em)
        rows |= _find_dashed(flat, in_core, em)
        contrast, threshold, in_text, narrow = (
            _transpose_image(image) for image in (contrast, threshold, in_text, narrow)
        )
        columns = _find_solid(contrast, threshold, in_text, in_text, _MIN_VERTICAL * em, em)
        columns |= _find_dashed(narrow & ~in_text, in_text, em)
        for rules, mask in ((horizontal, rows), (vertical, _transpose_image(columns))):
            window, warped = view.warp_patch(mask, shape)
            rules[window] |= warped
    parts = label_components(dilate_mask(horizontal, 0.5 * em, 1) | dilate_mask(vertical, 1, 0.3 * em))  # joins dashes
    long = parts.to_mask((parts.widths >= (_MIN_HORIZONTAL + 1) * em) | (parts.heights >= (_MIN_ISOLATED + 0.6) * em))
    return Rules(horizontal & long, vertical & long, angle)


def _get_text_core(rect: RotatedRect, em: float) -> np.ndarray:
    """Return the central band of a line, or all of it for a title, whose strokes are as long as rules."""
    margin = 0 if rect.height > 2.5 * em else 0.22 * rect.height
    return rect.to_quads([0, margin, rect.width, rect.height - margin])[0]


def _list_angles(angle: float, lines: Sequence[Line]) -> list[float]:
    """Return the angles to search around `angle`, because rules converge in a photograph."""
    spread = max((abs(line.rect.angle - angle) for line in lines if abs(line.rect.angle - angle) < 8), default=0)
    steps = 0 if spread == 0 else min(int(spread / 1.5) + 2, 4)
    return [angle + 1.5 * step for step in range(-steps, steps + 1)]


def _find_solid(contrast: np.ndarray, threshold: np.ndarray, text: Mask, quads: Mask, length: float, em: float) -> Mask:
    """Find horizontal runs that are uniform somewhere outside `text`, and extend them through it."""
    smoothed = cv2.blur(contrast, (3, 1))
    ridge = cv2.morphologyEx(smoothed, cv2.MORPH_OPEN, make_kernel(length, 1))
    runs = ridge > threshold // 2
    row_max, area_max = (cv2.dilate(smoothed, make_kernel(em, height)) for height in (1, 5))
    seeds: Mask = runs & ~text & (ridge > cv2.convertScaleAbs(row_max, alpha=_MIN_UNIFORMITY))
    # The blur of text also forms such runs. A real underline is dark and has paper on both sides.
    peak = cv2.morphologyEx(ridge, cv2.MORPH_TOPHAT, make_kernel(1, _MAX_DASH * em + 4))
    seeds &= ~dilate_mask(quads, 3) | (peak > cv2.convertScaleAbs(area_max, alpha=_MIN_UNIFORMITY))
    seeds = open_mask(seeds, 0.2 * em, 1)
    # The blurred edges of a skewed rule are not uniform, so seeds also apply to adjacent rows.
    rules = runs & _grow_seeds(runs, dilate_mask(seeds, 0, 1))
    # Noise fragments a faint rule, and averaging along it restores continuity.
    faint: Mask = cv2.blur(contrast, make_kernel(1, em).shape) > threshold // 2
    faint &= dilate_mask(contrast > threshold // 2, 2, 0)
    rules |= _grow_seeds(rules | faint & ~text, rules)
    parts = label_components(open_mask(rules, length, 0.25 * em + 3))
    is_short = parts.widths < 8 * parts.heights  # such as a stroke of a logo
    return rules & ~dilate_mask(parts.to_mask(is_short | (parts.count_overlap(text) > 0.3 * parts.areas)), 1)


def _grow_seeds(runs: Mask, seeds: Mask) -> Mask:
    """Return the horizontal `runs` that contain a pixel of `seeds`."""
    positions = np.flatnonzero(runs)
    run_ids = np.cumsum(np.diff(positions, prepend=-2) > 1)
    rules = np.zeros(runs.size, bool)
    rules[positions] = np.bincount(run_ids, seeds.ravel()[positions], 1).take(run_ids) > 0
    return rules.reshape(runs.shape)


def _find_dashed(dashes: Mask, text: Mask, em: float) -> Mask:
    rows = open_mask(close_mask(dilate_mask(dashes & ~text, 0, 1), 0.9 * em, 1), _MIN_DASHED * em, 1)
    return dilate_mask(dilate_mask(rows, em, 0) & dashes, 1)


def _transpose_image(image: np.ndarray) -> np.ndarray:
    return cv2.transpose(image.view(np.uint8)).view(image.dtype)
