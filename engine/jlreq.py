"""The rules of Japanese line composition, as data. Sections (§) are those of JLREQ, and lengths are in em."""

import re
import unicodedata
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from .enums import Strictness


class CharClass(IntEnum):
    """Character classes (Appendix A), with the western ones split by how they break."""

    IDEOGRAPHIC = 0  # kanji, kana and other full-width characters
    OPENING = auto()
    CLOSING = auto()
    HYPHEN = auto()
    DIVIDER = auto()
    MIDDLE_DOT = auto()
    COLON = auto()
    STOP = auto()
    COMMA = auto()
    INSEPARABLE = auto()
    KANA_REPEAT = auto()
    KANJI_REPEAT = auto()
    LONG_VOWEL = auto()
    SMALL_KANA = auto()
    PREFIX = auto()
    SUFFIX = auto()
    PERCENT = auto()
    WIDE_SPACE = auto()
    WORD_SPACE = auto()
    LETTER = auto()
    DIGIT = auto()
    SYMBOL = auto()
    NARROW_OPENING = auto()
    NARROW_CLOSING = auto()
    NARROW_HYPHEN = auto()
    JOINER = auto()  # prohibits a break on both sides: a straight quote may open or close


C = CharClass

_MEMBERS = {
    C.OPENING: "‘“（〔［｛〈《「『【｟〘〖〝〚",
    C.CLOSING: "’”）〕］｝〉》」』】｠〙〗〟〞〛",
    C.HYPHEN: "‐〜゠–～",
    C.DIVIDER: "！？‼⁇⁈⁉",
    C.MIDDLE_DOT: "・",
    C.COLON: "：；",
    C.STOP: "。．",
    C.COMMA: "、，",
    C.INSEPARABLE: "—―─…‥〳〴〵",
    C.KANA_REPEAT: "ヽヾゝゞ〻゛゜",
    C.KANJI_REPEAT: "々",
    C.LONG_VOWEL: "ーｰ",
    C.SMALL_KANA: "ぁぃぅぇぉっゃゅょゎゕゖァィゥェォッャュョヮヵヶｧｨｩｪｫｬｭｮｯㇰㇱㇲㇳㇴㇵㇶㇷㇸㇹㇺㇻㇼㇽㇾㇿ",
    C.PREFIX: "￥＄￡＃€№¥$£#",
    C.SUFFIX: "°′″℃℉￠¢‰ℓ" + "".join(map(chr, [*range(0x3300, 0x3358), *range(0x3380, 0x33E0)])),
    C.PERCENT: "％%",
    C.WIDE_SPACE: "\u3000\u2003\u2001\t",
    C.DIGIT: "0123456789",
    C.NARROW_OPENING: "([{｢«‹¿¡",
    C.NARROW_CLOSING: ")]}｣»›,.:;!?｡､･ﾞﾟ",
    C.NARROW_HYPHEN: "-/",
    C.JOINER: "\"'\u00a0\u202f\u2011",
}
_CLASS_OF = {character: kind for kind, members in _MEMBERS.items() for character in members}

# Fonts draw curly quotes either full width, as Japanese brackets, or narrow, for Latin text.
NARROW_QUOTES = {"‘": C.NARROW_OPENING, "“": C.NARROW_OPENING, "’": C.NARROW_CLOSING, "”": C.NARROW_CLOSING}

JAPANESE = {C.IDEOGRAPHIC, C.KANA_REPEAT, C.KANJI_REPEAT, C.LONG_VOWEL, C.SMALL_KANA}
ALPHANUMERIC = {C.LETTER, C.DIGIT}
WESTERN = ALPHANUMERIC | {C.SYMBOL, C.NARROW_OPENING, C.NARROW_CLOSING, C.NARROW_HYPHEN, C.JOINER}
SPACES = {C.WIDE_SPACE, C.WORD_SPACE}
HANGING = {C.STOP, C.COMMA}  # §3.8.2
_DOTS = {C.MIDDLE_DOT, C.COLON}
_CLOSERS = {C.CLOSING, C.STOP, C.COMMA}


def classify_character(base: str) -> CharClass:
    """Return the class of a cluster whose first character is `base`."""
    if base in _CLASS_OF:
        return _CLASS_OF[base]
    if unicodedata.east_asian_width(base) in "WFH":
        return C.IDEOGRAPHIC
    if base.isspace():
        return C.WORD_SPACE
    if base.isalpha():
        return C.LETTER
    return C.SYMBOL if base.isascii() else C.IDEOGRAPHIC


def build_class_mask(classes: set[CharClass]) -> np.ndarray:
    """Return `classes` as a boolean lookup table."""
    return np.array([kind in classes for kind in CharClass])


