"""`kumihan fonts`: install font families and report their coverage."""

from collections import Counter
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..fonts.install import InstallResult
    from ..generators.specimen import FontReport

_HEADINGS = ("Family", "Style", "JIS 1", "JIS 2", "Bold", "Vertical forms")


@click.group()
def fonts() -> None:
    """Install and inspect fonts."""


@fonts.command()
@click.argument("families", nargs=-1, metavar="[FAMILY]...")
@click.option("--cdn", metavar="URL", envvar="KUMIHAN_FONT_CDN", help="Download from this mirror of jsDelivr's /npm.")
def install(families: tuple[str, ...], cdn: str | None) -> None:
    """Download 49 Google Fonts families, or those named. Later runs use them.

    They come through npm if it is on the PATH, and otherwise from the jsDelivr CDN.
    """
    from ..fonts.families import get_fonts_directory
    from ..fonts.install import install_fonts

    counts = Counter(result.status for result in install_fonts(families, cdn=cdn, report=_print_result))
    click.echo(
        f"{counts['installed']} installed, {counts['present']} already present and {counts['unavailable']} unavailable;"
        f" fonts are kept in {get_fonts_directory()}"
    )
    if counts["unavailable"] == counts.total():
        raise click.ClickException("no family could be installed")


def _print_result(result: InstallResult) -> None:
    if result.status == "unavailable":
        click.echo(f"{result.family}: unavailable: {result.problem}", err=True)
    else:
        caveat = "" if result.pinned else " (unpinned: checked as a font, but against no checksum)"
        click.echo(f"{result.family} {result.version}: {result.status}{caveat}")


@fonts.command("list")
@click.option("--fonts", "paths", multiple=True, metavar="FILE_OR_DIR", help="Default: installed and bundled fonts.")
@click.option("--specimen", metavar="FILE.png", help="Also draw a specimen sheet.")
def list_pool(paths: tuple[str, ...], specimen: str | None) -> None:
    """Show each font's style, coverage, bold and vertical forms."""
    from ..fonts.families import load_families
    from ..generators.specimen import list_fonts

    reports = list_fonts(paths, specimen=specimen)
    rows = [_HEADINGS, *map(_format_row, reports)]
    width = max(len(row[0]) for row in rows)
    for name, style, level_1, level_2, bold, vertical in rows:
        click.echo(f"{name:<{width}}  {style:<7}  {level_1:>6}  {level_2:>6}  {bold:<10}  {vertical}")
    listed = {report.font.name for report in reports}
    if not paths and (absent := [family.name for family in load_families() if family.name not in listed]):
        click.echo(f"\nNot installed (see `kumihan fonts install`): {', '.join(absent)}")
    if specimen:
        click.echo(f"Wrote {specimen}")


def _format_row(report: FontReport) -> tuple[str, ...]:
    # Rounded down, so that 100% means every character.
    level_1, level_2 = (f"{int(fraction * 1000) / 10:.1f}%" for fraction in (report.jis1, report.jis2))
    bold = "real" if report.font.bold else "emboldened"
    vertical = f"lacks {report.missing_forms}" if report.missing_forms else "ready"
    return report.font.name, report.style, level_1, level_2, bold, vertical
