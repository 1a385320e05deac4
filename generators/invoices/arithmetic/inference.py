"""Resolves each amount of a source to the simplest formula over the amounts that are already resolved."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import product

from rapidfuzz.distance import Levenshtein

from . import candidates
from .amounts import Amount, LineItem
from .formulas import CashTendered, Formula, Product, Sum, walk_formula
from .inference_state import CASH_CUES, HUNDRED, InferenceState

type Step = tuple[int, Formula | None]
type Strategy = Callable[[InferenceState, int], Iterable[Formula | None]]

_WINDOW_SIZE = 24  # amounts considered at once, which bounds the run time on a long statement
_MAX_SUMMARY_ROWS = 3  # in a longer table, a row equals a sum of later amounts only by coincidence
_CASH_STEP_RANGE = Decimal(10), Decimal(1000)  # the range of the step to which tendered cash is rounded up


def infer_formulas(
    amounts: Sequence[Amount], items: Sequence[LineItem], rates: Sequence[Decimal]
) -> dict[int, Formula | None]:
    """Return each amount's formula by index, in evaluation order. None marks an independent amount."""
    state = InferenceState(amounts, items, rates)
    for item in items:
        _resolve_item(state, item)
    state.formulas |= {i: Sum(()) for i, value in enumerate(state.values) if not value and i not in state.formulas}
    while pending := [index for index in range(len(amounts)) if index not in state.formulas]:
        ready = [index for index in pending if amounts[index].cue not in CASH_CUES][:_WINDOW_SIZE]
        ready.sort(key=lambda index: candidates.FIELD_ORDER.index(amounts[index].field))
        step = _match_formula(state, ready, candidates.STRATEGIES)
        index, formula = step or (_force_formula(state, ready, pending) if ready else _resolve_cash(state, pending))
        state.formulas[index] = _resolve_breakdown(state, index) if formula is None else formula
    return state.formulas


def _match_formula(state: InferenceState, indices: list[int], strategies: Sequence[Strategy]) -> Step | None:
    for strategy, index in product(strategies, indices):
        for formula in state.filter_matching(index, strategy(state, index)):
            return index, formula
    return None


def _resolve_item(state: InferenceState, item: LineItem) -> None:
    formulas = state.formulas
    formulas |= dict.fromkeys(index for index in (item.quantity, item.price) if index is not None)
    if (index := item.amount) is not None:
        proposed: Iterable[Formula] = ()
        if (base := item.product or item.price) is not None:
            proposed = candidates.propose_item_amounts(state, index, base, item)
        elif state.values[index] < 0:
            proposed = candidates.propose_item_discounts(state, index, item)
        formula = next(state.filter_matching(index, proposed), None)
        if formula is None and not state.values[index]:  # free of charge
            formula = Sum(())
        elif formula is None and isinstance(base, Product) and state.get_value(base):  # OCR misread one of the three
            formula = state.make_ratio(index, base, HUNDRED.copy_sign(state.values[index] * state.get_value(base)))
        formulas |= {other: None for other in item.extras if formula is not None and other in walk_formula(formula)}
        may_be_summary = formula is None and len(state.items) <= _MAX_SUMMARY_ROWS
        formulas[index] = _resolve_breakdown(state, index) if may_be_summary else formula
    for other in item.extras:
        if other not in formulas:
            proposed = candidates.propose_item_extras(state, other, item)
            formulas[other] = next(state.filter_matching(other, proposed), None)


def _resolve_breakdown(state: InferenceState, index: int) -> Formula | None:
    """Return the sum of the amount's breakdown, marking its terms independent, or None if it has no breakdown."""
    run = () if state.is_adjustment(index) else state.find_breakdown(index)
    state.formulas |= {part: None for part in run if part not in state.formulas}
    return Sum(run) if run else None


def _force_formula(state: InferenceState, ready: list[int], pending: list[int]) -> Step:
    """Pick one of `ready`, which no formula matches, and give it the closest formula for its field, if any.

    Such an amount is either independent or misread.
    """

    def get_priority(index: int) -> int:
        field = state.amounts[index].field
        if field == "amount":
            return 2 if any(other > index and state.amounts[other].field == "total" for other in pending) else 5
        return {"subtotal": 0, "taxable_amount": 1, "tax": 3 if state.list_bases(index) else 6, "total": 4}[field]

    index = min(ready, key=get_priority)
    amount, printed = state.amounts[index], state.values[index]
    formulas: list[Formula] = []
    if amount.field == "tax":
        bases, taxes = state.list_bases(index), state.find_resolved(index, "tax")
        choices = product([amount.rate] if amount.rate else state.rates, bases, state.rank_tax_modes())
        formulas = [state.make_tax(index, base, rate, included) for rate, base, included in choices]
        if not formulas and bases and (base_value := state.get_value(bases[0])):
            formulas = [state.make_ratio(index, bases[0], printed, base_value)]
        formulas += [Sum(tuple(taxes))] if len(taxes) > 1 else []
    elif amount.field == "total":
        totals = state.find_resolved(index, "total")
        formulas = state.list_totals(index, min_tax_count=0) + state.add_adjustments(index, totals)
    elif amount.field != "amount":
        subtotals = state.find_resolved(index, "subtotal")
        formulas = state.add_adjustments(index, [*state.find_nearby_groups(index), *subtotals])
    return index, _select_nearest(state, formulas, printed)


def _resolve_cash(state: InferenceState, pending: list[int]) -> Step:
    """Resolve the cash tendered, then the change. They come last, as round amounts are often equal by coincidence."""
    index = min(pending, key=lambda index: state.amounts[index].cue == "change")
    printed = state.values[index]
    totals = [*state.find_resolved(index, "total"), *state.find_resolved(index, "subtotal"), *state.groups[:1]]
    if state.amounts[index].cue == "change":
        tendered = [other for other in state.formulas if state.amounts[other].cue == "tendered"]
        pairs = product(tendered, totals + state.find_resolved(index, "amount"))
        changes = [Sum((cash,), (due,)) for cash, due in pairs if due != cash]
        return index, _select_nearest(state, changes, printed)
    has_change = any(state.amounts[other].cue == "change" for other in pending)
    strategies = candidates.propose_copies, candidates.propose_item_sums, candidates.propose_sums
    if not has_change and (match := _match_formula(state, [index], strategies)):
        return match
    step = sorted((*_CASH_STEP_RANGE, Decimal(1).scaleb(int(printed.normalize().as_tuple().exponent))))[1]
    payments = (CashTendered(due, step) for due in totals if has_change or state.get_value(due) < printed)
    return index, next(payments, None)


def _select_nearest(state: InferenceState, formulas: Sequence[Formula], printed: Decimal) -> Formula | None:
    """Return the formula closest to `printed` and of the same sign. A one-digit difference ranks first."""

    def measure_distance(formula: Formula) -> tuple[bool, Decimal]:
        value = state.get_value(formula)
        return Levenshtein.distance(f"{value:.2f}", f"{printed:.2f}") > 1, abs(value - printed)

    same_sign = (formula for formula in formulas if state.get_value(formula) * printed > 0)
    return min(same_sign, key=measure_distance, default=None)
