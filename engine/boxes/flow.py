"""The node for running text: paragraphs and nodes through columns and pages, with floats and footnotes."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from ...errors import KumihanError, NoRoomError
from ..document import Footnote, Paragraph
from ..flow import FlowResult, Fragment, Item, PlacedFragment, Story
from ..forme import Forme
from ..geometry import Frame
from ..labels import get_role_kind
from ..story_buffer import StoryBuffer
from .context import Context
from .floats import SideFloat, split_around_floats
from .node import EMPTY, BoundNode, Keys, Node, Space, align_frame
from .style import Length, Paint
from .text import MIN_WRAPPED_LENGTH


class FlowPage(NamedTuple):
    """What a `Flow` placed on one page."""

    columns: list[Frame]
    pieces: list[PlacedFragment]
    used_sizes: list[int]  # the block size that is filled, for each column


class Flow(Node, frozen=True):
    """Running text, on the line grid of the inherited style. `items` is read only as far as each page needs."""

    items: Iterable[Item | Node | str]
    columns: int = 1
    gap: Length = "2em"
    column_rule: Paint = 0
    balance: bool = False  # level the columns of the last page; a page of automatic size always does
    floats: bool = True  # text continues past a node that has to wait for the next column
    capacity: int | None = None  # about how many characters a page holds; None to estimate it
    decorate: Callable[[Forme, FlowPage], object] | None = None

    can_split: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.columns < 1 or isinstance(self.items, str):
            raise KumihanError("a Flow has 1 or more `columns`, and a list or iterator of `items`")

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        shaped = self._get_buffer(context, Space(0)).story.shaped_text
        longest = max(map(shaped.measure_unwrapped_length, range(len(shaped.paragraphs))), default=0)
        longest = min(longest, MIN_WRAPPED_LENGTH * context.style.text.size) if minimum else longest
        return longest * self.columns + context.resolve_length(self.gap) * (self.columns - 1)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        """`token` is a `StoryBuffer` at the position to continue from."""
        buffer: StoryBuffer = copy(token or self._get_buffer(context, space))
        if buffer.done:
            return EMPTY
        area = Frame.from_size(space.inline_size, space.block_size if space.is_bounded else 0, context.direction)
        columns = area.columns(self.columns, context.resolve_length(self.gap))
        if columns[0].inline_size < context.style.text.size:
            raise NoRoomError(f"impossible page size: {space.inline_size} px has no room for {self.columns} column(s)")
        if space.is_bounded:
            result, columns, notes = self._fill_page(buffer, context, area, space.force)
        else:
            result, notes = buffer.balance(columns), EMPTY
            columns = [align_frame(column, max(result.used_sizes), "start") for column in columns]
        if not result.pieces:
            return EMPTY if result.done else None
        buffer.break_token = result.break_token
        ends = (area.to_logical(p.column.box)[1] + p.block_offset + p.block_size for p in result.pieces)
        size = max(ends) if buffer.done and notes is EMPTY else area.block_size
        page = FlowPage(columns, result.pieces, result.used_sizes)
        arrange = partial(self._arrange_page, context, buffer.story, page, notes, size)
        return Fragment(size, arrange, 0 if buffer.done else buffer, [piece.item for piece in result.pieces])

    def _get_buffer(self, context: Context, space: Space) -> StoryBuffer:
        """The buffer at the start of the flow is cached, because `items` may be an iterator."""
        key = self, context.direction, context.style
        if key not in context.cache:
            advance, em = context.style.line_advance, context.style.text.size
            capacity = self.capacity or max(round(space.inline_size * space.container_size / advance / em), 1)
            items = (_bind_item(item, context) for item in self.items)
            build_story = partial(_build_story, context, floats=self.floats)
            context.cache[key] = StoryBuffer(build_story, items, capacity if space.is_bounded else None)
        return context.cache[key]

    def _fill_page(
        self, buffer: StoryBuffer, context: Context, area: Frame, force: bool
    ) -> tuple[FlowResult, list[Frame], Fragment]:
        """Return a page's text, columns and footnotes. The text gives up lines until the footnotes fit."""
        advance, reserved = context.style.line_advance, 0
        measured: dict[tuple[Paragraph, ...], Fragment] = {(): EMPTY}
        while True:
            text_area = area.make_subframe(0, 0, area.inline_size, area.block_size - reserved)
            columns = text_area.columns(self.columns, context.resolve_length(self.gap))
            # An item that is too large for a shortened or divided column waits for a whole one.
            result = buffer.try_pour(columns, self.balance, force and not reserved)
            if any(isinstance(piece.item, SideFloat) for piece in result.pieces):
                # The trials may refill the buffer, which invalidates `result` even if no column is divided.
                frames = split_around_floats(buffer, columns, result.pieces)
                is_whole = frames == columns
                result = buffer.try_pour(frames, self.balance and is_whole, force and is_whole and not reserved)
            if force and not result.pieces:
                result = buffer.try_pour(columns)
            notes = (note.paragraphs for piece in result.pieces for note in _get_notes(buffer.story, piece))
            if (paragraphs := tuple(chain.from_iterable(notes))) not in measured:
                measured[paragraphs] = _measure_footnotes(context, paragraphs, area)
            if not paragraphs or measured[paragraphs].block_size + advance // 2 <= reserved:
                return result, columns, measured[paragraphs]
            reserved += advance

    def _arrange_page(
        self,
        context: Context,
        story: Story,
        page: FlowPage,
        notes: Fragment,
        size: int,
        forme: Forme,
        frame: Frame,
        keys: Keys,
    ) -> None:
        (x, y), (origin_x, origin_y) = frame.to_point(0, 0), page.columns[0].to_point(0, 0)
        translate = partial(Frame.translate, x=round(x - origin_x), y=round(y - origin_y))
        columns = list(map(translate, page.columns))
        pieces = [
            PlacedFragment(item, content, translate(column), *span) for item, content, column, *span in page.pieces
        ]
        story.impose(forme, pieces, **keys)
        gap = context.resolve_length(self.gap)
        for column, used in zip(columns[1:], page.used_sizes[1:], strict=False):
            if self.column_rule and used and gap > 2:
                rule = column.make_subframe(-(gap // 2), 0, context.theme.rule_width, min(column.block_size, size))
                forme.add_fills(context.resolve_paint(self.column_rule), rule.box)
        notes.arrange(forme, frame.make_subframe(0, size - notes.block_size, frame.inline_size, notes.block_size), keys)
        if self.decorate:
            self.decorate(forme, FlowPage(columns, pieces, page.used_sizes))


def _bind_item(item: Item | Node | str, context: Context) -> Item:
    if isinstance(item, str):
        return Paragraph(item, context.style, get_role_kind(context.role), role=context.role)
    return BoundNode(item, context) if isinstance(item, Node) else item


def _build_story(context: Context, items: Sequence[Item], floats: bool = True) -> Story:
    return Story(items, context.direction, context.style.line_advance, context.house_rules, floats)


def _get_notes(story: Story, piece: PlacedFragment) -> Sequence[Footnote]:
    """Return the footnotes whose marks are in `piece`."""
    if isinstance(lines := piece.content, Fragment):
        return lines.notes
    assert isinstance(piece.item, Paragraph)
    first = story.shaped_text.bounds[lines[0].paragraph]
    return [note for note in piece.item.notes if lines[0].start <= first + note.offset < lines[-1].stop]


def _measure_footnotes(context: Context, paragraphs: Sequence[Paragraph], area: Frame) -> Fragment:
    story = _build_story(context, paragraphs)

    def arrange(forme: Forme, frame: Frame, keys: Keys) -> None:
        length = frame.inline_size if frame.direction == "vertical" else frame.inline_size / 3
        forme.add_ink_fill(
            frame.make_subframe(0, -context.style.line_advance // 4, length, context.theme.rule_width).box
        )
        story.impose(forme, story.pour([frame]).pieces, **keys)

    return Fragment(story.balance([area]).used_sizes[0], arrange)
