"""Justification: distributes each line's slack among its gaps, vectorised over the lines of a page."""

from itertools import accumulate
from operator import sub
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from .geometry import expand_ranges
from .jlreq import MAX_STRETCH, RANK_COUNT
from .line_breaking import LineBox
from .shaping import ShapedText


class InlinePositions(NamedTuple):
    """One entry per character of the lines, in order."""

    character: np.ndarray  # index into the `ShapedText`
    line: np.ndarray
    inline: np.ndarray  # pixels from the start of the line


def justify_lines(shaped: ShapedText, lines: list[LineBox]) -> InlinePositions:
    _, starts, stops, justified_stops, offsets, slacks = zip(*map(astuple, lines), strict=True)
    character, line = expand_ranges(np.array(starts), np.array(stops))
    firsts = list(accumulate(map(sub, stops[:-1], starts, strict=False), initial=0))
    inline = shaped.starts.take(character)
    if any(slacks):
        adjustable = character < (np.array(justified_stops) - 1).take(line)
        change = _distribute_slack(shaped, character, line, np.array(slacks, float), adjustable)
        inline += change.cumsum() - change
    return InlinePositions(character, line, inline + (offsets - inline.take(firsts)).take(line))


def _distribute_slack(
    shaped: ShapedText, character: np.ndarray, line: np.ndarray, slack: np.ndarray, adjustable: np.ndarray
) -> np.ndarray:
    """Return the adjustment of each gap. Each rank is used up evenly before the next (§3.8.3, §3.8.4)."""
    _, shrink, shrink_rank, stretch, stretch_rank = shaped.gaps.take(character, axis=0).T
    size, is_short = shaped.em.take(character), (slack > 0).take(line)
    capacity = np.where(is_short, stretch, shrink) * size * adjustable
    group = line * RANK_COUNT + np.where(is_short, stretch_rank, shrink_rank).astype(np.intp)
    totals = np.bincount(group, capacity, len(slack) * RANK_COUNT).reshape(-1, RANK_COUNT)
    cumulative = totals.cumsum(axis=1)
    required = np.abs(slack)[:, None] - (cumulative - totals)
    used = np.minimum(np.maximum(required, 0) / np.maximum(totals, 1e-9), 1)
    # Slack beyond the capacity of all ranks is spread over every stretchable gap.
    elastic = (capacity > 0) * size
    remainder = np.maximum(slack - cumulative[:, -1], 0) / np.maximum(np.bincount(line, elastic, len(slack)), 1e-9)
    sign = np.sign(slack) * (remainder <= MAX_STRETCH)
    return (capacity * used.take(group) + elastic * remainder.take(line)) * sign.take(line)
