import pytest
from msgspec.structs import replace

from kumihan.fonts.catalogue import find_font
from kumihan.fonts.families import load_families
from kumihan.fonts.font import SANS, SERIF
from kumihan.fonts.roles import STYLE_BY_FAMILY, classify_font, fonts_for

POSTER, BRUSH = replace(SANS, name="Dela Gothic One"), replace(SERIF, name="Yuji Mai")


def test_every_family_of_the_catalogue_has_a_style():
    assert {family.name for family in load_families()} <= set(STYLE_BY_FAMILY)


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("IPAexMincho", "mincho"),
        ("游明朝", "mincho"),
        ("Hiragino Maru Gothic ProN", "rounded"),
        ("HG丸ｺﾞｼｯｸM-PRO", "rounded"),
        ("Some Sans Serif", "gothic"),
        ("HG正楷書体", "hand"),
        ("UD Digi Kyokasho N", "hand"),
        ("HGSoeiKakuPop", "display"),
        ("Open Poplar", "gothic"),
    ],
)
def test_unlisted_fonts_are_classified_by_name(name, style):
    assert classify_font(replace(SANS, name=name)) == style


def test_stroke_metrics_classify_a_font_whose_name_has_no_hint():
    assert [classify_font(replace(font, name="Nameless")) for font in (SERIF, SANS)] == ["mincho", "gothic"]


def test_a_heavy_face_is_for_display_whatever_its_name(font_file):
    assert classify_font(find_font(font_file(family="Block Gothic", weight=700))) == "display"


@pytest.mark.parametrize(
    ("pool", "styles", "chosen"),
    [
        ((POSTER, SANS, SERIF, BRUSH), ("mincho",), (SERIF,)),
        ((POSTER, SANS, SERIF, BRUSH), ("hand", "display"), (POSTER, BRUSH)),
        ((POSTER, SANS, BRUSH), ("mincho",), (SANS,)),
        ((POSTER, BRUSH), ("mincho",), (POSTER, BRUSH)),
    ],
)
def test_a_role_falls_back_on_text_faces_then_on_the_pool(pool, styles, chosen):
    assert fonts_for(pool, *styles) == chosen
