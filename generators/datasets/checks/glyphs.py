"""A label's characters as flat arrays, shared by the quad and ink checks."""

from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from ....engine.labels import Label
from ...quads import to_corners


class GlyphArrays(NamedTuple):
    """All characters except spaces. Quad arrays have the shape (count, 4, 2)."""

    chars: list[str]
    quads: np.ndarray
    lines: np.ndarray  # line index of each character
    in_cells: bool  # the quads are em boxes, not tight ink boxes
    # For each line:
    line_quads: np.ndarray
    vertical: np.ndarray
    line_locations: list[tuple[int, int]]  # block id, and line index in the block

    def describe_line(self, line: int) -> str:
        return "block {}, line {}".format(*self.line_locations[line])

    def describe_char(self, index: int) -> str:
        return f"{self.chars[index]!r} in {self.describe_line(self.lines[index])}"


def collect_glyphs(label: Label) -> GlyphArrays:
    line_locations = [(block.id, index) for block in label.blocks for index in range(len(block.lines))]
    lines = [line for block in label.blocks for line in block.lines]
    chars = [char for line in lines for char in line.chars]
    inked = ~np.fromiter(map(str.isspace, chars), bool, len(chars))
    return GlyphArrays(
        list(compress(chars, inked.tolist())),
        to_corners(chain.from_iterable(line.char_quads for line in lines))[inked],
        np.repeat(np.arange(len(lines)), np.array([len(line.chars) for line in lines], int))[inked],
        has_cells(label),
        to_corners(line.quad for line in lines),
        np.array([label.blocks[block].direction == "vertical" for block, _ in line_locations], bool),
        line_locations,
    )


def has_cells(label: Label) -> bool:
    return label.meta.get("char_boxes") == "cell"
