"""Reads the amounts, quantities and line items of a source invoice."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from ....layouts.invoice.fields import FieldName
from ..extraction.patterns import REDUCED_RATE_MARK
from ..extraction.token_grid import Token, TokenGrid, measure_gap
from ..extraction.vocabulary import MONEY_CUES, SUM_CUES, match_cue
from ..source_page import NUMERIC_FIELDS
from ..values.numbers import ParsedNumber, read_number
from .formulas import Product

_ITEM_ATTRIBUTES = {"item_quantity": "quantity", "item_unit_price": "price", "item_amount": "amount"}


class Amount(NamedTuple):
    segment_index: int  # over all pages of the source
    field: FieldName
    number: ParsedNumber
    page: int
    cue: str | None  # of its label
    rate: Decimal | None  # the nearest printed rate, in percent
    is_lump_sum: bool  # the 1 of 1式
    is_balance: bool  # a balance due, as opposed to the invoice's own total
    decimals: int = 0  # precision of the calculation: 2 for $12 if other amounts have cents

    @property
    def value(self) -> Decimal:
        return self.number.value

    def format_value(self, value: Decimal) -> str:
        fits = value == round(value, self.number.decimals)
        return (self.number if fits else self.number._replace(decimals=self.decimals)).format_value(value)


@dataclass
class LineItem:
    """`description` is a segment index. `quantity`, `price`, `amount` and `extras` are amount indices."""

    page: int
    row: int
    description: int | None = None
    quantity: int | None = None
    price: int | None = None
    amount: int | None = None
    extras: list[int] = field(default_factory=list)
    percents: tuple[Decimal, ...] = ()  # of tax and discount
    marks: str = ""  # tax category marks, such as ※

    @property
    def product(self) -> Product | None:
        return None if self.quantity is None or self.price is None else Product(self.quantity, self.price)

    @property
    def amount_indices(self) -> list[int]:
        return [index for index in (self.quantity, self.price, self.amount, *self.extras) if index is not None]


def read_amounts(grid: TokenGrid) -> tuple[list[Amount], list[LineItem]]:
    decimal_comma = grid.detect_decimal_comma(*NUMERIC_FIELDS)
    amounts: list[Amount] = []
    rows: dict[int, LineItem] = {}
    for segment_index, token in enumerate(grid):
        if (token.field or "").startswith("item"):
            rows.setdefault(token.row, _build_item(grid.rows[token.row]))
        if token.field == "item_description" and rows[token.row].description is None:
            rows[token.row].description = segment_index
        elif token.field and token.field in NUMERIC_FIELDS and (number := read_number(token.text, decimal_comma)):
            attribute, item = _ITEM_ATTRIBUTES.get(token.field), rows.get(token.row)
            field_name = token.field
            if attribute and getattr(item, attribute) is None:
                setattr(item, attribute, len(amounts))
            elif item and token.field not in SUM_CUES and item.amount_indices:
                item.extras.append(len(amounts))
                field_name = "amount" if attribute else field_name
            amounts.append(_build_amount(grid, token, segment_index, field_name, number))
    _restore_decimal_points(amounts)
    _mark_cash_and_change(amounts)
    _mark_taxable_amounts(amounts)
    return amounts, _merge_item_rows(list(rows.values()), amounts)


def _build_amount(grid: TokenGrid, token: Token, index: int, field: FieldName, number: ParsedNumber) -> Amount:
    label, unit = grid.find_left_label(token), grid.find_next(token)
    is_lump_sum = bool(unit and "式" in unit.text and number.value == 1)
    is_balance = bool(label and re.search("due|balance|残|差引", label.folded))
    cue, rate = grid.find_cue(token, MONEY_CUES), _find_nearest_rate(grid, token)
    return Amount(index, field, number, token.page, cue, rate, is_lump_sum, is_balance)


def _restore_decimal_points(amounts: list[Amount]) -> None:
    """If the document has cents, divide by 100 each amount that has no point and is far above the total."""
    sums = [amount for amount in amounts if amount.field not in ("item_quantity", "item_unit_price")]
    min_decimals = 2 * any(0 < amount.number.decimals < 3 for amount in sums)
    totals = [amount.value for amount in sums if amount.field == "total" and amount.number.decimals]
    max_total = max(totals, default=None)
    for index, amount in enumerate(amounts):
        number = amount.number
        is_money = amount.field in ("item_amount", "subtotal", "tax") or amount.cue == "charge"
        if max_total and is_money and not re.search("[.,]", number.text) and 100 <= number.value > 3 * max_total:
            number = number._replace(value=number.value.scaleb(-2), decimals=2)
        amounts[index] = amount._replace(number=number, decimals=max(number.decimals, min_decimals))


def _mark_cash_and_change(amounts: list[Amount]) -> None:
    """Mark two amounts that follow the total and differ by it as cash and change, even if their labels are misread."""
    totals = [index for index, amount in enumerate(amounts) if amount.field == "total" and amount.value]
    for total in totals:
        later = [index for index in range(total + 1, len(amounts)) if amounts[index].field == "amount"]
        for cash, change in combinations(later[:4], 2):
            has_cash_cues = amounts[cash].cue in (None, "tendered") and amounts[change].cue in (None, "change")
            if has_cash_cues and amounts[cash].value - amounts[change].value == amounts[total].value:
                amounts[cash] = amounts[cash]._replace(cue="tendered")
                amounts[change] = amounts[change]._replace(cue="change")


def _mark_taxable_amounts(amounts: list[Amount]) -> None:
    """Mark a generic amount as taxable if the tax at its rate is printed, even if its label is misread."""
    taxes = [amount for amount in amounts if amount.field == "tax" and amount.value]
    for index, amount in enumerate(amounts):
        if amount.field == "amount" and (rate := amount.rate):
            expected = [amount.value * rate / denominator for denominator in (100, 100 + rate)]
            pairs = ((value, tax) for value in expected for tax in taxes if tax.rate == rate)
            if any(abs(value - tax.value).scaleb(tax.decimals) < 1 for value, tax in pairs):
                amounts[index] = amount._replace(field="taxable_amount")


def find_printed_rates(grid: TokenGrid) -> list[Decimal]:
    rates = (token.percent for row in grid.rows for token in _find_rate_tokens(row))
    return list(dict.fromkeys(rate for rate in rates if rate and rate < 100))


def _find_rate_tokens(row: list[Token]) -> list[Token]:
    """Return the rates in `row`. A leading number without % is a row number, not a rate."""
    return [token for token in row if token.kind == "rate" and (token is not row[0] or "%" in token.folded)]


def _build_item(row: list[Token]) -> LineItem:
    percents = tuple(percent for token in _find_rate_tokens(row) if (percent := token.percent) is not None)
    text = " ".join(token.folded for token in row if token.is_static or token.field == "item_description")
    description = " ".join(token.folded for token in row if token.field == "item_description")
    if match_cue(description) == "discount":
        percents += tuple(map(Decimal, re.findall(r"(\d+(?:\.\d+)?) ?%", description)))
    marks = "※" * bool(REDUCED_RATE_MARK.search(text)) + "".join(re.findall("[非不]課?税?(?![^ )])|対象外", text)[:1])
    return LineItem(row[0].page, row[0].row, percents=percents, marks=marks)


def _find_nearest_rate(grid: TokenGrid, token: Token) -> Decimal | None:
    rates, above = _find_rate_tokens(grid.rows[token.row]), grid.find_above(token)
    left = [rate for rate in grid.list_before(token) if rate in rates]
    right = [rate for rate in grid.list_after(token) if rate in rates and measure_gap(token, rate) < 8]
    heading = _find_rate_tokens(grid.rows[above.row]) if above and above.is_static else []
    heading = [rate for rate in heading if above and abs(measure_gap(above, rate)) < 6]
    return next((rate.percent for rate in left + right + heading), None)


def _merge_item_rows(rows: list[LineItem], amounts: list[Amount]) -> list[LineItem]:
    """Merge two-line receipt items: `2 x 450`, or a description alone, joins the adjacent row with its amount."""

    def is_factor_row(factors: LineItem, target: LineItem) -> bool:
        quantity, price, amount = factors.quantity, factors.price, target.amount
        if quantity is None or price is None or amount is None:
            return False
        is_bare = (factors.description, factors.amount, target.price) == (None, None, None)
        return is_bare and abs(amounts[quantity].value * amounts[price].value - amounts[amount].value) < 1

    for index, factors in enumerate(rows):
        if target := next((row for row in rows[max(index - 1, 0) : index + 2] if is_factor_row(factors, row)), None):
            target.quantity, target.price, factors.quantity, factors.price = factors.quantity, factors.price, None, None
    items = [row for row in rows if row.amount_indices]
    for step in (-1, 1):
        for index, row in enumerate(rows):
            name_row = rows[index + step] if 0 <= index + step < len(rows) else row
            if row.description is None and row in items and name_row not in items and abs(name_row.row - row.row) < 3:
                row.description, name_row.description = name_row.description, None
                row.marks = row.marks or name_row.marks
    return items
