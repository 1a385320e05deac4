"""An open input file, with its encoding and the position for error messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from ...errors import KumihanError
from ...text_files import RowError, detect_encoding, open_text
from .compressed import get_format_suffix

MAX_CHARACTERS = 5_000_000
TOO_LONG = f"longer than the limit of {MAX_CHARACTERS:,} characters for one record; split it"


@dataclass
class Source:
    """An input file being read. Readers update `position` for each row."""

    name: str
    file: IO[bytes]
    text_column: str
    encoding: str  # empty until it is known
    unit: str = "line"
    position: int = 0
    json_line: bytes = b""  # the current row as UTF-8, in JSON Lines
    offset: int | None = None  # file offset of `json_line`, if it is stored unchanged

    @property
    def origin(self) -> str:
        return f"{self.name}, {self.unit} {self.position}" if self.position else self.name

    @property
    def suffix(self) -> str:
        return get_format_suffix(self.name)

    def open_text(self) -> IO[str]:
        self.encoding = self.encoding or detect_encoding(self.file)
        return open_text(self.file, self.encoding)

    def create_decode_error(self) -> RowError:
        return RowError(describe_decode_error(self.encoding))

    def read_head(self) -> str:
        """Return enough of the text to detect its format."""
        return self.open_text().read(4096)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Convert read errors to a `KumihanError` that names the file and position."""
        try:
            yield
        except RowError as error:
            raise KumihanError(f"{self.origin}: {error}") from error
        except UnicodeError as error:  # as when `encoding` is "utf-16" and there is no byte-order mark
            raise KumihanError(f"{self.name}: {describe_decode_error(self.encoding)}") from error


def describe_decode_error(encoding: str) -> str:
    return f"not valid {encoding}; the bytes are damaged, or the encoding must be given with --encoding"


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise KumihanError(f"--encoding: {encoding!r} is not a text encoding; try utf-8, utf-16 or cp932") from error
