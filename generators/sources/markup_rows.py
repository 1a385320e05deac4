"""Merges a row's parsed markup with its column values."""

import os
import re
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from ...engine.text_spans import Ruby
from .passage_builder import ParsedDocument
from .record import FigureSpec
from .rows import Row

_URL = re.compile(r"[a-zA-Z][\w+.-]+:|[/\\]{2}")  # one letter before a colon is a drive


def apply_markup(row: Row, document: ParsedDocument, directory: Path | None, dropped: Counter[str]) -> Row | None:
    """Return the merged row, or None if it has no text. Figure paths resolve from `directory`; None ignores them."""
    if row.prepared:  # already parsed by `prepare`, so any remaining markup is literal
        return row
    passages, title = document.passages, row.title or document.title
    dropped.update(document.dropped)
    for name, column, parsed in (("title", row.title, document.title), ("author", row.author, document.author)):
        if column and parsed and column != parsed:
            dropped[f"{name} replaced by its column"] += 1
    figures = _resolve_figures(document.figures, directory, dropped) if directory and document.figures else []
    if not passages:
        return None

    first = passages[0]
    is_top_heading = first.role == "heading" and first.level == 1 and len(passages) > 1
    if document.opens_with_title and is_top_heading and title in (None, first.text):
        title, passages = first.text, passages[1:]
        figures = [replace(figure, after_paragraph=max((figure.after_paragraph or 0) - 1, -1)) for figure in figures]
        dropped.update("ruby in the title" for mark in first.marks if isinstance(mark, Ruby))
    author, all_figures = row.author or document.author, (*(row.figures or ()), *figures) or row.figures
    return replace(row, text="", passages=tuple(passages), title=title, author=author, figures=all_figures)


def _resolve_figures(figures: list[FigureSpec], directory: Path, dropped: Counter[str]) -> list[FigureSpec]:
    """Return the figures whose files exist. Documents are often copied without them, so a missing one is no error."""
    from ..figures.files import SUFFIXES

    resolved = []
    for figure in figures:
        path = directory / figure.path.replace("\\", "/")
        if _URL.match(figure.path):
            dropped["picture at a URL"] += 1
        elif path.suffix.lower() not in SUFFIXES:
            dropped["picture in an unknown format"] += 1
        elif not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            dropped["missing picture"] += 1
        else:
            resolved.append(replace(figure, path=str(path)))
    return resolved
