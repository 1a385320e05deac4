"""File locks for runs that share a directory, such as the shards of a job array."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...errors import KumihanError
from .storage import StoragePath

_DIRECTORY_LOCK, _RANGE_LOCK_PREFIX = ".lock", ".making-"
_RELEASE_TIMEOUT = 1  # seconds that a killed run's workers may take to release its lock


def is_lock_file(name: str) -> bool:
    return name == _DIRECTORY_LOCK or name.startswith(_RANGE_LOCK_PREFIX)


class OutputLock:
    """A run's lock on a range of units. The system releases it if the run is killed. For a URL it does nothing."""

    def __init__(self, root: StoragePath, units: range) -> None:
        self._directory = root if isinstance(root, Path) else None
        self._units = units
        self._range_lock: FileLock | None = None

    @contextmanager
    def lock_directory(self) -> Iterator[None]:
        """Guard the files that all runs share. Call the other methods while holding this lock."""
        if not self._directory:
            yield
            return
        with FileLock(self._directory / _DIRECTORY_LOCK):
            try:
                yield
            finally:
                # The last run to finish removes the lock file.
                if not self._range_lock and not any(self._directory.glob(f"{_RANGE_LOCK_PREFIX}*")):
                    with suppress(OSError):
                        (self._directory / _DIRECTORY_LOCK).unlink()

    def acquire(self) -> None:
        if not self._directory:
            return
        if next(self._iter_other_locks(self._units, _RELEASE_TIMEOUT), None):
            raise KumihanError(f"{self._directory}: the output directory is in use by another run of the same pages")
        self._range_lock = FileLock(self._directory / f"{_RANGE_LOCK_PREFIX}{self._units.start}-{self._units.stop}")
        self._range_lock.acquire()

    def is_sole_writer(self) -> bool:
        return self._directory is not None and not any(self._iter_other_locks(None, 0))

    def release(self) -> None:
        if self._range_lock:
            self._range_lock.release()
            Path(self._range_lock.lock_file).unlink(missing_ok=True)
            self._range_lock = None

    def _iter_other_locks(self, units: range | None, timeout: float) -> Iterator[Path]:
        """Yield the held locks that overlap `units`, or all if it is None. Stale lock files are deleted."""
        for path in self._directory.glob(f"{_RANGE_LOCK_PREFIX}*-*") if self._directory else ():
            start, stop = map(int, path.name.removeprefix(_RANGE_LOCK_PREFIX).split("-"))
            if range(start, stop) == self._units and self._range_lock:
                continue
            if units is None or max(start, units.start) < min(stop, units.stop):
                try:
                    FileLock(path).acquire(timeout=timeout).lock.release()
                    path.unlink(missing_ok=True)
                except Timeout:
                    yield path
