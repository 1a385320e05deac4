"""Converts label geometry for other formats: points, bounding boxes, words, and tables with their cells."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ....engine.labels import Block, Line

Quad = Sequence[float]

# XML formats put one space between words. Any other white space stays inside its word, so that no text is changed.
_LONE_SPACE = re.compile(r"(?<=\S) (?=\S)")


def to_points(quad: Quad) -> list[tuple[float, float]]:
    return list(zip(quad[0::2], quad[1::2], strict=True))


def round_quad(quad: Quad) -> list[int]:
    return [round(value) if value > 0 else 0 for value in quad]


def get_bbox(quad: Quad) -> tuple[int, int, int, int]:
    """Return left, top, right and bottom of the pixels that `quad` touches."""
    xs, ys = sorted(quad[0::2]), sorted(quad[1::2])
    return max(math.floor(xs[0]), 0), max(math.floor(ys[0]), 0), math.ceil(xs[-1]), math.ceil(ys[-1])


def is_upright(quad: Quad) -> bool:
    return quad[1] == quad[3] and quad[2] == quad[4] and quad[5] == quad[7] and quad[6] == quad[0]


def slice_line(line: Line, indices: Sequence[int]) -> Line:
    """Return the consecutive characters at `indices` as a line whose quad has the same rotation as `line`."""
    if len(indices) == len(line.chars):
        return line
    span = slice(indices[0], indices[-1] + 1)
    corners = np.reshape(line.quad, (4, 2))
    along, down = corners[1] - corners[0], corners[3] - corners[0]
    x, y = along if np.hypot(*along) > np.hypot(*down) else (down[1], -down[0])  # the longer edge is more precise
    axes = np.array([[x, y], [-y, x]]) / math.hypot(x, y) if x or y else np.eye(2)
    flat = np.reshape(line.char_quads[span], (-1, 2)) @ axes.T
    (left, top), (right, bottom) = flat.min(axis=0), flat.max(axis=0)
    quad = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes
    return Line("".join(line.chars[span]), quad.round(1).ravel().tolist(), line.chars[span], line.char_quads[span])


def split_words(line: Line) -> list[Line]:
    """Split `line` at single spaces. Japanese has none, so most lines are one word."""
    if " " not in line.chars:
        return [line]
    outline = "".join(char if char.isspace() and len(char) == 1 else "x" for char in line.chars)
    gaps = {match.start() for match in _LONE_SPACE.finditer(outline)}
    return [slice_line(line, list(run)) for gap, run in groupby(range(len(outline)), gaps.__contains__) if not gap]


def iter_code_points(line: Line) -> Iterator[tuple[str, Quad]]:
    """Yield each code point with its quad. A variation selector or combining mark shares the quad of its base."""
    return ((point, quad) for char, quad in zip(line.chars, line.char_quads, strict=True) for point in char)


def group_cells(blocks: list[Block]) -> list[tuple[Block, list[Block]]]:
    """Return each block with its cells, in reading order. Cells appear only under their table."""
    tables, cells = {block.id for block in blocks if block.kind == "table"}, defaultdict(list)
    for block in blocks:
        cells[block.parent if block.kind == "cell" and block.parent in tables else None].append(block)
    return [(block, cells[block.id]) for block in cells[None]]
