"""The amounts of a source and the formulas between them, from which new amounts are sampled."""

from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_DOWN, Decimal

from numpy.random import Generator, default_rng

from ..extraction.token_grid import TokenGrid
from ..extraction.vocabulary import SUM_CUES
from .amounts import Amount, find_printed_rates, read_amounts
from .formulas import ROUNDINGS, Ratio, evaluate_formula
from .inference import infer_formulas

_JAPANESE_RATES = (Decimal(10), Decimal(8))  # often not printed
_MIN_FACTOR, _MAX_FACTOR = 0.45, 1.5  # range of new value / old value
_MAX_ATTEMPTS = 8
_TRIAL_COUNT = 16
_MAX_TRIVIAL_UNITS = 99  # yen or cents: a tax this small often repeats by coincidence


class DependencyGraph:
    def __init__(self, grid: TokenGrid, language: str) -> None:
        self.amounts, self.items = read_amounts(grid)
        rates = dict.fromkeys([*find_printed_rates(grid), *_JAPANESE_RATES * (language == "ja")])
        self.formulas = infer_formulas(self.amounts, self.items, list(rates))
        votes = Counter[str]({ROUND_DOWN if language == "ja" else ROUNDINGS[0]: 0})  # the default wins a tie
        votes.update(mode for ratio in self.formulas.values() if isinstance(ratio, Ratio) for mode in ratio.roundings)
        self.rounding, rng = votes.most_common(1)[0][0], default_rng(0)
        while (index := self._find_coincidence(rng)) is not None:
            self.formulas[index] = None

    def _find_coincidence(self, rng: Generator) -> int | None:
        """Return the index of an amount whose formula almost always changes its sign, so matched by coincidence."""
        trials = [self.sample_values(rng) for _ in range(_TRIAL_COUNT)]
        for index, formula in self.formulas.items():
            flip_count = sum(_has_changed_sign(self.amounts[index], values[index]) for values in trials)
            if formula is not None and flip_count >= _TRIAL_COUNT - 1:
                return index
        return None

    def sample_values(self, rng: Generator, scale: float = 1) -> list[Decimal]:
        """Return a new value for each amount. Equal independent amounts get equal values."""
        values = [Decimal(0)] * len(self.amounts)
        old, replacements = {abs(amount.value) for amount in self.amounts}, {}
        quantity_indices = {item.amount: item.quantity for item in self.items if item.price is None}
        for index, formula in self.formulas.items():
            quantity = quantity_indices.get(index)
            amount, value = self.amounts[index], self.amounts[index].value
            if formula is not None:
                values[index] = evaluate_formula(formula, values, self.rounding)
            elif amount.field == "item_quantity" or amount.cue == "count":
                values[index] = _sample_quantity(rng, amount, scale)
            elif quantity is not None and (count := self.amounts[quantity].value) >= 1:
                price = round(value / count, amount.number.decimals)  # the implied unit price
                values[index] = round(_sample_amount(rng, price, scale, old) * values[quantity], amount.decimals)
            else:
                sample = _sample_amount(rng, abs(value), scale, old)
                values[index] = replacements.setdefault(abs(value), sample).copy_sign(value)
        return values

    def is_valid(self, values: Sequence[Decimal]) -> bool:
        """Return whether `values` keep their signs and repeat no source amount as a sum, nor its total anywhere."""
        old = {abs(amount.value) for amount in self.amounts if amount.field != "item_quantity"}
        totals = {abs(amount.value) for amount in self.amounts if amount.field == "total"}
        for amount, value in zip(self.amounts, values, strict=True):
            is_identifying = amount.field == "total" or abs(value).scaleb(amount.number.decimals) > _MAX_TRIVIAL_UNITS
            is_repeat = abs(value) in (old if amount.field in SUM_CUES else totals)
            if _has_changed_sign(amount, value) or (value and is_identifying and is_repeat):
                return False
        return True


def _has_changed_sign(amount: Amount, value: Decimal) -> bool:
    return value.compare(0) != amount.value.compare(0) and (bool(value) or amount.field != "tax")


def _sample_amount(rng: Generator, old: Decimal, scale: float, excluded: set[Decimal]) -> Decimal:
    """Sample a value of similar magnitude, as round as `old` if that leaves two significant digits to vary."""
    if not old:
        return old
    min_exponent = int(old.as_tuple().exponent)
    step = Decimal(1).scaleb(max(min(int(old.normalize().as_tuple().exponent), old.adjusted() - 1), min_exponent))
    new = old
    for _ in range(_MAX_ATTEMPTS):
        factor = _MIN_FACTOR * (_MAX_FACTOR / _MIN_FACTOR) ** rng.random() * scale
        new = max(round(float(abs(old) / step) * factor), 1) * step
        if new not in excluded:
            break
    return new.copy_sign(old)


def _sample_quantity(rng: Generator, amount: Amount, scale: float) -> Decimal:
    old = amount.value
    if amount.is_lump_sum or old <= 0:
        return old
    if old < 10 and old == int(old):
        return Decimal(int(rng.integers(1, min(int(float(old) * scale * 1.5) + 2, 9) + 1)))
    new = _sample_amount(rng, old, scale, {old})
    return new.to_integral_value() or Decimal(1) if old == int(old) else new
