"""Parses the header of an item table, and classifies the numbers and the description of each row."""

import re
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from ....layouts.invoice.fields import FieldName
from ..positions import Bounds
from ..source_page import ITEM_FIELDS
from ..values.dates import parse_date
from .patterns import SHORT_DATE, match_field
from .token_grid import Token, TokenGrid, measure_gap
from .vocabulary import MONEY_CUES, UNITS, iter_headings

_FILLER = re.compile(r"\W*(以下余白|余白|以上|continued)\W*")
_NON_DESCRIPTION_WORDS = {*UNITS, "単", "軽", "内", "外", "非", "非課税", "課税", "対象外", "税込", "税抜", "at"}
_NUMERIC_ROLES = (*ITEM_FIELDS, "percent", "rate", "money")
_MAX_RATE = 50
_WRONG_SIDE_PENALTY = 2.5  # multiplies the distance to a heading on the unlikely side


class Column(NamedTuple):
    role: str  # a key of `[columns]` in `vocabulary.toml`
    box: Bounds


def parse_header(grid: TokenGrid, row_index: int) -> list[Column]:
    """Return the columns named in row `row_index` and its adjacent lines, or [] if it is not a header."""
    row = grid.rows[row_index]
    columns = _find_columns(row)
    roles = {column.role for column in columns}
    is_header = len({token for token in row if _find_columns([token])}) > 1 or len(roles) > 2
    is_header = is_header and sum(token.is_static for token in row) * 2 >= len(row)
    has_number = any(token.kind == "number" for token in row)
    if not is_header or has_number or len(roles & {*ITEM_FIELDS, "item_description"}) < 2:
        return []
    for other in grid.rows[max(row_index - 2, 0) : row_index] + grid.rows[row_index + 1 : row_index + 2]:
        if all(token.is_static for token in other) and abs(other[0].box.y - row[0].box.y) < 2.2 * row[0].box.height:
            headings = _find_columns(other)
            columns += [new for new in headings if all(new.box.measure_overlap(old.box) < 0 for old in columns)]
    prices = [index for index, column in enumerate(columns) if column.role == "item_unit_price"]
    has_amount = any(column.role == "item_amount" for column in columns)
    if not has_amount and len(prices) > ("item_quantity" in roles):  # the last "price" is the row's amount
        columns[prices[-1]] = columns[prices[-1]]._replace(role="item_amount")
    return columns


def _find_columns(row: list[Token]) -> list[Column]:
    labels = [token for token in row if token.kind == "wording" or (token.kind == "free" and len(token.text) < 16)]
    headings = ((token, *heading) for token in labels for heading in iter_headings(token.text))
    return [Column(role, token.slice_text(start, stop).box) for token, role, start, stop in headings if role != "aside"]


def find_column_role(token: Token, columns: list[Column]) -> str | None:
    """Return the nearest column's role. Numbers are right-aligned, so they prefer a heading on their left."""

    def score_column(column: Column) -> float:
        overlap = column.box.measure_overlap(token.box)
        wrong_side = overlap < 0 and (column.box.x > token.box.x) == (token.kind == "number")
        return overlap * _WRONG_SIDE_PENALTY if wrong_side else overlap

    return max(columns, key=score_column).role if columns else None


