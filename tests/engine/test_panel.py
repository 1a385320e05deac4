import pytest

from kumihan.engine.document import Paragraph, ParagraphStyle, TextStyle
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.painter import paint_page
from kumihan.engine.panel import RoundedRectangle
from kumihan.engine.textbox import TextBox
from kumihan.fonts.font import SANS

WHITE, RED, BLUE = (255, 255, 255), (200, 0, 0), (0, 0, 200)


def paint_panel(panel):
    forme = Forme(100, 40)
    panel.add_to_forme(forme)
    text = TextBox(Paragraph("一", ParagraphStyle(TextStyle(SANS, 10))), "horizontal")
    text.impose(forme, Frame(Box(70, 0, 100, 40), "horizontal"))
    return paint_page(forme.lock({})).to_rgb()[:, :40]


def test_a_square_with_enough_radius_is_a_disc():
    ink = 1 - paint_panel(RoundedRectangle(Box(0, 0, 40, 40), RED, WHITE, radius=99))[..., 1] / 255
    assert ink.sum() == pytest.approx(3.1416 * 20**2, rel=0.005)
    assert (ink == ink[::-1, ::-1]).all()


def test_the_border_follows_the_corners():
    image = paint_panel(RoundedRectangle(Box(0, 0, 40, 40), RED, WHITE, 10, BLUE, 3))
    assert [tuple(image[y, x]) for x, y in ((0, 0), (4, 3), (8, 8), (20, 1), (20, 20))] == [WHITE, BLUE, RED, BLUE, RED]
