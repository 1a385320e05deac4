"""Flow layout: fills a sequence of frames (columns, linked boxes or pages) with paragraphs and nodes.

Flowing has no side effects and break tokens are immutable, so a layout can try several arrangements.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple, Protocol

from .document import Footnote, HouseRules, Paragraph
from .forme import Forme
from .geometry import Frame
from .labels import Direction
from .line_breaking import LineBox, break_line
from .shaping import shape_paragraphs

UNBOUNDED = 10**9


class Fragment(NamedTuple):
    """The part of a node that fits in one frame."""

    block_size: int
    arrange: Callable[[Forme, Frame, dict[str, Any]], object]  # takes its frame and the label keys of its blocks
    break_token: Any = 0  # where the next fragment starts, such as a table row index; falsy for the last fragment
    items: Sequence[Item] = ()  # the items of a flow that it holds
    notes: Sequence[Footnote] = ()  # the footnotes whose marks it holds


class Fragmentable(Protocol):
    """An item of a story that is not running text, such as a figure, a table or a chart."""

    def measure_fragment(self, start: Any, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        """Return the fragment from `start` that fits `available_size`, or None to defer it, which `force` forbids."""
        ...


type Item = Paragraph | Fragmentable


class BreakToken(NamedTuple):
    item: int = 0
    offset: int = 0  # within that item
    deferred: tuple[tuple[int, int], ...] = ()  # item index and offset of each node that the text has passed
    stop: int | None = None  # the item index to stop before, for flowing a story one section at a time

    def move_to(self, item: int, offset: int = 0) -> BreakToken:
        return BreakToken(item, offset, self.deferred, self.stop)


class PlacedFragment(NamedTuple):
    """Lines of one paragraph, or a fragment of one node, positioned in a column."""

    item: Item
    content: list[LineBox] | Fragment
    column: Frame
    block_offset: int
    block_size: int

    @property
    def frame(self) -> Frame:
        return self.column.make_subframe(0, self.block_offset, self.column.inline_size, self.block_size)


class FlowResult(NamedTuple):
    pieces: list[PlacedFragment]
    break_token: BreakToken
    done: bool
    used_sizes: list[int]  # the block size filled in each frame


class Story:
    """Paragraphs and nodes in reading order, on a baseline grid of `line_advance` pixels.

    With `floats`, text continues past a node that is deferred to the next frame.
    """

    def __init__(
        self,
        items: Sequence[Item],
        direction: Direction,
        line_advance: int,
        house_rules: HouseRules,
        floats: bool = True,
    ) -> None:
        self.items, self.line_advance, self.floats = items, line_advance, floats
        paragraphs = {index: item for index, item in enumerate(items) if isinstance(item, Paragraph)}
        self.shaped_text = shape_paragraphs(list(paragraphs.values()), direction, house_rules)
        self._spans = dict(zip(paragraphs, pairwise(self.shaped_text.bounds), strict=True))
        self._lines: dict[tuple[int, int], LineBox] = {}

    def pour(self, frames: Sequence[Frame], token: BreakToken = BreakToken(), *, force: bool = True) -> FlowResult:  # noqa: B008
        """Fill `frames` in order, until they or the story end or a paragraph requires a page break.

        With `force`, the largest frame takes some content even if it overflows, so that pagination terminates.
        """
        pieces: list[PlacedFragment] = []
        used_sizes = []
        largest = max((frame.inline_size * frame.block_size for frame in frames), default=0)
        for frame in frames:
            if self._is_done(token) or (pieces and not token.deferred and self._needs_page_break(token)):
                break
            is_largest = frame.inline_size * frame.block_size == largest
            filled, token = self._fill_frame(frame, token, force and is_largest, bool(pieces))
            pieces += filled
            used_sizes.append(filled[-1].block_offset + filled[-1].block_size if filled else 0)
        return FlowResult(pieces, token, self._is_done(token), used_sizes + [0] * (len(frames) - len(used_sizes)))

    def balance(self, columns: Sequence[Frame], token: BreakToken = BreakToken()) -> FlowResult:  # noqa: B008
        """Flow the rest of this page's text into `columns` at the smallest block size that fits, ignoring their own."""

        def try_pour(lines: int, full_count: int) -> FlowResult:
            """Give the first `full_count` columns `lines` lines, and the others one fewer."""
            sizes = ((lines - (index >= full_count)) * self.line_advance for index in range(len(columns)))
            frames = [c.make_subframe(0, 0, c.inline_size, size) for c, size in zip(columns, sizes, strict=True)]
            return self.pour(frames, token, force=False)

        unbounded = self.pour([columns[0].make_subframe(0, 0, columns[0].inline_size, UNBOUNDED)], token)
        if len(columns) == 1:
            return unbounded
        lines = max(ceil(unbounded.used_sizes[0] / self.line_advance / len(columns)), 1)
        while (result := try_pour(lines, len(columns))).break_token != unbounded.break_token:
            lines += 1 + lines // 200
        if not result.used_sizes[-1]:  # nine lines in four columns are 3, 2, 2, 2, and not 3, 3, 3, 0
            alternatives = (try_pour(lines, full_count) for full_count in range(1, len(columns) - 1))
            return next((other for other in alternatives if other.break_token == unbounded.break_token), result)
        return result

    def impose(self, forme: Forme, pieces: Sequence[PlacedFragment], **keys: Any) -> None:
        """Add `pieces` to `forme`, with the label `keys` on every block."""
        for piece in pieces:
            if isinstance(piece.content, Fragment):
                piece.content.arrange(forme, piece.frame, keys)
            elif isinstance(piece.item, Paragraph):
                padding = piece.block_size - len(piece.content) * piece.item.line_advance
                frame = piece.frame.make_subframe(0, padding // 2, piece.column.inline_size, piece.block_size - padding)
                forme.add_text(self.shaped_text, piece.content, frame, **keys)

    def _round_up_to_grid(self, size: int) -> int:
        return ceil(size / self.line_advance) * self.line_advance

    def _is_done(self, token: BreakToken) -> bool:
        return token.item in (token.stop, len(self.items)) and not token.deferred

    def _needs_page_break(self, token: BreakToken) -> bool:
        item = self.items[token.item] if token.item < len(self.items) else None
        return isinstance(item, Paragraph) and item.new_page and not token.offset

    def _fill_frame(
        self, frame: Frame, token: BreakToken, force: bool, has_content: bool
    ) -> tuple[list[PlacedFragment], BreakToken]:
        pieces: list[PlacedFragment] = []
        tokens: list[BreakToken] = []  # the break token before each piece
        block, is_full, is_blocked = 0, False, False
        while not is_full:
            start, piece = token, None
            if token.deferred and not is_blocked:
                (index, offset), *others = token.deferred
                piece, resume_offset = self._measure_node(index, offset, frame, block, force and not pieces)
                is_blocked = piece is None or bool(resume_offset)
                if piece:
                    remaining = [(index, resume_offset)] if resume_offset else []
                    token = token._replace(deferred=(*remaining, *others))
                    is_full = is_blocked
            elif token.item in (token.stop, len(self.items)) or (
                self._needs_page_break(token) and (has_content or pieces or token.deferred)
            ):
                break
            elif token.item in self._spans:
                piece, token = self._place_text(token, frame, block, force and not pieces)
                is_full = token.item == start.item
            else:
                piece, token = self._place_node(token, frame, block, force and not pieces)
                is_full, is_blocked = token.item == start.item, bool(token.deferred)
            if piece:
                pieces.append(piece)
                tokens.append(start)
                block = piece.block_offset + piece.block_size
                block += piece.item.style.space_after if isinstance(piece.item, Paragraph) else 0
        kept = len(pieces)  # a heading may not end a frame
        while is_full and kept and isinstance(item := pieces[kept - 1].item, Paragraph) and item.style.keep_with_next:
            kept -= 1
        return (pieces, token) if kept == len(pieces) or (force and not kept) else (pieces[:kept], tokens[kept])

    def _place_text(
        self, token: BreakToken, frame: Frame, block: int, force: bool
    ) -> tuple[PlacedFragment | None, BreakToken]:
        paragraph, (first, stop) = self.items[token.item], self._spans[token.item]
        assert isinstance(paragraph, Paragraph)
        style, line_advance, inline_size = paragraph.style, paragraph.line_advance, frame.inline_size
        block += style.space_before if block else 0
        margin = max(style.grid_lines - ceil(line_advance / self.line_advance), 0) * self.line_advance
        lines, start = [], first + token.offset
        for _ in range(max((frame.block_size - block - margin) // line_advance, force)):
            if start == stop:
                break
            if (line := self._lines.get((start, inline_size))) is None:
                line = self._lines[start, inline_size] = break_line(self.shaped_text, start, inline_size)
            lines.append(line)
            start = line.stop
        block_size = len(lines) * line_advance
        if style.grid_lines:
            block_size = min(self._round_up_to_grid(block_size) + margin, max(frame.block_size - block, block_size))
        next_token = token.move_to(token.item + 1) if start == stop else token.move_to(token.item, start - first)
        return PlacedFragment(paragraph, lines, frame, block, block_size) if lines else None, next_token

    def _place_node(
        self, token: BreakToken, frame: Frame, block: int, force: bool
    ) -> tuple[PlacedFragment | None, BreakToken]:
        if not token.deferred:
            piece, offset = self._measure_node(token.item, token.offset, frame, block, force)
            if piece:
                return piece, token.move_to(token.item, offset) if offset else token.move_to(token.item + 1)
        if self.floats:
            return None, token.move_to(token.item + 1)._replace(deferred=(*token.deferred, (token.item, token.offset)))
        return None, token

    def _measure_node(
        self, index: int, offset: int, frame: Frame, block: int, force: bool
    ) -> tuple[PlacedFragment | None, int]:
        node = self.items[index]
        assert not isinstance(node, Paragraph)
        available_size = frame.block_size - block
        fragment = node.measure_fragment(offset, frame, available_size, force) if available_size > 0 else None
        if fragment is None:
            return None, 0
        # Round up to the baseline grid, so that the following text aligns with the next column.
        block_size = max(min(self._round_up_to_grid(fragment.block_size), available_size), fragment.block_size)
        return PlacedFragment(node, fragment, frame, block, block_size), fragment.break_token
