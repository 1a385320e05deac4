"""Strategies that propose candidate formulas for the amount at `index`, the simplest first."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, pairwise, permutations, product

from .amounts import LineItem
from .formulas import ROUNDINGS, Formula, Product, Ratio, RowCount, Sum, round_decimal
from .inference_state import HUNDRED, InferenceState, list_ratios, list_subsets

FIELD_ORDER = ("subtotal", "taxable_amount", "tax", "total", "amount")  # resolution order
_WITHHOLDING_RATE = Decimal("10.21")  # Japanese income tax on fees paid to individuals
_MAX_RATE = 30
# By field: the maximum number of terms in a sum, and the fields that may be subtracted.
_SUM_LIMITS = {"tax": (2, FIELD_ORDER[:3]), "total": (4, ("amount",)), "amount": (3, FIELD_ORDER)}


def propose_item_amounts(state: InferenceState, index: int, base: Formula, item: LineItem) -> Iterator[Formula]:
    """`base` is quantity × price, or the price alone."""
    factors = [[HUNDRED, 100 - percent, 100 + percent] for percent in item.percents[:2]]
    for first, second in product(*[*factors, [HUNDRED], [HUNDRED]][:2]):
        yield state.make_ratio(index, base, first * second / 100)
    yield state.make_ratio(index, base, -HUNDRED)
    for other in item.extras:
        rounded = state.make_ratio(index, base, HUNDRED)
        yield from (Sum((rounded,), (other,)), Sum((rounded, other)))
    yield from (state.make_ratio(index, base, 100 + rate) for rate in state.rates)
    if not isinstance(base, Product) and (price := state.get_value(base)) and not state.values[index] % price:
        yield state.make_ratio(index, base, state.values[index], price)  # OCR missed the quantity


def propose_item_extras(state: InferenceState, index: int, item: LineItem) -> Iterator[Formula]:
    """Propose formulas for an extra column, such as the row's tax. Ratios that matched in other rows come first."""
    if item.amount is not None and not item.percents:
        for above in state.items:
            for formula in map(state.formulas.get, above.extras):
                if isinstance(formula, Ratio) and formula.base == above.amount:
                    yield formula._replace(base=item.amount)
    others = reversed(item.amount_indices)
    resolved: list[Formula] = [other for other in others if other in state.formulas and other != item.quantity]
    yield from resolved
    yield from (Sum(pair) for pair in combinations(resolved, 2))
    if item.product:
        resolved.append(item.product)
    for base, rate in product(resolved, [*item.percents, *state.rates]):
        yield from (state.make_ratio(index, base, *ratio) for ratio in list_ratios(rate))
    if item.amount is not None and (amount := state.values[item.amount]):
        yield state.make_ratio(index, item.amount, round_decimal(state.values[index] * 100 / amount, 0))


def propose_item_discounts(state: InferenceState, index: int, item: LineItem) -> Iterator[Formula]:
    """Propose a row such as `値引 20%` as a ratio of the previous row, or of all previous rows."""
    above = tuple(other.amount for other in state.items if other.amount is not None and other.amount < index)
    for percent, base in product(item.percents, (above[-1], Sum(above)) if above else ()):
        yield state.make_ratio(index, base, percent.copy_sign(state.values[index]))


def propose_copies(state: InferenceState, index: int) -> Iterator[Formula]:
    """Propose a repeat of another amount. A balance that equals the payment is left to `propose_sums`."""
    amount = state.amounts[index]
    for other in state.find_resolved(index, *FIELD_ORDER) if not (amount.rate and amount.field == "amount") else ():
        original = state.amounts[other]
        is_compatible = amount.field == original.field or not {amount.field, original.field} & {"tax", "amount"}
        is_payment = amount.field == "amount" and original.field == "total"
        if (is_compatible or is_payment) and (None in (amount.rate, original.rate) or amount.rate == original.rate):
            yield from (other, Sum((), (other,)))


def propose_item_sums(state: InferenceState, index: int) -> Iterator[Formula]:
    amount = state.amounts[index]
    if amount.field != "tax" and amount.cue != "count":
        yield from state.groups
    if amount.field == "amount" or (amount.field != "tax" and len(amount.number.text) < 4):
        sold = [item for item in state.items if item.amount is None or state.values[item.amount] > 0]
        quantities = tuple(item.quantity for item in sold if item.quantity is not None)
        yield Sum(quantities)
        if amount.cue == "count":
            yield from (Sum((*quantities, RowCount(len(sold) - len(quantities)))), RowCount(len(sold)))
    if amount.field != "tax" and (products := [item.product for item in state.items if item.product]):
        yield Sum(tuple(state.make_ratio(index, base, HUNDRED) for base in products))
    for column in range(2):
        yield Sum(tuple(item.extras[column] for item in state.items if len(item.extras) > column))


