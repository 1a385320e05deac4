"""Assignment of ink to characters, by refining OCR's approximate cuts with the ink profile and glyph widths."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ....engine.clusters import split_graphemes
from ....engine.geometry import Box
from ....fonts.face import open_face
from ....fonts.font import SANS
from ..source_page import TextSegment
from .layers import Layers
from .lines import Line
from .masks import Mask, dilate_mask, label_components
from .rectification import RotatedRect

_MAX_DISTANCE = 1.4  # half line heights from the centre line; ink beyond this is not part of the line
_MARGIN = 0.5  # line heights of padding around a line
_STRONG = 0.4  # fraction of a line's peak contrast; fainter pixels are blur and lie outside boxes
_FAINT = 0.15  # the same fraction for a hairline that joins a serif to its stem
_MAX_FRAGMENT = 0.25  # line heights
# Alignment costs, with lengths in em:
_WIDTH_COST = 8.0  # per squared error
_POSITION_COST = 1.2
_SPLIT_COST = 0.5
_SKIP_COST = 7.0  # between characters; halved at the line ends, where OCR drops most characters


class SegmentInk(NamedTuple):
    """The ink of a segment. Boxes and masks are in the coordinates of `rect`."""

    rect: RotatedRect  # of the whole line
    vertical: bool
    chars: list[str]
    boxes: np.ndarray  # ink box of each character; empty for a space or a character without ink
    ink: Mask  # mask of the segment's pixels
    span: Box  # the box given by OCR

    @property
    def inked(self) -> np.ndarray:
        return self.boxes[:, 2] > self.boxes[:, 0]

    @property
    def box(self) -> Box:
        """The bounding box of the ink, or `span` if there is none."""
        boxes = self.boxes[self.inked]
        return Box(*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()) if len(boxes) else self.span


def segment_characters(
    segments: Sequence[TextSegment], lines: list[Line], layers: Layers, ink: Mask
) -> list[SegmentInk]:
    """Return the ink of each of `segments`. The mask `ink` excludes rules."""
    line_labels, results = _label_lines(lines, ink), []
    for label, line in enumerate(lines, 1):
        rect = _add_margin(line.rect)
        mask = rect.crop_image(line_labels, 0, smooth=False) == label
        contrast = rect.crop_image(layers.contrast, 0) * mask
        results += _segment_line([segments[index] for index in line.segments], line, rect, contrast)
    return results


def _add_margin(rect: RotatedRect) -> RotatedRect:
    return rect.get_subrect(Box(0, 0, rect.width, rect.height).grown(round(_MARGIN * rect.height) + 2))


def _label_lines(lines: Sequence[Line], ink: Mask) -> np.ndarray:
    """Return the 1-based line label of each `ink` pixel, keeping each stroke in one line where possible."""
    nearest, distance = np.zeros(ink.shape, np.uint16), np.full(ink.shape, _MAX_DISTANCE, np.float32)
    for label, (_, rect, _) in enumerate(lines, 1):
        padded, half = _add_margin(rect), rect.height / 2
        dy = np.abs(np.arange(padded.height) + 0.5 - padded.height / 2) / half
        dx = 1 + (np.abs(np.arange(padded.width) + 0.5 - padded.width / 2) - rect.width / 2) / half
        patch = (9 - np.maximum.outer(dy, dx)).astype(np.float32)
        window, closeness = padded.warp_patch(patch, ink.shape, smooth=False)
        nearer = 9 - closeness < distance[window]
        nearest[window][nearer], distance[window][nearer] = label, 9 - closeness[nearer]

    strokes = label_components(ink)
    stroke, line, inside = strokes.labels[ink], nearest[ink], distance[ink] <= 1
    pairs, votes = np.unique(stroke.astype(np.int64) * 2**16 + line, return_counts=True)
    stroke_lines = np.zeros(len(strokes.areas), np.uint16)
    majority = pairs[votes >= 0.8 * strokes.areas[pairs >> 16]]
    stroke_lines[majority >> 16] = majority & 0xFFFF
    line_labels = np.zeros_like(nearest)
    line_labels[ink] = np.where(stroke_lines[stroke] > 0, stroke_lines[stroke], line * inside)
    return line_labels


def _segment_line(segments: list[TextSegment], line: Line, rect: RotatedRect, contrast: np.ndarray) -> list[SegmentInk]:
    darkest = np.percentile(contrast[contrast > 0], 90) if contrast.any() else 0
    strong = contrast > _STRONG * darkest
    clusters = [split_graphemes(segment.text) for segment in segments]
    chars = [char for group in clusters for char in group]
    cells = np.vstack([_locate_cells(segment, group, rect) for segment, group in zip(segments, clusters, strict=True)])
    visible = [index for index, char in enumerate(chars) if not char.isspace()]
    columns = np.zeros((len(chars), 2), int)
    if visible and strong.any():
        shapes = np.array([_measure_ink(chars[index]) for index in visible])[:, :: -1 if line.vertical else 1]
        columns[visible] = _align_columns(contrast, strong, cells[visible], shapes)
    labels = _label_characters(contrast > 0, strong, columns)
    replaced = np.repeat([bool(segment.field) for segment in segments], list(map(len, clusters)))
    if replaced.any():
        _reassign_fragments(labels, contrast > _FAINT * darkest, chars, replaced, _MAX_FRAGMENT * line.rect.height)
    boxes = np.array([_get_char_box(strong, labels, i, *span) for i, span in enumerate(columns)], int).reshape(-1, 4)
    results = []
    for segment, (first, last) in zip(segments, pairwise(accumulate(map(len, clusters), initial=0)), strict=True):
        corners = rect.to_local(segment.quad)
        span = Box(*map(round, (*corners.min(axis=0), *corners.max(axis=0))))
        mask = (labels >= first) & (labels < last)
        results.append(SegmentInk(rect, line.vertical, chars[first:last], boxes[first:last], mask, span))
    return results


def _locate_cells(segment: TextSegment, clusters: list[str], rect: RotatedRect) -> np.ndarray:
    """Return the start and end column of each cluster according to OCR."""
    start, end = rect.to_local(segment.quad)[[[0, 3], [1, 2]], 0].mean(axis=1)
    cuts = segment.cuts if len(segment.cuts) == len(segment.text) + 1 else np.linspace(0, 1, len(segment.text) + 1)
    edges = start + (end - start) * np.take(cuts, list(accumulate(map(len, clusters), initial=0)))
    return np.column_stack((edges[:-1], edges[1:]))


@lru_cache(maxsize=2**14)
def _measure_ink(char: str) -> tuple[float, float]:
    """Return the typical ink width and height of `char`, in em."""
    shaped = open_face(SANS.regular).shape(char)
    left, bottom, right, top = shaped.ink if shaped else (0, 0, 0.7, 0.7)
    return right - left, top - bottom


def _align_columns(contrast: np.ndarray, strong: Mask, cells: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Return the start and end column of each character by dynamic programming, skipping unmatched ink."""
    profile = strong.sum(axis=0)
    rows = np.flatnonzero(strong.sum(axis=1) > 0.03 * strong.sum(axis=1).max())
    em = max((rows[-1] + 1 - rows[0]) / max(shapes[:, 1].max(), 0.7), 4)
    # Receipts condense text and headings expand it, so widths are scaled to the total ink width.
    widths = shapes[:, 0] * np.clip(np.count_nonzero(profile) / shapes[:, 0].sum(), 0.5 * em, 1.3 * em)
    positions, last = np.arange(len(profile) + 1), len(profile)
    inked = np.append(profile > 0, False)
    next_ink = np.minimum.accumulate(np.where(inked, positions, last)[::-1])[::-1]
    last_ink = np.maximum.accumulate(np.where(np.roll(inked, 1), positions, 0))
    crossing = np.pad(np.minimum(contrast[:, 1:], contrast[:, :-1]).sum(axis=0) / contrast.max(), 1)
    split_cost = _SPLIT_COST * np.minimum(crossing / (0.3 * em), 1.5)
    skipped = _SKIP_COST * np.append(0, np.cumsum(profile > 0)) / em

    prefix_cost, origin, steps = skipped / 2, np.zeros(last + 1, int), []
    for (left, right), width in zip(cells.tolist(), widths.tolist(), strict=True):
        low = min(max(int(left - 1.2 * em), 0), last)
        near = positions[low : max(int(right + 1.2 * em), low) + 1]
        starts, ends = next_ink[near, None], last_ink[near]
        offset = np.maximum(left - starts, 0) + np.maximum(ends - right, 0)
        cost = _WIDTH_COST * ((ends - starts - width) / em) ** 2 + _POSITION_COST * offset / em
        cost = np.where(ends > starts, cost, 2 + _WIDTH_COST * (width / em) ** 2)
        cost += (prefix_cost + split_cost)[near, None] + split_cost[near] + np.where(near[:, None] > near, 1e6, 0)
        end_cost = np.full(last + 1, 1e9)
        end_cost[near] = cost.min(axis=0)
        best_start = np.zeros(last + 1, int)
        best_start[near] = near[cost.argmin(axis=0)]
        skip_cost = skipped / 2 if len(steps) == len(cells) - 1 else skipped
        best = np.minimum.accumulate(end_cost - skip_cost)
        prefix_cost = best + skip_cost
        origin = np.maximum.accumulate(np.where(end_cost - skip_cost <= best, positions, 0))
        steps.append((best_start, origin))

    columns, position = [], last
    for best_start, origin in reversed(steps):
        end = origin[position]
        position = best_start[end]
        columns.append((next_ink[position], max(last_ink[end], next_ink[position])))
    return np.array(columns[::-1])


