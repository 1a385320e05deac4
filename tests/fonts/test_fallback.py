"""Defects found in real fonts, each reproduced in a variant of the block font."""

import numpy as np
import pytest
from block_font import TypesetText, quads_to_boxes, write_font

import kumihan


def measure_ink_boxes(text, font, direction="vertical"):
    """Return each character's ink box, in em from the centre of its cell."""
    page = TypesetText("国" + text, len(text) + 3, font=font, direction=direction, char_boxes="ink").page
    square, *inks = quads_to_boxes(page.char_quads) / TypesetText.EM
    step = np.array([0, 1] if direction == "vertical" else [1, 0])
    centre = (square[:2] + square[2:]) / 2
    return [ink - np.tile(centre + step * (index + 1), 2) for index, ink in enumerate(inks)]


def crop_glyph(page, index=0):
    left, top, right, bottom = quads_to_boxes(page.char_quads)[index].astype(int)
    return page.image[top:bottom, left:right]


def test_a_missing_glyph_uses_a_fallback_or_is_a_geta_in_image_and_label(font_file, direction):
    page = kumihan.render("𠮷田さんの鷗😀〓", font=font_file(), direction=direction)
    assert page.text == "𠮷田さんの鷗〓〓"
    assert page.meta["missing"] == ["😀"]
    assert np.array_equal(crop_glyph(page, 6), crop_glyph(page, 7))
    assert all(
        crop_glyph(page, index).min() < 100 < crop_glyph(page, index).max() for index in (0, 5)
    )  # strokes, not a box
    assert crop_glyph(page, 1).max() == 0  # the font's own solid square, beside a fallback


@pytest.mark.parametrize(
    "cluster", ["👨\u200d👩\u200d👧", "🇯🇵", "\ue000", "กำ", "a" + "\u0301" * 40], ids=lambda c: ascii(c[0])
)
def test_a_cluster_that_no_font_has_is_one_geta(cluster, direction):
    page = kumihan.render(f"国{cluster}国", direction=direction)
    assert (page.chars, page.meta["missing"]) == (["国", "〓", "国"], [cluster])


@pytest.mark.parametrize("character", "鬱²µ")
def test_a_blank_outline_is_not_coverage(font_file, character, direction):
    page = kumihan.render(character, font=font_file(blank="鬱²µ"), direction=direction, font_size=40)
    assert page.chars == [character]
    assert crop_glyph(page).min() < 60 and crop_glyph(page).max() > 200  # strokes: neither a gap nor the solid .notdef


def test_even_the_geta_may_be_blank(font_file):
    page = kumihan.render("😀", font=font_file(blank="〓"))
    assert page.chars == ["〓"] and crop_glyph(page).min() < 60


NO_FORMS = [{"vert": False}, {"no_form": ("bar", "opening", "closing", "small", "leader", "dash")}]


@pytest.mark.parametrize("variant", [{}, *NO_FORMS, {"vert": False, "vmtx": False}], ids=str)
def test_vertical_forms_are_correct_if_the_font_lacks_them(font_file, variant):
    text = "一ー「テ」っ。ト〜～…―（ス）"
    ink = dict(zip(text, measure_ink_boxes(text, font_file(**variant)), strict=True))
    wide = {character: right - left > bottom - top for character, (left, top, right, bottom) in ink.items()}
    assert [character for character in "一ー「」〜～…―（）" if wide[character]] == list("一「」（）")
    assert ink["。"][0] > 0 > ink["。"][3]  # upper right
    assert ink["「"][1] > 0 > ink["」"][3]  # each is next to the enclosed text
    assert ink["っ"][0] + ink["っ"][2] > 0.05


@pytest.mark.parametrize("variant", NO_FORMS, ids=str)
def test_a_missing_long_vowel_form_uses_a_fallback_instead_of_rotation(font_file, variant):
    page = kumihan.render("ー", font=font_file(**variant), direction="vertical")
    assert [name for name in page.meta["fonts"] if "Sans" in name]


def test_without_vertical_metrics_the_advance_is_still_one_em(font_file):
    bare, full = (measure_ink_boxes("国一。上っ、ー", font_file(vmtx=vmtx)) for vmtx in (False, True))
    np.testing.assert_allclose(bare, full, atol=0.01)
    np.testing.assert_allclose(bare[0], [-0.4, -0.4, 0.4, 0.4], atol=0.01)


def test_cff_outlines_set_the_same_page(font_file, direction):
    cff, truetype = (
        kumihan.render("「上ー」Lっ。", font=font_file(cff=cff), direction=direction) for cff in (True, False)
    )
    assert np.array_equal(cff.char_quads, truetype.char_quads)
    assert np.abs(cff.image.astype(int) - truetype.image).max() < 16


def test_another_font_of_the_pool_draws_what_the_bundled_ones_lack(tmp_path, jsonl):
    write_font(tmp_path / "plain.ttf", family="Plain")
    write_font(tmp_path / "rich.ttf", family="Rich", extra="😀")
    pages = list(kumihan.Pages(jsonl({"text": "国😀"}), 8, fonts=[tmp_path], noise="none"))
    assert {page.meta["style"]["font"] for page in pages} == {"plain.ttf", "rich.ttf"}
    assert {page.blocks[-1].text for page in pages} == {"国😀"}
