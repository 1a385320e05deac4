"""A picture and its caption, as an item of a story that is never split."""

from functools import partial
from typing import Any, NamedTuple

from .document import Picture
from .flow import Fragment
from .forme import Forme
from .geometry import Frame
from .textbox import TextBox

# A picture may shrink this far to finish a column, which is better than leaving a gap.
_MIN_SCALE = 0.6
_MIN_SIZE = 8  # px
_MIN_CAPTION_LENGTH = 14  # characters

LogicalRect = tuple[float, float, float, float]  # the arguments of `Frame.make_subframe`


class _Plan(NamedTuple):
    picture: LogicalRect
    caption: LogicalRect
    block_size: float
    scale: float  # of the picture, relative to its unconstrained size


class Figure(NamedTuple):
    """A caption in the story's direction follows its picture. A horizontal one in vertical text goes underneath."""

    picture: Picture
    max_block_size: int  # of the picture, across the lines
    margin: int  # between the figure and the text before and after it
    caption: TextBox | None = None
    caption_tint: float = 0  # behind the caption
    meta: dict[str, Any] | None = None  # for the label's `meta`

    def measure_fragment(self, start: int, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        ratio = 1 / self.picture.aspect if frame.direction == "vertical" else self.picture.aspect
        natural = max(min(self.max_block_size, frame.inline_size / ratio), _MIN_SIZE)
        is_orthogonal = self.caption and self.caption.shaped_text.direction != frame.direction
        plan_layout = self._plan_caption_beside if is_orthogonal else self._plan_caption_after
        plan = plan_layout(frame.inline_size, available_size - 2 * self.margin, natural, ratio)
        block_size = round(plan.block_size) + 2 * self.margin
        if not force and (plan.scale < _MIN_SCALE or block_size > available_size):
            return None
        return Fragment(block_size, partial(self._arrange_plan, plan))

    def _plan_caption_after(self, inline_size: int, available_size: int, natural: float, ratio: float) -> _Plan:
        caption_size = min(inline_size, max(natural * ratio, self._get_min_caption_size()))
        gap, caption = self._measure_caption(caption_size)
        block_size = max(min(natural, available_size - gap - caption), _MIN_SIZE)
        length = min(max(block_size * ratio, _MIN_SIZE), inline_size)
        picture = ((inline_size - length) / 2, 0, length, block_size)
        caption_rect = ((inline_size - caption_size) / 2, block_size + gap, caption_size, caption)
        return _Plan(picture, caption_rect, block_size + gap + caption, block_size / natural)

    def _plan_caption_beside(self, inline_size: int, available_size: int, natural: float, ratio: float) -> _Plan:
        """The caption is orthogonal to the story's lines, so it takes its space from the picture's length."""
        total = max(min(natural, available_size), self._get_min_caption_size())
        gap, caption = self._measure_caption(total)
        block_size = max(min(natural, available_size, (inline_size - gap - caption) / ratio), _MIN_SIZE)
        length = max(block_size * ratio, _MIN_SIZE)
        inline = (inline_size - length - gap - caption) / 2
        picture = (inline, (total - block_size) / 2, length, block_size)
        return _Plan(picture, (inline + length + gap, 0, caption, total), total, min(available_size / natural, 1))

    def _get_min_caption_size(self) -> float:
        return _MIN_CAPTION_LENGTH * self.caption.paragraph.style.text.size if self.caption else 0

    def _get_padding(self) -> int:
        return round(self.caption.paragraph.style.text.size / 2) if self.caption and self.caption_tint else 0

    def _measure_caption(self, inline_size: float) -> tuple[int, int]:
        """Return the block sizes of the gap after the picture and of the caption."""
        if not self.caption:
            return 0, 0
        return self.margin // 2, self.caption.measure_block_size(round(inline_size) - 2 * self._get_padding())

    def _arrange_plan(self, plan: _Plan, forme: Forme, frame: Frame, keys: dict[str, Any]) -> None:
        frame = frame.make_subframe(0, (frame.block_size - plan.block_size) / 2, frame.inline_size, plan.block_size)
        parent = forme.add_picture(self.picture, frame.make_subframe(*plan.picture), self.meta, **keys)
        if self.caption:
            background = Frame(frame.make_subframe(*plan.caption).box, self.caption.shaped_text.direction)
            padding = self._get_padding()
            if self.caption_tint:
                forme.add_ink_fill(background.box, self.caption_tint)
            text = background.make_subframe(padding, 0, background.inline_size - 2 * padding, background.block_size)
            self.caption.impose(forme, text, parent=parent, **keys)
