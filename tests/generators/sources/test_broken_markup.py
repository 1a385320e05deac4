"""Notation in any order, paired or not, loses no text and leaves no mark outside its passage."""

import time
import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.generators.sources.markup import read_passages

SIGNS = {
    "aozora": "｜ 》 ］ 「 ※ 〔 〕 ／＼ 《かな》 《》 漢字 12 ［＃傍点］ ［＃傍点終わり］ ［＃「漢字」に傍点］"
    " ［＃縦中横］ ［＃割り注］ ［＃改行］ ［＃改ページ］ ［＃ここから９９字下げ］ ［＃地付き］ ［＃大見出し］"
    " ※［＃謎］ ※［＃「x」、U+3099］",
    "markdown": "** * _ # > - 1. [ <b> </b> <u> <ruby> </ruby> <ruby>漢<rt>かん</rt> <br> <table> </table>"
    " <tr> <td> </td> <ul> <li> <pre> <h1> <head> <script> <footnote> &amp; &#0; === 「 」",
}
SPACES = ["\n", "\n\n", "\r", " ", "\u3000", "\t", "\u200d"]


@pytest.mark.parametrize("markup", SIGNS)
@given(data=st.data())
def test_the_text_between_the_signs_is_kept_in_order(markup, data):
    gaps = data.draw(st.lists(st.lists(st.sampled_from(SIGNS[markup].split() + SPACES), max_size=3), max_size=10))
    words = [chr(ord("倀") + index) for index in range(len(gaps))]
    passages = read_passages("".join("".join(gap) + word for gap, word in zip(gaps, words, strict=True)), markup)
    assert [char for passage in passages for char in passage.text if char in words] == words
    for item in (item for passage in passages for item in passage.cells or [passage]):
        assert all(0 <= mark.start < mark.stop <= len(item.text) for mark in item.marks)


def measure_parse_seconds(text, markup):
    return min(timeit.repeat(lambda: read_passages(text, markup), timer=time.process_time, number=1, repeat=2))


@pytest.mark.parametrize(
    ("markup", "unit", "count"),
    [("aozora", "「］」甲［＃", 500), ("auto", "「］」甲［＃", 500), ("markdown", "> # 甲\n乙\n", 100)],
)
def test_parse_time_is_linear_in_repeated_notation(markup, unit, count):
    ratio = measure_parse_seconds(unit * count * 8, markup) / measure_parse_seconds(unit * count, markup)
    assert ratio < 28  # 8 if linear, 64 if quadratic
