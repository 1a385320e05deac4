"""The settings of a run. Each field with a description is also a flag of `kumihan generate`."""

import re
import sys
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..engine.enums import CharBoxes, ImageFormat
from ..engine.labels import Direction
from ..file_io import StrPath
from ..layouts.article.options import ArticleOptions, ColumnCount
from ..layouts.book.options import BookOptions
from ..layouts.invoice.options import InvoiceOptions
from ..layouts.magazine.options import MagazineOptions
from ..layouts.newspaper.options import NewspaperOptions
from ..layouts.registry import BUILTIN_LAYOUTS
from ..layouts.report.options import ReportOptions
from ..layouts.sampling import Probability
from .model_options import ModelOptions
from .noise.settings import NoiseSettings, Profile
from .row_limit import DEFAULT_MAX_BAD_ROWS, BadRowLimit


def _make_flag(description: str, metavar: str | None = None, short: str | None = None) -> Meta:
    return Meta(description=description, extra={"metavar": metavar, "short": short})


Inputs = StrPath | Sequence[StrPath] | None
DatasetFormat = Literal["imagefolder", "parquet", "webdataset"]
Split = Literal["train", "validation", "test"]
Weight = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[int, Meta(ge=1)]

# Under `layout = "mix"`. The `[mix]` table overrides and extends these; any other layout has weight 0.
DEFAULT_MIX = {"article": 30.0, "book": 25.0, "newspaper": 10.0, "magazine": 15.0, "report": 20.0}
_LAYOUT_HELP = f"{', '.join(BUILTIN_LAYOUTS)}, mix, an installed layout's name, module:Name, FILE.py:Name or FILE.toml."


class ContentOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """How records become the contents of pages."""

    page_characters: Annotated[int, Meta(ge=1, le=100_000, description="Maximum per `article` page")] = 4000
    most_figures: Annotated[int, Meta(ge=0, description="Maximum per `article` page")] = 12
    long_caption_odds: Annotated[Probability, Meta(description="A caption has several sentences")] = 0.1
    furigana_share: Annotated[Probability, Meta(description="Fraction of words that `furigana` annotates")] = 1.0


class SplitWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """The relative number of documents in each split."""

    train: Weight = 90
    validation: Weight = 5
    test: Weight = 5

    def __post_init__(self) -> None:
        if not any(msgspec.structs.astuple(self)):
            raise ValueError("every weight is 0")


