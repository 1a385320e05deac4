"""A book's figures. One that is much shorter than a line floats at one end, beside the text (JLREQ §4.3)."""

from math import ceil

from ...engine.boxes.floats import SideFloat
from ...engine.figure import Figure
from ..content import Illustration
from .style import BookStyle

_MAX_BLOCK_FRACTION = 0.55  # of the text area
_MAX_FLOAT_FRACTION = 0.8  # of the line length; a longer picture has no text beside it
_MIN_WRAPPED_CHARACTERS = 10  # in a line beside a picture
_MIN_PICTURE_CHARACTERS = 6
_MAX_CENTRED_CAPTION = 14  # characters, which `Figure` always sets on one line


def build_figure(illustration: Illustration, style: BookStyle) -> Figure | SideFloat:
    (picture, text, _, metadata), column = illustration, style.column
    advance, em = style.typography.body.line_advance, round(style.typography.body.text.size)
    caption_style = style.get_small_style("centre" if len(text) <= _MAX_CENTRED_CAPTION else "justify")
    caption = style.typography.build_caption(text, caption_style, "horizontal") if text else None
    max_size, is_vertical = round(column.block_size * _MAX_BLOCK_FRACTION), column.direction == "vertical"
    figure = Figure(picture, max_size, advance // 2, caption, meta=metadata)
    ratio = 1 / picture.aspect if is_vertical else picture.aspect

    def measure_caption(block_size: int) -> int:
        """Return the length that a horizontal caption takes from vertical lines."""
        return caption.measure_block_size(max(block_size, em)) + figure.margin // 2 if caption and is_vertical else 0

    if max_size * ratio + measure_caption(max_size) > column.inline_size * _MAX_FLOAT_FRACTION:
        return figure
    max_length = column.inline_size - (_MIN_WRAPPED_CHARACTERS + 1) * em
    size = min(max_size, int((max_length - measure_caption(max_size) - caption_style.line_advance) / ratio))
    length, min_length = ceil(size * ratio) + measure_caption(size), _MIN_PICTURE_CHARACTERS * em
    if min(size, size * ratio) < min_length / 2 or not min_length <= length <= max_length:
        return figure
    frame = column.make_subframe(0, 0, length, column.block_size)
    if not (fragment := figure._replace(max_block_size=size).measure_fragment(0, frame, frame.block_size, False)):
        return figure
    text_length = (column.inline_size - length) // em * em - em
    return SideFloat(fragment, length, ceil(fragment.block_size / advance) * advance, column.inline_size, text_length)
