"""Planning one article, in whole lines of the grid.

Each sampled shape is paired with each headline candidate, and a photo absorbs the surplus lines. The result is the
plan of lowest cost in which the text fits.
"""

from collections.abc import Iterator
from functools import cache
from heapq import heapify, heappop, heappush
from math import log
from typing import NamedTuple

from numpy.random import Generator

from ...engine.flow import BreakToken, FlowResult
from ..image_cropping import get_aspect_error
from ..sampling import sample_float
from .article_content import Article
from .article_shapes import Shape, count_aligned, get_shape_cost, is_connected, sample_shape, subtract_slots
from .grid import Grid, Slot, count_lines
from .headline_candidates import ArticleRequest, Headline, HeadlineCandidate, HeadlineGenerator

_SHAPE_SAMPLES = 24
_MIN_RUN_LINES = 3  # of text in a column
_MIN_PHOTO_AREA, _MIN_PHOTO_LINES = 12, 6
_CAPTION_CHARACTERS = 5  # maximum, per line of photo area
_MIN_CONTINUED_LINES = 8  # on the next page
_CONTINUATION_COST, _MISSING_PHOTO_COST, _FALLBACK_COST = 2, 25, 1000

# Cost, shape, headlines and surplus lines (negative on overflow). A plain tuple, because a page creates thousands.
type _Candidate = tuple[float, Shape, HeadlineCandidate, int]


class ArticlePlan(NamedTuple):
    article: Article
    cost: float
    shape: Shape
    headlines: list[Headline]
    lead: Slot | None
    photo: Slot | None
    runs: Shape  # the slots of the body text
    boxed: bool
    continues: bool  # on the next page; the line after the last run is reserved for a note

    def pour_body(self, grid: Grid) -> FlowResult:
        frames = [grid.get_frame(run, self.boxed) for run in self.runs]
        force = self.continues and len(self.shape) == grid.columns  # the next page would offer no more space
        return self.article.story.pour(frames, BreakToken(1) if self.lead else self.article.break_token, force=force)


