"""The paper's plain method: each whole box is inpainted, and the new text is centred in it in black."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kumihan.fonts.font import SANS
from kumihan.generators.invoices.pixels.rectification import get_bounds
from kumihan.generators.invoices.pixels.typefaces import ARIMO
from kumihan.generators.invoices.source_page import SourcePage

RADIUS = 5
FIRST_SIZE = 0.9  # of the box's height


def erase_boxes(page: SourcePage) -> np.ndarray:
    mask = np.zeros(page.pixels.shape[:2], np.uint8)
    for left, top, right, bottom in (get_bounds(segment.quad) for segment in page.segments if segment.field):
        cv2.rectangle(mask, (left, top), (right - 1, bottom - 1), (255,), -1)
    return cv2.inpaint(page.pixels, mask, RADIUS, cv2.INPAINT_TELEA)


def draw_centred(erased: np.ndarray, page: SourcePage, values: Mapping[int, str]) -> np.ndarray:
    """Draw `values` centred in their boxes, in Arimo (for Arial) or, for Japanese, in Noto Sans JP."""
    image = Image.fromarray(erased)
    draw = ImageDraw.Draw(image)
    for index, text in values.items():
        box, path = (
            get_bounds(page.segments[index].quad),
            (SANS if max(text, default="") > "\u2e7f" else ARIMO).regular.path,
        )
        size = max(round(FIRST_SIZE * box.height), 1)
        while size > 1 and _load_font(path, size).getlength(text) > box.width:
            size -= 1
        centre = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        draw.text(centre, text, "black", _load_font(path, size), "mm")
    return np.asarray(image)


@cache
def _load_font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
