"""Matching of the user's JSON record to the segments of a source, and filling it with a variant's values."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from ...errors import KumihanError
from .arithmetic.amounts import Amount
from .extraction.token_grid import Token
from .extraction.vocabulary import fold_text, make_key
from .values.dates import ParsedDate, parse_date
from .values.numbers import ParsedNumber, parse_number

_MAX_DEPTH = 40
_MIN_SIMILARITY = 85
_ONE_WORD = r"[A-Za-z\d][-./@_]?[A-Za-z\d]"
# Fields that a key suggests, to choose among segments with equal values. None stands for a printed rate.
_HINTS = {
    "percent|rate$|discount|税率": (None,),
    "qty|quantity|数量": ("item_quantity",),
    "due|期限": ("due_date",),
    "untaxed|subtotal|net|小計": ("subtotal", "item_amount"),
    "tax|vat|税": ("tax",),
    "price|unit|単価": ("item_unit_price",),
    "total|amount|金額|合計": ("total", "item_amount"),
    "date|日": ("issue_date",),
}


class Span(NamedTuple):
    segment: int
    start: int
    stop: int


class TextLeaf(NamedTuple):
    parts: tuple[Span | str, ...]  # a string is form text or a separator
    is_number: bool


class AmountLeaf(NamedTuple):
    amount_index: int
    original: ParsedNumber | type[int] | type[float]
    sign: int


class DateLeaf(NamedTuple):
    segment: int
    original: ParsedDate


class RecordMatcher:
    """Builds `plan`, the record with a leaf for each value, and `breaks`, the offsets at which to split segments."""

    def __init__(
        self,
        record: Any,
        tokens: list[Token],
        amounts: Sequence[Amount],
        dates: Mapping[int, ParsedDate],
        atomic: set[int],
    ) -> None:
        """`atomic` has the indexes of segments that are never split, such as dates and amounts."""
        self._tokens, self._amounts, self._dates, self._atomic = tokens, amounts, dates, atomic
        self._positions = [
            (index, i) for index, token in enumerate(tokens) for i, char in enumerate(token.text) if char.isalnum()
        ]
        self._text = "".join(fold_text(tokens[index].text[i]) for index, i in self._positions)
        self._keys = {i: make_key(token.text) for i, token in enumerate(tokens) if token.field and i not in atomic}
        self._used: set[Any] = set()
        self.breaks: dict[str, set[int]] = defaultdict(set)
        self.missing: list[str] = []
        self.plan = self._match_node(record, (), None)

    def _match_node(self, node: Any, path: tuple[str, ...], row: int | None) -> Any:
        if len(path) > _MAX_DEPTH:
            raise KumihanError(f"the record is nested more than {_MAX_DEPTH} levels deep")
        if isinstance(node, list):
            return [self._match_node(value, (*path, str(index)), row) for index, value in enumerate(node)]
        if isinstance(node, dict):
            return self._match_object(node, path, row)
        if node is None or isinstance(node, bool) or node == "":
            return node
        key = "".join(path[-1:]).lower()
        hint = next((fields for pattern, fields in _HINTS.items() if re.search(pattern, key)), ())
        is_code = isinstance(node, str) and make_key(node) in self._keys.values()
        parsers = () if is_code else (self._match_date, self._match_amount)
        for match_value in (*parsers, self._match_text):
            if (leaf := match_value(node, hint, row)) is not None:
                return leaf
        self.missing.append(".".join(path))
        return None

    def _match_object(self, node: dict[str, Any], path: tuple[str, ...], row: int | None) -> dict[Any, Any]:
        """Match an object. Within a list it may be a table row, which its description identifies."""
        texts = sorted((value for value in node.values() if isinstance(value, str)), key=len, reverse=True)
        matches = (span.segment for text in texts for span in self._find_text(text, None))
        descriptions = (segment for segment in matches if self._tokens[segment].field == "item_description")
        anchor = next(descriptions, None) if len(path) > 1 and path[-1].isdigit() else None
        row = row if anchor is None else self._tokens[anchor].row
        keys = {key: self._match_key(key) for key in node}
        names = {key: key if keys[key] == key else "*" for key in node}  # a path must not expose a source value
        plan = {keys[key]: self._match_node(node[key], (*path, names[key]), row) for key in node}
        self._used |= {anchor} - {None}
        return plan

    def _match_key(self, key: str) -> TextLeaf | str:
        """Match a key that is itself a source value. Free text must match exactly: `freight` is not `Freight`."""
        for index, token in enumerate(self._tokens):
            is_free = token.field in ("text", "item_description")
            is_equal = token.text == key if is_free else make_key(token.text) == make_key(key)
            if token.field and len(key) > 2 and is_equal:
                return TextLeaf((self._get_full_span(index),), is_number=False)
        return key

    def _select_best(self, indexes: Sequence[int], hint: Sequence[str | None], row: int | None) -> int | None:
        """Choose among `indexes` with equal values, preferring `row`, then the `hint` fields, then unused ones."""

        def rank_candidate(index: int) -> tuple[int, bool, int, bool, bool]:
            field, distance = self._tokens[index].field, 0 if row is None else abs(self._tokens[index].row - row)
            return max(distance, 1), field not in hint, distance, index in self._used, field not in hint[:1]

        best = min(indexes, key=rank_candidate, default=None)
        self._used |= {best} - {None}
        return best

    def _match_date(self, value: Any, hint: Sequence[str | None], row: int | None) -> DateLeaf | None:
        for day_first in (None, True, False) if isinstance(value, str) else ():
            if original := parse_date(value, day_first):
                indexes = [index for index, parsed in self._dates.items() if parsed.date == original.date]
                if (segment := self._select_best(indexes, hint, row)) is not None:
                    return DateLeaf(segment, original)
        return None

    def _match_amount(self, value: Any, hint: Sequence[str | None], row: int | None) -> Any:
        original = parse_number(value) if isinstance(value, str) else type(value)
        if original is None:
            return None
        number = original.value if isinstance(original, ParsedNumber) else Decimal(str(value))
        matches = (index for index, amount in enumerate(self._amounts) if abs(amount.number.value) == abs(number))
        amounts = {self._amounts[index].segment_index: index for index in matches}
        rates = (index for index, token in enumerate(self._tokens) if token.kind == "rate")
        rates = [index for index in rates if self._tokens[index].percent in (number, number * 100)]
        if (segment := self._select_best([*amounts, *rates], hint, row)) is None:
            return None
        if (index := amounts.get(segment)) is None:
            return value  # a printed rate, which variants keep
        return AmountLeaf(index, original, 1 if self._amounts[index].number.value == number else -1)

    def _match_text(self, value: Any, hint: Sequence[str | None], row: int | None) -> Any:
        text = str(value)
        if not make_key(text):
            return value if any(text in token.text for token in self._tokens) else None
        lines = [self._find_text(line, row) for line in text.splitlines() if make_key(line)]
        if not all(lines):
            return None
        parts: list[Span | str] = []
        for spans in lines:
            for span in spans:
                token = self._tokens[span.segment]
                parts += [span if token.field else token.text[span.start : span.stop], " "]
                if token.field and self._is_partial(span):
                    self.breaks[token.text] |= {span.start, span.stop}
            parts[-1] = "\n"
        has_spans = any(isinstance(part, Span) for part in parts)
        return TextLeaf(tuple(parts[:-1]), not isinstance(value, str)) if has_spans else value

    def _get_full_span(self, segment: int) -> Span:
        return Span(segment, 0, len(self._tokens[segment].text))

    def _is_partial(self, span: Span) -> bool:
        return span != self._get_full_span(span.segment)

    def _find_text(self, text: str, row: int | None) -> list[Span]:
        """Search for the letters and digits of `text`. Prefer whole segments near `row`; else allow a fuzzy match."""
        key = "".join(filter(str.isalnum, fold_text(text)))
        starts = [match.start() for match in re.finditer(f"(?={re.escape(key)})", self._text)] if key else []

        def rank_match(spans: list[Span]) -> tuple[int, bool, int, bool]:
            first = self._tokens[spans[0].segment]
            distance = 0 if row is None else abs(first.row - row) // 3
            has_partial = any(map(self._is_partial, spans))
            return distance, has_partial, len(spans) + (first.field == "text"), spans[0].segment in self._used

        matches = filter(None, (self._to_spans(start, start + len(key)) for start in starts))
        if best := min(matches, key=rank_match, default=None):
            return best
        similarity, closest = max(((fuzz.ratio(key, other), i) for i, other in self._keys.items()), default=(0, 0))
        return [self._get_full_span(closest)] if similarity >= _MIN_SIMILARITY else []

    def _to_spans(self, start: int, stop: int) -> list[Span]:
        """Return the spans of a match, or [] if it starts or ends inside a word."""
        (first, left), (last, right) = self._positions[start], self._positions[stop - 1]
        head, tail = self._tokens[first].text[: left + 1], self._tokens[last].text[right:]
        if re.search(_ONE_WORD + "$", head) or re.match(_ONE_WORD, tail):
            return []
        spans = [self._get_full_span(index) for index in range(first, last + 1)]
        more_before, more_after = make_key(head[:-1]), make_key(tail[1:])
        if more_before or (first == last and more_after):
            spans[0] = spans[0]._replace(start=left)
        if more_after or (first == last and more_before):
            spans[-1] = spans[-1]._replace(stop=right + 1)
        return [] if any(self._is_partial(span) and span.segment in self._atomic for span in spans) else spans


def fill_record(
    plan: Any, get_text: Callable[[Span], str], amounts: Sequence[Decimal], dates: Mapping[int, datetime.date]
) -> Any:
    fill_node = partial(fill_record, get_text=get_text, amounts=amounts, dates=dates)
    match plan:
        case dict():
            return {fill_node(key): fill_node(value) for key, value in plan.items()}
        case TextLeaf(parts, is_number):
            text = "".join(part if isinstance(part, str) else get_text(part) for part in parts)
            return int(text) if is_number and text.isdecimal() else text
        case AmountLeaf(amount, original, sign):
            value = amounts[amount] * sign
            if isinstance(original, ParsedNumber):
                return original.format_value(value)
            return original(value) if value == int(value) else float(value)
        case DateLeaf(segment, original):
            return original.format_value(dates[segment])
        case list():
            return list(map(fill_node, plan))
        case _:
            return plan