class ArticlePlanner:
    def __init__(self, grid: Grid, article: Article, request: ArticleRequest) -> None:
        self.grid, self.article, self.request = grid, article, request
        self._headlines = HeadlineGenerator(grid, article, request)

    def find_plan(self, free: Shape, rng: Generator) -> ArticlePlan | None:
        """Best-first search: a candidate is expanded only when the lower bound of its cost is the lowest."""
        candidates, get_lower_bound = self._list_candidates(free, rng), cache(self._get_min_surplus_cost)
        heap: list[tuple[float, int, ArticlePlan | None]] = [
            (cost + get_lower_bound(surplus), index, None) for index, (cost, _, _, surplus) in enumerate(candidates)
        ]
        heapify(heap)
        while heap:
            _, index, plan = heappop(heap)
            if plan and (plan.continues or plan.pour_body(self.grid).done):
                return plan
            if not plan and (plan := self._build_plan(*candidates[index])):
                heappush(heap, (plan.cost, index, plan))
        return None

    def _list_candidates(self, free: Shape, rng: Generator) -> list[_Candidate]:
        boxed, candidates = self.request.boxed, list[_Candidate]()
        shapes = [free] if self.request.is_last else self._sample_shapes(free, rng)
        for shape in map(list, dict.fromkeys(map(tuple, shapes))):
            is_rectangle = count_aligned(shape, "start") == count_aligned(shape, "stop") == len(shape)
            if boxed and not is_rectangle:
                continue
            # Vertical articles interlock, while horizontal ones are mostly rectangles.
            vertical = self.grid.area.direction == "vertical"
            penalty = 1.2 * (is_rectangle and not boxed) if vertical else 3 * (not is_rectangle)
            cost, capacity = get_shape_cost(free, shape) + penalty, count_lines(shape) - len(shape) * (1 + boxed)
            can_continue = shape == free and not boxed
            for heading in self._headlines.generate_candidates(shape):
                if capacity >= heading.lines or can_continue:
                    candidates.append((cost + heading.cost, shape, heading, capacity - heading.lines))
        if not boxed:
            candidates.append((_FALLBACK_COST, free, self._headlines.make_fallback(), -_MIN_CONTINUED_LINES))
        return candidates

    def _sample_shapes(self, free: Shape, rng: Generator) -> Iterator[Shape]:
        request, text = self.request, self._headlines.text_lines
        extra = request.span * request.scale * 2 / self._headlines.line_height + request.photo + 35 * request.banner
        for _ in range(_SHAPE_SAMPLES):
            if shape := sample_shape(rng, free, text + extra * sample_float(rng, (0.35, 1.25)), request.span):
                yield shape
        for count in range(1, len(free) + 1):  # shapes of full slots, which are always valid
            capacity = count_lines(free[:count]) - count
            if capacity > text or count == len(free):
                yield free[:count]
            if capacity > 1.5 * (text + extra):
                break

    def _get_min_surplus_cost(self, surplus: int) -> float:
        cost = self._get_surplus_cost(surplus, has_photo=surplus < 0)
        return min(cost, self._get_photo_cost(surplus)) if self.article.photo and surplus >= _MIN_PHOTO_AREA else cost

    def _get_surplus_cost(self, surplus: int, has_photo: bool) -> float:
        cost = 0 if has_photo else _MISSING_PHOTO_COST if self.article.requires_photo else self.request.photo / 15
        if surplus < 0:
            return cost + (_CONTINUATION_COST + max(surplus + _MIN_CONTINUED_LINES, 0))
        return cost + min(0.5 * surplus**2, 2 * surplus)

    def _get_photo_cost(self, area: int) -> float:
        ratio = area / (self.request.photo or 20)
        return 3 * log(ratio) ** 2 + 4 * max(ratio - 2, 0) + 1.5 * (not self.request.photo)

    def _build_plan(self, cost: float, shape: Shape, heading: HeadlineCandidate, surplus: int) -> ArticlePlan | None:
        def translate_slot(slot: Slot) -> Slot:
            column, start, *_ = shape[slot.column]
            return Slot(column, start + slot.start, start + slot.stop, slot.span)

        headlines = [headline._replace(slot=translate_slot(headline.slot)) for headline in heading.headlines]
        lead, photo, boxed = heading.lead and translate_slot(heading.lead), None, self.request.boxed
        runs = [Slot(slot.column, slot.start, slot.stop - 1 - boxed) for slot in shape]
        runs = subtract_slots(runs, [headline.slot for headline in headlines] + ([lead] if lead else []))
        area = surplus if surplus >= 0 else min(self.request.photo, count_lines(runs) // 3)
        if runs and self.article.photo and area >= _MIN_PHOTO_AREA:
            for penalty, slot in sorted(self._generate_photo_slots(runs, area)):
                if _is_readable(narrowed := subtract_slots(runs, [slot])):
                    cost += penalty + self._get_photo_cost(area)
                    photo, runs, surplus = slot, narrowed, surplus - slot.lines * slot.span
                    break
        if not _is_readable(runs):
            return None
        if surplus < 0:
            runs[-1] = runs[-1]._replace(stop=runs[-1].stop - 1)
        cost += self._get_surplus_cost(surplus, bool(photo))
        return ArticlePlan(self.article, cost, shape, headlines, lead, photo, runs, boxed, surplus < 0)

    def _generate_photo_slots(self, runs: Shape, area: int) -> Iterator[tuple[float, Slot]]:
        """Yield slots of at most `area` lines, with costs: in the far top or bottom corner, or beside the headline."""
        photo, first, last = self.article.photo if self.article.requires_photo else None, runs[0], runs[-1]
        if photo and len(photo.caption) > area * _CAPTION_CHARACTERS:
            return
        # A picture from the input tolerates less cropping than one that is selected for the slot.
        aspect, max_error, weight = (photo.picture.aspect, 0.25, 5) if photo else (1.25, 0.6, 1.5)
        for span in range(1, min(len(runs), area // _MIN_PHOTO_LINES) + 1):
            box = self.grid.get_frame(Slot(0, 0, lines := area // span, span)).box
            if (error := get_aspect_error(box.width / box.height, aspect)) > max_error:
                continue
            if count_aligned(runs, "stop") >= span:
                yield error * weight, Slot(first.column, first.stop - lines, first.stop, span)
            if count_aligned(runs, "start") >= span:
                yield error * weight + 0.1, Slot(first.column, first.start, first.start + lines, span)
            if count_aligned(runs[::-1], "stop") >= span:
                yield error * weight + 0.2, Slot(last.column - span + 1, last.stop - lines, last.stop, span)


def _is_readable(runs: Shape) -> bool:
    return min((run.lines for run in runs), default=0) >= _MIN_RUN_LINES and is_connected(runs)