class Recipe(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A field that is None takes the value of the input's column, or else a random one."""

    inputs: tuple[str, ...] = ()
    output: Annotated[str | None, _make_flag("A new or empty directory, or a URL for archives.", "DIR", "-o")] = None
    pages: Annotated[
        Annotated[int, Meta(ge=1, le=sys.maxsize)] | None,
        _make_flag("Page count, cycling through the input. Default: one pass.", "N", "-n"),
    ] = None
    seed: Annotated[int, Meta(ge=0), _make_flag("The same seed gives the same bytes.", "N")] = 0
    workers: Annotated[Positive | None, _make_flag("Processes. Default: one for each core.", "N")] = None
    resume: Annotated[bool, _make_flag("Resume an interrupted run.")] = False
    shard: Annotated[str | None, _make_flag("Generate only shard I of N, from 0 or from 1.", "I/N")] = None
    ray: Annotated[str | None, _make_flag("Generate the pages on this Ray cluster.", "ADDRESS")] = None
    format: Annotated[DatasetFormat, _make_flag("Individual files, or archives of many pages.")] = "imagefolder"
    units_per_file: Annotated[Positive, _make_flag("Units per archive. With -n, a unit is a page.", "N")] = 2000
    split: Annotated[Split | None, _make_flag("Use only the documents of this split.")] = None
    layout: Annotated[str, _make_flag(_LAYOUT_HELP, "LAYOUT")] = "article"
    direction: Annotated[Direction | None, _make_flag("Default: the row's is_vertical, else either.")] = None
    columns: Annotated[ColumnCount | None, _make_flag("Default: the row's, else by layout.", "K")] = None
    dpi: Annotated[
        Annotated[int, Meta(ge=100, le=600)] | None,
        _make_flag("For layouts with a paper size. Default: by layout.", "N"),
    ] = None
    fonts: Annotated[
        tuple[str, ...],
        _make_flag("Font pool; repeatable. Default: bundled and installed.", "FILE_OR_DIR"),
    ] = ()
    figures: Annotated[str | None, _make_flag("Default: the row's figures, else drawn.", "none|drawn|DIR")] = None
    painted_out: Annotated[
        tuple[Literal["figure", "caption"], ...],
        _make_flag("Leave these blank; repeatable.", "figure|caption"),
    ] = ()
    noise: Annotated[Profile, _make_flag("How pages are degraded.")] = "mix"
    image_format: Annotated[ImageFormat | None, _make_flag("Default: PNG if clean, JPEG if degraded.")] = None
    char_boxes: Annotated[CharBoxes, _make_flag("Character quads: ink bounds or em cells.")] = "ink"
    text_column: Annotated[str, _make_flag("The column of a table that holds the text.", "NAME")] = "text"
    join_lines: Annotated[bool, _make_flag("Join hard-wrapped lines; only a blank line ends a paragraph.")] = False
    encoding: Annotated[str | None, _make_flag("Input encoding. Default: UTF-8, UTF-16 or Shift_JIS.", "NAME")] = None
    max_bad_rows: Annotated[str | int, _make_flag("Maximum unreadable rows to skip.", "N|P%")] = DEFAULT_MAX_BAD_ROWS
    markup: Annotated[Literal["auto", "plain", "aozora", "markdown"], _make_flag("The input's markup.")] = "auto"
    furigana: Annotated[bool, _make_flag("Add readings to kanji. Needs the `furigana` extra.")] = False
    ruby_in_text: Annotated[bool, _make_flag("Put ruby in the transcription too, as base《reading》.")] = False
    coverage: Annotated[str | None, _make_flag("Characters that must appear.", "jis1|jis2|jis|FILE")] = None
    coverage_times: Annotated[Positive, _make_flag("How often each of them must appear.", "N")] = 1
    text_model: Annotated[str | None, _make_flag("Writes articles, titles and picture prompts.", "MODEL")] = None
    image_model: Annotated[str | None, _make_flag("Draws the pictures.", "MODEL")] = None
    caption_model: Annotated[str | None, _make_flag("Captions the pictures.", "MODEL")] = None
    topics: Annotated[str | None, _make_flag("Words, one a line: the text model writes about each.", "FILE")] = None
    language: Annotated[str, _make_flag("The language that the models write.", "CODE")] = "ja"
    content: ContentOptions = ContentOptions()
    article: ArticleOptions = ArticleOptions()
    book: BookOptions = BookOptions()
    newspaper: NewspaperOptions = NewspaperOptions()
    magazine: MagazineOptions = MagazineOptions()
    report: ReportOptions = ReportOptions()
    invoice: InvoiceOptions = InvoiceOptions()
    layouts: dict[str, dict[str, Any]] = {}  # the options of other layouts, by name
    models: ModelOptions = ModelOptions()
    mix: dict[str, Weight] = {}  # by layout reference
    degradation: NoiseSettings = NoiseSettings()
    splits: SplitWeights = SplitWeights()

    def __post_init__(self) -> None:
        self.parse_shard()
        BadRowLimit.parse(self.max_bad_rows)
        if not any((DEFAULT_MIX | self.mix).values()):
            raise ValueError("`mix`: every weight is 0")

    def parse_shard(self) -> tuple[int, int]:
        """Return the shard's index, from 0, and the shard count. Shard N of N is shard 0."""
        match = re.fullmatch(r"([0-9]{1,18})/([0-9]{1,18})", "0/1" if self.shard is None else self.shard)
        index, count = map(int, match.groups()) if match else (0, 0)
        if not index <= count > 0:
            raise ValueError(f"shard is I/N, with I from 0 to N, such as 3/8; not {self.shard!r}")
        return index % count, count

    def is_in_split(self, sha256: bytes) -> bool:
        """Whether the document with this hash is in `split`. It is independent of the seed, so all runs agree."""
        if self.split is None:
            return True
        weights = msgspec.structs.asdict(self.splits)
        bounds = list(accumulate(weights.values()))
        return [*weights][bisect_right(bounds, int.from_bytes(sha256[:6]) / 2**48 * bounds[-1])] == self.split