class TableRow:
    """`product` is two numbers of the row and a later one that equals their product, or None."""

    def __init__(self, grid: TokenGrid, tokens: list[Token], columns: list[Column]) -> None:
        self.grid, self.tokens, self.columns = grid, tokens, columns
        self.numbers = [token for token in tokens if token.kind == "number" and self._is_numeric_cell(token)]
        self.product = self._find_product()
        self.description = self._find_description()

    def get_role(self, token: Token) -> str | None:
        return find_column_role(token, self.columns)

    def _is_numeric_cell(self, token: Token) -> bool:
        """False for a number that has its own label, ends a description or is a code."""
        label, role, before = self.grid.find_left_label(token), self.get_role(token), self.grid.find_previous(token)
        if token.value is None or (label and label.cue in MONEY_CUES and label.folded.endswith(":")):
            return False
        if role == "item_description" and before and before.kind != "number" and before.line is token.line:
            after = self.grid.list_after(token)
            return not any(other.kind == "number" and measure_gap(token, other) > 1 for other in after)
        return role != "date" and (role not in ("code", "remark") or token.is_money)

    def _find_product(self) -> tuple[Token, Token, Token] | None:
        percents = [percent for token in self.tokens if (percent := token.percent) and percent < 100]
        values = {token: abs(token.value or Decimal(0)) for token in self.numbers[-6:]}
        triples = [
            (a, b, result)
            for factor in (1, *(1 + sign * percent / 100 for percent in percents for sign in (-1, 1)))
            for result, b, a in combinations(reversed(values), 3)
            if abs(values[a] * values[b] * factor - values[result]) < min(1, values[result] / 100)
        ]
        return max(triples, key=lambda triple: len(set(map(self.get_role, triple)) & set(ITEM_FIELDS)), default=None)

    def _find_description(self) -> list[Token]:
        """Return the tokens of the description cell, including any dates, rates and form words in it."""
        cells: list[list[Token]] = []
        for previous, token in zip([None, *self.tokens], self.tokens, strict=False):
            if self.numbers and token is self.numbers[-1]:
                break
            if token in self.numbers or token.field or self._is_in_other_column(token):
                continue
            if cells and cells[-1][-1] is previous and previous and token.line is previous.line:
                cells[-1].append(token)
            else:
                cells.append([token])

        def has_words(cell: list[Token]) -> bool:
            text = "".join(token.folded for token in cell if token.kind in ("free", "wording"))
            words = re.findall(r"[^\W\d]+", text)
            is_note = self.get_role(cell[0]) in _NUMERIC_ROLES and cell[0].is_static and len(text) < 4
            return not (_NON_DESCRIPTION_WORDS.issuperset(words) or is_note or _FILLER.fullmatch(text))

        def is_prose(cell: list[Token]) -> bool:
            return any(token.kind == "free" and match_field(token.text) != "identifier" for token in cell)

        return max(filter(has_words, cells), key=is_prose, default=[])

    def _is_in_other_column(self, token: Token) -> bool:
        """The text must match the column too, as a short description may be closer to another centred heading."""
        match self.get_role(token):
            case "date":
                return token.kind in ("date", "number") or bool(SHORT_DATE.fullmatch(token.folded))
            case "code" | "row":
                return token.kind == "number" or match_field(token.text) == "identifier"
            case role:
                return role == "remark"

    def assign_description(self, field: FieldName = "item_description") -> None:
        if words := self.description:
            merged = words[0].merge_through(words[-1]) if len(words) > 1 else words[0]
            merged.kind, merged.field, merged.cue = "free", field, None
            self.grid.replace_tokens(words, [merged])

    def classify_item(self) -> None:
        self._classify_row_number()
        roles = self.infer_roles()
        for token in reversed(self.numbers):
            role, percent = roles[token], token.percent
            is_rate = percent is not None and (role == "percent" or (role == "rate" and self._is_integer_rate(token)))
            if role in ITEM_FIELDS and all(other.field != role for other in self.numbers):
                token.field = role
            elif is_rate and token is not self.numbers[-1]:
                token.kind = "rate"
            else:
                token.field = "amount" if token.is_money or role in _NUMERIC_ROLES else "identifier"
        self.assign_description()
        for token in (token for token in self.tokens if not (token.field or token.is_static)):
            is_date = SHORT_DATE.fullmatch(token.folded) and parse_date(token.text)
            is_code = token.kind == "number" or match_field(token.text) == "identifier"
            if token.kind == "date" or (is_date and self.get_role(token) in ("date", "item_description")):
                token.field = "date"
            elif self.get_role(token) == "unit" and len(token.text) == 1 and token.kind == "free":
                token.kind = "wording"
            elif self.get_role(token) != "remark" or token.kind in ("free", "number"):
                token.field = "identifier" if is_code else "text"

    def _is_integer_rate(self, token: Token) -> bool:
        """Under `VAT` or `Discount`, an integer such as 20 among amounts such as 9.50 is a percentage."""
        return token.text.isdigit() and int(token.text) <= _MAX_RATE and self.numbers[-1].is_money

    def _classify_row_number(self) -> None:
        first, role = self.numbers[0], self.get_role(self.numbers[0])
        is_leading = self.description and first.box.x < self.description[0].box.x and first.text.isdigit()
        if role == "row" or (is_leading and (len(self.numbers) > 3 or role not in ("item_quantity", None))):
            first.kind, first.field = ("wording", None) if len(first.text) < 3 else ("free", "identifier")
            self.numbers = self.numbers[1:]
            self.product = self._find_product()

    def infer_roles(self) -> dict[Token, str | None]:
        """Return each number's role, from `product` or else the headings. With neither, the last is the amount."""
        roles = {token: self.get_role(token) for token in self.numbers}
        if self.product:
            others = {token: None if role in ITEM_FIELDS else role for token, role in roles.items()}
            if {roles[token] for token in self.product} == set(ITEM_FIELDS):
                return others | {token: roles[token] for token in self.product}
            ordered = [*sorted(self.product[:2], key=self._score_as_price), self.product[2]]
            return others | dict(zip(ordered, ITEM_FIELDS, strict=True))
        if self.columns or not self.numbers:
            return roles
        multiplier = re.search("[@×x]", "".join(token.folded for token in self.tokens))
        has_amount = self.description or not multiplier or len(self.numbers) != 2
        factors = sorted(self.numbers[-3:-1] if has_amount else self.numbers, key=self._score_as_price)
        names = ITEM_FIELDS[1:] if len(factors) == 1 and factors[0].is_money else ITEM_FIELDS
        return roles | {self.numbers[-1]: "item_amount"} | dict(zip(factors, names, strict=False))

    def _score_as_price(self, token: Token) -> tuple[int, bool, Decimal]:
        has_unit = any(other.folded.rstrip(" ×x@単") in UNITS for other in self.grid.list_after(token)[:1])
        by_role = {"item_quantity": -1, "item_unit_price": 1}.get(self.get_role(token) or "", 0)
        score = by_role + 2 * ("@" in token.folded) - 2 * has_unit
        return score, token.is_money, abs(token.value or Decimal(0))
