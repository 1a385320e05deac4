"""A single pass over the input that validates every row and records its location."""

import hashlib
import os
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...errors import KumihanError
from ...text_files import RowError
from ..row_limit import BadRowLimit
from ..skips import Skip, SkipLog
from ..spool import Spool
from .inputs import STDIN, InputFile, list_input_files, open_input_file
from .markup import MARKDOWN_SUFFIXES, Markup, read_markup
from .markup_rows import apply_markup
from .readers import read_rows
from .rows import Row, read_row
from .source import Source

MAX_LEADING_BAD_ROWS = 10_000  # input that starts with this many is rejected without reading the rest

SPOOLED = -1
ENTRY = struct.Struct("<iQQIQI")


class Entry(NamedTuple):
    """The fields of `ENTRY`."""

    file_index: int  # or SPOOLED
    line: int
    offset: int
    size: int
    row_index: int  # among the rows of all splits
    character_count: int


class SpooledRow(msgspec.Struct, array_like=True):
    origin: bytes  # from `os.fsencode`, since a file name need not be UTF-8
    short_name: bytes
    row: Row


class IndexedFile(NamedTuple):
    """A JSON Lines file, whose lines are parsed again on demand."""

    name: str
    short_name: str
    path: Path | None  # None if its lines were copied to the spool
    picture_directory: Path | None


@dataclass(eq=False, repr=False)
class CorpusIndex:
    """Plain rows of uncompressed UTF-8 JSON Lines stay in their files. All others are spooled, with markup parsed."""

    text_column: str
    join_lines: bool
    entries: Spool = field(default_factory=Spool)
    rows: Spool = field(default_factory=Spool)
    files: list[IndexedFile] = field(default_factory=list)
    pictures: dict[bytes, str] = field(default_factory=dict)  # original path to current path, which differs on Ray
    digests: list[tuple[str, str]] = field(default_factory=list)  # the name and SHA-256 of each input
    skips: SkipLog = field(default_factory=SkipLog)  # bad rows, and files of a directory that are not input
    dropped_notes: Counter[str] = field(default_factory=Counter)  # omitted markup, by kind
    skipped: int = 0  # rows and files with no text
    character_count: int = 0

    def close(self) -> None:
        """Remove the spool files. Has no effect in a pickled copy or a forked process."""
        self.entries.close()
        self.rows.close()


