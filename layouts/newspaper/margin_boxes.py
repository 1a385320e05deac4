"""The page header, and the masthead of a front page."""

from msgspec.structs import replace

from ...engine.document import HouseRules
from ...engine.forme import Forme
from ...engine.geometry import Frame
from ..api import Node, PageInfo, Panel, Row, Rule, Stack, Style, Text
from ..dates import format_era_year, format_weekday
from .grid import Grid, Slot
from .style import HEADER_HEIGHT, NewspaperStyle

_SECTIONS = ("総合", "社会", "地域", "くらし", "文化", "特集", "解説")
_NAME_TRACKING = 0.6
_MAX_DATE_LENGTH = 21  # em, with the space after it
_CORNER_LENGTH, _CORNER_WIDTH = 33, 9  # em, of a masthead in the top right corner


def build_header(style: NewspaperStyle, page: PageInfo) -> Node:
    """One line above a rule, with the page number at the outer edge."""
    day, issue, grid = style.day, style.issue, style.grid
    ems = len(style.name) * (1 + _NAME_TRACKING) + 2 * _MAX_DATE_LENGTH
    size = min(grid.font_size, int(grid.area.box.width / ems))
    date = f"{day.year}年（{format_era_year(day)}）{day.month}月{day.day}日　{format_weekday(day)}"
    section = _SECTIONS[(issue + page.number) % len(_SECTIONS)] if page.number > 1 else f"第{issue}号"
    labels, small = [f"（{page.number}）", f"{10 + issue % 5}版", section], Style(size=size * 0.8)
    left, right = ("　".join(labels), date) if page.is_left else (date, "　".join(labels[::-1]))
    name = Text(style.name, style=Style(style.mincho, size, True, tracking=_NAME_TRACKING), inline_size="auto")
    texts = [Text(left, style=small, align="start"), name, Text(right, style=small, align="end")]
    return Stack([Row(texts, 0, "centre", block_size="1.3em"), Rule()], "0.15em", block_size=f"{HEADER_HEIGHT}em")


def add_masthead(forme: Forme, style: NewspaperStyle, grid: Grid) -> Slot | None:
    """Return the slot that a masthead in the corner takes from `grid`, including a line beside it."""
    em, day, thin, slot = grid.font_size, style.day, style.hairline, None
    if style.corner_masthead:
        span = min(max(round(_CORNER_LENGTH * em / grid.step), 1), grid.columns)
        slot = Slot(0, 0, round(_CORNER_WIDTH * em / grid.line_advance) + 1, span)
        frame, gap, notes_size = grid.get_frame(slot._replace(stop=slot.stop - 1)), em // 2, 7 * em
    else:
        frame = Frame(style.grid.area.box._replace(bottom=grid.area.box.top - em), "horizontal")
        gap, notes_size = em, 12 * em
        forme.add_ink_fill(frame.make_subframe(0, frame.block_size + em * 0.4, frame.inline_size, 3 * thin).box)
    advance, inverted = (frame.inline_size - gap - notes_size) / (len(style.name) + 0.8), style.issue % 3 > 0
    size, colour = int(min(frame.block_size * 0.68, advance)), style.context.theme.paper if inverted else style.accent
    name = Text(style.name, style=Style(style.mincho, size, True, colour, tracking=min(advance / size - 1, 0.6)))
    nameplate = Panel(name, 0, style.accent) if inverted else Panel(name, 0, 0.12, 2 * thin)
    small, large = Style(size="0.8em"), Style(size="1.35em", bold=True)
    labels = f"{day.year}年", f"{day.month}月{day.day}日", format_weekday(day), f"第{style.issue}号"
    height = min((notes_size if slot else frame.block_size) / 4.4, 1.8 * em)
    rows = [Text(text, style=large if index == 1 else small, block_size=height) for index, text in enumerate(labels)]
    child = Stack(rows, block_align="centre")
    notes = Panel(child, border=thin, direction="horizontal", inline_size=notes_size, block_size=frame.block_size)
    context = replace(style.context, house_rules=HouseRules(upright_capitals=12))
    Row([nameplate, notes], gap, "stretch", role="page_header").arrange_in(forme, frame, context)
    return slot
