"""Decoding of user-edited JSON files: templates, user records and custom values."""

import re
from typing import Any

import msgspec

from ...errors import KumihanError
from ...file_io import StrPath
from ...text_files import read_text


def read_json(path: StrPath, name: str, schema: Any = Any) -> Any:
    """Decode the file at `path` as `schema`. Errors call it `name`, because its path may be private."""
    try:
        text = read_text(path)
    except KumihanError:
        raise KumihanError(f"the {name} cannot be read as text") from None
    try:
        return decode_json(text, schema)
    except KumihanError as error:
        raise KumihanError(f"not a valid {name}: {error}") from None


def decode_json(text: str, schema: Any = Any) -> Any:
    """Decode `text` as `schema`. Errors give a line number or a key path instead of a byte offset."""

    def format_line(match: re.Match[str]) -> str:
        return "(line {})".format(text.encode()[: int(match[1])].count(b"\n") + 1)

    try:
        return msgspec.json.decode(text, type=schema)
    except msgspec.DecodeError as error:
        raise KumihanError(re.sub(r"\(byte (\d+)\)", format_line, str(error)).replace("`$.", "`")) from None
    except RecursionError:
        raise KumihanError("JSON is nested too deeply") from None
