"""Character width and case conversions, and text width."""

import unicodedata

import regex

_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_HALF_KANA = regex.compile("[ｦ-ﾝ]")
_ASCII = range(0x21, 0x7F)
_TO_HALF_WIDTH = {code + 0xFEE0: code for code in _ASCII} | {0x3000: 0x20}
_TO_FULL_WIDTH = {code: code + 0xFEE0 for code in _ASCII}
_TO_HALF_KANA = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}


def to_half_width(text: str) -> str:
    """Convert full-width digits, letters and symbols to ASCII, preserving offsets."""
    return text.translate(_TO_HALF_WIDTH)


def to_full_width(text: str) -> str:
    return text.translate(_TO_FULL_WIDTH)


def is_japanese(text: str) -> bool:
    return bool(_JAPANESE.search(text))


def measure_width(text: str) -> int:
    """Return the width in half-width characters."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def match_digit_width(original: str, text: str) -> str:
    """Return `text`, in full width if `original` has full-width digits."""
    return to_full_width(text) if regex.search("[０-９]", original) else text


def match_case(original: str, text: str) -> str:
    return text.upper() if original.isupper() else text.lower() if original.islower() else text


def match_style(original: str, text: str) -> str:
    """Return `text` with the character widths and case of `original`."""
    if _HALF_KANA.search(original):
        text = regex.sub("[ァ-ヶー]+", lambda run: unicodedata.normalize("NFD", run[0]).translate(_TO_HALF_KANA), text)
        text = to_half_width(text)
    if regex.search("[０-９Ａ-Ｚａ-ｚ]", original) and not regex.search("[0-9A-Za-z]", original):
        text = to_full_width(text)
    if "\u3000" in original and " " not in original:
        text = text.replace(" ", "\u3000")
    return match_case(original, text) if not is_japanese(original) and regex.search(r"\p{L}{3}", original) else text
