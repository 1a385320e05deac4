"""Parses dates, and formats other dates in the same style."""

import calendar
import datetime
import re
from typing import NamedTuple

from ....layouts.dates import ERAS, get_era_year
from .character_width import match_case, match_digit_width, to_half_width

_DEFAULT_YEAR = 2000  # the year of a date that has none: a leap year

# "|" marks the end of the abbreviation.
_MONTHS = {
    "en": "Jan|uary Feb|ruary Mar|ch Apr|il May Jun|e Jul|y Aug|ust Sep|tember Oct|ober Nov|ember Dec|ember",
    "de": "Jan|uar Feb|ruar Mär|z Apr|il Mai Jun|i Jul|i Aug|ust Sep|tember Okt|ober Nov|ember Dez|ember",
    "nl": "jan|uari feb|ruari maa|rt apr|il mei jun|i jul|i aug|ustus sep|tember okt|ober nov|ember dec|ember",
    "fr": "janv|ier févr|ier mars avr|il mai juin juil|let août sept|embre oct|obre nov|embre déc|embre",
    "es": "ene|ro feb|rero mar|zo abr|il may|o jun|io jul|io ago|sto sep|tiembre oct|ubre nov|iembre dic|iembre",
    "it": "gen|naio feb|braio mar|zo apr|ile mag|gio giu|gno lug|lio ago|sto set|tembre ott|obre nov|embre dic|embre",
    "pt": "jan|eiro fev|ereiro mar|ço abr|il mai|o jun|ho jul|ho ago|sto set|embro out|ubro nov|embro dez|embro",
}
_WEEKDAYS = {
    "ja": "月|曜日 火|曜日 水|曜日 木|曜日 金|曜日 土|曜日 日|曜日",
    "en": "Mon|day Tue|sday Wed|nesday Thu|rsday Fri|day Sat|urday Sun|day",
    "de": "Mo|ntag Di|enstag Mi|ttwoch Do|nnerstag Fr|eitag Sa|mstag So|nntag",
    "nl": "ma|andag di|nsdag wo|ensdag do|nderdag vr|ijdag za|terdag zo|ndag",
    "fr": "lun|di mar|di mer|credi jeu|di ven|dredi sam|edi dim|anche",
    "es": "lun|es mar|tes mié|rcoles jue|ves vie|rnes sáb|ado dom|ingo",
    "it": "lun|edì mar|tedì mer|coledì gio|vedì ven|erdì sab|ato dom|enica",
}
_OTHER_SPELLINGS = {"sept": "sep", "mrt": "maa", "mrz": "mär", "tues": "tue", "thur": "thu", "thurs": "thu"}

type Spans = dict[str, tuple[int, int]]
type Names = tuple[str, ...]


def _expand_names(table: dict[str, str]) -> list[tuple[str, Names]]:
    """Return each language's full names, then its abbreviations."""
    return [
        (language, tuple(re.sub(pattern, "", names).split()))
        for language, names in table.items()
        for pattern in (r"\|", r"\|\w+")
    ]


_MONTH_LISTS, _WEEKDAY_LISTS = _expand_names(_MONTHS), _expand_names(_WEEKDAYS)
_WORD = r"[^\W\d_]{2,10}"
_PARTS = {
    "era": rf"(?P<era>{'|'.join(era.name for era in ERAS)}|[RHS])\.? ?(?P<year>\d\d?|元)",  # T1-2 is likelier a code
    "yyyy": r"(?P<year>(?:19|20)\d\d)",
    "year": r"'?(?P<year>(?:19|20)?\d\d)",
    "m": r"(?P<month>\d\d?)",
    "d": r"(?P<day>\d\d?)",
    "th": r"(?P<ordinal>(?i:st|nd|rd|th|er))?",
    "name": rf"(?P<name>{_WORD})\.?",
    "s": r" ?[-/.] ?",
    "of": r"(?:[-/., ]*| de | of )",
    "ab": r"(?P<a>\d\d?) ?[-/.] ?(?P<b>\d\d?)",
    "jd": r"(?: *(?P<day>\d\d?) *日| *(?P<end>末)日?)?",
}
_FORMATS = (
    "{era} *年 *{m} *月{jd}", "{year} *年 *{m} *月{jd}", "{m} *月{jd}", "{era}{s}{m}(?:{s}{d})?",
    "{yyyy}{s}{m}(?:{s}{d})?", r"{yyyy}(?P<month>\d\d)(?P<day>\d\d)", "{ab}{s}{year}", "{m}{s}{yyyy}",
    r"(?P<a>\d\d?)(?:/|\.(?=\d\d?\.))(?P<b>\d\d?)",
    "{name}{of}{yyyy}", "{d}{th}{of}{name}(?:{of}{year})?", "{name} ?{d}{th}(?:[-/., ]+{year})?",
    "{yyyy}{of}{name}{of}{d}",
)  # fmt: skip
_BEFORE = rf"\s*(?:(?P<weekday>{_WORD})\.?,? (?:den |the )?)??"
_AFTER = (
    r"\.? *(?:\(? ?(?P<weekday2>[月火水木金土日](?:曜日)?|[A-Za-z]{3,9})曜?\.? ?\)?)??(?:分|度|付|締め?|まで|迄)?\s*"
)
_PATTERNS = [re.compile(_BEFORE + template.format(**_PARTS) + _AFTER) for template in _FORMATS]


