"""The grid of a newspaper page: equal columns (tiers, in vertical text), each divided into lines."""

from typing import NamedTuple

from ...engine.geometry import Frame


class Slot(NamedTuple):
    """Lines `start` to `stop` of `span` adjacent columns."""

    column: int
    start: int
    stop: int
    span: int = 1

    @property
    def lines(self) -> int:
        return self.stop - self.start


def count_lines(slots: list[Slot]) -> int:
    return sum([(stop - start) * span for _, start, stop, span in slots])


class Grid(NamedTuple):
    area: Frame
    columns: int
    step: int  # the inline size of a column plus `gap`
    gap: int
    line_advance: int
    font_size: int

    @property
    def lines(self) -> int:
        return self.area.block_size // self.line_advance

    def get_inline_size(self, span: int = 1) -> int:
        return span * self.step - self.gap

    def get_frame(self, slot: Slot, boxed: bool = False) -> Frame:
        """`boxed` content is inset from its border by half a character inline, and half a line in the block axis."""
        inline, block = (self.font_size // 2, self.line_advance // 2) if boxed else (0, 0)
        size = self.get_inline_size(slot.span) - 2 * inline, slot.lines * self.line_advance
        return self.area.make_subframe(slot.column * self.step + inline, slot.start * self.line_advance + block, *size)
