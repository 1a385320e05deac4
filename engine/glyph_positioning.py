"""Computes the pen position of every glyph on the page, including ruby, dots, side lines and warichu."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from . import jlreq
from .colour import Colour
from .geometry import Box, expand_ranges
from .glyphs import BODY
from .itemisation import StyledSpan
from .jlreq import Break
from .justification import justify_lines
from .line_breaking import LineBox
from .shaping import Annotation, ShapedText

type SideLine = tuple[Box, Colour | None]

_FLIP_Y = np.array([[1.0], [-1.0]])


class LineSpan(NamedTuple):
    """A line of the label: a line box, a part of one that warichu divides, or a ruby."""

    line: int  # index of the line box that it is in or beside
    length: int  # in characters
    base: tuple[int, int] | None = None  # the character range of a ruby's base


class GlyphRun(NamedTuple):
    shaped_text: ShapedText
    character: np.ndarray
    pens: np.ndarray  # two rows: x and y
    line_spans: list[LineSpan]  # they partition `character`; empty for dots, which are not labelled


class PositionedText(NamedTuple):
    runs: list[GlyphRun]
    side_lines: list[SideLine]


def position_glyphs(shaped: ShapedText, lines: list[LineBox], origins: list[tuple[float, float]]) -> PositionedText:
    """Justify and position `lines`. `origins` has the page position of the start of each line's centre line."""
    character, line, inline = justify_lines(shaped, lines)
    offsets = np.zeros((2, len(inline)))
    offsets[0] = inline
    line_spans = [LineSpan(index, line_box.stop - line_box.start) for index, line_box in enumerate(lines)]
    if shaped.warichu:
        line_spans = list(_position_warichu(shaped, lines, offsets.T))
    pens = np.array(origins, float).T.take(line, axis=1) + _to_page_axes(shaped, offsets)
    runs = [GlyphRun(shaped, character, pens, line_spans)]
    for annotation in (shaped.ruby, shaped.dots):
        if annotation and (run := _position_annotation(annotation, lines, pens, labelled=annotation is shaped.ruby)):
            runs.append(run)
    return PositionedText(runs, list(_build_side_lines(shaped, lines, pens.T)))


def _to_page_axes(shaped: ShapedText, offsets: np.ndarray) -> np.ndarray:
    """Convert inline and block `offsets` to x and y. Block offsets are positive towards the ruby side."""
    return offsets[::-1] if shaped.direction == "vertical" else offsets * _FLIP_Y


def _position_annotation(
    annotation: Annotation, lines: list[LineBox], pens: np.ndarray, labelled: bool
) -> GlyphRun | None:
    shaped, anchors, bases = annotation
    start, stop = np.array([(line.start, line.stop) for line in lines]).T
    character, line = expand_ranges(anchors.character.searchsorted(start), anchors.character.searchsorted(stop))
    if not len(character):
        return None
    base_index = anchors.character[character] + ((stop - start).cumsum() - stop)[line]
    offsets = np.array((anchors.inline[character], anchors.block[character]))
    line_spans = []
    if labelled:
        reading = np.searchsorted(shaped.bounds, character, "right") - 1
        edges = [0, *(np.flatnonzero(np.diff(reading) | np.diff(line)) + 1).tolist(), len(character)]
        for first, last in pairwise(edges):
            base, line_box = bases[reading.item(first)], lines[line.item(first)]
            base_range = max(base.start, line_box.start), min(base.stop, line_box.stop)
            line_spans.append(LineSpan(line.item(first), last - first, base_range))
    return GlyphRun(shaped, character, pens.take(base_index, axis=1) + _to_page_axes(shaped, offsets), line_spans)


def _split_spans_by_line(spans: list[StyledSpan], lines: list[LineBox]) -> Iterator[list[tuple[StyledSpan, int]]]:
    """Yield each line's parts of `spans`, with the shift from their indices to indices over all of `lines`."""
    starts, first = [span.start for span in spans], 0
    for line in lines:
        parts = (span for span in spans[: bisect_right(starts, line.stop - 1)] if span.stop > line.start)
        shift = first - line.start
        yield [(StyledSpan(max(start, line.start), min(stop, line.stop), style), shift) for start, stop, style in parts]
        first += line.stop - line.start


def _position_warichu(shaped: ShapedText, lines: list[LineBox], offsets: np.ndarray) -> Iterator[LineSpan]:
    """Arrange each warichu in two rows (§3.4), updating `offsets` in place."""
    for index, (line, parts) in enumerate(zip(lines, _split_spans_by_line(shaped.warichu, lines), strict=True)):
        edges = {line.start, line.stop}
        for (start, stop, style), shift in parts:
            padding = shaped.em.item(start)
            ends = 2 * (shaped.ends[start:stop] - padding - shaped.starts[start])
            pens, available = np.append(0, ends[:-1]), ends[-1] / 2 + padding
            split = _choose_row_break(shaped.breaks[start:stop], ends, available)
            rows = offsets[start + shift : stop + shift]
            indent = (available - max(ends[split - 1], ends[-1] - ends[split - 1])) / 2
            pens[split:] -= ends[split - 1]
            rows[:, 0] = rows[0, 0] + max(indent, 0) + pens
            rows[:split, 1] = half = style.size * jlreq.WARICHU_SCALE / 2
            rows[split:, 1] = -half
            edges |= {start, start + split, stop}
        yield from (LineSpan(index, stop - start) for start, stop in pairwise(sorted(edges)))


def _choose_row_break(breaks: bytes, ends: np.ndarray, available: float) -> int:
    """Return the lowest-level break at which the first row is the longer one and fits in `available`."""
    first = int(ends.searchsorted(ends[-1] / 2 - 1e-6))
    fitting = [i for i in range(first, len(ends)) if ends[i] <= available + 1e-6 and breaks[i] != Break.NEVER]
    return min(fitting, key=breaks.__getitem__, default=first) + 1


def _build_side_lines(shaped: ShapedText, lines: list[LineBox], pens: np.ndarray) -> Iterator[SideLine]:
    """Yield side lines: below horizontal text, and right of vertical text unless ruby or dots are there."""
    for parts in _split_spans_by_line(shaped.side_lines, lines) if shaped.side_lines else ():
        for (start, stop, style), shift in parts:
            (x, y), (last_x, last_y) = pens[start + shift].tolist(), pens[stop - 1 + shift].tolist()
            body_size = shaped.glyph_table.metrics.item(BODY, shaped.glyph_index.item(stop - 1))
            distance, width = style.size * jlreq.SIDE_LINE_DISTANCE, max(round(style.size * jlreq.SIDE_LINE_WIDTH), 1)
            if shaped.direction == "vertical":
                left = round(x + (-distance - width if _is_annotated(shaped, start, stop) else distance))
                yield Box(left, round(y), left + width, round(last_y + body_size)), style.colour
            else:
                top = round(y + distance)
                yield Box(round(x), top, round(last_x + body_size), top + width), style.colour


def _is_annotated(shaped: ShapedText, start: int, stop: int) -> bool:
    """Return whether the range or a neighbouring character, whose ruby may overhang, has ruby or dots."""
    anchored = (annotation.anchors.character for annotation in (shaped.ruby, shaped.dots) if annotation)
    return any(characters.searchsorted(start - 1) < characters.searchsorted(stop + 1) for characters in anchored)
