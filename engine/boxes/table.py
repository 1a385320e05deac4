"""The table node. Rows lie along the lines, so a vertical table starts at the right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from html import escape
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from msgspec.structs import replace

from ...errors import NoRoomError
from ..document import Footnote
from ..flow import Fragment
from ..forme import Forme
from ..geometry import Frame
from .containers import Child, resolve_tracks
from .context import Context, ShapingKey
from .leaves import draw_backdrop
from .node import EMPTY, Keys, Node, Space, align_frame
from .style import Length, Paint
from .table_grid import BLANK, Cell, GridCell, TableStyle, place_cells
from .table_widths import IntrinsicWidths, distribute_widths, measure_intrinsic_widths
from .text import Text

_MIN_READABLE_SIZE, _MIN_SIZE = 9, 6  # px
_SHRINK = 0.88
_WRAPPING_SCALE = 0.8  # text shrinks this far before short cells wrap
_PADDING, _TIGHT_PADDING, _ROW_PADDING = 0.5, 0.2, 0.25  # em
_MIN_ROWS = 2

type _Rect = tuple[int, int, int, int]  # the arguments of `Frame.make_subframe`
type _PlacedCell = tuple[GridCell, Fragment, Paint, _Rect]


class Table(Node, frozen=True):
    """A grid of cells that splits between rows. Automatic columns shrink their text if they do not fit."""

    rows: Sequence[Sequence[Cell | Child]]
    columns: Sequence[Length] = ()  # fixed, "auto" or `fr` widths; empty for automatic ones
    row_sizes: Sequence[Length] = ()  # the minimum block size of each row; the last one repeats
    header_rows: int = 0  # these rows are header cells, and are repeated after a split
    table_style: TableStyle = TableStyle()
    end_space: Length = 0  # blank space after the last row, inside the border
    notes: tuple[Footnote, ...] = ()  # their offsets are row indices

    can_split: ClassVar[bool] = True

    def iter_paragraphs(self, context: Context) -> Iterator[ShapingKey]:
        return self._get_grid(context).iter_paragraphs()

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        grid = self._get_grid(context)
        tracks = self.columns or ["auto"] * grid.column_count
        return sum(
            grid.measure_column(index, minimum)
            if str(track).endswith(("auto", "fr", "%"))
            else context.resolve_length(track)
            for index, track in enumerate(tracks)
        )

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        """`token` is the index of a row."""
        grid, start = self._get_grid(context), token or 0
        if not grid.cells:
            return EMPTY
        before, _, after, _ = context.resolve_edges(self.margin)
        repeated = grid.repeated_row_count if start >= grid.repeated_row_count else 0
        for layout in grid.iter_layouts(space.inline_size):
            offset = layout.rows[start] - layout.rows[repeated]
            stops = [row for row in grid.break_rows if row > start and layout.rows[row] - offset <= space.block_size]
            stop = max(stops, default=start)
            size = layout.rows[stop] - offset
            # A split leaves a few rows under the header, or one that fills much of the frame.
            is_large = 3 * (before + size + after) > space.container_size
            min_stop = max(start, grid.header_row_count) + (1 if is_large else _MIN_ROWS)
            if stops and (space.force or stop == grid.row_count or stop >= min_stop):
                arrange = partial(grid.arrange_rows, layout, [range(repeated), range(start, stop)], size)
                notes = [note for note in self.notes if start <= note.offset < stop]
                return Fragment(size, arrange, stop % grid.row_count, notes=notes)
            if not space.force:
                break
        if not space.force:
            return None
        raise NoRoomError(
            f"row {start + 1} of a table with {grid.column_count} column(s) does not fit its frame, which is "
            f"{space.inline_size} px wide, even in {_MIN_SIZE} px type; use fewer columns or a higher dpi"
        )

    def _get_grid(self, context: Context) -> _Grid:
        key = self, context.direction, context.style, context.background, context.font_scale
        if key not in context.cache:
            context.cache[key] = _Grid(self, replace(context, house_rules=replace(context.house_rules, hanging=False)))
        return context.cache[key]


class _Layout(NamedTuple):
    """A table at one text size and one inline size."""

    fragments: list[Fragment]  # for each cell
    columns: list[int]  # the offset of each column, and of the last one's end
    rows: list[int]
    padding: int


class _Grid:
    """A table in one context, with its layouts."""

    def __init__(self, table: Table, context: Context) -> None:
        self.table, self.context, self.style = table, context, table.table_style
        self.cells = cells = place_cells(table.rows, table.header_rows, len(table.columns))
        self.row_count = len(table.rows)
        self.column_count = max((cell.column + cell.column_span for cell in cells), default=0)
        spanned = {row for cell in cells for row in range(cell.row + 1, cell.row + cell.row_span)}
        self.repeated_row_count = min(table.header_rows, self.row_count)
        while self.repeated_row_count in spanned:
            self.repeated_row_count += 1
        self.break_rows = [row for row in range(1, self.row_count + 1) if row not in spanned]
        self.break_rows = [row for row in self.break_rows if row > self.repeated_row_count or row == self.row_count]
        body_rows = (cell.row for cell in cells if not cell.header and getattr(cell.content, "text", True))
        self.header_row_count = min(body_rows, default=0)
        self.rule_width = self.style.rule_width or context.theme.rule_width
        self.border_width = self.style.border_width or self.rule_width
        self.backgrounds = list(map(self._get_background, cells))
        keys = [(c.header, isinstance(c.content, Text), b) for c, b in zip(cells, self.backgrounds, strict=True)]
        contexts = {key: _get_cell_context(context, *key) for key in set(keys)}
        self.contexts = [contexts[key] for key in keys]
        sizes = (cell.content.resolve_context(context).style.text.size for cell, context in self._iter_cells())
        self.font_size = max(sizes, default=0)
        self._layouts: dict[tuple[float, int], _Layout] = {}

    @cached_property
    def _widths(self) -> IntrinsicWidths:
        cells = ((cell.content, context, cell.column, cell.column_span) for cell, context in self._iter_cells())
        return measure_intrinsic_widths(cells, self.column_count, self.font_size)

    def iter_paragraphs(self, font_size: float | None = None) -> Iterator[ShapingKey]:
        for cell, context in self._iter_cells(font_size):
            if cell.content is not BLANK:
                yield from cell.content.iter_paragraphs(cell.content.resolve_context(context))

    def measure_column(self, index: int, minimum: bool) -> float:
        widths = self._widths.preferred if minimum else self._widths.natural
        return widths[index] * self.font_size + 2 * self._resolve_padding(_PADDING * self.font_size) + 1

    def iter_layouts(self, inline_size: int) -> Iterator[_Layout]:
        """Yield the layouts that fit `inline_size`, best first. Words are broken only to keep the text readable."""
        if self.table.columns:
            widths = resolve_tracks(self.context, self.table.columns, inline_size, self.measure_column)
            yield self._get_layout(
                self.font_size, widths, self._resolve_padding(_PADDING * self.font_size), inline_size
            )
            return
        sizes, intrinsic = [self.font_size], self._widths
        while sizes[-1] > _MIN_SIZE:
            floor = _MIN_READABLE_SIZE if sizes[-1] > _MIN_READABLE_SIZE else _MIN_SIZE
            sizes.append(max(int(sizes[-1] * _SHRINK), floor))
        for size in sizes:
            candidates = [(intrinsic.preferred, _PADDING)]
            if size <= max(self.font_size * _WRAPPING_SCALE, _MIN_READABLE_SIZE):
                candidates += [(intrinsic.words, _PADDING), (intrinsic.words, _TIGHT_PADDING)]
            if size <= _MIN_READABLE_SIZE:
                candidates += [(intrinsic.characters, _TIGHT_PADDING)]
            for minimum, ems in candidates:
                padding, fraction = self._resolve_padding(ems * size), self.style.min_width_fraction
                if widths := distribute_widths(
                    minimum * size, intrinsic.natural * size, inline_size, padding, fraction
                ):
                    yield self._get_layout(size, widths, padding, inline_size)
                    break

    def arrange_rows(
        self, layout: _Layout, ranges: list[range], size: int, forme: Forme, frame: Frame, keys: Keys
    ) -> int:
        """Add the rows of `ranges`. Each fragment of a table is labelled as a table, with rows counted from 0."""
        fragments, columns, rows, padding = layout
        frame = align_frame(frame, size, "centre").make_subframe(columns[0], 0, columns[-1] - columns[0], size)
        indices = {row: index for index, row in enumerate(row for rows in ranges for row in rows)}
        offsets = dict(
            zip(indices, accumulate((rows[row + 1] - rows[row] for row in indices), initial=0), strict=False)
        )
        end_space = self.context.resolve_length(self.table.end_space)
        table = forme.add_block("table", frame, **({"continues": True} if ranges[-1].start else {}), **keys)
        markup, placed = [""] * len(indices), []
        for cell, fragment, background in zip(self.cells, fragments, self.backgrounds, strict=True):
            if cell.row in indices:
                _, row, column, row_span, column_span, _, _ = cell
                height = rows[row + row_span] - rows[row] - (end_space if row + row_span == self.row_count else 0)
                start, stop = columns[column], columns[column + column_span]
                placed.append((cell, fragment, background, (start - columns[0], offsets[row], stop - start, height)))
        self._draw_cells(forme, frame, placed, end_space)
        for cell, fragment, _, rect in placed:
            content, row, column, row_span, column_span, header, _ = cell
            box, width = frame.make_subframe(*rect), rect[2]
            inner = box.make_subframe(padding, 0, width - 2 * padding, box.block_size)
            inner = align_frame(
                inner, fragment.block_size, content.block_align or ("stretch" if content.flex else "centre")
            )
            position = {"row": indices[row], "column": column, "row_span": row_span, "column_span": column_span}
            first = _add_cell(forme, cell, fragment, box, inner, keys, {"parent": table} | position)
            spans = "".join(f' {name}="{n}"' for name, n in (("rowspan", row_span), ("colspan", column_span)) if n > 1)
            tag = "th" if header else "td"
            markup[indices[row]] += f"<{tag}{spans}>{escape(forme.get_text(first))}</{tag}>"
        forme.update_keys(table, html="<table>" + "".join(f"<tr>{row}</tr>" for row in markup) + "</table>")
        if self.style.ruling != "none":
            edges = frame.box.get_edges(self.border_width)
            if self.style.ruling not in ("grid", "columns"):
                starts = (0, size - self.border_width)[not self.style.has_top_rule :]
                edges = [frame.make_subframe(0, y, frame.inline_size, self.border_width).box for y in starts]
            forme.add_fills(self.context.resolve_paint(self.style.rule_paint), *edges)
        return table

    def _iter_cells(self, font_size: float | None = None) -> Iterator[tuple[GridCell, Context]]:
        for cell, context in zip(self.cells, self.contexts, strict=True):
            is_scaled = font_size is not None and font_size != self.font_size
            yield cell, replace(context, font_scale=(self.font_size, font_size)) if is_scaled else context

    def _get_background(self, cell: GridCell) -> Paint:
        if cell.background is not None:
            return cell.background
        if cell.header or cell.row < self.header_row_count:
            return self.style.header_tint
        return self.style.stripe_tint if (cell.row - self.header_row_count) % 2 and cell.row_span == 1 else 0

    def _resolve_padding(self, default: float) -> int:
        if self.style.padding is None:
            return max(round(default), self.border_width + 1)
        return self.context.resolve_length(self.style.padding)

    def _get_layout(self, font_size: float, widths: list[int], padding: int, inline_size: int) -> _Layout:
        if (font_size, inline_size) in self._layouts:
            return self._layouts[font_size, inline_size]
        if font_size != self.font_size:
            self.context.shape_batch(self.iter_paragraphs(font_size))
        columns = list(accumulate(widths, initial=(inline_size - sum(widths)) // 2))
        minimums = list(map(self.context.resolve_length, self.table.row_sizes)) or [0]
        sizes = (minimums + minimums[-1:] * self.row_count)[: self.row_count]
        row_padding = 0 if self.table.row_sizes else 2 * round(_ROW_PADDING * font_size) + self.border_width
        fragments, required = [], []
        for (content, _, column, _, column_span, _, _), context in self._iter_cells(font_size):
            width = columns[column + column_span] - columns[column] - 2 * padding
            fragment = EMPTY if content is BLANK else content.measure_whole(context, width)
            fragments.append(fragment)
            size = fragment.block_size
            if fragment is EMPTY and isinstance(content, Text):
                size = content.build_paragraph(content.resolve_context(context)).line_advance
            required.append(size + row_padding)
        for cell, size in sorted(zip(self.cells, required, strict=True), key=lambda pair: pair[0].row_span):
            deficit = size - sum(sizes[cell.row : cell.row + cell.row_span])
            for row in range(cell.row, cell.row + cell.row_span) if deficit > 0 else ():
                sizes[row] += -(-deficit // cell.row_span)
        sizes[-1] += self.context.resolve_length(self.table.end_space)
        self._layouts[font_size, inline_size] = _Layout(fragments, columns, list(accumulate(sizes, initial=0)), padding)
        return self._layouts[font_size, inline_size]

    def _draw_cells(self, forme: Forme, frame: Frame, placed: list[_PlacedCell], end_space: int) -> None:
        """Draw each cell's background, and the rules at its block start and inline start."""
        ruling, backgrounds, row_rules, column_rules = self.style.ruling, defaultdict(list), [], []
        for cell, _, background, rect in placed:
            inline, block, width, height = rect
            if background and not isinstance(cell.content, Text):
                draw_backdrop(forme, self.context, background, frame.make_subframe(*rect).box)
            elif background:
                backgrounds[background].append(rect)
            if block and (cell.row <= self.header_row_count if ruling in ("header", "columns") else ruling != "none"):
                row_rules.append((inline, block, width, self.rule_width))
            if inline and ruling in ("grid", "open", "columns"):
                length = height + end_space * (cell.row + cell.row_span == self.row_count)
                column_rules.append((block, inline, length, self.rule_width))  # transposed, for `_merge_rects`
        rules = _merge_rects(row_rules) + [(x, y, w, h) for y, x, h, w in _merge_rects(column_rules)]
        fills = [(paint, _merge_rects(rects)) for paint, rects in backgrounds.items()]
        for paint, rects in (*fills, (self.style.rule_paint, rules)):
            forme.add_fills(self.context.resolve_paint(paint), *(frame.make_subframe(*rect).box for rect in rects))


