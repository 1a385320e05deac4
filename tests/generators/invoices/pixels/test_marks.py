"""Seals, logos, signatures and codes are detected, erased without residue and replaced."""

from dataclasses import replace

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageChops

from kumihan.fonts.font import BUNDLED
from kumihan.generators.invoices.pixels.erased_page import erase_page
from kumihan.generators.invoices.pixels.mark_detection import find_marks
from kumihan.generators.invoices.pixels.masks import fill_quads
from kumihan.generators.invoices.source_page import Mark, TextSegment

RED = (220, 50, 45)


@pytest.fixture
def letter(make_form):
    form = make_form(640, 480, (250, 248, 242))
    form.add_text("下記の通りご請求申し上げます", 30, 60, None, size=18)
    form.add_text("以上よろしくお願いいたします", 30, 450, None, size=18)
    return form


def detect_and_erase(form):
    source_page = find_marks(form.source_page)
    return source_page, erase_page(source_page, BUNDLED)


def draw_seal(form, make_form, x, y, shape="rectangle", colour=RED):
    seal = make_form(*form.page.size)
    seal.draw_erased(shape, (x, y, x + 84, y + 84), outline=colour, width=3)
    for row, text in enumerate(("木鈴", "印之")):
        seal.add_text(text, x + 14, y + 39 + 28 * row, size=28, colour=colour)
    form.page = ImageChops.multiply(form.page, seal.page)
    return seal.segments


@pytest.mark.parametrize("colour", [RED, (90, 90, 90)], ids=["red", "grey"])
@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
def test_a_seal_is_replaced_by_one_with_the_new_name(letter, make_form, fill_form, shape, colour):
    misread = draw_seal(letter, make_form, 400, 120, shape, colour)
    letter.segments += misread if colour == RED else []
    source_page, erased = detect_and_erase(letter.simulate_scan(1, 0.5, 2, 85))
    assert ([mark.kind for mark in source_page.marks], len(source_page.segments), erased.residue) == (["seal"], 2, ())
    assert letter.measure_error(erased, 1.5).max() < 6
    assert erased.marks[0].is_round == (shape == "ellipse")
    assert erased.marks[0].colour == pytest.approx(colour, abs=35)
    page = fill_form(erased, person="山川 花子")
    assert "山川" in "".join(block.text for block in page.blocks if block.kind == "figure_text")


def test_print_under_a_seal_is_kept_or_replaced_as_any_other(letter, make_form):
    letter.add_text("登録番号及び電話番号", 270, 150, None)
    letter.add_text("03-5566-7788", 350, 190, "phone")
    draw_seal(letter, make_form, 400, 120)
    source_page, erased = detect_and_erase(letter)
    assert [segment.text for segment in source_page.segments[2:]] == ["登録番号及び電話番号", "03-5566-7788"]
    assert erased.residue == ()
    assert np.ptp(erased.pixels.astype(int), axis=2).max() < 25  # no red
    assert letter.measure_error(erased)[165:].max() < 10
    assert letter.measure_error(erased, 1.5).max() < 30


def test_a_red_seal_is_found_in_a_blue_box_that_it_touches(letter, make_form):
    letter.draw_kept("rectangle", (300, 117, 487, 207), outline=(40, 80, 170), width=2)
    draw_seal(letter, make_form, 400, 120, "ellipse")
    source_page, erased = detect_and_erase(letter)
    assert ([mark.kind for mark in source_page.marks], erased.marks[0].is_round) == (["seal"], True)
    assert (letter.measure_error(erased) > 60).sum() < 20


def test_a_line_under_a_seal_is_recognised(letter, make_form):
    letter.add_text("東京都港区芝公園四丁目", 270, 170, recognised=False)
    draw_seal(letter, make_form, 400, 120)
    assert "東京都港区芝公園四丁目" in [segment.text for segment in find_marks(letter.source_page).segments]


def test_red_text_a_coloured_title_and_an_empty_box_are_no_marks(letter):
    letter.add_text("国内請求書", 330, 70, None, size=44, colour=(30, 80, 170))
    letter.add_text("▲12,000", 300, 200, colour=RED)
    letter.draw_kept("rectangle", (480, 120, 560, 200), outline=RED, width=2)
    source_page, erased = detect_and_erase(letter)
    assert (source_page.marks, source_page.segments) == ((), tuple(letter.segments))
    assert letter.measure_error(erased).max() < 6


