"""Greedy line breaking. Each line can start at any character and have its own inline size."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from msgspec import Struct

from . import jlreq
from .document import ALIGNMENT_FRACTIONS
from .jlreq import Break, CharClass
from .shaping import ShapedText

_TOLERANCE = 1e-6
# Compression is preferred to stretching, unless it needs this many times the adjustment and a break is allowed.
_COMPRESSION_PREFERENCE = 3
_MIN_LINE_LENGTH = 4  # em


class LineBox(Struct, gc=False):
    """Characters `start` to `stop` of a `ShapedText`. The next line starts at `stop`."""

    paragraph: int
    start: int
    stop: int
    justified_stop: int  # trailing spaces and hanging punctuation come after it
    offset: float  # from the start of the line to the first glyph
    slack: float  # the space that justification adds, or removes if negative


def break_paragraph(shaped: ShapedText, paragraph: int, inline_size: float, offset: int = 0) -> Iterator[LineBox]:
    start, stop = shaped.bounds[paragraph] + offset, shaped.bounds[paragraph + 1]
    while start < stop:
        line = break_line(shaped, start, inline_size)
        yield line
        start = line.stop


def break_line(shaped: ShapedText, start: int, inline_size: float) -> LineBox:
    """Return the line that begins at character `start`. It has at least one character, whatever `inline_size`."""
    index = bisect_right(shaped.bounds, start) - 1
    style, end = shaped.paragraphs[index].style, shaped.bounds[index + 1]
    indent, end_indent = _compute_indents(shaped, index, start, inline_size)
    available = inline_size - indent - end_indent

    stop, hangs = _choose_break(shaped, start, end, available)
    justified_stop = _skip_trailing_spaces(shaped, start, stop) - hangs
    slack = available - _measure_length(shaped, start, justified_stop)
    if slack < 0:
        slack = max(slack, -_measure_compressible(shaped, start, justified_stop))
    elif style.align == "justify" and (stop < end or hangs):
        # The space after closing punctuation is either kept in full or removed (§3.1.9).
        last = justified_stop - 1
        blank = jlreq.BUILT_IN_BLANK.get(shaped.classes[last], (0, 0))[1] * shaped.em.item(last)
        slack -= blank if blank <= slack + _TOLERANCE and not hangs else 0
    else:
        indent += slack * ALIGNMENT_FRACTIONS.get(style.align, 0)
        slack = 0
    return LineBox(index, start, stop, justified_stop, indent, slack)


def _compute_indents(shaped: ShapedText, index: int, start: int, inline_size: float) -> tuple[float, float]:
    """Return the start and end indents in pixels, reduced in a narrow frame to leave space for text."""
    paragraph = shaped.paragraphs[index]
    style, first_class = paragraph.style, shaped.classes[start]
    is_first_line = start == shaped.bounds[index] and not paragraph.continues
    if not (is_first_line or style.start_indent or style.end_indent):
        return shaped.ruby_leads.get(start, 0), 0
    em, before = style.text.size * style.text.inline_scale, style.start_indent
    if is_first_line and not (first_class == CharClass.WIDE_SPACE and style.indent > 0):
        is_bracket = first_class == CharClass.OPENING and style.indent > 0
        before += style.indent + (shaped.house_rules.bracket_indent if is_bracket else 0)
    before, after = max(before, 0) * em, style.end_indent * em
    max_indent = max(inline_size - _MIN_LINE_LENGTH * em, min(em, inline_size - em), 0)
    if before + after > max_indent:
        before, after = before * max_indent / (before + after), after * max_indent / (before + after)
    return max(before, shaped.ruby_leads.get(start, 0)), after


def _choose_break(shaped: ShapedText, start: int, end: int, available: float) -> tuple[int, bool]:
    """Return the index at which the line stops, and whether its last character hangs."""
    fit = _find_natural_fit(shaped, start, end, available)
    breaks = shaped.breaks
    if fit == end:
        return end, False
    next_stop = breaks.find(Break.ALLOWED, fit) + 1  # the first allowed break that overflows at natural spacing
    justified_stop = _skip_trailing_spaces(shaped, start, next_stop)
    if justified_stop <= fit:
        return next_stop, False
    if shaped.house_rules.hanging and justified_stop == fit + 1 > start + 1 and shaped.classes[fit] in jlreq.HANGING:
        return next_stop, True
    excess = _measure_length(shaped, start, justified_stop) - available
    if excess <= _measure_compressible(shaped, start, justified_stop) + _TOLERANCE:
        shortfall = available - _measure_length(shaped, start, fit)
        if fit == start or breaks[fit - 1] != Break.ALLOWED or excess <= shortfall * _COMPRESSION_PREFERENCE:
            return next_stop, False
    for level in (Break.ALLOWED, Break.BESIDE_WORD, Break.IN_WORD, Break.KINSOKU):
        if stop := breaks.rfind(level, start, fit) + 1:
            return stop, False
    return next(index for index in range(start, end) if breaks[index] != Break.NEVER) + 1, False


def _find_natural_fit(shaped: ShapedText, start: int, end: int, available: float) -> int:
    limit = shaped.starts.item(start) + available + _TOLERANCE
    fit = bisect_left(shaped.starts.data, limit, start, end)
    while fit > start and shaped.ends.item(fit - 1) > limit:
        fit -= 1
    return fit


def _skip_trailing_spaces(shaped: ShapedText, start: int, stop: int) -> int:
    while stop > start + 1 and shaped.classes[stop - 1] in jlreq.SPACES:
        stop -= 1
    return stop


def _measure_length(shaped: ShapedText, start: int, stop: int) -> float:
    return shaped.ends.item(stop - 1) - shaped.starts.item(start)


def _measure_compressible(shaped: ShapedText, start: int, stop: int) -> float:
    return shaped.compressible.item(stop - 1) - shaped.compressible.item(start)
