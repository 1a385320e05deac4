"""docTR: `images/`, and a `labels.json` that maps each image's name to its label."""

import hashlib
from collections.abc import Iterator

from ..storage import write_file
from .exporter import ExportPage, Target, UnsupportedPageError, create_file, to_json, write_joined
from .shapes import to_points


def convert_detection(page: ExportPage, target: Target) -> bytes:
    label = {
        "img_dimensions": [page.label.height, page.label.width],
        "img_hash": hashlib.sha256(page.sample.image).hexdigest(),
        "polygons": [to_points(line.quad) for _, line in page.list_lines()],
    }
    if not label["polygons"]:
        raise UnsupportedPageError("have no text, which docTR cannot load")
    write_file(target.directory / "images" / page.image_name, page.sample.image)
    return to_json({page.image_name: label})[1:-1]


def convert_recognition(page: ExportPage, target: Target) -> bytes:
    crops = page.crop_lines()
    for crop in crops:
        write_file(target.directory / "images" / crop.name, crop.image)
    return to_json({crop.name: crop.text for crop in crops})[1:-1]


def write_labels(members: Iterator[bytes], target: Target) -> None:
    with create_file(target.directory / "labels.json") as file:
        file.write(b"{")
        write_joined(file, filter(None, members))
        file.write(b"}\n")
