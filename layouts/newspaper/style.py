"""The style that all pages of one newspaper share."""

from datetime import date, timedelta
from math import ceil
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.colour import Colour
from ...engine.document import HouseRules, ParagraphStyle, TextStyle
from ...engine.geometry import Box, Frame
from ...errors import NoRoomError
from ...fonts.font import Font
from ..api import PageTemplate, Style
from ..job import Job
from ..paper import Ruler
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from ..theme import describe_style, sample_direction
from ..typography import HeadingStyle, Typography
from .grid import Grid

_DPI = 150
_RUBY_LINE_HEIGHT = 1.65
_MIN_GAP, _MAX_GAP = 1, 1.5  # em between columns
_MIN_LINE_CHARACTERS = 6
HEADER_HEIGHT, _MASTHEAD_HEIGHT = 2, 7  # em; the latter is for a masthead across a horizontal page
_ACCENTS: tuple[Colour, ...] = ((20, 64, 132), (164, 30, 36), (14, 98, 74), (0, 88, 140), (92, 44, 108))


class NewspaperStyle(NamedTuple):
    template: PageTemplate  # without its header
    grid: Grid  # below the header
    typography: Typography  # its `heading_font` is the gothic headline font
    context: Context  # for headers and captions
    mincho: Font
    accent: Colour  # the ink colour, if there is no spot colour
    name: str
    day: date
    issue: int
    corner_masthead: bool

    @property
    def hairline(self) -> int:
        return self.context.theme.rule_width

    def get_grid(self, page_number: int) -> Grid:
        """A masthead across the front page replaces the first column of vertical text, or some horizontal lines."""
        grid, (box, direction) = self.grid, self.grid.area
        if page_number != 1 or self.corner_masthead:
            return grid
        vertical, lines = direction == "vertical", round(_MASTHEAD_HEIGHT * grid.font_size / grid.line_advance)
        top = box.top + (grid.step if vertical else lines * grid.line_advance)
        return grid._replace(area=Frame(box._replace(top=top), direction), columns=grid.columns - vertical)

    def to_metadata(self, grid: Grid) -> dict[str, Any]:
        scale = self.typography.body.text.inline_scale
        shared = describe_style(self.context.theme, grid.columns, self.template.paper)
        characters = int(grid.get_inline_size() / (grid.font_size * scale))
        return shared | {"characters": characters, "squash": scale, "column_gap": grid.gap, "accent": self.accent}


def sample_style(job: Job, has_marks: bool) -> NewspaperStyle:
    """`has_marks` leaves space between the lines for ruby and emphasis."""
    rng, options, ruler = job.rng, job.options, Ruler(job.dpi or _DPI)
    direction, paper_size = sample_direction(job), sample_choice(rng, options.papers)
    vertical, em = direction == "vertical", ruler.pt(job.body_size(options.font_size, 0.5))
    width, height = ruler.get_page_size(paper_size)
    area = Box(0, 0, width, height).grown(-ruler.mm(sample_float(rng, options.margin)))
    text = TextStyle(job.font, em, inline_scale=options.squash if vertical else 1)
    body = ParagraphStyle(text, max(sample_float(rng, options.line_height), _RUBY_LINE_HEIGHT * has_marks), indent=1)
    grid = _sample_grid(job, Frame(area._replace(top=area.top + HEADER_HEIGHT * em), direction), body)
    house_rules = HouseRules(sample_choice(rng, ("loose", "strict")), False, combined_digits=2, upright_capitals=4)
    grey, dark, corner = sample_int(rng, (236, 252)), sample_int(rng, (12, 36)), sample_bool(rng, 0.7)
    gothic, ink = job.sample_font("gothic"), (dark, dark, dark + 3)
    typography = Typography(direction, body, house_rules, gothic, (HeadingStyle(1.1, 2),), centred_headings=True)
    mincho, paper = job.sample_font("mincho"), (grey, grey - sample_int(rng, (0, 2)), grey - sample_int(rng, (3, 12)))
    styles, thin = {"caption": Style(size="0.8em", line_height=1.35, align="justify")}, max(round(em / 22), 1)
    context = typography.build_context(dpi=ruler.dpi, paper=paper, ink=ink, rule_width=thin, styles=styles)
    context = replace(context, style=ParagraphStyle(TextStyle(gothic, em), 1, align="centre"))
    accent = sample_choice(rng, _ACCENTS) if sample_bool(rng, options.colour_odds) else ink
    name, day = sample_choice(rng, options.names), date(2001, 1, 1) + timedelta(sample_int(rng, (0, 9000)))
    issue, (left, top, right, bottom) = sample_int(rng, (100, 29999)), grid.area.box
    number = 1 if sample_bool(rng, options.front_page_odds) else sample_int(rng, (2, 24))
    margin = top, width - right, height - bottom, left
    template = PageTemplate(paper=paper_size, margin=margin, first_page_number=number)
    corner = vertical and (corner or bool(job.columns) or grid.get_inline_size() > 14 * em)
    return NewspaperStyle(template, grid, typography, context, mincho, accent, name, day, issue, corner)


def _sample_grid(job: Job, frame: Frame, body: ParagraphStyle) -> Grid:
    """Of three divisions of `frame` into columns of whole characters, return the one with the smallest gap."""
    em, advance, length = round(body.text.size), body.text.size * body.text.inline_scale, frame.inline_size
    vertical, min_gap, divisions = frame.direction == "vertical", _MIN_GAP * em, []
    for _ in range(3):
        target = sample_int(job.rng, job.options.characters if vertical else job.options.horizontal_characters)
        columns = job.columns or max(int((length + min_gap) / (target * advance + min_gap)), 2)
        if (characters := int(((length + min_gap) / columns - min_gap) / advance)) < _MIN_LINE_CHARACTERS:
            raise NoRoomError(f"impossible page size: this newspaper has no room for {columns} columns")
        size = ceil((characters if job.columns else min(characters, target)) * advance)
        divisions.append(((length - columns * size) // (columns - 1) if columns > 1 else min_gap, columns, size))
    full_gap, columns, size = min(divisions, key=lambda division: division[0])
    gap = min(full_gap, round(_MAX_GAP * em))  # the margins take the excess
    remainder = frame.block_size % body.line_advance
    start = (full_gap - gap) * (columns - 1) // 2, remainder // 2 * vertical
    area = frame.make_subframe(*start, columns * (size + gap) - gap, frame.block_size - remainder)
    return Grid(area, columns, size + gap, gap, body.line_advance, em)
