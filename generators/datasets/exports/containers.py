"""Kumihan's native formats, for packing a directory, unpacking archives or splitting either."""

from collections.abc import Iterator
from itertools import chain, islice

import msgspec

from ..archives.registry import get_archive
from ..sample import METADATA, Sample
from ..storage import write_file
from .exporter import ExportPage, Target, create_file, to_json, write_lines


def get_sample(page: ExportPage, target: Target) -> Sample:
    return page.sample


def write_archives(format: str, samples: Iterator[Sample], target: Target) -> None:
    archive = get_archive(format, target.image_suffix)
    for index, first in enumerate(samples):
        with create_file(target.root / archive.get_file_name(target.split, index)) as file:
            archive.write_samples(chain([first], islice(samples, target.options.pages_per_file - 1)), file)


def unpack_page(page: ExportPage, target: Target) -> bytes:
    labels = f"labels/{page.subdirectory}/{page.stem}.json"
    write_file(target.directory / labels, page.sample.label)
    return to_json(msgspec.structs.replace(page.sample.row, file_name=page.copy_image(target.directory), labels=labels))


def write_metadata(rows: Iterator[bytes], target: Target) -> None:
    write_lines(target.directory / METADATA, rows)
