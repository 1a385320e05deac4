"""Replacement dates, which preserve the order of the originals and the intervals between them."""

import datetime
import re
from calendar import monthrange
from collections.abc import Mapping
from itertools import pairwise

from numpy.random import Generator

from .values.character_width import to_half_width
from .values.dates import parse_date

_MAX_MONTH_OFFSET = 9  # in each direction from the source's secret offset
_MAX_ATTEMPTS = 20


class DateShifter:
    def __init__(self, texts: Mapping[int, str], language: str, uses_dollars: bool) -> None:
        """Parse `texts`, by segment index. A date such as 25/03/2024 sets the order of all; years may be inferred."""
        matches = (re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", to_half_width(text)) for text in texts.values())
        pairs = [match.groups() for match in matches if match]
        has_leading_day, has_middle_day = (any(int(pair[index]) > 12 for pair in pairs) for index in (0, 1))
        is_ambiguous = language == "ja" or (uses_dollars and not has_leading_day and not has_middle_day)
        day_first = None if is_ambiguous else has_leading_day or not has_middle_day
        dates = {index: parsed for index, text in texts.items() if (parsed := parse_date(text, day_first, language))}
        if reference := next((parsed.date for parsed in dates.values() if "year" in parsed.spans), None):
            for index, parsed in dates.items():
                if "year" not in parsed.spans:
                    shifts = (12 * (reference.year + step - parsed.date.year) for step in (-1, 0, 1))
                    years = (_add_months(parsed.date, shift, parsed.date.day) for shift in shifts)
                    dates[index] = parsed._replace(date=min(years, key=lambda date: abs(date - reference)))
        self.dates = {index: parsed for index, parsed in dates.items() if 1900 < parsed.date.year < 2200}
        self._keeps_month_ends = language == "ja"  # for payment terms such as "end of next month"

    def sample_dates(self, rng: Generator, month_offset: int) -> dict[int, datetime.date]:
        """Shift all dates by about `month_offset` months plus some days, avoiding every date of the source."""
        old, new = {index: parsed.date for index, parsed in self.dates.items()}, {}
        order, old_texts = sorted(old, key=lambda index: old[index]), {parsed.text for parsed in self.dates.values()}
        anchor = min((date for index, date in old.items() if not self._is_monthly(index)), default=None)
        for _ in range(_MAX_ATTEMPTS):
            months = month_offset + int(rng.integers(-_MAX_MONTH_OFFSET, _MAX_MONTH_OFFSET + 1))
            days = _add_months(anchor, months, int(rng.integers(1, 29))) - anchor if anchor else None
            for index, date in old.items():
                monthly = _add_months(date, months, 31 if _is_month_end(date) else date.day)
                new[index] = monthly if days is None or self._is_monthly(index) else date + days
            formatted = {self.dates[index].format_value(date) for index, date in new.items()}
            repeats = formatted & old_texts or set(new.values()) & set(old.values())
            if not repeats and all(new[a] <= new[b] for a, b in pairwise(order) if self._has_day(b)):
                break
        return new

    def _has_day(self, index: int) -> bool:
        return not {"day", "end"}.isdisjoint(self.dates[index].spans)

    def _is_monthly(self, index: int) -> bool:
        parsed = self.dates[index]
        return "day" not in parsed.spans or (self._keeps_month_ends and _is_month_end(parsed.date))


def _add_months(date: datetime.date, month_count: int, day: int) -> datetime.date:
    """Return `day` of the month `month_count` months after `date`, clamped to the length of that month."""
    year, month_index = divmod(12 * date.year + date.month - 1 + month_count, 12)
    return datetime.date(year, month_index + 1, min(day, monthrange(year, month_index + 1)[1]))


def _is_month_end(date: datetime.date) -> bool:
    return (date + datetime.timedelta(1)).day == 1
