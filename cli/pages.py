"""`kumihan generate` and `kumihan render`: pages from text."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..errors import KumihanError
from .options import Choice, add_recipe_options, drop_unset

_MAX_LISTED = 50


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--recipe", metavar="FILE.toml|NAME", help="Settings and style ranges. Flags override it.")
@add_recipe_options()
def generate(recipe: str | None, **options: Any) -> None:
    """Generate a dataset of labelled pages.

    An INPUT is a text, JSONL, CSV or Parquet file, which may be compressed; a directory or glob of them; or - for
    standard input. With none, the built-in corpus is used.
    """
    from ..generators import api
    from ..generators.datasets.run import format_rates

    summary = api.generate(recipe=recipe, progress=True, **drop_unset(options))
    click.echo(f"Made {summary.pages:,} pages in {summary.seconds:.1f} s: {format_rates(summary)}")
    for note in summary.notes:
        click.echo(note)
    if summary.kept_units:
        click.echo(f"Kept {summary.kept_units:,} units that were finished before")
    if summary.skipped_rows:
        click.echo(f"Skipped {summary.skipped_rows:,} rows that had no text")
    if summary.skips:
        click.echo("\n".join([*summary.skips.format_summary(), "The dataset's skipped.jsonl lists them all"]))
    if count := summary.reduced_column_count:
        click.echo(f"Set {count:,} units in fewer columns than their `num_columns`, which did not fit the paper")
    if notes := summary.dropped_notes:
        kinds = ", ".join(f"{kind} x{count}" for kind, count in notes.most_common(_MAX_LISTED))
        click.echo(f"Dropped {notes.total():,} notes of the markup: {kinds}")
    _report_missing(summary.missing)


@click.command()
@click.argument("source", metavar="INPUT")
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .jpg or .webp; the label goes beside it.")
@click.option("--direction", type=Choice(["horizontal", "vertical"]), help="Default: the row's, else horizontal.")
@click.option("--columns", type=int, metavar="K", help="Default: the row's, else 1.")
@click.option("--font", "--fonts", metavar="serif|sans|FAMILY|FILE", help="Default: serif.")
@click.option("--font-size", type=int, metavar="PX", help="Default: 20.")
@click.option("--length", type=int, metavar="PX", help="The page's size in the direction of the lines.")
@click.option("--margin", type=int, metavar="PX", help="Default: 40.")
@click.option("--title", help="Default: the row's.")
@add_recipe_options("char_boxes", "text_column", "join_lines", "encoding", "markup", "ruby_in_text")
def render(source: str, output: str, **options: Any) -> None:
    """Render one document on one page, with no randomness."""
    from ..generators.rendering import render_file

    label = Path(output).with_suffix(".json")
    if label.exists() and Path(source).exists() and label.samefile(source):
        raise KumihanError(f"{label}: the label would overwrite the input; choose another name for the image")
    page = render_file(source, **drop_unset(options))
    page.save(output)
    click.echo(f"Wrote {output} and {label}")
    _report_missing(Counter(page.meta["missing"]))


def _report_missing(missing: Counter[str]) -> None:
    if not missing:
        return
    entries = [
        f"{cluster[:8] if cluster.isprintable() else ''} U+{ord(cluster[0]):04X} x{count}".strip()
        for cluster, count in missing.most_common(_MAX_LISTED)
    ]
    more = f", and {len(missing) - _MAX_LISTED} more (see meta.missing in the labels)" * (len(missing) > _MAX_LISTED)
    click.echo(f"No font has these, so they are drawn and labelled as 〓: {', '.join(entries)}{more}")
