import sys
from importlib.util import find_spec

import pytest
from numpy.random import default_rng

from kumihan.engine.text_spans import Emphasis, Ruby
from kumihan.errors import KumihanError
from kumihan.generators.sources import furigana
from kumihan.generators.sources.furigana import add_furigana, require_analyser
from kumihan.layouts.passages import Cell, Passage

analyser = pytest.mark.skipif(
    not (find_spec("sudachipy") and find_spec("sudachidict_core")), reason="the furigana extra is not installed"
)


def format_ruby(marked):
    text = marked.text
    for ruby in sorted((mark for mark in marked.marks if isinstance(mark, Ruby)), key=lambda ruby: -ruby.start):
        text = f"{text[: ruby.start]}[{text[ruby.start : ruby.stop]}|{''.join(ruby.readings)}]{text[ruby.stop :]}"
    return text


@analyser
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("取り扱い", "[取|と]り[扱|あつか]い"),
        ("お母さんの消しゴム", "お[母|かあ]さんの[消|け]しゴム"),
        ("株式会社", "[株式|かぶしき][会社|がいしゃ]"),
        ("時々霞ヶ関へ", "[時々|ときどき][霞ヶ関|かすみがせき]へ"),
        ("物の怪", "[物の怪|もののけ]"),
        ("私は何を言う", "[私|わたし]は[何|なに]を[言|い]う"),
        ("😀 a　b ㍿👨‍👩‍👧の猫", "😀 a　b ㍿👨‍👩‍👧の[猫|ねこ]"),
        ("葛\U000e0100藤と辻\U000e0100", "[葛\U000e0100藤|かっとう]と[辻\U000e0100|つじ]"),
        ("泳く\u3099魚", "[泳|およ]く\u3099[魚|さかな]"),
        ("𠮷田さんは二十日に3本", "𠮷田さんは二十日に3本"),
        ("\ud800猫", "\ud800[猫|ねこ]"),
        ("", ""),
    ],
)
def test_readings_go_on_the_kanji(text, expected):
    assert format_ruby(add_furigana(Passage(text), default_rng(0))) == expected


@analyser
def test_existing_marks_are_kept_and_get_no_second_ruby():
    marks = (Ruby(1, 2, ("じ",)), Emphasis(3, 4, "warichu"), Emphasis(5, 6, "bold"))
    passage = add_furigana(Passage("本気の犬と猫", "heading", 2, marks), default_rng(0))
    assert passage == Passage("本気の犬と猫", "heading", 2, (*marks, Ruby(5, 6, ("ねこ",))))


@analyser
def test_a_table_is_read_cell_by_cell():
    table = Passage("犬\t猫", "table", cells=(Cell("犬", 0, 0), Cell("猫", 0, 1)))
    assert [format_ruby(cell) for cell in add_furigana(table, default_rng(0)).cells] == ["[犬|いぬ]", "[猫|ねこ]"]


@analyser
def test_fraction_selects_whole_words_by_seed():
    passage = Passage("取り扱い、" * 400)
    partial = add_furigana(passage, default_rng(0), 0.25)
    assert 70 < format_ruby(partial).count("[取|と]り[扱|あつか]い") == len(partial.marks) / 2 < 130
    assert partial == add_furigana(passage, default_rng(0), 0.25)
    assert add_furigana(passage, default_rng(0), 0) == passage


@analyser
def test_a_paragraph_longer_than_the_analyser_takes():
    passage = add_furigana(Passage("その猫は、" * 4000), default_rng(0))
    assert passage.marks == tuple(Ruby(start, start + 1, ("ねこ",)) for start in range(2, 20000, 5))


def test_fraction_must_be_from_0_to_1():
    with pytest.raises(KumihanError, match="from 0 to 1"):
        add_furigana(Passage("猫"), default_rng(0), 50)


@pytest.mark.parametrize("package", ["sudachipy", "sudachidict_core"])
def test_without_the_extra_the_error_names_the_command(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    furigana._load_dictionary.cache_clear()
    with pytest.raises(KumihanError, match=r'pip install "\.\[furigana\]"'):
        require_analyser()
