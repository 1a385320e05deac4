"""The till receipt: one narrow column on a page that is as long as its content."""

import re
from functools import partial

from msgspec.structs import replace

from ..api import Cell, Node, Panel, Rule, Spacer, Stack, Style, Text
from .components import END, SMALL, FormComponents, Rows, build_line
from .graphics import build_barcode

_CENTRED = Style(size="0.9em", align="centre")
_TOTAL_SCALES = {"wide": (1, 1.6), "tall": (1.8, 0.55), "large": (1.4, 1)}  # of the font size and of the glyph width


def build_till_receipt(form: FormComponents) -> Node:
    design, values = form.design, form.values
    divider = Panel({"rows": Rule(), "dashes": Rule(paint=0.8, dashed=True)}.get(design.ruling), ("0.4em", 0))
    brand_size = "1.7em" if form.graphics.emblem is None else "1.1em"
    children = [
        form.build_logo(2.6, "centre"),
        build_line(values.fill_template("<brand>"), Style(form.graphics.logo_font, brand_size, True, align="centre")),
        form.build_lines("shop", _CENTRED),
        Spacer("0.4em"),
        form.build_lines("greeting", _CENTRED),
        Spacer("0.5em"),
        Panel(form.build_title(1.3), (0, 0, "0.5em", 0)) if values.get_phrase("title") else None,
        form.build_lines("about", SMALL),
        divider,
        form.build_table(_build_item_rows(form), ("70%", "1fr"), "none", "1.35em", padding="0.1em"),
        divider,
        _build_amounts(form, "totals"),
        _build_total(form),
        _build_amounts(form, "after_total", "payment"),
        divider,
        form.build_lines("reduced_note", SMALL),
        Spacer("0.5em"),
        form.build_lines("notes", _CENTRED),
    ]
    if design.barcode:
        number = re.sub(r"\D", "", "".join(values.variables[name] or "" for name in ("phone", "time", "number")))[-10:]
        children += [build_barcode(number), Text(number, "identifier", style=_CENTRED)]
    return Stack(children)


def _build_item_rows(form: FormComponents) -> Rows:
    """An item whose quantity is not 1 has a second row, for the quantity and the unit price."""
    values, rows = form.values, []
    for number, item in enumerate(values.transaction.items, 1):
        fill = partial(values.fill_template, extra=values.get_item_variables(number, item))
        name, amount = build_line(fill("<item_description><reduced>")), build_line(fill("<item_amount>"), END)
        quantity = fill(values.wording["several"])
        rows += [(name,), (build_line(quantity, _CENTRED), amount)] if quantity else [(name, amount)]
    return rows


def _build_amounts(form: FormComponents, *keys: str) -> Node:
    pairs = (row for key in keys for row in form.values.get_rows(key))
    rows = [(Cell(build_line(name), header=True), build_line(amount, END)) for name, amount in pairs]
    return form.build_table(rows, ("62%", "1fr"), "none", "1.35em", padding="0.1em")


def _build_total(form: FormComponents) -> Node:
    scale, inline_scale = _TOTAL_SCALES[form.design.grand]
    style = Style(size=f"{scale}em", bold=form.style.bold and inline_scale >= 1, inline_scale=inline_scale)
    label = Cell(build_line(form.values.get_phrase("grand_total"), style), header=True)
    amount = build_line(form.values.fill_template("<total>"), replace(style, align="end"))
    return form.build_table(
        [(label, amount)], ("40%", "1fr"), "none", form.style.to_pixels(scale + 0.6), padding="0.1em"
    )
