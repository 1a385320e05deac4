"""A run's input as a sequence of records, validated once and then read on demand."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import msgspec

from ...errors import FatalError
from ...text_files import RowError
from ..recipe import Recipe
from ..row_limit import DEFAULT_MAX_BAD_ROWS, BadRowLimit
from ..spool import read_span
from .cells import parse_json
from .indexing import ENTRY, SPOOLED, CorpusIndex, Entry, Indexer, SpooledRow
from .markup import Markup, check_markup
from .markup import read_passages as read_passages  # documented beside `open_corpus`
from .record import Record
from .rows import read_row
from .source import check_encoding

BUILTIN = Path(__file__).with_name("builtin.jsonl")

_SPOOLED_ROW = msgspec.msgpack.Decoder(SpooledRow)


def open_corpus(
    inputs: Sequence[str | Path],
    *,
    text_column: str = "text",
    join_lines: bool = False,
    encoding: str | None = None,
    read_figures: bool = True,
    markup: Markup = "auto",
    max_bad_rows: int | str = DEFAULT_MAX_BAD_ROWS,
    in_split: Callable[[bytes], bool] | None = None,
) -> Corpus:
    """Validate and index files, directories, globs and "-" (stdin). Empty `inputs` selects the built-in corpus.

    Bad rows are skipped and logged in `corpus.skips`, up to `max_bad_rows`: a count, or a percentage such as "1%".
    With `read_figures` off, the `figures` column is ignored, and the pictures that it names need not exist.
    `in_split` selects a group of near-duplicate records by the SHA-256 of one member's text, ignoring white space.
    """
    check_markup(markup)
    if not inputs:
        return open_corpus([BUILTIN], encoding="utf-8", in_split=in_split)
    if encoding:
        check_encoding(encoding)
    arguments = [os.fspath(argument) for argument in ([inputs] if isinstance(inputs, str) else inputs)]
    corpus = Corpus(text_column, join_lines)
    indexer = Indexer(corpus, encoding or "", markup, read_figures, BadRowLimit.parse(max_bad_rows), in_split)
    try:
        indexer.index_inputs(arguments)
    except BaseException:
        corpus.close()
        raise
    return corpus


def open_recipe_corpus(recipe: Recipe) -> Corpus:
    return open_corpus(
        recipe.inputs,
        text_column=recipe.text_column,
        join_lines=recipe.join_lines,
        encoding=recipe.encoding,
        markup=recipe.markup,
        read_figures=recipe.figures is None,
        max_bad_rows=recipe.max_bad_rows,
        in_split=recipe.is_in_split if recipe.split else None,
    )


class Corpus(CorpusIndex):
    """An indexable sequence of records from `open_corpus`. Cheap to pickle, and safe in threads and processes."""

    def __len__(self) -> int:
        return self.entries.size // ENTRY.size

    def __getitem__(self, index: int) -> Record:
        entry = self._read_entry(index)
        if entry.file_index == SPOOLED:
            spooled = self._read_spooled_row(entry)
            return spooled.row.to_record(entry.row_index, os.fsdecode(spooled.origin), self.join_lines)

        file = self.files[entry.file_index]
        origin = f"{file.name}, line {entry.line}"
        try:
            read = partial(read_span, file.path) if file.path else self.rows.read
            cells = parse_json(read(entry.offset, entry.size))
            if (row := read_row(cells, self.text_column, file.picture_directory)) is None:
                raise RowError("no text")
        except RowError as error:
            raise FatalError(f"{origin}: the input has changed since the run began: {error}") from error
        return row.to_record(entry.row_index, origin, self.join_lines)

    def length(self, index: int) -> int:
        """Return the approximate character count of a record without reading it."""
        return self._read_entry(index).character_count

    def locate_record(self, index: int) -> tuple[str, int | None]:
        """Return the file and line of a record, as listed in `skipped.jsonl`."""
        entry = self._read_entry(index)
        if entry.file_index == SPOOLED:
            return os.fsdecode(self._read_spooled_row(entry).short_name), entry.line or None
        return self.files[entry.file_index].short_name, entry.line

    def list_files(self) -> list[str | Path]:
        """Return every file that reading a record may open."""
        spools = [spool.path for spool in (self.entries, self.rows) if spool.path]
        return [*(file.path for file in self.files if file.path), *spools, *self.pictures.values()]

    def __iter__(self) -> Iterator[Record]:
        return (self[index] for index in range(len(self)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_entry(self, index: int) -> Entry:
        offset = range(len(self))[index] * ENTRY.size  # handles negative and out-of-range indices
        return Entry(*ENTRY.unpack(self.entries.read(offset, ENTRY.size)))

    def _read_spooled_row(self, entry: Entry) -> SpooledRow:
        spooled, pictures = _SPOOLED_ROW.decode(self.rows.read(entry.offset, entry.size)), self.pictures
        spooled.row.figures = spooled.row.figures and tuple(
            msgspec.structs.replace(figure, path=pictures[os.fsencode(figure.path)]) for figure in spooled.row.figures
        )
        return spooled
