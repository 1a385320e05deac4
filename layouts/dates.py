"""Japanese eras and date formats."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple


class Era(NamedTuple):
    name: str
    letter: str
    start: date


ERAS = (
    Era("令和", "R", date(2019, 5, 1)),
    Era("平成", "H", date(1989, 1, 8)),
    Era("昭和", "S", date(1926, 12, 25)),
    Era("大正", "T", date(1912, 7, 30)),
    Era("明治", "M", date(1868, 1, 25)),
)


def get_era_year(day: date) -> tuple[Era, int]:
    """Return the era of `day` and its 1-based year in that era. Before Meiji, the year counts back from Meiji."""
    era = next((era for era in ERAS if era.start <= day), ERAS[-1])
    return era, day.year - era.start.year + 1


def format_weekday(day: date) -> str:
    return "月火水木金土日"[day.weekday()] + "曜日"


def format_era_year(day: date, format_number: Callable[[int], str] = str) -> str:
    """Return a year such as 令和5年. The first year of an era is 元年."""
    era, year = get_era_year(day)
    return f"{era.name}{'元' if year == 1 else format_number(year)}年"


def format_short_era_year(day: date) -> str:
    """Return a year such as R5."""
    era, year = get_era_year(day)
    return f"{era.letter}{year}"
