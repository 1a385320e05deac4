"""Finds the line items, from the table's headings or, without headings, from its arithmetic."""

import re
from decimal import Decimal
from itertools import accumulate, pairwise

from ..source_page import ITEM_FIELDS
from .cells import Column, TableRow, find_column_role, parse_header
from .patterns import match_field
from .token_grid import Token, TokenGrid, measure_gap
from .vocabulary import MONEY_CUES, SUM_CUES

_CLOSING_CUES = {*SUM_CUES, "tendered", "change"}
_CARRIED_FORWARD = re.compile(r"forward|繰越|previous balance")


def classify_items(grid: TokenGrid) -> None:
    """A table continues across pages and past subtotals, until the next header."""
    headers = {index: columns for index in range(len(grid.rows)) if (columns := parse_header(grid, index))}
    for start, stop in pairwise([*headers, len(grid.rows)]):
        rows = grid.rows[start + 1 : stop]
        _classify_rows(grid, rows, headers[start] + _infer_columns(grid, rows, headers[start]))
    if not grid.select_tokens(*ITEM_FIELDS):
        sums = [index for index, row in enumerate(grid.rows) if _collect_cues(grid, row) & _CLOSING_CUES]
        _classify_rows(grid, grid.rows[: max(sums, default=_find_unlabelled_sum(grid)) + 1], [])


def _infer_columns(grid: TokenGrid, rows: list[list[Token]], headings: list[Column]) -> list[Column]:
    """Return the columns of the first row with amount = quantity × price, since `headings` may be misaligned."""
    for row in (TableRow(grid, tokens, headings) for tokens in rows):
        if row.product and row.description:
            return [Column(role, token.box) for token, role in row.infer_roles().items() if role in ITEM_FIELDS]
    return []


def _find_unlabelled_sum(grid: TokenGrid) -> int:
    """Return the index of the first row that ends in the sum of the preceding rows, or -1."""
    above: list[Decimal] = []
    for last in (row[-1] for row in grid.rows if row[-1].kind == "number" and row[-1].is_money):
        if (value := last.value) in list(accumulate(reversed(above)))[1:]:
            return last.row
        above.append(value or Decimal(0))
    return -1


def _collect_cues(grid: TokenGrid, tokens: list[Token]) -> set[str | None]:
    labels = (grid.find_left_label(token) for token in tokens if token.kind == "number")
    return {label.cue for label in labels if label and label.is_static}


def _classify_rows(grid: TokenGrid, rows: list[list[Token]], columns: list[Column]) -> None:
    amounts: list[Decimal | None] = []  # of each item so far
    pending: list[TableRow] = []  # the rows since the last item
    closed = False
    for tokens in rows:
        _split_joined_cells(grid, tokens, columns)
        row = TableRow(grid, tokens, columns)
        if not row.product and any(token.is_static and _CARRIED_FORWARD.search(token.folded) for token in tokens):
            continue
        if not row.product and (_collect_cues(grid, tokens) & _CLOSING_CUES or _is_sum(row, amounts)):
            _classify_text_rows(pending if amounts else [])
            _classify_column_sums(row)
            closed, pending = bool(amounts), []
        elif _is_resumed_item(row) if closed else _is_item(row, bool(amounts), pending):
            _classify_text_rows(pending if columns or amounts else [] if row.description else pending[-1:])
            row.classify_item()
            amounts.append(next((token.value for token in row.numbers if token.field == "item_amount"), None))
            closed, pending = False, []
        elif not closed:
            pending.append(row)
    _classify_text_rows([row for row in pending if amounts and row.get_role(row.tokens[0]) == "row"])