def _label_characters(ink: Mask, strong: Mask, columns: np.ndarray) -> np.ndarray:
    """Return the character index of each pixel, or -1. A stroke that overhangs a neighbour is not split."""
    by_column = np.full(ink.shape[1], -1)
    for radius in (2, 0):  # assigns blur to the adjacent character
        for index, (start, end) in enumerate(columns.tolist()):
            if end > start:
                by_column[max(start - radius, 0) : end + radius] = index
    labels = np.where(ink, by_column, -1)
    for _, window, stroke in label_components(strong).iter_masks():
        votes = np.bincount(labels[window][stroke] + 1)
        if votes.max() > 0.75 * votes.sum() and votes.max() < votes.sum() and votes.argmax():
            labels[window][dilate_mask(stroke, 1) & ink[window] & (stroke | ~strong[window])] = votes.argmax() - 1
    return labels


def _reassign_fragments(labels: np.ndarray, faint: Mask, chars: list[str], replaced: Mask, max_width: float) -> None:
    """Relabel thin fragments of a value's strokes that went to kept text or to nothing, so that they are erased."""
    is_value = np.append(replaced, False)[labels]
    strokes = label_components(faint)
    fragments = label_components(strokes.to_mask(strokes.count_overlap(is_value) > 0) & ~is_value)
    for label in np.flatnonzero(fragments.widths[1:] <= max_width) + 1:
        fragment = fragments.labels == label
        current, candidates = labels[fragment].max(), labels[dilate_mask(fragment, 1) & is_value]
        is_majority = 2 * fragment.sum() > (faint & (labels == current)).sum()
        is_letter = current >= 0 and chars[current].isalnum() and is_majority
        if len(candidates) and not is_letter:  # such as the l of Total
            labels[fragment | dilate_mask(fragment, 2) & ~faint & (labels == current) & (current >= 0)] = candidates[0]


def _get_char_box(strong: Mask, labels: np.ndarray, index: int, start: int, end: int) -> Box:
    if end <= start:
        return Box(0, 0, 0, 0)
    left = max(start - len(strong) // 2, 0)
    near = slice(left, end + len(strong) // 2)
    x, y, width, height = cv2.boundingRect((strong[:, near] & (labels[:, near] == index)).view(np.uint8))
    return Box(x, y, x + width, y + height).translate(left, 0)
