"""One label and one quad for each grapheme cluster, in the source's own code points."""

import re

import pytest
from block_font import SELECTOR, quads_to_boxes

import kumihan
from kumihan.engine.clusters import split_graphemes


def test_clusters_agree_with_unicode(shared_data):
    lines = (shared_data / "unicode/GraphemeBreakTest.txt").read_text("utf-8").splitlines()
    cases = [data for line in lines if (data := line.partition("#")[0].strip(" \t÷"))]
    # Releases of `regex` differ on a Devanagari virama that follows no consonant, which no language writes.
    cases = [case for case in cases if not re.fullmatch(r"(00.. × )?094D (× 0308 )?÷ 09(15|24)", case)]
    assert len(cases) > 500
    for case in cases:
        expected = ["".join(chr(int(code, 16)) for code in part.split("×")) for part in case.split("÷")]
        assert split_graphemes("".join(expected)) == expected, case


@pytest.mark.parametrize(
    "chars",
    [
        ["A", " ", "B", "　", "C"],
        ["か\u3099", "か\u309a", "あ\u3099", "国"],
        ["ｶﾞ", "ﾊﾟ", "ｱ"],
        ["葛" + SELECTOR, "国\U000e01ef", "あ\ufe0f"],  # a variant, and two that no font has
        ["e\u0301", "\ufa19", "㈱", "①"],  # each would change under normalisation
        list("a<b>c&amp;"),
        ["国", "\t", "国"],
        ["𠮷", "田"],
    ],
    ids=ascii,
)
def test_characters_are_labelled_as_typed_and_each_has_its_ink(chars, direction):
    page = kumihan.render("".join(chars), direction=direction)
    assert (page.chars, page.text) == (chars, "".join(chars))
    for char, (left, top, right, bottom) in zip(chars, quads_to_boxes(page.char_quads).astype(int), strict=True):
        assert right > left and bottom > top
        assert (page.image[top:bottom, left:right].min() < 160) != char.isspace(), char


@pytest.mark.parametrize(
    "unseen", ["\u200b", "\u200c", "\u2060", "\ufeff", "\u00ad", "\u202e", "\0", "\x1b"], ids=ascii
)
def test_invisible_characters_are_omitted_from_image_and_label(typeset, unseen):
    page, plain = typeset(f"{unseen}国{unseen}本{unseen}", 4).page, typeset("国本", 4).page
    assert (page.text, page.chars) == ("国本", ["国", "本"])
    assert (page.image == plain.image).all()


def test_an_invisible_paragraph_produces_no_block(typeset):
    assert [block.text for block in typeset("国\n\u200b\n本", 4).page.blocks] == ["国", "本"]


@pytest.mark.parametrize("voiced", ["か\u3099", "か\u309a", "あ\u3099"], ids=ascii)
def test_a_combining_mark_shares_the_square_of_its_kana(typeset, voiced):
    assert typeset(f"{voiced}国", 4).get_starts() == [0, 1]


def test_a_selector_chooses_the_variant_glyph(typeset):
    spans = typeset(f"葛葛{SELECTOR}葛\U000e0105", 4, char_boxes="ink").get_spans()
    assert (spans[:, 1] - spans[:, 0]).tolist() == pytest.approx([0.8, 0.4, 0.8], abs=0.02)


@pytest.mark.parametrize("pair", ["――", "——", "〳〵", "fi"])
@pytest.mark.parametrize("font", ["serif", "sans"])
def test_each_character_of_a_ligature_has_its_own_quad(typeset, pair, font):
    line = typeset(pair, 4, font=font, char_boxes="ink")
    (first_start, first_end), (second_start, second_end) = line.get_spans()
    assert line.page.chars == list(pair)
    assert first_start < second_start and first_end < second_end
    assert first_end - second_start < 0.15


def test_two_dashes_make_one_unbroken_rule(typeset):
    (start, first_end), (second_start, end) = typeset("――", 4, char_boxes="ink").get_spans()
    assert second_start <= first_end
    assert [start, first_end, end] == pytest.approx([0, 1, 2], abs=0.04)
