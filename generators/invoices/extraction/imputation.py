"""Recovers numbers that OCR missed or garbled: sums from their labels, and item cells from the rest of the row."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby
from typing import cast

import numpy as np

from ....layouts.invoice.fields import FieldName
from ..source_page import ITEM_FIELDS, TextSegment
from ..values.numbers import read_number
from .token_grid import Token, TokenGrid
from .vocabulary import SUM_CUES, UNITS

type Cells = dict[str | None, Token]  # the numbers of a row, by field
QUANTITY, PRICE, AMOUNT = ITEM_FIELDS
_GARBLED = re.compile(r"([^\dOo]?)([\dOo](?:[\dOo.,]*[\dOo])?)")


def correct_sums(grid: TokenGrid) -> None:
    """Correct OCR errors in handwritten sums: y0 for ¥0, O for 0, and 3239 for ¥239."""
    signs = re.findall("[¥￥$€£]", "".join(token.text for token in grid if token.kind == "number"))
    sign = max(signs, key=signs.count, default="¥")
    for token in grid:
        match = token.field in ("text", "identifier") and _GARBLED.fullmatch(token.text)
        if match and (label := grid.find_left_label(token)) and label.cue in SUM_CUES:
            token.text = sign * len(match[1]) + re.sub("[Oo]", "0", match[2])
            token.kind, token.field = "number", cast(FieldName, label.cue)
    components = grid.select_tokens("taxable_amount", "tax")
    total = max((token.value or 0 for token in grid.select_tokens("total")), default=0)
    for token in components if 2 * sum(token.text.startswith(sign) for token in components) > len(components) else ():
        if re.fullmatch(r"\d\d[\d.,]*", token.text) and 0 < total < (token.value or 0):
            token.text = sign + token.text[1:]


def impute_cells(grid: TokenGrid) -> None:
    """Fill in cells, on pages where some row has amount = quantity × price. A cell that no sum needs stays blank."""
    decimal_comma = grid.detect_decimal_comma(*ITEM_FIELDS)
    numbers = {token: read_number(token.text, decimal_comma) for token in grid if token.field}
    values = {token: number.value for token, number in numbers.items() if number}
    cells = (token for token in values if token.field in ITEM_FIELDS)
    rows: list[Cells] = [{cell.field: cell for cell in row} for _, row in groupby(cells, lambda cell: cell.row)]

    def compute_product(row: Cells) -> Decimal | None:
        return values[row[QUANTITY]] * values[row[PRICE]] if QUANTITY in row and PRICE in row else None

    complete_rows = [row for row in rows if AMOUNT in row and compute_product(row) == values[row[AMOUNT]]]
    printed = {value for token, value in values.items() if token.field in (*SUM_CUES, "amount")}
    amounts = sum(values[row[AMOUNT]] for row in rows if AMOUNT in row)
    for row in rows:
        anchor = next(iter(row.values()))
        references = [reference for reference in complete_rows if reference[AMOUNT].page == anchor.page]
        if not references:
            continue
        reference = min(references, key=lambda reference: abs(reference[AMOUNT].row - anchor.row))
        if (expected := compute_product(row)) is not None:
            actual = values[row[AMOUNT]] if AMOUNT in row else 0
            if amounts not in printed and amounts - actual + expected in printed:
                _write_cell(grid, AMOUNT, expected, anchor, reference[AMOUNT], decimal_comma)
        elif len(row) == 2 and (factor := values[row.get(QUANTITY) or row[PRICE]]):
            field, value = PRICE if QUANTITY in row else QUANTITY, abs(values[row[AMOUNT]] / factor)
            has_unit = any(map(_is_unit, grid.rows[anchor.row]))
            is_needed = factor != 1 if field == PRICE else value != 1 or has_unit
            if values[row[AMOUNT]] > 0 and (is_needed or _find_overlapping(grid.rows[anchor.row], reference[field])):
                _write_cell(grid, field, value, anchor, reference[field], decimal_comma)


def _is_unit(token: Token) -> bool:
    return token.is_static and token.folded in UNITS


def _find_overlapping(row: Sequence[Token], reference: Token) -> list[Token]:
    return [token for token in row if token.box.measure_overlap(reference.box) > 0.3 * token.box.height]


def _write_cell(
    grid: TokenGrid, field: FieldName, value: Decimal, anchor: Token, reference: Token, decimal_comma: bool | None
) -> None:
    """Write `value` in the row of `anchor` and the column of `reference`, replacing any token there."""
    number, row = read_number(reference.text, decimal_comma), grid.rows[anchor.row]
    existing = [cell for cell in _find_overlapping(row, reference) if not _is_unit(cell)]
    is_replaceable = all(cell.field in (field, "text", "identifier", None) and cell.kind != "rate" for cell in existing)
    if number and field == QUANTITY and value % 1:  # such as 1.5 in a column of integers
        number = number._replace(decimals=max(number.decimals, 1))
    if not number or value != round(value, number.decimals) or not is_replaceable or len(existing) > 1:
        return
    text = number.format_value(value)
    token = existing[0] if existing else _translate_token(reference, anchor, len(text) / len(reference.text))
    token.segment = TextSegment(text, token.segment.quad, tuple(np.linspace(0, 1, len(text) + 1).tolist()))
    token.kind, token.field = "number", field
    if not existing:
        row.insert(sum(other.box.x < token.box.x for other in row), token)


def _translate_token(reference: Token, anchor: Token, scale: float) -> Token:
    """Return a token with the right edge of `reference` and `scale` times its length, in the row of `anchor`."""
    corners, dy = np.reshape(reference.segment.quad, (4, 2)), anchor.box.y - reference.box.y
    # The page's skew, which the short quad of a number does not show.
    page_offset = np.reshape(anchor.segment.quad, (4, 2)).mean(axis=0) - corners.mean(axis=0)
    rotation = complex(*page_offset) / complex(anchor.box.x - reference.box.x, dy)
    shift = 1j * dy * rotation / abs(rotation)
    corners = corners + np.array((shift.real, shift.imag))
    corners[[0, 3]] = corners[[1, 2]] + (corners[[0, 3]] - corners[[1, 2]]) * scale
    left, top, right, bottom = reference.box
    box = reference.box._make((right - (right - left) * scale, top + dy, right, bottom + dy))
    segment = reference.segment._replace(quad=tuple(corners.round(1).ravel().tolist()))
    return Token(segment, box, anchor.page, row=anchor.row)