def _split_joined_cells(grid: TokenGrid, tokens: list[Token], columns: list[Column]) -> None:
    """Split off numbers that OCR joined to an adjacent description."""
    token = tokens[0]
    if token.kind == "free" and (first := re.match(r"(\d{1,3}) ?[x×]? (?=\D)", token.text)):
        head, has_number = token.slice_text(0, first.end(1), "number"), any(other.kind == "number" for other in tokens)
        if find_column_role(head, columns) in ("row", "item_quantity") or (has_number and not columns):
            grid.replace_tokens([token], [head, token.slice_text(first.end(), len(token.text))])
    for token in [token for token in tokens if token.kind == "free"]:
        quantity = re.fullmatch(r"(\d[\d.,]*) ?(\D{1,2}|[a-z]{3,6})", token.folded)
        if token.text in ("I", "l") and find_column_role(token, columns) == "item_quantity":
            token.text, token.kind = "1", "number"
        elif quantity and find_column_role(token, columns) == "item_quantity":  # with an unknown unit
            number, unit = token.slice_text(*quantity.span(1), "number"), token.slice_text(*quantity.span(2), "wording")
            grid.replace_tokens([token], [number, unit])
        elif last := re.search(r" ([\d.,]+)$", token.text):
            tail = token.slice_text(*last.span(1), "number")
            if any(column.role in ITEM_FIELDS and column.box.measure_overlap(tail.box) > 0 for column in columns):
                grid.replace_tokens([token], [token.slice_text(0, last.start()), tail])


def _is_sum(row: TableRow, amounts: list[Decimal | None]) -> bool:
    """Detect a subtotal whose label is unknown or misread."""
    known = [amount for amount in amounts if amount]
    return len(row.numbers) == 1 and len(set(known)) > 1 and row.numbers[0].value == sum(known)


def _classify_column_sums(row: TableRow) -> None:
    """In a row that sums every column, the label applies to the amount column, wherever the label is."""
    label = row.grid.find_left_label(row.numbers[0]) if row.numbers else None
    is_contiguous = label and not any(token.cue or token.kind == "free" for token in row.grid.list_after(label))
    roles = [row.get_role(token) for token in row.numbers]
    if label and label.cue in ("subtotal", "total") and is_contiguous and roles[1:].count("item_amount") == 1:
        for token, role in zip(row.numbers, roles, strict=True):
            token.field = label.cue if role == "item_amount" else "amount"


def _is_resumed_item(row: TableRow) -> bool:
    """After a sum, an item needs stronger evidence, since tax and payment tables are there too."""
    roles = {row.get_role(token) for token in row.numbers}
    is_labelled = _collect_cues(row.grid, row.tokens) & MONEY_CUES
    return bool(row.columns and (row.product or (row.description and roles >= set(ITEM_FIELDS) and not is_labelled)))


def _is_item(row: TableRow, has_items: bool, pending: list[TableRow]) -> bool:
    if row.product or not row.numbers:
        return bool(row.product)
    last, box = row.numbers[-1], row.tokens[0].box
    if row.columns:
        in_columns = any(row.get_role(token) in ITEM_FIELDS for token in row.numbers)
        return in_columns and bool(row.description or len(row.numbers) > 1 or last.is_money)
    named_above = has_items and pending and box.top - pending[-1].tokens[0].box.bottom < 2 * box.height
    ends_row = all(token.is_static or len(token.text) < 2 for token in row.grid.list_after(last))
    is_price = last.is_money or (measure_gap(row.tokens[0], last) > 2 and len(last.text) < 5)
    return (has_items and len(row.numbers) > 1) or bool((row.description or named_above) and ends_row and is_price)


def _classify_text_rows(rows: list[TableRow]) -> None:
    """Classify rows without numbers among the items: wrapped descriptions, and the row numbers of empty rows."""
    for previous, row in zip([*rows[:1], *rows], rows, strict=False):
        first, above = row.tokens[0], previous.tokens[0]
        if first.text.isdigit() and len(first.text) < 3 and row.get_role(first) == "row":
            first.kind = "wording"
        elif first.page != above.page or first.box.top - above.box.bottom > 2 * above.box.height:
            return
        words = row.description
        if words and words[0].kind == "free" and not words[0].cue and match_field(words[0].text) in (None, "person"):
            row.assign_description("text" if _is_note(row.grid, words[0]) else "item_description")


def _is_note(grid: TokenGrid, line: Token) -> bool:
    """A note is indented or smaller, unlike a wrapped description, unless the numbers are on its second line."""
    above, below = grid.find_above(line), grid.rows[line.row + 1 : line.row + 2]
    if not above or above.field != "item_description" or all(token.kind != "free" for row in below for token in row):
        return False
    return line.box.left - above.box.left > line.box.height / 3 or line.box.height < 0.88 * above.box.height
