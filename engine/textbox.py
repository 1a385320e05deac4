"""A single paragraph outside a story, such as a title or a caption."""

from typing import Any

from .document import HouseRules, Paragraph
from .forme import Forme
from .geometry import Frame
from .labels import Direction
from .line_breaking import LineBox, break_paragraph
from .shaping import shape_paragraphs


class TextBox:
    def __init__(self, paragraph: Paragraph, direction: Direction, house_rules: HouseRules = HouseRules()) -> None:  # noqa: B008
        self.paragraph = paragraph
        self.shaped_text = shape_paragraphs([paragraph], direction, house_rules)
        self._lines: dict[int, list[LineBox]] = {}

    @property
    def natural_length(self) -> float:
        """The length on one line, without indents."""
        return self.shaped_text.measure_natural_length(0)

    def break_lines(self, inline_size: int) -> list[LineBox]:
        if inline_size not in self._lines:
            self._lines[inline_size] = list(break_paragraph(self.shaped_text, 0, inline_size))
        return self._lines[inline_size]

    def measure_block_size(self, inline_size: int) -> int:
        return len(self.break_lines(inline_size)) * self.paragraph.line_advance

    def impose(self, forme: Forme, frame: Frame, **keys: Any) -> None:
        """Add the text to `forme`, centred along the block axis of `frame`, in its own direction."""
        frame = Frame(frame.box, self.shaped_text.direction)
        if lines := self.break_lines(frame.inline_size):
            size = self.measure_block_size(frame.inline_size)
            text_frame = frame.make_subframe(0, (frame.block_size - size) // 2, frame.inline_size, size)
            forme.add_text(self.shaped_text, lines, text_frame, **keys)
