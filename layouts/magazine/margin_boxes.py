"""The page template of an issue: its section name, page number and running footer, in one of four designs."""

from datetime import date

from msgspec.structs import replace
from numpy.random import Generator

from ...engine.boxes.style import Edges
from ..api import Node, Overlay, PageInfo, PageTemplate, Panel, Row, Rule, Stack, Style, Text
from ..dates import format_era_year
from ..paper import Ruler
from ..sampling import sample_choice, sample_int
from .style import SMALL, WHITE, MagazineStyle, tint_colour

_SECTIONS = (
    ("まちの話題", "TOPICS"), ("くらしの情報", "INFORMATION"), ("市政ニュース", "CITY NEWS"), ("お知らせ", "NOTICE"),
    ("みんなの広場", "COMMUNITY"), ("学びと文化", "CULTURE"), ("今月の読みもの", "READING"), ("情報ひろば", "NEWS"),
)  # fmt: skip
_NAMES = ("広報", "市政だより", "町の広報", "市民のひろば", "広報　まちだより", "区民だより")
_DATES = ("{year}.{month}", "{year}年{month}月号", "{era}{month}月号", "No.{number}　{year}.{month}.1")


def sample_template(rng: Generator, style: MagazineStyle) -> PageTemplate:
    day, number = date(sample_int(rng, (2020, 2026)), sample_int(rng, (1, 12)), 1), sample_int(rng, (100, 999))
    issue = sample_choice(rng, _DATES).format(year=day.year, era=format_era_year(day), month=day.month, number=number)
    (section, english), name = sample_choice(rng, _SECTIONS), sample_choice(rng, _NAMES)
    mm, colour, side, design = Ruler(style.dpi).mm, style.colours[0], style.margin, style.design
    bottom, is_banner = mm(14) + mm(5) if design == "card" else mm(17), design == "banner"

    def build_header(size: int, margin: Edges) -> Node:
        title = Text(section, style=Style(size="1.8em" if is_banner else "1.15em"))
        texts = [title, Text(english, style=Style(size=SMALL), align="end")]
        return Row(
            texts, 0, "centre", style=Style(colour=WHITE if is_banner else colour), block_size=size, margin=margin
        )

    def build_tab(page: PageInfo) -> Node:
        text = Text(section, role="page_header", style=Style(size="1.15em", colour=WHITE), direction="vertical")
        offset = side + mm(22) * (len(section) % 4)
        tab = Panel(text, (mm(7), 0), colour, margin=(offset, 0, 0, 0), block_align="start")
        edge = "start" if page.is_left else "end"
        return Overlay([Panel(tab, 0, tint_colour(colour, 0.2), inline_size=mm(9), block_size="1fr", align=edge)])

    def build_footer(page: PageInfo) -> Node:
        """The page number is at the outer edge."""
        size, text_style = style.em(1.8) // 2 * 2, Style(size=SMALL, colour=WHITE) if is_banner else None
        text = Text(str(page.number), role="page_number", style=text_style, align="centre", margin=(0, -size // 4))
        fill, radius = (colour, style.get_radius(1)) if is_banner else (None, 0)
        footer = Text(f"{name}　{issue}", style="caption", align="start" if page.is_left else "end")
        nodes = [Panel(text, 0, fill, radius=radius, inline_size=size, block_size=size), footer]
        margin = bottom - mm(12), 0, 0, 0
        return Row(nodes if page.is_left else nodes[::-1], "1.2em", "centre", block_size=mm(6), margin=margin)

    template = PageTemplate(paper=style.paper_size, footer=build_footer, first_page_number=sample_int(rng, (2, 30)))
    if design == "tab":
        return replace(template, margin=(side, side + mm(2), bottom, side + mm(2)), gutter=-mm(2), background=build_tab)
    if design == "card":
        card = Panel(border=style.hairline, border_paint=tint_colour(colour, 0.5))
        edges = mm(15), side - mm(5), mm(14), side - mm(5)
        background = Panel(card, border=edges, border_paint=tint_colour(colour, 0.14))
        top, header = mm(15) + mm(6), build_header(mm(8), (0, -mm(5), mm(7), -mm(5)))
    elif is_banner:
        background = Stack([Rule(mm(21), colour), Rule("1.2mm", tint_colour(colour, 0.4))])
        top, header = mm(28), build_header(mm(14), (0, 0, mm(8), 0))
    else:
        rule = Rule("0.8mm", colour, margin=(0, 0, mm(5.7), 0))
        top, header, background = mm(22), Stack([build_header(mm(7.5), 0), rule]), None
    return replace(template, margin=(top, side, bottom, side), header=header, background=background)
