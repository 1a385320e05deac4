"""An itemised page: an invoice, a quotation, a delivery note or a full-page receipt."""

from functools import partial
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from ...engine.boxes.containers import Child
from ...engine.boxes.node import Position
from ..api import Cell, Node, Row, Stack, Style
from .components import SMALL, FormComponents, build_line
from .headers import build_english_header, build_japanese_header


class _Column(NamedTuple):
    heading: str  # a key of `wording.toml`
    width: float  # em; 0 takes the remaining width
    align: Position
    template: str


_COLUMNS = {
    "row": _Column("row", 3, "centre", "<row>"),
    "day": _Column("day", 5.4, "centre", "<day>"),
    "code": _Column("code", 6.2, "start", "<code>"),
    "description": _Column("description", 0, "start", "<item_description><reduced>"),
    "quantity": _Column("quantity", 5, "end", "<item_quantity>"),
    "measure": _Column("quantity", 6.2, "end", "<item_quantity> <unit>"),
    "unit": _Column("unit", 3.4, "centre", "<unit>"),
    "unit_price": _Column("unit_price", 7, "end", "<item_unit_price>"),
    "rate": _Column("rate", 4.2, "end", "<rate>%"),
    "amount": _Column("amount", 8, "end", "<item_amount>"),
    "remark": _Column("remark", 7, "start", "<note>"),
}
_MIN_ITEMS = 4
_MAX_ROWS = 22  # including empty rows


def build_itemised_page(form: FormComponents) -> Node:
    """Items that do not fit are removed from the transaction, down to `_MIN_ITEMS`."""
    style, values = form.style, form.values
    columns = [_COLUMNS[name] for name in form.design.columns.split()]
    fixed = sum(column.width for column in columns)
    # The description gets between a third and a half of the width.
    scale = min(max(fixed * style.font_size, style.body_width * 0.5), style.body_width * 0.68) / fixed
    widths = [round(column.width * scale) for column in columns]
    widths = [width or style.body_width - sum(widths) for width in widths]

    header = (build_japanese_header if values.is_japanese else build_english_header)(form)
    footer = Stack([_build_totals(form, widths), _build_notes(form)], "1.2em")
    rows, items = _build_item_rows(form, columns), values.transaction.items
    used_height = 2 * style.margin_y + Stack([header, footer]).measure_block_size(form.context, style.body_width)
    free_rows = (style.height - used_height) // style.row_height - len(rows)
    if free_rows < 0 and len(items) > _MIN_ITEMS:
        values.set_transaction(values.transaction._replace(items=items[: max(len(items) + free_rows, _MIN_ITEMS)]))
        return build_itemised_page(form)

    empty_count = max(min(free_rows, _MAX_ROWS - len(items)), 0) if form.design.filled else 0
    if empty_count and (end_mark := values.get_phrase("blank")):
        rows.append([None if column.width else build_line(end_mark) for column in columns])
        empty_count -= 1
    # Empty rows are labelled only if rules or stripes show them. Otherwise they are blank space.
    if form.design.striped or form.design.ruling in ("grid", "rows"):
        rows, empty_count = rows + [[]] * empty_count, 0
    assert form.design.ruling != "dashes"
    table = form.build_table(rows, widths, form.design.ruling, style.row_height)
    table_style = table.table_style._replace(stripe_tint=style.get_tint(0.07) if form.design.striped else 0)
    return Stack([header, replace(table, table_style=table_style, end_space=empty_count * style.row_height), footer])


def _build_item_rows(form: FormComponents, columns: list[_Column]) -> list[list[Cell | Child]]:
    values, is_boxed = form.values, form.design.ruling in ("grid", "columns")
    rows: list[list[Cell | Child]] = [[]]
    for heading, _, align, _ in columns:
        rows[0].append(form.build_header_cell(values.get_phrase(heading), align="centre" if is_boxed else align))
    for number, item in enumerate(values.transaction.items, 1):
        fill = partial(values.fill_template, extra=values.get_item_variables(number, item))
        rows.append([build_line(fill(column.template), Style(align=column.align)) for column in columns])
        if item.note and form.design.annotated and _COLUMNS["remark"] not in columns:
            note = build_line(fill("<note>"), Style(size="0.8em", indent=1))
            rows.append([None if column.width else note for column in columns])
    return rows


def _build_totals(form: FormComponents, widths: list[int]) -> Node:
    """Put the totals on the right, aligned with the item columns, and the tax breakdown among them or on the left."""
    style, design, to_pixels = form.style, form.design, form.style.to_pixels
    offsets = list(accumulate(reversed(widths)))  # of the column edges, from the right
    amount_width = min(offset for offset in offsets if offset >= to_pixels(6.5))
    label_width = min((offset - amount_width for offset in offsets), key=lambda width: abs(width - to_pixels(10)))
    label_width = label_width if to_pixels(7) <= label_width <= to_pixels(15) else to_pixels(10)

    totals = form.values.get_rows("totals_by_rate" if design.breakdown == "totals" else "totals")
    is_boxed, rows = design.totals == "grid", []
    for number, (name, amount) in enumerate(totals, 1):
        bold = number == len(totals) and (style.bold or not is_boxed)
        background = style.get_tint(0.11) if bold and design.totals == "none" else 0
        label = Cell(build_line(name, Style(bold=bold)), header=True, background=background)
        value = Cell(build_line(amount, Style(bold=bold, align="end")), background=background)
        rows.append((form.build_header_cell(name) if is_boxed else label, value))
    table = form.build_table(rows, (label_width, "1fr"), design.totals, style.row_height)
    # A boxed table shares its top rule with the items.
    offset = -style.rule_width if is_boxed and design.ruling in ("grid", "columns") else "0.6em"
    table = replace(table, inline_size=label_width + amount_width, margin=(offset, 0, 0, 0))
    left = [form.build_lines("reduced_note", Style(size="0.8em")), _build_breakdown(form)]
    return Row([Stack(left, "0.4em", margin=("0.6em", 0, 0, 0)), table], "2em")


def _build_breakdown(form: FormComponents) -> Node | None:
    design = form.design
    if design.breakdown != "table":
        return form.build_lines("breakdown_lines", SMALL) if design.breakdown == "lines" else None
    names, *rates = form.values.get_rows("breakdown")
    header = [form.build_header_cell(name, "0.8em", "centre" if design.totals == "grid" else "end") for name in names]
    rows = [header, *([build_line(phrase, Style(size="0.9em", align="end")) for phrase in rate] for rate in rates)]
    return Stack([form.build_table(rows, ("27fr", "39fr", "34fr"), design.totals, "1.6em")], inline_size="23em")


def _build_notes(form: FormComponents) -> Node:
    """Return the bank account and the remarks, side by side on a landscape page."""
    keys = ("notes",) if form.design.bank_in_head and form.values.is_japanese else ("bank", "notes")
    notes = [form.build_note(key, form.design.notes) for key in keys]
    return Row(notes, "1em") if form.design.paper.endswith("landscape") else Stack(notes, "0.8em")
