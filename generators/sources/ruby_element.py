"""Converts an HTML <ruby> element to marks."""

import re
from collections import Counter, deque

from ...engine.text_spans import Ruby
from .passage_builder import PassageBuilder

_PARENTHESES = re.compile(r"[\s()（）《》〈〉［］〔〕【】\[\]]*")


class RubyElement:
    """Pairs bases with readings, whether they alternate or all the <rb> come first."""

    def __init__(self, builder: PassageBuilder, dropped: Counter[str]) -> None:
        self._builder = builder
        self._dropped = dropped
        self._base_start = builder.size
        self._bases: deque[tuple[int, int]] = deque()
        self._pairs: list[tuple[int, int, list[str]]] = []
        self._unpaired: list[tuple[str, list[str]]] = []  # the tag and the text of each <rp>, and <rt> with no base
        self._annotation: list[str] | None = None  # buffer of the open <rt> or <rp>

    def start_child(self, tag: str) -> None:
        self.end_child()
        if tag != "rb":
            self._annotation = []
            if tag == "rt" and self._bases:
                self._pairs.append((*self._bases.popleft(), self._annotation))
            else:
                self._unpaired.append((tag, self._annotation))

    def end_child(self) -> None:
        self._annotation = None
        base = self._builder.get_text(self._base_start)
        if base.strip():
            self._bases.append((self._builder.size - len(base.lstrip()), self._base_start + len(base.rstrip())))
        self._base_start = self._builder.size

    def capture_text(self, text: str) -> bool:
        if self._annotation is not None:
            self._annotation.append(text)
        return self._annotation is not None

    def build_marks(self) -> list[Ruby]:
        for tag, parts in self._unpaired:
            if not _PARENTHESES.fullmatch("".join(parts)):
                self._dropped["<rt> without a base" if tag == "rt" else "text in <rp>"] += 1
        rubies = [Ruby(start, stop, (" ".join("".join(parts).split()),)) for start, stop, parts in self._pairs]
        rubies = [ruby for ruby in rubies if ruby.readings[0]]
        if len(rubies) > 1 and rubies[-1].stop - rubies[0].start == len(rubies):  # a reading for each character
            return [Ruby(rubies[0].start, rubies[-1].stop, tuple(ruby.readings[0] for ruby in rubies))]
        return rubies
