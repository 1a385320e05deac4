"""Constraints on item descriptions, inferred from a source's arithmetic and labels."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from .arithmetic.dependency_graph import DependencyGraph
from .arithmetic.formulas import Formula, Ratio, Sum, walk_formula
from .extraction.patterns import LEGEND
from .extraction.token_grid import Token, TokenGrid
from .extraction.vocabulary import UNITS, fold_text, is_form_text, match_cue
from .values.products import ProductContext, find_tax_marks

_DISCOUNT_TEXTS = {"ja": "値引き", "de": "Rabatt", "nl": "Korting", "fr": "Remise", "es": "Descuento", "it": "Sconto"}
_REDUCED_RATE = Decimal(8)  # percent


def find_discounts(graph: DependencyGraph, tokens: Sequence[Token], language: str) -> dict[int, str]:
    """Return a description for each discount row: the original if it is form text, or else a standard term."""
    descriptions = {}
    for item in graph.items:
        if item.description is not None:
            text = tokens[item.description].text
            if match_cue(text) == "discount" and is_form_text(re.sub(r"\d\d? ?[%％]", "", text)):
                descriptions[item.description] = text
            elif item.amount is not None and graph.amounts[item.amount].number.value < 0:
                descriptions[item.description] = _DISCOUNT_TEXTS.get(language, "Discount")
    return descriptions


def infer_tax_marks(graph: DependencyGraph, tokens: Sequence[Token]) -> dict[int, tuple[str, str]]:
    """Return the reduced-rate prefix and suffix of each description. Tax at 8% implies a ※ that OCR missed."""
    described = {item.description: item for item in graph.items if item.description is not None}
    marks = {index: pair for index in described if any(pair := find_tax_marks(tokens[index].text))}
    legends = (("", match[1]) for token in tokens if (match := LEGEND.match(token.text)) and match[1])
    if default := next(iter(marks.values()), None) or next(legends, None):
        parts = (part for formula in graph.formulas.values() if formula is not None for part in walk_formula(formula))
        bases = (part.base for part in parts if isinstance(part, Ratio) and part.rate == _REDUCED_RATE)
        taxed = {index for base in bases for index in _iter_row_amounts(graph, base)}
        marks |= {index: default for index, item in described.items() if item.amount in taxed and not item.marks}
    return marks


def _iter_row_amounts(graph: DependencyGraph, formula: Formula | None) -> Iterator[int]:
    """Yield the indexes of the item amounts that `formula` sums."""
    if isinstance(formula, Sum):
        yield from (index for term in formula.plus for index in _iter_row_amounts(graph, term))
    elif isinstance(formula, int):
        is_row = graph.amounts[formula].field == "item_amount"
        yield from [formula] if is_row else _iter_row_amounts(graph, graph.formulas[formula])


def infer_product_context(grid: TokenGrid, graph: DependencyGraph, reduced: Sequence[int]) -> ProductContext:
    """Collect units and subjects. A cash payment implies retail, and a named recipient a business sale."""
    tokens, units = list(grid), {}
    for item in graph.items:
        if item.description is not None and item.quantity is not None:
            quantity = tokens[graph.amounts[item.quantity].segment_index]
            after = (fold_text(token.text) for token in grid.list_after(quantity) if token.is_static)
            units[tokens[item.description].text] = next((text for text in after if text in UNITS), "")
    takes_cash = any(amount.cue in ("tendered", "change") for amount in graph.amounts)
    return ProductContext(
        units,
        {tokens[index].text for index in reduced},
        {token.text for token in tokens if token.field == "text" and grid.find_cue(token, {"subject"})},
        True if takes_cash else False if any(token.field == "recipient" for token in tokens) else None,
    )
