"""Candidate arrangements of an article's headlines and lead. Slots are relative to the article's first corner."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from ...engine.flow import BreakToken
from .article_content import Article
from .article_shapes import MIN_SLOT_LINES, Shape, count_aligned
from .grid import Grid, Slot, count_lines
from .headline_sizing import CLEARANCE, Deck, fit_decks

_BANNER_LENGTHS = range(18, 64)  # lines
_MAX_LEAD_COLUMN_EMS = 20  # a lead across two longer columns would be hard to read


class ArticleRequest(NamedTuple):
    """The preferred presentation of an article. The planner may drop any of it to make the page fit."""

    scale: float  # maximum headline size, in em
    span: int  # headline length, in columns
    photo: int  # photo area in lines, or 0
    lead: bool
    banner: bool  # an orthogonal headline across the whole first slot
    orthogonal: bool  # an orthogonal headline across part of it
    boxed: bool
    is_last: bool  # the article must take the whole free area


class Headline(NamedTuple):
    slot: Slot
    decks: tuple[Deck, ...]
    orthogonal: bool = False


class HeadlineCandidate(NamedTuple):
    cost: float
    headlines: tuple[Headline, ...]
    lead: Slot | None
    lines: int  # the area of the whole article, without a photo


class HeadlineGenerator:
    def __init__(self, grid: Grid, article: Article, request: ArticleRequest) -> None:
        self.grid, self.article, self.request = grid, article, request
        self.line_height = grid.line_advance / grid.font_size
        self._get_parallel = cache(lambda *key: list(self._generate_parallel(*key)))
        self._get_orthogonal = cache(lambda lines: self._make_candidate(*self._fit_orthogonal(lines, article.phrases)))
        self._count_lines = cache(self._measure_text)
        has_short_lines = grid.get_inline_size() < _MAX_LEAD_COLUMN_EMS * grid.font_size
        self._has_lead = request.lead and article.has_lead and has_short_lines
        self.text_lines = self._count_lines(1, article.break_token)

    def generate_candidates(self, shape: Shape) -> Iterator[HeadlineCandidate]:
        """A headline can span only columns whose slots start on the same line."""
        request, phrases, width = self.request, self.article.phrases, shape[0].lines - 1 - self.request.boxed
        for span in range(1, min(count_aligned(shape, "start"), request.span + 1) + 1):
            yield from self._get_parallel(span, None)
        if request.banner and width in _BANNER_LENGTHS and len(phrases) > 1 and len(shape) > 1:
            for span in range(2, min(count_aligned(shape[1:], "start"), request.span) + 1):
                yield from self._get_parallel(span, width)
        if request.orthogonal:
            natural = ceil((len(self.article.phrases[0]) + 1) * request.scale / self.line_height)
            lengths = {natural, natural * 4 // 5, width}
            yield from (self._get_orthogonal(lines) for lines in lengths if MIN_SLOT_LINES <= lines <= width)

    def make_fallback(self) -> HeadlineCandidate:
        """Return a headline that is shrunk into two lines of one column."""
        decks = fit_decks(self.article.phrases[:1], self._get_span_ems(1), 1.6)
        return self._make_candidate(0, Headline(Slot(0, 0, 2), decks))

    def _measure_text(self, span: int, break_token: BreakToken) -> int:
        """Count the lines that the text from `break_token` takes, when they are `span` columns long."""
        frame = self.grid.get_frame(Slot(0, 0, 10**8, span), self.request.boxed)
        return ceil(self.article.story.pour([frame], break_token).used_sizes[0] / self.grid.line_advance)

    def _get_span_ems(self, span: int) -> float:
        return self.grid.get_inline_size(span) / self.grid.font_size - self.request.boxed

    def _fit_orthogonal(self, lines: int, phrases: tuple[str, ...]) -> tuple[float, Headline]:
        inline_size, block_size = lines * self.line_height, self._get_span_ems(1) - 2 * CLEARANCE
        decks = fit_decks(phrases, inline_size, min(self.request.scale * 1.2, block_size * 0.7))
        decks = decks[: max(sum(end <= block_size for end in accumulate(deck.block_size for deck in decks)), 1)]
        filled = sum(deck.block_size for deck in decks) / block_size
        cost = 15 * max(0.65 - filled, filled - 1, 0) + decks[0].get_cost(inline_size, self.request.scale)
        return cost, Headline(Slot(0, 0, lines), decks, True)

    def _generate_parallel(self, span: int, banner_lines: int | None) -> Iterator[HeadlineCandidate]:
        """Yield headlines in the body's direction, with each deck count. Under a banner they use the other phrases."""
        request, phrases, inline_size = self.request, self.article.phrases, self._get_span_ems(span)
        max_scale, above = request.scale, ()
        cost = 2.5 * (request.banner or request.orthogonal) + 0.8 * abs(span - request.span)
        if banner_lines:
            cost, banner = self._fit_orthogonal(banner_lines, phrases[: 2 if len(phrases) > 2 else 1])
            phrases = tuple(text for text in phrases if all(text != deck.text for deck in banner.decks))
            max_scale, above = min(banner.decks[0].scale * 0.65, 3.8), (banner,)
        decks = fit_decks(phrases, inline_size, min(max_scale, 0.6 + inline_size / 7.5))
        cost += decks[0].get_cost(inline_size, max_scale)
        no_subhead_cost = 0 if above else 3 if self.article.is_continuation else max_scale / 2.5
        for count in range(len(decks), 0, -1):
            lines = ceil((sum(deck.block_size for deck in decks[:count]) + 2 * CLEARANCE) / self.line_height)
            penalty = no_subhead_cost * (count == 1 < len(decks))
            for extra in (0, 1):
                headline = Headline(Slot(len(above), 0, lines + extra, span), decks[:count])
                yield self._make_candidate(cost + penalty + 0.4 * extra, *above, headline)

    def _make_candidate(self, cost: float, *headlines: Headline) -> HeadlineCandidate:
        lines, last = count_lines([headline.slot for headline in headlines]), headlines[-1].slot
        if not self._has_lead or last.span == 1:
            return HeadlineCandidate(cost + 2 * self._has_lead, headlines, None, lines + self.text_lines)
        span = min(last.span, 3 if self._count_lines(2, BreakToken(stop=1)) > 7 else 2)
        lead = Slot(last.column, last.stop, last.stop + self._count_lines(span, BreakToken(stop=1)) + 1, span)
        return HeadlineCandidate(cost, headlines, lead, lines + lead.lines * span + self._count_lines(1, BreakToken(1)))
