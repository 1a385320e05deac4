"""Reader for delimited files (CSV, TSV) and word lists, as spreadsheets and databases export them."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from ...errors import KumihanError
from ...name_matching import normalise_name
from ...text_files import UNDECODABLE, RowError, check_not_binary, read_lines, read_text
from .rows import OPTIONAL_COLUMNS, find_columns
from .source import MAX_CHARACTERS, TOO_LONG, Source

DELIMITERS = ",\t;|"
MAX_HEADER_LINE = 100
MAX_WORD_HEADER_ROW = 5
UNCLOSED_QUOTE = 'a quote is not closed where its cell ends; inside quotes, write " as ""'

_IGNORED_LINE = re.compile(r"\s*#|```|sep=.$")  # a comment, a code fence, or Excel's delimiter declaration
_KNOWN_COLUMNS = {normalise_name(name) for name in OPTIONAL_COLUMNS}


def read_delimited(source: Source) -> Iterator[dict[str, Any] | RowError]:
    head = source.read_head()
    # A crash can leave NULs in one row.
    check_not_binary(head.replace("\0", "") if source.text_column in head else head)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS + 1))
    if not (location := _find_header(source)):
        return
    header_index, delimiter = location
    source.position = header_index + 1
    parser = _RecordParser(islice(read_lines(source.open_text()), header_index, None), delimiter, source.position)
    header = parser.parse_header()
    text_index = header.index(find_columns(tuple(header), source.text_column)["text"])
    for source.position, cells in parser:
        if isinstance(cells, RowError):
            yield cells
        # Concatenated files repeat their header.
        elif not any(map(str.strip, cells)) or [cells[0].lstrip("\ufeff"), *cells[1 : len(header)]] == header:
            continue
        elif any(UNDECODABLE in cell for cell in cells):
            yield source.create_decode_error()
        elif len(cells) <= text_index or any(map(str.strip, cells[len(header) :])):
            hint = f"put quotes around a cell that contains {delimiter!r} or a line end"
            yield RowError(f"the header has {len(header)} cells and this row {len(cells)}; {hint}")
        else:
            yield dict(zip(header, cells + [""] * (len(header) - len(cells)), strict=False))


class _RecordParser:
    """`csv.reader` with error recovery: lines consumed by an unbalanced quote are parsed again as separate records."""

    def __init__(self, lines: Iterator[str], delimiter: str, line_number: int) -> None:
        self._lines, self._delimiter, self._line_number = lines, delimiter, line_number
        self._consumed: list[str] = []  # by the current record
        self._pushed_back: deque[str] = deque()
        self._column_count = 0
        # Not a generator, which would stay exhausted at the end of the file although lines were pushed back.
        self._reader = _create_reader(map(self._take_line, count()), delimiter)

    def parse_header(self) -> list[str]:
        cells = self._parse_record()
        if isinstance(cells, RowError):
            raise cells
        header = [name.strip() for name in cells or ()]
        while header and not header[-1]:
            header.pop()
        self._column_count = len(header)
        self._line_number += len(self._consumed)
        return header

    def __iter__(self) -> Iterator[tuple[int, list[str] | RowError]]:
        """Yield the first line number and the cells of each record."""
        broken_end = 0  # lines before this one were inside a broken quote, and may be the rest of its cell
        while (cells := self._parse_record()) is not None:
            first, *rest = self._consumed
            line_number, is_broken = self._line_number, isinstance(cells, RowError)
            is_literal = self._is_unquoted_tsv([first] if is_broken else self._consumed, is_broken)
            if is_literal or is_broken:
                self._pushed_back.extendleft(reversed(rest))
            self._line_number += 1 if is_literal or is_broken else len(self._consumed)
            if is_literal:
                yield line_number, first.rstrip("\r\n").split("\t")
            elif isinstance(cells, RowError):
                broken_end = max(broken_end, line_number + len(self._consumed))
                yield line_number, cells
            elif line_number >= broken_end or len(cells) == self._column_count:
                yield line_number, cells

    def _is_unquoted_tsv(self, lines: list[str], is_broken: bool) -> bool:
        """Many TSV writers never quote, so `"` is literal if each line is a complete row and quoting fails."""
        if self._delimiter != "\t" or self._column_count < 2 or (len(lines) == 1 and not is_broken):
            return False
        return all(line.count("\t") + 1 == self._column_count for line in lines if line.strip())

    def _parse_record(self) -> list[str] | RowError | None:
        self._consumed = []
        try:
            return next(self._reader, None)
        except csv.Error as error:
            is_too_long = "field limit" in str(error)
            return RowError(f"a quote is never closed, or a cell is {TOO_LONG}" if is_too_long else UNCLOSED_QUOTE)

    def _take_line(self, _: int) -> str:
        line = self._pushed_back.popleft() if self._pushed_back else next(self._lines)
        self._consumed.append(line)
        return line


def read_words(path: str, heading: str) -> list[str]:
    """Read a word list: one word per line, or the column named `heading` or its plural, else the first."""
    lines = [line for line in read_text(path).splitlines(keepends=True) if not _IGNORED_LINE.match(line)]
    if Path(path).suffix.lower() != ".csv":
        rows = [line.strip().split("\t") for line in lines]
    else:
        try:
            rows = list(_create_reader(lines, _detect_delimiter(lines, DELIMITERS)))
        except csv.Error as error:
            raise KumihanError(f"{path}: {UNCLOSED_QUOTE}") from error
    head = rows[:MAX_WORD_HEADER_ROW]
    cells = ((y, x, normalise_name(cell)) for y, row in enumerate(head) for x, cell in enumerate(row))
    header, column = next(((y, x) for y, x, name in cells if name.removesuffix("s") == heading), (-1, 0))
    words = (" ".join(row[column].strip().splitlines()) for row in rows[header + 1 :] if column < len(row))
    return list(filter(None, words))


def is_header(line: str, text_column: str) -> bool:
    """Return whether `line` names `text_column` and another known column, which is unlikely in prose."""
    expected = normalise_name(text_column)
    rows = (_split_names(line, delimiter) for delimiter in DELIMITERS.replace("|", ""))  # not a Markdown table
    return any(expected in names and (_KNOWN_COLUMNS - {expected}) & set(names) for names in rows)


def _find_header(source: Source) -> tuple[int, str] | None:
    """Return the line index and delimiter of the header: the first line that names the text column.

    If there is none, use the first line with several cells, so that the error message can list the columns.
    """
    delimiters = "\t" + DELIMITERS if source.suffix == ".tsv" else DELIMITERS
    expected = normalise_name(source.text_column)
    max_width, guess = 0, None
    for index, line in enumerate(islice(read_lines(source.open_text()), MAX_HEADER_LINE)):
        rows = {delimiter: _split_names(line, delimiter) for delimiter in delimiters}
        for delimiter, names in rows.items():
            # Below an equally wide line, this is more likely a data row with a cell that equals "text".
            if expected in names and (len(names) > max_width or max_width == 1 or _KNOWN_COLUMNS & set(names)):
                return index, delimiter
        width = max(map(len, rows.values()))
        if width > max_width and max_width < 2 and line.strip().strip(DELIMITERS):
            guess = (index, _detect_delimiter([line], delimiters))
        max_width = max(max_width, width)
    return guess


def _detect_delimiter(lines: list[str], delimiters: str) -> str:
    """Return the delimiter that occurs outside quotes in the most `lines`. The first wins a tie."""
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    return max(delimiters, key=lambda char: sum(char in line for line in unquoted))


def _split_names(line: str, delimiter: str) -> list[str]:
    cells = next(_create_reader([line[:65536]], delimiter, strict=False), [])
    return [normalise_name(cell) for cell in cells if cell.strip()]


def _create_reader(lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
