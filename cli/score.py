"""`kumihan score`: accuracy of a model's predictions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
import msgspec

if TYPE_CHECKING:
    from ..generators.scoring.score import GroupScore, Score

_MAX_LISTED = 10


@click.command()
@click.argument("truth")
@click.argument("predictions")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def score(truth: str, predictions: str, as_json: bool) -> None:
    """Score a model's predictions: CER and BLEU for text, F1 for the records of invoices.

    TRUTH is a dataset, or JSONL with `id` and `text`. PREDICTIONS is JSONL with `id` and `pred`.
    """
    from ..generators.scoring.score import score as score_predictions

    result = score_predictions(truth, predictions)
    click.echo(msgspec.json.format(msgspec.json.encode(result)) if as_json else "\n".join(_format_score(result)))


def _format_score(result: Score) -> Iterator[str]:
    if result.fields:
        yield f"{'':24}{'Values':>8}{'Precision':>11}{'Recall':>8}{'F1':>8}"
        for name, field in result.fields.items():
            yield f"{name[:23]:24}{field.values:8,}{field.precision:11.2f}{field.recall:8.2f}{field.f1:8.2f}"
    else:
        yield f"{'':32}{'Raw':>16}{'Without repetition':>22}"
        yield f"{'':24}{'Count':>8}{'CER %':>9}{'BLEU':>7}{'CER %':>15}{'BLEU':>7}"
        yield _format_row("All", result)
        for attribute, groups in (result.by or {}).items():
            yield from (_format_row(f"{attribute} {value}", group) for value, group in groups.items())
    if result.confusions:
        pairs = (f"{item.truth or '∅'}→{item.prediction or '∅'} x{item.count}" for item in result.confusions)
        yield f"Commonest confusions: {', '.join(pairs)}"
    unmatched = {"missing predictions, counted as wrong": result.missing, "unknown ids": result.unknown}
    for description, ids in unmatched.items():
        if ids:
            yield f"{len(ids):,} {description}: {', '.join(ids[:_MAX_LISTED])}{', …' * (len(ids) > _MAX_LISTED)}"


def _format_row(name: str, group: GroupScore | Score) -> str:
    raw, trimmed = group.raw, group.without_repetition
    assert raw and trimmed
    return f"{name[:23]:24}{group.count:8,}{raw.cer:9.2f}{raw.bleu:7.2f}{trimmed.cer:15.2f}{trimmed.bleu:7.2f}"