@pytest.mark.parametrize("name", ["QRCode", "DataMatrix", "Code128", "EAN13"])
def test_a_code_is_replaced_by_another_that_scans(letter, fill_form, name):
    code = zxingcpp.create_barcode("4901234567894", getattr(zxingcpp.BarcodeFormat, name))
    image = Image.fromarray(np.array(zxingcpp.write_barcode_to_image(code, add_quiet_zones=False)))
    size = (image.width * 3, 70) if image.width > 60 else (image.width * 6, image.height * 6)
    letter.page.paste(image.resize(size, Image.Resampling.NEAREST), (150, 200))
    source_page, erased = detect_and_erase(letter.simulate_scan(2, 0.5, 2, 85))
    assert [mark.kind for mark in source_page.marks] == ["barcode" if image.width > 60 else "qr"]
    assert letter.measure_error(erased, 1.5).max() < 8
    (new,) = zxingcpp.read_barcodes(fill_form(erased).image)
    assert "4901234567894" not in new.text


def test_bars_that_do_not_scan_are_not_kept_as_rules(letter):
    for x in np.random.default_rng(0).integers(4, 12, 40).cumsum().tolist():
        letter.draw_erased("rectangle", (150 + x, 200, 151 + x, 300), fill=(0, 0, 0))
    source_page, erased = detect_and_erase(letter)
    assert [mark.kind for mark in source_page.marks] == ["barcode"]
    assert letter.measure_error(erased).max() < 6


@pytest.mark.parametrize("one_line", [False, True])
def test_a_logo_includes_its_wordmark_and_its_misread_initial(letter, fill_form, one_line):
    letter.draw_erased("ellipse", (380, 30, 436, 86), fill=(20, 120, 90))
    letter.add_text("S", 398, 70, size=32, colour=(255, 255, 255))
    letter.add_text("SUZUKI", 450, 70, size=32, colour=(20, 120, 90))
    if one_line:
        letter.segments[2:] = [
            TextSegment("S SUZUKI", (384, 36, 570, 36, 570, 80, 384, 80), (0, 0.25, *np.linspace(0.35, 1, 7)))
        ]
    source_page, erased = detect_and_erase(letter)
    assert ([mark.kind for mark in source_page.marks], len(source_page.segments)) == (["logo"], 2)
    assert letter.measure_error(erased).max() < 6
    pages = (fill_form(erased, seed=seed) for seed in range(12))
    texts = {tuple(block.text for block in page.blocks if block.kind == "figure_text") for page in pages}
    assert texts == {("山", "山川商事"), ("山川商事",)}  # only a solid emblem has an initial
    assert erased.marks[0].colour == pytest.approx((20, 120, 90), abs=10)


def test_two_overlapping_words_are_one_logo(letter, fill_form):
    letter.add_text("harbor", 400, 60, size=40)
    letter.add_text("works", 430, 70, size=16)
    letter.add_text("Harbor Works Ltd", 330, 196)
    source_page, erased = detect_and_erase(letter)
    assert [mark.kind for mark in source_page.marks] == ["logo"]
    assert not {"harbor", "works"} & {segment.text for segment in source_page.segments}
    assert any(block.kind == "figure_text" for block in fill_form(erased).blocks)


def test_a_new_logo_hides_no_text(letter, fill_form):
    letter.add_text("Harbor Road", 330, 196)
    letter.marks.append(Mark("logo", (380, 110, 460, 110, 460, 190, 380, 190)))
    erased = letter.erase()
    assert (fill_form(erased).image == erased.pixels)[181:].all()


