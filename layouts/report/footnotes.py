"""Footnotes: the matching of a source's notes to their marks, and their attachment to paragraphs and tables."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ...engine.boxes.node import BoundNode
from ...engine.clusters import split_visible_clusters
from ...engine.document import Footnote, Paragraph
from ...engine.flow import Item
from ..api import Table
from ..passages import Passage

_NOTE_MARK = re.compile(r"※\d+")
_MAX_NOTE_CHARACTERS = 600  # for one passage, which leaves most of a page for text
_LINE_OVERHEAD = 40  # characters added to each note for the rest of its last line


def attach_footnote(anchor: Item, note: Iterable[Item], text_before: str) -> Item:
    """Return `anchor` with a footnote. `text_before` is its text up to the mark."""
    paragraphs = (paragraph for paragraph in note if isinstance(paragraph, Paragraph))
    compact = tuple(replace(p, style=replace(p.style, line_height=1.5), new_page=False) for p in paragraphs)
    if isinstance(anchor, Paragraph):
        return replace(anchor, notes=(*anchor.notes, Footnote(len(split_visible_clusters(text_before)), compact)))
    assert isinstance(anchor, BoundNode) and isinstance(anchor.node, Table)
    table = anchor.node
    return anchor._replace(node=replace(table, notes=(*table.notes, Footnote(text_before.count("\n"), compact))))


def find_note_references(passages: Sequence[Passage]) -> dict[int, list[tuple[int, range]]]:
    """Map each passage index to the offset of each of its marks and the passage indices of that mark's note.

    A note without a mark stays in the text. So do all notes, if those of one passage are too long for a page.
    """
    spans: dict[str, range] = {}
    label = None
    for index, passage in enumerate(passages):
        if passage.role != "footnote":
            label = None
        elif match := _NOTE_MARK.match(passage.text):
            label = None if match[0] in spans else match[0]
        if label:
            spans[label] = range(spans[label].start if label in spans else index, index + 1)
    references: dict[int, list[tuple[int, range]]] = {}
    for index, passage in enumerate(passages if spans else ()):
        budget = _MAX_NOTE_CHARACTERS
        for mark in _NOTE_MARK.finditer(passage.text) if passage.role != "footnote" else ():
            # A digit of the text may follow the mark.
            label = next((mark[0][:stop] for stop in range(len(mark[0]), 1, -1) if mark[0][:stop] in spans), None)
            if label:
                budget -= sum(len(passages[note_index].text) + _LINE_OVERHEAD for note_index in spans[label])
                references.setdefault(index, []).append((mark.start(), spans.pop(label)))
        if budget < 0:
            return {}
    return references
