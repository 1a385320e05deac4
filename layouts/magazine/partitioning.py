"""Dividing a page among articles. Each takes a slice of the free area, in proportion to its text."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...engine.geometry import Box, Frame
from ...errors import NoRoomError
from ..job import Job
from ..queue import ArticleQueue
from ..sampling import sample_bool, sample_choice
from .article_content import Article
from .article_layout import COLUMN_GAP, Placement, plan_article
from .style import MagazineStyle

_TAGS = ("特集", "特集", "今月の話題", "ピックアップ", "クローズアップ", "", "")
# Lengths are in body em, and areas in square em.
_ARTICLE_GAP, _SLICE_STEP = 1.8, 1.5
_MIN_HEIGHT, _MIN_REMAINDER = 9, 16
_MIN_WIDTH = {"horizontal": 15, "vertical": 22}
_FEATURE_HEADLINE_SIZE, _MINOR_HEADLINE_SIZE = 10, 4
_MAX_PICTURE_AREA, _MAX_QUOTATION_AREA = 900, 200
_MIN_PAIR_ASPECT = 0.55  # height over width, of a box with two articles side by side
_MAX_EXPANSION = 0.45  # of the page's height


class PagePlanner(NamedTuple):
    job: Job
    style: MagazineStyle
    queue: ArticleQueue[Article]

    def plan_page(self, page: Box) -> list[Placement]:
        """Dequeue and place articles. One that does not end on this page stays at the front of the queue."""
        job, style, queue = self
        placements, free, last_free = list[Placement](), page, page
        while free and queue.peek(0) and (result := self._plan_next(free, not placements)):
            last_free, (placement, free) = free, result
            placements.append(placement)
            article, flow = placement.article, placement.flow
            queue.pending[:1] = [] if flow.done else [article._replace(break_token=flow.break_token)]
        if not placements:
            raise NoRoomError(
                f"a magazine page on {style.paper_size} has no room for {job.columns or 1} column(s) "
                f"of {style.font_size} px {queue.pending[0].variant.direction} text"
            )
        # The last article expands over space that the next cannot start in, or that its pictures can fill.
        last = placements[-1]
        if free and (queue.peek(0) or (last.article.accepts_pictures and free.height < page.height * _MAX_EXPANSION)):
            placements[-1] = plan_article(job, style, last.article, last_free, last.tag, can_continue=False) or last
        return placements

    def _plan_next(self, free: Box, is_first: bool) -> tuple[Placement, Box | None] | None:
        """Place the next article in the first slice that fits it, and return the remaining box too."""
        article = self.queue.pending[0]
        tag = None if not is_first else "Ｑ＆Ａ" if article.badges else sample_choice(self.job.rng, _TAGS)
        for box, remainder in self._generate_slices(free, is_first):
            if placement := plan_article(self.job, self.style, article, box, tag, can_continue=remainder is None):
                return placement, remainder
        return None

    def _generate_slices(self, free: Box, is_first: bool) -> Iterator[tuple[Box, Box | None]]:
        """Yield boxes for the next article, each with its remainder: from its allocated size up to all of `free`."""
        fraction, article_count = self._allocate_area(free, is_first)
        em, gap, step = self.style.em, self.style.em(_ARTICLE_GAP), self.style.em(_SLICE_STEP)
        can_pair = article_count == 2 and free.height > free.width * _MIN_PAIR_ASPECT
        if can_pair and sample_bool(self.job.rng, self.job.options.beside_odds):
            first, second = (article.variant.direction for article in self.queue.pending[:2])
            start = max(round(free.width * fraction) - gap // 2, em(_MIN_WIDTH[first]))
            for width in range(start, free.width - gap - em(_MIN_WIDTH[second]), step)[:4]:
                if first == "vertical":
                    yield free._replace(left=free.right - width), free._replace(right=free.right - width - gap)
                else:
                    yield free._replace(right=free.left + width), free._replace(left=free.left + width + gap)
        start = max(round(free.height * fraction) - gap // 2, em(_MIN_HEIGHT))
        for height in range(start, free.height - gap - em(_MIN_REMAINDER), step):
            yield free._replace(bottom=free.top + height), free._replace(top=free.top + height + gap)
        yield free, None

    def _allocate_area(self, free: Box, is_first: bool) -> tuple[float, int]:
        """Return the fraction of `free` for the next article, and the number of articles that will share `free`."""
        area, (minimum, preferred, maximum) = free.width * free.height, self._estimate_areas(0, free, is_first)
        total_minimum, total_preferred, index = minimum, preferred, 1
        while total_minimum + total_preferred <= area * 0.9 and self.queue.peek(index):
            next_minimum, next_preferred, _ = self._estimate_areas(index, free, False)
            if total_minimum + next_minimum > area:
                break
            total_minimum, total_preferred = total_minimum + next_minimum, total_preferred + next_preferred
            index += 1
        float_area = max(area - total_minimum, 0) * preferred / total_preferred
        if index == 1 and float_area > maximum and self.queue.peek(1):
            return (minimum + min(preferred, maximum)) / area, 2  # the next article starts here and continues
        return (minimum + min(float_area, maximum)) / area, index

    def _estimate_areas(self, index: int, free: Box, is_first: bool) -> tuple[float, float, float]:
        """Return an article's minimum area, and the preferred and maximum areas of its float, in square pixels."""
        article, style = self.queue.pending[index], self.style
        variant, em = article.variant, style.font_size
        inline_size = em * (style.tier_measure if variant.direction == "vertical" else style.column_measure)
        column = Frame.from_size(inline_size, free.width * free.height // inline_size, variant.direction)
        text = article.story.pour([column], article.break_token).used_sizes[0] * (inline_size + em * COLUMN_GAP * 0.7)
        headline = 0 if article.is_continuation else _FEATURE_HEADLINE_SIZE if is_first else _MINOR_HEADLINE_SIZE
        minimum = (text + em * free.width * headline) * (1.03 if variant.background == "open" else 1.17)
        minimum += em * _ARTICLE_GAP * free.width / 2
        if article.accepts_pictures:
            preferred = text * variant.picture_fraction * (1.5 if is_first else 0.7)
            return minimum, preferred + 1, em * em * _MAX_PICTURE_AREA
        # An underestimate: the slice grows until the text fits, which leaves little for a quotation to fill.
        return minimum * 0.9, text * 0.05 + 1, em * em * _MAX_QUOTATION_AREA * is_first


def compute_dividers(style: MagazineStyle, placements: list[Placement]) -> Iterator[Box]:
    """Yield rules between adjacent articles, unless a box or a horizontal title already separates them."""
    for before, after in pairwise(placements):
        if before.article.variant.background == after.article.variant.background == "open":
            box, offset = before.box, style.em(_ARTICLE_GAP / 2)
            if after.box.top < box.bottom:
                x = box.right + offset if after.box.left > box.left else box.left - offset
                yield box._replace(left=x, right=x + style.hairline)
            elif after.headline.body.top == after.box.top:
                yield box._replace(top=box.bottom + offset, bottom=box.bottom + offset + style.hairline)