def propose_adjustments(state: InferenceState, index: int) -> Iterator[Formula | None]:
    """Propose a ratio for shipping, a discount or the like, and then None (independent) unless it has a rate."""
    if state.is_adjustment(index):
        rate = state.amounts[index].rate
        percent = (rate or _WITHHOLDING_RATE).copy_sign(state.values[index])
        yield from (state.make_ratio(index, base, percent) for base in state.list_bases(index))
        yield from [] if rate else [None]


def _is_single_tax(state: InferenceState, index: int) -> bool:
    """False for the sum of two other taxes, which must wait for them even if it also matches some ratio."""
    amount = state.amounts[index]
    others = {other.value for other in state.amounts if other.field == "tax" and other.page == amount.page}
    others -= {0, state.values[index]}
    return amount.field == "tax" and all(state.values[index] - other not in others - {other} for other in others)


def propose_taxes(state: InferenceState, index: int) -> Iterator[Formula]:
    if state.amounts[index].field == "tax":
        yield from map(Sum, list_subsets(state.find_resolved(index, "tax")[:4], 2))
    if _is_single_tax(state, index):
        for rate, base, included in product(state.rank_rates(index), state.list_bases(index), state.rank_tax_modes()):
            yield state.make_tax(index, base, rate, included)


def propose_split_taxes(state: InferenceState, index: int) -> Iterator[Formula]:
    """Propose a tax that is rounded per row, or per rate with only the sum printed."""
    if not _is_single_tax(state, index):
        return
    rates, groups = state.rank_rates(index)[:3], state.find_nearby_groups(index)
    splits = [[(row, rate) for row in group.plus] for rate in rates for group in groups]
    splits += [list(zip(pair, order, strict=True)) for pair in pairwise(groups[1:]) for order in permutations(rates, 2)]
    for rounding, included, split in product(ROUNDINGS[:3], state.rank_tax_modes(), splits):
        taxes = (state.make_tax(index, base, rate, included) for base, rate in split)
        yield Sum(tuple(tax._replace(roundings=(rounding,)) for tax in taxes))


def propose_sums(state: InferenceState, index: int) -> Iterator[Formula]:
    """Propose the conventional totals, the longest first, and then any sum of a few terms."""
    field = state.amounts[index].field
    if field == "total":
        yield from reversed(state.list_totals(index, min_tax_count=1))
    if field == "amount":  # such as a carried balance: the previous bill minus the payment
        yield from state.add_adjustments(index, [Sum(())])
    max_terms, subtractable = _SUM_LIMITS.get(field, (4, FIELD_ORDER))
    pool: list[list[tuple[Formula, Decimal]]] = []
    for other in state.find_resolved(index, *FIELD_ORDER):
        signs = (1, -1) if state.amounts[other].field in subtractable else (1,)
        pool.append([(other, sign * state.values[other]) for sign in signs])
    pool.extend([(group, state.get_value(group))] for group in state.find_nearby_groups(index)[:3])
    for size in range(2, max_terms + 1):
        for terms in (terms for chosen in combinations(pool, size) for terms in product(*chosen)):
            if sum(value for _, value in terms) == state.values[index]:
                plus = tuple(term for term, value in terms if value == state.get_value(term))
                yield Sum(plus, tuple(term for term, value in terms if value != state.get_value(term)))


def propose_ratios(state: InferenceState, index: int) -> Iterator[Formula]:
    field = state.amounts[index].field
    for rate, base in product(state.rank_rates(index), state.list_bases(index)) if field != "tax" else ():
        for numerator, denominator in list_ratios(rate)[0 if field == "amount" else 2 :]:
            yield state.make_ratio(index, base, numerator.copy_sign(state.values[index]), denominator)


def propose_equal_amounts(state: InferenceState, index: int) -> Iterator[Formula]:
    if state.amounts[index].field != "tax" and state.amounts[index].cue != "count":
        for other in state.formulas:
            if abs(state.values[other]) == abs(state.values[index]) and state.amounts[other].field != "item_quantity":
                yield from (other, Sum((), (other,)))


def propose_unprinted_rates(state: InferenceState, index: int) -> Iterator[Formula]:
    """Propose integer percentages, then multiples of 1/4 and 1/8, as in US sales tax."""
    tax = state.values[index]
    if state.amounts[index].field == "tax" and not state.amounts[index].rate:
        modes = (1, False), (1, True), (4, False), (8, False)
        for (divisions, included), base in product(modes, state.list_bases(index)):
            net = state.get_value(base) - included * tax
            if net and 0 < (rate := round_decimal(tax * 100 * divisions / net, 0) / divisions) <= _MAX_RATE:
                yield state.make_tax(index, base, rate, included)


STRATEGIES = (
    propose_copies,
    propose_item_sums,
    propose_adjustments,
    propose_taxes,
    propose_split_taxes,
    propose_sums,
    propose_ratios,
    propose_equal_amounts,
    propose_unprinted_rates,
)
