"""Itemisation: flattens paragraphs into one list of clusters, with styles and marks as spans over that list."""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from . import jlreq
from .clusters import find_cluster_starts, split_graphemes, split_visible_clusters
from .document import HouseRules, Paragraph, TextStyle
from .glyphs import CombinedCharacter, GlyphKey
from .jlreq import Break
from .text_spans import Coloured, Emphasis, Mark, Ruby


class StyledSpan(NamedTuple):
    start: int
    stop: int
    style: TextStyle


class ItemisedText(Struct):
    keys: list[GlyphKey] = field(default_factory=list)
    bounds: list[int] = field(default_factory=lambda: [0])
    runs: list[StyledSpan] = field(default_factory=list)  # they partition `keys`, in order
    no_break_spans: list[tuple[int, int, Break]] = field(default_factory=list)  # no gaps; the break level inside
    rubies: list[tuple[StyledSpan, str]] = field(default_factory=list)  # in order
    dots: list[StyledSpan] = field(default_factory=list)
    side_lines: list[StyledSpan] = field(default_factory=list)
    warichu: list[StyledSpan] = field(default_factory=list)


def itemise_paragraphs(paragraphs: list[Paragraph], vertical: bool, house_rules: HouseRules) -> ItemisedText:
    itemised = ItemisedText()
    for paragraph in paragraphs:
        first, clusters = len(itemised.keys), split_visible_clusters(paragraph.text)
        itemised.keys += clusters
        itemised.bounds.append(len(itemised.keys))
        _find_no_break_spans(itemised, first, clusters, paragraph.text, vertical, house_rules)
        paragraph_span = StyledSpan(first, len(itemised.keys), paragraph.style.text)
        if paragraph.marks:
            _add_marks(itemised, paragraph_span, _map_marks_to_clusters(paragraph, clusters, first), vertical)
        else:
            itemised.runs.append(paragraph_span)
    return itemised


def _find_no_break_spans(
    itemised: ItemisedText, first: int, clusters: list[str], text: str, vertical: bool, house_rules: HouseRules
) -> None:
    if len(clusters) != len(text):  # the patterns need one code point per cluster, and match no longer cluster
        text = "".join(cluster if len(cluster) == 1 else "\ufffc" for cluster in clusters)
    for match in jlreq.compile_unbreakable_pattern(house_rules.strictness).finditer(text):
        itemised.no_break_spans.append((first + match.start(), first + match.end(), Break.IN_WORD))
    if vertical:
        upright = jlreq.compile_upright_pattern(house_rules.combined_digits, house_rules.upright_capitals)
        for match in upright.finditer(text):
            start, combined = first + match.start(), match["combined"] or ""
            _combine_upright(itemised, start, combined)
            for offset in range(len(combined), len(match[0])):
                _combine_upright(itemised, start + offset, match[0][offset])
            itemised.no_break_spans.append((start, first + match.end(), Break.IN_WORD))


def _combine_upright(itemised: ItemisedText, start: int, run: str) -> None:
    itemised.keys[start : start + len(run)] = [CombinedCharacter(run, offset) for offset in range(len(run))]
    if len(run) > 1:
        itemised.no_break_spans.append((start, start + len(run), Break.NEVER))


def _map_marks_to_clusters(paragraph: Paragraph, clusters: list[str], first: int) -> list[Mark]:
    starts = find_cluster_starts(paragraph.text, clusters)
    mapped = (
        replace(mark, start=first + bisect_left(starts, mark.start), stop=first + bisect_left(starts, mark.stop))
        for mark in paragraph.marks
    )
    return sorted((mark for mark in mapped if mark.start < mark.stop), key=lambda mark: mark.start)


def _add_marks(itemised: ItemisedText, paragraph_span: StyledSpan, marks: list[Mark], vertical: bool) -> None:
    style_marks: list[Mark] = []
    for mark in marks:
        span = StyledSpan(mark.start, mark.stop, paragraph_span.style)
        match mark:
            case Ruby():
                _add_ruby(itemised, span, mark.readings)
            case Emphasis(kind="dots"):
                itemised.dots.append(span)
            case Emphasis(kind="side-line"):
                itemised.side_lines.append(span)
            case Emphasis(kind="tate-chu-yoko"):
                if vertical:
                    _combine_marked_span(itemised, span)
            case Emphasis(kind="warichu"):
                if not itemised.warichu or itemised.warichu[-1].stop <= span.start:
                    itemised.warichu.append(span)
                    style_marks.append(mark)
            case _:
                style_marks.append(mark)
    edges = {edge for span in (paragraph_span, *style_marks) for edge in (span.start, span.stop)}
    for start, stop in pairwise(sorted(edges)):
        covering = [mark for mark in style_marks if mark.start <= start < mark.stop]
        itemised.runs.append(StyledSpan(start, stop, _apply_style_marks(paragraph_span.style, covering)))


def _add_ruby(itemised: ItemisedText, span: StyledSpan, readings: tuple[str, ...]) -> None:
    """Add jukugo ruby per character if every reading fits its base, and otherwise as a group (§3.3.7)."""
    if itemised.rubies and span.start < itemised.rubies[-1][0].stop:
        return
    if len(readings) == span.stop - span.start and all(len(split_graphemes(reading)) <= 2 for reading in readings):
        rubies = [(StyledSpan(i, i + 1, span.style), reading) for i, reading in enumerate(readings, span.start)]
    else:
        rubies = [(span, "".join(readings))]
        itemised.no_break_spans.append((span.start, span.stop, Break.IN_WORD))
    itemised.rubies += [(base, reading) for base, reading in rubies if "".join(split_visible_clusters(reading)).strip()]


def _combine_marked_span(itemised: ItemisedText, span: StyledSpan) -> None:
    keys = itemised.keys[span.start : span.stop]
    run = "".join(key if isinstance(key, str) else " " for key in keys)  # spaces exclude combined characters
    if len(run) == len(keys) <= len(jlreq.COMBINED_WIDTH) and not any(map(str.isspace, run)):
        _combine_upright(itemised, span.start, run)


def _apply_style_marks(style: TextStyle, marks: list[Mark]) -> TextStyle:
    for mark in marks:
        match mark:
            case Coloured():
                style = replace(style, colour=mark.colour)
            case Emphasis(kind="bold"):
                style = replace(style, bold=True)
            case Emphasis(kind="warichu"):
                style = replace(style, size=style.size * jlreq.WARICHU_SCALE)
            case _:
                pass
    return style
