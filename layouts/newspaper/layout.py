"""A newspaper page: several interlocking articles, with headlines and photos, on many short columns."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from ...engine.boxes.pagination import paginate_tree
from ...engine.flow import BreakToken
from ...engine.forme import Forme
from ...engine.geometry import Frame
from ...engine.page import Page
from ..api import CustomBox, PageInfo, Text
from ..job import Job, Layout
from ..numbering import format_full_width
from ..queue import ArticleQueue, deduplicate_titles
from .article_content import Article, build_article
from .article_planner import ArticlePlan
from .grid import Grid, Slot
from .headlines import add_headline
from .margin_boxes import add_masthead, build_header
from .options import NewspaperOptions
from .page_planner import PagePlanner
from .photos import add_photo, fill_unused_columns
from .separators import add_separators
from .style import NewspaperStyle, sample_style


def _generate_pages(job: Job) -> Iterator[Page]:
    sample = list(islice(job.contents, 3))
    style = sample_style(job, any(passage.marks for content in sample for passage in content.passages))
    contents = deduplicate_titles(chain(sample, job.contents))
    queue = ArticleQueue(build_article(job, style, content) for content in contents)
    template, metadata = replace(style.template, header=partial(build_header, style)), dict[str, Any]()

    def add_articles(page_number: int, forme: Forme, frame: Frame) -> None:
        grid = style.get_grid(page_number)
        masthead = add_masthead(forme, style, grid) if page_number == 1 else None
        starts = [masthead.stop if masthead and column < masthead.span else 0 for column in range(grid.columns)]
        free = [Slot(column, start, grid.lines + 1) for column, start in enumerate(starts)]
        page = PagePlanner(job, style, queue, grid).plan_page(free)
        for index, plan in enumerate(page.articles):
            if continuation := _add_article(forme, job, style, grid, plan, index, page_number):
                queue.pending.insert(0, continuation)
        add_separators(forme, style, grid, page.articles)
        if all(plan.article.content.illustrations is None for plan in page.articles):
            unused = [slot for slot in page.free if slot in free] + free[page.columns :]
            fill_unused_columns(forme, job, grid, page.articles[-1].article.content, unused)
        metadata["style"] = style.to_metadata(grid) | {"page": page_number, "articles": len(page.articles)}
        metadata["title_source"] = page.articles[0].article.title_source

    def build_body(page: PageInfo) -> CustomBox | None:
        return CustomBox(partial(add_articles, page.number)) if queue.peek(0) else None

    for forme, _ in paginate_tree(build_body, template, style.context):
        yield forme.lock(metadata)


NEWSPAPER = Layout(
    "newspaper",
    _generate_pages,
    ("mincho",),
    character_limit=1000,
    unit_characters=24_000,
    options_type=NewspaperOptions,
)


def _add_article(
    forme: Forme, job: Job, style: NewspaperStyle, grid: Grid, plan: ArticlePlan, index: int, page_number: int
) -> Article | None:
    """Return the article's continuation, if the text does not end on this page."""
    story = plan.article.story
    for position, headline in enumerate(plan.headlines):
        add_headline(forme, job, style, grid.get_frame(headline.slot, plan.boxed), headline, position == 0, index)
    if plan.lead:
        frame = grid.get_frame(plan.lead, plan.boxed)
        frame = frame.make_subframe(0, grid.line_advance // 3, frame.inline_size, frame.block_size)
        story.impose(forme, story.pour([frame], BreakToken(stop=1)).pieces, article=index, role="lead")
    flow = plan.pour_body(grid)
    story.impose(forme, flow.pieces, article=index)
    if plan.photo:
        add_photo(forme, job, style, grid.get_frame(plan.photo, plan.boxed), plan.article, index)
    if flow.done:
        return None
    note = Text(f"（{format_full_width(page_number + 1)}面に続く）", role="page_footer", style="caption", align="end")
    column, _, stop, _ = plan.runs[-1]
    note.arrange_in(forme, grid.get_frame(Slot(column, stop, stop + 1)), style.context, article=index)
    return plan.article.make_continuation(flow.break_token, f"（{format_full_width(page_number)}面から続く）")
