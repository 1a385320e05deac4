"""`kumihan invoice`. Its output refers to a source by number, as a file's name may be private."""

from typing import Any, get_args

import click

from ..generators.noise.settings import Profile
from .options import Choice, add_recipe_options, drop_unset


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@add_recipe_options("output")
@click.option("-n", "--variants", type=click.IntRange(1), metavar="N", help="Variants of each source. Default: 10.")
@click.option("--noise", type=Choice(get_args(Profile)), help="How pages are degraded. Default: none.")
@click.option(
    "--record", multiple=True, metavar="FILE.json", help="Your JSON for each source, to fill with the new values."
)
@click.option("--values", metavar="FILE", help="Your own names, addresses and so on, as CSV or JSON.")
@click.option(
    "--save-templates", metavar="DIR", help="Save the analyses, to correct and run again. They hold original text."
)
@add_recipe_options("text_model")
@click.option("--send-originals", is_flag=True, help="Let a text model at a URL see the values that it replaces.")
@click.option("--recipe", metavar="FILE.toml", help="Settings, such as the strength of noise. Flags override it.")
@add_recipe_options(
    "seed", "workers", "resume", "shard", "ray", "format", "units_per_file", "split", "fonts", "image_format"
)
def invoice(**options: Any) -> None:
    """Turn real invoices into many fictional ones, with labels.

    A SOURCE is a PDF, an image, a saved template, or a directory of them. Messages number the sources from 1.
    """
    from ..generators.invoices import api

    summary = api.invoice(progress=True, **drop_unset(options))
    if directory := options["save_templates"]:
        click.echo(
            f"Saved {summary.sources:,} templates in {directory}. They hold the original text: do not share them."
        )
    if summary.seconds:
        counts = f"{summary.variants:,} variants ({summary.pages:,} pages) of {summary.sources:,} sources"
        click.echo(f"Made {counts} in {summary.seconds:.1f} s. Look at one of each source before you share them.")
    if summary.kept_units:
        click.echo(f"Kept {summary.kept_units:,} variants that were finished before")
    for note in summary.notes:
        click.echo(note)
    if summary.missing:
        click.echo(f"No font has {len(summary.missing):,} characters of the new values, so they are drawn as 〓")
    for source_number, paths in summary.not_found.items():
        click.echo(
            f"Source {source_number}: these values of the record are not on the page, and are null: {', '.join(paths)}"
        )
    for reason, count in summary.rejected.items():
        click.echo(f"Did not write {count:,} variants: {reason}", err=True)
    for source_number, locations in summary.residue.items():
        click.echo(
            f"Source {source_number}: old ink is left on {'; '.join(locations)}. Correct a template of it.", err=True
        )
    for source_number, cause in summary.failed.items():
        click.echo(f"Error: source {source_number}: {cause}", err=True)
    if summary.failed or summary.rejected:
        raise SystemExit(1)
