"""Kept and newly drawn text with its character boxes, and its conversion to page labels."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ....engine.labels import BlockKind
from ....engine.page import Region, Regions
from .character_segmentation import SegmentInk
from .rectification import RotatedRect


class TextRun(NamedTuple):
    """A part of a line, kept or drawn."""

    rect: RotatedRect
    vertical: bool
    chars: list[str]
    boxes: np.ndarray  # in `rect`
    size: float

    def to_quads(self, boxes: np.ndarray) -> np.ndarray:
        """Return page quads. In a vertical line, a character's top left corner is its local bottom left."""
        quads = self.rect.to_quads(boxes)
        return np.roll(quads, 2, axis=1) if self.vertical else quads

    @property
    def box(self) -> np.ndarray:
        """The ink bounds, padded so that a single dash gives a usable crop."""
        (left, top), (right, bottom) = self.boxes[:, :2].min(axis=0), self.boxes[:, 2:].max(axis=0)
        padding = max(0.6 * self.size - (bottom - top), 0) // 2
        return np.array([left, top - padding, right, bottom + padding])


type MarkLabel = tuple[tuple[float, ...], list[TextRun]]  # the quad of a mark, and its lines of text


def label_kept_text(ink: SegmentInk) -> TextRun | None:
    """Return the run of `ink` without inkless characters. The box of a space is the gap around it."""
    inked = np.flatnonzero(ink.inked).tolist()
    if not inked:
        return None
    line, chars, boxes = ink.box, [], []
    for index in range(inked[0], inked[-1] + 1):
        char = ink.chars[index]
        if index in inked or char.isspace():
            following = ink.boxes[min(other for other in inked if other >= index)]
            chars.append(char)
            gap = None if index in inked else _make_gap_box(boxes[-1][2], following[0], line.top, line.bottom)
            boxes.append(following if gap is None else gap)
    return TextRun(ink.rect, ink.vertical, chars, np.array(boxes), max(line.height, 0.4 * ink.span.height))


def build_regions(
    lines: Sequence[TextRun], marks: Sequence[MarkLabel], fields: Sequence[tuple[str, TextRun]], shape: Sequence[int]
) -> Regions:
    """Return a block for each of `lines`, then one for each of `marks` followed by blocks for its text."""
    texts: list[TextRun] = []
    blocks, block_quads = [], []

    def add_text_block(kind: BlockKind, run: TextRun, **keys: int) -> None:
        direction = "vertical" if run.vertical else "horizontal"
        blocks.append(Region(kind, direction, range(len(texts), len(texts) + 1), keys, len(blocks)))
        block_quads.append(run.to_quads(run.box)[0])
        texts.append(run)

    for line in lines:
        add_text_block("paragraph", line)
    for quad, mark_lines in marks:
        parent = len(blocks)
        blocks.append(Region("figure", "horizontal", range(len(texts), len(texts)), {}, parent))
        block_quads.append(quad)
        for line in mark_lines:
            add_text_block("figure_text", line, parent=parent)

    def clip_quads(quads: Sequence[np.ndarray]) -> np.ndarray:
        return np.vstack([np.empty((0, 8)), *quads]).clip(0, np.tile(shape[1::-1], 4)).round(1)

    return Regions(
        [char for text in texts for char in text.chars],
        list(accumulate((len(text.chars) for text in texts), initial=0)),
        blocks,
        clip_quads([text.to_quads(text.boxes) for text in texts]),
        clip_quads([text.to_quads(text.box) for text in texts]),
        clip_quads(block_quads),
        [(name, "".join(text.chars)) for name, text in fields],
        clip_quads([text.to_quads(text.box) for _, text in fields]),
    )


def join_runs(before: TextRun, after: TextRun) -> TextRun | None:
    """Join two nearby runs of one line, with a space if there is a gap. Return None for any other pair."""
    gap, size = after.boxes[0, 0] - before.boxes[-1, 2], max(before.size, after.size)
    if before.rect != after.rect or gap > 2 * size:
        return None
    chars, boxes = [*before.chars, *after.chars], [before.boxes, after.boxes]
    latin = before.chars[-1].isascii() and after.chars[0].isascii()
    if gap > (0.28 if latin else 0.55) * size:
        _, top, _, bottom = after.box
        chars.insert(len(before.chars), " ")
        boxes.insert(1, np.array([_make_gap_box(before.boxes[-1, 2], after.boxes[0, 0], top, bottom)]))
    return before._replace(chars=chars, boxes=np.vstack(boxes), size=size)


def _make_gap_box(left: int, right: int, top: int, bottom: int) -> np.ndarray:
    return np.array([left, top, max(right, left + 1), bottom])
