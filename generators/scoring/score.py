"""`kumihan.score`: text metrics for transcriptions, and field metrics for invoice records."""

import re
from collections import Counter, defaultdict
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from ...errors import KumihanError
from .loader import GroundTruth, ScoreInput, read_predictions, read_truths
from .records import FieldScore, score_fields
from .texts import TextScore, compute_text_score, count_confusions, count_errors, normalise_text, trim_repetition

_MAX_CONFUSIONS = 30
_FENCE = re.compile(r"^\s*```(?:json)?|```\s*$")


class GroupScore(Struct):
    count: int
    raw: TextScore
    without_repetition: TextScore


class Confusion(Struct):
    truth: str
    prediction: str
    count: int


class Score(Struct, omit_defaults=True):
    count: int
    missing: list[str]  # ids with no prediction, scored as empty
    unknown: list[str]  # ids with no ground truth, ignored
    raw: TextScore | None = None
    without_repetition: TextScore | None = None
    by: dict[str, dict[str, GroupScore]] | None = None
    confusions: list[Confusion] | None = None
    fields: dict[str, FieldScore] | None = None


def score(truth: ScoreInput, predictions: ScoreInput) -> Score:
    """Score `predictions`, a table with `id` and `pred`, against `truth`, a dataset or a table with `id` and `text`.

    Either may also be a dictionary from id to text.
    """
    truths, predicted = read_truths(truth), read_predictions(predictions)
    missing, unknown = [name for name in truths if name not in predicted], [n for n in predicted if n not in truths]
    result = Score(len(truths), missing, unknown)
    records = [(entry.record, _parse_record(predicted.get(name))) for name, entry in truths.items() if entry.record]
    if any(parsed is not None for _, parsed in records):
        result.fields = score_fields(records)
    else:
        _score_texts(result, truths, predicted)
    return result


def _parse_record(prediction: Any) -> dict[str, Any] | None:
    """Return `prediction` as a record, or None. Models output JSON text, often in a code fence."""
    if isinstance(prediction, str):
        try:
            prediction = msgspec.json.decode(_FENCE.sub("", prediction))
        except msgspec.DecodeError, RecursionError, UnicodeError:
            return None
    return prediction if isinstance(prediction, dict) else None


def _score_texts(result: Score, truths: dict[str, GroundTruth], predicted: dict[str, Any]) -> None:
    groups: defaultdict[tuple[str, str], Any] = defaultdict(int)
    confusions: Counter[tuple[str, str]] = Counter()
    for name, truth in truths.items():
        prediction = predicted.get(name)
        if isinstance(prediction, dict | list):
            raise KumihanError(f"the prediction for {name!r} is not a text, and its truth has no record")
        text, raw = normalise_text(truth.text), normalise_text("" if prediction is None else str(prediction))
        trimmed, counts = trim_repetition(raw), count_errors(text, raw)
        counts = np.array([counts, counts if trimmed == raw else count_errors(text, trimmed)])
        for key in (("", ""), *truth.attributes.items()):
            groups[key] = groups[key] + counts
        if raw:
            confusions.update(count_confusions(text, trimmed))
    scores = {key: GroupScore(int(sums[0, 1]), *map(compute_text_score, sums)) for key, sums in sorted(groups.items())}
    overall = scores.pop(("", ""))
    result.raw, result.without_repetition, result.by = overall.raw, overall.without_repetition, {}
    for (attribute, value), group in scores.items():
        result.by.setdefault(attribute, {})[value] = group
    result.confusions = [Confusion(*pair, count) for pair, count in confusions.most_common(_MAX_CONFUSIONS)]
