"""Expands an input argument (a file, a directory, a glob or a pipe) to a list of files."""

import glob
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from ...errors import KumihanError
from ...file_io import is_hidden
from ..spool import Spool
from .compressed import COMPRESSED_SUFFIXES, get_format_suffix, open_decompressed
from .readers import READERS, TABLE_SUFFIXES, explain_unsupported

STDIN = "standard input"

# Documentation files that accompany the shards of a downloaded corpus.
_DOCUMENTATION = re.compile(r"(readme|licen[cs]e)([-_.].*)?|dataset_(infos?|dict)\.json", re.IGNORECASE)


class InputFile(NamedTuple):
    path: Path | None  # None for standard input
    short_name: str  # relative path, starting with the file or directory that the argument names
    skip_cause: str | None = None  # why an entry of a directory is not read

    @property
    def name(self) -> str:
        return str(self.path) if self.path else STDIN


class OpenedFile(NamedTuple):
    stored: IO[bytes]  # the bytes as they are on disk
    contents: IO[bytes]  # decompressed
    can_reopen: bool  # offsets in `contents` are offsets in the file at its path


def list_input_files(argument: str) -> list[InputFile]:
    """Return the files of `argument` in a platform-independent order."""
    if not argument:  # from an unset variable; `Path("")` would be the working directory
        raise KumihanError("an input's name is empty")
    if argument == "-":
        return [InputFile(None, STDIN)]
    is_pattern = glob.escape(argument) != argument and not os.path.lexists(argument)
    paths = _expand_glob(argument) if is_pattern else [Path(argument)]
    return [
        file for path in paths for file in (_list_directory(path) if path.is_dir() else [InputFile(path, path.name)])
    ]


@contextmanager
def open_input_file(file: InputFile) -> Iterator[OpenedFile]:
    with ExitStack() as stack:
        original = stack.enter_context(file.path.open("rb", buffering=1 << 16)) if file.path else sys.stdin.buffer
        # A pipe can be read only once, and the readers look ahead.
        stored = original if file.path and original.seekable() else stack.enter_context(_spool_stream(original))
        contents = open_decompressed(stored, file.name)
        if contents is not stored and contents.read(4) == b"PAR1":  # Parquet is read from its end
            contents.seek(0)
            contents = stack.enter_context(_spool_stream(contents))
        contents.seek(0)
        yield OpenedFile(stored, contents, contents is original)


@contextmanager
def _spool_stream(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    with closing(Spool()) as spool:
        while block := stream.read(1 << 20):
            spool.append(block)
        spool.finish()
        with spool.open() as file:
            yield file


def _expand_glob(pattern: str) -> list[Path]:
    """Expand `pattern`, since recipes, Python callers and some shells pass globs unexpanded."""
    paths = sorted(map(Path, glob.iglob(pattern, recursive=True)), key=lambda path: path.parts)  # noqa: PTH207
    if "**" in pattern:  # it matches a directory and also the files in it
        paths = [path for path in paths if not path.is_dir()]
    if not paths:
        raise KumihanError(f"{pattern}: no file matches this pattern")
    return paths


def _list_directory(directory: Path) -> list[InputFile]:
    causes = dict(sorted(_walk_directory(directory), key=lambda entry: entry[0].parts))
    readable = [path for path, cause in causes.items() if not cause]
    data = [path for path in readable if not _DOCUMENTATION.fullmatch(path.name)]
    has_tables = any(get_format_suffix(path.name) in TABLE_SUFFIXES or _is_compressed(path) for path in data)
    has_only_unsupported = not data and any(cause and not is_hidden(path.name) for path, cause in causes.items())
    if has_tables or has_only_unsupported:
        causes |= dict.fromkeys(set(readable) - set(data), "it describes the corpus; name it as an input to read it")
    if all(causes.values()):
        details = "".join(f"; {path.name}: {cause}" for path, cause in list(causes.items())[:3])
        raise KumihanError(f"{directory}: the directory has no input files ({', '.join(READERS)}){details}")
    root = Path(directory.resolve().name)
    return [InputFile(path, (root / path.relative_to(directory)).as_posix(), cause) for path, cause in causes.items()]


def _walk_directory(directory: Path) -> Iterator[tuple[Path, str | None]]:
    """Yield each entry recursively, with the reason to skip it, if any."""
    for path in directory.iterdir():
        if is_hidden(path.name):
            yield path, "hidden"
        elif not path.is_dir():
            yield path, _explain_skip(path)
        elif path.is_symlink():
            yield path, "a link to a directory is not followed; name it as an input to read it"
        else:
            yield from _walk_directory(path)


def _explain_skip(path: Path) -> str | None:
    suffix = get_format_suffix(path.name)
    if not path.is_file():
        return "not a regular file, or a broken link"
    if suffix in READERS or (not suffix and _is_compressed(path)):
        return None
    return explain_unsupported(suffix) or "its suffix is not that of an input format; name it as an input to read it"


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSED_SUFFIXES
