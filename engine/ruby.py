"""Positions ruby and emphasis dots relative to their base characters (JLREQ §3.3)."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from . import jlreq
from .itemisation import ItemisedText, StyledSpan

_ANNOTATION_OFFSET = 0.5 + jlreq.RUBY_CLEARANCE + jlreq.RUBY_SCALE / 2  # from the base's centre line to the ruby's


class Spacing(NamedTuple):
    """The inline space of each base character, in pixels. Long ruby increases it."""

    body: np.ndarray
    advance: np.ndarray  # to the next character
    end_advance: np.ndarray  # to the end of the line, if the character is last
    ruby_leads: dict[int, float]  # from the start of the line, if the character is first


class Anchors(NamedTuple):
    """Attaches each annotation glyph to its nearest base character, so that it follows line breaks."""

    character: np.ndarray  # ascending
    inline: np.ndarray  # from that character's pen
    block: np.ndarray  # rightward of vertical text, and upward of horizontal


def anchor_ruby(
    itemised: ItemisedText, spacing: Spacing, bounds: list[int], starts: np.ndarray, ends: np.ndarray, classes: bytes
) -> Anchors:
    """Anchor every ruby, widening `spacing` in place. The other arguments are fields of the shaped readings."""
    occupied = {index for base, _ in itemised.rubies for index in range(base.start, base.stop)}
    paragraph_bounds = set(itemised.bounds)
    rows: list[tuple[int, float, float]] = []
    for (base, _), first, last in zip(itemised.rubies, bounds, bounds[1:], strict=False):
        pens = (starts[first:last] - starts[first]).tolist()
        length = ends.item(last - 1) - starts.item(first)
        excess = length - _measure_base(base, spacing)
        if excess > 0:
            before, after = _compute_overhang(itemised, base, excess, occupied, paragraph_bounds)
            shift = _widen_base(base, spacing, excess - before - after, before, after, paragraph_bounds)
            pens = [pen - shift for pen in pens]
        else:
            is_latin = classes[first] in jlreq.WESTERN
            pens = _distribute_ruby(pens, -excess, base, is_centred=is_latin or base.stop - base.start == 1)
        base_pens = [0, *accumulate(spacing.advance[base.start : base.stop - 1].tolist())]
        middle = base.style.size * jlreq.RUBY_SCALE / 2
        for pen in pens:
            nearest = max(bisect_right(base_pens, pen + middle) - 1, 0)
            rows.append((base.start + nearest, pen - base_pens[nearest], base.style.size * _ANNOTATION_OFFSET))
    character, inline, block = np.array(rows).T
    return Anchors(character.astype(np.intp), inline, block)


def anchor_dots(itemised: ItemisedText, spacing: Spacing, bases: list[StyledSpan], lengths: np.ndarray) -> Anchors:
    """Centre a dot on each of `bases`, on the opposite side if that character has ruby."""
    ruby_bases = {index for base, _ in itemised.rubies for index in range(base.start, base.stop)}
    character = np.array([base.start for base in bases])
    block = np.array([base.style.size * (-1 if base.start in ruby_bases else 1) for base in bases]) * _ANNOTATION_OFFSET
    return Anchors(character, (spacing.body[character] - lengths) / 2, block)


def _measure_base(base: StyledSpan, spacing: Spacing) -> float:
    return sum(spacing.advance[base.start : base.stop - 1].tolist()) + spacing.body.item(base.stop - 1)


def _distribute_ruby(pens: list[float], slack: float, base: StyledSpan, is_centred: bool) -> list[float]:
    """Centre short ruby or, over a group, spread it with end gaps half the inner gaps (§3.3.5, §3.3.6)."""
    if is_centred or len(pens) == 1:
        return [pen + slack / 2 for pen in pens]
    end = min(slack / len(pens) / 2, base.style.size / 2)
    inner = (slack - 2 * end) / (len(pens) - 1)
    return [pen + end + inner * index for index, pen in enumerate(pens)]


def _compute_overhang(
    itemised: ItemisedText, base: StyledSpan, excess: float, occupied: set[int], paragraph_bounds: set[int]
) -> tuple[float, float]:
    """Return how far long ruby overhangs each neighbour. No neighbour is overhung from both sides."""
    amounts = []
    for neighbour, edge in ((base.start - 1, base.start), (base.stop, base.stop)):
        key = "" if edge in paragraph_bounds or neighbour in occupied else itemised.keys[neighbour]
        if isinstance(key, str) and jlreq.ALLOWS_OVERHANG.match(key):
            occupied.add(neighbour)
            amounts.append(min(excess / 2, base.style.size * base.style.inline_scale * jlreq.RUBY_SCALE))
        else:
            amounts.append(0)
    return amounts[0], amounts[1]


def _widen_base(
    base: StyledSpan, spacing: Spacing, remainder: float, before: float, after: float, paragraph_bounds: set[int]
) -> float:
    """Widen `base` by `remainder`, the part that cannot overhang. Return how far the ruby starts before it."""
    pad = remainder / (base.stop - base.start) / 2
    spacing.advance[base.start : base.stop - 1] += 2 * pad
    spacing.end_advance[base.start : base.stop] += pad
    spacing.advance[base.stop - 1] += pad
    spacing.end_advance[base.stop - 1] += after
    if base.start not in paragraph_bounds:
        spacing.advance[base.start - 1] += pad
    spacing.ruby_leads.update(dict.fromkeys(range(base.start, base.stop), pad))
    spacing.ruby_leads[base.start] += before
    return pad + before
