"""The passage buffer and the result type of the markup parsers."""

import io
from collections import Counter

from msgspec import Struct, field
from msgspec.structs import replace

from ...engine.text_spans import Emphasis, EmphasisKind, Mark
from ...layouts.passages import Passage
from .paragraphs import is_blank, trim_line
from .record import FigureSpec


class ParsedDocument(Struct):
    """The result of parsing a text's markup."""

    passages: list[Passage] = field(default_factory=list)
    title: str | None = None
    author: str | None = None
    figures: list[FigureSpec] = field(default_factory=list)  # paths are not yet resolved
    dropped: Counter[str] = field(default_factory=Counter)  # omitted markup, by kind
    opens_with_title: bool = False  # a top-level heading at the start is the title, not a chapter

    def add_figure(self, path: str, caption: str | None, after_next: bool) -> None:
        """Add a figure after the last passage or, with `after_next`, after the passage in progress."""
        self.figures.append(FigureSpec(path, caption, len(self.passages) - 1 + after_next))


class PassageBuilder:
    """The text and marks of the passage in progress. An unclosed emphasis continues into the next passage."""

    def __init__(self) -> None:
        self.size = 0
        self.marks: list[Mark] = []
        self.open_emphases: dict[EmphasisKind, int] = {}
        self._text = io.StringIO(newline="")

    def write(self, text: str) -> None:
        self._text.seek(self.size)
        self.size += self._text.write(text)

    def get_text(self, start: int) -> str:
        self._text.seek(max(start, 0))
        return self._text.read()

    def open_emphasis(self, kind: EmphasisKind) -> None:
        self.open_emphases.setdefault(kind, self.size)

    def close_emphasis(self, kind: EmphasisKind) -> None:
        if kind in self.open_emphases:
            self.marks.append(Emphasis(self.open_emphases.pop(kind), self.size, kind))

    def flush(self) -> tuple[str, tuple[Mark, ...]]:
        """Return the trimmed text (empty if blank) and its sorted marks, and reset the builder."""
        raw = self.get_text(0)
        marks = self.marks + [Emphasis(start, self.size, kind) for kind, start in self.open_emphases.items()]
        self.size, self.marks, self.open_emphases = 0, [], dict.fromkeys(self.open_emphases, 0)
        self._text.truncate(0)
        if is_blank(raw):
            return "", ()
        text = trim_line(raw)
        shift = len(raw.rstrip()) - len(text)
        kept = []
        for mark in marks:
            span = raw[mark.start : mark.stop]
            start, stop = mark.stop - len(span.lstrip()) - shift, mark.start + len(span.rstrip()) - shift
            if start < stop:
                kept.append(mark if (start, stop) == (mark.start, mark.stop) else replace(mark, start=start, stop=stop))
        return text, tuple(sorted(dict.fromkeys(kept), key=lambda mark: mark.start))