# Spacing (§3.1.2). Full-width punctuation is a half-em body plus this much space before and after it.
BUILT_IN_BLANK: dict[int, tuple[float, float]] = {
    C.OPENING: (0.5, 0),
    **dict.fromkeys(_CLOSERS, (0, 0.5)),
    **dict.fromkeys(_DOTS, (0.25, 0.25)),
}
SPACE_WIDTH = {C.WIDE_SPACE: 1.0, C.WORD_SPACE: 0.25, C.JOINER: 1 / 3}


class Gap(NamedTuple):
    """The space between two characters. Lower ranks are used up first (§3.8.3, §3.8.4)."""

    width: float = 0
    shrink: float = 0
    shrink_rank: int = 0
    stretch: float = 0
    stretch_rank: int = 0


RANK_COUNT = 4
SOLID = Gap()
_WORD = Gap(1 / 12, shrink=1 / 12, shrink_rank=0, stretch=1 / 6, stretch_rank=0)  # makes a word space up to a third
_BESIDE_DOT = Gap(1 / 4, shrink=1 / 4, shrink_rank=1)
_BETWEEN_DOTS = Gap(1 / 2, shrink=1 / 2, shrink_rank=1)
_HALF = Gap(1 / 2, shrink=1 / 2, shrink_rank=2)
_BESIDE_LATIN = Gap(1 / 4, shrink=1 / 8, shrink_rank=3, stretch=1 / 4, stretch_rank=1)
_AFTER_STOP = Gap(1 / 2)
_AFTER_DIVIDER = Gap(1)
_STRETCHABLE = Gap(stretch=1 / 4, stretch_rank=2)
# A line that needs more stretch than this per gap is not justified: it would no longer read as one line.
MAX_STRETCH = 0.75

_ANY = set(CharClass)
# The first row that matches a pair applies (§3.1.4, §3.1.6, §3.1.11, §3.2.6).
_SPACING: list[tuple[set[CharClass], set[CharClass], Gap]] = [
    ({C.WORD_SPACE}, _ANY, _WORD),
    (_CLOSERS, _CLOSERS | {C.NARROW_CLOSING}, SOLID),
    (_DOTS, _DOTS, _BETWEEN_DOTS),
    ({C.STOP}, _ANY, _AFTER_STOP),
    (_DOTS, _ANY, _BESIDE_DOT),
    (_ANY, _DOTS, _BESIDE_DOT),
    (_CLOSERS, _ANY, _HALF),
    ({C.DIVIDER}, {C.IDEOGRAPHIC, C.OPENING} | ALPHANUMERIC, _AFTER_DIVIDER),
    ({C.OPENING, C.NARROW_OPENING, C.WIDE_SPACE}, _ANY, SOLID),
    (_ANY, {C.OPENING}, _HALF),
    (JAPANESE, ALPHANUMERIC, _BESIDE_LATIN),
    (ALPHANUMERIC, JAPANESE, _BESIDE_LATIN),
    (JAPANESE | {C.NARROW_CLOSING, C.SUFFIX, C.PERCENT}, JAPANESE, _STRETCHABLE),
    (JAPANESE, {C.NARROW_OPENING, C.PREFIX}, _STRETCHABLE),
    (_ANY, _ANY, SOLID),
]
GAPS = np.array(
    [[next(g for xs, ys, g in _SPACING if a in xs and b in ys) for b in CharClass] for a in CharClass], float
)


class Break(IntEnum):
    """The penalty level of a line break between two characters. The lowest available level is used."""

    ALLOWED = 0
    BESIDE_WORD = 1  # at a bracket or punctuation in Latin text, without a space
    IN_WORD = 2
    KINSOKU = 3
    NEVER = 4  # inside tate-chu-yoko


# §3.1.7, §3.1.8
_NO_START = {
    *_CLOSERS, *_DOTS, *SPACES, C.HYPHEN, C.DIVIDER, C.KANA_REPEAT, C.KANJI_REPEAT, C.LONG_VOWEL, C.SMALL_KANA,
    C.SUFFIX, C.PERCENT, C.NARROW_CLOSING, C.NARROW_HYPHEN,
}  # fmt: skip
_NO_END = {C.OPENING, C.NARROW_OPENING, C.PREFIX}
# §C.3
_STRICT = {C.KANJI_REPEAT, C.LONG_VOWEL, C.SMALL_KANA}
_LOOSE = _STRICT | {C.HYPHEN, C.MIDDLE_DOT, C.PERCENT}
_RELAXED: dict[Strictness, set[CharClass]] = {
    "very-strict": set(),
    "strict": _STRICT,
    "loose": _LOOSE,
    "very-loose": _LOOSE | {C.DIVIDER, C.COLON, C.KANA_REPEAT, C.PREFIX, C.SUFFIX},
}
_IN_WORD = WESTERN | {C.PREFIX, C.SUFFIX, C.PERCENT}


