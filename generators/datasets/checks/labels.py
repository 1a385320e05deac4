"""Consistency checks within a label, and between a label and its row. Each yields issue messages."""

from collections import Counter
from collections.abc import Iterator

from ....engine.labels import Label
from ..sample import Row

_RUBY_MARKS = "《》"


def check_row_match(row: Row, label: Label, image_size: tuple[int, int]) -> Iterator[str]:
    if label.id != row.id:
        yield f"this is the label of {label.id!r}, and its row is {row.id!r}"
    elif label.text != row.text:
        yield "its text is not the text of its row"
    if (label.width, label.height) != image_size:
        yield f"it is for an image of {label.width} x {label.height} px, not {image_size[0]} x {image_size[1]}"


def check_row_meta(row: Row, label: Label) -> Iterator[str]:
    """Check the `meta` values that the row duplicates, which users filter and split by."""
    style, noise = (get_meta_table(label, name) for name in ("style", "noise"))
    repeated = {
        "source_ids": label.meta.get("source_ids"),
        "is_vertical": style["direction"] == "vertical" if "direction" in style else None,
        "num_columns": style.get("columns"),
        "noise_type": noise.get("profile"),
    }
    for name, value in repeated.items():
        if value is not None and value != getattr(row, name):
            yield f"its row has {name} {getattr(row, name)!r}, and its meta says {value!r}"


def get_meta_table(label: Label, name: str) -> dict:
    """Return `meta[name]`, or an empty dictionary if it has another type: the schema does not constrain `meta`."""
    table = label.meta.get(name)
    return table if isinstance(table, dict) else {}


def check_structure(label: Label) -> Iterator[str]:
    """Check the invariants that all other checks and exports depend on."""
    for index, block in enumerate(label.blocks):
        if block.id != index:
            yield f"block {block.id} is at index {index} of the reading order"
        if block.parent is not None and (block.parent == index or block.parent >= len(label.blocks)):
            yield f"block {block.id} has no parent {block.parent}"
        for line_index, line in enumerate(block.lines):
            if not line.chars or len(line.chars) != len(line.char_quads):
                counts = f"{len(line.chars)} characters and {len(line.char_quads)} quads"
                yield f"block {block.id}, line {line_index} has {counts}"
            elif "".join(line.chars) != line.text:
                yield f"block {block.id}, line {line_index}: its characters do not join to its text"


def check_text(label: Label) -> Iterator[str]:
    with_ruby = bool(label.meta.get("ruby_in_text"))
    drawn, text = Counter[str](), _remove_spaces(label.text)
    for block in label.blocks:
        if block.text != "".join(line.text for line in block.lines):
            yield f"block {block.id}: its lines do not join to its text"
        parent = None if block.parent is None else label.blocks[block.parent]
        if block.base and parent and not block.base[0] < block.base[1] <= len(parent.text):
            yield f"block {block.id}: its base is not in its parent's text"
        if block.kind != "ruby":
            drawn.update(block_text := _remove_spaces(block.text))
            if not with_ruby and block_text not in text:
                yield f"block {block.id}: its text is not in the page's"
        elif with_ruby:
            drawn.update(_remove_spaces(block.text) + _RUBY_MARKS)
    written = Counter(text)
    if extra := written - drawn:
        yield f"the page's text has {extra.total()} characters that are in no block, such as {next(iter(extra))!r}"
    if with_ruby and (missing := drawn - written):
        yield f"the page's text lacks {missing.total()} characters of its blocks, such as {next(iter(missing))!r}"


def _remove_spaces(text: str) -> str:
    return "".join(text.split())
