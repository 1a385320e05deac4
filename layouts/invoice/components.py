"""The nodes that several kinds of page share."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from ...engine.boxes.containers import Child
from ...engine.boxes.context import Context
from ...engine.boxes.node import Position
from ...engine.boxes.style import Length
from ..api import Cell, Node, Overlay, Panel, Row, Rule, Stack, Style, Table, TableStyle, Text
from .field_values import FieldValues, Phrase
from .graphics import GraphicsStyle, build_company_seal, build_logo
from .style import WHITE, InvoiceStyle, Ruling

SMALL, END = Style(size="0.9em"), Style(align="end")

type Rows = Sequence[Sequence[Cell | Child]]


def build_line(phrase: Phrase, style: Style | str | None = None, role: str | None = None) -> Text:
    """Return one line of text, which is condensed if it is too long, as in a spreadsheet."""
    return Text(phrase, overflow="condense", style=style, role=role)


class FormComponents:
    """Builds nodes from the style and the text of one page."""

    def __init__(self, style: InvoiceStyle, values: FieldValues, graphics: GraphicsStyle) -> None:
        self.style, self.design, self.values, self.graphics = style, style.design, values, graphics
        self.context = Context.from_theme(style.build_theme())

    def build_lines(self, key: str, style: Style | str | None = None, role: str | None = None) -> Stack:
        return Stack([build_line(phrase, style, role) for phrase in self.values.get_lines(key)])

    def build_rule(self, weight: int = 1) -> Rule:
        return Rule(self.style.rule_width * weight, self.style.rule_paint)

    def build_header_cell(self, phrase: Phrase, size: str = "0.9em", align: Position = "centre") -> Cell:
        colour = WHITE if self.design.header == "solid" else None
        text = build_line(phrase, Style(size=size, align=align, bold=self.style.bold, colour=colour))
        return Cell(text, header=True, background=self.style.header_paint)

    def build_table(
        self, rows: Rows, columns: Sequence[Length], ruling: Ruling, *row_sizes: Length, padding: Length = "0.5em"
    ) -> Table:
        has_top_rule = ruling in ("grid", "columns")
        style = TableStyle(
            ruling, header_tint=0, rule_paint=self.style.rule_paint, padding=padding, has_top_rule=has_top_rule
        )
        return Table(rows, columns, row_sizes, table_style=style)

    def build_pairs(self, key: str, ruling: Ruling | Literal["lines"], label_width: Length, align: Position) -> Node:
        """Return labels and their values, as lines of text or as a table."""
        if ruling == "lines":
            return self.build_lines(key, Style(align=align))
        rows = []
        for name, value in self.values.get_rows(key):
            label = self.build_header_cell(name, "1em") if ruling == "grid" else Cell(build_line(name), header=True)
            rows.append((label, build_line(value, Style(align=align))))
        row_size, padding = "1.5em" if ruling == "none" else "1.8em", "0.5em" if ruling == "grid" else 0
        return self.build_table(rows, (label_width, "1fr"), ruling, row_size, padding=padding)

    def build_title(self, scale: float) -> Stack:
        style, variant, align = self.style, self.design.title, self.design.title_align
        size, rule, is_reversed = style.to_pixels(scale), style.rule_width, variant in ("band", "tab")
        tracking = style.tracking / (2 if len(self.values.wording["title"]) > 4 else 1)
        bold, colour = style.bold or is_reversed, WHITE if is_reversed else style.colour
        text_style = Style(style.title_font, size, bold, colour, align=align, tracking=tracking)
        title = build_line(self.values.get_phrase("title"), text_style, "title")
        box = partial(Panel, border_paint=style.colour or 1, inline_size="auto", align=align)
        match variant:
            case "band":
                title = Panel(title, (0, size), style.solid_paint)
            case "tab":
                title = box(title, (0, size), style.solid_paint)
            case "boxed":
                title = box(title, (0, size), border=2 * rule)
            case "underlined":
                title = box(title, (0, size // 2), border=(0, 0, 2 * rule, 0))
            case "double":
                title = box(title, (0, size // 2), border=(0, 0, rule, 0))
                title = box(title, (0, 0, 3 * rule, 0), border=(0, 0, rule, 0))
            case "bar":
                title = box(title, (0, size // 2), border=(0, 0, 0, size // 5))
        return Stack([title])

    def build_logo(self, scale: float, align: Position = "start") -> Node | None:
        if self.graphics.emblem is None:
            return None
        logo = build_logo(self.context, self.graphics, self.values.company, self.style.to_pixels(scale))
        return Panel(replace(logo, align=align), (0, 0, "0.6em", 0))

    def build_issuer(self, key: str, seal_scale: float = 5.6) -> Node:
        """Return the issuer's name and details, with the seal beside them or over the end of the name."""
        name = build_line(self.values.fill_template("<issuer>"), Style(size="1.2em", bold=self.style.bold))
        text, size = Stack([name, self.build_lines(key, SMALL)]), self.style.to_pixels(seal_scale)
        if not self.graphics.seal:
            return text
        seal = build_company_seal(self.context, self.graphics, self.values.company, size)
        if not self.graphics.overlaps:
            return Row([text, seal], "0.3em")
        seal_end = name.measure_inline_size(self.context) + size * 3 // 4
        return Overlay([text, Stack([replace(seal, align="end")], inline_size=seal_end)])

    def build_note(self, key: str, variant: str) -> Node | None:
        """Return lines under a heading, or beside it if `variant` is "labelled"."""
        if not self.values.get_rows(key):
            return None
        style, lines, phrase = self.style, self.build_lines(key, SMALL), self.values.get_phrase(f"{key}_heading")
        box = partial(Panel, border=style.rule_width, border_paint=style.rule_paint)
        if variant == "labelled":
            text = self.build_header_cell(phrase).content
            heading = Panel(text, "0.5em", style.header_paint, role="section_heading", inline_size="6.5em")
            return box(Row([heading, self.build_rule(), Panel(lines, "0.5em", block_size="3.7em")], 0, "stretch"))
        note = Stack([build_line(phrase, "heading", "section_heading"), lines])
        if variant == "panel":
            return Panel(note, "0.5em", style.get_tint(0.07))
        return note if variant == "plain" else box(note, "0.5em")
