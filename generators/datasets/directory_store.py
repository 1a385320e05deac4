"""A dataset as a Hugging Face `imagefolder`, with a label file for each image."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from .locks import OutputLock
from .metadata_writer import append_rows, read_listed_units, sort_rows
from .sample import METADATA, UNITS_PER_DIRECTORY, Row, Sample, get_subdirectory
from .storage import write_file

_WINDOW_SIZE = 32_768  # units that are sorted together by cache key


class DirectoryStore:
    def __init__(self, directory: Path, units: range, lock: OutputLock) -> None:
        self.directory: Path | None = directory
        self._root, self._metadata, self._units, self._lock = directory, directory / METADATA, units, lock
        self._done = np.zeros(len(units), bool)

    def has_units(self) -> bool:
        indices = range(self._units.start // UNITS_PER_DIRECTORY, -(-self._units.stop // UNITS_PER_DIRECTORY))
        directories = (p for p in self._root.glob("images/*") if p.name.isdigit() and int(p.name) in indices)
        images = (path for directory in directories for path in directory.glob("[0-9]*-*"))
        return any(int(path.name.partition("-")[0]) in self._units for path in images)

    def open(self, resume: bool) -> int:
        self._metadata.touch()
        incomplete = set()
        for unit, rows in read_listed_units(self._metadata, self._units) if resume else ():
            if self._is_complete(unit, rows):
                self._done[unit - self._units.start] = True
            else:
                incomplete.add(unit)
        if incomplete:
            sort_rows(self._metadata, excluded_units=incomplete)
        return len(self._units) - int(np.count_nonzero(self._done))

    def _is_complete(self, unit: int, rows: list[Row]) -> bool:
        """A power cut can leave empty files, and a killed run can list only some of the pages that a unit wrote."""
        paths = [self._root / name for row in rows for name in (row.file_name, row.labels)]
        unlisted = self._root / "labels" / get_subdirectory(unit) / f"{unit:08d}-{len(rows):03d}.json"
        return all(path.exists() and path.stat().st_size for path in paths) and not unlisted.exists()

    def iter_windows(self) -> Iterator[list[int]]:
        for first in range(0, len(self._units), _WINDOW_SIZE):
            yield (np.flatnonzero(~self._done[first : first + _WINDOW_SIZE]) + first + self._units.start).tolist()

    def add_units(self, units: Mapping[int, list[Sample]]) -> None:
        rows = [write_sample(self._root, sample).row for samples in units.values() for sample in samples]
        with self._lock.lock_directory():
            append_rows(self._metadata, rows)

    def flush(self) -> None:
        """Every row is on disk as soon as it is added."""

    def close(self) -> None:
        if self._lock.is_sole_writer():  # otherwise the last shard sorts them
            sort_rows(self._metadata)

    def discard_if_empty(self) -> bool:
        if self._metadata.stat().st_size:
            return False
        self._metadata.unlink()
        for name in ("images", "labels"):
            shutil.rmtree(self._root / name, ignore_errors=True)
        return True


def write_sample(directory: Path, sample: Sample) -> Sample:
    """Write the image and label of `sample`, and return it without their bytes."""
    for name, data in ((sample.row.file_name, sample.image), (sample.row.labels, sample.label)):
        if data:
            path = directory / name
            try:
                write_file(path, data)
            except OSError as error:  # a failed write, unlike a failed open, does not name its file
                raise OSError(error.errno, error.strerror, str(path)) from error
    return Sample(sample.row, b"", b"")


def remove_samples(directory: Path, samples: list[Sample]) -> None:
    for sample in samples:
        for name in (sample.row.file_name, sample.row.labels):
            (directory / name).unlink(missing_ok=True)
