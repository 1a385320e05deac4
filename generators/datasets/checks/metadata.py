"""Dataset-level checks for duplicate pages, missing pages and unlisted files."""

import os
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ....file_io import is_hidden
from ...recipe import Recipe
from ...recipes.validation import convert_settings
from ..manifest import Manifest
from ..output import get_shard_units
from ..parallel_scan import hash_text
from ..reading import DatasetReader, ignore_error
from ..sample import Row

_ID = re.compile(r"([0-9]{8,12})-([0-9]{3,6})")
_MAX_UNIT_PAGES = 10**6


class PageIndex:
    """The ids and file names of the pages, in 32 bytes per page."""

    def __init__(self) -> None:
        self._ids, self._files, self._numbers = array("q"), array("q"), array("q")

    def add(self, row: Row) -> None:
        self._ids.append(hash_text(row.id))
        self._files.extend(hash_text(Path(name).as_posix()) for name in (row.file_name, row.labels))
        if match := _ID.fullmatch(row.id):
            self._numbers.append(int(match[1]) * _MAX_UNIT_PAGES + int(match[2]))

    def merge(self, other: PageIndex) -> None:
        self._ids += other._ids
        self._files += other._files
        self._numbers += other._numbers

    def find_duplicates(self, reader: DatasetReader) -> Iterator[tuple[str, int]]:
        """Yield each duplicate id with its count."""
        ids, counts = np.unique(self._ids, return_counts=True)
        duplicates = dict(zip(ids[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True))
        for row in reader.iter_rows(ignore_error) if duplicates else ():
            if count := duplicates.pop(hash_text(row.id), 0):
                yield row.id, count

    def find_unlisted_files(self, directory: Path) -> Iterator[Path]:
        """Yield the files under `images/` and `labels/` that no row names, except hidden ones."""
        listed = np.append(np.sort(self._files), np.iinfo(np.int64).max)
        for parent, _, names in (entry for top in ("images", "labels") for entry in os.walk(directory / top)):
            for path in (Path(parent, name) for name in sorted(names) if not is_hidden(name)):
                key = hash_text(path.relative_to(directory).as_posix())
                if listed[listed.searchsorted(key)] != key:
                    yield path

    def find_missing_pages(self) -> list[str]:
        """Return the absent ids whose unit has the following page."""
        numbers = np.unique(self._numbers).astype(np.int64)
        missing = np.setdiff1d(numbers[numbers % _MAX_UNIT_PAGES > 0] - 1, numbers).tolist()
        return ["{:08d}-{:03d}".format(*divmod(number, _MAX_UNIT_PAGES)) for number in missing]

    def list_units(self) -> np.ndarray:
        return np.unique(np.array(self._numbers, np.int64) // _MAX_UNIT_PAGES)


def find_shard(units: np.ndarray, manifest: Manifest) -> str | None:
    """Return the `--shard` value that generates exactly `units`, if any. A shard has the whole run's manifest."""
    if not len(units) or units[-1] - units[0] + 1 != len(units):
        return None
    unit_range = range(int(units[0]), int(units[-1]) + 1)
    storage = {name: manifest.recipe[name] for name in ("format", "units_per_file") if name in manifest.recipe}
    recipe = convert_settings(storage, Recipe, "manifest")
    step = 1 if recipe.format == "imagefolder" else recipe.units_per_file
    steps, shard_steps = -(-manifest.units // step), -(-len(unit_range) // step)
    # Shards differ in size by a step at most.
    for count in range(max(steps // (shard_steps + 1), 2), steps // max(shard_steps - 1, 1) + 1):
        shard = f"{min(-(-unit_range.start // step * count // steps), count)}/{count}"
        if get_shard_units(replace(recipe, shard=shard), manifest.units) == unit_range:
            return shard
    return None
