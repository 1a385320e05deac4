"""Selects the amounts of a page that go into its `record`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from ....engine.labels import InvoiceItem, InvoiceRecord, Tax
from .amounts import LineItem
from .dependency_graph import DependencyGraph
from .formulas import Ratio, Sum, walk_formula


class RecordMapping:
    def __init__(self, graph: DependencyGraph, page: int) -> None:
        """Select the largest subtotal that differs from the total, and the last total that is not a balance due."""
        amounts = graph.amounts
        subtotals, taxes, totals = (
            [index for index, amount in enumerate(amounts) if (amount.field, amount.page) == (field, page)]
            for field in ("subtotal", "tax", "total")
        )
        self.items, self.taxes = _select_items(graph, page), _select_taxes(graph, taxes)
        self.total = max(totals, key=lambda i: (bool(amounts[i].value), not amounts[i].is_balance, i), default=None)
        total = None if self.total is None else amounts[self.total].value
        self.subtotal = max(subtotals, key=lambda i: (amounts[i].value != total, abs(amounts[i].value)), default=None)

    def build_record(
        self, values: Sequence[Decimal], texts: Mapping[int, str], issuer: str | None, recipient: str | None
    ) -> InvoiceRecord:
        """`values` are a variant's amounts, and `texts` its text by segment index."""

        def get_number(index: int | None) -> float | None:
            return None if index is None else float(values[index]) if values[index] % 1 else int(values[index])

        def build_item(item: LineItem) -> InvoiceItem:
            description = None if item.description is None else texts[item.description]
            return InvoiceItem(description, get_number(item.quantity), get_number(item.price), get_number(item.amount))

        items = [build_item(item) for item in self.items]
        taxes = [Tax(None if rate is None else float(rate), get_number(index)) for index, rate in self.taxes]
        subtotal, total = get_number(self.subtotal), get_number(self.total)
        return InvoiceRecord(issuer, recipient, items or None, subtotal, taxes or None, total)


def _select_items(graph: DependencyGraph, page: int) -> list[LineItem]:
    """Return the items of `page`, except those in no sum, such as a levy included in the price above it."""
    summed = {part for formula in graph.formulas.values() if isinstance(formula, Sum) for part in walk_formula(formula)}
    any_summed = any(item.amount in summed for item in graph.items)
    return [item for item in graph.items if item.page == page and (item.amount in {*summed, None} or not any_summed)]


def _select_taxes(graph: DependencyGraph, taxes: list[int]) -> list[tuple[int, Decimal | None]]:
    """Return the amount index and rate of one tax per rate. A sum is included only if its terms are not on the page."""

    def find_origin(index: int) -> int:
        return find_origin(formula) if isinstance(formula := graph.formulas[index], int) else index

    by_origin, by_rate = {find_origin(index): index for index in taxes}, {}
    for first, index in by_origin.items():
        formula, amount = graph.formulas[first], graph.amounts[index]
        terms = formula.plus if isinstance(formula, Sum) else ()
        if terms and all(isinstance(term, int) and find_origin(term) in by_origin for term in terms):
            continue
        rates = {part.rate for part in walk_formula(first if formula is None else formula) if isinstance(part, Ratio)}
        rate = amount.rate if not rates else rates.pop() if len(rates) == 1 else None
        by_rate.setdefault((rate, amount.value), (index, rate))
    return list(by_rate.values())
