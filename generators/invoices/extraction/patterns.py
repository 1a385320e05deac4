"""Compiles the value patterns in `patterns.toml`, which match the output of `fold_text`."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from ....layouts.invoice.fields import FieldName
from .vocabulary import fold_text

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _compile_pattern(patterns: str | list[str]) -> re.Pattern[str]:
    pattern = patterns if isinstance(patterns, str) else "|".join(patterns)
    return re.compile(re.sub(r"<(\w+)>", lambda part: _TABLES["parts"][part[1]], pattern))


SPAN_PATTERNS = {kind: _compile_pattern(patterns) for kind, patterns in _TABLES["spans"].items()}
_FIELD_PATTERNS = {field: _compile_pattern(patterns) for field, patterns in _TABLES["fields"].items()}
NUMBER = _compile_pattern(r"<minus>(?:@ ?)?(?:<start>|(?<=\bx)|(?<=\dx))<digits>(?!\d|[-/.,_][\da-z])")
MONEY = _compile_pattern("<currency>|円|<grouped>")
LEGAL_FORM = _compile_pattern("<legal_form>")
SHORT_DATE = _compile_pattern(r"[0-3]?\d[/.月][0-3]?\d日?|<month> ?<day>|<day>[ -]?<month>")
HONORIFIC = re.compile(r"(?:御 ?中|ご?担当者? ?様|(?<![仕客])様|殿|さま|宛)$")
REDUCED_RATE_MARK = re.compile(r"[※*★☆]|\(?軽\)?(?![^ ])")
LEGEND = re.compile(r"([※*★☆＊]?) ?印?は軽減")  # the note that explains that mark


@lru_cache(maxsize=4096)
def match_field(text: str) -> FieldName | None:
    folded = fold_text(text)
    field = next((field for field, pattern in _FIELD_PATTERNS.items() if pattern.search(folded)), None)
    return field or ("person" if _is_person_name(folded) else None)


def _is_person_name(folded: str) -> bool:
    """Match a common Japanese family name or English given name, followed by any other name."""
    family, given = _load_names()
    if re.fullmatch(r"[一-鿿々]{1,3} ?[一-鿿々ぁ-ヿ]{1,4}", folded):
        return folded.startswith(family)
    return bool(re.fullmatch(r"[a-z]+ (?:[a-z]\.? )?[a-z'-]+", folded)) and folded.split()[0] in given


@cache
def _load_names() -> tuple[tuple[str, ...], set[str]]:
    from faker.providers.person import en_US, ja_JP

    return tuple(ja_JP.Provider.last_names), set(map(fold_text, en_US.Provider.first_names))
