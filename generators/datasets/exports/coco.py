"""COCO: a box and a polygon for each block, line or character. `text` and `direction` are extension keys."""

import shutil
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import NamedTuple, get_args

from ....engine.labels import Block, BlockKind
from .exporter import ExportPage, Target, create_file, to_json, write_joined
from .options import Level
from .shapes import Quad, to_points

_CATEGORIES: dict[Level, tuple[str, ...]] = {"block": get_args(BlockKind), "line": ("line",), "char": ("char",)}


class _Entry(NamedTuple):
    """Encoded JSON objects without their ids, which depend on the preceding pages."""

    image: bytes
    annotations: list[bytes]


def convert_page(page: ExportPage, target: Target) -> _Entry:
    label, level = page.label, target.options.level
    image = {"file_name": page.copy_image(target.directory), "width": label.width, "height": label.height}
    return _Entry(to_json(image), [_encode_annotation(level, *item) for item in _iter_items(page, level)])


def _iter_items(page: ExportPage, level: Level) -> Iterator[tuple[Block, str, Quad]]:
    if level == "block":
        return ((block, block.text, block.quad) for block in page.label.blocks)
    if level == "line":
        return ((block, line.text, line.quad) for block, line in page.list_lines())
    pairs = ((block, zip(line.chars, line.char_quads, strict=True)) for block, line in page.list_lines())
    return ((block, char, quad) for block, chars in pairs for char, quad in chars if not char.isspace())


def _encode_annotation(level: Level, block: Block, text: str, quad: Quad) -> bytes:
    xs, ys = quad[0::2], quad[1::2]
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = to_points(quad)
    annotation = {
        "category_id": _CATEGORIES[level].index(block.kind if level == "block" else level) + 1,
        "bbox": [min(xs), min(ys), round(max(xs) - min(xs), 2), round(max(ys) - min(ys), 2)],
        "area": round(abs((cx - ax) * (dy - by) - (dx - bx) * (cy - ay)) / 2, 2),
        "iscrowd": 0,
        "segmentation": [quad],
        "text": text,
        "direction": block.direction,
    }
    return to_json(annotation)


def write_annotations(entries: Iterator[_Entry], target: Target) -> None:
    names = _CATEGORIES[target.options.level]
    categories = [{"id": index, "name": name, "supercategory": "page"} for index, name in enumerate(names, 1)]
    with create_file(target.directory / "annotations.json") as file, TemporaryFile(dir=str(target.directory)) as images:

        def iter_annotations() -> Iterator[bytes]:
            for index, entry in enumerate(entries, 1):
                images.write(b",\n" * (index > 1) + b'{"id":%d,' % index + entry.image[1:])
                yield from (b'"image_id":%d,' % index + annotation[1:] for annotation in entry.annotations)

        file.write(b'{"info":{},"licenses":[],"categories":' + to_json(categories) + b',\n"annotations":[\n')
        write_joined(file, (b'{"id":%d,' % index + rest for index, rest in enumerate(iter_annotations(), 1)))
        file.write(b'],\n"images":[\n')
        images.seek(0)
        shutil.copyfileobj(images, file)
        file.write(b"]}\n")
