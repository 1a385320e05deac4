"""Splits a long record into parts of about one page each."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import msgspec
import regex
from msgspec.structs import replace

from ...engine.text_spans import Emphasis, Mark, Ruby
from ...layouts.passages import Passage

# Break positions, best first. Closing brackets, spaces and combining marks stay with the preceding text.
_TRAILING = r"[。．｡！？!?\p{Pe}\p{Pf}\s\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}]*"
_BREAK_PATTERNS = (
    regex.compile(r"(?:[。．｡！？!?]|\.(?=\s))" + _TRAILING),
    regex.compile(r"(?:[、，､]|(?<=\S)\s)" + _TRAILING),
    regex.compile(r"\X"),
)


class Part(msgspec.Struct, frozen=True):
    """A contiguous range of a record's text."""

    passages: tuple[Passage, ...]
    first: int  # index in the record of its first passage


def split_record(passages: Sequence[Passage], limit: int = 4000) -> list[Part]:
    """Split into near-equal parts of at most `limit` characters. Only a paragraph longer than `limit` is broken.

    A heading stays with the text after it. A table, ruby base or grapheme longer than `limit` is not broken.
    """
    starts = [0, *accumulate(len(passage.text) for passage in passages)]
    if starts[-1] <= limit:
        return [Part(tuple(passages), 0)]

    stops = [0]  # candidate part ends, as character offsets in the record
    for (start, end), passage in zip(pairwise(starts), passages, strict=True):
        # No part ends after a heading, unless headings alone would fill it.
        if start == end or (passage.role == "heading" and end < starts[-1] and end - stops[-1] < limit):
            continue
        available = limit - (start - stops[-1])
        if passage.role == "table" or end - start <= available:
            stops.append(end)
        else:
            atomic_marks = filter(_is_atomic, passage.marks)
            excluded = {offset for mark in atomic_marks for offset in range(mark.start + 1, mark.stop)}
            stops += (start + stop for stop in _find_stops(passage.text, 0, available, excluded))

    boundaries = _choose_even_stops(stops, limit)
    groups: list[list[Passage]] = [[] for _ in boundaries[1:]]
    for (start, end), passage in zip(pairwise(starts), passages, strict=True):
        low = min(bisect_right(boundaries, start), len(groups))
        offsets = [stop - start for stop in boundaries[low : bisect_left(boundaries, end)]]
        for index, fragment in enumerate(_split_passage(passage, offsets), low - 1):
            groups[index].append(fragment)
    first_indices = [0, *(min(bisect_left(starts, stop), bisect_right(starts, stop) - 1) for stop in boundaries[1:-1])]
    return [Part(tuple(group), first) for group, first in zip(groups, first_indices, strict=True)]


def _is_atomic(mark: Mark) -> bool:
    return isinstance(mark, Ruby) or (isinstance(mark, Emphasis) and mark.kind == "tate-chu-yoko")


def _find_stops(text: str, offset: int, limit: int, excluded: set[int], rank: int = 0) -> list[int]:
    """Return the end of `text` and, if it exceeds `limit`, its breaks. A worse `rank` is used only where needed."""
    if len(text) <= limit or rank == len(_BREAK_PATTERNS):
        return [offset + len(text)]
    ends = (match.end() for match in _BREAK_PATTERNS[rank].finditer(text))
    offsets = [0, *(end for end in ends if end < len(text) and offset + end not in excluded), len(text)]
    groups = (_find_stops(text[a:b], offset + a, limit, excluded, rank + 1) for a, b in pairwise(offsets))
    return [stop for group in groups for stop in group]


def _split_passage(passage: Passage, offsets: list[int]) -> list[Passage]:
    """Split `passage` at `offsets`, clipping its marks to each fragment."""
    if not offsets:
        return [passage]
    edges = [0, *offsets, len(passage.text)]
    mark_groups: list[list[Mark]] = [[] for _ in edges[1:]]
    for mark in passage.marks:
        for index in range(bisect_right(edges, mark.start) - 1, bisect_left(edges, mark.stop)):
            start, stop = edges[index : index + 2]
            clipped = replace(mark, start=max(mark.start - start, 0), stop=min(mark.stop, stop) - start)
            mark_groups[index].append(clipped)
    continuation = replace(passage, continues=True, new_page=False)
    return [
        replace(continuation if start else passage, text=passage.text[start:stop], marks=tuple(marks))
        for (start, stop), marks in zip(pairwise(edges), mark_groups, strict=True)
    ]


def _choose_even_stops(stops: list[int], limit: int) -> list[int]:
    """Choose the fewest stops that keep each part within `limit`, each nearest to an even division of the rest."""
    # Filling parts greedily from the end gives the part count, and the earliest stop at which each may end.
    earliest = [len(stops) - 1]
    while (i := earliest[-1]) > 0:
        earliest.append(min(bisect_left(stops, stops[i] - limit), i - 1))

    boundaries = [0]
    for remaining in range(len(earliest) - 1, 0, -1):
        start = boundaries[-1]
        low = earliest[remaining - 1]
        high = max(bisect_right(stops, start + limit) - 1, low)
        target = start + (stops[-1] - start) / remaining
        above = bisect_left(stops, target, low, high)
        below = stops[max(above - 1, low)]
        boundaries.append(below if target - below < stops[above] - target else stops[above])
    return boundaries
