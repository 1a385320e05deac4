"""The parsed values of a source, and the sampling of each variant's replacements."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from numpy.random import Generator

from ...engine.labels import InvoiceRecord
from ...layouts.invoice.fields import FieldName
from ..datasets.batches import RejectedUnitError
from .arithmetic.dependency_graph import DependencyGraph
from .arithmetic.record_mapping import RecordMapping
from .date_shift import DateShifter
from .descriptions import find_discounts, infer_product_context, infer_tax_marks
from .extraction.patterns import match_field
from .extraction.pipeline import build_grid
from .extraction.token_grid import Token, TokenGrid
from .extraction.vocabulary import detect_language
from .replacements import Phrase, Replacer, join_phrases
from .source_page import MarkNames, SourcePage
from .user_record import RecordMatcher, fill_record
from .values.products import find_tax_marks
from .values.user_values import UserValues
from .values.value_generator import ValueGenerator

type FitPredicate = Callable[[int, int, str], bool]  # (page index, segment index, text) -> whether the text fits

_MAX_ATTEMPTS = 40
# Name patterns of a company and of people, for marks that need a name which the page does not print.
_JAPANESE_NAMES = ("株式会社見本商事", "見本 太郎", "甲野", "乙野")
_LATIN_NAMES = ("Sample Trading Ltd", "Sample Person")


class Variant(NamedTuple):
    pages: list[dict[int, str]]  # new text by segment index, for each page
    records: list[InvoiceRecord]
    names: MarkNames
    user_record: Any


class SecretOffsets(NamedTuple):
    """Derived from the source's digest, so that averaging many variants does not reveal its dates and amounts."""

    months: int
    scale: float


class Contents:
    """The values of a source, with segments indexed across all pages. It holds original text, so is never stored."""

    def __init__(self, pages: Sequence[SourcePage], record: Any = None) -> None:
        """Parse `pages`, whose fields are assigned. An unparseable date or amount is replaced as ordinary text."""
        grid = build_grid(pages)
        tokens = list(grid)
        indexes = {id(segment): index for page in pages for index, segment in enumerate(page.segments)}
        self.locations = [(token.page, indexes[id(token.segment)]) for token in tokens]  # page, index within it
        self.fields = [token.field for token in tokens]
        self.language = detect_language(token.text for token in tokens)
        self.graph = graph = DependencyGraph(grid, self.language)
        self.record_mappings = [RecordMapping(graph, page) for page in range(len(pages))]
        dates = {index: token.text for index, token in enumerate(tokens) if (token.field or "").endswith("date")}
        uses_dollars = not any(sign in token.text for token in tokens for sign in "€£")
        self.date_shifter = DateShifter(dates, self.language, uses_dollars)
        self.fixed = find_discounts(graph, tokens, self.language)  # these must stay consistent with their amounts
        marks = infer_tax_marks(graph, tokens) if self.language == "ja" else {}
        self.tax_marks = {index: pair for index, pair in marks.items() if index not in self.fixed}
        self.products = infer_product_context(grid, graph, list(marks))
        computed = {*self.fixed, *self.date_shifter.dates, *(amount.segment_index for amount in graph.amounts)}
        matcher = RecordMatcher(record, tokens, graph.amounts, self.date_shifter.dates, computed)
        self.plan, self.not_found = matcher.plan, matcher.missing  # paths of values that are not on the page
        values = {
            index: Phrase(_resolve_field(grid, token), token.text)
            for index, token in enumerate(tokens)
            if token.field and index not in computed
        }
        self.replacer = Replacer(values, matcher.breaks)

    def sample_variant(
        self,
        rng: Generator,
        offsets: SecretOffsets,
        can_fit: FitPredicate,
        user_values: UserValues | None = None,
        model_values: Mapping[Phrase, str] | None = None,
    ) -> Variant:
        def can_fit_segment(index: int, text: str) -> bool:
            return can_fit(*self.locations[index], text)

        amounts, texts = self._sample_amounts(rng, offsets.scale, can_fit_segment)
        dates = self.date_shifter.sample_dates(rng, offsets.months)
        texts |= self.fixed
        texts |= {index: self.date_shifter.dates[index].format_value(date) for index, date in dates.items()}
        replacer = self.replacer
        sampler = ValueGenerator(rng, self.language, user_values, replacer.originals, replacer.detector, self.products)
        new = replacer.sample_values(sampler, model_values or {}, can_fit_segment)
        replaced = {index: join_phrases(phrases, new) for index, phrases in replacer.segments.items()}
        user_texts = {value for values in (user_values or {}).values() for value in values}
        if any(replacer.detector.has_exact_leak(text) for text in replaced.values() if text not in user_texts):
            raise RejectedUnitError("a new value repeated an original")
        texts |= replaced
        for index, pair in self.tax_marks.items():
            if not any(find_tax_marks(texts[index])):
                texts[index] = texts[index].join(pair)
        pages: list[dict[int, str]] = [{} for _ in self.record_mappings]
        for index, text in texts.items():
            page, index_in_page = self.locations[index]
            pages[page][index_in_page] = text

        def get_longest(field: str, page: int | None = None) -> str | None:
            indexes = (index for index in sorted(texts) if page in (None, self.locations[index][0]))
            return max((texts[index] for index in indexes if self.fields[index] == field), key=len, default=None)

        company, person_name, *others = _JAPANESE_NAMES if self.language == "ja" else _LATIN_NAMES
        issuer = get_longest("issuer") or sampler.replace_value("issuer", company)
        person = get_longest("person") or sampler.replace_value("person", person_name)
        staff = tuple(sampler.replace_value("person", other) for other in others)
        records = [
            mapping.build_record(amounts, texts, get_longest("issuer", page), get_longest("recipient", page))
            for page, mapping in enumerate(self.record_mappings)
        ]
        user_record = fill_record(self.plan, partial(replacer.get_span_text, texts, new), amounts, dates)
        return Variant(pages, records, MarkNames(issuer, person, staff), user_record)

    def _sample_amounts(
        self, rng: Generator, scale: float, can_fit: Callable[[int, str], bool]
    ) -> tuple[list[Decimal], dict[int, str]]:
        """Sample amounts at decreasing scales until all fit. If none does, return the last valid sample."""
        result = None
        for attempt in range(_MAX_ATTEMPTS):
            values = self.graph.sample_values(rng, scale * 0.9 ** (attempt % 10))
            if self.graph.is_valid(values):
                pairs = list(zip(self.graph.amounts, values, strict=True))
                texts = {amount.segment_index: amount.format_value(value) for amount, value in pairs}
                result = values, texts
                lengths = {amount.segment_index: len(amount.number.text) for amount, _ in pairs}
                if all(len(text) <= lengths[index] or can_fit(index, text) for index, text in texts.items()):
                    break
        if result is None:
            raise RejectedUnitError("no new amounts were found that keep the sums")
        return result


def _resolve_field(grid: TokenGrid, token: Token) -> FieldName | None:
    """Return the field to generate: `person` for a party that is a person, `item_description` for a subject."""
    if token.field == "text" and grid.find_cue(token, {"subject"}):
        return "item_description"
    addressed = any(other.text.strip() in ("様", "殿") for other in grid.list_after(token)[:1])
    is_person = match_field(token.text) == "person" or (addressed and match_field(token.text) is None)
    return "person" if token.field in ("issuer", "recipient") and is_person else token.field
