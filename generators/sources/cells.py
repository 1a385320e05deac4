"""Parsers for cell values as spreadsheets, data frames and databases export them."""

import ast
import json
import math
import unicodedata
from typing import Any

import msgspec

from ...text_files import RowError
from .paragraphs import split_paragraphs
from .source import MAX_CHARACTERS, TOO_LONG, describe_decode_error

_BOOLEANS: dict[str, bool] = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)
_NULLS = {"", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "\\n"}  # exporters' missing values


def parse_json(data: bytes | str, *, allow_surrogates: bool = False) -> Any:
    try:
        return msgspec.json.decode(data)
    except ValueError, msgspec.DecodeError, RecursionError:
        pass
    # Fall back to `json`: it accepts the NaN that Python writes for a missing value, and its errors have a position.
    try:
        value = json.loads(data.decode() if isinstance(data, bytes) else data)
        return value if allow_surrogates else check_encodable(value)
    except json.JSONDecodeError as error:
        location = f"line {error.lineno}, " if "\n" in error.doc.rstrip() else ""
        cause = error.msg.removesuffix(" at")
        raise RowError(f"not valid JSON ({cause} at {location}character {error.colno})") from error
    except UnicodeDecodeError as error:
        raise RowError(describe_decode_error("utf-8")) from error
    except (ValueError, RecursionError) as error:
        raise RowError("JSON with a number too long or nesting too deep to read") from error


def check_encodable(value: Any) -> Any:
    """Return `value` if none of its strings holds a lone surrogate."""
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError as error:
        code = ord(error.object[error.start])
        raise RowError(f"\\u{code:04x} is a lone surrogate, which is invalid Unicode") from error
    except RecursionError as error:
        raise RowError("JSON with nesting too deep to read") from error
    return value


def parse_id(value: Any) -> str | None:
    """Databases export an id as an object such as MongoDB's `{"$oid": "…"}`, as a composite key or as bytes."""
    while isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    if isinstance(value, dict | list):
        value = msgspec.json.encode(value, enc_hook=str).decode() if value else None
    return parse_string(value.hex() if isinstance(value, bytes) else value, "id")


def parse_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n\n".join(value)
    elif not isinstance(value, str):
        if is_null(value):
            return ""
        raise RowError(f"the text must be a string or a list of strings, not {format_value(value)}")
    if len(value) > MAX_CHARACTERS:
        raise RowError(TOO_LONG)
    return value


def parse_string(value: Any, name: str) -> str | None:
    """Return `value` as a single-line string. A spreadsheet may have converted it to a number or a date."""
    if not isinstance(value, str):
        if isinstance(value, list | dict | bytes):
            raise RowError(f"{name} must be a string, not {format_value(value)}")
        if is_null(value):
            return None
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(value) > MAX_CHARACTERS:
        raise RowError(f"{name} is {TOO_LONG}")
    if not value.isprintable():
        value = " ".join(split_paragraphs(value, join_lines=True))
    return value.strip() or None


def parse_bool(value: Any, name: str) -> bool | None:
    if is_null(value):
        return None
    if (result := _BOOLEANS.get(_normalise_cell(value))) is None:
        raise RowError(f"{name} must be true or false, not {format_value(value)}")
    return result


def parse_int(value: Any, name: str, minimum: int, maximum: int) -> int | None:
    if is_null(value):
        return None
    try:
        number = float(_normalise_cell(value))
    except ValueError:
        number = math.nan
    if not (number.is_integer() and minimum <= number <= maximum):
        raise RowError(f"{name} must be an integer from {minimum} to {maximum:,}, not {format_value(value)}")
    return int(number)


def parse_cell(cell: str, name: str) -> Any:
    """Parse a list or object in a CSV cell: JSON, or a Python literal if pandas wrote it."""
    try:
        if cell.lstrip().startswith(("[{'", "{'")):
            cell = json.dumps(ast.literal_eval(cell.strip()))
        return parse_json(cell)
    except (RowError, SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise RowError(f"{name} is not valid JSON: {format_value(cell)}") from error


def _normalise_cell(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().casefold()


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, str | float) and _normalise_cell(value) in _NULLS)


def format_value(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else text[:39] + "…"
