"""Precision, recall and F1 for each field of an invoice's record."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from msgspec import Struct

from .texts import normalise_text

ALL = "all"
_NUMBER = re.compile(r"[¥$€£]?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)[円%]?")


class FieldScore(Struct):
    """`precision`, `recall` and `f1` are percentages."""

    precision: float
    recall: float
    f1: float
    values: int  # count in the ground truth


def score_fields(pairs: list[tuple[Any, Any]]) -> dict[str, FieldScore]:
    """Score (expected, predicted) record pairs. A value matches if the truth has it under that name, in any row."""
    expected, actual, matches = Counter[str](), Counter[str](), Counter[str]()
    for pair in pairs:
        truth, prediction = (Counter(_flatten_record(record)) for record in pair)
        for counts, values in ((expected, truth), (actual, prediction), (matches, truth & prediction)):
            counts.update(name for name, _ in values.elements())
    scores = {ALL: _compute_score(expected.total(), actual.total(), matches.total())}
    for name in sorted(expected | actual):
        scores.setdefault(name, _compute_score(expected[name], actual[name], matches[name]))
    return scores


def _flatten_record(value: Any, name: str = "") -> Iterator[tuple[str, str | Decimal]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flatten_record(part, f"{name}.{key}".lstrip("."))
    elif isinstance(value, list):
        for part in value:
            yield from _flatten_record(part, name)
    elif value is not None and (text := normalise_text(str(value))):
        number = _NUMBER.fullmatch(text)
        yield name, Decimal(number[1].replace(",", "")) if number else text


def _compute_score(expected: int, actual: int, matches: int) -> FieldScore:
    precision, recall = 100 * matches / max(actual, 1), 100 * matches / max(expected, 1)
    return FieldScore(precision, recall, 200 * matches / max(expected + actual, 1), expected)