class ParsedDate(NamedTuple):
    date: datetime.date  # the year defaults to `_DEFAULT_YEAR`, and the day to 1
    text: str
    spans: Spans  # offsets of the parts present: "era", "year", "month", "name", "day", ...
    months: Names
    weekdays: Names

    def format_value(self, date: datetime.date) -> str:
        old = {part: self.text[start:stop] for part, (start, stop) in self.spans.items()}
        numbers = [to_half_width(old[part]) for part in ("month", "day") if part in old]
        # 12/25 does not show zero padding, so assume it unless the month is written with a name or 月.
        spelled = re.search(r"\d *月", self.text) or ("name" in old and " " in self.text)
        is_ambiguous = all(len(number) == 2 for number in numbers)
        padded = any(number[0] == "0" for number in numbers) or (is_ambiguous and not spelled)
        new = {"month": f"{date.month:0{1 + padded}}", "day": f"{date.day:0{1 + padded}}"}
        new["year"] = str(date.year)[-len(old.get("year", "")) :]
        if "era" in old:
            era, year = get_era_year(date)
            has_zero = to_half_width(old["year"])[0] == "0"
            new["era"] = era.name if len(old["era"]) == 2 else era.letter
            new["year"] = "元" if year == 1 and "年" in self.text and not has_zero else f"{year:0{1 + has_zero}}"
        if "ordinal" in old:
            new["ordinal"] = _format_ordinal(date.day, old["ordinal"])
        for part, names, index in (("name", self.months, date.month - 1), ("weekday", self.weekdays, date.weekday())):
            if part in old:
                new[part] = match_case(old[part], names[index].capitalize())
        text = self.text
        for part, (start, stop) in sorted(self.spans.items(), key=lambda pair: pair[1], reverse=True):
            text = text[:start] + match_digit_width(old[part], new.get(part, old[part])) + text[stop:]
        return text


def parse_date(text: str, day_first: bool | None = None, language: str | None = None) -> ParsedDate | None:
    """Return None unless all of `text` is one date.

    `day_first` disambiguates `01/02/2024`; if it is None, slashes put the month first and other separators the day.
    `language` disambiguates shared month names, and "ja" puts the year first in `24/01/02`.
    """
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(to_half_width(text)):
            spans = {part.rstrip("2"): match.span(part) for part, value in match.groupdict().items() if value}
            for candidate in _list_interpretations(spans, match.string, day_first, language):
                if parsed := _build_date(text, candidate, language):
                    return parsed
    return None


def _list_interpretations(spans: Spans, text: str, day_first: bool | None, language: str | None) -> list[Spans]:
    """Return the possible assignments of two bare numbers and a year, the likeliest first."""
    if "a" not in spans:
        return [spans]
    a, b = spans.pop("a"), spans.pop("b")
    orders = [{"day": a, "month": b}, {"month": a, "day": b}]
    if not (("/" not in text and language != "ja") if day_first is None else day_first):
        orders.reverse()
    if (year := spans.get("year")) and year[1] - year[0] == 2 == a[1] - a[0]:
        orders.insert(0 if language == "ja" else 2, {"year": a, "month": b, "day": year})
    return [spans | order for order in orders]


def _build_date(text: str, spans: Spans, language: str | None) -> ParsedDate | None:
    parts = {part: to_half_width(text[start:stop]) for part, (start, stop) in spans.items()}
    language = language or ("de" if re.search(r"\d\. ?[^\W\d]", text) else None)
    try:
        months, month = (), 0
        if "name" in parts:
            language, months, month = _find_name(parts["name"], _MONTH_LISTS, language)
        weekdays = _find_name(parts["weekday"], _WEEKDAY_LISTS, language)[1] if "weekday" in parts else ()
        year, month = int(parts.get("year", str(_DEFAULT_YEAR)).replace("元", "1")), month or int(parts["month"])
        if "era" in parts:
            year += next(era.start.year for era in ERAS if parts["era"] in (era.name, era.letter)) - 1
        elif year < 100:
            year += 2000 if year < 70 else 1900
        day = calendar.monthrange(year, month)[1] if "end" in parts else int(parts.get("day", 1))
        return ParsedDate(datetime.date(year, month, day), text, spans, months, weekdays)
    except ValueError:
        return None


def _find_name(word: str, lists: list[tuple[str, Names]], language: str | None) -> tuple[str, Names, int]:
    """Return the language, name list and 1-based index of `word`, preferring `language`, then the same case."""
    key = _OTHER_SPELLINGS.get(word.lower(), word.lower())
    matches = [
        (code, names, number)
        for code, names in lists
        for number, name in enumerate(names, 1)
        if name.lower() in (key, word.lower())
    ]
    return min(matches, key=lambda match: (match[0] != language, match[1][0].islower() != word.islower()))


def _format_ordinal(day: int, old: str) -> str:
    if old == "er":
        return old * (day == 1)
    return match_case(old, {1: "st", 2: "nd", 3: "rd"}.get(day if day < 20 else day % 10, "th"))
