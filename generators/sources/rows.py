"""Column lookup and validation for a row of any table format."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ...errors import format_suggestion
from ...layouts.passages import Passage
from ...name_matching import normalise_name
from ...text_files import RowError
from .cells import format_value, is_null, parse_bool, parse_cell, parse_id, parse_int, parse_string, parse_text
from .markup import split_plain_text
from .paragraphs import is_blank
from .record import PREPARED_COLUMN, PREPARED_FORMAT, Credits, FigureSpec, PreparedMetadata, Record, join_passages
from .source import MAX_CHARACTERS

MAX_COLUMNS = 12

OPTIONAL_COLUMNS = ("id", "title", "author", "is_vertical", "num_columns", "figures", PREPARED_COLUMN)


class MissingColumnError(RowError):
    """The text column is missing. `cause` omits the `--text-column` hint, for commands without that flag."""

    def __init__(self, expected: str, names: tuple[str, ...]) -> None:
        present = ", ".join(map(format_value, names[:20])) + (", …" if len(names) > 20 else "")
        self.cause = f"no column {expected!r}, only {present}"
        suggestion = format_suggestion(expected, names)
        super().__init__(f"{self.cause}; name the text column with --text-column{suggestion}")


class Row(msgspec.Struct, array_like=True):
    """A validated row. Plain text is split into paragraphs lazily, which keeps opening a corpus fast."""

    text: str
    id: str | None = None
    title: str | None = None
    is_vertical: bool | None = None
    num_columns: int | None = None
    figures: tuple[FigureSpec, ...] | None = None
    author: str | None = None
    passages: tuple[Passage, ...] = ()  # replaces `text` if it had markup
    prepared: PreparedMetadata | None = None

    @property
    def length(self) -> int:
        return len(self.text) or sum(len(passage.text) for passage in self.passages)

    def to_record(self, index: int, origin: str, join_lines: bool) -> Record:
        passages = self.passages or split_plain_text(self.text, join_lines)
        last = len(passages) - 1
        figures = self.figures and tuple(
            msgspec.structs.replace(figure, after_paragraph=last) if (figure.after_paragraph or 0) > last else figure
            for figure in self.figures
        )
        prepared = self.prepared or PreparedMetadata(PREPARED_FORMAT)
        return Record(
            self.id or str(index), passages, self.title, self.is_vertical, self.num_columns, figures, origin,
            self.author, prepared.title_source, prepared.text_source,
        )  # fmt: skip


def hash_text(texts: Iterable[str]) -> bytes:
    """Return the SHA-256 of `texts` without white space, so that `prepare` does not change it."""
    return hashlib.sha256("".join("".join(texts).split()).encode()).digest()


@lru_cache(maxsize=256)
def find_columns(names: tuple[str, ...], text_column: str) -> dict[str, str]:
    """Map each `Row` field that is present to its column name in `names`."""
    columns = {}
    if PREPARED_COLUMN in names and text_column not in names:  # prepared rows, read with their original recipe
        text_column = "text"
    for field, expected in (("text", text_column), *((name, name) for name in OPTIONAL_COLUMNS)):
        matches = [name for name in names if name == expected]
        matches = matches or [name for name in names if normalise_name(name) == normalise_name(expected)]
        if len(matches) > 1:
            raise RowError(f"{len(matches)} columns are called {expected!r}; rename all but one")
        if matches and matches[0] not in columns.values():
            columns[field] = matches[0]
    if "text" not in columns:
        raise MissingColumnError(text_column, names)
    return columns


def read_row(cells: Any, text_column: str, directory: Path | None) -> Row | None:
    """Validate a row, or return None if it has no text. Figure paths resolve from `directory`; None ignores them."""
    if not isinstance(cells, dict):
        raise RowError(f'a row must be an object such as {{"{text_column}": "…"}}, not {format_value(cells)}')
    if not cells:
        return None
    columns = find_columns(tuple(cells), text_column)
    row = Row(parse_text(cells[columns["text"]]))
    if is_blank(row.text):
        return None
    for field, name in columns.items():
        if field in _CONVERTERS:
            setattr(row, field, _CONVERTERS[field](cells[name]))
    if PREPARED_COLUMN in columns and not is_null(metadata := cells[columns[PREPARED_COLUMN]]):
        _read_prepared_metadata(row, metadata)
    if directory and "figures" in columns:
        row.figures = _parse_figures(cells[columns["figures"]], directory, has_credits=row.prepared is not None)
    return row


def _read_prepared_metadata(row: Row, value: Any) -> None:
    value = parse_cell(value, PREPARED_COLUMN) if isinstance(value, str) else value
    prepared = _convert_value(value, PreparedMetadata, f"the column {PREPARED_COLUMN}")
    if prepared.format > PREPARED_FORMAT:
        raise RowError(f"prepared in format {prepared.format}, by a later Kumihan; upgrade, or prepare it again")
    if prepared.passages and join_passages(prepared.passages) == row.text:  # an edited text is read as plain
        row.text, row.passages = "", prepared.passages
    row.prepared = msgspec.structs.replace(prepared, passages=None)


def _convert_value[T](value: Any, kind: type[T], name: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RowError(f"{name} is not as `kumihan prepare` wrote it: {error}") from error


def _parse_figures(value: Any, directory: Path, has_credits: bool) -> tuple[FigureSpec, ...] | None:
    if is_null(value):
        return None
    if isinstance(value, str):
        value = parse_cell(value, "figures")
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise RowError(f'figures must be a list of {{"path", "caption", "after_paragraph"}}, not {format_value(value)}')
    return tuple(_parse_figure(item, directory, has_credits) for item in value)


def _parse_figure(item: Mapping[str, Any], directory: Path, has_credits: bool) -> FigureSpec:
    cells = {normalise_name(key): cell for key, cell in item.items()}
    name = cells.get("path")
    if not isinstance(name, str) or is_blank(name):
        raise RowError(f'a figure needs a "path", but has {format_value(name)}')
    paths = (directory / name.strip(), directory / name.strip().replace("\\", "/"))  # the second, if written on Windows
    path = next(filter(os.path.isfile, paths), None)
    if path is None:
        raise RowError(f"there is no picture at {name.strip()[:300]!r}, relative to the input")
    after = parse_int(cells.get("afterparagraph"), "after_paragraph", -1, MAX_CHARACTERS)
    credits = _convert_value(item, Credits, "a figure") if has_credits else Credits()
    return FigureSpec(str(path), parse_string(cells.get("caption"), "a caption"), after, credits)


_CONVERTERS = {
    "id": parse_id,
    "title": lambda value: parse_string(value, "title"),
    # Many corpora have a structured `author`, which is ignored and not an error.
    "author": lambda value: parse_string(value, "author") if isinstance(value, str) else None,
    "is_vertical": lambda value: parse_bool(value, "is_vertical"),
    "num_columns": lambda value: parse_int(value, "num_columns", 1, MAX_COLUMNS),
}
