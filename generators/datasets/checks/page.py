"""Runs all checks of one page, ordered so that each can rely on the earlier ones."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from ....engine.labels import Label
from ..sample import Row
from .glyphs import collect_glyphs
from .ink import check_ink_presence, check_ink_shapes
from .labels import check_row_match, check_row_meta, check_structure, check_text
from .quads import check_field_positions, check_quad_positions, check_quad_shapes


def check_page(row: Row, label: Label, image: Image.Image) -> Iterator[tuple[str, str]]:
    """Yield the kind and message of each issue."""
    yield from _tag_issues("row", check_row_match(row, label, image.size), check_row_meta(row, label))
    if issues := _tag_issues("label", check_structure(label)):
        yield from issues
        return
    yield from _tag_issues("label", check_text(label))
    glyphs = collect_glyphs(label)
    if issues := _tag_issues("quads", check_quad_shapes(label, glyphs)):
        yield from issues
        return
    yield from _tag_issues("quads", check_quad_positions(label, glyphs), check_field_positions(label, glyphs))
    if image.size == (label.width, label.height):
        grey = np.asarray(image.convert("L"))
        yield from _tag_issues("ink", check_ink_shapes(grey, glyphs, label), check_ink_presence(grey, glyphs))


def _tag_issues(kind: str, *checks: Iterator[str]) -> list[tuple[str, str]]:
    return [(kind, message) for check in checks for message in check]
