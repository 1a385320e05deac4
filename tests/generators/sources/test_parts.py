import random

import pytest
import regex

from kumihan.engine.text_spans import Emphasis, Ruby
from kumihan.generators.sources.parts import split_record
from kumihan.layouts.passages import Passage


def split_texts(paragraphs, limit=4000):
    return split_record([Passage(text) for text in paragraphs], limit)


def get_texts(part):
    return tuple(passage.text for passage in part.passages)


def summarise_parts(parts):
    return [(get_texts(part), part.first, part.passages[0].continues) for part in parts]


def get_sizes(parts):
    return [sum(map(len, get_texts(part))) for part in parts]


def test_a_record_of_the_limit_is_one_part():
    paragraphs = ("あ" * 3000, "い" * 1000)
    assert summarise_parts(split_texts(paragraphs)) == [(paragraphs, 0, False)]


def test_one_character_more_gives_two_halves_and_no_tiny_last_part():
    parts = split_texts(["あ" * 100] * 40 + ["ん"])
    assert get_sizes(parts) == [2000, 2001]
    assert [(part.first, part.passages[0].continues) for part in parts] == [(0, False), (20, False)]


def test_a_paragraph_that_fits_is_never_cut():
    paragraphs = ["あ。" * 1500, "い。" * 1500, "う。" * 5]
    assert get_sizes(split_texts(paragraphs)) == [3000, 3010]


def test_a_long_paragraph_is_cut_after_a_sentence_and_its_closing_bracket():
    parts = split_texts(["題", "「ああ、あ。」「いい、い！？」うう。", "了"], limit=12)
    assert summarise_parts(parts) == [(("題", "「ああ、あ。」"), 0, False), (("「いい、い！？」うう。", "了"), 1, True)]


def test_an_indent_is_never_a_part_by_itself():
    assert get_sizes(split_texts(["\u3000" + "あ" * 3999 + "い"])) == [2001, 2000]


def test_with_no_sentence_end_words_stay_whole():
    parts = split_texts(["pi is 3.14159 or so"], limit=11)
    assert [get_texts(part) for part in parts] == [("pi is ",), ("3.14159 ",), ("or so",)]


@pytest.mark.parametrize("seed", range(100))
def test_no_text_is_lost_doubled_or_cut_inside_a_character(seed):
    rng = random.Random(seed)
    alphabet = ["あ", "か\u3099", "葛\U000e0100", "👨‍👩‍👧", "🇯🇵", "ｶﾞ", "a"] * 3
    alphabet += rng.choice([[], ["、", " "], ["。", "」", "、", "!\ufe0f", "。ﾞ", "。\u200d", ". "]])
    paragraphs = ["".join(rng.choices(alphabet, k=rng.choice([1, 5, 30, 200]))) for _ in range(rng.randint(1, 12))]
    limit = rng.choice([20, 60, 150])

    parts = split_texts(paragraphs, limit)

    rebuilt = []
    for part in parts:
        clusters = [regex.findall(r"\X", paragraph) for paragraph in get_texts(part)]
        if part.passages[0].continues:
            assert len(paragraphs[part.first]) > limit
            clusters[0] = rebuilt.pop() + clusters[0]
        assert part.first == len(rebuilt)
        rebuilt += clusters
    assert rebuilt == [regex.findall(r"\X", paragraph) for paragraph in paragraphs]
    assert min(get_sizes(parts)) > 0
    assert max(get_sizes(parts)) <= limit


def test_a_single_cluster_over_the_limit_stays_whole():
    cluster = "a" + "\u0301" * 30
    assert [get_texts(part) for part in split_texts([f"あ{cluster}い"], 10)] == [("あ",), (cluster,), ("い",)]


def test_a_break_avoids_ruby_and_distributes_the_marks():
    marks = (Emphasis(1, 8, "dots"), Ruby(3, 7, ("よみ",)), Ruby(8, 9, ("く",)))
    parts = split_record([Passage("一二三四。六七八九十", marks=marks, indent=2, new_page=True)], 7)
    assert [part.passages for part in parts] == [
        (Passage("一二三四。六七", marks=(Emphasis(1, 7, "dots"), Ruby(3, 7, ("よみ",))), indent=2, new_page=True),),
        (Passage("八九十", marks=(Emphasis(0, 1, "dots"), Ruby(1, 2, ("く",))), indent=2, continues=True),),
    ]


def test_headings_stay_with_their_text_and_a_table_stays_whole():
    headings = [Passage("上", "heading", 1), Passage("一", "heading", 2)]
    table = Passage("表。\t" * 9, "table")
    parts = split_record([Passage("あ" * 6), *headings, Passage("い" * 8), table], 10)
    assert [get_texts(part) for part in parts] == [("あ" * 6,), ("上", "一", "い" * 8), (table.text,)]


def test_nothing_but_headings_is_still_split():
    assert max(get_sizes(split_record([Passage("見出し", "heading", 1)] * 100, 30))) <= 33
