"""`kumihan verify`, and its report."""

import json
import textwrap
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from ..errors import escape_controls
from .options import workers_option

if TYPE_CHECKING:
    from ..generators.datasets.checks.api import ValidationReport
    from ..generators.datasets.checks.statistics import DatasetStatistics

_MAX_ISSUES, _MAX_LISTED, _RAREST_COUNT = 20, 8, 30


@click.command()
@click.argument("dataset", metavar="DIR")
@click.option("--gallery", metavar="FILE.html", help="Also write a gallery, with plots and the invalid pages.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON, with the count of every character.")
@workers_option
def verify(dataset: str, gallery: str | None, as_json: bool, workers: int | None) -> None:
    """Check a dataset's files, labels and ink, and report its statistics.

    The exit status is 1 if a check fails.
    """
    from ..generators.datasets.checks import api

    report = api.verify(dataset, gallery=gallery, workers=workers, progress=True)
    if as_json:
        text = json.dumps(_to_builtins(report), ensure_ascii=False)
        click.echo(text.encode(errors="backslashreplace"))  # UTF-8 in any locale
    else:
        _print_statistics(report.makeup)
        _print_issues(report, gallery)
    if not report.ok:
        raise SystemExit(1)


def _to_builtins(report: ValidationReport) -> dict[str, Any]:
    coverage = {name: counts._asdict() for name, counts in report.makeup.compute_coverage().items()}
    return {
        "ok": report.ok,
        "counts": report.counts,
        "faults": [issue._asdict() for issue in report.faults],
        "notes": report.notes,
        "makeup": vars(report.makeup) | {"coverage": coverage},
    }


def _print_statistics(statistics: DatasetStatistics) -> None:
    rows = {"Pages": f"{statistics.pages:,}"}
    for title, pairs in statistics.list_distributions().items():
        entries = [f"{name} {count:,}" for name, count in pairs[:_MAX_LISTED]]
        rows[title] = ", ".join(entries) + f", and {len(pairs) - _MAX_LISTED} more" * (len(pairs) > _MAX_LISTED)
    rows["Characters"] = f"{statistics.characters.total():,}, of which {len(statistics.characters):,} are distinct"
    coverage = statistics.compute_coverage().items()
    rows["Coverage"] = ", ".join(f"{name} {seen:,}/{total:,}" for name, (seen, total) in coverage)
    rarest = groupby(statistics.find_rarest(_RAREST_COUNT), lambda pair: pair[1])
    rows["Rarest"] = "; ".join(f"{' '.join(char for char, _ in chars)} ({count:,} each)" for count, chars in rarest)
    for title, text in rows.items():
        if text:
            text = textwrap.fill(escape_controls(text), 120, initial_indent=f"{title:<12}", subsequent_indent=" " * 12)
            click.echo(text)


def _print_issues(report: ValidationReport, gallery: str | None) -> None:
    click.echo()
    for line in (*report.notes, *(issue.message for issue in report.faults[:_MAX_ISSUES])):
        click.echo(escape_controls(line))
    if gallery:
        click.echo(f"Wrote {gallery}")
    total, kinds = report.counts.total(), ", ".join(f"{kind} {count:,}" for kind, count in report.counts.items())
    more = "; --json and --gallery list more" * (total > _MAX_ISSUES)
    result = f"{total:,} fault{'s' * (total > 1)} ({kinds}){more}" if total else "no faults"
    click.echo(f"Checked in {report.seconds:.1f} s: {result}")
