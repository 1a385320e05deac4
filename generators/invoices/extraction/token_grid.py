"""The text of a source as rows of tokens, with queries for their neighbours and labels."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain

import numpy as np

from ....layouts.invoice.fields import FieldName
from ...quads import measure_quad
from ..positions import Bounds
from ..source_page import TextSegment
from ..values.numbers import read_number
from .patterns import MONEY
from .vocabulary import MONEY_CUES, fold_text

_MAX_LABEL_GAP = 12  # in line heights; not applied to amounts, whose labels may be across the page
_DECIMAL_MARK = re.compile(r"\d([.,])(?:\d\d?|\d{4})(?![\d.,])")


@dataclass(eq=False)
class Token:
    """`kind` is `wording` (form text), `rate`, `number`, `free` or a matched field. Only tokens with a `field` vary."""

    segment: TextSegment
    box: Bounds
    page: int
    kind: str = "free"
    cue: str | None = None  # of a label
    field: FieldName | None = None
    row: int = 0
    line: Token | None = None  # the token that it was sliced from
    start: int = 0  # offset in `line`

    @property
    def text(self) -> str:
        return self.segment.text

    @text.setter
    def text(self, text: str) -> None:
        self.segment = self.segment._replace(text=text)

    @property
    def folded(self) -> str:
        return fold_text(self.text)

    @property
    def is_static(self) -> bool:
        return self.kind in ("wording", "rate")

    @property
    def is_money(self) -> bool:
        return bool(MONEY.search(self.folded))

    @property
    def value(self) -> Decimal | None:
        return number.value if (number := read_number(self.text)) else None

    @property
    def percent(self) -> Decimal | None:
        """The value of a rate, with or without %."""
        match = re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?) ?%?", self.folded)
        return Decimal(match[1].replace(",", ".")) if match else None

    def slice_text(self, start: int, stop: int, kind: str = "free") -> Token:
        left, width, cuts = self.box.left, self.box.right - self.box.left, self.segment.cuts
        box = self.box._replace(left=left + cuts[start] * width, right=left + cuts[stop] * width)
        segment = self.segment.slice_text(start, stop)
        return Token(segment, box, self.page, kind, row=self.row, line=self.line or self, start=self.start + start)

    def merge_through(self, last: Token) -> Token:
        """Return one token from this one to `last`, which is the next in the row or a later slice of the same line."""
        if self.line and self.line is last.line:
            return replace(self.line.slice_text(self.start, last.start + len(last.text), self.kind), row=self.row)
        a, b = self.segment, last.segment
        quad = a.quad[:2] + b.quad[2:6] + a.quad[6:]
        first, second, length = measure_quad(a.quad)[0], measure_quad(b.quad)[0], max(measure_quad(quad)[0], 1)
        cuts = np.concatenate((np.array(a.cuts) * first, length - second + np.array(b.cuts) * second)) / length
        cuts = tuple(np.maximum.accumulate(cuts.clip(0, 1)).round(4).tolist())
        segment = TextSegment(f"{a.text} {b.text}", quad, cuts, confidence=min(a.confidence, b.confidence))
        return Token(segment, self.box.union(last.box), self.page, self.kind, row=self.row)


class TokenGrid:
    """Rows are numbered continuously across pages."""

    def __init__(self, rows: Sequence[list[Token]]) -> None:
        self.rows = list(rows)
        for index, row in enumerate(self.rows):
            for token in row:
                token.row = index

    def __iter__(self) -> Iterator[Token]:
        return chain.from_iterable(self.rows)

    def select_tokens(self, *fields: str) -> list[Token]:
        return [token for token in self if token.field in fields]

    def detect_decimal_comma(self, *fields: str) -> bool | None:
        """Return None if `fields` are inconclusive; a mark before three digits is then a thousands separator."""
        marks = [match[1] for token in self.select_tokens(*fields) if (match := _DECIMAL_MARK.search(token.folded))]
        return marks.count(",") > marks.count(".") if len(marks) > 1 else None

    def list_before(self, token: Token) -> list[Token]:
        """Return the tokens to the left of `token`, the nearest first."""
        row = self.rows[token.row]
        return row[: row.index(token)][::-1]

    def list_after(self, token: Token) -> list[Token]:
        row = self.rows[token.row]
        return row[row.index(token) + 1 :]

    def find_previous(self, token: Token, max_gap: float = math.inf) -> Token | None:
        return next((other for other in self.list_before(token)[:1] if measure_gap(other, token) < max_gap), None)

    def find_next(self, token: Token, max_gap: float = math.inf) -> Token | None:
        """Return the next token in the row, if it is within `max_gap` line heights."""
        return next((other for other in self.list_after(token)[:1] if measure_gap(token, other) < max_gap), None)

    def find_above(self, token: Token, max_gap: float = 1.5) -> Token | None:
        """Return the nearest token above `token`, within `max_gap` line heights."""
        return self._find_nearest(token, range(token.row - 1, -1, -1), max_gap)

    def find_below(self, token: Token, max_gap: float = 1.5) -> Token | None:
        return self._find_nearest(token, range(token.row + 1, len(self.rows)), max_gap)

    def find_left_label(self, token: Token) -> Token | None:
        """Return the label before `token` in its row, skipping rates, currencies and punctuation."""
        right = token
        for other in self.list_before(token):
            may_be_far = token.kind == "number" and other.cue in (*MONEY_CUES, None)
            if measure_gap(other, right) > _MAX_LABEL_GAP and not may_be_far:
                return None
            if other.cue:
                return other
            if not other.is_static and (token.kind, other.kind) != ("number", "date"):
                return None
            right = other
        return None

    def find_label_above(self, token: Token) -> Token | None:
        """Return the label above `token`, unless it has a value beside it. A column of numbers shares its heading."""
        above = self.find_above(token, 2.5 if token.kind == "number" else 1.5) or self._find_aligned_heading(token)
        while above and token.kind == "number" and above.kind in ("number", "rate") and not self.find_left_label(above):
            above = self.find_above(above)
        if not above or not above.is_static:
            return None
        beside = self.find_next(above, 3)
        return None if beside and not beside.is_static else above

    def _find_aligned_heading(self, token: Token) -> Token | None:
        """Match numbers to as many headings by index, since a short right-aligned number misses a centred heading."""
        row, above = self.rows[token.row], self.rows[max(token.row - 1, 0)]
        is_numbers_below_labels = all(other.kind == "number" for other in row) and all(other.cue for other in above)
        return above[row.index(token)] if 1 < len(row) == len(above) and is_numbers_below_labels else None

    def find_cue(self, token: Token, cues: set[str]) -> str | None:
        labels = self.find_left_label(token), self.find_label_above(token)
        return next((label.cue for label in labels if label and label.cue in cues), None)

    def replace_tokens(self, old: Sequence[Token], new: Sequence[Token]) -> None:
        row = self.rows[old[0].row]
        row[row.index(old[0]) : row.index(old[-1]) + 1] = new

    def _find_nearest(self, token: Token, rows: range, max_gap: float) -> Token | None:
        box = token.box
        for row in (self.rows[index] for index in rows[:12]):
            other = max(row, key=lambda other: other.box.measure_overlap(box))
            distance = max(other.box.top - box.bottom, box.top - other.box.bottom)
            if other.page == token.page and other.box.measure_overlap(box) > -box.height / 2:
                return other if distance < max_gap * max(box.height, other.box.height) else None
        return None


def measure_gap(left: Token, right: Token) -> float:
    """Return the horizontal gap in line heights."""
    return (right.box.left - left.box.right) / max(min(left.box.height, right.box.height), 1)
