"""Archive formats, by name."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from ....engine.encoding import SUFFIXES
from ....engine.enums import ImageFormat
from ..sample import ARCHIVE_SUFFIXES, Sample, choose_image_format
from . import parquet, webdataset


class Archive(NamedTuple):
    """Writing streams, never seeks, keeps each image's bytes, and gives the same file every time."""

    suffix: str
    write_samples: Callable[[Iterable[Sample], BinaryIO], None]
    iter_spans: Callable[[BinaryIO], Iterator[range]]  # divides a file into spans of a few pages
    read_samples: Callable[[BinaryIO, range], Iterator[Sample]]

    def get_file_name(self, split: str, index: int) -> str:
        return f"{split}-{index:06d}{self.suffix}"


ARCHIVES = {
    format: Archive(ARCHIVE_SUFFIXES[format], module.write_samples, module.iter_spans, module.read_samples)
    for format, module in {"parquet": parquet, "webdataset": webdataset}.items()
}


def get_archive(format: str, image_suffix: str) -> Archive:
    """`image_suffix` is that of every image in a WebDataset shard. Parquet has no use for it."""
    archive = ARCHIVES[format]
    if format == "webdataset":
        return archive._replace(write_samples=partial(webdataset.write_samples, image_suffix=image_suffix))
    return archive


def get_image_suffix(image_format: ImageFormat | None, noise: object) -> str:
    """Return the suffix of a run's images, which is `MIXED_SUFFIX` if their formats may differ."""
    return SUFFIXES[choose_image_format(image_format, noise)]
