"""Figures that running text wraps around (JLREQ §4.3)."""

from functools import partial
from typing import NamedTuple

from ..flow import Fragment, PlacedFragment
from ..forme import Forme
from ..geometry import Frame
from ..story_buffer import StoryBuffer
from .node import Keys


class SideFloat(NamedTuple):
    """A figure at the start of vertical lines, or at the end of horizontal ones.

    In a whole column it occupies its lines. In the shortened frame from `get_text_frame` it takes no space.
    """

    figure: Fragment
    inline_size: int  # of the figure
    block_size: int  # in whole lines
    line_length: int  # of the whole column
    text_length: int  # of the lines beside the figure, in whole characters

    def get_text_frame(self, column: Frame, block: int) -> Frame:
        inline = self.line_length - self.text_length if column.direction == "vertical" else 0
        return column.make_subframe(inline, block, self.text_length, self.block_size)

    def measure_fragment(self, start: int, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        if (frame.inline_size, frame.block_size, available_size) == (
            self.text_length,
            self.block_size,
            self.block_size,
        ):
            return Fragment(0, partial(self._arrange_figure, self.text_length - self.line_length))
        fits = frame.inline_size == self.line_length and available_size >= self.block_size
        return Fragment(self.block_size, partial(self._arrange_figure, 0)) if fits or force else None

    def _arrange_figure(self, line_start: int, forme: Forme, frame: Frame, keys: Keys) -> None:
        inline = line_start if frame.direction == "vertical" else self.line_length - self.inline_size
        self.figure.arrange(forme, frame.make_subframe(inline, 0, self.inline_size, self.block_size), keys)


def split_around_floats(buffer: StoryBuffer, columns: list[Frame], pieces: list[PlacedFragment]) -> list[Frame]:
    """Return `columns`, divided wherever text can run beside a float. `pieces` is the flow through whole columns."""
    frames, tried = columns, list[object]()
    while piece := next((p for p in pieces if isinstance(p.item, SideFloat) and id(p.item) not in tried), None):
        side_float, _, column, block, _ = piece
        assert isinstance(side_float, SideFloat)
        tried.append(id(side_float))
        beside, stop = side_float.get_text_frame(column, block), block + side_float.block_size
        before = column.make_subframe(0, 0, column.inline_size, block)
        after = column.make_subframe(0, stop, column.inline_size, column.block_size - stop)
        index = frames.index(column)
        divided = [
            *frames[:index],
            *(part for part in (before, beside, after) if part.block_size > 0),
            *frames[index + 1 :],
        ]
        # A heading may follow the float into its frame and push it out, or a table may try to fit in there.
        trial = buffer.try_pour(divided, force=False).pieces
        nodes = [other.item for other in trial if other.column == beside and isinstance(other.content, Fragment)]
        if len(nodes) == 1 and nodes[0] is side_float:
            frames, pieces = divided, trial
    return frames
