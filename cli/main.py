"""The `kumihan` command. Each subcommand imports its implementation when it runs, so that `--help` is quick."""

import io
import os
import sys
from typing import Any

import click

from ..errors import KumihanError
from .datasets import export, preview
from .fonts import fonts
from .invoice import invoice
from .models import models, prepare
from .pages import generate, render
from .score import score
from .verify import verify


class _CommandGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Print a user error as one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except KumihanError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(message) from error


@click.group(cls=_CommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="kumihan")
def main() -> None:
    """Typeset Japanese pages, with a label for every character."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a pool that nothing here uses
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows may be unable to encode a kanji or an emoji
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (export, fonts, generate, invoice, models, prepare, preview, render, score, verify):
    main.add_command(command)
