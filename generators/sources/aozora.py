"""Parser for Aozora Bunko notation, as specified at https://www.aozora.gr.jp/annotation/."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import Any

import regex

from ...engine.text_spans import Emphasis, EmphasisKind, Ruby
from ...layouts.passages import Passage
from .aozora_characters import NOTE, NOTE_BODY, resolve_characters, restore_signs
from .aozora_excerpt import EMPHASIS_PATTERNS, escape_prose
from .aozora_file import find_author, split_file
from .passage_builder import ParsedDocument, PassageBuilder

MAX_QUOTE_GAP = 40  # characters allowed between a note and the text that it quotes

_NOTE = rf"［＃{NOTE_BODY}］"
_TOKEN = re.compile(rf"({_NOTE}|《(?:[^《》［]++|{_NOTE}|［)++》|｜)")
_RUBY_SIGNS = re.compile("《[^《》]*》|｜")

# Without ｜, the ruby base is the preceding run of one script. Sentence punctuation and brackets are never a base.
_BASE = regex.compile(
    r"(?r)(?:[\p{Han}仝々〆〇ヶ〓※]\p{M}*)+"
    r"|(?:[\p{Katakana}ー〳-〵]\p{M}*)*\p{Katakana}[\p{M}ー〳-〵]*"
    r"|(?:[\p{Hiragana}ー〳-〵]\p{M}*)+"
    r"|[\p{Latin}\p{Greek}\p{Cyrillic}\p{Nd}][\p{Latin}\p{Greek}\p{Cyrillic}\p{Nd}\p{M}'’&＆.．,!?−－-]*"
    r"|[^\s\p{L}\p{Nd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}、。，．：]+"
    r"|\p{L}\p{M}*"
)

_EMPHASES: dict[EmphasisKind, re.Pattern[str]] = {kind: re.compile(name) for kind, name in EMPHASIS_PATTERNS.items()}
_HEADINGS = {"大見出し": 1, "中見出し": 2, "見出し": 2, "小見出し": 3}
_PAGE_BREAKS = {"改ページ", "改頁", "改丁", "改見開き", "改段"}

_FORWARD_REFERENCE = re.compile("「(.+)」(?:の[左右上下])?[には]([^「」]+)")
_RANGE = re.compile("(ここから|ここより)?(?:ここで|ここまで)?(.*?)(終わ?り|おわり)?")
_PICTURE = re.compile(r"（([^（）、]+\.(?:png|jpe?g|gif))(?:、[^（）]*)?）入る$")

_NUMBER = r"(\d{1,2}|[一二三四五六七八九十]{1,3})"
_INDENT = re.compile(rf"(?:天から|改行)?(?:{_NUMBER}字下げ|天付き)")
_HANGING_INDENT = re.compile(rf"折り?返して、?{_NUMBER}字下げ")
_END_ALIGNED = re.compile(rf"地付き?|地寄せ|(?:地(?:から|より)、?)?{_NUMBER}字(?:上げ|あき|アキ)")
_CENTRED = re.compile("中央(?:揃え|寄せ)")
_INDENT_FIELDS, _ALIGN_FIELDS = ("indent", "first_indent"), ("align", "end_indent")
_PLACEMENT_ENDS = {"字下げ": _INDENT_FIELDS} | dict.fromkeys(("地付", "地寄せ", "字上げ", "中央"), _ALIGN_FIELDS)

_DROPPED_NOTE_KINDS = {  # notes with variable wording
    "底本では": re.compile("底本では"),
    "ママ": re.compile("ママ(?:」の注記)?$"),
    "返り点": re.compile("^[一二三四上中下甲乙丙丁天地人]?レ?$"),
    "訓点送り仮名": re.compile("^（.*）$"),
}


def read_aozora(text: str, is_guess: bool = False) -> ParsedDocument:
    """Parse `text`. With `is_guess` and no legend, only unambiguous notation is parsed, and the rest is text."""
    sections = split_file(text, is_guess)
    header, body = sections.header, sections.body
    if is_guess and not sections.has_legend:
        header, body = (escape_prose(part, has_colophon=sections.colophon_count > 0) for part in (header, body))
    document = _AozoraParser().parse_text(body)
    document.dropped += Counter({"legend": int(sections.has_legend), "colophon": sections.colophon_count})
    _apply_header(document, _AozoraParser().parse_text(header))
    return document


def _apply_header(document: ParsedDocument, header: ParsedDocument) -> None:
    """Set the title and author of `document`, and count the rest of `header` as dropped."""
    if lines := [passage.text.strip() for passage in header.passages]:
        document.title, document.author = lines[0], find_author(lines[1:])
    ruby_count = sum(isinstance(mark, Ruby) for passage in header.passages for mark in passage.marks)
    counts = {"subtitle or translator line": len(lines) - 2, "ruby in the header": ruby_count}
    document.dropped += header.dropped + Counter(counts | {"picture in the header": len(header.figures)})


class _AozoraParser:
    def __init__(self) -> None:
        self.document = ParsedDocument()
        self.builder = PassageBuilder()
        self.block_fields: dict[str, Any] = {}  # `Passage` fields that apply from ここから to ここで
        self.line_fields: dict[str, Any] = {}  # `Passage` fields that apply to the current line
        self.line_emphases: set[EmphasisKind] = set()  # closed implicitly at the end of the line
        self.indent_emphases: list[EmphasisKind] = []
        self.new_page = False

    def parse_text(self, text: str) -> ParsedDocument:
        for line in resolve_characters(text, self.document.dropped).split("\n"):
            self._parse_line(line)
            while self.line_emphases:
                self.builder.close_emphasis(self.line_emphases.pop())
            self._end_passage()
            self.line_fields = {}
        return self.document

    def _parse_line(self, line: str) -> None:
        builder, tokens = self.builder, _TOKEN.split(line)  # text and notation alternate
        bars = _find_ruby_bars(tokens) if "｜" in line else ()
        base = None  # offset of the last ｜
        run = ""  # the latest text that has no ruby yet
        for index, token in enumerate(tokens):
            if index in bars:
                base = builder.size
            elif index % 2 == 0 or token == "｜":
                builder.write(token)
                run = token or run
            elif token[0] == "［":
                size = builder.size
                self._parse_note(token[2:-1])
                if builder.size != size:
                    base, run = None if base is None else min(base, builder.size), ""
            else:
                if base is None:
                    match = _BASE.match(run)
                    base = builder.size - len(match[0]) if match else builder.size
                self._add_ruby(base, token[1:-1])
                base, run = None, ""

    def _add_ruby(self, start: int, reading: str) -> None:
        if "［＃" in reading:
            self.document.dropped.update(map(_classify_note, NOTE.findall(reading)))
            reading = NOTE.sub("", reading)
        if not self.builder.get_text(start).strip():
            self.builder.write(f"《{reading}》")  # without a base, 《》 are literal brackets
        elif reading := reading.strip():
            self.builder.marks.append(Ruby(start, self.builder.size, (restore_signs(reading),)))

    def _parse_note(self, note: str) -> None:
        if note in _PAGE_BREAKS:
            self._end_passage()
            self.new_page = True
        elif note == "改行" and "warichu" in self.builder.open_emphases:
            self.builder.write("\u3000")
        elif note == "改行":
            self._end_passage()
        elif picture := _PICTURE.search(note):
            self.document.add_figure(picture[1], None, after_next=self.builder.size > 0)
        elif not (self._parse_forward_reference(note) if "「" in note else self._parse_range(note)):
            self.document.dropped[_classify_note(note)] += 1

    def _parse_forward_reference(self, note: str) -> bool:
        """Apply a note that quotes the preceding text, such as 「猫」に傍点. Return False if it is unsupported."""
        if "」は底本では" in note or not (match := _FORWARD_REFERENCE.fullmatch(note)):
            return False
        if match[2] in _HEADINGS:
            self.line_fields |= {"role": "heading", "level": _HEADINGS[match[2]]}
            return True
        quoted = _RUBY_SIGNS.sub("", NOTE.sub("", match[1]))
        recent = self.builder.get_text(self.builder.size - len(quoted) - MAX_QUOTE_GAP)
        kinds = _parse_emphases(match[2])
        if not kinds or quoted not in recent:
            return False
        start = self.builder.size - len(recent) + recent.rindex(quoted)
        self.builder.marks += (Emphasis(start, start + len(quoted), kind) for kind in kinds)
        return True

    def _parse_range(self, note: str) -> bool:
        """Apply a note that opens or closes a line or block style. Return False if it is unsupported."""
        match = _RANGE.fullmatch(note)
        assert match
        is_block, name, is_end = match.groups()
        fields = {} if is_end else _parse_placement(name)
        ended = [field for word, group in _PLACEMENT_ENDS.items() if is_end and word in name for field in group]
        if name in _HEADINGS and not is_end:
            (self.block_fields if is_block else self.line_fields).update(role="heading", level=_HEADINGS[name])
        elif name in _HEADINGS:
            if self.builder.size and "role" in self.block_fields:
                self.line_fields = self.block_fields | self.line_fields
            self._clear_block_fields("role", "level")
        elif fields or ended:
            self._end_passage()  # a signature may share a line with the text
            (self.block_fields if is_block else self.line_fields).update(fields)
            self._clear_block_fields(*ended)
            if "indent" in ended:  # ここから２字下げ、太字 is ended by ここで字下げ終わり alone
                self.line_emphases.update(self.indent_emphases)
        kinds = _parse_emphases(name)
        for kind in kinds:
            (self.builder.close_emphasis if is_end else self.builder.open_emphasis)(kind)
        if is_block and "indent" in fields:
            self.indent_emphases = kinds
        elif not is_block and not is_end:
            self.line_emphases.update(kinds)
        return bool(fields or ended or kinds or name in _HEADINGS)

    def _clear_block_fields(self, *names: str) -> None:
        self.block_fields = {name: value for name, value in self.block_fields.items() if name not in names}

    def _end_passage(self) -> None:
        text, marks = self.builder.flush()
        if text:
            # The notation makes every indent explicit, so the layout must not add one.
            fields: dict[str, Any] = {"first_indent": 0} | self.block_fields | self.line_fields
            self.document.passages.append(Passage(restore_signs(text), marks=marks, new_page=self.new_page, **fields))
            self.new_page = False


def _find_ruby_bars(tokens: list[str]) -> set[int]:
    """Return the indices of the ｜ tokens that start a ruby base. Any other ｜ is text."""
    signs = [index for index in range(1, len(tokens), 2) if tokens[index][0] != "［"]
    return {bar for bar, after in pairwise(signs) if tokens[bar] == "｜" and tokens[after] != "｜"}


def _parse_emphases(names: str) -> list[EmphasisKind]:
    return [kind for name in names.split("、") for kind, pattern in _EMPHASES.items() if pattern.fullmatch(name)]


def _parse_placement(note: str) -> dict[str, Any]:
    """Return the `Passage` fields that an indent or alignment note sets."""
    fields: dict[str, Any] = {}
    first, hanging = _INDENT.match(note), _HANGING_INDENT.search(note)
    if first or hanging:
        first_indent = _parse_numeral(first and first[1])
        indent = _parse_numeral(hanging[1]) if hanging else first_indent
        fields |= {"indent": indent, "first_indent": first_indent - indent}
    if end := _END_ALIGNED.match(note):
        fields |= {"align": "end", "end_indent": _parse_numeral(end[1])}
    elif _CENTRED.search(note):
        fields |= {"align": "centre", "end_indent": 0}
    return fields


def _parse_numeral(numeral: str | None) -> int:
    if numeral and "十" in numeral:
        tens, _, units = numeral.partition("十")
        return 10 * (_parse_numeral(tens) or 1) + _parse_numeral(units)
    return int("0" + "".join(str(int(unicodedata.numeric(digit))) for digit in numeral or ""))


def _classify_note(note: str) -> str:
    """Return `note` without quotations and numbers, so that similar notes share a counter key."""
    for kind, pattern in _DROPPED_NOTE_KINDS.items():
        if pattern.search(note):
            return kind
    name = re.sub(r"^ここ(?:から|で)|終わ?り$|^[には]", "", note.rpartition("」")[2].removeprefix("の"))
    return restore_signs(re.sub(r"\d+", "N", name)[:20]) or "other"
