"""Converts HTML events to passages. Tags may be unbalanced: an unclosed element ends with its block."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from ...engine.text_spans import Emphasis, EmphasisKind, Mark
from ...layouts.passages import Cell, Passage
from ...layouts.titles import estimate_em_length
from .html_tokeniser import END_OF_BLOCK, Dropped, EndTag, Event, StartTag, filter_hidden
from .nesting import BULLET, MAX_INDENT, Container, parse_int_attribute
from .paragraphs import INDENT, JAPANESE, get_line_separator
from .passage_builder import ParsedDocument, PassageBuilder
from .ruby_element import RubyElement
from .table_grid import build_table

CODE_INDENT = 1  # em

_EMPHASES: dict[str, EmphasisKind] = {"strong": "bold", "b": "bold", "em": "dots", "i": "dots", "u": "side-line"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CONTAINERS = {"blockquote", "ul", "ol", "li", "footnote"}
_BLOCKS = {"p", "div", "hr", "pre", "center", "section", "details", "summary", "figure", "figcaption", "dt", "dd"}
_BLOCKS |= {"caption", *_HEADINGS, *_CONTAINERS}
_TABLE = {"table", "tr", "th", "td"}
_TEXT_ONLY = {"a", "code", "span", "thead", "tbody", "tfoot"}  # tags that add no formatting
_ALIGNMENTS = {"left": "start", "center": "centre", "right": "end"}

_WRAP = re.compile(r"(?:(?<![ \t])[ \t]++)?[\n\r\v\f\x1c-\x1e\x85\u2028\u2029][ \t\n]*+")


class DocumentBuilder:
    def __init__(self) -> None:
        self.document = ParsedDocument(opens_with_title=True)
        self._builder = PassageBuilder()
        self._containers = [Container()]
        self._open_counts: Counter[str] = Counter()  # containers by tag, emphases by kind, "pre" and "table"
        self._fields: dict[str, Any] = {}  # `Passage` fields of the current passage
        self._marker = ""  # bullet, number or footnote marker to prefix to the next passage
        self._wrapped = False  # a source line break is pending
        self._ruby: RubyElement | None = None
        self._rows: list[list[Cell]] = []
        self._cell: Cell | None = None

    def build_document(self, events: Iterable[Event]) -> ParsedDocument:
        for event in filter_hidden(events):
            match event:
                case StartTag(tag, attributes):
                    self._start_element(tag, attributes)
                case EndTag(tag):
                    self._end_element(tag)
                case Dropped(kind):
                    self.document.dropped[kind] += 1
                case _:
                    self._add_text(event)
        self._end_table()
        return self.document

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _EMPHASES:
            self._open_counts[_EMPHASES[tag]] += 1
            self._builder.open_emphasis(_EMPHASES[tag])
        elif tag == "ruby":
            self._end_ruby()
            self._ruby = RubyElement(self._builder, self.document.dropped)
        elif self._ruby and tag in ("rb", "rt", "rp"):
            self._ruby.start_child(tag)
        elif tag == "img":
            caption = " ".join(attributes.get("alt", "").split())
            self.document.add_figure(unquote(attributes.get("src", "")), caption or None, self._builder.size > 0)
        elif tag in _TABLE:
            self._start_in_table(tag, attributes)
        elif tag == "br" or (self._cell and tag in _BLOCKS):
            self._break_line()
        elif tag in _BLOCKS:
            self._start_block(tag, attributes)
        elif tag not in _TEXT_ONLY:
            self.document.dropped[f"<{tag[:20]}>"] += 1

    def _end_element(self, tag: str) -> None:
        if (kind := _EMPHASES.get(tag)) and self._open_counts[kind]:
            self._open_counts[kind] -= 1
            if not self._open_counts[kind]:
                self._builder.close_emphasis(kind)
        elif tag == "ruby":
            self._end_ruby()
        elif self._ruby and tag in ("rb", "rt", "rp"):
            self._ruby.end_child()
        elif tag in _TABLE:
            self._end_in_table(tag)
        elif (tag in _BLOCKS or tag == END_OF_BLOCK.tag) and not self._cell:
            self._end_block(tag)

    def _add_text(self, text: str) -> None:
        if self._ruby and self._ruby.capture_text(text):
            return
        if self._open_counts["pre"]:
            return self._write_code(text)
        if self._ruby:
            text = re.sub("^ | $", "\n", text)  # spaces around ruby tags are source formatting
        for index, line in enumerate(_WRAP.split(text)):
            self._wrapped |= index > 0
            if line:
                self._write_text(line.replace("\t", " "))

    def _write_text(self, text: str) -> None:
        if self._wrapped and self._builder.size:
            if text.startswith(INDENT) and not self._cell:  # an ideographic space starts a paragraph
                self._end_passage()
            elif not (before := self._builder.get_text(self._builder.size - 8)).endswith(" "):
                self._builder.write(get_line_separator(before, text))
        self._wrapped = False
        self._builder.write(text)

    def _write_code(self, text: str) -> None:
        for line in text.expandtabs(4).splitlines(keepends=True):
            code = line.lstrip(" ") if not self._builder.size else line
            if not self._builder.size:
                indent = self._containers[-1].indent + CODE_INDENT + (len(line) - len(code)) / 2
                self._fields = {"indent": min(indent, MAX_INDENT), "first_indent": 0}
            self._builder.write(content := "".join(code.splitlines()))
            if content != code:
                self._break_line()

    def _break_line(self) -> None:
        if self._cell or "level" in self._fields:  # cells and headings are never split
            last = self._builder.get_text(self._builder.size - 1)
            self._builder.write("" if not last.strip() else INDENT if JAPANESE.match(last) else " ")
        elif self._builder.size:
            self._end_passage()
            self._fields["first_indent"] = 0

    def _start_block(self, tag: str, attributes: dict[str, str]) -> None:
        self._end_block("li" if tag == self._containers[-1].tag == "li" else "")
        if tag in _HEADINGS:
            self._fields = {"role": "heading", "level": _HEADINGS[tag]}
        elif tag == "pre":
            self._open_counts["pre"] = 1
        elif tag in _CONTAINERS:
            self._containers.append(self._containers[-1].open_child(tag, attributes))
            if marker := self._containers[-1].marker:
                self._discard_marker()
                self._marker = marker
            self._open_counts[tag] += 1
        if (align := "centre" if tag == "center" else _parse_alignment(attributes)) in ("centre", "end"):
            self._fields["align"] = align

    def _end_block(self, tag: str) -> None:
        self._end_passage()
        self._fields = {}
        self._builder.open_emphases.clear()
        for key in ("pre", *_EMPHASES.values()):
            self._open_counts[key] = 0
        if tag in _CONTAINERS and self._open_counts[tag]:
            self._discard_marker()
            while (closed := self._containers.pop().tag) != tag:
                self._open_counts[closed] -= 1
            self._open_counts[tag] -= 1

    def _discard_marker(self) -> None:
        """Count an unused marker as dropped, since it may be text: a line with only `2020.` is an empty item."""
        if self._marker not in ("", BULLET):
            self.document.dropped["number of an empty item"] += 1
        self._marker = ""

    def _end_ruby(self) -> None:
        if self._ruby:
            self._builder.marks += self._ruby.build_marks()
            self._ruby = None

    def _flush_text(self) -> tuple[str, tuple[Mark, ...]]:
        self._end_ruby()
        text, marks = self._builder.flush()
        return text, tuple(dict.fromkeys(_embolden_latin(mark, text) for mark in marks))

    def _end_passage(self) -> None:
        text, marks = self._flush_text()
        if not text:
            return
        container, marker = self._containers[-1], self._marker
        fields: dict[str, Any] = {"indent": container.indent}
        if self._open_counts["footnote"]:
            fields |= {"role": "footnote", "first_indent": 0}
        elif self._open_counts["li"]:
            fields |= {"role": "item", "level": max(container.depth, 1)} if marker else {"first_indent": 0}
        fields |= self._fields
        if marker:
            fields["first_indent"] = -min(estimate_em_length(marker, 0.5), fields["indent"])
            marks = tuple(replace(m, start=m.start + len(marker), stop=m.stop + len(marker)) for m in marks)
        self.document.passages.append(Passage(marker + text, marks=marks, **fields))
        self._marker = ""

    def _start_in_table(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            self._open_counts["table"] += 1
        if self._open_counts["table"] != 1:  # a nested table is flattened into the cell's text
            return self._break_line()
        self._end_cell()
        if tag == "tr" or (tag != "table" and not self._rows):
            self._rows.append([])
        if tag in ("th", "td"):
            spans = (max(parse_int_attribute(attributes.get(name), 1), 1) for name in ("rowspan", "colspan"))
            self._cell = Cell("", 0, 0, *spans, header=tag == "th", align=_parse_alignment(attributes))

    def _end_in_table(self, tag: str) -> None:
        if self._open_counts["table"] == 1:
            self._end_table() if tag == "table" else self._end_cell()
        elif self._open_counts["table"] and tag == "table":
            self._open_counts["table"] -= 1

    def _end_cell(self) -> None:
        if self._cell:
            text, marks = self._flush_text()
            self._rows[-1].append(replace(self._cell, text=text, marks=marks))
            self._cell = None
        self._end_block("")

    def _end_table(self) -> None:
        self._end_cell()
        self.document.passages += build_table(self._rows)
        self._rows, self._open_counts["table"] = [], 0


def _embolden_latin(mark: Mark, text: str) -> Mark:
    is_dots = isinstance(mark, Emphasis) and mark.kind == "dots"
    return replace(mark, kind="bold") if is_dots and not JAPANESE.search(text, mark.start, mark.stop) else mark


def _parse_alignment(attributes: dict[str, str]) -> Any:
    styled = re.search(r"text-align: *(\w+)", attributes.get("style", ""))
    return _ALIGNMENTS.get((styled[1] if styled else attributes.get("align", "")).lower())