def test_a_signature_on_its_line_is_replaced(letter, fill_form):
    letter.draw_kept("line", (300, 380, 600, 380), fill=(0, 0, 0), width=2)
    angles = np.linspace(0, 40, 400)
    points = zip(330 + 5 * angles + 10 * np.cos(angles), 362 + 24 * np.sin(angles) * np.cos(angles / 9), strict=True)
    letter.draw_erased("line", list(points), (20, 30, 140), 2)
    letter.segments.append(
        TextSegment("eeele", (315, 334, 545, 334, 545, 390, 315, 390), tuple(np.linspace(0, 1, 6)), confidence=0.6)
    )
    source_page, erased = detect_and_erase(letter)
    assert ([mark.kind for mark in source_page.marks], len(source_page.segments)) == (["signature"], 2)
    assert (letter.measure_error(erased) > 40).sum() < 10
    assert fill_form(erased, person="Jane Miller").blocks[-1].text == "Jane Miller"


@pytest.mark.parametrize("kind", ["seal", "logo", "signature"])
@pytest.mark.parametrize("size", [(30, 30), (90, 90), (240, 50)])
def test_marks_stay_in_their_quads_with_accurate_labels(make_form, fill_form, kind, size):
    form, (right, bottom) = make_form(300, 140), np.add(size, 20).tolist()
    form.marks.append(Mark(kind, (20, 20, right, 20, right, bottom, 20, bottom)))
    erased = form.erase()
    for seed, name in enumerate(["一般社団法人日本データ処理技術振興協会", "Harbor Tools Inc.", "林", "😀 店", ""]):
        page = fill_form(erased, issuer=name, person=name, seed=seed)
        assert page.image.min() < 200
        assert page.image[~fill_quads([form.marks[0].quad], page.image.shape)].min() == 255
        assert np.array_equal(page.image, fill_form(erased, issuer=name, person=name, seed=seed).image)
        for char, quad in zip(page.chars, page.char_quads, strict=True):
            assert quad.min() >= 20 and quad[::2].max() <= right and quad[1::2].max() <= bottom
            assert char.isspace() or np.ptp(page.image[fill_quads([quad], page.image.shape)][:, 1]) > 30


@pytest.mark.parametrize("size", [(2, 2), (4, 4), (2, 80)])
def test_a_seal_that_is_too_small_for_text_has_none(form, fill_form, size):
    right, bottom = np.add(size, 20).tolist()
    form.marks.append(Mark("seal", (20, 20, right, 20, right, bottom, 20, bottom)))
    assert fill_form(form.erase()).chars == []


def test_a_new_barcode_encodes_its_caption(letter, fill_form):
    letter.marks.append(Mark("barcode", (150, 200, 450, 200, 450, 270, 150, 270)))
    letter.add_text("20417", 260, 140, "document_number")
    index = letter.add_text("7019402258", 240, 294, "identifier")
    (code,) = zxingcpp.read_barcodes(fill_form(letter.erase(), {index - 1: "55555", index: "4803562396"}).image)
    assert code.text == "4803562396"


def test_adjacent_seals_get_different_names(letter, make_form, fill_form):
    for x in (300, 390):
        draw_seal(letter, make_form, x, 120, "ellipse")
    source_page, erased = detect_and_erase(letter)
    assert [mark.kind for mark in source_page.marks] == ["seal", "seal"]
    small = replace(erased, marks=tuple(region._replace(em=24) for region in erased.marks))
    assert [block.text for block in fill_form(small).blocks if block.kind == "figure_text"] == ["山田", "川口"]


def test_a_rule_that_was_read_as_a_1_is_dropped_and_a_1_beside_a_rule_is_not(letter):
    letter.draw_kept("line", (300, 150, 300, 260), fill=(0, 0, 0), width=2)
    letter.add_text("273", 294, 190, anchor="rs")
    letter.add_text("1", 294, 240, anchor="rs")
    letter.segments.append(TextSegment("1", (295, 170, 306, 170, 306, 196, 295, 196), (0, 1)))
    assert find_marks(letter.source_page).segments == tuple(letter.segments[:-1])


def test_a_part_of_a_line_that_was_read_twice_is_dropped(letter):
    letter.add_text("Unit Price", 200, 200, None)
    letter.segments.append(TextSegment("rice", (262, 168, 380, 168, 380, 200, 262, 200), (0, 0.05, 0.14, 0.24, 1)))
    assert find_marks(letter.source_page).segments == tuple(letter.segments[:-1])
