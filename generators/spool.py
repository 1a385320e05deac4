"""A write-once byte buffer that any process can read."""

import io
import os
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ..cache import get_cache_directory
from ..errors import FatalError

MAX_IN_MEMORY = 1 << 20
STALE_AFTER = 600  # seconds; a younger file may be about to be locked


class Spool:
    """Stays in memory up to `MAX_IN_MEMORY`, so most runs write nothing, and then spills to the cache directory."""

    def __init__(self) -> None:
        self.size = 0
        self._pending: list[bytes] = []  # joined once, as a growing `bytearray` is copied many times
        self._written_size = 0
        self.path: Path | None = None
        self._remove_file: weakref.finalize | None = None

    def append(self, data: bytes) -> None:
        self._pending.append(data)
        self.size += len(data)
        if self.size - self._written_size > MAX_IN_MEMORY:
            self._flush_pending()

    def finish(self) -> None:
        """Call after the last `append`, before reading."""
        if self.path:
            self._flush_pending()

    def open(self) -> IO[bytes]:
        return self.path.open("rb") if self.path else io.BytesIO(self._join_pending())

    def read(self, offset: int, size: int) -> bytes:
        return read_span(self.path, offset, size) if self.path else self._join_pending()[offset : offset + size]

    def view_array(self, dtype: Any) -> Any:
        """Return the contents as a read-only NumPy array, memory-mapped if they are in a file."""
        import numpy as np

        return np.asarray(np.memmap(self.path, dtype, "r")) if self.path else np.frombuffer(self._join_pending(), dtype)

    def close(self) -> None:
        if self._remove_file:
            self._remove_file()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_remove": None}  # a copy does not own the file

    def _join_pending(self) -> bytes:
        if len(self._pending) != 1:
            self._pending = [b"".join(self._pending)]
        return self._pending[0]

    def _flush_pending(self) -> None:
        directory = get_cache_directory().absolute() / "spool"
        try:
            if self.path is None:
                directory.mkdir(parents=True, exist_ok=True)
                _remove_stale_files(directory)
                handle, name = tempfile.mkstemp(dir=directory, prefix="")
                _try_lock(handle)
                self.path = Path(name)
                self._remove_file = weakref.finalize(self, _remove_file, self.path, handle, os.getpid())
            with self.path.open("ab") as file:
                file.write(self._join_pending())
        except OSError as error:
            cause = f"cannot keep a working copy of the input here ({error.strerror})"
            raise FatalError(f"{directory}: {cause}; set KUMIHAN_CACHE to another directory") from error
        self._pending, self._written_size = [], self.size


def read_span(path: Path, offset: int, size: int) -> bytes:
    """Read `size` bytes at `offset`. Reopening takes microseconds, and avoids a position shared between workers."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(offset)
            return file.read(size)
    except OSError as error:
        raise FatalError(f"{path}: can no longer be read ({error.strerror})") from error


def _remove_file(path: Path, handle: int, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a forked worker inherits the finalizer
        os.close(handle)
        with suppress(OSError):
            path.unlink()


def _remove_stale_files(directory: Path) -> None:
    """Remove the files of killed runs. A running process holds a lock on its files."""
    for path in directory.iterdir():
        with suppress(OSError):
            with path.open("r+b") as file:
                is_stale = time.time() - path.stat().st_mtime > STALE_AFTER and _try_lock(file.fileno())
            if is_stale:
                path.unlink()


def _try_lock(handle: int) -> bool:
    if sys.platform == "win32":
        return True  # Windows cannot remove an open file
    import fcntl

    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
