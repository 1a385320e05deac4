"""Distinguishes Aozora Bunko notation from literal text in input that has no legend."""

import re
from collections.abc import Iterator

from ...engine.text_spans import EmphasisKind
from .aozora_characters import NOTE, escape_signs

MAX_QUOTE_DISTANCE = 200  # characters between a note and the text that it quotes, notation included
MIN_NOTES_FOR_RUBY = 2
MIN_READINGS_FOR_RUBY = 5

_NUMBER = r"[\d一二三四五六七八九十]{1,3}"
EMPHASIS_PATTERNS: dict[EmphasisKind, str] = {
    "dots": "(?:[左右上下]に)?(?:[白黒]|二重)?(?:ゴマ|丸|三角|四角|蛇の目|ばつ|×)?[傍圏]点",
    "side-line": "(?:[左右上下]に)?(?:二重)?[傍鎖破波下]線",
    "bold": "太字|ゴシック体?|(?:同行|窓)[大中小]?見出し",  # headings that share a line with their text
    "tate-chu-yoko": "縦中横|横一列",
    "warichu": "割り?[注註]",
}
_STYLE = (
    rf"{'|'.join(EMPHASIS_PATTERNS.values())}|斜体|[大中小]?見出し|(?:{_NUMBER}段階)?(?:大きな|小さな)文字"
    r"|[上下]付き小文字|行[左右]小書き|罫囲み|横組み|キャプション"
)
_PLACEMENT = (
    rf"(?:天から|改行)?(?:{_NUMBER})?字下げ|改行天付き|折り?返して、?{_NUMBER}字下げ|地付き?|地寄せ|中央(?:揃え|寄せ)"
    rf"|(?:地(?:から|より)、?)?(?:{_NUMBER})?字(?:上げ|あき|アキ|詰め)"
)
_COMMAND = f"(?:{_STYLE}|{_PLACEMENT})"

_GAIJI_NOTE = re.compile(r"^「.+」、|\d-[\d上中下]|U\+[0-9A-F]{4}")  # a description, a code, or a page and a line
_QUOTING_NOTE = re.compile(
    rf"「(.+?)」(?:は底本では「.*|はママ|(?:の[左右上下])?[には](?:{_STYLE}|「[^「」]+」の(?:注記|ルビ)))"
)
_PAIRED_NOTE = re.compile(rf"({_STYLE})(?:終わ?り)?")
_LINE_START_NOTE = re.compile(rf"(?:{_PLACEMENT})(?:、(?:{_PLACEMENT}))?")
_WHOLE_LINE_NOTE = re.compile(
    rf"改(?:ページ|頁|丁|見開き|段)|ページの左右中央|ここ(?:から|より|で|まで){_COMMAND}(?:、{_COMMAND})*(?:終わ?り|おわり)?"
    r"|[^（）]*（[^（）、]+\.(?:png|jpe?g|gif)(?:、[^（）]*)?）入る"
)
# Prose may have these too, so they are notes only in a text that has other evidence.
_WEAK_NOTE = re.compile(
    rf"ママ|改行|[一二三四上中下甲乙丙丁]レ?|レ|（[ァ-ヶ]+）|地付き|地から{_NUMBER}字上げ|ルビの「[^「」]+」は(?:ママ|底本では「.+」)"
)

_RUBY_AND_NOTES = re.compile("《[^《》]*》|｜|［＃[^［］]*］")
_KANA_RUBY = re.compile(r"(?:｜(?=([^｜《》、。\n]{1,40}《)))\1[ぁ-ヿ／″＼]+》|(?<=[^\sぁ-ゖ、。])《[ぁ-ヿ／″＼]+》")
_REPEAT_MARK = re.compile("(?<=[ぁ-ヿ一-鿿》])／″?＼")
_SIGN = re.compile("[《》｜［］〔〕／＼]")


def has_notes(text: str) -> bool:
    """Return whether `text` uses a note as notation. `［＃1］` and notes quoted in prose do not count."""
    return any(_find_notes_in_use(text))


def escape_prose(text: str, has_colophon: bool) -> str:
    """Escape the delimiters that are not clearly notation, so that they parse as text. `restore_signs` undoes it."""
    notes = list(_find_notes_in_use(text))
    rubies = list(_KANA_RUBY.finditer(text))
    weak_notes = (note for note in NOTE.finditer(text) if _WEAK_NOTE.fullmatch(note[1]))
    matches = (*notes, *weak_notes, *_REPEAT_MARK.finditer(text))
    notation = {index for match in matches for index in range(*match.span())}
    # A single note is too little evidence to parse a title such as 絵画《ひまわり》 as ruby.
    if has_colophon or len(notes) >= MIN_NOTES_FOR_RUBY or len(rubies) >= MIN_READINGS_FOR_RUBY:
        for ruby in rubies:
            notation.update((ruby.start(), *range(text.index("《", ruby.start()), ruby.end())))
    return _SIGN.sub(lambda sign: sign[0] if sign.start() in notation else escape_signs(sign[0]), text)


def _find_notes_in_use(text: str) -> Iterator[re.Match[str]]:
    """Yield the notes whose wording and position both match the specification."""
    notes = list(NOTE.finditer(text))
    bodies = {note[1] for note in notes}
    for note in notes:
        start, stop = note.span()
        before, after = text[max(start - 1, 0) : start], text[stop : stop + 1]
        starts_line, ends_line = before in "\r\n", after in "\r\n"  # also true of "", at either end of the text
        is_alone = (starts_line or before == "］") and (ends_line or after == "［")
        pair = _PAIRED_NOTE.fullmatch(note[1])
        if (
            (before == "※" and _GAIJI_NOTE.search(note[1]))
            or (pair and pair[1] in bodies and not bodies.isdisjoint((pair[1] + "終わり", pair[1] + "終り")))
            or (starts_line and _LINE_START_NOTE.fullmatch(note[1]))
            or (is_alone and _WHOLE_LINE_NOTE.fullmatch(note[1]))
            or _is_forward_reference(note)
        ):
            yield note


def _is_forward_reference(note: re.Match[str]) -> bool:
    if not (quote := _QUOTING_NOTE.fullmatch(note[1])):
        return False
    preceding = note.string[max(note.start() - len(quote[1]) - MAX_QUOTE_DISTANCE, 0) : note.start()]
    return _RUBY_AND_NOTES.sub("", preceding).endswith(_RUBY_AND_NOTES.sub("", quote[1]))
