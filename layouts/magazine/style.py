"""The style that all pages of one issue share."""

from typing import Any, NamedTuple

from ...engine.boxes.context import Context
from ...engine.boxes.style import Theme
from ...engine.colour import Colour, blend_colours, round_colour
from ...engine.document import HouseRules, ParagraphStyle, TextStyle
from ...engine.labels import Direction
from ...fonts.face import open_face
from ...fonts.font import Font
from ..api import Style
from ..job import Job
from ..paper import Ruler
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from ..theme import sample_direction
from .options import Design, Paper, Scheme

WHITE = (255, 255, 255)
_INK = (35, 24, 21)  # process black, in sRGB
SMALL = "0.78em"  # the size of captions and the footer

_DPI = 150
# Each colour is dark enough to be a background for white text, and to be legible on its own tint.
_SCHEMES: dict[Scheme, tuple[Colour, Colour]] = {
    "leaf": ((0, 125, 62), (196, 84, 0)),
    "sea": ((0, 104, 183), (206, 48, 92)),
    "navy": ((24, 52, 116), (160, 104, 0)),
    "cherry": ((204, 48, 104), (58, 120, 60)),
    "persimmon": ((204, 74, 10), (0, 108, 140)),
    "wisteria": ((104, 70, 156), (0, 122, 120)),
    "teal": ((0, 122, 134), (200, 62, 50)),
    "earth": ((122, 74, 36), (84, 118, 24)),
    "grey": ((62, 58, 57), (96, 96, 96)),
}


class MagazineStyle(NamedTuple):
    """The names of the scalar fields are keys of `meta.style`."""

    paper_size: Paper
    dpi: int
    design: Design
    scheme: Scheme
    direction: Direction  # of the first article, which determines the binding side
    font_size: int
    line_height: float
    margin: int
    tier_measure: int  # the target length of vertical lines, in characters
    column_measure: int  # the same for horizontal lines
    rounded: bool
    body_font: Font
    context: Context  # for all but body text; its `style` has the bold heading font

    @property
    def colours(self) -> tuple[Colour, Colour]:
        return _SCHEMES[self.scheme]

    @property
    def line_advance(self) -> int:
        return round(self.font_size * self.line_height)

    @property
    def hairline(self) -> int:
        return self.context.theme.rule_width

    def em(self, count: float) -> int:
        return round(self.font_size * count)

    def get_radius(self, ems: float) -> int:
        return self.em(ems) if self.rounded else 0

    def to_metadata(self) -> dict[str, Any]:
        scalars = {name: value for name, value in self._asdict().items() if isinstance(value, str | int | float)}
        return scalars | {"font": open_face(self.body_font.regular).file_name, "family": self.body_font.name}


def sample_style(job: Job) -> MagazineStyle:
    rng, options, ruler = job.rng, job.options, Ruler(job.dpi or _DPI)
    direction, gothic = sample_direction(job), job.sample_font("gothic", "rounded")
    paper, design, scheme = (sample_choice(rng, names) for names in (options.papers, options.designs, options.schemes))
    size, line_height = ruler.pt(job.body_size(options.font_size, 0.5)), sample_float(rng, options.line_height)
    margin = ruler.mm(sample_float(rng, options.margin))
    lengths = sample_int(rng, options.tier_measure), sample_int(rng, options.column_measure)
    rounded, title_fonts = sample_bool(rng, 0.6), (job.sample_font("mincho"), job.sample_font("rounded", "gothic"))
    styles = {
        "title": Style(sample_choice(rng, (gothic, gothic, *title_fonts))),
        "standfirst": Style(line_height=line_height, align="justify"),
        "pull_quote": Style(line_height=1.5),
        "badge": Style(colour=WHITE, align="centre"),
        "caption": Style(size=SMALL, bold=False),
    }
    heading = ParagraphStyle(TextStyle(gothic, size, True), 1.3, align="start")
    house_rules = HouseRules("strict", sample_bool(rng, 0.3), combined_digits=2, upright_capitals=4)
    theme = Theme(heading, direction, ruler.dpi, house_rules, WHITE, _INK, max(round(size * 0.06), 1), styles)
    scalars = paper, ruler.dpi, design, scheme, direction, size, line_height, margin, *lengths, rounded
    return MagazineStyle(*scalars, job.font, Context.from_theme(theme))


def tint_colour(colour: Colour, opacity: float = 0.11) -> Colour:
    return round_colour(blend_colours(WHITE, colour, opacity))
