"""The style of one article page, and its sampling."""

from collections.abc import Sequence
from math import ceil, floor

from msgspec import Struct
from numpy.random import Generator

from ...engine.colour import Colour
from ...engine.enums import Strictness
from ...engine.labels import Direction
from ..job import Job
from ..sampling import Probability, sample_bool, sample_choice, sample_float, sample_int
from ..theme import sample_direction
from .options import (
    ArticleOptions,
    ColumnCount,
    DigitCount,
    Extent,
    FontSize,
    Indent,
    Length,
    Level,
    LineHeight,
    Scale,
    Tint,
)

_MAX_ACRONYM_LENGTH = 4


class ArticleStyle(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All parameters of a page except its font. The defaults are those of `kumihan.render`."""

    direction: Direction = "horizontal"
    columns: ColumnCount = 1
    length: Extent | None = None  # of the page, along the lines; None for the default, or less for a short text
    font_size: FontSize = 20
    line_height: LineHeight = 1.75
    indent: Indent = 1
    margin: Length = 40
    column_gap: Length = 40
    column_rule: Probability = 0.15
    paper: tuple[Level, Level, Level] = (255, 255, 255)
    ink: tuple[Level, Level, Level] = (0, 0, 0)
    title_scale: Scale = 1.6
    centred_title: bool = False
    figure_depth: Extent = 300
    spanning_figures: tuple[int, ...] = ()
    caption_scale: Scale = 0.8
    caption_tint: Tint = 0
    caption_prefix: str = ""
    centred_captions: bool = True
    strictness: Strictness = "very-strict"
    hanging: bool = False
    combined_digits: DigitCount = 3
    upright_capitals: Length = 0


def sample_style(job: Job, aspects: Sequence[float]) -> ArticleStyle:
    """`aspects` are those of the page's pictures. Values are sampled even if given, to keep later samples stable."""
    rng, options = job.rng, job.options
    direction, sampled_columns = sample_direction(job), sample_int(rng, options.columns)
    columns = job.columns or sampled_columns
    length = sample_int(rng, options.length) + options.length_per_column * (columns - 1)
    size = int(job.body_size(options.font_size))
    margin, gap = sample_int(rng, options.margin), sample_int(rng, options.column_gap)
    margin, gap = _snap_to_em_grid(options, length, columns, size, margin, gap)
    return ArticleStyle(
        direction=direction,
        columns=columns,
        length=length,
        font_size=size,
        line_height=sample_float(rng, options.line_height),
        indent=options.indent,
        margin=margin,
        column_gap=gap,
        column_rule=sample_float(rng, options.column_rule),
        paper=_sample_colour(rng, sample_int(rng, options.paper), -options.colour_cast),
        ink=_sample_colour(rng, sample_int(rng, options.ink), options.colour_cast),
        title_scale=options.title_scale,
        centred_title=sample_bool(rng, 0.5) and direction == "horizontal",
        figure_depth=sample_int(rng, options.figure_depth),
        caption_scale=options.caption_scale,
        caption_tint=sample_float(rng, options.caption_tint) * sample_bool(rng, options.caption_tint_odds),
        caption_prefix=sample_choice(rng, options.caption_prefixes),
        centred_captions=sample_bool(rng, 0.6 if direction == "horizontal" else 0.2),
        strictness=sample_choice(rng, options.strictness),
        hanging=sample_bool(rng, options.hanging_odds),
        combined_digits=options.combined_digits,
        upright_capitals=_MAX_ACRONYM_LENGTH * sample_bool(rng, options.upright_capitals_odds),
        spanning_figures=tuple(
            index
            for index, aspect in enumerate(aspects)
            if sample_bool(rng, options.span_odds)
            and columns > 1
            and (aspect < 1 if direction == "vertical" else aspect > 1)
        ),
    )


def _sample_colour(rng: Generator, level: int, cast: int) -> Colour:
    """Return a grey with a slight cast, most of it in the blue: cream for paper, blue-black for ink."""
    shift = cast * rng.random()
    red, green, blue = (min(max(round(level + shift * fraction), 0), 255) for fraction in (0, 0.35, 1))
    return red, green, blue


def _snap_to_em_grid(
    options: ArticleOptions, length: int, columns: int, size: int, margin: int, gap: int
) -> tuple[int, int]:
    """Adjust `margin` and `gap` in their ranges until a line holds a whole number of characters (JLREQ §2.4.2)."""
    (min_margin, max_margin), (min_gap, max_gap) = options.margin, options.column_gap
    ems = (length - 2 * margin - gap * (columns - 1)) / columns / size
    for count in (round(ems), floor(ems), ceil(ems)):
        spacing = length - count * size * columns
        adjustment = (spacing - 2 * margin - gap * (columns - 1)) // (columns + 1)
        new_gap = min(max(gap + adjustment, min_gap), max_gap)
        new_margin = (spacing - new_gap * (columns - 1)) // 2
        if count > 0 and min_margin <= new_margin <= max_margin:
            return new_margin, new_gap
    return margin, gap
