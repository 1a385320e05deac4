"""Generates identifiers and phone numbers with the original's pattern and valid check digits."""

import re
import string
from collections.abc import Callable, Iterable
from typing import NamedTuple

from numpy.random import Generator
from stdnum import bic, ean, iban, luhn
from stdnum.au import abn
from stdnum.eu import vat
from stdnum.gb import vat as british_vat
from stdnum.jp import cn
from stdnum.us import rtn

from ....layouts.invoice.vocabulary import sample_digits
from ....layouts.sampling import sample_choice, sample_int
from .character_width import to_full_width, to_half_width
from .leak_detection import is_common

_MAX_ATTEMPTS = 5000  # a French VAT number is valid once in 970
_ALPHABETS = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
_KANJI = "東西南北中本新大山川甲乙丙特第営工"
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_DATE_PREFIX = re.compile(r"20[0-3]\d(?:(0[1-9]|1[0-2])([0-2]\d|3[01])?)?")
_DIALLING = re.compile(r"[^\d+]*(?:\+\d{1,2}\D*(?:\(0\))?|0(?:120|570|800|[5789]0)(?!\d)|0[789]0|0)?")


class _CheckScheme(NamedTuple):
    """A check-digit scheme. If `is_distinctive`, `pattern` alone identifies it, even in a code that OCR misread."""

    pattern: str  # its groups are preserved: they identify the kind of code, not its owner
    is_valid: Callable[[str], bool]
    is_distinctive: bool = False
    fix_check_digits: Callable[[str], str] = str


def _fix_iban(code: str) -> str:
    return code[:2] + iban.calc_check_digits(code) + code[4:]


_EU = "ATU|BE[01]|BG|CY|CZ|DE|DK|EE|EL|ES|FI|FR|HR|HU|IE|IT|LT|LU|LV|MT|PL|PT|RO|SI|SK"
_SCHEMES = (
    _CheckScheme(r"(T)\d{13}", lambda code: cn.is_valid(code[1:]), True),
    _CheckScheme(r"(NL)\w{9}(B0)\d", vat.is_valid, True),
    _CheckScheme(rf"({_EU})\w\d{{6,10}}\w", vat.is_valid, True),
    _CheckScheme(r"(SE)\d{10}(01)", vat.is_valid, True),
    _CheckScheme(r"(GB)\d{9}", british_vat.is_valid, True),
    _CheckScheme(r"([A-Z]{2})\d\d\w{11,30}", iban.is_valid, True, _fix_iban),
    _CheckScheme(r"[A-Z]{4}([A-Z]{2})\w\w(XXX)?", bic.is_valid),
    _CheckScheme(r"(4[59])?(?:\d{6}|\d{8}|\d{11,14})", ean.is_valid),
    _CheckScheme(r"\d{13}", cn.is_valid),
    _CheckScheme(r"(\d)\d{13,18}", luhn.is_valid),
    _CheckScheme(r"\d{11}", abn.is_valid),
    _CheckScheme(r"\d{9}", rtn.is_valid),
)  # fmt: skip


def sample_code(rng: Generator, original: str) -> str:
    """Preserve separators, zero padding and words such as INV. An embedded date becomes another date."""
    narrow = to_half_width(original)
    offsets = [match.start() for match in re.finditer("[0-9A-Za-z]", narrow)]
    compact = "".join(narrow[index] for index in offsets).upper()
    if checked := _sample_checked_code(rng, compact):
        new = dict(zip(offsets, checked, strict=True))
        text = "".join(new.get(index) or _replace_char(rng, char) for index, char in enumerate(narrow))
    else:
        has_digits = any(map(str.isdigit, narrow))
        text = _TOKEN.sub(lambda token: _replace_token(rng, token[0], has_digits), narrow)
    return _match_widths(original, text)


def sample_phone(rng: Generator, original: str, area_codes: Iterable[str] = ()) -> str:
    """Preserve the country code and a mobile or toll-free prefix. Use the first of `area_codes` of equal length."""
    narrow = to_half_width(original)
    start = match.end() if (match := _DIALLING.match(narrow)) else 0
    prefix, runs = narrow[:start], re.split(r"(\d+)", narrow[start:])
    for index in range(1, len(runs), 2):
        is_prefix = index <= 3 and index < len(runs) - 2  # an area code or an exchange never starts with 0 or 1
        runs[index] = str(sample_int(rng, (2 * is_prefix, 9))) + sample_digits(rng, len(runs[index]) - 1)
    if len(runs) > 5 and not (runs[0] and prefix.endswith("0")):
        codes = (code.lstrip("0") for code in area_codes)
        runs[1] = next((code for code in codes if len(code) == len(runs[1])), runs[1])
    return _match_widths(original, _scramble_words(rng, prefix) + _scramble_words(rng, "".join(runs)))


def scramble_text(rng: Generator, text: str) -> str:
    """Replace each letter and digit with a different one of the same class."""
    return _match_widths(text, "".join([_replace_char(rng, char) for char in to_half_width(text)]))


def _scramble_words(rng: Generator, text: str) -> str:
    return re.sub(r"[^\W\d_]+", lambda word: _replace_token(rng, word[0], True), text)


def _sample_checked_code(rng: Generator, compact: str) -> str | None:
    for scheme in _SCHEMES:
        if (match := re.fullmatch(scheme.pattern, compact)) and (scheme.is_distinctive or scheme.is_valid(compact)):
            kept = {index for group in range(1, len(match.groups()) + 1) for index in range(*match.span(group))}
            alphabets = [char if index in kept else _get_alphabet(char) for index, char in enumerate(compact)]
            # A code that only matches the pattern may have no valid form, so it gets fewer attempts.
            for _ in range(_MAX_ATTEMPTS if scheme.is_valid(compact) else _MAX_ATTEMPTS // 25):
                code = scheme.fix_check_digits("".join([sample_choice(rng, alphabet) for alphabet in alphabets]))
                if scheme.is_valid(code):
                    return code
    return None


def _replace_token(rng: Generator, token: str, keep_common: bool) -> str:
    if not token.isdigit():
        return token if keep_common and is_common(token) else scramble_text(rng, token)
    if match := _DATE_PREFIX.match(token):
        date = f"{sample_int(rng, (2019, 2027))}{sample_int(rng, (1, 12)):02}{sample_int(rng, (1, 28)):02}"
        return date[: match.end()] + sample_digits(rng, len(token) - match.end())
    zeros = min(len(token) - len(token.lstrip("0")), len(token) - 1, 2)
    first_digit = sample_choice(rng, "123456789".replace(token[zeros], ""))
    return "0" * zeros + first_digit + sample_digits(rng, len(token) - zeros - 1)


def _get_alphabet(char: str) -> str:
    if not char.isalnum():
        return char
    if char.isdigit() or char.isupper() or char.islower():
        return _ALPHABETS[char.isupper() + 2 * char.islower()]
    if "ぁ" <= char <= "ん":
        return "あいうえかきくけさしすせ"
    if "ァ" <= char <= "ー":
        return "アイウエカキクケサシスセ"
    return "ｱｲｳｴｶｷｸｹ" if char >= "ｦ" else _KANJI


def _replace_char(rng: Generator, char: str) -> str:
    return sample_choice(rng, _get_alphabet(char).replace(char, "") or char)


def _match_widths(original: str, text: str) -> str:
    chars = zip(original, to_half_width(original), text, strict=True)
    return "".join(old if narrow == new else to_full_width(new) if old != narrow else new for old, narrow, new in chars)
