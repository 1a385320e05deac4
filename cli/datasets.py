"""`kumihan export` and `kumihan preview`: commands that read a finished dataset."""

from typing import Any, get_args

import click

from ..generators.datasets.exports.options import Format, Level, Options
from .options import Choice, workers_option


@click.command()
@click.argument("dataset", metavar="DIR")
@click.option(
    "--format",
    type=Choice(get_args(Format)),
    required=True,
    metavar="NAME",
    help=f"One of: {', '.join(get_args(Format))}.",
)
@click.option("-o", "--output", required=True, metavar="OUT", help="A new or empty directory, or a URL for archives.")
@click.option(
    "--split", metavar="80,10,10", help="Fractions of train, validation and test, divided by source document."
)
@click.option("--prompt", help="For chat and qwen. Default: a request, in Japanese, for all the text in reading order.")
@click.option("--level", type=Choice(get_args(Level)), help=f"What coco annotates. Default: {Options().level}.")
@click.option(
    "--pages-per-file",
    type=click.IntRange(1),
    metavar="N",
    help=f"For parquet and webdataset. Default: {Options().pages_per_file}.",
)
@workers_option
def export(**options: Any) -> None:
    """Write a dataset in the format that a trainer reads.

    The format `chat` is for LLaMA-Factory and ms-swift, and `page` is PAGE XML.
    """
    from ..generators.datasets.exports import api

    summary = api.export(**options, progress=True)
    splits = ", ".join(f"{count:,} {name}" for name, count in summary.splits.items())
    details = f": {splits}" if len(summary.splits) > 1 else ""
    click.echo(f"Exported {summary.pages:,} pages in {summary.seconds:.1f} s{details}")
    for reason, count in summary.left_out.most_common():
        click.echo(f"Left out {count:,} pages that {reason}")


@click.command()
@click.argument("dataset", metavar="DIR")
@click.option("-o", "--output", metavar="FILE.html", help="Default: DIR/preview.html.")
@click.option("-n", "--limit", type=click.IntRange(1), default=48, show_default=True, help="How many pages to show.")
def preview(dataset: str, output: str | None, limit: int) -> None:
    """Write an HTML gallery of a dataset, with its boxes and reading order."""
    from ..generators.datasets import gallery

    click.echo(f"Wrote {gallery.preview(dataset, output, limit=limit)}")
