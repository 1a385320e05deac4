"""FUNSD, for pages with fields. A field is an `answer`, with its name in the extension key `field`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ....engine.labels import Line
from ..storage import write_file
from .exporter import ExportPage, Target, UnsupportedPageError, to_json
from .form_entities import Entity, extract_entities
from .shapes import get_bbox, slice_line


def convert_page(page: ExportPage, target: Target) -> None:
    if page.label.fields is None:
        raise UnsupportedPageError("have no fields")
    entities = extract_entities(page.label)
    ids = {entity: index for index, entity in enumerate(entities)}
    links = [(ids[entity.question], ids[entity]) for entity in entities if entity.question]
    form = [_build_entry(entity, index, [link for link in links if index in link]) for entity, index in ids.items()]
    write_file(target.directory / "annotations" / f"{page.stem}.json", to_json({"form": form}))
    # Loaders find an image by replacing .json with .png.
    write_file(target.directory / "images" / f"{page.stem}.png", page.encode_png())


def _build_entry(entity: Entity, index: int, links: list[tuple[int, int]]) -> dict[str, Any]:
    kind = "question" if links else "header" if entity.block.kind in ("title", "heading") else "other"
    words = (word for part in entity.parts for word in _split_at_spaces(part))
    return {
        "id": index,
        "text": entity.text,
        "box": get_bbox([value for part in entity.parts for value in part.quad]),
        "label": "answer" if entity.field else kind,
        "linking": links,
        "words": [{"text": word.text, "box": get_bbox(word.quad)} for word in words],
    } | ({"field": entity.field} if entity.field else {})


def _split_at_spaces(line: Line) -> Iterator[Line]:
    runs = groupby(range(len(line.chars)), lambda index: line.chars[index].isspace())
    return (slice_line(line, list(indices)) for is_space, indices in runs if not is_space)
