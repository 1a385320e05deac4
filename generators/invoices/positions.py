"""Deskewed positions of text segments, and their grouping into rows in reading order."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..quads import measure_quad
from .source_page import TextSegment

_MAX_ROW_SEGMENTS = 30
_MAX_LEVEL_ANGLE = 0.008  # radians
_MAX_WARP = 0.03  # radians; on a narrow receipt, more could pair each label with the next row's amount
_MAX_PAIRS = 4000


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def is_in_row_with(self, other: Bounds) -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > 0.5 * min(self.height, other.height)

    def measure_misalignment(self, other: Bounds) -> float:
        """Return the vertical offset of two boxes in a row in line heights, plus a small horizontal term."""
        distance = abs(self.top - other.top) + abs(self.bottom - other.bottom) - self.measure_overlap(other) / 100
        return distance / max(min(self.height, other.height), 1)

    def is_stacked_on(self, other: Bounds) -> bool:
        """Return whether the boxes are on different lines: one above the other, or over a line apart."""
        distance, line_height = abs(self.y - other.y), min(self.height, other.height)
        is_above = self.measure_overlap(other) > line_height / 2 and distance > line_height / 2
        return is_above or distance > max(self.height, other.height) * 1.2

    def measure_overlap(self, other: Bounds) -> float:
        """Return the horizontal overlap, which is negative for a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def union(self, other: Bounds) -> Bounds:
        return Bounds(*map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True))


def deskew_segments(segments: Sequence[TextSegment]) -> list[Bounds]:
    """Return upright bounds for `segments`. The skew is linear in y, because lines converge in a photograph."""
    if not segments:
        return []
    quads = np.array([segment.quad for segment in segments]).reshape(-1, 4, 2)
    lengths, heights = np.array([measure_quad(segment.quad) for segment in segments]).T
    centres, along = quads.mean(axis=1), quads[:, 1] - quads[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])
    is_vertical = np.abs(angles) > np.pi / 4
    lengths, heights = np.where(is_vertical, heights, lengths), np.where(is_vertical, lengths, heights)
    x, y = (centres - centres.mean(axis=0)).T
    weights = np.where(is_vertical, 0, np.minimum(lengths / np.maximum(heights, 1), 20) ** 1.5)
    skew, skew_slope = _fit_slope(y, angles, weights)
    slopes = skew + skew_slope * y
    x, y = x * np.cos(skew) + y * np.sin(skew), y * np.cos(slopes) - x * np.sin(slopes)
    if max(abs(skew), abs(skew_slope) * np.ptp(y)) > _MAX_LEVEL_ANGLE:
        y = _dewarp_rows(x, y, float(np.median(heights)))
    boxes = np.column_stack((x - lengths / 2, y - heights / 2, x + lengths / 2, y + heights / 2))
    return [Bounds(*box) for box in (boxes + np.tile(centres.mean(axis=0), 2)).tolist()]


def _fit_slope(y: np.ndarray, angles: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Fit `angles` to `y` by iteratively reweighted least squares, which ignores a slanted stamp or logo."""
    terms, scaled, fit = np.column_stack((np.ones_like(y), y)), weights, np.zeros(2)
    ridge = np.array([[0, 8 * (np.ptp(y) + 1)]])  # regularises the slope when there are few lines
    for _ in range(6):
        fit = np.linalg.lstsq(np.vstack((terms * scaled[:, None], ridge)), np.append(angles * scaled, 0))[0]
        scaled = weights / np.sqrt(1 + ((angles - terms @ fit) / 0.01) ** 2)
    return fit[0], fit[1]


def _dewarp_rows(x: np.ndarray, y: np.ndarray, line_height: float) -> np.ndarray:
    """Return `y` corrected for residual tilt, convergence and curl, if that aligns clearly more segments in rows.

    OCR underestimates the angle of short text, and paper curls, so the three terms are found by grid search.
    """
    u, v = x / (np.abs(x).max() + 1), y / (np.abs(y).max() + 1)
    terms = np.array([u, u * v, u**2]) * min(line_height, _MAX_WARP * np.abs(x).max())
    a, b = np.nonzero((np.abs(y[:, None] - y) < 6 * line_height) & (x[:, None] - x > 2 * line_height))
    a, b = (ends[:: len(a) // _MAX_PAIRS + 1] for ends in (a, b))
    gaps, shifts = y[a] - y[b], terms[:, a] - terms[:, b]

    def score_warps(warps: np.ndarray) -> np.ndarray:
        return np.maximum(1 - np.abs(gaps - warps @ shifts) / (0.3 * line_height), 0).sum(axis=1)

    best, steps = np.zeros(3), np.array(list(product(range(-5, 6), repeat=3)))
    for step in (0.22, 0.06):
        warps = best + steps * step
        scores = np.concatenate([score_warps(chunk) for chunk in np.array_split(warps, 11)])
        best = warps[np.argmax(scores * (1 - np.abs(warps).sum(axis=1) / 20))]
    warped, unwarped = score_warps(np.array([best, np.zeros(3)]))
    return y - best @ terms if warped > 1.15 * unwarped + 3 else y


def group_rows(boxes: Sequence[Bounds]) -> list[list[int]]:
    """Return the indexes of `boxes` in rows, from top to bottom and from left to right.

    The best-aligned pairs are merged first, so that large text nearby cannot separate a value from its label.
    """
    order = sorted(range(len(boxes)), key=lambda index: boxes[index].y)
    near = ((a, b) for rank, a in enumerate(order) for b in order[rank + 1 : rank + _MAX_ROW_SEGMENTS])
    pairs = [(boxes[a].measure_misalignment(boxes[b]), a, b) for a, b in near if boxes[a].is_in_row_with(boxes[b])]
    rows = {index: [index] for index in order}
    for _, a, b in sorted(pairs):
        if rows[a] is not rows[b] and not any(boxes[i].is_stacked_on(boxes[j]) for i in rows[a] for j in rows[b]):
            merged = rows[a] + rows[b]
            rows |= dict.fromkeys(merged, merged)
    distinct = {id(row): sorted(row, key=lambda index: boxes[index].x) for row in rows.values()}
    return sorted(distinct.values(), key=lambda row: fmean(boxes[index].y for index in row))


def arrange_rows(segments: Sequence[TextSegment]) -> list[list[tuple[TextSegment, Bounds]]]:
    boxes = deskew_segments(segments)
    return [[(segments[index], boxes[index]) for index in row] for row in group_rows(boxes)]


def sort_reading_order(segments: Sequence[TextSegment]) -> tuple[TextSegment, ...]:
    return tuple(segment for row in arrange_rows(segments) for segment, _ in row)
