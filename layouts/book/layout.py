"""Pages of a book: running text in one or two columns, with chapter titles, running headers and page numbers."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...engine.boxes.pagination import paginate_tree
from ...engine.clusters import truncate_text
from ...engine.document import Paragraph, ParagraphStyle
from ...engine.flow import Item
from ...engine.page import Page
from ..api import Flow, PageInfo, Text
from ..content import Content, Illustration
from ..job import Job, Layout
from ..sampling import sample_bool, sample_int
from ..theme import describe_style
from ..titles import estimate_em_length, find_word_breaks
from .figures import build_figure
from .options import BookOptions
from .style import BookStyle, sample_style

type _Titles = dict[str | None, tuple[str, str]]  # the title of each record, and its source

_LATIN_WIDTH = 0.65  # em


def _generate_pages(job: Job) -> Iterator[Page]:
    style, titles = sample_style(job), {}
    theme = style.context.theme
    flow = Flow(_generate_items(job, style, titles), style.columns, balance=theme.direction == "horizontal")
    header, footer = partial(_build_header, style, titles), partial(_build_footer, style)
    template = replace(style.template, gutter="0.5em", header=header, footer=footer)
    for forme, page in paginate_tree(flow, template, style.context):
        shows_title = _has_running_title(style, page) or _opens_chapter(page)
        metadata = describe_style(theme, style.columns, template.paper) | {"format": style.format}
        yield forme.lock({"style": metadata, "title_source": _get_title(titles, page)[1] if shows_title else None})


BOOK = Layout("book", _generate_pages, body_styles=("mincho",), unit_characters=2000, options_type=BookOptions)


def _generate_items(job: Job, style: BookStyle, titles: _Titles) -> Iterator[Item]:
    """The first record opens a chapter, and the others follow as its sections. Their titles are added to `titles`."""
    for index, content in enumerate(job.contents):
        if is_new := content.source not in titles:
            titles[content.source] = job.supplies.title(content._replace(is_start=True))
        title, _ = titles[content.source]
        if index and is_new:
            heading_style = _wrap_at_word_break(title, style.typography.get_heading_style(2), style)
            yield Paragraph(title, heading_style, "heading", level=2)
        elif content.is_start and sample_bool(job.rng, job.options.title_odds):
            yield from _build_chapter_title(title, content.author, style)
        figures = [(each.after_paragraph, build_figure(each, style)) for each in _sample_illustrations(job, content)]
        yield from style.typography.items(content, figures)


def _build_chapter_title(title: str, author: str | None, style: BookStyle) -> Iterator[Paragraph]:
    body, heading = style.typography.body, style.typography.get_heading_style(1)
    text = replace(body.text, size=round(heading.text.size * 1.15))
    heading = replace(heading, text=text, grid_lines=style.title_lines - bool(author), tracking=0.1)
    yield Paragraph(title, _wrap_at_word_break(title, heading, style), "title")
    if author:
        byline = replace(body, indent=0, align="end", end_indent=2, grid_lines=2, tracking=0.25)
        yield Paragraph(author, byline, "title", role="author")


def _wrap_at_word_break(title: str, heading: ParagraphStyle, style: BookStyle) -> ParagraphStyle:
    """Return `heading` with shorter lines if `title` takes two lines and has a word break past its middle."""
    available = style.column.inline_size / heading.text.size - heading.start_indent
    offsets = (*find_word_breaks(title), len(title))
    lengths = [estimate_em_length(title[:offset], _LATIN_WIDTH) + offset * heading.tracking for offset in offsets]
    first = next((length for length in lengths if lengths[-1] / 2 <= length <= available < lengths[-1]), available)
    return replace(heading, end_indent=max(available - first - 0.2, 0))


def _sample_illustrations(job: Job, content: Content) -> tuple[Illustration, ...]:
    has_picture = sample_bool(job.rng, job.options.picture_odds)
    after = sample_int(job.rng, (0, min(len(content.passages) - 1, 2)))
    if content.illustrations is not None:
        return job.supplies.get_illustrations(content)
    picture = job.supplies.sample_illustration(content, after) if has_picture else None
    return (picture,) if picture else ()


def _opens_chapter(page: PageInfo) -> bool:
    return any(isinstance(item, Paragraph) and item.kind == "title" for item in page.items)


def _has_running_title(style: BookStyle, page: PageInfo) -> bool:
    has_space = page.number % 2 == 1 or style.page_number_position != "head"
    return style.has_running_header and has_space and not _opens_chapter(page)


def _get_title(titles: _Titles, page: PageInfo) -> tuple[str, str]:
    sources = (item.source for item in page.items if isinstance(item, Paragraph) and item.source)
    return titles[next(sources, next(reversed(titles)))]


def _build_header(style: BookStyle, titles: _Titles, page: PageInfo) -> Text:
    """The page number is at the outer edge, with the running title inside it."""
    small = style.get_small_style("start" if page.is_left else "end")
    parts = [str(page.number)] if style.page_number_position == "head" else []
    if _has_running_title(style, page):
        parts.append(truncate_text(_get_title(titles, page)[0], int(style.area.box.width / small.text.size) - 6))
    text = "\u3000".join(parts if page.is_left else parts[::-1])
    return Text(text, style=small, margin=(0, 0, _get_margin_offset(style), 0))


def _build_footer(style: BookStyle, page: PageInfo) -> Text | None:
    if style.page_number_position == "head":
        return None
    align = "centre" if style.page_number_position == "foot-centre" else "start" if page.is_left else "end"
    margin = _get_margin_offset(style), 0, 0, 0
    return Text(str(page.number), style=style.get_small_style(align), role="page_number", margin=margin)


def _get_margin_offset(style: BookStyle) -> int:
    """Return the gap between the text area and a header: one em, unless large text would then leave the page."""
    free_size = style.area.box.top - style.get_small_style("start").line_advance
    return min(round(style.typography.body.text.size), free_size // 2)
