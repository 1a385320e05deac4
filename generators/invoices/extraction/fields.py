"""Assigns fields to values by their labels, or else by pattern."""

import re
from typing import cast

from rapidfuzz.distance import Hamming

from ....layouts.invoice.fields import FieldName
from ..values.dates import parse_date
from .patterns import HONORIFIC, SHORT_DATE, match_field
from .token_grid import Token, TokenGrid, measure_gap
from .vocabulary import CODE_CUES, DATE_CUES, MONEY_CUES, SUM_CUES, TEXT_CUES, UNITS, match_cue

_FIELD_BY_CUE = {"customer_number": "identifier", "consignee": "organisation", "terms": "text", "subject": "text"}
_NAME_CUES = ("recipient", "issuer", "consignee", "person", "account_holder")
_CASH_LABELS = ("お釣", "お釣り", "お預り", "お預かり")


def mark_codes(grid: TokenGrid) -> None:
    """Mark numbers that are labelled as codes or dates as `free`, so that table detection ignores them."""
    for token in grid:
        label = grid.find_left_label(token) if token.kind == "number" and not token.is_money else None
        is_code = label and label.cue in CODE_CUES | DATE_CUES and _is_close(grid, label, token)
        if is_code or (token.kind == "wording" and SHORT_DATE.fullmatch(token.folded) and _is_short_date(grid, token)):
            token.kind = "free"


def _is_short_date(grid: TokenGrid, token: Token) -> bool:
    """1/1 is a page number, unless it has a date label or its row has an amount."""
    label = grid.find_previous(token) or grid.find_above(token)
    return bool(label and label.cue in DATE_CUES) or any(other.is_money for other in grid.rows[token.row])


def _is_close(grid: TokenGrid, label: Token, token: Token) -> bool:
    """A table's quantity is not the value of a label in an earlier column."""
    return measure_gap(label, token) < 3 or not any(other.kind == "number" for other in grid.list_after(token))


def _correct_cash_labels(grid: TokenGrid) -> None:
    """Correct the cash and change labels below a receipt's total if one character was misread."""
    total = next((token for token in grid if token.is_static and token.cue == "total"), None)
    for row in grid.rows[total.row + 1 : total.row + 8] if total else ():
        if [token.kind for token in row] == ["free", "number"] and not row[0].field:
            text = row[0].text.replace(" ", "")
            matches = (word for word in _CASH_LABELS if len(word) == len(text) and Hamming.distance(word, text) == 1)
            if label := next(matches, None):
                chars = iter(label)
                row[0].text = "".join(char if char == " " else next(chars) for char in row[0].text)
                row[0].kind, row[0].cue = "wording", match_cue(label)


def classify_values(grid: TokenGrid) -> None:
    _correct_cash_labels(grid)
    for token in grid:
        if token.kind == "wording" and _is_labelled_value(grid, token):
            token.kind, token.cue = "free", None
        if token.field or token.is_static:
            continue
        if token.kind == "number":
            _classify_number(grid, token)
        elif token.kind == "date":
            token.field = _cue_to_field(grid.find_cue(token, DATE_CUES) or "date")
        elif token.kind == "free":
            token.field = _infer_text_field(grid, token)
        else:
            cue = grid.find_cue(token, CODE_CUES) if token.kind in ("phone", "postal_code", "account_number") else None
            left = grid.find_left_label(token)
            token.field = _cue_to_field(cue if cue and left and left.cue == cue else token.kind)
    _classify_tax_breakdowns(grid)


def _is_labelled_value(grid: TokenGrid, token: Token) -> bool:
    """Detect a name or a subject that consists of form words, such as "Bill Page"."""
    before = grid.find_previous(token, 4)
    label = before or grid.find_above(token, 1)
    is_word = re.search(r"[^\W\d]", token.text) and not HONORIFIC.search(token.folded) and token.text != "印"
    if is_word and token.cue in (None, "total"):
        is_addressee = (after := grid.find_next(token, 2)) and HONORIFIC.fullmatch(after.folded)
        if is_addressee or (before and before.cue in _NAME_CUES and before.folded.endswith(":")):
            return True
    if not label or not label.is_static or len(label.text) > 20 or (token.cue and token.folded.endswith(":")):
        return False
    if label.cue == "subject":
        return label is before and len(token.text) > 3 and not re.search("として|まし|ます", token.text)
    is_title_case = re.fullmatch(r"[A-Z][A-Za-z]+( [A-Z][A-Za-z]+)+", token.text)
    has_value = (after := grid.find_next(token, 3)) and not after.is_static
    return bool(is_title_case) and label.cue in _NAME_CUES and token.cue in (None, *MONEY_CUES) and not has_value


