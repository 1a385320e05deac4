"""A dataset's `skipped.jsonl`: the input's skips in input order, and then the run's in sorted order."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec

from ..skips import Skip, SkipLog
from .locks import OutputLock
from .storage import StoragePath, open_atomically, remove_file, translate_storage_errors

SKIPPED = "skipped.jsonl"

_INPUT_KINDS = ("row", "file")


class SkipList:
    """Pictures and units are appended as they are found, so a killed run loses none. With no skips there is no file."""

    def __init__(self, directory: StoragePath, lock: OutputLock, shard_start: int | None) -> None:
        self._input_path = directory / SKIPPED
        # An append to an object store rewrites the object, so concurrent shards would lose each other's lines.
        has_own_file = shard_start is not None and not isinstance(directory, Path)
        self._run_path = directory / f"skipped-{shard_start:08d}.jsonl" if has_own_file else self._input_path
        self._lock = lock
        self._added: set[Skip] = set()  # pictures and units of this run
        self._obsolete: set[Skip] = set()  # of units that have succeeded since
        self._failed_units: dict[int, Skip] = {}

    def open(self, input_skips: SkipLog) -> None:
        """Call while holding the directory's lock."""
        if input_skips and not self._input_path.exists():
            _write_skips(self._input_path, input_skips)
        self._failed_units = {skip.unit: skip for skip in self._read_run_skips() if skip.unit is not None}

    def has_failed_before(self, unit: int) -> bool:
        return unit in self._failed_units

    def add_skips(self, skips: Iterable[Skip], finished_units: Iterable[int]) -> list[Skip]:
        """Append and return the skips that are new to this run. `close` removes repeats of an earlier run's."""
        self._obsolete.update(self._failed_units[unit] for unit in finished_units if unit in self._failed_units)
        if new := [skip for skip in dict.fromkeys(skips) if skip not in self._added]:
            self._added.update(new)
            path = self._run_path
            with self._lock.lock_directory(), translate_storage_errors(path), path.open("ab") as file:
                file.write(b"".join(skip.encode() for skip in new))
        return new

    def close(self) -> None:
        """Sort the file, so that its bytes do not depend on workers or resuming. Call while holding the lock."""
        has_no_other_writer = self._lock.is_sole_writer() or not isinstance(self._run_path, Path)
        if not (has_no_other_writer and (run_skips := set(self._read_run_skips()))):
            return
        ordered = sorted(run_skips - self._obsolete, key=lambda skip: (skip.kind, skip.unit or 0, skip.encode()))
        input_skips = (skip for skip in _read_skips(self._run_path) if skip.kind in _INPUT_KINDS)
        if not _write_skips(self._run_path, chain(input_skips, ordered)):
            remove_file(self._run_path)

    def discard(self) -> None:
        self._input_path.unlink(missing_ok=True)

    def _read_run_skips(self) -> Iterator[Skip]:
        return (skip for skip in _read_skips(self._run_path) if skip.kind not in _INPUT_KINDS)


def read_failed_units(directory: StoragePath) -> list[int]:
    paths = (path for path in directory.iterdir() if re.fullmatch(r"skipped(-\d+)?\.jsonl", path.name))
    return [skip.unit for path in paths for skip in _read_skips(path) if skip.unit is not None]


def _read_skips(path: StoragePath) -> Iterator[Skip]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError):  # a line truncated by a full disk; its unit was not stored
                yield msgspec.json.decode(line, type=Skip)


def _write_skips(path: StoragePath, skips: Iterable[Skip]) -> int:
    """Return the number of bytes written."""
    with open_atomically(path) as file:
        return sum(file.write(skip.encode()) for skip in skips)
