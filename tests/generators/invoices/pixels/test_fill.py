"""New values match the original style, stay within the available space and have accurate labels."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.fonts.font import SANS, SERIF
from kumihan.generators.invoices.pixels.masks import fill_quads
from kumihan.generators.invoices.pixels.rectification import get_angle
from kumihan.generators.invoices.pixels.typefaces import ARIMO, LATIN
from kumihan.generators.invoices.source_page import TextSegment

MONO = next(font for font in LATIN if "Mono" in font.name)


@pytest.mark.parametrize(
    ("font", "text", "size", "colour", "tracking"),
    [
        (SANS, "東京都新宿区西新宿二丁目", 18, (0, 0, 0), 0),
        (SERIF, "株式会社鈴木製作所", 30, (150, 20, 30), 6),
        (ARIMO, "Harbor Tools, 1428 Elm Road", 22, (40, 60, 160), 0),
        (MONO, "Invoice 2024-0117 Limited", 20, (90, 90, 90), 0),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_the_same_text_is_rendered_in_the_original_style(form, fill_form, font, text, size, colour, tracking):
    form.add_text(text, 40, 100, size=size, colour=colour, font=font, tracking=tracking)
    erased = form.erase()
    style, spacing, ink, _ = erased.segments[0].match
    assert (style.font.name, style.bold, style.slant) == (font.name, False, 0)
    assert style.size == pytest.approx(size, rel=0.06)
    assert spacing.tracking * size == pytest.approx(tracking, abs=1)
    assert ink == pytest.approx(colour, abs=30)
    left, top, width, height = cv2.boundingRect((fill_form(erased, {0: text}).image.min(axis=2) < 240).view(np.uint8))
    assert (left, top, top + height) == pytest.approx([*form.boxes[0][:2], form.boxes[0][3]], abs=1)
    assert left + width == pytest.approx(form.boxes[0][2], abs=6)


def test_a_bold_total_stays_bolder_than_its_column(form, fill_form):
    for row in range(3):
        form.add_text("128,400", 300, 50 + 40 * row, "amount")
    form.add_text("128,400", 301, 130, recognised=False)  # printed twice, a pixel apart
    page = fill_form(form.erase(), dict.fromkeys(range(3), "567,890"))
    first, second, total = ((255 - page.image[25 + 40 * row : 60 + 40 * row]).sum() for row in range(3))
    assert first == pytest.approx(second, rel=0.02)
    assert total > 1.3 * first


def test_slant_and_blur_are_matched(form):
    form.add_text("Delivered in a glass container", 60, 100, size=24, pad=7)
    upright = form.erase().segments[0].match.style
    form.page = form.page.transform(form.page.size, 0, (1, 0.2, -19, 0, 1, 0), 3, fillcolor="white")
    style = form.simulate_scan(blur=1.2).erase().segments[0].match.style
    assert style.slant == pytest.approx(0.2, abs=0.05)
    assert style.blur > upright.blur + 0.6


@pytest.mark.parametrize(("anchor", "edge"), [("ls", [0]), ("rs", [2]), ("ms", [0, 2])])
def test_a_column_keeps_its_alignment(form, fill_form, anchor, edge):
    for row, text in enumerate(["1,200", "98,450,000", "37,100"]):
        form.add_text(text, 260, 60 + 36 * row, "item_amount", anchor=anchor)
    page = fill_form(form.erase(), {0: "44,888,000", 1: "80", 2: "6,000"})
    assert [np.take(field.quad, edge).mean() for field in page.fields] == pytest.approx([260] * 3, abs=2.5)


def test_new_text_follows_the_skew(form, fill_form):
    form.add_text("東京都新宿区西新宿二丁目八番一号", 60, 80)
    form.add_text("42", 300, 130, "item_quantity")
    page = fill_form(form.simulate_scan(3, 0.5, 2).erase(), {0: "大阪府大阪市北区梅田", 1: "7"})
    assert [get_angle(line.quad) for line in page.lines] == pytest.approx([3, 3], abs=0.6)


@pytest.fixture(scope="module")
def erased_cell(make_form):
    form = make_form(paper=(240, 240, 235))
    form.draw_kept("rectangle", (200, 60, 380, 100), outline=(0, 0, 0), width=2)
    form.add_text("小計 (税抜)", 60, 88, None)
    form.add_text("8,400", 370, 88, "subtotal", anchor="rs")
    return form.erase()


def test_a_value_fills_its_cell_before_shrinking(erased_cell, fill_form):
    assert erased_cell.can_fit(1, "123,456,789,000")
    assert not erased_cell.can_fit(1, "123,456,789,000,000,000")
    heights = [np.ptp(fill_form(erased_cell, {1: "8" * count}).char_quads[-1, 1::2]) for count in (1, 14, 30)]
    assert heights[0] == heights[1] > heights[2]


@given(st.text("08,¥ WgjÉ_鬱ー（）。　𠮷😀\u200b\n\u3099", max_size=40))
def test_any_value_stays_in_its_cell_with_accurate_labels(erased_cell, fill_form, text):
    page = fill_form(erased_cell, {1: text})
    kept = len("小計 (税抜)")
    changed = np.abs(page.image.astype(int) - erased_cell.pixels).max(axis=2)
    assert not changed[:, :202].any() and not changed[:, 379:].any()
    quads = [quad for char, quad in zip(page.chars[kept:], page.char_quads[kept:], strict=True) if char.strip()]
    inside = cv2.dilate(fill_quads(quads, changed.shape).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    assert changed[~inside].max() < 20
    assert all(changed[fill_quads([quad], changed.shape)].max() > 8 for quad in quads)
    assert [field.text for field in page.fields] == ["".join(page.chars[kept:])] * bool(quads)
    assert len(page.meta["missing"]) == page.chars.count("〓")


def test_an_underline_is_redrawn_at_the_new_length(form, fill_form):
    form.add_text("www.example.org", 60, 100, "url", colour=(0, 0, 220))
    form.draw_erased("rectangle", (60, 103, form.boxes[0][2], 103), fill=(0, 0, 220))
    page = fill_form(form.erase(), {0: "www.a.test"})
    (row,) = np.nonzero(page.image[103, :, 0] < 128)
    assert (row[0], row[-1] + 1) == pytest.approx(page.fields[0].quad[:3:2], abs=1)


def test_a_fax_stays_black_and_white(form, fill_form):
    form.add_text("東京都新宿区 2-8-1", 60, 100, size=24)
    form.page = form.page.point(lambda level: 255 * (level > 140))
    assert np.unique(fill_form(form.erase(), {0: "大阪市北区 1-2-3"}).image).tolist() == [0, 255]


def test_a_short_name_stays_beside_its_honorific(form, fill_form):
    form.add_text("管理本部経理課石井春香", 40, 100, "person")
    form.add_text("様", 270, 100, None)
    assert 250 < fill_form(form.erase(), {0: "林 健"}).fields[0].quad[2] < 268


def test_adjacent_values_do_not_overlap(form, fill_form):
    form.add_text("Desk lamp", 40, 100, "item_description")
    form.add_text("12", 330, 100, "item_quantity", anchor="rs")
    form.add_text("pcs", 340, 100, None)
    page = fill_form(form.erase(), {0: "An adjustable desk lamp in brushed steel", 1: "1,234,567,890"})
    description, quantity = (field.quad for field in page.fields)
    assert description[2] < quantity[0] and quantity[2] < 340


def test_kept_text_is_labelled_tightly_and_marked(form, fill_form):
    form.add_text("登録番号", 40, 100, None, pad=7, recognised=False)
    form.add_text("T123", 136, 100, recognised=False)
    line = TextSegment(
        "登録番号 T123", (33, 76, 190, 76, 190, 110, 33, 110), (0, 0.17, 0.3, 0.43, 0.57, 0.64, 0.73, 0.8, 0.88, 1)
    )
    form.segments += [
        line.slice_text(0, 4)._replace(field=None),
        line.slice_text(5, 9)._replace(field="registration_number"),
    ]
    page = fill_form(form.erase(), {1: "T987"})
    assert (page.text, page.meta["read_by_ocr"]) == ("登録番号 T987", [[0, 0, 4]])
    for index, quad in enumerate(page.char_quads[:4]):
        x, y, width, height = cv2.boundingRect(
            (page.image[:, 40 + 20 * index : 60 + 20 * index, 0] < 150).view(np.uint8)
        )
        assert quad[[0, 1, 4, 5]] == pytest.approx(
            np.add((x, y, x + width, y + height), (40 + 20 * index, 0) * 2), abs=1
        )


def test_a_kept_character_with_no_ink_is_not_labelled(form, fill_form):
    form.add_text("合計", 60, 100, None)
    form.segments.append(TextSegment("〒", (300, 80, 320, 80, 320, 104, 300, 104), (0, 1), None))
    assert fill_form(form.erase()).text == "合計"


def test_a_field_added_where_there_was_no_ink_is_drawn(form, fill_form):
    form.segments.append(TextSegment("x", (100, 80, 260, 80, 260, 108, 100, 108), (0, 1), "person"))
    quad = fill_form(form.erase(), {0: "山田 太郎"}).fields[0].quad
    assert quad[0] >= 99 and quad[1] >= 80 and quad[5] <= 108 and quad[5] - quad[1] > 14


def test_a_vertical_line_is_rendered_vertically(form, fill_form):
    for row, char in enumerate("鈴木商店"):
        form.add_text(char, 200, 60 + 24 * row, size=24, recognised=False)
    form.segments.append(
        TextSegment("鈴木商店", (228, 35, 228, 139, 196, 139, 196, 35), (0, 0.27, 0.5, 0.73, 1), "issuer")
    )
    erased = form.erase()
    page = fill_form(erased, {0: "山田工業"})
    assert erased.pixels.min() == 255 and page.blocks[0].direction == "vertical"
    assert np.diff(page.char_quads[:, 1::2].mean(axis=1)) == pytest.approx([24] * 3, abs=2.5)
    assert (page.char_quads[:, 0] < page.char_quads[:, 2]).all() and (
        page.char_quads[:, 1] < page.char_quads[:, 7]
    ).all()
    assert page.image[~fill_quads(page.char_quads, page.image.shape)].min() > 200
