"""Conversion of millimetres, points and paper sizes to pixels."""

from typing import NamedTuple

from ..engine.boxes.pagination import PAPER_SIZES


class Ruler(NamedTuple):
    dpi: int

    def mm(self, millimetres: float) -> int:
        return round(millimetres * self.dpi / 25.4)

    def pt(self, points: float) -> int:
        return max(round(points * self.dpi / 72), 1)

    def get_page_size(self, name: str) -> tuple[int, int]:
        width, height = PAPER_SIZES[name]
        return self.mm(width), self.mm(height)
