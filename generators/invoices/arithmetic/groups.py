"""Finds the sets of line items that a source may sum: all items, one tax rate, a section or a page."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations, islice

from .amounts import Amount, LineItem

Group = tuple[int, ...]  # amount indices
_MAX_SUBSETS = 20_000


def find_item_groups(items: Sequence[LineItem], amounts: Sequence[Amount], rates: Sequence[Decimal]) -> list[Group]:
    """Return the group of all items, the groups by mark, rate and page, and those that a printed amount confirms."""
    priced = {item.amount: item for item in items if item.amount is not None}
    all_items = tuple(priced)
    if not all_items:
        return []
    sums = [amount for amount in amounts if not amount.field.startswith("item") and amount.value]
    printed = {amount.value for amount in sums if amount.field != "tax"}
    taxes = [amount for amount in sums if amount.field == "tax"]

    def sum_group(group: Group) -> Decimal:
        return sum((amounts[index].value for index in group), Decimal(0))

    def is_printed(group: Group) -> bool:
        value = sum_group(group)
        expected = (value * rate / denominator for rate in rates for denominator in (100, 100 + rate))
        errors = (abs(candidate - tax.value) * 10**tax.number.decimals for candidate in expected for tax in taxes)
        return value in printed or any(error < 1 for error in errors)

    def is_printed_split(group: Group) -> bool:
        return is_printed(group) and is_printed(get_complement(group))

    def get_complement(group: Group) -> Group:
        return tuple(index for index in all_items if index not in group)

    marked = list(dict.fromkeys(_group_by_marks(priced)))
    groups = [all_items, *(side for group in marked for side in (group, get_complement(group)) if side)]
    has_several_taxes = len(rates) > 1 and len({tax.value for tax in taxes}) > 1
    if has_several_taxes and not any(is_printed_split(group) for group in marked if get_complement(group)):
        # OCR missed the reduced-rate marks, so take the smallest subset that matches.
        subsets = chain.from_iterable(combinations(all_items, size) for size in range(1, len(all_items) // 2 + 1))
        if subset := next(filter(is_printed_split, islice(subsets, _MAX_SUBSETS)), None):
            groups[1:1] = subset, get_complement(subset)
    subtotals = {amount.value for amount in sums if amount.field in ("subtotal", "taxable_amount")}
    for value in sorted(subtotals - set(map(sum_group, groups))):
        runs = (all_items[start:stop] for start in range(len(all_items)) for stop in range(len(all_items), start, -1))
        complements = map(get_complement, islice(chain(combinations(all_items, 1), combinations(all_items, 2)), 2000))
        groups += islice((group for group in chain(runs, complements) if group and sum_group(group) == value), 1)
    return list(dict.fromkeys(groups))


def _group_by_marks(items: dict[int, LineItem]) -> Iterator[Group]:
    keys: tuple[Callable[[LineItem], object], ...] = (
        lambda item: (item.percents[-1:], item.marks),
        lambda item: item.percents[-1:],
        lambda item: item.page,
    )
    for key in keys:
        for kind in dict.fromkeys(map(key, items.values())):
            yield tuple(index for index, item in items.items() if key(item) == kind)
