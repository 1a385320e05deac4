"""A stored page and its file names, in any dataset format."""

from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from ...engine.encoding import SUFFIXES, encode_image
from ...engine.enums import ImageFormat
from ...engine.rendered import RenderedPage
from ...errors import KumihanError

METADATA = "metadata.jsonl"
ARCHIVE_SUFFIXES = {"parquet": ".parquet", "webdataset": ".tar"}
UNITS_PER_DIRECTORY = 1000
PAGES_PER_SPAN = 8  # what one worker reads at a time


class Row(msgspec.Struct, frozen=True):
    """One page in `metadata.jsonl`. `file_name` and `labels` are relative to the dataset directory."""

    file_name: str
    labels: str
    id: str
    source_ids: list[str]
    text: str
    is_vertical: bool
    num_columns: int
    noise_type: str


class Sample(NamedTuple):
    row: Row
    image: bytes  # in the format that `row.file_name` ends in
    label: bytes  # JSON


def choose_image_format(image_format: ImageFormat | None, noise: object) -> ImageFormat:
    return image_format if image_format in SUFFIXES else "png" if noise == "none" else "jpeg"


def encode_sample(unit: int, page: RenderedPage, image_format: ImageFormat | None) -> Sample:
    noise, style = page.meta["noise"]["profile"], page.meta["style"]
    image_format = choose_image_format(image_format, noise)
    row = Row(
        file_name=f"images/{get_subdirectory(unit)}/{page.id}{SUFFIXES[image_format]}",
        labels=f"labels/{get_subdirectory(unit)}/{page.id}.json",
        id=page.id,
        source_ids=page.meta["source_ids"],
        text=page.text,
        is_vertical=style["direction"] == "vertical",
        num_columns=style["columns"],
        noise_type=noise,
    )
    return Sample(row, encode_image(page.raster, image_format), page.label_json())


def get_subdirectory(unit: int) -> str:
    return f"{unit // UNITS_PER_DIRECTORY:05d}"


def get_file_stem(row: Row) -> str:
    """An id in an edited dataset is untrusted, so it is escaped and never becomes a path. Generated ids are unchanged.

    Dots are escaped too, since WebDataset ends a key at the first one.
    """
    return quote(row.id, safe="").replace(".", "%2E") or "%"


def get_image_name(row: Row) -> str:
    return get_file_stem(row) + quote(PurePosixPath(row.file_name).suffix.lower())


def decode_json[T](data: bytes, kind: type[T], location: object) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise KumihanError(f"{location}: not a valid {kind.__name__.lower()}: {error}") from error
