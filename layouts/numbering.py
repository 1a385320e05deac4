"""Japanese number formats."""

from ..engine.labels import Direction

_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
_KANJI = "〇一二三四五六七八九"


def format_full_width(number: int) -> str:
    return str(number).translate(_FULL_WIDTH)


def format_kanji(number: int) -> str:
    """Use 十 below 100 (十二), and one kanji per digit from 100 (一〇五)."""
    if not 10 <= number < 100:
        return "".join(_KANJI[int(digit)] for digit in str(number))
    tens, ones = divmod(number, 10)
    return _KANJI[tens] * (tens > 1) + "十" + _KANJI[ones] * (ones > 0)


def format_caption_prefix(pattern: str, number: int, direction: Direction) -> str:
    """`{t}` is a triangle that points at the picture: up in horizontal text, and right in vertical text."""
    triangle = "▶" if direction == "vertical" else "▲"
    values = {"{n}": str(number), "{w}": format_full_width(number), "{k}": format_kanji(number), "{t}": triangle}
    for placeholder, value in values.items():
        pattern = pattern.replace(placeholder, value)
    return pattern