def _cue_to_field(cue: str) -> FieldName:
    return cast(FieldName, _FIELD_BY_CUE.get(cue, cue))


def _infer_text_field(grid: TokenGrid, token: Token) -> FieldName:
    matched, left, above = match_field(token.text), grid.find_left_label(token), grid.find_label_above(token)
    digits = sum(map(str.isdigit, token.text))
    for cue in (label.cue for label in (left, above) if label):
        if cue in DATE_CUES and parse_date(token.text):
            return _cue_to_field(cue)
        if cue in CODE_CUES and matched in (None, "identifier") and (digits or (left and token.text.isascii())):
            return _cue_to_field(cue)
        if cue == "tax" and matched == "identifier" and digits > 7:
            return "registration_number"
        if cue == "bank" and matched == "identifier" and digits > 5:
            return "account_number"
        if cue == "person" and matched in ("organisation", "identifier"):
            return matched
        is_name = matched in (None, "person", "organisation")
        if cue in TEXT_CUES and (is_name or cue in ("terms", "subject", "account_holder")):
            if cue in ("terms", "subject", "email", "url") and not (left and cue == left.cue):
                break  # the pattern overrides these labels if they are above the value
            return _cue_to_field(cue)
    return matched or "text"


def _classify_number(grid: TokenGrid, token: Token) -> None:
    left, above = grid.find_left_label(token), grid.find_label_above(token)
    cue = left.cue if left and left.cue in MONEY_CUES else None
    heading = above.cue if above else None
    in_grid = any(other.kind == "number" for other in grid.list_before(token)[:1] + grid.list_after(token)[:1])
    if above and re.search(r"%|税率|rate", above.folded) and 0 <= (token.percent or 99) <= 30 and not cue:
        token.kind = "rate"
        return
    if heading in MONEY_CUES and (not cue or (in_grid and heading in SUM_CUES)):
        cue = heading
    if cue is None and heading in CODE_CUES and not token.is_money:
        token.field = _cue_to_field(heading)
    elif left and cue in ("subtotal", "total") and re.search("税[抜込]", left.text) and _has_rate(grid, left, token):
        token.field = "taxable_amount"
    elif cue in SUM_CUES:
        token.field = _cue_to_field(cue)
    else:
        unit = any(other.folded in UNITS for other in grid.list_after(token)[:1])
        labelled = cue and len(token.text) < (6 if cue == "amount" else 10)
        token.field = "amount" if labelled or unit or token.is_money or token.text == "0" else "identifier"


def _has_rate(grid: TokenGrid, label: Token, token: Token) -> bool:
    return any(other.kind == "rate" and other in grid.list_after(label) for other in grid.list_before(token))


def _classify_tax_breakdowns(grid: TokenGrid) -> None:
    """Classify two amounts beside a rate as base and tax if their ratio matches it, regardless of their headings."""
    for rate in grid:
        if rate.kind != "rate" or not (percent := rate.percent):
            continue
        before, after = (
            [other for other in side if other.field in (*SUM_CUES, "amount")]
            for side in (grid.list_before(rate), grid.list_after(rate))
        )
        for base, tax in [pair for pair in (after[:2], before[:1] + after[:1]) if len(pair) == 2]:
            base_value, tax_value, label = base.value or 0, tax.value or 0, grid.find_left_label(base)
            error = min(abs(base_value * percent / divisor - tax_value) for divisor in (100, 100 + percent))
            if error < min(1, abs(tax_value) / 50):
                has_sum_label = label and label.cue in ("total", "subtotal")
                is_labelled = label and has_sum_label and (base in before or measure_gap(rate, label) > 1)
                base.field, tax.field = base.field if is_labelled else "taxable_amount", "tax"
                break
        else:
            if after[:1] == grid.list_after(rate)[:1] and len(after) > 1 and after[0].field != "tax":
                after[0].field = after[0].field if grid.find_left_label(after[0]) else "taxable_amount"
