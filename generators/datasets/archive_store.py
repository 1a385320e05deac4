"""A dataset as Parquet or WebDataset files, each of which holds a fixed range of units."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from ...cache import get_cache_directory
from .archives.registry import Archive
from .sample import Sample
from .storage import StoragePath, open_atomically


class _UnitSpool:
    """The units of one file. They arrive in any order, and are buffered on disk to be written in index order."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._file = TemporaryFile(dir=directory)  # noqa: SIM115
        self.extents: dict[int, tuple[int, int]] = {}

    def add_unit(self, unit: int, samples: list[Sample]) -> None:
        self.extents[unit] = self._file.tell(), self._file.write(msgspec.msgpack.encode(samples))

    def iter_samples(self) -> Iterator[Sample]:
        for _, (offset, size) in sorted(self.extents.items()):
            self._file.seek(offset)
            yield from msgspec.msgpack.decode(self._file.read(size), type=list[Sample])

    def close(self) -> None:
        self._file.close()


class ArchiveStore:
    directory: Path | None = None

    def __init__(self, root: StoragePath, units: range, archive: Archive, split: str, units_per_file: int) -> None:
        self._root, self._archive, self._split, self._units_per_file = root, archive, split, units_per_file
        ranges = (units[offset : offset + units_per_file] for offset in range(0, len(units), units_per_file))
        self._files = {file_units.start // units_per_file: file_units for file_units in ranges}
        self._spools: dict[int, _UnitSpool] = {}
        self._writer = ThreadPoolExecutor(1)  # so that workers continue during an upload
        self._pending_write: Future[None] | None = None

    def has_units(self) -> bool:
        return not self._list_file_names().isdisjoint(map(self._get_file_name, self._files))

    def open(self, resume: bool) -> int:
        names = self._list_file_names()
        self._files = {index: units for index, units in self._files.items() if self._get_file_name(index) not in names}
        return sum(map(len, self._files.values()))

    def iter_windows(self) -> Iterator[list[int]]:
        return map(list, self._files.values())

    def add_units(self, units: Mapping[int, list[Sample]]) -> None:
        for unit, samples in units.items():
            file_index = unit // self._units_per_file
            if file_index not in self._spools:
                directory = self._root if isinstance(self._root, Path) else get_cache_directory()
                self._spools[file_index] = _UnitSpool(directory)
            self._spools[file_index].add_unit(unit, samples)
            if len(self._spools[file_index].extents) == len(self._files[file_index]):
                self.flush()
                self._pending_write = self._writer.submit(self._write_archive, file_index, self._spools.pop(file_index))

    def _write_archive(self, file_index: int, spool: _UnitSpool) -> None:
        try:
            if any(True for _ in spool.iter_samples()):  # every variant of an invoice may have been rejected
                with open_atomically(self._root / self._get_file_name(file_index)) as file:
                    self._archive.write_samples(spool.iter_samples(), file)
        finally:
            spool.close()

    def flush(self) -> None:
        if self._pending_write:
            self._pending_write.result()

    def close(self) -> None:
        self._writer.shutdown()
        for spool in self._spools.values():
            spool.close()

    def discard_if_empty(self) -> bool:
        return not any(name.endswith(self._archive.suffix) for name in self._list_file_names())

    def _get_file_name(self, file_index: int) -> str:
        return self._archive.get_file_name(self._split, file_index)

    def _list_file_names(self) -> set[str]:
        return {path.name for path in self._root.iterdir()} if self._root.exists() else set()
