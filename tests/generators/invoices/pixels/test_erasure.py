"""An erased page equals the form without its values."""

import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

from kumihan.generators.invoices.pixels import erasure
from kumihan.generators.invoices.pixels.rectification import RotatedRect
from kumihan.generators.invoices.pixels.residue import has_residue
from kumihan.generators.invoices.source_page import TextSegment


def draw_table(form, rule=(0, 0, 0), pad=4):
    """Draw amounts that touch the rules of a filled cell, and a kept label."""
    form.draw_kept("rectangle", (260, 40, 480, 120), fill=(215, 228, 245))
    for y in (40, 80, 120, 160):
        form.draw_kept("line", (40, y, 480, y), fill=rule, width=2)
    for x in (40, 260, 480):
        form.draw_kept("line", (x, 40, x, 160), fill=rule, width=2)
    form.add_text("合計金額", 60, 68, None)
    form.add_text("¥1,234,560", 481, 80, "total", anchor="rs", pad=pad)
    form.add_text("株式会社鈴木製作所", 60, 108, "issuer", pad=pad)
    form.add_text("Paying 98,700", 300, 118, "amount", pad=pad)
    return form


@pytest.mark.parametrize("rule", [(0, 0, 0), (170, 170, 170)], ids=["black", "grey"])
def test_rules_and_fills_are_preserved_where_amounts_touch_them(form, rule):
    erased = draw_table(form, rule).erase()
    assert erased.residue == ()
    assert (form.measure_error(erased) > 24).sum() <= 4


def test_pixels_outside_the_edits_are_the_sources(form):
    erased = draw_table(form).simulate_scan(1.5, 0.6, 4, 80).erase()
    assert (erased.pixels == form.source_page.pixels)[~erased.edited].all()
    strokes = np.abs(form.source_page.pixels.astype(int) - np.array(form.expected)).max(axis=2) > 40
    assert cv2.distanceTransform((~strokes).view(np.uint8), cv2.DIST_C, 3)[erased.edited].max() <= 16


@pytest.mark.parametrize("pad", [4, 0, -2])
@pytest.mark.parametrize("paper", [(255, 255, 255), (205, 200, 190)], ids=["white", "grey"])
def test_no_residue_on_a_jpeg_even_with_a_tight_box(make_form, paper, pad):
    form = make_form(paper=paper)
    for row, text in enumerate(["口座番号 7654321", "Jane Quigley, £8,190.25", "東京都千代田区丸の内1-2-3"]):
        form.add_text(text, 40, 50 + 50 * row, pad=pad)
    erased = form.simulate_scan(quality=60).erase()
    assert erased.residue == ()
    assert form.measure_error(erased).max() <= 12
    assert form.measure_error(erased, 1.5).max() <= 3


@pytest.mark.parametrize("angle", [-4, 1.5])
def test_a_skewed_scan_keeps_its_rules(make_form, angle):
    form = draw_table(make_form(paper=(235, 232, 225))).simulate_scan(angle, 0.6, 4, 85)
    erased = form.erase()
    assert erased.residue == ()
    assert (form.measure_error(erased, 1) > 30).sum() <= 25


def test_background_noise_is_synthesised(make_form):
    form = make_form(paper=(210, 210, 210))
    form.add_text("株式会社鈴木製作所 0312345678", 40, 100, size=26)
    erased = form.simulate_scan(noise=6).erase()
    grey = erased.pixels[..., 1]
    assert grey[erased.edited].std() == pytest.approx(6, rel=0.15)
    assert grey[erased.edited].mean() == pytest.approx(210, abs=1)


@pytest.mark.parametrize("band", [(20, 20, 20), (30, 90, 170), (240, 120, 20)])
def test_erasing_light_text_preserves_its_band(form, band):
    form.draw_kept("rectangle", (30, 50, 490, 86), fill=band)
    form.add_text("ご請求額", 40, 76, None, colour=(255, 255, 255))
    form.add_text("¥482,900", 300, 76, "total", colour=(255, 255, 255))
    form.add_text("236,000", 300, 107, "amount")  # so close that the gap resembles a light stroke
    form.add_text("1234", 170, 76, colour=(255, 255, 255), recognised=False)
    assert form.measure_error(form.erase()).max() <= 8


def test_a_blurred_bold_name_leaves_no_residue(form):
    for row in range(3):
        form.add_text("tel 03-1234-5678 fax", 40, 100 + 25 * row, size=13, pad=1)
    for shift in (0, 1):
        form.add_text("鬱蒼醤醸議護", 40 + shift, 60 + shift, size=17, pad=2, recognised=not shift)
    assert form.measure_error(form.simulate_scan(blur=1).erase()).max() <= 25


def test_a_label_is_separated_from_its_value_despite_inaccurate_cuts(form):
    form.add_text("TEL:", 40, 60, None, recognised=False)
    form.add_text("03-5566-7788", 82, 60, recognised=False)
    line = TextSegment("TEL:03-5566-7788", (36, 40, 216, 40, 216, 66, 36, 66), tuple(np.linspace(0, 1, 17) ** 0.9))
    form.segments += [line.slice_text(0, 4)._replace(field=None), line.slice_text(4, 16)]
    assert form.measure_error(form.erase()).max() == 0


