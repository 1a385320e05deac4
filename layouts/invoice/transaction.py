"""Line items, taxes and totals. Amounts are integer yen or cents, so the arithmetic is exact."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from ...engine.labels import InvoiceItem, InvoiceRecord, Tax
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from .options import InvoiceOptions, Kind
from .parties import FakeDataProvider
from .vocabulary import Product, Trade, parse_products

STANDARD_RATE, REDUCED_RATE = 10, 8  # percent
ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "down": math.floor,
    "nearest": lambda amount: math.floor(amount + Fraction(1, 2)),
    "up": math.ceil,
}
_SALES_TAXES = (5, 6, 6.25, 7, 7.5, 8.25, 9.5)
_FRACTIONAL_UNITS = ("人日", "人月", "時間", "kg", "㎡", "hr", "day", "m")


class Item(NamedTuple):
    description: str
    quantity: float | None  # None for a discount, as is `price`
    unit: str
    price: int | None
    amount: int
    rate: float
    code: str
    age_days: int  # days before the issue date
    note: str = ""


class TaxBracket(NamedTuple):
    """The amounts at one tax rate. A qualified invoice rounds the tax once per rate."""

    rate: float
    taxable: int
    tax: int


class Transaction(NamedTuple):
    items: tuple[Item, ...]
    listed_rates: tuple[float, ...]  # shown even if no item has that rate
    tax_included: bool
    rounding: str
    minor_units: int  # 1 for yen, and 100 for cents

    @property
    def brackets(self) -> list[TaxBracket]:
        brackets = []
        for rate in sorted({*self.listed_rates, *(item.rate for item in self.items)}, reverse=True):
            taxable, percent = sum(item.amount for item in self.items if item.rate == rate), Fraction(rate)
            tax = ROUNDINGS[self.rounding](taxable * percent / (100 + percent * self.tax_included))
            brackets.append(TaxBracket(rate, taxable, tax))
        return brackets

    @property
    def subtotal(self) -> int:
        return sum(item.amount for item in self.items)

    @property
    def tax(self) -> int:
        return sum(bracket.tax for bracket in self.brackets)

    @property
    def total(self) -> int:
        return self.subtotal if self.tax_included else self.subtotal + self.tax

    def build_record(self, fields: list[tuple[str, str]]) -> InvoiceRecord:
        """Return the record, omitting what is not among the page's `fields`, which are (name, text) pairs."""
        values = dict(reversed(fields))

        def to_major(amount: int) -> float:
            return amount if self.minor_units == 1 else amount / self.minor_units

        items = [
            InvoiceItem(item.description, item.quantity, item.price and to_major(item.price), to_major(item.amount))
            for item in self.items
        ]
        return InvoiceRecord(
            values["issuer"],
            values.get("recipient"),
            items if "item_amount" in values else None,
            to_major(self.subtotal) if "subtotal" in values else None,
            [Tax(rate, to_major(tax)) for rate, _, tax in self.brackets],
            to_major(self.total),
        )


def sample_transaction(fake_data: FakeDataProvider, trade: Trade, kind: Kind, options: InvoiceOptions) -> Transaction:
    rng, is_japanese = fake_data.rng, fake_data.is_japanese
    rate = STANDARD_RATE if is_japanese else 20 if fake_data.language == "en-GB" else sample_choice(rng, _SALES_TAXES)
    products, code = parse_products(trade), sample_choice(rng, ("^^-###", "^####", "######", "##-####"))
    count = min(sample_int(rng, options.items), sample_int(rng, options.items) + 3)
    order = rng.permutation(len(products)).tolist()
    selected = [products[index] for index in sorted(order[step % len(order)] for step in range(count))]
    ages = sorted((sample_int(rng, (0, 27)) for _ in selected), reverse=True)
    items = [_sample_item(fake_data, product, rate, code, age) for product, age in zip(selected, ages, strict=True)]
    if kind == "till_receipt":  # it shows the quantity and unit price only if the quantity is not 1
        items = [item._replace(quantity=None, price=None) if item.quantity == 1 else item for item in items]
    elif len(items) > 2 and sample_bool(rng, 0.12):
        largest = max(items[:-1], key=lambda item: item.amount)
        discount = -max(_round_significant(largest.amount * sample_float(rng, (0.03, 0.15)), 1), 1)
        description = fake_data.expand_pattern(fake_data.vocabulary.discount)
        items[-1] = Item(description, None, "", None, discount, largest.rate, "", 0)
    probability = options.tax_included_odds ** (0.5 if trade.shop else 1)
    tax_included = fake_data.language != "en" and sample_bool(rng, probability)
    listed = (STANDARD_RATE, REDUCED_RATE) if is_japanese and kind != "till_receipt" and sample_bool(rng, 0.25) else ()
    rounding = sample_choice(rng, ("down", "down", "down", "nearest", "nearest", "up")) if is_japanese else "nearest"
    return Transaction(tuple(items), listed, tax_included, rounding, 1 if is_japanese else 100)


def _sample_item(fake_data: FakeDataProvider, product: Product, rate: float, code: str, age_days: int) -> Item:
    rng, code = fake_data.rng, fake_data.expand_pattern(code)
    price = product.price * sample_float(rng, (0.8, 1.3))
    price = _round_significant(price, 2 if product.price > 2000 or sample_bool(rng, 0.6) else 3)
    quantity: float = math.ceil(product.max_quantity * rng.random() ** 2) or 1
    if product.max_quantity >= 100:
        quantity = _round_significant(quantity + product.max_quantity / 20, 1)
    elif product.unit in _FRACTIONAL_UNITS and price % 2 == 0 and sample_bool(rng, 0.3):
        quantity += 0.5
    rate = REDUCED_RATE if product.reduced else rate
    name = fake_data.expand_pattern(product.description)
    note = fake_data.expand_pattern(fake_data.vocabulary.item_note) if sample_bool(rng, 0.3) else ""
    return Item(name, quantity, product.unit, price, round(quantity * price), rate, code, age_days, note)


def _round_significant(amount: float, digit_count: int) -> int:
    return round(round(amount), digit_count - len(str(round(amount))))
