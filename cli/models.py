"""`kumihan prepare` and `kumihan models`: documents from models, and models for ONNX Runtime."""

from typing import Any

import click

from .options import Choice, add_recipe_options, drop_unset

_FIELDS = (
    "seed", "split", "figures", "text_column", "join_lines", "encoding", "markup", "max_bad_rows",
    "text_model", "image_model", "caption_model", "topics", "language",
)  # fmt: skip


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option(
    "-o", "--output", required=True, metavar="FILE.jsonl", help="A new file; pictures go in a directory beside it."
)
@click.option("-n", "--count", type=click.IntRange(1), metavar="N", help="Stop at this many documents. Default: all.")
@click.option("--recipe", metavar="FILE.toml", help="Settings, prompts and filters. Flags override it.")
@add_recipe_options(*_FIELDS)
def prepare(**options: Any) -> None:
    """Have models write articles, titles, pictures and captions, as input for generate.

    A MODEL is a directory, a Hugging Face name, or an OpenAI-compatible URL such as http://localhost:8000/v1#NAME.
    Responses are cached, so the same command resumes an interrupted run.
    """
    from ..generators.models.prepare import prepare as prepare_documents

    result = prepare_documents(progress=True, **drop_unset(options))
    click.echo("\n".join([*result.notes, *result.skips.format_summary(), f"Wrote {result.path}"]))


@click.group()
def models() -> None:
    """Convert models for ONNX Runtime."""


@models.command()
@click.argument("name")
@click.option("-o", "--output", required=True, metavar="DIR", help="A new or empty directory.")
@click.option("--precision", type=Choice(["fp32", "fp16", "bf16", "int4"]), help="For a language model. Default: fp32.")
@click.option("--provider", metavar="cpu|cuda|...", help="A language model's execution provider. Default: cpu.")
def export(name: str, output: str, **options: Any) -> None:
    """Convert a Hugging Face model, or a directory of one, to ONNX. Needs the `export` extra.

    It may be a language model, SmolVLM, Stable Diffusion or an image classifier.
    """
    from ..generators.models.export import export_model

    click.echo(f"Wrote {export_model(name, output, **drop_unset(options))}")
