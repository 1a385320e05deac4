"""An office or government document on A4: horizontal under a title block, or vertical in columns like a gazette."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from msgspec.structs import replace

from ...engine.boxes.pagination import paginate_tree
from ...engine.captioned import Captioned
from ...engine.flow import Item
from ...engine.page import Page
from ..api import Flow, Node, PageInfo, Stack
from ..content import Content
from ..job import Job, Layout
from ..sampling import sample_bool, sample_choice, sample_int
from . import margin_boxes, vocabulary
from .options import ReportOptions
from .sections import SectionBuilder
from .style import sample_style
from .title_block import build_gazette_title, build_title_block

_FILL_RATIO = 0.6  # of a usual page, whose headings and figures leave many lines short


def _generate_pages(job: Job) -> Iterator[Page]:
    if (first := next(job.contents, None)) is None:
        return
    style = sample_style(job)
    title, title_source = job.supplies.title(first._replace(is_start=True))
    has_title = sample_bool(job.rng, job.options.title_odds) and first.is_start
    # A report without its title starts in the middle.
    chapter, first_page_number = (1, 1) if has_title else (sample_int(job.rng, (2, 6)), sample_int(job.rng, (3, 60)))
    opening = build_gazette_title(style, title) if has_title and style.vertical else []
    title_block = build_title_block(style, title, title_source != "text") if has_title and not opening else None
    items = _generate_items(job, SectionBuilder(job, style, chapter), first, None if has_title else title)
    area, body = style.area, style.typography.body
    capacity = round(area.inline_size * area.block_size / body.line_advance / body.text.size * _FILL_RATIO)
    decorate = partial(
        margin_boxes.draw_gazette_rules if style.vertical else margin_boxes.draw_heading_ornaments, style
    )
    items = chain(opening, items)
    flow = Flow(items, style.columns, style.gap, balance=not style.vertical, capacity=capacity, decorate=decorate)

    def has_running_title(page: PageInfo) -> bool:
        return style.has_running_header and not style.vertical and not (has_title and page.is_first)

    def build_header(page: PageInfo) -> Node | None:
        if style.vertical:
            return margin_boxes.build_masthead(style, page)
        return margin_boxes.build_running_header(style, title, page) if has_running_title(page) else None

    footer = None if style.vertical else partial(margin_boxes.build_page_number, style)
    template = replace(style.template, header=build_header, footer=footer, first_page_number=first_page_number)
    for forme, page in paginate_tree(Stack([title_block, flow]), template, style.context):
        if page.is_last and not page.is_first and all(isinstance(item, Captioned) for item in page.items):
            return  # synthetic figures that have floated past the end are not worth a page
        shows_title = page.is_first or has_running_title(page)
        yield forme.lock({"style": style.to_metadata(), "title_source": title_source if shows_title else None})


REPORT = Layout("report", _generate_pages, ("mincho", "gothic"), unit_characters=1500, options_type=ReportOptions)


def _generate_items(job: Job, sections: SectionBuilder, first: Content, chapter: str | None) -> Iterator[Item]:
    """Each record is a chapter. The first gets no chapter heading if it has headings of its own."""
    if not chapter and not any(passage.role == "heading" for passage in first.passages):
        chapter = sample_choice(job.rng, vocabulary.FIRST_CHAPTERS)
    yield from sections.generate_items(first, chapter)
    source = first.source
    for content in job.contents:
        chapter = job.supplies.title(content._replace(is_start=True))[0] if content.source != source else None
        source = content.source
        yield from sections.generate_items(content, chapter)
