"""Data types of a source page. A quad is eight pixel coordinates, clockwise from the text's top left."""

from typing import Literal, NamedTuple

import numpy as np

from ...layouts.invoice.fields import FieldName
from ..ocr.recogniser import TextLine

MarkKind = Literal["seal", "logo", "signature", "qr", "barcode"]
ITEM_FIELDS: tuple[FieldName, ...] = ("item_quantity", "item_unit_price", "item_amount")
NUMERIC_FIELDS = {*ITEM_FIELDS, "subtotal", "taxable_amount", "tax", "total", "amount"}


class TextSegment(NamedTuple):
    """Text on one line, with its approximate position. OCR gives whole lines, which field extraction splits."""

    text: str
    quad: tuple[float, ...]
    cuts: tuple[float, ...]  # boundaries of the code points, from 0 to 1 along the quad
    field: FieldName | None = "text"  # None for form text, which is kept
    confidence: float = 1

    @classmethod
    def from_line(cls, line: TextLine) -> TextSegment:
        return cls(line.text, line.quad, line.cuts, confidence=line.confidence)

    @property
    def line(self) -> TextLine:
        return TextLine(self.text, self.quad, self.cuts, self.confidence)

    def slice_text(self, start: int, stop: int) -> TextSegment:
        """Return the code points from `start` to `stop` as a segment with its own quad."""
        left, right = self.cuts[start], self.cuts[stop]
        a, b, c, d = np.reshape(self.quad, (4, 2))
        corners = (a + (b - a) * left, a + (b - a) * right, d + (c - d) * right, d + (c - d) * left)
        cuts = tuple(round((cut - left) / max(right - left, 1e-9), 4) for cut in self.cuts[start : stop + 1])
        return self._replace(text=self.text[start:stop], quad=tuple(np.ravel(corners).round(1).tolist()), cuts=cuts)


class Mark(NamedTuple):
    kind: MarkKind
    quad: tuple[float, ...]


class MarkNames(NamedTuple):
    """The names that appear in a variant's seals, logos and signatures."""

    issuer: str
    person: str
    staff: tuple[str, ...] = ()  # for a row of personal seals


class SourcePage(NamedTuple):
    pixels: np.ndarray  # RGB
    segments: tuple[TextSegment, ...]  # in reading order
    marks: tuple[Mark, ...] = ()
    quarter_turns: int = 0  # anticlockwise, applied to make the page upright
