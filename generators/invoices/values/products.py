"""Generates item descriptions, and stock phrases for other free text."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from ....layouts.invoice.parties import FakeDataProvider
from ....layouts.invoice.vocabulary import Product, Trade, parse_products
from ....layouts.sampling import sample_bool, sample_choice
from .character_width import measure_width

_TAX_MARKS = re.compile(r"([※*★＊]?\s*).*?(\s*(?:[※*★＊]|[(（]軽[)）])?)", re.DOTALL)
_TRADE_CANDIDATES = 3


class ProductContext(NamedTuple):
    """What the rest of the source says about its item descriptions, which are identified by their text."""

    units: Mapping[str, str] = {}
    reduced: Collection[str] = ()  # taxed at the reduced rate, as food is
    subjects: Collection[str] = ()  # of the whole invoice
    shop: bool | None = None


class ProductSampler:
    """Samples the products of one trade: of a few random trades, the best match for the source's units and rates."""

    def __init__(self, provider: FakeDataProvider, context: ProductContext) -> None:
        def score_trade(trade: Trade) -> int:
            products = parse_products(trade)
            has_food = bool(context.reduced) and any(product.reduced for product in products)
            return len({product.unit for product in products} & set(context.units.values())) + has_food

        self._provider, self._context = provider, context
        self.trade = max((provider.sample_trade(context.shop) for _ in range(_TRADE_CANDIDATES)), key=score_trade)

    def sample_description(self, original: str, max_width: float, strict: bool) -> str:
        """With `strict`, match this trade and the row's unit. A reduced-rate mark is preserved, and selects food."""
        provider = self._provider
        trade = self.trade if strict or sample_bool(provider.rng, 0.7) else provider.sample_trade(self._context.shop)
        if original in self._context.subjects:
            return provider.expand_pattern(trade.subject)
        before, after = find_tax_marks(original) if provider.is_japanese else ("", "")
        products = list(parse_products(trade))
        if provider.is_japanese and (before or after or original in self._context.reduced):
            products = [product for product in products if product.reduced] or _list_food(provider.vocabulary.trades)
        elif self._context.reduced:
            products = [product for product in products if not product.reduced]
        matching = [product for product in products if strict and product.unit == self._context.units.get(original)]
        product = sample_choice(provider.rng, matching or products)
        text = unicodedata.normalize("NFKC", provider.expand_pattern(product.description))  # `match_style` sets widths
        for detail in () if product.reduced or trade.shop else provider.vocabulary.details:
            text += provider.expand_pattern(detail) if measure_width(text) + 8 < max_width else ""
        return before + text + after

    def sample_prose(self, original: str, max_width: float) -> str:
        provider = self._provider
        choices = (*provider.vocabulary.phrases, *provider.vocabulary.remarks, self.trade.subject)
        candidates = [provider.expand_pattern(sample_choice(provider.rng, choices)) for _ in range(5)]
        text = min(candidates, key=lambda phrase: abs(measure_width(phrase) - max_width))
        sentences = [phrase for phrase in choices if phrase[-1] in ".。"]
        while text[-1] in ".。" and measure_width(text) + 20 < max_width:
            text += " " * (not provider.is_japanese) + provider.expand_pattern(sample_choice(provider.rng, sentences))
        return text if original[-1] in ".。" else text.rstrip(".。")


def find_tax_marks(description: str) -> tuple[str, str]:
    """Return the reduced-rate marks before and after `description`."""
    match = _TAX_MARKS.fullmatch(description.strip())
    assert match  # every part is optional
    return match[1], match[2]


@cache
def _list_food(trades: tuple[Trade, ...]) -> list[Product]:
    return [product for trade in trades for product in parse_products(trade) if product.reduced]
