"""Reads user-supplied values: a table with one column per field, or a JSON object of lists."""

import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

import regex

from ....errors import KumihanError, format_suggestion
from ....layouts.invoice.fields import FieldName
from ....text_files import RowError, read_text
from ...sources.delimited import read_delimited
from ...sources.source import Source
from ..json_text import decode_json

type UserValues = Mapping[str, Sequence[str]]

# Dates and amounts are computed, so that they stay in order and add up.
_COMPUTED = re.compile(r".*(date|amount|total|tax|quantity|price)")
FIELDS = tuple(name for name in get_args(FieldName) if not _COMPUTED.fullmatch(name))
_MAX_LENGTH = 200  # characters


def read_user_values(path: str | os.PathLike[str]) -> dict[str, tuple[str, ...]]:
    """Return each field's distinct values in file order, skipping cells with no letter or digit."""
    text, values = read_text(path), defaultdict[str, dict[str, None]](dict)
    for name, value in _read_json(text, path) if text.lstrip().startswith("{") else _read_table(text, path):
        field, value = _normalise_name(name), re.sub(r"[^\S\u3000]+", " ", unicodedata.normalize("NFC", value)).strip()
        if field not in FIELDS:
            raise KumihanError(f"{path}: {_describe_unknown_field(field)}")
        if len(value) > _MAX_LENGTH:
            raise KumihanError(f"{path}: a value of `{field}` is longer than {_MAX_LENGTH} characters")
        if regex.search(r"\p{Cc}", value):
            raise KumihanError(f"{path}: a value of `{field}` contains a control character")
        if any(map(str.isalnum, value)):
            values[field][value] = None
    if not values:
        raise KumihanError(f"{path}: no values; expected a header of field names, such as issuer,address, and rows")
    return {field: tuple(distinct) for field, distinct in values.items()}


def _read_json(text: str, path: str | os.PathLike[str]) -> Iterator[tuple[str, str]]:
    try:
        table = decode_json(text, dict[str, list[str | int] | str | int])
    except KumihanError as error:
        raise KumihanError(f"{path}: {error}; expected a list of strings for each field") from None
    for name, values in table.items():
        yield from ((name, str(value)) for value in (values if isinstance(values, list) else [values]))


def _read_table(text: str, path: str | os.PathLike[str]) -> Iterator[tuple[str, str]]:
    """The header is the line with the first cell that names a field."""
    cells = (cell.strip(' "') for cell in re.split("[,;|\t\n]", text))
    if column := next((cell for cell in cells if _normalise_name(cell) in FIELDS), None):
        source = Source(os.fspath(path), io.BytesIO(text.encode()), column, "utf-8")
        with source.locate_errors():
            for row in read_delimited(source):
                if isinstance(row, RowError):  # the file is short, so a bad row is an error and not skipped
                    raise row
                yield from filter(any, row.items())


def _normalise_name(name: str) -> str:
    return re.sub(r"[-\s]+", "_", name.strip().lower())


def _describe_unknown_field(field: str) -> str:
    if field in get_args(FieldName):
        return f"`{field}` is computed, so it cannot have user values"
    return f"`{field}` is not a field" + (format_suggestion(field, FIELDS) or f"; use {', '.join(FIELDS)}")
