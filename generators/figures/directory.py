"""The directory of user pictures that `--figures DIR` names."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import KumihanError, format_suggestion
from ...file_io import is_hidden
from ..row_limit import BadRowLimit
from ..skips import Skip
from .files import SUFFIXES, FilePicture, find_damage, open_picture

# Before the first page, evenly spaced samples are checked. Decoding every picture could take hours.
HEADER_SAMPLE_SIZE = 2000
PIXEL_SAMPLE_SIZE = 8
MAX_ATTEMPTS = 100


class PictureDirectory:
    """All pictures in a directory and its subdirectories, except hidden ones."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory)
        if not self.directory.is_dir():
            raise KumihanError(
                f"{directory}: no such picture directory{format_suggestion(str(directory), ('drawn', 'none'))}"
            )
        self._name = self.directory.resolve().name
        self.names: list[str] = []
        self.other_files: list[Skip] = []
        paths = {path.relative_to(self.directory).as_posix(): path for path in self.directory.rglob("*")}
        for name, path in sorted(paths.items()):
            if is_hidden(name) or path.is_dir():
                continue
            if path.suffix.lower() in SUFFIXES and path.is_file():
                self.names.append(name)
            else:
                self.other_files.append(Skip("file", f"{self._name}/{name}", None, "not a file of a picture format"))
        if not self.names:
            raise KumihanError(f"{directory}: the directory contains no pictures ({', '.join(SUFFIXES)})")

    def check_samples(self, limit: BadRowLimit) -> None:
        """Raise if most of a sample is damaged, or if more pictures are damaged than an absolute `limit` allows."""
        for size, decode in ((HEADER_SAMPLE_SIZE, False), (PIXEL_SAMPLE_SIZE, True)):
            sample = self.names[:: -(-len(self.names) // size)]
            causes = {name: cause for name in sample if (cause := find_damage(self.directory / name, decode=decode))}
            is_significant = 2 * len(causes) > len(sample) or limit.is_absolute
            if len(causes) == len(self.names) or (is_significant and limit.is_exceeded(len(causes), len(sample))):
                name, cause = next(iter(causes.items()))
                counts = f"{len(causes):,} of {len(sample):,} pictures checked are damaged"
                raise KumihanError(f"{self.directory / name}: {cause} ({counts})")

    def sample_picture(self, rng: np.random.Generator, report: Callable[[Skip], None]) -> FilePicture:
        """Return a random picture, cropped to an aspect from 3:7 to 7:3. A damaged one is reported and replaced."""
        for _ in range(MAX_ATTEMPTS):
            name = self.names[rng.integers(len(self.names))]
            if cause := find_damage(self.directory / name):
                report(Skip("picture", f"{self._name}/{name}", None, cause))
                continue
            picture = open_picture(self.directory / name)
            return replace(picture, source=name, aspect=min(max(picture.aspect, 3 / 7), 7 / 3))
        raise KumihanError(f"{self._name}: {MAX_ATTEMPTS} pictures in a row were damaged")


def open_picture_directory(figures: str | None, max_bad_rows: str | int) -> PictureDirectory | None:
    """Return the directory that a recipe's `figures` names, if it names one, after checking a sample of it."""
    if figures in (None, "none", "drawn"):
        return None
    directory = PictureDirectory(figures)
    directory.check_samples(BadRowLimit.parse(max_bad_rows))
    return directory
