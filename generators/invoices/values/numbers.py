"""Parses amounts and quantities, and formats other numbers in the same style."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from .character_width import match_digit_width, to_half_width

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACSR])?\$|[¥￥\\€£₹₩]|JPY|USD|EUR|GBP|CHF|AUD|CAD|NZD|SGD|HKD|CNY|INR|[SDN][EKO]K|Rs\.?"
)
_UNITS = (
    r"[ヶかカケヵ箇]月|人[日月]|時間|セット|ケース|パック|ロール|ダース|ページ|ポイント|ライセンス|キロ"
    r"|[円個式枚本台件点冊箱袋名人回日部組缶巻脚着足泊食杯皿束丁玉錠包口基面頁品コ㎡㎥㎏ℓ%]"
    r"|(?i:(?:unit|piece|item|hour|day|week|month|year|night|set|pack|case|roll|lot|seat|mile|pc|hr|lb|stuk)s?"
    r"|box(?:es)?|each|ea|yen|euros?|stück|stk|std|st|uur|kwh|kg|km|ml|m[23²³]|oz|ft|[ghlmtx])\.?"
)
_NUMBER = re.compile(
    rf"""(?P<before>(?:{_CURRENCY}|[-−‐–△▲+(@*×x金※ ])*)
    (?P<digits>[0-9]+(?:(?:[.,'’]|[.,]?[ \u00a0\u202f](?=[0-9]{{3}}(?![0-9])))[0-9]+)*|\.[0-9]+)
    (?P<after>(?:{_CURRENCY}|{_UNITS}|[-−‐–—―ー.,)*※★×也軽内外込非税抜(/ ])*)""",
    re.VERBOSE,
)
_MINUS = "-−‐–△▲"
_YEN = re.compile(r"[¥￥\\円]|JPY")
_THOUSANDS, _LAKHS = r"\B(?=(?:\d{3})+$)", r"\B(?=(?:\d\d)*\d{3}$)"


class ParsedNumber(NamedTuple):
    value: Decimal
    decimals: int
    point: str
    group: str  # thousands separator, or ""
    positive: tuple[str, str]  # prefix and suffix
    negative: tuple[str, str]
    text: str

    def format_value(self, value: Decimal | int | float) -> str:
        """Return `value` in this number's format, rounded half up to `decimals`."""
        rounded = Decimal(str(value)).quantize(Decimal(1).scaleb(-self.decimals), ROUND_HALF_UP)
        if rounded == self.value:
            return self.text
        integer, _, fraction = f"{abs(rounded):f}".partition(".")
        grouping = _LAKHS if re.search(r"\d,\d\d,\d{3}", self.text) else _THOUSANDS
        before, after = self.negative if rounded < 0 else self.positive
        digits = match_digit_width(self.text, re.sub(grouping, "_", integer) + "|" * bool(fraction) + fraction)
        marks = dict.fromkeys("_＿", self.group) | dict.fromkeys("|｜", self.point)
        return before + digits.translate(str.maketrans(marks)) + after


def parse_number(text: str, decimal_comma: bool | None = None) -> ParsedNumber | None:
    """Return None unless all of `text` is one number, with an optional sign, currency, unit and tax mark.

    `1.234` and `1,234` are both 1234, unless `decimal_comma` specifies the document's decimal separator.
    """
    if not (match := _NUMBER.fullmatch(to_half_width(text))):
        return None
    start, stop = match.span("digits")
    is_yen = bool(_YEN.search(text))
    if not (parts := _split_digits(match["digits"], decimal_comma, is_yen)):
        return None
    integer, group, point, fraction = parts
    original_chars = dict(zip(match["digits"], text[start:stop], strict=True))
    point = point or ("," if decimal_comma or group == "." or text[stop:].startswith(",-") else ".")
    if not group and len(integer) <= 3:  # too short to show whether thousands are grouped
        group = "." if point == "," else ","
    point, group = (original_chars.get(mark) or match_digit_width(text, mark) for mark in (point, group))

    before, after = text[:start], text[stop:]
    unsigned = _strip_sign(before, after, is_yen, bool(fraction))
    value = Decimal(f"{'-' * bool(unsigned)}{integer or 0}.{fraction}")
    negative = (before, after) if unsigned else (match_digit_width(text, "-") + before, after)
    return ParsedNumber(value, len(fraction), point, group, unsigned or (before, after), negative, text)


def read_number(text: str, decimal_comma: bool | None = None) -> ParsedNumber | None:
    """Parse `text` from OCR, which often reads a comma as a full stop."""
    number = parse_number(text, decimal_comma)
    if number and number.group == "." and not decimal_comma and "€" not in text and "," not in text:
        return parse_number(text.replace(".", ","))
    return number


def _split_digits(digits: str, decimal_comma: bool | None, is_yen: bool) -> tuple[str, str, str, str] | None:
    """Return the integer part, thousands separator, decimal separator and fraction, or None if malformed."""
    parts = re.split(r"(\D+)", digits)
    runs, marks = parts[::2], [mark[0] for mark in parts[1::2]]
    point = fraction = ""
    if marks and marks[-1] in ".,":
        if len(runs[-1]) != 3 or runs[0] in ("", "0") or len(runs[0]) > 3:
            is_point = True
        elif is_yen:
            is_point = False  # OCR read a comma as a full stop
        elif len(marks) > 1:
            is_point = marks[-1] != marks[-2]
        else:
            is_point = decimal_comma is not None and decimal_comma == (marks[-1] == ",")
        if is_point:
            point, fraction = marks.pop(), runs.pop()
    if point in marks or not re.fullmatch(r"0?|[1-9]\d{0,14}|[1-9]\d{0,2}(_\d\d){0,3}(_\d{3}){1,4}", "_".join(runs)):
        return None
    return ("".join(runs), marks[0] if marks else "", point, fraction) if len(fraction) <= 6 else None


def _strip_sign(before: str, after: str, is_yen: bool, has_fraction: bool) -> tuple[str, str] | None:
    """Return the affixes without their minus sign, or None if there is none, as in `¥500-` and `(¥409)`."""
    for index, char in enumerate(to_half_width(before)):
        if char in _MINUS:
            return before[:index] + before[index + 1 :].lstrip(), after
    if not is_yen and has_fraction and after.strip().startswith("-"):
        return before, after.replace("-", "", 1).rstrip()
    if not is_yen and "(" in before and ")" in after:
        return before.replace("(", ""), after.replace(")", "")
    return None
