"""The style choices that differ between the articles of an issue."""

from typing import Literal, NamedTuple

from ...engine.colour import Colour
from ...engine.labels import Direction
from ..job import Job
from ..sampling import sample_bool, sample_choice, sample_float
from .style import WHITE, MagazineStyle, tint_colour


class ArticleVariant(NamedTuple):
    direction: Direction
    colour: Colour
    secondary_colour: Colour
    questions: bool  # present it as an interview
    background: Literal["open", "tinted", "ruled"]  # a sidebar is tinted or ruled
    title: Literal["band", "underline", "flag", "plain"]
    vertical_title: bool
    subheadings: Literal["bar", "underline", "strip", "dot"]
    column_rules: bool
    picture_fraction: float  # of the text's area
    wraps: bool  # its float may cover part of a column's width
    corner: tuple[bool, bool]  # whether the float is at the inline end, and at the block end

    @property
    def background_colour(self) -> Colour:
        return tint_colour(self.colour) if self.background == "tinted" else WHITE

    def get_highlight(self, opacity: float) -> Colour:
        """Return a pale fill colour that differs from `background_colour`."""
        return WHITE if self.background == "tinted" else tint_colour(self.colour, opacity)


def sample_variant(job: Job, style: MagazineStyle, index: int) -> ArticleVariant:
    rng, options, direction = job.rng, job.options, style.direction
    questions, boxed = sample_bool(rng, options.questions_odds), sample_bool(rng, options.sidebar_odds) and index > 0
    if sample_bool(rng, options.crosswise_odds) and index and not job.direction:
        direction = "horizontal" if direction == "vertical" else "vertical"
    colour, secondary_colour = style.colours[:: -1 if index % 2 and sample_bool(rng, 0.7) else 1]
    return ArticleVariant(
        direction,
        colour,
        secondary_colour,
        questions,
        background=sample_choice(rng, ("tinted", "ruled")) if boxed else "open",
        title=sample_choice(rng, ("band", "band", "underline", "flag", "plain")),
        vertical_title=sample_bool(rng, 0.6) and direction == "vertical",
        subheadings=sample_choice(rng, ("bar", "underline", "strip", "dot")),
        column_rules=sample_bool(rng, 0.3),
        picture_fraction=sample_float(rng, options.picture_share),
        wraps=sample_bool(rng, options.wrap_odds),
        corner=sample_choice(rng, ((True, False), (True, True), (False, True))),
    )
