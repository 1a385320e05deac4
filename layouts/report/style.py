"""The style of one report, and its sampling."""

from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.colour import Colour
from ...engine.document import Alignment, HouseRules, ParagraphStyle, TextStyle
from ...engine.geometry import Frame
from ...engine.sketch import SketchLook
from ..api import PageTemplate, TableStyle
from ..job import Job
from ..paper import Ruler
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from ..theme import describe_style, fit_text_area, sample_direction
from ..titles import estimate_em_length
from ..typography import HeadingStyle, Typography
from . import vocabulary
from .options import Opening

Ornament = Literal["none", "band", "rule", "bar"]

_DPI = 150
_SMALL_SCALE = 0.84  # of the body size, for captions, notes and chart labels
_MIN_LINE_CHARACTERS = 8
_VERTICAL_MARGIN = 23  # mm
_GREYS = tuple((level, level, level) for level in (60, 165, 105, 205, 135, 232))
_PALETTES = (
    ((58, 104, 186), (240, 145, 70), (165, 165, 165), (255, 200, 40), (110, 170, 220), (130, 185, 95)),
    ((28, 68, 122), (110, 165, 210), (200, 90, 70), (190, 212, 232), (110, 118, 130), (235, 200, 120)),
    ((24, 112, 108), (230, 170, 60), (190, 76, 60), (150, 200, 180), (60, 78, 104), (205, 205, 205)),
    ((150, 44, 54), (230, 150, 120), (96, 100, 112), (232, 205, 155), (175, 182, 190), (70, 110, 150)),
    ((48, 108, 62), (150, 190, 96), (140, 100, 66), (228, 208, 110), (120, 170, 200), (195, 195, 195)),
)
_HEADINGS = {
    "horizontal": (HeadingStyle(1.2, 2), HeadingStyle(1, 1), HeadingStyle(1, 1)),
    "vertical": (HeadingStyle(1, 2), HeadingStyle(1, 1, 1), HeadingStyle(1, 1, 2)),
}


class ReportStyle(NamedTuple):
    context: Context
    template: PageTemplate
    area: Frame
    columns: int
    gap: int
    typography: Typography
    sketch_style: SketchLook
    accent: Colour | None  # None for a report in one ink
    ornament: Ornament  # on headings of the first level
    opening: Opening
    numbering: tuple[str, str, str, str]  # three levels of heading, and lists
    figure_pattern: str
    table_pattern: str
    note_mark: str
    page_number_pattern: str
    has_running_header: bool
    issue_date: date
    serial: int

    @property
    def vertical(self) -> bool:
        return self.area.direction == "vertical"

    @property
    def small(self) -> TextStyle:
        return self.sketch_style.text

    @property
    def column(self) -> Frame:
        return self.area.columns(self.columns, self.gap)[0]

    @property
    def department(self) -> tuple[str, str]:
        """The name, and the abbreviation that starts its document numbers."""
        return vocabulary.DEPARTMENTS[self.serial % len(vocabulary.DEPARTMENTS)]

    def get_small_style(self, align: Alignment) -> ParagraphStyle:
        return ParagraphStyle(self.small, 1.55, align=align)

    def get_paint(self, opacity: float = 1) -> Colour | float:
        """Return the accent colour at `opacity`, or the ink's for a report without one."""
        return self.sketch_style.lighten_colour(self.accent, min(opacity * 1.5, 1)) if self.accent else opacity

    def to_metadata(self) -> dict[str, Any]:
        shared = describe_style(self.context.theme, self.columns, "A4")
        specific = {name: getattr(self, name) for name in ("opening", "ornament", "accent", "numbering")}
        return shared | {"ruling": self.typography.table_style.ruling} | specific


def sample_style(job: Job) -> ReportStyle:
    rng, options, ruler, direction = job.rng, job.options, Ruler(job.dpi or _DPI), sample_direction(job)
    vertical, opening = direction == "vertical", sample_choice(rng, options.openings)
    plain = vertical or opening == "notice"  # a letter has no chapters, ornaments or second column
    columns = (
        sample_int(rng, options.tiers) if vertical else 1 + sample_bool(rng, options.two_column_odds) * (not plain)
    )
    columns = job.columns or columns
    size = ruler.pt(job.body_size(options.points if columns == 1 else options.column_points, 0.5))
    indent = int(sample_bool(rng, 0.6) and columns == 1)  # office documents indent the text under a heading
    body = ParagraphStyle(TextStyle(job.font, size), sample_float(rng, options.line_height), 1, start_indent=indent)
    gap, margins = round(size * (1.5 if vertical else 2)), (sample_float(rng, options.margin), _VERTICAL_MARGIN)

    palette = sample_choice(rng, _PALETTES) if sample_bool(rng, options.colour_odds) and not vertical else _GREYS
    accent = None if palette is _GREYS else palette[0]
    gothic, rule, grey = job.sample_font("gothic"), ruler.pt(0.5), sample_int(rng, (0, 30))
    look = SketchLook(TextStyle(gothic, round(size * _SMALL_SCALE)), palette, ink=(grey, grey, grey), rule_width=rule)
    ruling, shade = sample_choice(rng, options.rulings), sample_float(rng, (0.07, 0.16))
    tinted = (sample_bool(rng, 0.7) and not vertical) or ruling == "none"
    tint = 0 if not tinted else look.lighten_colour(accent, 1.5 * shade) if accent else shade
    stripe = 0.05 * (sample_bool(rng, 0.5) and ruling in ("header", "none"))
    table_style = TableStyle(ruling, rule, rule * sample_int(rng, (1, 2)), tint, stripe, min_width_fraction=0.8)
    house_rules = HouseRules(sample_choice(rng, options.strictness), sample_bool(rng, options.hanging_odds))
    ornament = "none" if plain else sample_choice(rng, ("none", "band", "rule", "bar"))
    first, *others = _HEADINGS[direction]
    headings = (first._replace(indent=0.6) if ornament in ("band", "bar") else first, *others)
    typography = Typography(direction, body, house_rules, gothic, headings, table_style=table_style)
    context = typography.build_context(dpi=ruler.dpi, paper=look.paper, ink=look.ink, rule_width=rule)
    template, area = fit_text_area(context, "A4", margins, columns, gap, _MIN_LINE_CHARACTERS)

    numberings = [patterns for patterns in vocabulary.NUMBERINGS[direction] if not (plain and "章" in patterns[0])]
    numbering = sample_choice(rng, numberings)
    figure, table = sample_choice(rng, vocabulary.CAPTION_PATTERNS[direction])
    note_mark = sample_choice(rng, vocabulary.NOTE_MARKS[direction])
    page_number = sample_choice(rng, vocabulary.PAGE_NUMBER_PATTERNS)
    has_header = sample_bool(rng, options.running_head_odds)
    weekday = date(2021, 4, 1) + timedelta(weeks=sample_int(rng, (0, 260)), days=sample_choice(rng, (0, 1, 4, 5, 6)))
    return ReportStyle(
        context, template, area, columns, gap, typography, look, accent, ornament, opening,
        numbering, figure, table, note_mark, page_number, has_header, weekday, sample_int(rng, (1, 480)),
    )  # fmt: skip


def apply_hanging_indent(style: ParagraphStyle, marker: str, indent: float | None = None) -> ParagraphStyle:
    """Return `style` for a paragraph that starts with `marker`: later lines align with the text after the marker."""
    width = estimate_em_length(marker, 0.5)
    width -= {"（": 0.5, "・": 0.25}.get(marker[0], 0)  # the blank that these lose at the start of a line
    return replace(style, indent=-width, start_indent=(style.start_indent if indent is None else indent) + width)
