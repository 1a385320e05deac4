"""Font sizes for the decks of a headline, estimated without shaping any text. Lengths are in em of the body text."""

from functools import lru_cache
from math import ceil, log
from typing import NamedTuple

from ..titles import estimate_em_length, find_word_breaks

CLEARANCE = 0.35  # on each side of a headline
LINE_HEIGHT = 1.12
MIN_INLINE_SCALE = 0.8
MARGIN = 0.55  # at both ends of a deck together, in its own em
_SCALES = (6.5, 5.5, 4.6, 3.8, 3.2, 2.7, 2.3, 1.9, 1.6, 1.35, 1.15)  # few, so that headlines share cached glyphs
_SUBHEAD_SCALE = 0.62  # relative to the main deck
_MAX_DECKS = 3
_ASCII_WIDTH = 0.75  # short words are upright, at one em per letter


class Deck(NamedTuple):
    """One phrase of a headline."""

    text: str
    scale: float
    length: float  # of its longest line, in its own em
    lines: int = 1
    break_offset: int = 0  # the start of the second line, if there are exactly two

    @property
    def block_size(self) -> float:
        return self.scale * (self.lines * LINE_HEIGHT + 0.16)

    def get_cost(self, inline_size: float, target_scale: float) -> float:
        """Penalise a deck that is much shorter than `inline_size`, smaller than `target_scale`, or wrapped."""
        shortfall = max(0.7 - self.length * self.scale / inline_size, 0)
        return 5 * shortfall + target_scale / 1.5 * max(log(target_scale / self.scale), 0) + 0.6 * (self.lines - 1)


@lru_cache(maxsize=512)
def fit_decks(phrases: tuple[str, ...], inline_size: float, max_scale: float) -> tuple[Deck, ...]:
    """Return the first of `phrases` as large as fits, then the others that fit on one line at a smaller size."""
    text, middle = phrases[0], len(phrases[0]) / 2
    main = _fit_single_line(text, inline_size, max_scale)
    breaks = [offset for offset in find_word_breaks(text) if abs(offset - middle) < middle * 0.65]
    if len(text) > 6 and main.scale < (max(0.6 * max_scale, 1.5) if breaks else 1.3):
        offset = min(breaks, key=lambda offset: abs(offset - middle - 0.1), default=ceil(middle))
        halves = (_fit_single_line(half, inline_size - 1, max_scale * 0.85) for half in (text[:offset], text[offset:]))
        longer = max(halves, key=lambda half: half.length)
        main = Deck(text, longer.scale, longer.length, 2, offset) if longer.scale > main.scale else main
    if not main.scale:
        length = max(int(inline_size / _SCALES[-1] - MARGIN), 1)
        main = Deck(text, _SCALES[-1], length, ceil(len(text) / length))
    subhead_scale = max(main.scale * _SUBHEAD_SCALE, _SCALES[-1])
    subheads = (_fit_single_line(phrase, inline_size - 1, subhead_scale) for phrase in phrases[1:])
    return (main, *sorted((deck for deck in subheads if deck.scale), key=lambda deck: -deck.scale))[:_MAX_DECKS]


def _fit_single_line(text: str, inline_size: float, max_scale: float) -> Deck:
    """The scale of the result is 0 if `text` is too long."""
    length = estimate_em_length(text, _ASCII_WIDTH)
    max_scale = min(max_scale, inline_size / (length * (MIN_INLINE_SCALE + 0.05) + MARGIN))
    return Deck(text, next((scale for scale in _SCALES if scale <= max_scale), 0), length)
