"""The style of one book, and its sampling."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.document import Alignment, HouseRules, ParagraphStyle, TextStyle
from ...engine.geometry import Frame
from ..api import PageTemplate
from ..job import Job
from ..paper import Ruler
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from ..theme import fit_text_area, sample_direction
from ..typography import HeadingStyle, Typography
from .options import Format

_DPI = 200
_SMALL_SCALE = 0.78  # of the body size, for captions, running headers and page numbers
_COLUMN_GAP = 2  # em
_MIN_LINE_CHARACTERS = 6


class _FormatSpec(NamedTuple):
    """Margins are in millimetres, before the text area is rounded to whole characters and lines."""

    paper: tuple[str, ...]
    columns: int
    points: float  # added to the recipe's size
    vertical_margin: tuple[float, float]
    side_margin: tuple[float, float]


_FORMAT_SPECS: dict[Format, _FormatSpec] = {
    "bunko": _FormatSpec(("bunko",), 1, -0.25, (11.5, 13.5), (9, 11.5)),
    "shinsho": _FormatSpec(("shinsho",), 1, 0, (17, 22), (10, 13)),
    "shiroku": _FormatSpec(("shiroku", "B6"), 1, 0.25, (18, 23), (13, 17)),
    "two-tier": _FormatSpec(("shinsho", "shiroku", "A5"), 2, -0.5, (15, 19), (10, 15)),
}


class BookStyle(NamedTuple):
    format: Format
    typography: Typography
    context: Context
    template: PageTemplate
    area: Frame  # of the text, before it is moved away from the binding
    columns: int
    page_number_position: Literal["head", "foot", "foot-centre"]
    has_running_header: bool
    title_lines: int

    @property
    def column(self) -> Frame:
        return self.area.columns(self.columns, round(_COLUMN_GAP * self.typography.body.text.size))[0]

    def get_small_style(self, align: Alignment) -> ParagraphStyle:
        text = self.typography.body.text
        return ParagraphStyle(replace(text, size=round(text.size * _SMALL_SCALE)), 1.5, align=align)


def sample_style(job: Job) -> BookStyle:
    rng, options, ruler, direction = job.rng, job.options, Ruler(job.dpi or _DPI), sample_direction(job)
    formats = [n for n in options.formats if not job.columns or (_FORMAT_SPECS[n].columns > 1) == (job.columns > 1)]
    name: Format = sample_choice(rng, formats or options.formats)
    spec = _FORMAT_SPECS[name]
    columns = job.columns or spec.columns
    needs_largest = columns > 2 or (columns > 1 and direction == "horizontal")
    paper_size = sample_choice(rng, spec.paper[-1:] if needs_largest else spec.paper)
    size = ruler.pt(job.body_size(options.points, 0.25) + spec.points)
    body = ParagraphStyle(TextStyle(job.font, size), sample_float(rng, options.line_height), indent=1)
    strictness, hanging = sample_choice(rng, options.strictness), sample_bool(rng, options.hanging_odds)
    digit_count, bracket_indent = sample_choice(rng, (2, 3)), sample_choice(rng, (-0.5, -0.5, 0))
    house_rules = HouseRules(strictness, hanging, digit_count, upright_capitals=4, bracket_indent=bracket_indent)
    indent = sample_int(rng, (2, 5)) if direction == "vertical" and columns == 1 else 1
    headings = HeadingStyle(1.35, 4, indent), HeadingStyle(1.15, 3, indent + 1), HeadingStyle(1, 2, indent + 1)
    heading_font = job.sample_font("gothic") if sample_bool(rng, 0.4) else job.font
    typography = Typography(direction, body, house_rules, heading_font, headings, page_breaks=True)

    margins = sample_float(rng, spec.side_margin), sample_float(rng, spec.vertical_margin)
    cream, grey = sample_float(rng, (0.4, 1)) * sample_bool(rng, options.cream_odds), sample_int(rng, (10, 40))
    paper = round(254 - 4 * cream), round(254 - 10 * cream), round(253 - 30 * cream)
    context = typography.build_context(dpi=ruler.dpi, paper=paper, ink=(grey, grey, grey))
    template, area = fit_text_area(context, paper_size, margins, columns, _COLUMN_GAP * size, _MIN_LINE_CHARACTERS)
    position = sample_choice(rng, ("head", "head", "foot", "foot-centre"))
    template = replace(template, first_page_number=sample_int(rng, (5, 320)))
    has_header, title_lines = sample_bool(rng, options.running_head_odds), sample_int(rng, (4, 6))
    return BookStyle(name, typography, context, template, area, columns, position, has_header, title_lines)
