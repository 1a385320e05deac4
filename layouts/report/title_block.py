"""The start of a report: a title block or, in a gazette, a title in the running text."""

from msgspec.structs import replace

from ...engine.boxes.node import Position
from ...engine.clusters import truncate_text
from ...engine.document import Paragraph, ParagraphStyle
from ..api import Node, Panel, Stack, Style, Text
from ..numbering import format_kanji
from . import vocabulary
from .margin_boxes import BAND_TINT, TITLE_SCALE
from .style import ReportStyle, apply_hanging_indent

MAX_TITLE_LENGTH = 80  # characters


def build_title_block(style: ReportStyle, title: str, is_source_title: bool) -> Node:
    """Return the block at the top of a horizontal page. It takes whole lines of the body."""
    body, serial, rule, (department, code) = (
        style.typography.body,
        style.serial,
        style.sketch_style.rule_width,
        style.department,
    )
    advance, heading = body.line_advance, style.typography.get_heading_style(1).text
    large = replace(heading, size=round(body.text.size * TITLE_SCALE))
    large = replace(body.text, size=heading.size) if style.opening == "notice" else large
    title_style = ParagraphStyle(large, 1.4, align="centre", start_indent=1, end_indent=1)
    date, title = vocabulary.format_date(style.issue_date), truncate_text(title, MAX_TITLE_LENGTH)
    full, half = (advance, 0, 0, 0), (advance // 2, 0, 0, 0)

    def make_line(text: str, align: Position, margin: tuple[int, int, int, int] | int = 0) -> Text:
        return Text(text, role="document_info", align=align, margin=margin)

    if style.opening == "notice":
        pattern = "{0}" if is_source_title else vocabulary.NOTICE_TITLES[serial % len(vocabulary.NOTICE_TITLES)]
        nodes = [
            make_line(f"{code}第{serial}号", "end"),
            make_line(date, "end"),
            make_line(vocabulary.ADDRESSEES[serial // 5 % len(vocabulary.ADDRESSEES)], "start", half),
            make_line(f"{department}課長", "end", half),
            Text(pattern.format(title), style=title_style, role="title", margin=full),
            Text(vocabulary.NOTICE_LEAD, style=Style(indent=1), role="lead", margin=full),
            Text("記", role="section_heading", align="centre", margin=half),
        ]
    elif style.opening == "handout":
        label = make_line(vocabulary.format_number("資料{w}", serial % 7 + 1), "end")
        outset = "-0.1em", "-0.7em"
        nodes = [
            Panel(label, ("0.1em", "0.7em"), border=rule, inline_size="auto", align="end", margin=outset),
            Text(title, style=title_style, role="title", margin=full),
            make_line(date, "end", half),
            make_line(f"{department}課", "end"),
        ]
    else:
        text, padding = Text(title, style=title_style, role="title"), advance // 3
        tint = style.get_paint(BAND_TINT) if style.ornament == "band" else None
        nodes = [
            make_line(f"調査報告　第{serial}号", "start"),
            Panel(text, (padding, 0), tint, (2 * rule, 0), style.get_paint(), margin=(advance - padding, 0)),
            make_line(f"{date}　{department}課", "centre"),
        ]
    block = Stack(nodes, style=replace(body, indent=0, start_indent=0, line_height=1.5))
    size = block.measure_block_size(style.context, style.area.inline_size)
    return replace(block, block_size=(size + advance * 5 // 4) // advance * advance)


def build_gazette_title(style: ReportStyle, title: str) -> list[Paragraph]:
    body, (department, _) = style.typography.body, style.department
    heading = replace(style.typography.get_heading_style(1), grid_lines=0, line_height=body.line_height)
    date = f"{vocabulary.format_date(style.issue_date, True)}　（{department}課）"
    return [
        Paragraph("◇" + truncate_text(title, MAX_TITLE_LENGTH), apply_hanging_indent(heading, "◇"), "title"),
        Paragraph(
            f"告示第{format_kanji(style.serial)}号", replace(body, align="start"), "header", role="document_info"
        ),
        Paragraph(date, replace(body, align="end"), "header", role="document_info"),
    ]