def _merge_rects(rects: list[_Rect]) -> list[_Rect]:
    """Join rectangles that abut along the first axis, because every fill costs time when the page is painted."""
    starts: dict[tuple[int, int, int], int] = {}  # keyed by the edge at which a run ends
    for inline, block, width, height in rects:
        starts[inline + width, block, height] = starts.pop((inline, block, height), inline)
    return [(start, block, stop - start, height) for (stop, block, height), start in starts.items()]


def _get_cell_context(context: Context, is_header: bool, is_text: bool, background: Paint) -> Context:
    context = context.apply_role("header_cell" if is_header else "cell").apply_background(background)
    return replace(context, kind="cell") if is_text else replace(context, role="", kind=None)


def _add_cell(
    forme: Forme, cell: GridCell, fragment: Fragment, box: Frame, inner: Frame, keys: Keys, position: Keys
) -> int:
    """Add a cell's block and return its handle. A `Text` is that block itself; other content is its child."""
    handle = None
    if isinstance(cell.content, Text):
        handle = fragment.arrange(forme, inner, keys | position | {"box": box.box})
    if isinstance(handle, int):
        return handle
    handle = forme.add_block("cell", box, **keys | position, role="header_cell" if cell.header else "cell")
    if not isinstance(cell.content, Text):
        fragment.arrange(forme, inner, keys | {"parent": handle})
    return handle
