"""The 領収書 form: a printed slip with blanks for the payer, the amount and its purpose."""

from msgspec.structs import replace

from ...fonts.font import Font
from ..api import Cell, Node, Overlay, Panel, Row, Spacer, Stack, Style, Text
from .components import END, FormComponents, build_line

_PEN_COLOUR = (24, 36, 110)
_STAMP_DUTY_THRESHOLD = 50_000  # yen; a receipt for this amount or more needs a revenue stamp


def build_receipt_form(form: FormComponents, handwriting_font: Font | None) -> Node:
    """The blanks are filled in with `handwriting_font`, or else with the body font."""
    style, values = form.style, form.values
    printed = Style(colour=style.colour)
    written = Style(handwriting_font, colour=_PEN_COLOUR if handwriting_font and style.colour else None)
    payer = build_line(values.fill_template("<recipient>"), replace(written, size="1.3em", align="centre"))
    honorific = Panel(build_line(values.fill_template("<honorific>"), Style(size="1.3em")), inline_size="3em")
    ((label, subject),) = values.get_rows("purpose")
    purpose = Row([Text(label, style=printed, inline_size="auto"), build_line(subject, written)], "0.7em")
    statement = Stack([purpose, form.build_lines("received", printed)], margin=("0.7em", 0, 0, "1em"))
    middle = Stack([_build_amount(form, printed, written), statement])
    issuer = Stack([form.build_issuer("slip_issuer", 5.4)], inline_size="27em", align="end")
    children = [
        Overlay([form.build_title(1.9), Panel(form.build_lines("about", END), inline_size="13em", align="end")]),
        Spacer(),
        Stack([Row([payer, honorific]), form.build_rule()], inline_size="60%", margin=(0, 0, "0.8em", 0)),
        Spacer(),
        Row([Spacer("14%"), middle, Panel(_build_stamp_box(form), inline_size="14%")]),
        Spacer("2fr"),
        Row([_build_breakdown(form, printed, written), Stack([issuer])], "2em", "end"),
    ]
    return Stack(children)


def _build_amount(form: FormComponents, printed: Style, written: Style) -> Node:
    style, values = form.style, form.values
    label = () if values.wording["grand"].startswith("金") else values.get_phrase("grand_total")
    amount_style = replace(written, size="2.1em", align="centre", tracking=0.05, line_height=1.4)
    amount = build_line(values.fill_template("<grand>"), amount_style)
    children = [Spacer("1em"), Panel(build_line(label, printed), inline_size="4.5em"), amount, Spacer("3em")]
    row = Row(children, align_items="centre", block_size="3.1em")
    if form.design.grand == "underlined":
        return Stack([row, form.build_rule(2)])
    if form.design.grand == "panel":
        return Panel(row, background=style.get_tint(0.13))
    return Panel(row, border=2 * style.rule_width, border_paint=style.rule_paint)


def _build_stamp_box(form: FormComponents) -> Node | None:
    if form.values.transaction.total < _STAMP_DUTY_THRESHOLD and not form.design.stamp_box:
        return None
    style = form.style
    text = form.build_lines("stamp", Style(size="0.8em", colour=style.colour, align="centre", tracking=0.5))
    box = Panel(replace(text, block_align="centre"), 0, None, style.rule_width, 0.8, dashed=True, block_size="6em")
    return replace(box, inline_size="5em", align="end", margin=(0, 0, 0, "1em"))


def _build_breakdown(form: FormComponents, printed: Style, written: Style) -> Node:
    printed, written = replace(printed, size="0.8em"), replace(written, size="0.9em", align="end")
    pairs = form.values.get_rows("slip_totals")
    rows = [(Cell(build_line(name, printed), header=True), build_line(value, written)) for name, value in pairs]
    table = form.build_table(rows, ("8.5em", "1fr"), form.design.totals, "1.4em", padding="0.1em")
    return Stack([form.build_lines("slip_heading", printed, "section_heading"), table], inline_size="15em")