@dataclass
class Indexer:
    index: CorpusIndex
    encoding: str  # empty to detect it
    markup: Markup
    read_figures: bool
    bad_row_limit: BadRowLimit
    in_split: Callable[[bytes], bool] | None

    def __post_init__(self) -> None:
        self._selector = None
        self._row_count = 0  # with text
        self._first_error = ""
        if self.in_split:
            from .splitting import SplitSelector  # NumPy and MinHash are only loaded for a split

            self._selector = SplitSelector(self.in_split)

    def index_inputs(self, arguments: list[str]) -> None:
        index = self.index
        for argument in arguments:
            self._add_input(argument)
        self._check_bad_row_limit()
        names = ", ".join(STDIN if argument == "-" else argument for argument in arguments)
        if not self._row_count:
            raise KumihanError(self._first_error or f"{names}: empty, there is no text to typeset")
        index.entries.finish()
        index.rows.finish()
        if self._selector:
            index.entries = _filter_entries(index.entries, self._selector.select_rows())
        if not index.entries.size:
            raise KumihanError(f"{names}: none of the {self._row_count:,} documents is in this split")

    def _add_input(self, argument: str) -> None:
        digests = []
        try:
            for file in list_input_files(argument):
                if file.skip_cause:
                    self.index.skips.add_skip(Skip("file", file.short_name, None, file.skip_cause))
                else:
                    digests.append(self._add_file(file))
        except OSError as error:
            raise KumihanError(f"{error.filename or argument}: cannot be read ({error.strerror})") from error
        digest = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
        self.index.digests.append((STDIN if argument == "-" else Path(argument).absolute().name, digest))

    def _add_file(self, file: InputFile) -> str:
        """Index `file`, and return the SHA-256 of its stored bytes."""
        with open_input_file(file) as opened:
            source = Source(file.name, opened.contents, self.index.text_column, self.encoding)
            with source.locate_errors():
                self._add_rows(source, file, opened.can_reopen)
            opened.stored.seek(0)
            return hashlib.file_digest(opened.stored, "sha256").hexdigest()  # type: ignore[arg-type]

    def _add_rows(self, source: Source, file: InputFile, can_reopen: bool) -> None:
        index, path, short_name = self.index, file.path, file.short_name
        markup = "markdown" if self.markup == "auto" and source.suffix in MARKDOWN_SUFFIXES else self.markup
        directory = (path.absolute().parent if path else Path.cwd()) if self.read_figures else None
        spooled_file = IndexedFile(source.name, short_name, None, directory)
        original_file = spooled_file._replace(path=path.absolute()) if path and can_reopen else None
        for cells in read_rows(source):
            try:
                row = self._parse_row(cells, markup, directory)
            except RowError as error:
                self._skip_row(source, short_name, error)
                continue
            if row is None:
                index.skipped += 1
            elif row.passages or row.figures or not source.json_line:
                self._spool_row(row, source, short_name)
            elif original_file and source.offset is not None:
                self._add_json_line(row, source, original_file, source.offset)
            else:  # copying the line is quicker than encoding its row
                self._add_json_line(row, source, spooled_file, index.rows.size)
                index.rows.append(source.json_line)

    def _parse_row(self, cells: Any, markup: Markup, directory: Path | None) -> Row | None:
        if isinstance(cells, RowError):
            raise cells
        row = read_row(cells, self.index.text_column, directory)
        if row and (document := read_markup(row.text, markup)):
            return apply_markup(row, document, directory, self.index.dropped_notes)
        return row

    def _add_json_line(self, row: Row, source: Source, file: IndexedFile, offset: int) -> None:
        files = self.index.files
        if not files or files[-1] is not file:
            files.append(file)
        self._add_entry(row, len(files) - 1, source.position, offset, len(source.json_line))

    def _spool_row(self, row: Row, source: Source, short_name: str) -> None:
        index = self.index
        data = msgspec.msgpack.encode(SpooledRow(os.fsencode(source.origin), os.fsencode(short_name), row))
        self._add_entry(row, SPOOLED, source.position, index.rows.size, len(data))
        index.rows.append(data)
        for figure in row.figures or ():
            index.pictures[os.fsencode(figure.path)] = figure.path

    def _add_entry(self, row: Row, file_index: int, line: int, offset: int, size: int) -> None:
        self.index.entries.append(ENTRY.pack(file_index, line, offset, size, self._row_count, length := row.length))
        self.index.character_count += length
        self._row_count += 1
        if self._selector:
            self._selector.add_document(row)

    def _skip_row(self, source: Source, short_name: str, error: RowError) -> None:
        skips = self.index.skips
        skips.add_skip(Skip("row", short_name, source.position or None, str(error)))
        self._first_error = self._first_error or f"{source.origin}: {error}"
        # A percentage limit can only be evaluated at the end, unless no row is readable.
        is_unreadable = not self._row_count and skips.counts["row"] >= MAX_LEADING_BAD_ROWS
        if self.bad_row_limit.is_absolute or is_unreadable:
            self._check_bad_row_limit()

    def _check_bad_row_limit(self) -> None:
        bad_count, limit = self.index.skips.counts["row"], self.bad_row_limit
        total_count = self._row_count + self.index.skipped + bad_count
        if limit.is_exceeded(bad_count, total_count):
            counts = f"{bad_count:,} of {total_count:,} rows read are bad, over --max-bad-rows {limit}"
            raise KumihanError(self._first_error if total_count == 1 else f"{self._first_error} ({counts})")


def _filter_entries(entries: Spool, is_selected: Any) -> Spool:
    selected = Spool()
    with entries.open() as file:
        for entry in compress(iter(lambda: file.read(ENTRY.size), b""), is_selected):
            selected.append(entry)
    selected.finish()
    entries.close()
    return selected
