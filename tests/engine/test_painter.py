import numpy as np
import pytest

from kumihan.engine.document import Paragraph, ParagraphStyle, TextStyle
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.painter import paint_page
from kumihan.engine.raster import Raster
from kumihan.engine.text_spans import Emphasis, Ruby
from kumihan.engine.textbox import TextBox
from kumihan.fonts.font import SERIF

TEXT = "鬱蒼たる森――fjord AVATAR (j) と「二十一」の、薔薇。"


@pytest.mark.parametrize("direction", ["horizontal", "vertical"])
@pytest.mark.parametrize("repeats", [1, 12])
@pytest.mark.parametrize(("line_height", "tracking"), [(1.8, 0), (1.8, -0.3), (0.7, 0)])
def test_each_pixel_is_the_maximum_coverage_of_its_glyphs(direction, repeats, line_height, tracking):
    style = ParagraphStyle(TextStyle(SERIF, 21), line_height, tracking=tracking)
    marks = (Ruby(0, 2, ("うっそう",)), Emphasis(2, 5, "dots")) if line_height > 1 else ()
    forme = Forme(900, 900)
    TextBox(Paragraph(TEXT * repeats, style, marks=marks), direction).impose(
        forme, Frame(Box(0, 0, 900, 900), direction)
    )
    page = forme.lock({})

    expected = np.zeros((page.height, page.width), np.uint8)
    for slot, (left, top, right, bottom) in zip(page.slots, page.boxes, strict=True):
        if (pixels := page.bitmaps[slot].pixels).size:
            expected[top:bottom, left:right] = np.maximum(expected[top:bottom, left:right], pixels)
    assert expected.any() and np.array_equal(paint_page(page).pixels, ~expected)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (8, 8), (37, 101)])
@pytest.mark.parametrize("inked", [0, 0.05, 1])
def test_to_rgb_equals_a_palette_lookup(shape, inked):
    rng = np.random.default_rng(0)
    pixels = np.where(rng.random(shape) < inked, rng.integers(255, size=shape), 255).astype(np.uint8)
    palette = rng.integers(256, size=(256, 3), dtype=np.uint8)
    assert np.array_equal(Raster(pixels, palette.tobytes()).to_rgb(), palette[pixels])
