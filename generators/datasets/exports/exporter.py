"""The exporter interface, and helpers that the formats share."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

import msgspec
import numpy as np

from ....engine.encoding import SUFFIXES, encode_image
from ....engine.labels import Block, Label, Line
from ....engine.raster import Raster
from ..crops import crop_lines
from ..reading import decode_image, open_image
from ..sample import Sample, get_file_stem, get_image_name
from ..storage import StoragePath, make_directory, write_file
from .options import Options

_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_SUBDIRECTORY_LENGTH = 5  # leading characters of a page id, shared by 1,000 units

to_json = msgspec.json.encode


class UnsupportedPageError(Exception):
    """The format cannot represent this page. The message ends the sentence "Left out 3 pages that ..."."""


class Crop(NamedTuple):
    name: str
    image: bytes
    text: str


class ExportPage(NamedTuple):
    sample: Sample
    label: Label

    @property
    def stem(self) -> str:
        return get_file_stem(self.sample.row)

    @property
    def image_name(self) -> str:
        return get_image_name(self.sample.row)

    @property
    def subdirectory(self) -> str:
        """The subdirectory for formats that reference files by path, which bounds the size of a directory."""
        return self.stem[:_SUBDIRECTORY_LENGTH]

    @property
    def language(self) -> str | None:
        return "ja" if _KANA.search(self.label.text) else None

    def list_lines(self) -> list[tuple[Block, Line]]:
        """Return the non-blank lines in reading order."""
        return [(block, line) for block in self.label.blocks for line in block.lines if line.text.strip()]

    def list_reading_order(self) -> list[int]:
        """Return the block ids. Ruby is not transcribed, and a table is represented by its cells."""
        return [block.id for block in self.label.blocks if block.kind not in ("ruby", "table")]

    def crop_lines(self) -> list[Crop]:
        """Return the line crops, as PNG if the page is PNG and otherwise as JPEG."""
        kind = "png" if self._is_png() else "jpeg"
        return [
            Crop(f"{self.stem}-{index:04d}{SUFFIXES[kind]}", encode_image(Raster(crop.image), kind), crop.text)
            for index, crop in enumerate(crop_lines(self._decode_pixels(), self.label.blocks))
        ]

    def encode_png(self) -> bytes:
        return self.sample.image if self._is_png() else encode_image(Raster(self._decode_pixels()), "png")

    def _is_png(self) -> bool:
        return open_image(self.sample.image, self.sample.row.file_name).format == "PNG"

    def _decode_pixels(self) -> np.ndarray:
        return np.asarray(decode_image(self.sample.image, self.sample.row.file_name, "RGB"))

    def copy_image(self, directory: StoragePath) -> str:
        """Write the image under `directory`, and return its relative path."""
        name = f"images/{self.subdirectory}/{self.image_name}"
        write_file(directory / name, self.sample.image)
        return name


class Target(NamedTuple):
    """The destination of one split. Some formats name their files after `split`, and the others use `directory`."""

    root: StoragePath
    split: str
    is_only_split: bool
    options: Options
    image_suffix: str  # of every image in a WebDataset shard

    @property
    def directory(self) -> StoragePath:
        return self.root if self.is_only_split else self.root / self.split


def _drain_entries(entries: Iterator[Any], target: Target) -> None:
    deque(entries, maxlen=0)


class Exporter(NamedTuple):
    """`convert_page` runs in a worker, writes the per-page files, and returns the page's entry for the shared files.

    `write_entries` receives the entries of one split as an ordered stream.
    """

    convert_page: Callable[[ExportPage, Target], Any]
    write_entries: Callable[[Iterator[Any], Target], None] = _drain_entries
    in_parallel: bool = True


@contextmanager
def create_file(path: StoragePath) -> Iterator[BinaryIO]:
    make_directory(path.parent)
    with path.open("wb") as file:
        yield cast(BinaryIO, file)


def write_lines(path: StoragePath, lines: Iterable[bytes]) -> None:
    with create_file(path) as file:
        file.writelines(line + b"\n" for line in lines)


def write_joined(file: BinaryIO, items: Iterable[bytes]) -> None:
    """Write the members of a JSON array or object, one per line."""
    for index, item in enumerate(items):
        file.write(b",\n" + item if index else item)
