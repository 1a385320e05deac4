"""Classifies fonts by style, so that body text is not set in a display face."""

import re
from functools import lru_cache
from typing import Literal

from .face import open_face
from .font import Font, measure_strokes

FontStyle = Literal["mincho", "gothic", "rounded", "hand", "display"]
TEXT_STYLES: tuple[FontStyle, ...] = ("mincho", "gothic", "rounded")

# MotoyaLCedar, MotoyaLMaru and Rounded Mplus 1c are internal names of Kosugi, Kosugi Maru and M PLUS Rounded 1c.
_FAMILIES: dict[FontStyle, str] = {
    "mincho": """BIZ UDMincho, BIZ UDPMincho, Hina Mincho, Kaisei HarunoUmi, Kaisei Tokumin, Noto Serif JP,
        Shippori Mincho, Shippori Mincho B1, Zen Antique, Zen Antique Soft, Zen Old Mincho""",
    "gothic": """BIZ UDGothic, BIZ UDPGothic, IBM Plex Sans JP, Kosugi, MotoyaLCedar, M PLUS 1, M PLUS 1 Code,
        M PLUS 1p, M PLUS 2, Murecho, Noto Sans JP, Sawarabi Gothic, Shippori Antique, Shippori Antique B1,
        Zen Kaku Gothic Antique, Zen Kaku Gothic New""",
    "rounded": "Kiwi Maru, Kosugi Maru, MotoyaLMaru, M PLUS Rounded 1c, Rounded Mplus 1c, Zen Maru Gothic",
    "hand": "Hachi Maru Pop, Klee One, New Tegomin, Yuji Boku, Yuji Mai, Yuji Syuku, Yusei Magic, Zen Kurenaido",
    "display": """Dela Gothic One, DotGothic16, Kaisei Decol, Kaisei Opti, Mochiy Pop One, Mochiy Pop P One,
        Potta One, Rampart One, Reggae One, RocknRoll One, Stick""",
}
STYLE_BY_FAMILY: dict[str, FontStyle] = {
    name.strip(): style for style, names in _FAMILIES.items() for name in names.split(",")
}

# The first match wins: a "Maru Gothic" is rounded, and a "Sans Serif" is gothic.
_NAME_HINTS: dict[FontStyle, str] = {
    "display": r"\b(pop|dot|display|poster|pixel|outline|shadow|stencil|kantei\w*)\b|ポップ|ドット|勘亭",
    "hand": r"\b(hand\w*|script|brush|pen|marker|fude|kai|tegaki)\b|kaisho|gyou?sho|reisho|kyou?kasho"
    r"|[楷行草隷]書|教科書|手書|筆",
    "rounded": r"\b(maru|round\w*)\b|丸",
    "gothic": r"gothic|\b(sans|kaku)\b|ゴシック|角ゴ",
    "mincho": r"mincho|\b(serif|ming|song)\b|明朝",
}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_MAX_TEXT_STEM = 0.12  # em; the text faces in the table reach 0.10


@lru_cache(maxsize=1024)
def classify_font(font: Font) -> FontStyle:
    """Return the style of `font` from `STYLE_BY_FAMILY`, or else from its name and stroke metrics."""
    if font.name in STYLE_BY_FAMILY:
        return STYLE_BY_FAMILY[font.name]
    words = _WORD_START.sub(" ", font.name).lower()
    hints: list[FontStyle] = [style for style, hint in _NAME_HINTS.items() if re.search(hint, words, re.ASCII)]
    stem, serif = measure_strokes(open_face(font.regular))
    if stem > _MAX_TEXT_STEM and hints[:1] != ["hand"]:
        return "display"
    return hints[0] if hints else "mincho" if serif else "gothic"


@lru_cache(maxsize=256)
def fonts_for(pool: tuple[Font, ...], *styles: FontStyle) -> tuple[Font, ...]:
    """Return the fonts of `pool` in `styles`; if there are none, those in `TEXT_STYLES`; else the whole pool."""
    for accepted in (styles, TEXT_STYLES):
        if matches := tuple(font for font in pool if classify_font(font) in accepted):
            return matches
    return pool
