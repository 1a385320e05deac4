from datetime import date
from itertools import pairwise

import pytest

from kumihan.layouts.dates import format_era_year, format_short_era_year
from kumihan.layouts.titles import find_word_breaks, is_topic


@pytest.mark.parametrize(
    "expected",
    ["粗大ごみの|出し方が|変わります", "映画|『夜間飛行船』|評", "「はい！」と|言う", "バス|路線、|値上がり"],
)
def test_a_title_wraps_only_between_words(expected):
    title = expected.replace("|", "")
    assert "|".join(title[a:b] for a, b in pairwise([0, *find_word_breaks(title), len(title)])) == expected


def test_speech_is_not_a_topic():
    assert list(map(is_topic, ["旧橋の親柱", "「もう来ないよ」", "りすが　すんで", ""])) == [True, False, False, False]


@pytest.mark.parametrize(
    ("day", "long", "short"),
    [(date(2019, 4, 30), "平成31年", "H31"), (date(2019, 5, 1), "令和元年", "R1"), (date(2024, 1, 1), "令和6年", "R6")],
)
def test_era_year_formats(day, long, short):
    assert (format_era_year(day), format_short_era_year(day)) == (long, short)
