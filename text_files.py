"""Read text files in UTF-8, UTF-16, Shift_JIS or EUC-JP, with any line ends and byte-order mark."""

import codecs
import io
import math
import re
import tomllib
from collections.abc import Iterator
from itertools import filterfalse, islice, takewhile
from pathlib import Path
from typing import IO, Any, cast

from .errors import KumihanError
from .file_io import StrPath

MAX_LINE = 80_000_000  # fits the longest record of a corpus in JSON escapes
ENCODINGS = ["utf_8", "cp932", "euc_jp"]
SAMPLE_LINES = 50  # non-ASCII lines used to detect the encoding
SAMPLE_BYTES = 16 << 20  # a file with this many leading ASCII bytes is assumed to be UTF-8

# No decoder produces a lone surrogate, so this one marks undecodable bytes, and only their row is lost.
UNDECODABLE = "\udcff"
codecs.register_error("kumihan.mark", lambda error: (UNDECODABLE, cast(UnicodeDecodeError, error).end))

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1b]")
PATH_HINT = "write a path with / or in single quotes"
_SYNTAX_HINTS = (
    (r'"[^"]*\\', PATH_HINT),
    ("[“”‘’]", "use straight quotes"),
    (r"""^(?:[^"'#]|"[^"]*"|'[^']*')*?[\u3000\u00a0！-～]""", "use ASCII spaces, digits and signs outside quotes"),
    (r"=\s*(?i:true|false|yes|no|on|off)\s*(#|$)", "write true or false, in lower case"),
    (r"^\s*[\w-]+\s*:", "write `name = value`"),
    (r"^\s*(//|;)", "a comment starts with #"),
    (r"=\s*\d+(,\d+)+", "write a number as 1000 or 1.5, and a range as [14, 28]"),
    (r"""=\s*\[?\s*(?!true|false)[^\s\d"'\[{+-]""", "put quotes round a word"),
)


class RowError(Exception):
    """An invalid row or file. A reader yields it if it can continue with the next row, and otherwise raises it."""


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the underlying stream open, because it is read more than once."""


def open_text(file: IO[bytes], encoding: str) -> IO[str]:
    """Return the text of `file` from its start, without a byte-order mark, and with `UNDECODABLE` for invalid bytes."""
    file.seek(0)
    text = _BorrowedText(file, encoding, "kumihan.mark", newline="")
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def read_text(path: StrPath) -> str:
    """Read a small file, such as a recipe or a character list, with encoding detection and LF line ends."""
    try:
        file = io.BytesIO(Path(path).read_bytes())
        text = open_text(file, detect_encoding(file)).read()
        check_not_binary(text)
        if UNDECODABLE in text:
            raise RowError
    except OSError as error:
        raise KumihanError(f"{path}: cannot be read ({error.strerror})") from error
    except (UnicodeError, RowError) as error:
        cause = "not text in UTF-8, UTF-16 or Shift_JIS, or it holds control codes"
        raise KumihanError(f"{path}: {cause}; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: StrPath) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1][:200]
        hint = next((f"; {hint}" for pattern, hint in _SYNTAX_HINTS if re.search(pattern, line)), "")
        raise KumihanError(f"{path}: {error}{hint}") from None
    except ValueError, RecursionError:
        raise KumihanError(f"{path}: a number is too long, or lists are nested too deep, to read") from None


def read_lines[Line: (str, bytes)](file: IO[Line]) -> Iterator[Line]:
    """Yield lines truncated to `MAX_LINE`, so that a reader can reject a longer one in bounded memory."""
    while line := file.readline(MAX_LINE):
        yield line
        while len(line) == MAX_LINE and line[-1:] not in ("\n", b"\n"):
            line = file.readline(MAX_LINE)


def check_not_binary(text: str) -> None:
    """Raise RowError if `text` has a NUL or more than a few control codes."""
    if "\x1b$B" in text:
        raise RowError("looks like ISO-2022-JP; say so with --encoding iso-2022-jp")
    if "\0" in text or len(_CONTROL.findall(text)) > 1 + len(text) // 50:
        hint = "for UTF-16 with no byte-order mark, give --encoding utf-16-le or utf-16-be"
        raise RowError(f"binary, not text: it holds NUL or other control codes; {hint}")


def detect_encoding(file: IO[bytes]) -> str:
    """Detect the encoding by majority over a sample of lines, so that one corrupt row does not affect it."""
    file.seek(0)
    if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # UTF-16 bytes cannot be split into lines
        return "utf-16"
    file.seek(0)
    lines = takewhile(lambda line: file.tell() - len(line) < SAMPLE_BYTES, read_lines(file))
    sample = list(islice(filterfalse(bytes.isascii, lines), SAMPLE_LINES))
    candidates = [name for name in ENCODINGS if 2 * len(_filter_decodable(sample, [name])) >= len(sample)]
    if not candidates or "utf_8" in candidates:  # other encodings are rarely valid UTF-8
        return "utf-8"
    from charset_normalizer import from_bytes

    # Exclude corrupt lines: cp932 accepts most bytes, so they would bias the result against EUC-JP.
    undamaged = b"".join(_filter_decodable(sample, candidates))
    match = from_bytes(undamaged, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False).best()
    return match.encoding if match and undamaged else candidates[0]


def _filter_decodable(lines: list[bytes], encodings: list[str]) -> list[bytes]:
    return [line for line in lines if all(UNDECODABLE not in line.decode(name, "kumihan.mark") for name in encodings)]
