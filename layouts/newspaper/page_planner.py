"""Planning a page: which articles it takes, and how prominent each is."""

from math import ceil
from typing import NamedTuple

from ...errors import NoRoomError
from ..job import Job
from ..queue import ArticleQueue
from ..sampling import sample_bool, sample_choice, sample_float
from .article_content import Article, inline_photo
from .article_planner import ArticlePlan, ArticlePlanner
from .article_shapes import Shape, subtract_slots
from .grid import Grid, count_lines
from .headline_candidates import ArticleRequest
from .style import NewspaperStyle

_PAGE_ATTEMPTS, _LAST_PAGE_ATTEMPTS, _ARTICLE_ATTEMPTS = 3, 4, 3
_MAX_PAGE_COST, _MAX_ARTICLE_COST, _MAX_BOX_COST = 14, 8, 6  # a higher cost causes another attempt
_LARGE_PAGE_LINES = 700  # of 11 characters; a page with more has larger headlines and photos
# For the first, the second and later articles: headline scales, headline spans in columns, and photo area in lines.
_PROMINENCE = (((4.6, 5.5), (3, 4), 55), ((3.2, 3.8), (3,), 34), ((2.3, 2.7, 3.2), (2, 2, 3), 26))


class PagePlan(NamedTuple):
    cost: float  # that of the worst article, plus the free lines
    articles: list[ArticlePlan]
    columns: int  # offered to the articles
    free: Shape


class PagePlanner(NamedTuple):
    job: Job
    style: NewspaperStyle
    queue: ArticleQueue[Article]
    grid: Grid

    def plan_page(self, free: Shape) -> PagePlan:
        """Return the best of several plans, and dequeue its articles. The last page fills fewer columns, completely."""
        best = self._sample_page(free)
        for _ in range(_PAGE_ATTEMPTS - 1):
            if best.cost > _MAX_PAGE_COST and not (best.free and self._is_final(best)):
                best = min(best, self._sample_page(free), key=lambda page: page.cost)
        if best.free and self._is_final(best):
            columns = max(ceil(len(free) - count_lines(best.free) / (self.grid.lines + 1)), 1)
            counts = (count for count in (columns, columns - 1, columns + 1, columns - 2) if 0 < count <= len(free))
            pages = (self._sample_page(free[:count], True) for count in counts for _ in range(_LAST_PAGE_ATTEMPTS))
            best = min([best, *filter(self._is_final, pages)], key=lambda page: page.cost)
        del self.queue.pending[: len(best.articles)]
        return best

    def _is_final(self, page: PagePlan) -> bool:
        return not self.queue.peek(len(page.articles)) and not page.articles[-1].continues

    def _sample_page(self, free: Shape, is_final: bool = False) -> PagePlan:
        plans, columns = list[ArticlePlan](), len(free)
        while free and (article := self.queue.peek(len(plans))):
            request = self._sample_request(article, plans, is_final)
            plan = self._plan_article(free, article, request)
            if article.requires_photo and not (plan and plan.photo):
                plan = self._plan_article(free, inline_photo(self.job, self.style, article), request._replace(photo=0))
            if not plan:
                break
            plans.append(plan)
            free = subtract_slots(free, plan.shape)
        if not plans:
            raise NoRoomError("impossible page size: this newspaper has no room for an article")
        return PagePlan(max(plan.cost for plan in plans) + count_lines(free), plans, columns, free)

    def _plan_article(self, free: Shape, article: Article, request: ArticleRequest) -> ArticlePlan | None:
        plan = request.boxed and ArticlePlanner(self.grid, article, request).find_plan(free, self.job.rng)
        if plan and plan.cost < _MAX_BOX_COST:
            return plan
        planner, plans = ArticlePlanner(self.grid, article, request._replace(boxed=False)), list[ArticlePlan]()
        for _ in range(1 if request.is_last else _ARTICLE_ATTEMPTS):
            plans += filter(None, [planner.find_plan(free, self.job.rng)])
            if plans and plans[-1].cost < _MAX_ARTICLE_COST:
                break
        return min(plans, key=lambda plan: plan.cost, default=None)

    def _sample_request(self, article: Article, previous: list[ArticlePlan], is_final: bool) -> ArticleRequest:
        rng, options, grid = self.job.rng, self.job.options, self.grid
        rank = 2 if article.is_continuation else sum(not plan.article.is_continuation for plan in previous)
        vertical, em, inline_size = grid.area.direction == "vertical", grid.font_size, grid.get_inline_size()
        large = grid.lines * grid.area.inline_size > _LARGE_PAGE_LINES * 11 * em
        scales, spans, photo = _PROMINENCE[min(rank, 2)]
        photo *= sample_float(rng, (0.7, 1.3)) * (1.4 if large else 1) * 11 * em / inline_size
        has_photo = article.requires_photo or sample_bool(rng, options.photo_odds * (2 if rank == 0 else 1))
        can_box = rank > 1 and not article.is_continuation
        return ArticleRequest(
            scale=sample_choice(rng, scales) * (1.2 if large else 1),
            span=max(round((sample_choice(rng, spans) + (large and rank < 2)) * 10.5 * em / inline_size), 1),
            photo=round(photo) if article.photo and has_photo else 0,
            lead=rank < 2 and sample_bool(rng, options.lead_odds / (1 + rank)),
            # A masthead across the page, which changes the grid, rules out a banner.
            banner=rank == 0 and vertical and grid == self.style.grid and sample_bool(rng, options.banner_odds),
            orthogonal=rank > 0 and sample_bool(rng, options.crosswise_odds / (1 if vertical else 2)),
            boxed=can_box and sample_bool(rng, options.box_odds) and not previous[-1].boxed,
            is_last=is_final and not self.queue.peek(len(previous) + 1),
        )