def test_a_symbol_that_ocr_missed_is_erased_and_its_line_is_preserved(form):
    form.add_text("※", 40, 100, recognised=False)
    segment = form.segments[form.add_text("は軽減税率対象です。", 60, 100, None)]
    left, right = segment.quad[0], segment.quad[2]
    cuts = (0, *((np.array(segment.cuts[1:]) * (right - left) + 20) / (right - left + 20)).tolist())
    form.segments[0] = segment._replace(quad=tuple(np.subtract(segment.quad, (20, 0, 0, 0, 0, 0, 20, 0))), cuts=cuts)
    assert form.measure_error(form.erase()).max() == 0


def test_unclassified_ink_is_erased_and_rules_and_fills_are_preserved(make_form):
    form = make_form(700, 460)
    form.add_text("ご請求書 下記の通り", 40, 50, None)
    form.draw_kept("rounded_rectangle", (30, 70, 670, 430), 14, outline=(0, 0, 0), width=2)
    form.draw_kept("rectangle", (50, 370, 650, 400), fill=(225, 235, 225))
    for x in range(50, 650, 12):
        form.draw_kept("line", (x, 340, x + 6, 340), fill=(60, 60, 60), width=2)
    form.add_text("faint 090-1111-2222", 50, 110, colour=(232, 232, 232), recognised=False)
    form.add_text("tiny print, account 55512345", 50, 140, size=8, recognised=False)
    form.add_text("1", 400, 110, recognised=False)
    form.add_text("on the tint", 60, 392, recognised=False)
    angles = np.linspace(0, 30, 300)
    form.draw_erased(
        "line", [*zip(60 + 6 * angles + 12 * np.cos(angles), 220 + 22 * np.sin(angles), strict=True)], (0, 0, 150), 2
    )
    photograph = np.random.default_rng(1).integers(20, 220, (5, 5, 3), np.uint8)
    form.page.paste(Image.fromarray(photograph).resize((130, 150), Image.Resampling.BICUBIC), (480, 150))
    assert (form.measure_error(form.erase()) > 6).sum() == 0


def test_tiny_print_is_not_kept_as_a_dotted_rule(make_form):
    form = make_form(700, 200)
    form.add_text("ご請求書 下記の通り", 40, 80, None, size=56)
    form.add_text(
        "same as our reserve, send sums over to account 55512345 unless reissued or revoked",
        40,
        150,
        size=14,
        recognised=False,
    )
    assert (form.measure_error(form.erase()) > 6).sum() == 0


def test_an_erased_page_is_picklable_and_contains_no_replaced_text(form):
    data = pickle.dumps(draw_table(form).erase())
    assert not any(segment.text.encode() in data for segment in form.segments if segment.field)
    assert "鈴".encode() not in data
    assert pickle.loads(data).can_fit(1, "¥1")


@pytest.mark.parametrize(("fraction", "expected"), [(0, False), (0.12, True), (1, True)])
def test_faint_residue_is_detected(form, fraction, expected):
    region = RotatedRect.from_points(form.segments[form.add_text("7654321", 40, 100)].quad, 0)
    before = form.source_page.pixels
    after = (255 - fraction * (255 - before)).astype(np.uint8)
    assert has_residue(before, after, region, np.zeros(before.shape[:2], bool), True) == expected


def test_one_remaining_character_is_detected(form):
    region = RotatedRect.from_points(form.segments[form.add_text("7654321 0099887766", 40, 100)].quad, 0)
    before, after = form.source_page.pixels, form.source_page.pixels
    after[:, 52:] = 255
    assert has_residue(before, after, region, np.zeros(before.shape[:2], bool), True)


def test_a_value_that_overlaps_kept_text_is_reported_as_residue(form):
    form.add_text("7654321", 40, 100, None)
    form.segments.append(form.segments[0]._replace(field="account_number"))
    assert form.erase().residue == ("text at ({}, {})".format(*form.segments[1].quad),)


def test_a_region_that_erasing_misses_is_filled_flat(form, monkeypatch):
    monkeypatch.setattr(
        erasure, "erase_strokes", lambda layers, strokes, *_: (layers.pixels.copy(), np.zeros_like(strokes))
    )
    form.add_text("7654321", 40, 100)
    erased = form.erase()
    assert (erased.residue, erased.pixels.min()) == ((), 255)


@pytest.mark.parametrize("size", [(16, 16), (1, 1), (300, 3)])
def test_degenerate_pages_and_quads(make_form, fill_form, size):
    form = make_form(*size)
    assert fill_form(form.erase()).chars == []
    form.segments += [
        TextSegment("12", (-9, -9, 30, -9, 30, 9, -9, 9), (0, 0.5, 1)),
        TextSegment("a", (900, 900) * 4, (0, 1), None),
    ]
    assert fill_form(form.erase()).image.shape[1::-1] == size


def test_a_label_keeps_no_fragment_of_the_following_value(form):
    """OCR read a serif as a colon, and only a faint hairline connects the serif to its digit."""
    form.add_text("登録番号　7094", 20, 60, size=22)
    form.draw_erased("line", (124, 45, 132, 45), fill=(180, 180, 180))
    form.draw_erased("rectangle", (122, 44, 124, 50), fill=(0, 0, 0))
    line = form.segments[0]._replace(text="登録番号:7094")
    form.segments = [line.slice_text(0, 5)._replace(field=None), line.slice_text(5, 9)]
    assert form.erase().pixels[:, 112:].min() > 240
