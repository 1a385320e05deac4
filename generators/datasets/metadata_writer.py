"""Writes `metadata.jsonl`. Rows are appended as their units finish, and sorted when the run ends."""

import os
import re
from array import array
from collections.abc import Container, Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from ...errors import KumihanError
from .sample import Row
from .storage import open_atomically

_ID = re.compile(rb'"id": ?"(\d+)-\d+"')
_BLOCK_SIZE = 1 << 16


def append_rows(path: Path, rows: list[Row]) -> None:
    """Append all of `rows` or, if the disk fills, none."""
    with path.open("a+b", buffering=0) as file:
        end = file.truncate(_find_last_row_end(file))
        data = memoryview(msgspec.json.Encoder().encode_lines(rows))
        try:
            while data:
                data = data[file.write(data) :]
        except BaseException:
            file.truncate(end)
            raise


def _find_last_row_end(file: BinaryIO) -> int:
    """A run that was killed may have left part of a row."""
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(end - _BLOCK_SIZE, 0))
        if row_end := file.read(end - start).rfind(b"\n") + 1:
            return start + row_end
        end = start
    return 0


def read_listed_units(path: Path, units: range) -> Iterator[tuple[int, list[Row]]]:
    lines = ((unit, line) for unit, _, line in _iter_lines(path) if unit in units)
    for unit, group in groupby(lines, lambda pair: pair[0]):
        try:
            yield unit, [msgspec.json.decode(line, type=Row) for _, line in group]
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise KumihanError(f"{path}: a row of unit {unit} is damaged: {error}") from error


def sort_rows(path: Path, excluded_units: Container[int] = ()) -> None:
    """Only each row's unit and offset are held in memory. The rows of one unit are already in order."""
    units, offsets = array("q"), array("q")
    for unit, offset, _ in _iter_lines(path):
        if unit not in excluded_units:
            units.append(unit)
            offsets.append(offset)
    with open_atomically(path) as ordered, path.open("rb") as file:
        for offset in np.array(offsets, np.int64)[np.argsort(units, kind="stable")]:
            file.seek(int(offset))
            ordered.write(file.readline())


def _iter_lines(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """Yield the unit, offset and bytes of each complete row."""
    offset = 0
    with path.open("rb") as file:
        for line_number, line in enumerate(file, 1):
            if line.endswith(b"\n"):
                if not (match := _ID.search(line)):
                    raise KumihanError(f"{path}, line {line_number}: not a row that Kumihan wrote")
                yield int(match[1]), offset, line
            offset += len(line)
