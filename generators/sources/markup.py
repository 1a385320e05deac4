"""Parses a text into passages according to its markup."""

from typing import Literal, get_args

from ...errors import KumihanError
from ...layouts.passages import Passage
from .aozora_file import is_aozora
from .paragraphs import split_paragraphs
from .passage_builder import ParsedDocument

Markup = Literal["auto", "plain", "aozora", "markdown"]

MARKDOWN_SUFFIXES = (".md", ".markdown")


def check_markup(markup: str) -> None:
    if markup not in get_args(Markup):
        raise KumihanError(f"markup must be one of {', '.join(get_args(Markup))}, not {markup!r}")


def read_passages(text: str, markup: Markup = "plain", join_lines: bool = False) -> tuple[Passage, ...]:
    """Parse the body of `text`. `join_lines` only affects plain text, since each markup has its own line rules."""
    check_markup(markup)
    document = read_markup(text, markup)
    return tuple(document.passages) if document else split_plain_text(text, join_lines)


def split_plain_text(text: str, join_lines: bool) -> tuple[Passage, ...]:
    return tuple(map(Passage, split_paragraphs(text, join_lines)))


def read_markup(text: str, markup: Markup) -> ParsedDocument | None:
    """Parse `text`, or return None if it is plain. "auto" detects only Aozora; Markdown is chosen by file suffix."""
    if markup == "markdown":
        from .markdown import read_markdown

        return read_markdown(text)
    if markup == "aozora" or (markup == "auto" and is_aozora(text)):
        from .aozora import read_aozora

        return read_aozora(text, is_guess=markup == "auto")
    return None
