"""Boxes in pixel coordinates, and frames that convert logical (inline and block) coordinates to them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .labels import Direction

_CORNERS = np.array((0, 1, 2, 1, 2, 3, 0, 3))


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def translate(self, x: int, y: int) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, amount: int) -> Box:
        """Return the box enlarged by `amount` on every side, or shrunk if `amount` is negative."""
        return Box(self.left - amount, self.top - amount, self.right + amount, self.bottom + amount)

    def clip(self, width: int, height: int) -> Box | None:
        """Return the part of the box on a page of `width` x `height`, or None if it is empty."""
        box = Box(max(self.left, 0), max(self.top, 0), min(self.right, width), min(self.bottom, height))
        return box if box.width > 0 and box.height > 0 else None

    def overlaps(self, other: Box) -> bool:
        is_level = self.top < other.bottom and other.top < self.bottom
        return is_level and self.left < other.right and other.left < self.right

    def get_edges(self, thickness: int) -> list[Box]:
        """Return the top, bottom, left and right borders, inside the box."""
        left, top, right, bottom = self
        return [
            Box(left, top, right, top + thickness),
            Box(left, bottom - thickness, right, bottom),
            Box(left, top, left + thickness, bottom),
            Box(right - thickness, top, right, bottom),
        ]


class Frame(NamedTuple):
    """A box with a writing direction.

    The inline axis runs along the lines, from their start. The block axis runs across them, from the first line:
    downward in horizontal text and leftward in vertical text.
    """

    box: Box
    direction: Direction

    @classmethod
    def from_size(cls, inline_size: int, block_size: int, direction: Direction) -> Frame:
        width, height = (block_size, inline_size) if direction == "vertical" else (inline_size, block_size)
        return cls(Box(0, 0, width, height), direction)

    @property
    def inline_size(self) -> int:
        left, top, right, bottom = self.box
        return bottom - top if self.direction == "vertical" else right - left

    @property
    def block_size(self) -> int:
        left, top, right, bottom = self.box
        return right - left if self.direction == "vertical" else bottom - top

    def translate(self, x: int, y: int) -> Frame:
        return Frame(self.box.translate(x, y), self.direction)

    def to_point(self, inline: float, block: float) -> tuple[float, float]:
        if self.direction == "vertical":
            return self.box.right - block, self.box.top + inline
        return self.box.left + inline, self.box.top + block

    def make_subframe(self, inline: float, block: float, inline_size: float, block_size: float) -> Frame:
        """Return the frame of the given size at offsets `inline` and `block`, each rounded to whole pixels."""
        inline, block, inline_size, block_size = round(inline), round(block), round(inline_size), round(block_size)
        left, top, right, _ = self.box
        if self.direction == "vertical":
            right, top = right - block, top + inline
            return Frame(Box(right - block_size, top, right, top + inline_size), "vertical")
        left, top = left + inline, top + block
        return Frame(Box(left, top, left + inline_size, top + block_size), "horizontal")

    def to_logical(self, box: Box) -> tuple[int, int, int, int]:
        """Return the inline offset, block offset, inline size and block size of `box`: `make_subframe` inverted."""
        if self.direction == "vertical":
            return box.top - self.box.top, self.box.right - box.right, box.height, box.width
        return box.left - self.box.left, box.top - self.box.top, box.width, box.height

    def columns(self, count: int, gap: int) -> list[Frame]:
        """Split the frame into `count` equal columns (tiers in vertical text), in reading order."""
        size = (self.inline_size - gap * (count - 1)) // count
        return [self.make_subframe(index * (size + gap), 0, size, self.block_size) for index in range(count)]

    def around(self, obstacles: Sequence[Box], line_advance: int, em: float, min_length: int = 6) -> list[Frame]:
        """Return the frames for text that wraps around `obstacles`, in reading order and on one baseline grid.

        Each line takes its longest free interval, rounded down to whole `em`, and is skipped if that is shorter
        than `min_length` em.
        """
        rects = [self.to_logical(box) for box in obstacles]

        def find_longest_interval(line: int) -> tuple[int, int]:
            free, start, block = [], 0, line * line_advance
            crossed = [rect for rect in rects if rect[1] < block + line_advance and rect[1] + rect[3] > block]
            for inline, _, inline_size, _ in [*sorted(crossed), (self.inline_size, 0, 0, 0)]:
                free.append((start, min(inline, self.inline_size) - start))
                start = max(start, inline + inline_size)
            inline, inline_size = max(free, key=lambda interval: interval[1])
            if inline_size == self.inline_size:
                return 0, inline_size
            rounded = int(inline_size // em * em)
            return inline + (inline_size - rounded) * (inline > 0), rounded

        frames, line = [], 0
        for (inline, inline_size), group in groupby(map(find_longest_interval, range(self.block_size // line_advance))):
            count = len(list(group))
            if inline_size >= min(min_length * em, self.inline_size):
                frames.append(self.make_subframe(inline, line * line_advance, inline_size, count * line_advance))
            line += count
        return frames


def boxes_to_quads(boxes: np.ndarray) -> np.ndarray:
    """Convert rows of (left, top, right, bottom) to rows of four corners, clockwise from the top left."""
    return boxes.take(_CORNERS, axis=1)


def enclose_runs(boxes: np.ndarray, run_starts: np.ndarray | list[int]) -> np.ndarray:
    """Return the bounding box of each run of consecutive `boxes`."""
    run_starts = np.asarray(run_starts)
    corners = np.minimum.reduceat(boxes[:, :2], run_starts), np.maximum.reduceat(boxes[:, 2:], run_starts)
    return np.concatenate(corners, axis=1)


def expand_ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenation of the ranges `starts[i]:stops[i]`, and the range index `i` of each value."""
    counts = stops - starts
    range_index = np.arange(len(counts)).repeat(counts)
    return np.arange(len(range_index)) + (stops - counts.cumsum()).take(range_index), range_index
