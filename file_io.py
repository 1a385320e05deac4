"""File helpers that every layer shares."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


def is_url(name: str) -> bool:
    return "://" in name


def is_hidden(name: str) -> bool:
    """Return whether `name`, a file name or a relative POSIX path, is a dotfile or is inside a dot directory."""
    return "/." in f"/{name}"


def hash_file(path: StrPath) -> str:
    """Return the SHA-256 of the file at `path`, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_atomically(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` when the block succeeds, and is deleted when it fails.

    The temporary name is unique, so concurrent writers do not collide. The parent directory must exist.
    """
    # Not `tempfile`, whose files are readable by their owner only.
    temporary = Path(path).with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with temporary.open("xb") as file:
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
