"""Ruby, dots, side lines and warichu, in em on the block font. Sections (§) are those of JLREQ."""

import msgspec
import numpy as np
import pytest
from block_font import quads_to_boxes
from hypothesis import given
from hypothesis import strategies as st
from layout_checks import find_page_errors

import kumihan


def approx_em(expected):
    return pytest.approx(expected, abs=1.01 / 120)


@pytest.fixture
def typeset_aozora(typeset):
    return lambda text, inline_size=10: typeset(text, inline_size, markup="aozora")


def get_rubies(page):
    return [(page.blocks[b.parent].text[slice(*b.base)], b.text) for b in page.blocks if b.kind == "ruby"]


@pytest.mark.parametrize(
    ("text", "base", "ruby"),
    [
        ("あ国《く》あ", [0, 1, 2], [1.25]),  # mono, centred (§3.3.5)
        ("あ国《くに》あ", [0, 1, 2], [1, 1.5]),
        ("あ日本《にほ》あ", [0, 1, 2, 3], [1.25, 2.25]),  # group, end gaps half the inner (§3.3.6)
        ("日本語国《にほ》", [0, 1, 2, 3], [0.5, 3]),  # but no more than half a base character
        ("あ国《くにくに》あ", [0, 1, 2], [0.5, 1, 1.5, 2]),  # overhangs kana (§3.3.8)
        ("田｜国《くにくに》田", [0, 1.5, 3], [1, 1.5, 2, 2.5]),  # but never kanji
        ("田｜日本《にほんにほん》田", [0, 1.25, 2.75, 4], [1, 1.5, 2, 2.5, 3, 3.5]),
        ("国《くにくに》田", [0.5, 2], [0, 0.5, 1, 1.5]),  # and not the start of the line
    ],
)
def test_ruby_is_spaced_against_its_base(typeset_aozora, text, base, ruby):
    result = typeset_aozora(text)
    assert result.get_starts(0) == approx_em(base)
    assert result.get_starts(1) == approx_em(ruby)


def test_ruby_is_right_of_vertical_text_and_above_horizontal(typeset_aozora, direction):
    base, ruby = (quads_to_boxes(line.char_quads)[0] for line in typeset_aozora("国《く》").page.lines)
    gap = ruby[0] - base[2] if direction == "vertical" else base[1] - ruby[3]
    assert 0 <= gap <= 5
    assert ruby[2] - ruby[0] == 60


def test_two_rubies_do_not_share_one_kana(typeset_aozora):
    result = typeset_aozora("あ国《くにくに》あ田《たたたた》あ")
    assert result.get_starts(2)[0] - result.get_end(1) >= 0.5


def test_long_ruby_stays_inside_the_end_of_the_line(typeset_aozora):
    result = typeset_aozora("ああああ国《くにくに》あああ", 5)
    assert all(result.get_end(line) <= 5.01 and result.get_starts(line)[0] >= 0 for line in range(len(result.lines)))


def test_group_ruby_is_unbreakable_and_jukugo_ruby_may_break(typeset):
    assert typeset("あああ日本《にほん》", 4, markup="aozora").lines == ["あああ", "日本", "にほん"]
    jukugo = typeset("あああ<ruby>日<rt>に</rt>本<rt>ほん</rt></ruby>", 4, markup="markdown")
    assert jukugo.lines == ["あああ日", "本", "に", "ほん"]
    assert get_rubies(jukugo.page) == [("日", "に"), ("本", "ほん")]


def test_group_ruby_longer_than_the_line_is_split_between_lines(typeset_aozora):
    assert get_rubies(typeset_aozora("日本語国《ににほほごごくく》", 2).page) == [
        ("日本", "ににほほ"),
        ("語国", "ごごくく"),
    ]


def test_ruby_is_linked_by_code_points_and_left_out_of_the_text():
    text = "𠮷野の\u200b｜葛\U000e0100城《かつらぎ》へ"
    page = kumihan.render(text, markup="aozora")
    assert page.text == "𠮷野の葛\U000e0100城へ"
    assert page.blocks[1].base == (3, 6)
    assert kumihan.render("猫《ねこ》と犬《いぬ》", markup="aozora", ruby_in_text=True).text == "猫《ねこ》と犬《いぬ》"


def find_unlabelled_ink(page):
    """Return the mask of ink outside every character quad."""
    ink = page.image[..., 0] < 128
    for left, top, right, bottom in quads_to_boxes(page.char_quads).astype(int):
        ink[top:bottom, left:right] = False
    return ink


def test_dots_skip_punctuation_and_are_not_text(typeset_aozora, direction):
    page = typeset_aozora("あ、い［＃「あ、い」に傍点］").page
    inline = find_unlabelled_ink(page).any(axis=int(direction == "vertical"))
    centres = np.flatnonzero(np.diff(inline, prepend=False, append=False)).reshape(-1, 2).mean(axis=1)
    assert page.chars == list("あ、い")
    assert (centres - 150) / 120 == pytest.approx([0.5, 2.5], abs=0.06)


def test_a_side_line_runs_the_length_of_its_span(typeset_aozora, direction):
    ink = find_unlabelled_ink(typeset_aozora("あいう［＃「いう」に傍線］え").page)
    inline = np.flatnonzero(ink.any(axis=int(direction == "vertical")))
    assert (inline[0], inline[-1] + 1, len(inline)) == (270, 510, 240)


def test_warichu_takes_two_rows_inside_the_line(typeset_aozora, direction):
    result = typeset_aozora("国［＃割り注］あいうえお［＃割り注終わり］田")
    assert result.lines == ["国", "あいう", "えお", "田"]
    assert result.page.text == "国あいうえお田"
    assert result.get_starts(1)[0] == approx_em(result.get_starts(2)[0])
    assert result.get_starts(1)[0] >= 1 and result.get_end(1) <= result.get_starts(3)[0]
    first, second = (quads_to_boxes(line.char_quads)[0] for line in result.page.lines[1:3])
    assert first[0] == second[2] if direction == "vertical" else first[3] == second[1]


SNIPPETS = [
    "あ", "国", "、", "「", "」", "12", "abc ", "｜国《く》", "｜国《くにくにくに》", "｜日本語《に》", "｜あ《Latin》",
    "い［＃「い」に傍点］", "う［＃「う」に傍線］", "え［＃「え」は太字］",
    "［＃割り注］あ、い12う。［＃割り注終わり］",
]  # fmt: skip


@given(st.lists(st.sampled_from(SNIPPETS), min_size=1, max_size=30), st.integers(5, 14), st.booleans())
def test_annotated_text_never_overlaps_or_loses_a_reading(snippets, inline_size, vertical):
    direction = "vertical" if vertical else "horizontal"
    text = "".join(snippets)
    page = kumihan.render(text, markup="aozora", direction=direction, font_size=30, length=80 + 30 * inline_size)
    assert find_page_errors(page.image, msgspec.to_builtins(page.label)) == []
    readings = [snippet.partition("《")[2][:-1] for snippet in snippets if "《" in snippet]
    assert "".join(reading for _, reading in get_rubies(page)) == "".join(readings)
