"""The alignment of each replaced segment, and the length available to a longer value."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ....engine.geometry import Box
from ..source_page import NUMERIC_FIELDS, TextSegment
from .character_segmentation import SegmentInk
from .masks import Mask
from .rectification import RotatedRect

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # fraction of a value's length that lies before its anchor

# In em:
_MAX_DISTANCE = 30
_CLEARANCE = 0.4
_MAX_PHRASE_GAP = 1.2  # a closer neighbour is part of the same phrase
_MAX_ROW_GAP = 12  # more distant rows do not vote on alignment


class AvailableSpace(NamedTuple):
    """Positions along the x axis of the segment's rectangle."""

    align: float
    anchor: float
    left: float
    right: float
    has_suffix: bool  # text follows closely, as 様 follows a name, so a short value would leave a gap

    def get_start(self, length: float) -> float:
        """Return the start of a value of `length`, aligned to the anchor but clamped to `left` and `right`."""
        return min(max(self.anchor - self.align * length, self.left), self.right - length)


class _Clearance(NamedTuple):
    free: np.ndarray  # left and right distances
    neighbours: list[int]  # for each side a segment index, -1 for a rule or an edge, or -2 for the margin


def measure_spaces(
    segments: Sequence[TextSegment], inks: Sequence[SegmentInk], sizes: Mapping[int, float], obstacles: Mask
) -> dict[int, AvailableSpace]:
    """`sizes` has the em of each replaced segment, and `obstacles` the non-text pixels that values must avoid."""
    corners = np.array([ink.rect.to_quads(ink.box)[0] for ink in inks])
    margins = _make_margin_mask(corners, obstacles.shape)
    sides, aligns = {}, {}
    for index, em in sizes.items():
        points = inks[index].rect.to_local(corners).reshape(-1, 4, 2)
        boxes = np.hstack((points.min(axis=1), points.max(axis=1)))
        sides[index] = _measure_clearance(index, inks[index].rect, boxes, obstacles, margins, em)
        aligns[index] = _infer_alignment(index, segments[index].field in NUMERIC_FIELDS, boxes, sides[index], em)
    spaces = {}
    for index, em in sizes.items():
        extents, align = [], aligns[index]
        for side, (free, neighbour) in enumerate(zip(*sides[index], strict=True)):
            free = max(free - (1.5 if neighbour >= 0 and free > 2 * em else 1) * _CLEARANCE * em, 0)
            weight = (align, 1 - align)[side]
            if neighbour in aligns:  # a gap between two values goes to the one that grows into it
                other = (1 - aligns[neighbour], aligns[neighbour])[side]
                free *= weight / (weight + other) if weight + other else 0.5
            # Against its alignment, a value may extend only slightly, and not at all towards its label.
            extents.append(free if weight else min(free, 0 if align == LEFT else 0.3 * em))
        if align == CENTRE:
            extents = [min(extents)] * 2
        left, _, right, _ = inks[index].box
        has_suffix = align == LEFT and sides[index].neighbours[1] >= 0 and sides[index].free[1] < _MAX_PHRASE_GAP * em
        has_suffix = has_suffix and segments[index].field not in ("bank", "address")  # these take no suffix
        anchor = left + align * (right - left)
        spaces[index] = AvailableSpace(align, anchor, left - extents[0], right + extents[1], bool(has_suffix))
    return spaces


def _make_margin_mask(corners: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Return a mask of the side margins, both as wide as the narrower one."""
    margin = int(max(min(corners[:, ::2].min(), shape[1] - corners[:, ::2].max()) * 0.8, 1))
    outside = np.ones(shape, bool)
    outside[:, margin:-margin] = False
    return outside


def _measure_clearance(
    index: int, rect: RotatedRect, boxes: np.ndarray, obstacles: Mask, margins: Mask, em: float
) -> _Clearance:
    left, top, right, bottom = boxes[index].round().astype(int).tolist()
    inset, far = round(0.15 * (bottom - top)), round(_MAX_DISTANCE * em)
    band = rect.get_subrect(Box(left - far, top + inset, right + far, max(bottom - inset, top + inset + 1)))
    blocked, outside = band.crop_image(obstacles).mean(axis=0) > 0.2, band.crop_image(margins, 1).max(axis=0)
    in_row = (boxes[:, 1] < bottom - inset) & (boxes[:, 3] > top + inset)
    middles = boxes[:, ::2].mean(axis=1) - (left + right) / 2
    free, neighbours = [], []
    for outward, gaps, on_side in (
        (slice(far - 1, None, -1), left - boxes[:, 2], middles < -1),
        (slice(-far, None), boxes[:, 0] - right, middles > 1),
    ):
        ends = [(np.append(mask[outward], True).argmax(), kind) for mask, kind in ((outside, -2), (blocked, -1))]
        ends += [(max(gaps[other], 0), other) for other in np.flatnonzero(in_row & on_side).tolist()]
        distance, neighbour = min(ends)
        free.append(float(distance))
        neighbours.append(neighbour)
    return _Clearance(np.array(free), neighbours)


def _infer_alignment(index: int, is_number: bool, boxes: np.ndarray, sides: _Clearance, em: float) -> float:
    """Choose by votes from the field, the table cell, and nearby rows that share exactly one edge."""
    left, top, right, _ = boxes[index]
    anchors = np.column_stack((boxes[:, 0] - left, (boxes[:, 0] - left + boxes[:, 2] - right) / 2, boxes[:, 2] - right))
    rows = np.abs(boxes[:, 1] - top) / em
    informative = (np.abs(anchors[:, 0] - anchors[:, 2]) > 0.45 * em) & (rows > 0.5) & (rows < _MAX_ROW_GAP)
    nearest = np.abs(anchors) <= np.abs(anchors).min(axis=1, keepdims=True)
    shared = nearest & (np.abs(anchors) < 0.16 * em + 1) & informative[:, None]
    votes = np.minimum((shared * (3 / (2 + rows[:, None]))).sum(axis=0) * 2, 3)
    votes += (0, 0, 1.3) if is_number else (0.5, 0, 0)
    (before, after), (first, second) = sides.free / em, sides.neighbours
    if first == second == -1:  # a table cell
        balanced = abs(before - after) < 0.35 + 0.03 * before and before > 0.6
        votes += (0, 2.5, 0) if balanced else (1.5 * (before < 1.2 < after), 0, 1.5 * (after < 1.2 < before))
    elif first == second == -2 and abs(before - after) < 0.6:
        votes[1] += 1.5
    if first >= 0 and before < _MAX_PHRASE_GAP and not (second >= 0 and after < _MAX_PHRASE_GAP):
        votes[0] += 1.5 if is_number else 3
    return (LEFT, CENTRE, RIGHT)[int(votes.argmax())]
