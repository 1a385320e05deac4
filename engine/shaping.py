"""Text shaping: converts paragraphs to flat arrays of glyphs, spacing and break opportunities."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import count, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ..fonts.face import Face
from . import jlreq
from .document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from .enums import Strictness
from .glyphs import BODY, CLASS, Glyph, GlyphKey, resolve_glyphs
from .itemisation import ItemisedText, StyledSpan, itemise_paragraphs
from .jlreq import Break, CharClass
from .labels import Direction
from .ruby import Anchors, Spacing, anchor_dots, anchor_ruby

_KERNED = re.compile(rb"\x%02x(?=[\x%02x\x%02x])" % (CharClass.LETTER, CharClass.LETTER, CharClass.NARROW_CLOSING))
_measure_kerning = lru_cache(maxsize=2**15)(Face.measure_kerning)
_DEFAULT_RULES = HouseRules()
_ANNOTATION_RULES = HouseRules(combined_digits=0)


class GlyphTable(NamedTuple):
    """The distinct glyphs of a `ShapedText`, once for each text style."""

    glyphs: list[Glyph]
    styles: list[tuple[TextStyle, int]]  # each style, and the end of its range in `glyphs`
    metrics: np.ndarray  # one column per glyph, in pixels


class Annotation(NamedTuple):
    """Ruby or emphasis dots, shaped as a text of their own."""

    shaped_text: ShapedText
    anchors: Anchors
    bases: list[StyledSpan]  # one for each paragraph of `shaped_text`


class ShapedText(Struct, frozen=True, eq=False):
    """Paragraphs shaped as one unbroken line.

    Lengths are in pixels. Arrays have one entry per character; a gap or break is the one after that character.
    """

    paragraphs: list[Paragraph]
    direction: Direction
    house_rules: HouseRules
    bounds: list[int]  # paragraph i is characters bounds[i] to bounds[i + 1]
    glyph_table: GlyphTable
    glyph_index: np.ndarray
    em: np.ndarray  # on the inline axis
    gaps: np.ndarray  # the fields of `jlreq.Gap`, in em
    classes: bytes
    breaks: bytes
    starts: np.ndarray  # the start of each glyph at natural spacing
    ends: np.ndarray  # the end of a line whose last character this is
    ruby_leads: dict[int, float]  # how far ruby starts before a character; a line that starts there reserves this
    compressible: np.ndarray  # the total by which the gaps before a character can shrink
    ruby: Annotation | None
    dots: Annotation | None
    side_lines: list[StyledSpan]
    warichu: list[StyledSpan]

    def measure_natural_length(self, paragraph: int) -> float:
        """Return the length of the paragraph at index `paragraph` on one line, without indents."""
        start, stop = self.bounds[paragraph : paragraph + 2]
        return self.ends.item(stop - 1) - self.starts.item(start) + self.ruby_leads.get(start, 0) if stop > start else 0

    def measure_unwrapped_length(self, paragraph: int) -> float:
        """Return the inline size that the paragraph at index `paragraph` needs for one line, with its indents."""
        style, length = self.paragraphs[paragraph].style, self.measure_natural_length(paragraph)
        return length and length + (max(style.start_indent + style.indent, 0) + style.end_indent) * style.text.size


def shape_paragraphs(
    paragraphs: list[Paragraph], direction: Direction, house_rules: HouseRules = _DEFAULT_RULES
) -> ShapedText:
    """Shape `paragraphs`. One call for many paragraphs is much faster than one call for each."""
    itemised = itemise_paragraphs(paragraphs, direction == "vertical", house_rules)
    glyph_table, glyph_index = _build_glyph_table(itemised, direction == "vertical")
    body, em, classes = glyph_table.metrics[BODY:].take(glyph_index, axis=1)
    classes = classes.astype(np.uint8)
    gaps, breaks = _compute_gaps(classes, itemised, house_rules.strictness)
    _apply_kerning(gaps, classes, glyph_table.glyphs, glyph_index)
    for index, paragraph in enumerate(paragraphs):
        if paragraph.style.tracking:
            span = slice(*itemised.bounds[index : index + 2])
            gaps[span, 0] += paragraph.style.tracking * (np.frombuffer(breaks[span], np.uint8) != Break.NEVER)

    spacing = Spacing(body, body + gaps[:, 0] * em, body.copy(), {})
    for span in itemised.warichu:
        _halve_warichu(span, spacing, gaps, classes, em)
    ruby = _shape_ruby(itemised, direction, spacing)
    dots = _shape_dots(itemised, direction, spacing, classes)
    starts, compressible = np.zeros(len(body) + 1), np.zeros(len(body) + 1)
    spacing.advance.cumsum(out=starts[1:])
    (gaps[:, 1] * em).cumsum(out=compressible[1:])
    return ShapedText(
        paragraphs, direction, house_rules, itemised.bounds, glyph_table, glyph_index, em, gaps, classes.tobytes(),
        breaks, starts, starts[:-1] + spacing.end_advance, spacing.ruby_leads, compressible,
        ruby, dots, itemised.side_lines, itemised.warichu,
    )  # fmt: skip


def _build_glyph_table(itemised: ItemisedText, vertical: bool) -> tuple[GlyphTable, np.ndarray]:
    spans: defaultdict[TextStyle, list[slice]] = defaultdict(list)
    for style, runs in groupby(itemised.runs, attrgetter("style")):
        runs = list(runs)
        spans[style].append(slice(runs[0].start, runs[-1].stop))
    glyphs, styles, glyph_index = [], [], np.empty(len(itemised.keys), np.intp)
    for style, slices in spans.items():
        indices: defaultdict[GlyphKey, int] = defaultdict(count(len(glyphs)).__next__)
        for span in slices:
            glyph_index[span] = np.fromiter(map(indices.__getitem__, itemised.keys[span]), np.intp)
        glyphs += resolve_glyphs(indices, style.font, style.bold, vertical, style.inline_scale)
        styles.append((style, len(glyphs)))
    metrics, first = np.frombuffer(b"".join([glyph.metrics for glyph in glyphs])).reshape(-1, CLASS + 1).T.copy(), 0
    for style, stop in styles:
        metrics[:CLASS, first:stop] *= style.size
        first = stop
    return GlyphTable(glyphs, styles, metrics), glyph_index


def _compute_gaps(classes: np.ndarray, itemised: ItemisedText, strictness: Strictness) -> tuple[np.ndarray, bytes]:
    """Return the gap and the break level after each character."""
    pairs = classes.astype(np.intp) * len(CharClass)
    pairs[:-1] += classes[1:]
    gaps = jlreq.GAPS.reshape(-1, len(jlreq.SOLID)).take(pairs, axis=0)
    breaks = bytearray(jlreq.build_break_table(strictness).take(pairs))
    for start, stop, level in itemised.no_break_spans:
        gaps[start : stop - 1] = 0
        for index in range(start, stop - 1):
            breaks[index] = max(breaks[index], level)
    for stop in filter(None, itemised.bounds):
        breaks[stop - 1] = Break.ALLOWED
    return gaps, bytes(breaks)


def _apply_kerning(gaps: np.ndarray, classes: np.ndarray, glyphs: list[Glyph], glyph_index: np.ndarray) -> None:
    for match in _KERNED.finditer(classes.tobytes()):
        index = match.start()
        first, second = glyphs[glyph_index.item(index)], glyphs[glyph_index.item(index + 1)]
        if first.outline and second.outline and first.outline.face is second.outline.face:
            gaps[index, 0] = _measure_kerning(first.outline.face, first.text + second.text)


def _halve_warichu(span: StyledSpan, spacing: Spacing, gaps: np.ndarray, classes: np.ndarray, em: np.ndarray) -> None:
    """Halve the length of a warichu, and add one em because its two rows are seldom equal."""
    inside, padding = slice(span.start, span.stop), em[span.start]
    spacing.advance[inside] /= 2
    spacing.end_advance[inside] = spacing.advance[inside] + padding
    spacing.advance[span.stop - 1] += padding
    gaps[inside], classes[inside] = 0, CharClass.IDEOGRAPHIC


def _shape_annotations(annotations: list[tuple[StyledSpan, str]], direction: Direction) -> ShapedText:
    bases = {span.style for span, _ in annotations}
    styles = {base: ParagraphStyle(replace(base, size=base.size * jlreq.RUBY_SCALE)) for base in bases}
    paragraphs = [Paragraph(text, styles[span.style], "ruby") for span, text in annotations]
    return shape_paragraphs(paragraphs, direction, _ANNOTATION_RULES)


def _shape_ruby(itemised: ItemisedText, direction: Direction, spacing: Spacing) -> Annotation | None:
    if not itemised.rubies:
        return None
    shaped, bases = _shape_annotations(itemised.rubies, direction), [span for span, _ in itemised.rubies]
    anchors = anchor_ruby(itemised, spacing, shaped.bounds, shaped.starts, shaped.ends, shaped.classes)
    return Annotation(shaped, anchors, bases)


def _shape_dots(
    itemised: ItemisedText, direction: Direction, spacing: Spacing, classes: np.ndarray
) -> Annotation | None:
    styles = {index: span.style for span in itemised.dots for index in range(span.start, span.stop)}
    bases = [StyledSpan(i, i + 1, styles[i]) for i in sorted(styles) if classes.item(i) not in jlreq.NO_EMPHASIS_DOT]
    if not bases:
        return None
    shaped = _shape_annotations([(base, jlreq.EMPHASIS_DOT[direction]) for base in bases], direction)
    return Annotation(shaped, anchor_dots(itemised, spacing, bases, shaped.ends - shaped.starts[:-1]), bases)