@cache
def build_break_table(strictness: Strictness) -> np.ndarray:
    """Return the `Break` level for each pair of classes."""
    no_start, no_end = _NO_START - _RELAXED[strictness], _NO_END - _RELAXED[strictness]
    in_word = _IN_WORD - _RELAXED[strictness]

    def classify_break(before: CharClass, after: CharClass) -> Break:
        if before in no_end or after in no_start:
            return Break.KINSOKU
        if before in SPACES or (before, after) == (C.NARROW_HYPHEN, C.LETTER):
            return Break.ALLOWED
        if C.JOINER not in (before, after) and not (before in in_word and after in in_word):
            return Break.ALLOWED
        is_boundary = after == C.NARROW_OPENING or (after == C.LETTER and before not in {*ALPHANUMERIC, C.JOINER})
        is_boundary |= (before, after) == (C.NARROW_CLOSING, C.DIGIT)  # `_UNBREAKABLE` excludes numbers
        return Break.BESIDE_WORD if is_boundary else Break.IN_WORD

    return np.array([[classify_break(before, after) for after in CharClass] for before in CharClass], np.uint8)


# Sequences without gaps or breaks (§3.1.3, §3.1.10): numbers, dashes, a word with a full-width apostrophe, and a
# question or exclamation mark followed by a particle.
_UNBREAKABLE = (
    r"[０-９](?:[０-９]|[，．][０-９])+|[〇一二三四五六七八九]・[〇一二三四五六七八九]+"
    r"|[,.:](?<=[0-9].)[0-9]|一、二|二、三|三、四|四、五|五、六|六、七|七、八|八、九"
    r"|[―—─][―—─]+|[〳〴]〵|’(?<=[A-Za-z]’)[a-z]|[！？][とのを]"
)
_LEADERS = r"|……+|‥‥+"


@cache
def compile_unbreakable_pattern(strictness: Strictness) -> re.Pattern[str]:
    pattern = _UNBREAKABLE + _LEADERS if strictness in ("very-strict", "strict") else _UNBREAKABLE
    # The lookahead skips ordinary text quickly.
    return re.compile(f"(?=[,.:０-９〇一二三四五六七八九―—─〳〴’！？…‥])(?:{pattern})")


# Tate-chu-yoko (§3.2.5): the width that a run of 1, 2, 3 or 4 characters is condensed to.
COMBINED_WIDTH = (1.0, 1.0, 1.25, 1.4)
_NEAR_LATIN = r"[0-9A-Za-zÀ-ɏ]"
_LINK = r"[ .,:/&+'’_@=\-]"


@cache
def compile_upright_pattern(digits: int, capitals: int) -> re.Pattern[str]:
    """Match what is upright in vertical text although UAX #50 rotates it: isolated numbers and acronyms (§3.2.3).

    The group `combined` shares one em square, and every other character of the match has its own.
    """
    number = rf"[0-9]{{1,{digits}}}|[!?]{{1,2}}" if digits else "(?!)"
    acronym = rf"[A-Z]{{1,{capitals}}}" if capitals else "(?!)"
    before = rf"(?<!{_NEAR_LATIN})(?<!{_NEAR_LATIN}{_LINK})(?<!{_NEAR_LATIN}{_LINK} )(?<![!?$¥£#])"
    after = rf"(?![!?]|{_LINK}{{0,2}}{_NEAR_LATIN})"
    return re.compile(rf"(?=[0-9A-Z!?]){before}(?:(?P<combined>{number})%?|{acronym}){after}")


# Vertical forms (§3.1.1). UAX #50 rotates these, but a font's own vertical glyph is better aligned.
PREFERS_VERTICAL_FORM = "…‥―—"
# Some fonts have incorrect vertical glyphs, so these are checked by the shape and position of their ink.
TALL_IN_VERTICAL = "ー〜～…‥―—"
UPPER_RIGHT_IN_VERTICAL = "、。，．"
NEEDS_NO_FORM = "！？"
DASHES = "―—"  # stretched to fill their cell, so that two of them join

# Annotations (§3.3, §3.4), in em of their base.
RUBY_SCALE = 0.5
RUBY_CLEARANCE = 0.03
# Ruby may overhang kana or punctuation by one ruby character, but never kanji (§3.3.8).
ALLOWS_OVERHANG = re.compile(r"[ぁ-ヿ、。，．「」『』（）…‥―\u3000]")
EMPHASIS_DOT = {"vertical": "﹅", "horizontal": "•"}
NO_EMPHASIS_DOT = {C.OPENING, *_CLOSERS, *SPACES}  # §3.3.9
SIDE_LINE_DISTANCE = 0.55  # from the centre line
SIDE_LINE_WIDTH = 0.05
WARICHU_SCALE = 0.55
