"""RGB colours."""

from collections.abc import Sequence
from math import sumprod

Colour = tuple[int, int, int]

LUMA_WEIGHTS = (0.3, 0.59, 0.11)
_MIN_CONTRAST = 80  # in levels of luma


def blend_colours(start: Sequence[float], end: Sequence[float], fraction: float) -> tuple[float, float, float]:
    """Interpolate linearly from `start` (`fraction` 0) to `end` (`fraction` 1), without rounding."""
    red, green, blue = start  # unrolled, because a procedural picture blends hundreds of colours
    return red + (end[0] - red) * fraction, green + (end[1] - green) * fraction, blue + (end[2] - blue) * fraction


def has_contrast(first: Sequence[float], second: Sequence[float]) -> bool:
    """Return whether text in one colour is legible on the other."""
    return abs(sumprod(first, LUMA_WEIGHTS) - sumprod(second, LUMA_WEIGHTS)) >= _MIN_CONTRAST


def round_colour(colour: Sequence[float]) -> Colour:
    red, green, blue = map(round, colour)
    return red, green, blue
