"""The record type that every input format is parsed into."""

from collections.abc import Iterable

import msgspec

from ...engine.labels import Direction
from ...layouts.passages import Passage

PREPARED_COLUMN = "kumihan"
PREPARED_FORMAT = 1


class Credits(msgspec.Struct, frozen=True, omit_defaults=True):
    """The provenance of a prepared figure. A source is a model's name only if that model's response was used."""

    source: str | None = None  # of the picture; None uses the file name
    caption_source: str | None = None
    prompt_source: str | None = None
    paragraph: int | None = None  # index of the paragraph that it illustrates


class FigureSpec(msgspec.Struct, frozen=True):
    """A figure that a row specifies."""

    path: str  # absolute
    caption: str | None = None
    after_paragraph: int | None = None  # zero-based index of the paragraph it follows; -1 is before the first
    credits: Credits = Credits()


class Record(msgspec.Struct, frozen=True):
    """A table row or a whole text file. A field that is None is not specified, and the layout samples it."""

    id: str
    passages: tuple[Passage, ...]
    title: str | None = None
    is_vertical: bool | None = None
    num_columns: int | None = None
    figures: tuple[FigureSpec, ...] | None = None  # empty means no figures
    origin: str = ""  # for error messages: "file.jsonl, line 12"
    author: str | None = None
    title_source: str = "input"
    text_source: str | None = None  # the model that wrote the text, if one did

    @property
    def paragraphs(self) -> tuple[str, ...]:
        return tuple(passage.text for passage in self.passages)

    @property
    def direction(self) -> Direction | None:
        return None if self.is_vertical is None else "vertical" if self.is_vertical else "horizontal"


class PreparedMetadata(msgspec.Struct, frozen=True, omit_defaults=True):
    """The column that `kumihan prepare` adds to a row: provenance, and structure that plain text cannot express."""

    format: int
    title_source: str = "input"
    text_source: str | None = None
    passages: tuple[Passage, ...] | None = None  # only for a text that had markup


def join_passages(passages: Iterable[Passage]) -> str:
    return "\n\n".join(passage.text for passage in passages)
