"""Style sampling that layouts share: the direction, the text area, and a whole theme from declared ranges."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict

from ..engine.boxes.context import Context
from ..engine.boxes.pagination import PageTemplate
from ..engine.boxes.style import Style, Theme, override_fields
from ..engine.colour import Colour
from ..engine.document import HouseRules, ParagraphStyle, TextStyle
from ..engine.geometry import Box, Frame
from ..engine.labels import Direction
from ..errors import NoRoomError
from ..fonts.face import open_face
from .job import Job
from .paper import Ruler
from .sampling import Probability, check_ranges, sample_bool, sample_choice, sample_float, sample_int

Points = Annotated[float, Meta(ge=4, le=200)]
LineHeight = Annotated[float, Meta(ge=1, le=5)]
Level = Annotated[int, Meta(ge=0, le=255)]

DEFAULT_STYLES = {
    "title": Style("heading", "1.8em", bold=True, line_height=1.4, align="centre"),
    "subtitle": Style("heading", "1.2em", line_height=1.4, align="centre"),
    "section_heading": Style("heading", "1.2em", bold=True, line_height=1.4),
    "header_cell": Style("heading", line_height=1.35, align="centre"),
    "cell": Style(line_height=1.35),
    "handwriting": Style("hand", "1.15em"),
    **dict.fromkeys(("small", "caption", "footnote", "page_header", "page_footer"), Style(size="0.8em")),
}


class ThemeRanges(Struct, frozen=True, forbid_unknown_fields=True):
    """What `sample_theme` samples from. A pair is a minimum and a maximum."""

    points: tuple[Points, Points] = (9.5, 11.5)  # of the body text
    line_height: tuple[LineHeight, LineHeight] = (1.5, 1.8)
    vertical_probability: Probability = 0.2
    paper: tuple[Level, Level] = (248, 255)  # grey levels
    ink: tuple[Level, Level] = (0, 35)
    accents: Annotated[tuple[Colour, ...], Meta(min_length=1)] = ((28, 68, 122), (24, 112, 108), (150, 44, 54))
    dpi: Annotated[int, Meta(ge=100, le=600)] = 150
    styles: dict[str, Any] = {}  # of `Style`, merged into `DEFAULT_STYLES`

    def __post_init__(self) -> None:
        check_ranges(self)


def sample_theme(job: Job, ranges: ThemeRanges) -> Theme:
    rng, ruler = job.rng, Ruler(job.dpi or ranges.dpi)
    direction, size = sample_direction(job, ranges.vertical_probability), ruler.pt(job.body_size(ranges.points, 0.5))
    body = ParagraphStyle(TextStyle(job.font, size), sample_float(rng, ranges.line_height), align="start")
    fonts = {style: job.sample_font(style) for style in ("mincho", "gothic", "rounded", "hand", "display")}
    fonts |= {"body": job.font, "heading": sample_choice(rng, (job.font, fonts["gothic"]))}
    paper, ink = ((level, level, level) for level in (sample_int(rng, ranges.paper), sample_int(rng, ranges.ink)))
    styles, palette = merge_styles(ranges.styles), {"accent": sample_choice(rng, ranges.accents)}
    return Theme(
        body, direction, ruler.dpi, HouseRules(upright_capitals=4), paper, ink, ruler.pt(0.5), styles, fonts, palette
    )


def merge_styles(styles: dict[str, Style]) -> dict[str, Style]:
    """Return `DEFAULT_STYLES` with `styles`. A style with a default's name changes only the fields that it sets."""
    merged = {name: override_fields(DEFAULT_STYLES.get(name, s), **asdict(s)) for name, s in styles.items()}
    return DEFAULT_STYLES | merged


def sample_direction(job: Job, vertical_probability: float | None = None) -> Direction:
    """The direction is sampled even if the job has one, so that later samples do not depend on that."""
    probability = job.options.vertical_odds if vertical_probability is None else vertical_probability
    sampled = "vertical" if sample_bool(job.rng, probability) else "horizontal"
    return job.direction or sampled


def fit_text_area(
    context: Context, paper: str, margins: tuple[float, float], columns: int, gap: int, min_characters: int
) -> tuple[PageTemplate, Frame]:
    """Return a template and its text area, of whole characters by whole lines (JLREQ §2.4.2), within `margins`.

    `margins` are the horizontal and the vertical one, in millimetres.
    """
    ruler, em, advance = Ruler(context.theme.dpi), context.style.text.size, context.style.line_advance
    (width, height), (x, y) = ruler.get_page_size(paper), map(ruler.mm, margins)
    frame = Frame(Box(x, y, width - x, height - y), context.direction)
    characters = int((frame.inline_size - gap * (columns - 1)) / columns / em)
    if characters < min_characters:
        raise NoRoomError(f"impossible page size: this paper has no room for {columns} columns of {em} px text")
    length, size = round(characters * em) * columns + gap * (columns - 1), frame.block_size // advance * advance
    area = frame.make_subframe((frame.inline_size - length) // 2, (frame.block_size - size) // 2, length, size)
    left, top, right, bottom = area.box
    return PageTemplate(paper=paper, margin=(top, width - right, height - bottom, left)), area


def describe_style(theme: Theme, columns: int, paper_size: Any) -> dict[str, Any]:
    """Return the keys of a label's `meta.style` that every page with one body style has."""
    return {
        "direction": theme.direction,
        "columns": columns,
        "font": open_face(theme.body.text.font.regular).file_name,
        "font_size": theme.body.text.size,
        "line_height": theme.body.line_height,
        "strictness": theme.house_rules.strictness,
        "hanging": theme.house_rules.hanging,
        "paper_size": paper_size,
        "dpi": theme.dpi,
        "paper": theme.paper,
        "ink": theme.ink,
    }
