"""Extracts titles and captions verbatim from a text.

Japanese nouns use kanji, katakana and Latin letters, and grammar uses hiragana, so a script change next to a particle
is a safe phrase boundary. Bracket pairs are masked first, so that no boundary falls inside one.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import regex

TITLE_LENGTHS = range(4, 25)
CAPTION_LENGTHS = range(6, 31)
LONG_CAPTION_LENGTHS = range(10, 121)

_MAX_PARAGRAPHS = 8
_MAX_SCAN_LENGTH = 400  # characters per paragraph
_CANDIDATE_COUNT = 3  # phrases to sample from

_QUOTES, _PARENTHESES, _CLOSING = '「『“〈《｢"', "（(［[｛{【〔", '」』”〉》｣"）)］]｝}】〕'
_BRACKET = re.compile(f"[{re.escape(_QUOTES + _PARENTHESES + _CLOSING)}]")
# Noncharacters that mask a quotation (which acts as a noun) and a parenthetical, and that mark the end of the scan.
_QUOTED, _PARENTHETICAL, _STOP = "\ufdd0", "\ufdd1", "\ufdd2"

_KANJI = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff〆〇"
_DIGITS = "0-9０-９"
_NUMERALS = f"{_DIGITS}〇一二三四五六七八九十百千万"
_LATIN = f"{_DIGITS}A-Za-zＡ-Ｚａ-ｚÀ-ÖØ-öø-ɏ"
_MARKS = "\u0300-\u036f\u3099\u309a\ufe00-\ufe0f\U000e0100-\U000e01efﾞﾟ"
_NEVER_FIRST = f"ぁぃぅぇぉっゃゅょゎゕゖァィゥェォッャュョヮヵヶｧ-ｯーｰ々ゝゞ%％℃{_MARKS}"

_LETTER = f"[{_KANJI}ァ-ヺｦ-ﾝー々{_LATIN}{_MARKS}{_QUOTED}%％℃]"
_CONNECTOR = f"[・･=＝/&〜～–―－-]|(?<=[{_LATIN}])[.,．，:'’ 　](?=[{_LATIN}])|(?<=[{_NUMERALS}])、(?=[{_NUMERALS}])"
_NOUN = f"(?![{_NEVER_FIRST}]){_LETTER}++(?:(?:{_CONNECTOR}){_LETTER}++)*+"
_LINK = "における|に関する|に対する|についての|としての|による|からの|までの|などの|という|[へでと]?の|[とや]|及び"
# A phrase begins after punctuation, a particle, or the ending of a verb or adjective that describes it.
_BEFORE = (
    r"(?:(?<![^、。，！？\sはがをにでともへてるたな])|(?<=から|[しなて]い|いう)|(?<=[こそあ]の)(?![他後前時際頃間上中内為]|結果))"
    rf"(?!(?<=[{_LATIN}][，\s])[{_LATIN}]|(?<=[{_NUMERALS}]、)[{_NUMERALS}])"
)
# It ends before a particle. After a lone kanji, が, に or も may be the rest of a word (上がる, 特に, 最も).
_AFTER = (
    "(?:(?=[をは。]|で[あす]|$)"
    f"|(?<={_LETTER}{{2}})(?=が(?![らりるれっ])|[にでとへも、]|から|まで|など|だ[。っ]|{_PARENTHETICAL}++(?:[をはがにでと、。]|$)))"
    "(?<![又或且ッ])"
)
_NOUN_PHRASE = re.compile(f"{_BEFORE}{_NOUN}(?:{_PARENTHETICAL}*+(?:{_LINK}){_NOUN})*{_AFTER}")
_BARE_NOUN = re.compile(
    f"(?:{_BEFORE}|(?<=[^こそあ]の)(?![{_NUMERALS}])){_NOUN}(?:{_AFTER}|(?=[のや]|す[るれ]|し[たてま、]|さ[れせ]))"
)
# Dates, amounts, speech and context-dependent words do not describe a picture.
_UNINFORMATIVE = re.compile(
    "(?:[上下中際時後前間他等方事為頃][のと]|以[上下降後前来外]|場合|結果|一方|当[時該]|同[^一時]|前[項条]|.?第.{1,6}[条項号])"
    "|.*(?:[、。！？]|[ぁ-ん][」』]|と.*(?:関係|一緒|一致|同一|共通|セット)$)"
    f"|.*(?:[{_DIGITS}].{{0,3}}|[{_NUMERALS}](?:[年月日時分人回つ個名円]|年[代間]|世紀)|[のと].|パーセント|メートル"
    "|[的等頃際中後前間内上下時共々]|以[降来外]|場合|結果|一方|現在|同様|非常|必要|可能|最初|一部|程度)$"
)

_SENTENCE = re.compile(
    rf"\s*+([^{_STOP}]+?(?:[。｡！？]+|．(?![{_DIGITS}])|(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?]+(?!\S)|{_QUOTED}$))|.+", re.S
)
_BAD_START = regex.compile(
    rf"[^\p{{L}}\p{{N}}{_QUOTED}]|[{_NEVER_FIRST}をん]|(?:[はがにでとものへやて]|から|など)(?!\p{{Hiragana}})|と(?:い[うっ]|は|して)"
)
_CONNECTIVE = re.compile(
    "しかし|また|なお|ただし|そして|だが|けれど|さらに|一方|そ[のれこう]|こ[れう]|つまり|だから|ところ"
)

# Fallback for text with no detectable nouns, such as English or all kana: clauses, words, and invalid final words.
_CLAUSE = regex.compile(rf"(?:(?=[\p{{L}}\p{{N}}{_QUOTED} 　・%％])\X|(?<=\w)['’.,:/．，-](?=[{_LATIN}]))+")
_WORD = re.compile(r"[^\sを]+?(?=[\sを]|$|(?<=[たるいな])(?:ので|けれど|けど)|ながら)")
_PARTICLE = "(?:[にでとへ]?[はもの]|[がをにへでとや]|から|まで)"
_DANGLING = re.compile(f"{_PARTICLE}$|\\b(?i:an?|the|of|to|in|on|at|by|for|from|with|and|or|but|as|is|are|was|that)$")
_TRAILING_PARTICLE = re.compile(f"(?<={_LETTER}){_PARTICLE}$")


def get_longest_cell(text: str) -> str:
    """A phrase must not span the cells of a table."""
    return max(text.replace("\n", "\t").split("\t"), key=len)


def extract_title(paragraphs: Sequence[str], rng: np.random.Generator) -> str:
    """Return a noun phrase from the start of a text. It is empty only if the text has no visible character."""
    opening = list(islice(filter(None, map(str.strip, paragraphs)), _MAX_PARAGRAPHS))
    return _sample_phrase(opening, TITLE_LENGTHS, rng) if opening else ""


def extract_caption(paragraph: str, rng: np.random.Generator, *, long: bool) -> str:
    """Return a noun phrase from `paragraph` or, if `long`, one to three of its sentences if any is short enough."""
    paragraph = paragraph.strip()
    return (long and _sample_sentences(paragraph, rng)) or _sample_phrase([paragraph], CAPTION_LENGTHS, rng)


def _sample_phrase(paragraphs: Sequence[str], lengths: range, rng: np.random.Generator) -> str:
    """Return one of the first informative noun phrases, else the best noun of any kind, else the first words."""
    phrases = _find_matches(_NOUN_PHRASE, paragraphs, lengths)
    if candidates := list(islice((phrase for phrase in phrases if not _UNINFORMATIVE.match(phrase)), _CANDIDATE_COUNT)):
        return candidates[int(rng.random() * len(candidates))]
    short = range(2, lengths.stop)
    nouns = [*_find_matches(_NOUN_PHRASE, paragraphs, short), *_find_matches(_BARE_NOUN, paragraphs, short)]
    if nouns:
        return max(nouns, key=lambda noun: len(noun) * (1 if _UNINFORMATIVE.match(noun) else 4))
    return _extract_first_words(paragraphs[0], lengths[-1])


def _find_matches(pattern: re.Pattern[str], paragraphs: Sequence[str], lengths: range) -> Iterator[str]:
    for paragraph in paragraphs:
        for match in pattern.finditer(_mask_brackets(paragraph)):
            if len(match[0]) in lengths:
                yield paragraph[match.start() : match.end()]


def _sample_sentences(paragraph: str, rng: np.random.Generator) -> str:
    """Return up to three consecutive sentences, preferably starting with one that has no connective."""
    masked = _mask_brackets(paragraph)
    spans = [match.span(1) for match in _SENTENCE.finditer(masked) if match[1]]
    fitting = [i for i, (start, end) in enumerate(spans) if end - start in LONG_CAPTION_LENGTHS]
    usable = [i for i in fitting if not _BAD_START.match(masked, spans[i][0])]
    candidates = [i for i in usable if not _CONNECTIVE.match(masked, spans[i][0])] or usable
    if not candidates:
        return ""
    first, count = candidates[int(rng.random() * len(candidates))], 1 + int(rng.random() * 3)
    start = spans[first][0]
    return paragraph[start : max(end for _, end in spans[first : first + count] if end - start in LONG_CAPTION_LENGTHS)]


def _extract_first_words(paragraph: str, max_length: int) -> str:
    """Return the first run of words with a valid ending. Splits a bracket pair or a word only as a last resort."""
    for text in (_mask_brackets(paragraph), paragraph[:_MAX_SCAN_LENGTH]):
        runs = [_TRAILING_PARTICLE.sub("", paragraph[start:end]) for start, end in _iter_word_runs(text, max_length)]
        if runs:
            return next((run for run in runs if not _DANGLING.search(run)), runs[-1])
    return "".join(regex.findall(r"\X", paragraph[:_MAX_SCAN_LENGTH])[:max_length]).rstrip()


def _iter_word_runs(text: str, max_length: int) -> Iterator[tuple[int, int]]:
    """Yield spans from a clause start to a word end, longest first. A single word may reach twice `max_length`."""
    for clause in islice(_CLAUSE.finditer(text), _CANDIDATE_COUNT):
        words = [word.span() for word in islice(_WORD.finditer(text, *clause.span()), max_length // 2)]
        if words and not _BAD_START.match(text, start := words[0][0]) and words[0][1] - start <= 2 * max_length:
            yield from ((start, end) for _, end in words[:0:-1] if end - start <= max_length)
            yield words[0]


def _mask_brackets(paragraph: str) -> str:
    """Return the start of `paragraph`, with each bracket pair and its contents masked at equal length."""
    text = paragraph[:_MAX_SCAN_LENGTH]
    opened: list[int] = []
    for match in _BRACKET.finditer(text):
        if opened and match[0] in _CLOSING and (match[0] != '"' or text[opened[-1]] == '"'):
            start, end = opened.pop(), match.end()
            text = text[:start] + (_QUOTED if text[start] in _QUOTES else _PARENTHETICAL) * (end - start) + text[end:]
        elif match[0] in _QUOTES + _PARENTHESES:
            opened.append(match.start())
    if opened:
        return text[: opened[0]] + _STOP
    return text + _STOP if len(paragraph) > _MAX_SCAN_LENGTH else text
