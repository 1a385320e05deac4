"""Splits an Aozora Bunko file into header, legend, body and colophon.

Web prose also has horizontal rules and `底本：` lines, so a section must match on all its lines, not on one keyword.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .aozora_excerpt import has_notes
from .paragraphs import is_blank

MAX_HEADER_LINES = 8
MAX_HEADER_LINE_LENGTH = 100
MAX_LEGEND_END = 5000  # characters from the start of the text
MAX_UNLABELLED_LINE_LENGTH = 60  # in a colophon
MIN_CREDIT_SCORE = 3

_RULE = r"[-=－]{10,}+[ \u3000]*+$"
_LEGEND = re.compile(rf"^(?:{_RULE}|(?=［表記について］))((?s:.*?))^{_RULE}", re.MULTILINE)
_LEGEND_HEADING = re.compile(r"\s*+[【《［]?(?:テキス.中に現れる記号|表記)について[】》］]?[^\S\n]*+\n")
_LEGEND_SIGN = re.compile("《[^《》\n]*》|［＃|／＼|〔〕|入力者注")
_LEGEND_ENTRY = re.compile(r"[●＊※・（]|\s{2}|.{1,12}[：:]")

_BODY_END = "［＃本文終わり］"
_SOURCE = re.compile("(?:翻訳の)?底本(?:・初出)?[：:]")
_CREDIT = re.compile(
    r"(?P<typist>(?:入力|翻訳)(?:者|・校正)?[：:])"
    r"|(?P<proofreader>校正者?[：:])"
    r"|(?P<date>\d{4}年\d{1,2}月\d{1,2}日.{0,8}(?:公開|作成|修正|翻訳|改訳))"
    r"|(?P<library>青空文庫..ファイル|このファイルは、.{0,30}青空文庫)"
    r"|(?P<licence>この(?:作品|翻訳)は、?「?クリエイティブ・コモンズ)"
)
_CREDIT_SCORES = {"typist": 1, "proofreader": 1, "date": 1, "library": 2, "licence": 0}
_COLOPHON_ENTRY = re.compile(r"※|\s{2}|[^。]{1,12}[：:]")

_PROSE_LINE = re.compile("^(?:\u3000|［＃)|。$")
_NOT_THE_AUTHOR = re.compile(r"[ -ɏͰ-ӿ’―]+|.*(?:訳|編|編集|校訂|校註|校注)")  # an original title, a translator


class FileSections(NamedTuple):
    header: str
    body: str
    has_legend: bool = False
    colophon_count: int = 0  # over 1 where files were concatenated


def is_aozora(text: str) -> bool:
    """Return whether `text` uses Aozora notation. 《》 alone is not evidence: prose uses them as brackets."""
    # This runs for every plain row, and a single-character search is the fastest.
    has_hash = "＃" in text
    may_be_file = has_hash or ("底" in text and "底本" in text) or ("《" in text and _may_have_legend(text))
    if may_be_file and ((sections := split_file(text, is_guess=True)).has_legend or sections.colophon_count):
        return True
    return has_hash and has_notes(text)


def split_file(text: str, is_guess: bool) -> FileSections:
    """Split `text` into sections. With neither legend nor colophon it is an excerpt, which has no header.

    With `is_guess`, it is also an excerpt unless it starts with a header and legend or ends with colophon credits.
    """
    text = "\n".join(text.splitlines()).lstrip("\n")
    legend = _find_legend(text, is_guess)
    opens_as_file = legend is not None and _is_header(text[: legend.start()].strip("\n"), has_legend=True)
    lines = (text[: legend.start()] + "\n" + text[legend.end() :] if legend else text).split("\n")
    colophons = list(_find_colophons(lines, is_trusted=opens_as_file or not is_guess))
    ends_as_file = bool(colophons) and is_blank("".join(lines[colophons[-1].stop :]))
    if not (opens_as_file or ends_as_file) and (is_guess or not (legend or colophons)):
        return FileSections("", text)

    removed = {index for colophon in colophons for index in colophon}
    content = "\n".join(line for index, line in enumerate(lines) if index not in removed)
    header, *rest = re.split(r"\n[^\S\n]*+\n", content, maxsplit=1)
    if not "".join(rest).strip() or not _is_header(header, opens_as_file):
        header, rest = "", [content]
    return FileSections(header, rest[0], legend is not None, len(colophons))


def find_author(credits: list[str]) -> str | None:
    """Return the author among the lines under the title. Subtitles precede the author, and translators follow."""
    names = [line for line in credits if not _NOT_THE_AUTHOR.fullmatch(line)] or credits
    return names[-1] if names else None


def _is_header(text: str, has_legend: bool) -> bool:
    """Above a legend, the title may be a sentence and any line may be indented."""
    lines = text.split("\n")
    if len(lines) > MAX_HEADER_LINES or max(map(len, lines)) > MAX_HEADER_LINE_LENGTH:
        return False
    if has_legend and len(lines) > 1:
        return not any(line.endswith("。") for line in lines[1:])
    return not any(map(_PROSE_LINE.search, lines))


def _may_have_legend(text: str) -> bool:
    return text.find("記について", 0, MAX_LEGEND_END) >= 0 or text.find("号について", 0, MAX_LEGEND_END) >= 0


def _find_legend(text: str, is_guess: bool) -> re.Match[str] | None:
    legend = _LEGEND.search(text, 0, MAX_LEGEND_END)
    if legend is None or not _LEGEND_SIGN.search(legend[1]):
        return None
    has_heading = _LEGEND_HEADING.match(legend[1]) or (not is_guess and re.search("《》[：:]|入力者注", legend[1]))
    has_prose = any("。" in line and not _LEGEND_ENTRY.match(line) for line in legend[1].split("\n"))
    return legend if has_heading and not has_prose else None


def _find_colophons(lines: list[str], is_trusted: bool) -> Iterator[range]:
    """Yield the line range of each colophon. `is_trusted` means that the text is known to be an Aozora file."""
    start = 1
    while start < len(lines):
        is_body_end = lines[start].strip() == _BODY_END
        if not (is_body_end or _SOURCE.match(lines[start])):
            start += 1
            continue
        stop = _find_entries_end(lines, start)
        if credits_end := _find_credits_end(lines, start, stop):
            yield range(start, credits_end)
        elif is_trusted and stop == len(lines) and (is_body_end or all(map(_is_entry, filter(None, lines[start:])))):
            yield range(start, stop)
        start = stop


def _is_entry(line: str) -> bool:
    return bool(_COLOPHON_ENTRY.match(line) or _CREDIT.match(line))


def _find_entries_end(lines: list[str], start: int) -> int:
    """Return the index of the first prose line: a paragraph start, or a sentence outside a remark."""
    in_remark = lines[start].strip() == _BODY_END
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if not line.strip():
            in_remark = False
        elif _is_entry(line):
            in_remark = line.startswith("※") or (in_remark and line[0].isspace())
        elif not in_remark and ("。" in line or len(line) > MAX_UNLABELLED_LINE_LENGTH or not lines[index - 1].strip()):
            return index
    return len(lines)


def _find_credits_end(lines: list[str], start: int, stop: int) -> int | None:
    """Return the index after the last credit and its ※ remarks, or None if they score below `MIN_CREDIT_SCORE`."""
    kinds, end = set(), start
    for index in range(start, stop):
        if credit := _CREDIT.match(lines[index]):
            kinds.add(credit.lastgroup)
        if credit or (index == end and lines[index].startswith(("※", "\u3000\u3000"))):
            end = index + 1
    return end if sum(_CREDIT_SCORES[kind] for kind in kinds) >= MIN_CREDIT_SCORE else None
