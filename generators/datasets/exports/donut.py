"""Donut: a page's `gt_parse` is its invoice record, or else its fields, or else its text."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ....engine.labels import Label
from ..sample import METADATA
from .exporter import ExportPage, Target, to_json, write_lines


def convert_page(page: ExportPage, target: Target) -> bytes:
    label = page.label
    parse = _convert_integral_floats(msgspec.to_builtins(label.record)) if label.record else _group_fields(label)
    parse = parse or {"text_sequence": label.text}
    truth = to_json({"gt_parse": parse}).decode()  # a string, as one column cannot hold records of several shapes
    return to_json({"file_name": page.copy_image(target.root / target.split), "ground_truth": truth})


def _group_fields(label: Label) -> dict[str, str | list[str]]:
    texts: dict[str, list[str]] = {}
    for field in label.fields or ():
        texts.setdefault(field.name, []).append(field.text)
    return {name: values if len(values) > 1 else values[0] for name, values in texts.items()}


def _convert_integral_floats(value: Any) -> Any:
    """Convert floats such as 500.0 to integers: Donut learns each value as text, and the page shows 500."""
    if isinstance(value, dict):
        return {name: _convert_integral_floats(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_convert_integral_floats, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def write_metadata(rows: Iterator[bytes], target: Target) -> None:
    write_lines(target.root / target.split / METADATA, rows)
