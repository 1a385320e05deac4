"""The geometry of seals and logos. An outline is an array of points x + yj in the square from -1 to 1."""

import numpy as np

from .geometry import Box

CIRCLE = np.exp(2j * np.pi * np.arange(96) / 96)
ROUNDED_SQUARE = CIRCLE / (np.abs(np.real(CIRCLE)) ** 14 + np.abs(np.imag(CIRCLE)) ** 14) ** (1 / 14)

_BAR_SIDES, _BAR_TOP = np.array((-0.24, 0.24, 0.24, -0.24)), np.array((0, 0, 1j, 1j))
_CORNERS = (1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j)

type Emblem = list[tuple[np.ndarray, float]]  # outlines in painting order, each with its opacity

# These have room for an initial.
SOLID_EMBLEMS: tuple[Emblem, ...] = ([(CIRCLE, 1)], [(ROUNDED_SQUARE, 1)], [(CIRCLE[8::16], 1)])
EMBLEMS: tuple[Emblem, ...] = (
    *SOLID_EMBLEMS,
    [(CIRCLE, 1), (CIRCLE * 0.62, 0), (CIRCLE * 0.3, 0.6)],
    [(CIRCLE * 0.46 + 0.53 * corner, 1 - 0.4 * (index % 2)) for index, corner in enumerate(_CORNERS)],
    [(_BAR_SIDES + 0.7 * (index - 1) + 1j - _BAR_TOP * (index + 2) / 2, 0.5 + index / 4) for index in range(3)],
    [(np.array((-1 + 0.9j, 0.5 + 0.9j, -0.25 - 0.9j)), 1), (np.array((-0.1 + 0.9j, 1 + 0.9j, 0.45 - 0.3j)), 0.55)],
    [(CIRCLE[::24], 0.55), (CIRCLE[::24] * 0.6 - 0.4, 1)],
)


def fit_outline(outline: np.ndarray, width: float, height: float, inset: float = 0) -> np.ndarray:
    """Return `outline` scaled to `width` x `height` pixels from the origin, less `inset` on each side."""
    x = np.real(outline) * (width / 2 - inset) + width / 2
    return x + 1j * (np.imag(outline) * (height / 2 - inset) + height / 2)


def get_seal_text_box(box: Box, is_round: bool) -> Box:
    """Return the part of a seal's `box` that is inside its rim and that its characters fill."""
    fraction = 0.18 if is_round else 0.09
    x, y = round(box.width * fraction), round(box.height * fraction)
    return Box(box.left + x, box.top + y, box.right - x, box.bottom - y)


def pad_seal_columns(columns: list[str]) -> list[str]:
    """Append 之印 ("seal of") to a name of fewer than three `columns`, so that it fills a square."""
    return [*columns, "之印"] if len(columns) < 3 else columns
