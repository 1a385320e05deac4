"""Glyph orientation in vertical text."""

import numpy as np
import pytest
from block_font import TypesetText, quads_to_boxes

import kumihan
from kumihan.engine.orientation import get_orientation


@pytest.fixture
def typeset_vertical(font_file):
    return lambda text, inline_size=12, **style: TypesetText(
        text, inline_size, font=font_file(), direction="vertical", **style
    )


def render_ink(character, direction):
    page = kumihan.render(character, direction=direction, font="sans", font_size=200, combined_digits=0)
    left, top, right, bottom = quads_to_boxes(page.char_quads)[0].astype(int)
    return page.image[top:bottom, left:right, 1].astype(int)


def test_orientation_agrees_with_unicode(shared_data):
    expected = ["R"] * 0x110000
    for line in (shared_data / "unicode/VerticalOrientation.txt").read_text("utf-8").splitlines():
        if data := line.partition("#")[0].strip():
            span, value = (field.strip() for field in data.split(";"))
            first, last = int(span.split("..")[0], 16), int(span.split("..")[-1], 16)
            expected[first : last + 1] = [value] * (last + 1 - first)
    assert [hex(code) for code, value in enumerate(expected) if get_orientation(chr(code)) != value] == []


@pytest.mark.parametrize(
    ("characters", "turns"), [("上国Ａ１①", 0), ("L1→Ωｱ＝", -1)], ids=["upright", "turned clockwise"]
)
def test_vertical_glyphs_are_the_horizontal_ones_upright_or_rotated(characters, turns):
    for character in characters:
        horizontal, vertical = (render_ink(character, direction) for direction in ("horizontal", "vertical"))
        expected = np.rot90(horizontal, turns)
        assert vertical.shape == pytest.approx(expected.shape, abs=1), character
        height, width = np.minimum(vertical.shape, expected.shape)
        assert np.abs(expected[:height, :width] - vertical[:height, :width]).mean() < 10, character


@pytest.mark.parametrize(("number", "limit"), [("1", 3), ("12", 3), ("123", 3), ("12", 2), ("2024", 4)])
def test_a_short_number_is_combined_in_one_square_without_latin_spacing(typeset_vertical, number, limit):
    line = typeset_vertical(f"国{number}国", combined_digits=limit)
    assert line.page.chars == list(f"国{number}国")
    assert line.get_starts() == [0, *[1] * len(number), 2]
    kanji, *digits, _ = quads_to_boxes(line.page.char_quads)
    assert [digit[0] for digit in digits[1:]] == [digit[2] for digit in digits[:-1]]  # left to right
    assert digits[0][0] + digits[-1][2] == pytest.approx(kanji[0] + kanji[2], abs=1)
    assert digits[-1][2] - digits[0][0] <= 1.5 * line.EM  # clear of the next line


@pytest.mark.parametrize(
    ("number", "limit"), [("2024", 3), ("123", 2), ("12", 0), ("10,000", 3), ("3.14", 3), ("A4", 3), ("12:30", 3)]
)
def test_a_long_number_or_part_of_a_word_is_rotated(typeset_vertical, number, limit):
    starts = typeset_vertical(f"国{number}国", combined_digits=limit).get_starts()
    assert starts[1:-1] == [1.25 + index / 2 for index in range(len(number))]


def test_tate_chu_yoko_is_not_split_by_a_forced_break(typeset_vertical):
    assert typeset_vertical("国国123国", 2, combined_digits=3).lines == ["国国", "123国"]
    assert any("12" in line for line in typeset_vertical("「「「12」」」」", 2, combined_digits=3).lines)


def test_horizontal_text_combines_nothing(font_file):
    line = TypesetText("国12国", 6, font=font_file(), direction="horizontal", combined_digits=3)
    assert line.get_starts() == [0, 1.25, 1.75, 2.5]


def test_an_acronym_may_be_upright_while_a_word_is_rotated(typeset_vertical):
    assert typeset_vertical("国NHK国", upright_capitals=4).get_starts() == [0, 1, 2, 3, 4]
    assert typeset_vertical("国Nhk国", upright_capitals=4).get_starts() == [0, 1.25, 1.75, 2.25, 3]
    assert typeset_vertical("国NHK国", upright_capitals=0).get_starts() == [0, 1.25, 1.75, 2.25, 3]


def test_full_width_digits_keep_their_code_points(typeset_vertical):
    assert typeset_vertical("１２月", combined_digits=3).page.chars == ["１", "２", "月"]
