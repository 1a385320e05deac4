"""What surrounds a report's text: the running header, the page number, rules and heading ornaments."""

from msgspec.structs import replace

from ...engine.boxes.flow import FlowPage
from ...engine.boxes.node import align_frame
from ...engine.clusters import truncate_text
from ...engine.document import Paragraph, ParagraphStyle
from ...engine.forme import Forme
from ..api import Node, Overlay, PageInfo, Rule, Stack, Text
from ..dates import format_weekday
from . import vocabulary
from .style import ReportStyle

TITLE_SCALE = 1.55
BAND_TINT = 0.11  # the opacity of a band behind text
_MASTHEAD_EMS = 42  # the length that keeps the three parts of a gazette's header apart


def build_running_header(style: ReportStyle, title: str, page: PageInfo) -> Node:
    small = style.get_small_style("start" if page.is_left else "end")
    text = Text(truncate_text(title, int(style.area.box.width / small.text.size * 0.7)), style=small)
    rule = Rule(paint=style.get_paint()) if style.ornament != "none" else None
    return Stack([text, Stack([rule], block_size="1em")])


def build_masthead(style: ReportStyle, page: PageInfo) -> Node:
    text, day, em = style.typography.body.text, style.issue_date, round(style.typography.body.text.size)
    text = replace(text, size=min(text.size, style.area.box.width // _MASTHEAD_EMS))
    name = ParagraphStyle(replace(text, size=round(text.size * TITLE_SCALE)), 1, align="centre", tracking=1.5)
    parts = (
        (f"{vocabulary.format_date(day)}　{format_weekday(day)}", ParagraphStyle(text, 1, align="start")),
        (vocabulary.GAZETTES[style.serial % len(vocabulary.GAZETTES)], name),
        (f"（第{style.serial + 900}号）　　{page.number}", ParagraphStyle(text, 1, align="end")),
    )
    # The negative margin lets the large name overflow the line that the parts are centred on.
    texts = [Text(part, style=part_style, block_align="centre", margin=("-0.3em", 0)) for part, part_style in parts]
    return Overlay(texts, block_size=style.get_small_style("start").line_advance, margin=(0, 0, em - (-em // 3), 0))


def build_page_number(style: ReportStyle, page: PageInfo) -> Node:
    text, centred = style.page_number_pattern.format(n=page.number), ParagraphStyle(style.typography.body.text, 1.5)
    return Text(text, style=centred, align="centre", role="page_number", margin=("6mm", 0, 0, 0))


def draw_gazette_rules(style: ReportStyle, forme: Forme, page: FlowPage) -> None:
    rule, border = style.sketch_style.rule_width, style.area.box.grown(round(style.gap * 0.45))
    outer = border.grown(3 * rule).get_edges(rule) if style.serial % 2 else []
    forme.add_fills(1, *border.get_edges(rule if outer else 2 * rule), *outer)
    for column in page.columns[1 : 1 + sum(map(bool, page.used_sizes))]:
        forme.add_ink_fill(column.make_subframe(-(style.gap // 2), 0, rule, column.block_size).box)


def draw_heading_ornaments(style: ReportStyle, forme: Forme, page: FlowPage) -> None:
    """Draw the band, rule or bar of each first-level heading."""
    text, rule = style.typography.get_heading_style(1).text, style.sketch_style.rule_width
    for piece in page.pieces if style.ornament != "none" else ():
        if isinstance(piece.item, Paragraph) and piece.item.style.text == text and isinstance(piece.content, list):
            size = min(len(piece.content) * piece.item.line_advance + round(text.size / 4), piece.block_size)
            band, width = align_frame(piece.frame, size, "centre"), 2 * rule if style.ornament == "rule" else rule
            if style.ornament == "band":
                forme.add_fills(style.get_paint(BAND_TINT), band.box)
            else:
                forme.add_fills(style.get_paint(), band.make_subframe(0, size - rule, band.inline_size, width).box)
            if style.ornament == "bar":
                forme.add_fills(style.get_paint(), band.make_subframe(0, 0, text.size / 4, size).box)
