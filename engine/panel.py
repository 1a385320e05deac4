"""Rectangles with round corners, made of plain fills and four small pictures."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .colour import Colour
from .forme import Forme
from .geometry import Box


class RoundedRectangle(NamedTuple):
    """Fills are opaque, so the corners need the `background` colour. A square with enough radius is a disc."""

    box: Box
    fill: Colour
    background: Colour
    radius: int = 0
    border: Colour | None = None
    thickness: int = 0  # of the border

    def add_to_forme(self, forme: Forme) -> None:
        left, top, right, bottom = self.box
        if self.fill != self.background:
            forme.add_ground(self.box, self.fill)
        for rule in self.box.get_edges(self.thickness) if self.border else ():
            forme.add_ground(rule, self.border or self.fill)
        if radius := min(self.radius, self.box.width // 2, self.box.height // 2):
            for column, x in enumerate((left, right - radius)):
                for row, y in enumerate((top, bottom - radius)):
                    corner = _Corner(self.fill, self.background, self.border or self.fill, self.thickness, column, row)
                    forme.add_ground(Box(x, y, x + radius, y + radius), corner)


@dataclass(frozen=True, slots=True)
class _Corner:
    fill: Colour
    background: Colour
    border: Colour
    thickness: int
    column: int  # 0 for a left corner and 1 for a right one
    row: int
    aspect: float = 1
    source: str = "corner"

    def draw(self, width: int, height: int) -> np.ndarray:
        x, y = self.column * width, self.row * height
        disc = _render_disc(self.fill, self.background, self.border, self.thickness, width)
        return disc[y : y + height, x : x + width]


@lru_cache(maxsize=256)
def _render_disc(fill: Colour, background: Colour, border: Colour, thickness: int, radius: int) -> np.ndarray:
    steps = np.arange(-radius, radius) + 0.5
    inside = (radius + 0.5 - np.hypot(steps, steps[:, None]))[..., None]
    ring = background + inside.clip(0, 1) * np.subtract(border, background)
    return (ring + (inside - thickness).clip(0, 1) * np.subtract(fill, border)).round().astype(np.uint8)
