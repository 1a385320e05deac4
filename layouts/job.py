"""The interface of a layout, and its input for one unit of a run."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from numpy.random import Generator

from ..engine.labels import Direction
from ..engine.page import Page
from ..fonts.font import Font
from ..fonts.roles import FontStyle, fonts_for
from .content import Content, Illustration
from .sampling import sample_choice


class ContentSource(Protocol):
    """Titles, phrases and pictures for a text. They have separate random streams, and so never change the style."""

    def title(self, content: Content) -> tuple[str, str]:
        """Return the record's title at its start or else a phrase of the text, and the source: "input" or "text"."""
        ...

    def extract_phrase(self, text: str, long: bool = False) -> str:
        """Return a noun phrase from `text` or, with `long`, a sentence or two."""
        ...

    def get_illustrations(self, content: Content) -> tuple[Illustration, ...]:
        """Return the record's figures, or else up to one for every two paragraphs, as in the Synth-JDoc paper."""
        ...

    def sample_illustration(self, content: Content, after_paragraph: int = 0) -> Illustration | None:
        """Return a picture with a caption from `after_paragraph`, or None if the run has no pictures."""
        ...


class Job(NamedTuple):
    """A layout sets everything in `contents`, on as many pages as it takes, yielding each as soon as it is done.

    A run with one page per unit stops after the first, and offers more content than any page can hold.
    """

    contents: Iterator[Content]
    rng: Generator
    font: Font  # for the body
    size_quantile: float  # of the body size within its range, from 0 up to 1
    font_pool: tuple[Font, ...]
    supplies: ContentSource
    options: Any  # the layout's table of the recipe
    direction: Direction | None  # these three are None unless the user or the input sets them
    columns: int | None
    dpi: int | None

    def body_size(self, bounds: tuple[float, float], step: float = 1) -> float:
        """Return a size within `bounds`. Its quantile is sampled early, so that a run can group pages by glyph size."""
        minimum, maximum = bounds
        return minimum + int(self.size_quantile * ((maximum - minimum) // step + 1)) * step

    def sample_font(self, *styles: FontStyle) -> Font:
        return sample_choice(self.rng, fonts_for(self.font_pool, *styles))


class Layout(NamedTuple):
    """A kind of page. Each page that `pages` yields has `direction` and `columns` in its `meta["style"]`."""

    name: str
    pages: Callable[[Job], Iterator[Page]]
    body_styles: tuple[FontStyle, ...] = ()  # allowed styles of the body font; empty for any
    character_limit: int | None = None  # a longer record is split into several contents
    unit_characters: int = 0  # without a page count, short records are grouped until a unit has this many
    options: Any = None  # `Job.options`, unless the recipe has a `[layouts.NAME]` table
    count_body_sizes: Callable[[Any], int] | None = None  # given the options, so that a run can group pages by size
    options_type: type | None = None  # the Struct or dataclass that the layout's table of the recipe is decoded into
    uses_corpus: bool = True  # False if the layout generates its own text
    single_page: bool = False  # each content is one page, so records are split at `content.page_characters`
    figure_kinds: Literal["scenes", "all"] = "scenes"  # of procedural pictures; "all" adds unlabelled maps and charts
    validate_recipe: Callable[[Any], None] | None = None  # raises `KumihanError` for a setting that is not supported
    files: tuple[Path, ...] = ()  # data beside the layout's source: hashed in the manifest, and sent to Ray nodes
