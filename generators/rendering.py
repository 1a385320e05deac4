"""Renders one document on one page, with no randomness. It does not import the dataset pipeline."""

import os
from typing import Any

from ..engine.enums import CharBoxes
from ..engine.rendered import RenderedPage, render_page
from ..errors import KumihanError
from ..file_io import StrPath
from ..fonts.catalogue import find_font
from ..layouts.article.layout import layout_page
from ..layouts.article.style import ArticleStyle
from ..layouts.content import Content
from .datasets.content import ChunkedRecord
from .recipes.validation import convert_settings
from .sources.corpus import open_corpus
from .sources.markup import Markup, read_passages

MAX_RENDERED_CHARACTERS = 200_000


def render(
    text: str,
    *,
    title: str | None = None,
    font: StrPath = "serif",
    markup: Markup = "plain",
    char_boxes: CharBoxes = "ink",
    ruby_in_text: bool = False,
    **style: Any,
) -> RenderedPage:
    """Render `text` on one page, with no randomness.

    `font` is "serif", "sans", an installed family or a font file. `markup` may be "aozora" or "markdown".
    `style` takes `direction`, `columns`, `font_size` and the other fields of `ArticleStyle`.
    """
    return _render_content(Content(read_passages(text, markup), title=title), font, char_boxes, ruby_in_text, style)


def render_file(
    path: StrPath,
    *,
    text_column: str = "text",
    join_lines: bool = False,
    encoding: str | None = None,
    markup: Markup = "auto",
    title: str | None = None,
    font: StrPath = "serif",
    char_boxes: CharBoxes = "ink",
    ruby_in_text: bool = False,
    **style: Any,
) -> RenderedPage:
    """Render the single document in `path`, with its row's title, figures, direction and columns."""
    with open_corpus(
        [os.fspath(path)], text_column=text_column, join_lines=join_lines, encoding=encoding, markup=markup
    ) as corpus:
        if len(corpus) > 1:
            raise KumihanError(f"{path}: this holds {len(corpus)} documents; `render` sets one, and `generate` many")
        record = corpus[0]
    row_style = {"direction": record.direction, "columns": record.num_columns}
    style = {name: value for name, value in row_style.items() if value} | style
    try:
        content = next(ChunkedRecord(record, None).iter_contents())._replace(title=title or record.title)
        return _render_content(content, font, char_boxes, ruby_in_text, style)
    except KumihanError as error:
        raise KumihanError(f"{record.origin}: {error}") from error


def _render_content(
    content: Content, font: StrPath, char_boxes: CharBoxes, ruby_in_text: bool, style: dict[str, Any]
) -> RenderedPage:
    character_count = content.length
    if not character_count:
        raise KumihanError("there is no visible text to set")
    if character_count > MAX_RENDERED_CHARACTERS:
        raise KumihanError(f"{character_count:,} characters exceed the limit of {MAX_RENDERED_CHARACTERS:,} per page")
    if char_boxes not in ("ink", "cell"):
        raise KumihanError(f"char_boxes is 'ink' or 'cell', not {char_boxes!r}")
    meta = {"title_source": "input" if content.title else None, "ruby_in_text": ruby_in_text}
    page = layout_page(content, convert_settings(style, ArticleStyle, "style"), find_font(font), meta)
    return render_page(page, char_boxes=char_boxes)
