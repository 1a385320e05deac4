from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.generators.invoices.values.dates import parse_date

# Text, its date, and Monday 2 February 2026 in its format.
COMPLETE = [
    ("令和7年5月15日", "2025-05-15", "令和8年2月2日"),
    ("令和元年10月01日", "2019-10-01", "令和8年02月02日"),
    ("平成30年12月25日", "2018-12-25", "令和8年2月2日"),
    ("R6.1.5", "2024-01-05", "R8.2.2"),
    ("２０２４年１１月２０日", "2024-11-20", "２０２６年２月２日"),
    ("2020年 9 月22日（火）", "2020-09-22", "2026年 2 月2日（月）"),
    ("2024年1月5日 金曜日", "2024-01-05", "2026年2月2日 月曜日"),
    ("2020/12/21(月)", "2020-12-21", "2026/02/02(月)"),
    ("20240131", "2024-01-31", "20260202"),
    ("03/20/2023", "2023-03-20", "02/02/2026"),
    ("05.03.2018", "2018-03-05", "02.02.2026"),
    ("Jan 1, 2022", "2022-01-01", "Feb 2, 2026"),
    ("Friday, 21st March 2025", "2025-03-21", "Monday, 2nd February 2026"),
    ("15-MAR-24", "2024-03-15", "02-FEB-26"),
    ("19 april 2014", "2014-04-19", "2 februari 2026"),
    ("5. April 2018", "2018-04-05", "2. Februar 2026"),
    ("14 juillet 2020", "2020-07-14", "2 février 2026"),
    ("3 de enero de 2021", "2021-01-03", "2 de febrero de 2026"),
]
PARTIAL = [
    ("2025年6月末日", "2025-06-30", "2026年2月末日"),
    ("2024年4月分", "2024-04-01", "2026年2月分"),
    ("2月29日", "2000-02-29", "2月2日"),
    ("4/1", "2000-04-01", "2/2"),
    ("June 2025", "2025-06-01", "February 2026"),
    ("Jan 20", "2000-01-20", "Feb 2"),
    ("06/2025", "2025-06-01", "02/2026"),
]


@pytest.mark.parametrize(("text", "day", "expected"), COMPLETE + PARTIAL)
def test_a_date_is_parsed_and_its_format_is_reused(text, day, expected):
    parsed = parse_date(text)
    assert parsed.date == date.fromisoformat(day)
    assert (parsed.format_value(parsed.date), parsed.format_value(date(2026, 2, 2))) == (text, expected)


@given(st.sampled_from(COMPLETE), st.dates(date(1990, 1, 1), date(2060, 1, 1)))
def test_a_formatted_date_round_trips(case, day):
    assert parse_date(parse_date(case[0]).format_value(day)).date == day


def test_the_era_follows_the_date():
    parsed = parse_date("令和7年5月15日")
    assert [parsed.format_value(day) for day in (date(2019, 4, 30), date(2019, 5, 1))] == [
        "平成31年4月30日",
        "令和元年5月1日",
    ]


@pytest.mark.parametrize(
    ("text", "day"),
    [("昭和64年1月7日", "1989-01-07"), ("大正15年12月24日", "1926-12-24"), ("明治45年7月29日", "1912-07-29")],
)
def test_the_last_day_of_an_earlier_era_round_trips(text, day):
    parsed = parse_date(text)
    assert (parsed.date.isoformat(), parsed.format_value(parsed.date)) == (day, text)


def test_the_order_of_bare_numbers():
    assert parse_date("01/02/2024").date == date(2024, 1, 2)
    assert parse_date("01/02/2024", day_first=True).date == date(2024, 2, 1)
    assert parse_date("25/02/2024", day_first=False).date == date(2024, 2, 25)
    assert parse_date("24/01/02", language="ja").date == date(2024, 1, 2)


@pytest.mark.parametrize(
    "text", ["", "12.50", "Net 30", "2024/13/01", "2023年2月29日", "03-1234-5678", "Smith 2020", "1234"]
)
def test_other_text_is_not_a_date(text):
    assert parse_date(text) is None
