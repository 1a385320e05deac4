"""Formulas that derive one amount from others. A bare `int` is the index of an amount."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_UP, Decimal
from typing import NamedTuple

ROUNDINGS = (ROUND_HALF_UP, ROUND_DOWN, ROUND_UP, ROUND_HALF_EVEN)


class Sum(NamedTuple):
    plus: tuple[Formula, ...]
    minus: tuple[Formula, ...] = ()


class Product(NamedTuple):
    quantity: int
    price: int


class Ratio(NamedTuple):
    """`base` × `numerator` / `denominator`, rounded to `decimals`."""

    base: Formula
    numerator: Decimal
    denominator: Decimal
    decimals: int
    roundings: tuple[str, ...] = ROUNDINGS  # the modes that reproduce the printed value
    rate: Decimal | None = None  # of tax, in percent


class CashTendered(NamedTuple):
    """The next multiple of `step` above `amount_due`."""

    amount_due: Formula
    step: Decimal


class RowCount(NamedTuple):
    """A constant: every variant has as many rows as its source."""

    row_count: int


type Formula = int | Sum | Product | Ratio | CashTendered | RowCount


def evaluate_formula(formula: Formula, values: Sequence[Decimal], rounding: str) -> Decimal:
    """`rounding` is the document's rounding mode, used for each `Ratio` that allows it."""

    def evaluate_term(term: Formula) -> Decimal:
        return evaluate_formula(term, values, rounding)

    match formula:
        case Sum(plus, minus):
            return sum(map(evaluate_term, plus), Decimal(0)) - sum(map(evaluate_term, minus))
        case Product(quantity, price):
            return evaluate_term(quantity) * evaluate_term(price)
        case Ratio(base, numerator, denominator, decimals, roundings):
            exact = evaluate_term(base) * numerator / denominator
            return round_decimal(exact, decimals, rounding if rounding in roundings else roundings[0])
        case CashTendered(amount_due, step):
            return (evaluate_term(amount_due) // step + 1) * step
        case RowCount(row_count):
            return Decimal(row_count)
        case _:
            return values[formula]


def round_decimal(value: Decimal, decimals: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-decimals), rounding)


def walk_formula(formula: Formula) -> Iterable[Formula]:
    """Yield `formula` and all its subformulas."""
    yield formula
    match formula:
        case Sum(plus, minus):
            for term in plus + minus:
                yield from walk_formula(term)
        case Product(quantity, price):
            yield from (quantity, price)
        case Ratio(base) | CashTendered(base):
            yield from walk_formula(base)
