"""The part of an itemised page above the items: the title, the parties, the terms and the amount due."""

from msgspec.structs import replace

from ..api import Node, Panel, Row, Spacer, Stack, Style
from .components import END, SMALL, FormComponents, build_line
from .graphics import build_name_seal


def build_japanese_header(form: FormComponents) -> Node:
    """Put the recipient and the amount on the left, and the issuer on the right or in a letterhead."""
    style, design = form.style, form.design
    details = Stack([form.build_pairs("about", design.about, "7em", "end")], inline_size="17em", align="end")
    is_beside_title = design.title_align == "start" and design.title != "band"
    has_account = design.account and form.values.get_rows("account")
    left = [_build_recipient(form), None if has_account else _build_grand_total(form)]
    right = [
        None if is_beside_title else Panel(details, (0, 0, "0.5em", 0)),
        None if design.letterhead else Stack([form.build_logo(2.4), form.build_issuer("issuer")]),
        form.build_note("bank", design.notes.replace("labelled", "boxed")) if design.bank_in_head else None,
        _build_approvals(form) if design.approvals else None,
    ]
    left_column = Stack(left, "1em", inline_size=min(style.body_width // 2, style.to_pixels(30)))
    right_column = Stack(right, "0.5em", inline_size="24em" if form.graphics.seal else "19em", align="end")
    sections = [
        _build_letterhead(form) if design.letterhead else None,
        Row([form.build_title(style.title_scale), details if is_beside_title else None]),
        Row([left_column, Stack([right_column])], "1.5em"),
        _build_amount_table(form, "account") if has_account else None,
    ]
    return Stack(sections, "1.2em", margin=(0, 0, "1.2em", 0))


def build_english_header(form: FormComponents) -> Node:
    """Put the issuer and the title across the top, and the recipient and the details under them."""
    style, design = form.style, form.design
    title = form.build_title(style.title_scale * 1.2)
    issuer = Stack([form.build_logo(2.8), form.build_issuer("issuer")])
    recipient = [
        form.build_lines("recipient_heading", "heading", "section_heading"),
        form.build_lines("recipient", Style(size="1.1em", bold=style.bold)),
        form.build_lines("recipient_address"),
    ]
    details = Stack([form.build_pairs("about", design.about, "9em", "end"), _build_grand_total(form)], "0.8em")
    pairs = (title, issuer) if design.title_align == "start" else (issuer, title), (Stack(recipient), details)
    rows = [Row([left, replace(right, inline_size="19em")], "1em") for left, right in pairs]
    return Stack(rows, "2.5em", margin=(0, 0, "2.5em", 0))


def _build_letterhead(form: FormComponents) -> Node:
    letterhead = form.build_issuer("letterhead")
    if logo := form.build_logo(3):
        letterhead = Row([logo, Panel(letterhead, inline_size="31em")], "1em", "centre")
    return Stack([letterhead, form.build_rule(2)], "0.4em", margin=(0, 0, "0.3em", 0))


def _build_recipient(form: FormComponents) -> Node:
    design = form.design
    children = [
        form.build_lines("recipient_address") if design.addressed else None,
        form.build_lines("recipient", Style(size="1.4em", bold=form.style.bold)),
        None if design.rules == "grey" else Panel(form.build_rule(), (0, "2em", 0, 0)),
        Spacer("0.4em"),
        form.build_lines("contact"),
        Spacer("1em"),
        form.build_lines("greeting", SMALL),
        Spacer("0.5em"),
        form.build_pairs("terms", design.terms, "7em", "start"),
    ]
    return Stack(children)


def _build_amount_table(form: FormComponents, key: str) -> Node:
    """Return a row of amounts under their names. The last is the amount due."""
    names, (*amounts, due) = form.values.get_rows(key)
    cells = [build_line(amount, END) for amount in amounts] + [build_line(due, replace(END, size="1.2em", bold=True))]
    rows = [form.build_header_cell(name) for name in names], cells
    return form.build_table(rows, ["1fr"] * len(names), "grid", "1.7em", "2.6em")


def _build_grand_total(form: FormComponents) -> Node | None:
    style, values, variant = form.style, form.values, form.design.grand
    if variant in ("none", "summary"):
        return _build_amount_table(form, "summary") if variant == "summary" else None
    size, height = ("1.6em", "2.9em") if values.is_japanese else ("1.2em", "2.4em")
    label, note = values.get_phrase("grand_total"), values.get_phrase("tax_note")
    amount_style = Style(size=size, bold=style.bold, align="centre" if variant == "boxed" else "end")
    amount = build_line(values.fill_template("<grand>"), amount_style)
    if variant == "boxed":
        return form.build_table([(form.build_header_cell(label, "1.1em"), amount)], ("8.5em", "1fr"), "grid", height)
    label = Panel(build_line(label, Style(size="1.1em", bold=style.bold)), (0, "0.6em"), inline_size="8.5em")
    suffix = Panel(build_line(note, Style(size="0.8em", align="centre")), ("0.6em", 0, 0, 0), inline_size="5em")
    row = Row([label, amount, suffix if note else Spacer("0.6em")], align_items="centre", block_size=height)
    return Panel(row, background=style.get_tint(0.11)) if variant == "panel" else Stack([row, form.build_rule(2)])


def _build_approvals(form: FormComponents) -> Node:
    """Return a box for each rank. If the page has a seal, all but the highest rank have stamped their box."""
    (ranks,), size = form.values.get_rows("approvals"), form.style.to_pixels(3)
    staff = form.values.staff[: len(ranks) - 1] if form.graphics.seal else []
    seals = [build_name_seal(form.context, form.graphics, person.family.text, size) for person in reversed(staff)]
    rows = [form.build_header_cell(rank, "0.8em") for rank in ranks], [None, *seals]
    table = form.build_table(rows, ["1fr"] * len(ranks), "grid", "1.4em", "3.8em", padding="0.3em")
    return replace(table, inline_size=form.style.to_pixels(3.8 * len(ranks)), align="end")
