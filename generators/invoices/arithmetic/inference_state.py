"""The partial result of formula inference, and the formulas that can be built from it."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, combinations, groupby

from .amounts import Amount, LineItem
from .formulas import ROUNDINGS, Formula, Ratio, Sum, evaluate_formula, round_decimal
from .groups import find_item_groups

HUNDRED = Decimal(100)
CASH_CUES = ("tendered", "change")
_MAX_CANDIDATES = 10  # per kind of amount or group, the nearest first
_MAX_ADJUSTMENTS = 4
_MAX_RUN_LENGTH = 60


class InferenceState:
    """`formulas` maps amount indices to the formulas found so far, in evaluation order. None is independent."""

    def __init__(self, amounts: Sequence[Amount], items: Sequence[LineItem], rates: Sequence[Decimal]) -> None:
        self.amounts, self.items, self.rates = amounts, items, rates
        self.values = [amount.value for amount in amounts]
        self.formulas: dict[int, Formula | None] = {}
        self.item_indices = {index for item in items for index in item.amount_indices}
        self.groups = [Sum(group) for group in find_item_groups(items, amounts, rates)]

    def get_value(self, formula: Formula) -> Decimal:
        return evaluate_formula(formula, self.values, ROUNDINGS[0])

    def filter_matching(self, index: int, formulas: Iterable[Formula | None]) -> Iterator[Formula | None]:
        """Yield the candidates that give the printed value, each `Ratio` with only the rounding modes that do."""
        printed = self.values[index]
        for formula in formulas:
            if isinstance(formula, Ratio):
                exact = self.get_value(formula.base) * formula.numerator / formula.denominator
                modes = tuple(mode for mode in ROUNDINGS if round_decimal(exact, formula.decimals, mode) == printed)
                if modes:
                    yield formula._replace(roundings=modes)
            elif formula is None or self.get_value(formula) == printed:
                yield formula

    def make_ratio(self, index: int, base: Formula, numerator: Decimal, denominator: Decimal = HUNDRED) -> Ratio:
        return Ratio(base, numerator, denominator, self.amounts[index].decimals)

    def make_tax(self, index: int, base: Formula, rate: Decimal, included: bool) -> Ratio:
        return self.make_ratio(index, base, rate, 100 + rate * included)._replace(rate=rate)

    def rank_tax_modes(self) -> tuple[bool, bool]:
        """Return both values of "tax is included in its base", the likelier first.

        Both may match: ¥17 is 8% on top of ¥220 rounded down, and 8% included in it rounded up.
        """
        totals = [amount.value for amount in self.amounts if amount.field == "total"]
        is_gross = any(self.get_value(group) == max(totals, default=None) for group in self.groups[:1])
        taxes = [step for step in self.formulas.values() if isinstance(step, Ratio) and step.rate]
        included = taxes[-1].denominator != HUNDRED if taxes else is_gross
        return included, not included

    def find_resolved(self, index: int, *fields: str) -> list[int]:
        """Return the resolved amounts of `fields`, nearest to `index` first, without items, copies and zeros."""
        resolved = [
            other
            for other, formula in self.formulas.items()
            if self.amounts[other].field in fields and self.values[other] and other not in self.item_indices
            if self.amounts[other].field == "amount" or not isinstance(formula, int) or formula in self.item_indices
        ]
        return sorted(resolved, key=lambda other: self._measure_distance(index, other))[:_MAX_CANDIDATES]

    def find_nearby_groups(self, index: int) -> list[Sum]:
        """Return the group of all items, then the other groups nearest to `index`."""
        rest = sorted(self.groups[1:], key=lambda group: self._measure_distance(index, group.plus[-1])[0])
        return self.groups[:1] + rest[:_MAX_CANDIDATES]

    def find_breakdown(self, index: int) -> tuple[int, ...]:
        """Return a run of generic amounts that sums to amount `index`, as on a statement that itemises a charge."""
        others = [i for i, other in enumerate(self.amounts) if other.field == "amount" and other.cue not in CASH_CUES]
        others = [i for i in others if i not in self.item_indices and self.values[i] not in (0, self.values[index])]
        others = [next(run) for _, run in groupby(others[:_MAX_RUN_LENGTH], key=self.values.__getitem__)]
        for start in range(len(others)):
            for stop, total in enumerate(accumulate(self.values[other] for other in others[start:]), start + 1):
                if total == self.values[index]:
                    return tuple(others[start:stop])
        return ()

    def _measure_distance(self, index: int, other: Formula) -> tuple[int, int]:
        assert isinstance(other, int)
        return abs(self.amounts[other].page - self.amounts[index].page), abs(other - index)

    def rank_rates(self, index: int) -> list[Decimal]:
        """Return the tax rates to try, with the one printed beside amount `index` first.

        It is the only one while its taxable amount is unresolved, since 10% of one base may equal 8% of another.
        """
        printed = self.amounts[index].rate
        bases = {i for i, base in enumerate(self.amounts) if base.field == "taxable_amount" and base.rate == printed}
        has_pending_base = printed in self.rates and bases - {index, *self.formulas}
        return sorted(self.rates, key=lambda rate: rate != printed)[: 1 if has_pending_base else _MAX_CANDIDATES]

    def is_adjustment(self, index: int) -> bool:
        amount = self.amounts[index]
        return amount.field == "amount" and (amount.cue in ("discount", "charge") or amount.value < 0)

    def add_adjustments(self, index: int, bases: Sequence[Formula]) -> list[Formula]:
        """Return each of `bases` with each subset of the adjustments (shipping, discounts), the smallest first."""
        known = [other for other in self.find_resolved(index, "amount") if self.is_adjustment(other)][:_MAX_ADJUSTMENTS]
        unsigned = [other for other in known if self.amounts[other].cue == "discount" and self.values[other] > 0]
        formulas = list(bases)
        for chosen in list_subsets(known, 1):
            plus = tuple(other for other in chosen if other not in unsigned)
            minus = tuple(other for other in chosen if other in unsigned)
            formulas += [Sum((base, *plus), minus) for base in bases]
        return formulas

    def list_bases(self, index: int) -> list[Formula]:
        """Return the candidate bases of a tax or a discount."""
        taxable, subtotals, totals = (self.find_resolved(index, f) for f in ("taxable_amount", "subtotal", "total"))
        taxable.sort(key=lambda other: self.amounts[other].rate != self.amounts[index].rate)
        return self.add_adjustments(index, [*taxable, *subtotals, *self.find_nearby_groups(index), *totals])

    def list_totals(self, index: int, min_tax_count: int) -> list[Formula]:
        """Return the candidate totals: a net amount plus at least `min_tax_count` taxes and any adjustments."""
        nets: list[Formula] = [*self.find_resolved(index, "subtotal")[:3], *self.find_nearby_groups(index)[:2]]
        nets += [Sum(tuple(taxable))] if (taxable := self.find_resolved(index, "taxable_amount")[:3]) else []
        choices = list_subsets(self.find_resolved(index, "tax")[:4], min_tax_count)
        return self.add_adjustments(index, [Sum((net, *taxes)) for taxes in choices for net in reversed(nets)])


def list_subsets(choices: Sequence[int], min_size: int) -> list[tuple[int, ...]]:
    return [chosen for size in range(min_size, len(choices) + 1) for chosen in combinations(choices, size)]


def list_ratios(rate: Decimal) -> list[tuple[Decimal, Decimal]]:
    """Return (numerator, denominator) for: added tax, included tax, gross amount, net amount, discounted amount."""
    return [(rate, HUNDRED), (rate, 100 + rate), (100 + rate, HUNDRED), (HUNDRED, 100 + rate), (100 - rate, HUNDRED)]
