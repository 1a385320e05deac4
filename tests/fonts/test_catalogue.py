"""Loading font files and directories into a pool, and choosing the bold face."""

import pytest
from block_font import GROWTH, quads_to_boxes, write_collection, write_font, write_truncated
from fontTools.ttLib import TTFont

import kumihan
from kumihan.fonts.catalogue import load_fonts

REGULAR, BOLD = 0.8, 0.8 + 2 * GROWTH / 1000  # the side of the square, in em


def measure_squares(font):
    """Return the side of the square glyph in the title and in the body, in em."""
    page = kumihan.render("国", title="国", font=font, font_size=200, title_scale=1)
    return [(right - left) / 200 for left, _, right, _ in quads_to_boxes(page.char_quads)]


def test_two_fonts_are_bundled():
    assert {font.name for font in load_fonts()} == {"Noto Sans JP", "Noto Serif JP"}


def test_a_directory_yields_each_font_once_in_a_fixed_order(tmp_path):
    (tmp_path / "deep").mkdir()
    first = write_font(tmp_path / "z.TTF", family="One")
    second = write_font(tmp_path / "deep/日本語.otf", family="Two", cff=True)
    (tmp_path / "OFL.txt").write_text("a licence")
    (tmp_path / "._z.ttf").write_bytes(b"a resource fork")
    assert [font.name for font in load_fonts([tmp_path, first])] == ["One", "Two"]
    assert load_fonts([first, second]) == load_fonts([second, first])


def test_bold_is_the_real_weight_where_there_is_one(tmp_path):
    write_font(tmp_path / "regular.ttf")
    write_font(tmp_path / "bold.ttf", weight=700)
    assert len(load_fonts([tmp_path])) == 1
    assert measure_squares(tmp_path) == pytest.approx([BOLD, REGULAR], abs=0.005)


def test_bold_is_synthesised_if_there_is_no_bold_face(font_file):
    title, body = measure_squares(font_file())
    assert body == pytest.approx(REGULAR) and REGULAR + 0.015 < title < REGULAR + 0.07


def test_a_variable_font_is_set_regular_and_bold_not_at_its_thin_default(font_file):
    assert measure_squares(font_file(variable=True)) == pytest.approx([BOLD, REGULAR], abs=0.005)


def test_a_bold_font_alone_serves_as_the_body(font_file):
    assert measure_squares(font_file(weight=700))[1] == pytest.approx(BOLD, abs=0.005)


def test_each_face_of_a_collection_is_drawn_from_its_own_outlines(tmp_path):
    path = write_collection(tmp_path / "block.ttc", {"weight": 700}, {"weight": 400})
    assert measure_squares(path) == pytest.approx([BOLD, REGULAR], abs=0.005)


def test_a_collection_gives_its_families_but_not_other_regions_forms(tmp_path):
    names = ["Block CJK KR", "Block CJK JP", "Block CJK SC", "Block Mono CJK JP"]
    path = write_collection(tmp_path / "block.ttc", *({"family": name} for name in names))
    assert [font.name for font in load_fonts([path])] == ["Block CJK JP", "Block Mono CJK JP"]


@pytest.mark.parametrize(
    "make",
    [write_truncated, lambda path: path.write_bytes(b""), lambda path: path.write_text("<html>404</html>"),
     lambda path: path.mkdir(), lambda path: None],
    ids=["truncated", "empty", "not a font", "empty directory", "absent"],
)  # fmt: skip
def test_the_error_for_an_unusable_font_names_the_file(tmp_path, make):
    make(tmp_path / "bad.ttf")
    with pytest.raises(kumihan.KumihanError, match=r"^.*bad\.ttf: .+$"):
        load_fonts([tmp_path / "bad.ttf"])


def test_the_error_for_a_woff_font_names_the_format(font_file, tmp_path):
    font = TTFont(font_file())
    font.flavor = "woff"
    font.save(tmp_path / "web.woff")
    with pytest.raises(kumihan.KumihanError, match=r"web\.woff: .* it is WOFF; convert it to TTF or OTF$"):
        load_fonts([tmp_path / "web.woff"])


def test_a_woff2_font_is_recognised_by_its_signature_under_any_suffix(tmp_path):
    (tmp_path / "web.ttf").write_bytes(b"wOF2\0\1\0\0" + bytes(40))
    with pytest.raises(kumihan.KumihanError, match=r"web\.ttf: .* it is WOFF2; convert it to TTF or OTF$"):
        load_fonts([tmp_path])


def test_load_fonts_accepts_the_kinds_of_the_bundled_fonts():
    assert [font.name for font in load_fonts(["serif"])] == ["Noto Serif JP"]
    with pytest.raises(kumihan.KumihanError, match="did you mean `serif`"):
        load_fonts(["sarif"])
