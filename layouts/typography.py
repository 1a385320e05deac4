"""Paragraph styles for a text's passages, so that every layout can set headings, lists and tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..engine.boxes.context import Context
from ..engine.boxes.node import BoundNode
from ..engine.boxes.style import Theme
from ..engine.boxes.table import Table
from ..engine.boxes.table_grid import TableStyle
from ..engine.colour import Colour
from ..engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from ..engine.flow import Item, Story
from ..engine.labels import Direction, get_role_kind
from ..engine.textbox import TextBox
from ..fonts.font import Font
from .content import Content
from .passages import Cell, Passage
from .tables import build_rows

_HEADING_LINE_HEIGHT = 1.4
_FOOTNOTE_SCALE = 0.8
_TABLE_SCALE = 0.9
_BLOCK_ROLES = {"heading": "section_heading", "item": "list_item", "footnote": "footnote"}


class HeadingStyle(NamedTuple):
    scale: float  # of the body size
    lines: int  # body lines that it occupies (JLREQ §4.1.6)
    indent: float = 0  # em


class Typography(NamedTuple):
    """`headings` has a style for each level; the last one also serves deeper levels."""

    direction: Direction
    body: ParagraphStyle
    house_rules: HouseRules
    heading_font: Font
    headings: tuple[HeadingStyle, ...] = (HeadingStyle(1.4, 3), HeadingStyle(1.2, 2), HeadingStyle(1.05, 2))
    heading_colour: Colour | None = None
    centred_headings: bool = False
    page_breaks: bool = False  # start a new page where the source does
    table_style: TableStyle = TableStyle(min_width_fraction=0.7)

    def build_context(self, **theme_fields: Any) -> Context:
        """Return the root context of a box tree in this typography."""
        return Context.from_theme(Theme(self.body, self.direction, house_rules=self.house_rules, **theme_fields))

    def story(self, items: Sequence[Item], floats: bool = True) -> Story:
        return Story(items, self.direction, self.body.line_advance, self.house_rules, floats)

    def items(self, content: Content, nodes: Sequence[tuple[int, Item]] = ()) -> list[Item]:
        """Return the content's passages, with each of `nodes` after the passage of its index (-1 is before all)."""
        items = [(float(index), self.make_item(p, content.source)) for index, p in enumerate(content.passages)]
        items += [(after + 0.5, node) for after, node in nodes]
        return [item for _, item in sorted(items, key=lambda pair: pair[0])]

    def make_item(self, passage: Passage, source: str | None) -> Item:
        if passage.cells:
            return self.make_table(passage.cells, source)
        role, new_page = _BLOCK_ROLES.get(passage.role, "paragraph"), passage.new_page and self.page_breaks
        style, kind, marks = self.get_paragraph_style(passage), get_role_kind(role), passage.marks
        return Paragraph(passage.text, style, kind, marks, source, passage.continues, new_page, role, passage.level)

    def make_table(
        self, cells: Sequence[Cell], source: str | None, header: TextStyle | None = None, **table_fields: Any
    ) -> BoundNode:
        """`header` is the style of header cells. The other cells have its size, in the body's font."""
        text = replace(self.body.text, size=header.size if header else round(self.body.text.size * _TABLE_SCALE))
        rows = build_rows(cells, text, header or replace(text, font=self.heading_font), source)
        defaults = {"table_style": self.table_style, "margin": (self.body.line_advance // 4, 0)}
        return BoundNode(Table(rows, **defaults | table_fields), self.build_context())

    def build_caption(self, text: str, style: ParagraphStyle, direction: Direction | None = None) -> TextBox:
        return TextBox(Paragraph(text, style, "caption"), direction or self.direction, self.house_rules)

    def get_paragraph_style(self, passage: Passage) -> ParagraphStyle:
        style = self.body
        if passage.role == "heading":
            style = self.get_heading_style(passage.level)
        elif passage.role == "footnote":
            style = replace(style, text=replace(style.text, size=round(style.text.size * _FOOTNOTE_SCALE)), indent=0)
        elif passage.role == "item" or passage.align:
            style = replace(style, indent=0)
        if not (passage.indent or passage.end_indent or passage.align or passage.first_indent is not None):
            return style
        indent = style.indent if passage.first_indent is None else passage.first_indent
        start_indent, align = passage.indent or style.start_indent, passage.align or style.align
        return replace(style, indent=indent, start_indent=start_indent, end_indent=passage.end_indent, align=align)

    def get_heading_style(self, level: int) -> ParagraphStyle:
        scale, lines, indent = self.headings[min(max(level, 1), len(self.headings)) - 1]
        body, align = self.body.text, "centre" if self.centred_headings else "start"
        text = TextStyle(self.heading_font, round(body.size * scale), True, self.heading_colour or body.colour)
        style = ParagraphStyle(text, _HEADING_LINE_HEIGHT, align=align, start_indent=indent, grid_lines=lines)
        return replace(style, keep_with_next=True)
