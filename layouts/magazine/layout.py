"""A municipal bulletin: a few articles per page, in colour, some vertical and some horizontal."""

from collections.abc import Iterator
from typing import Any

from ...engine.boxes.pagination import paginate_tree
from ...engine.forme import Forme
from ...engine.geometry import Frame
from ...engine.page import Page
from ...fonts.roles import TEXT_STYLES
from ..api import CustomBox
from ..job import Job, Layout
from ..queue import ArticleQueue, deduplicate_titles
from .arrangement import arrange_article
from .article_content import build_article
from .margin_boxes import sample_template
from .options import MagazineOptions
from .partitioning import PagePlanner, compute_dividers
from .style import sample_style


def _generate_pages(job: Job) -> Iterator[Page]:
    style, contents = sample_style(job), enumerate(deduplicate_titles(job.contents))
    queue = ArticleQueue(build_article(job, style, content, index) for index, content in contents)
    template, metadata = sample_template(job.rng, style), dict[str, Any]()

    def add_articles(forme: Forme, frame: Frame) -> None:
        placements, articles = PagePlanner(job, style, queue).plan_page(frame.box), []
        for index, placement in enumerate(placements):
            arrange_article(forme, job, style, placement, index)
            variant, has_questions = placement.article.variant, bool(placement.article.badges)
            geometry = {"direction": variant.direction, "columns": len(placement.columns)}
            articles.append(geometry | {"ground": variant.background, "questions": has_questions})
        forme.add_fills(0.6, *compute_dividers(style, placements))
        first = {key: articles[0][key] for key in ("direction", "columns")}
        metadata["style"] = style.to_metadata() | first | {"articles": articles}
        metadata["title_source"] = next((p.article.title_source for p in placements if p.headline.fragment), None)

    body = CustomBox(add_articles)
    for forme, _ in paginate_tree(lambda page: body if queue.peek(0) else None, template, style.context):
        yield forme.lock(metadata)


MAGAZINE = Layout("magazine", _generate_pages, TEXT_STYLES, unit_characters=6000, options_type=MagazineOptions)
