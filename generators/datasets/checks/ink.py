"""Checks that the image shows the label's text, under noise and in any colours."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ....engine.labels import Label
from ....fonts.font import BUNDLED
from ...quads import get_extents, get_lengths, get_mean_sides
from .glyph_similarity import Letters, ShapeSampler, collect_letters
from .glyphs import GlyphArrays
from .labels import get_meta_table

_MIN_EDGE_CONTRAST = 8  # grey levels between neighbouring pixels at the edge of a stroke

# Mean similarity is about 0.8 for a correct line, 0.4 in a brush font, and 0.1 for a line over other text.
_MISMATCH_FLOOR, _MISMATCH, _MATCH, _TYPICAL = 0.14, 0.2, 0.45, 0.55
_SPREAD = 1.2  # six standard deviations of one letter's similarity, as a dataset may have a hundred million lines
_MIN_LINE_LETTERS, _MIN_PAGE_LETTERS, _MIN_REPEATS = 5, 20, 10  # sample sizes for a significant mean
_MIN_LETTERS_IN_OTHER_FONT = 12  # distinct; small or brush glyphs vary more than the bundled fonts' do
_MIN_GAIN = 0.25  # similarity gain at an offset for the quads to count as misaligned
_STEP, _NEAR_STEPS, _FAR_STEPS = 1 / 8, 1, 8  # offset search: step as a fraction of a letter, radii in steps
_MAX_SEARCH_LETTERS = 48

_BUNDLED = {Path(font.regular.path).name for font in BUNDLED}


class _LineMatches(NamedTuple):
    """Masks of the lines that clearly match their text, clearly do not, and match weakly."""

    matched: np.ndarray
    mismatched: np.ndarray
    weak: np.ndarray
    page_similarity: float  # mean over all lines
    letter_counts: np.ndarray  # distinct, in each line


def check_ink_presence(grey: np.ndarray, glyphs: GlyphArrays) -> Iterator[str]:
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    sums = cv2.integral(cv2.threshold(edges, _MIN_EDGE_CONTRAST - 1, 1, cv2.THRESH_BINARY)[1])
    size = grey.shape[::-1]
    low, high = get_extents(glyphs.quads)
    left, top = np.floor(low).clip(0, size).astype(int).T
    right, bottom = np.ceil(high).clip(0, size).astype(int).T
    blank = np.flatnonzero(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] == 0)
    if len(blank):
        first = glyphs.describe_char(int(blank[0]))
        yield f"there is no ink under {len(blank):,} of its {len(glyphs.chars):,} characters, such as {first}"


def check_ink_shapes(grey: np.ndarray, glyphs: GlyphArrays, label: Label) -> Iterator[str]:
    letters, sampler = collect_letters(glyphs), ShapeSampler(grey)
    if len(letters.chars) < _MIN_LINE_LETTERS:
        return
    # A glyph's position in its em box depends on the font, so small offsets are only detectable for tight quads.
    is_exact = not glyphs.in_cells and len(letters.chars) >= _MIN_PAGE_LETTERS
    if is_exact and (offset := _find_offset(letters, sampler, _NEAR_STEPS)):
        yield f"the quads are {offset}"
        return
    shapes = sampler.sample_shapes(letters.quads)
    line_count = len(glyphs.line_locations)
    matched, mismatched, weak, page_similarity, letter_counts = _match_lines(letters, shapes, line_count)

    # Outlined and shadowed fonts do not match their plain form. A block has one font, so a mismatch among matching
    # lines is an error, and one match is enough to detect a swapped pair. With few matches, the font may be the cause.
    blocks = np.array([block for block, _ in glyphs.line_locations])
    match_counts, weak_counts, mismatch_counts = (np.bincount(blocks, lines) for lines in (matched, weak, mismatched))
    is_plain = (match_counts > weak_counts) & (2 * match_counts >= mismatch_counts)
    ambiguous = np.isin(blocks, blocks[mismatched]) & ~is_plain[blocks]
    if ambiguous.any():
        suspects = letters.select_rows(mask := ambiguous[letters.lines])
        if offset := _find_offset(suspects, sampler, _FAR_STEPS):
            yield f"the quads of {glyphs.describe_line(suspects.lines[0])} are {offset}"
            return
        repeats_differ = _has_differing_repeats(suspects, shapes[mask])
        # The body font is plain if it matches better than a brush font can. An OCR-read page has unlisted fonts.
        body_font = get_meta_table(label, "style").get("font") if page_similarity >= _TYPICAL else None
        if (label.meta.get("read_by_ocr") or not _has_plain_fonts(label, body_font)) and not repeats_differ:
            mismatched &= ~ambiguous
        elif not _has_plain_fonts(label):  # a font that matches in the body may not in a short caption
            mismatched &= ~ambiguous | (letter_counts >= _MIN_LETTERS_IN_OTHER_FONT) | repeats_differ
    if mismatched.any():
        first = glyphs.describe_line(int(mismatched.argmax()))
        yield f"the image does not show the text of {mismatched.sum():,} of its {line_count:,} lines, such as {first}"


def _match_lines(letters: Letters, shapes: np.ndarray, line_count: int) -> _LineMatches:
    # A letter that is atypical in this font is atypical every time, so its repeats in a line count as one.
    pairs = letters.chars * line_count + letters.lines
    unique_pairs, inverse, repeats = np.unique(pairs, return_inverse=True, return_counts=True)
    distinct = np.bincount(unique_pairs % line_count, minlength=line_count)
    sums = np.bincount(letters.lines, letters.compute_similarity(shapes) / repeats[inverse], line_count)
    means = np.abs(sums) / distinct.clip(1)
    page_mean = float(np.average(means, weights=distinct))
    margin = _SPREAD / np.sqrt(distinct.clip(1))
    threshold = np.minimum(np.clip(page_mean / 3, _MISMATCH_FLOOR, _MISMATCH), max(page_mean, _TYPICAL) - margin)
    testable = distinct >= _MIN_LINE_LETTERS
    matched, mismatched = testable & (means > np.maximum(_TYPICAL, margin + _MISMATCH)), testable & (means < threshold)
    return _LineMatches(matched, mismatched, testable & (means >= threshold) & (means < _MATCH), page_mean, distinct)


def _find_offset(letters: Letters, sampler: ShapeSampler, radius: int) -> str | None:
    letters = letters.select_rows(slice(None, None, -(-len(letters.chars) // _MAX_SEARCH_LETTERS)))
    size = np.median(get_lengths(np.stack(get_mean_sides(letters.quads))).max(axis=0))
    steps = np.arange(-radius, radius + 1) * max(_STEP * size, 1)
    shifts = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 1, 1, 2)
    shapes = sampler.sample_shapes((letters.quads + shifts).reshape(-1, 4, 2))
    scores = np.abs(letters.compute_similarity(shapes.reshape(len(shifts), len(letters.chars), -1)).mean(axis=1))
    best = scores.argmax()
    # With fewer letters, the best of many offsets scores higher by chance.
    if scores[best] < max(scores[len(scores) // 2] + _MIN_GAIN, _MATCH + 1 / len(letters.chars)):
        return None
    x, y = shifts[best].ravel()
    return f"off their ink, which is about {x:+.0f} px across and {y:+.0f} px down from them"


def _has_plain_fonts(label: Label, plain_font: object = None) -> bool:
    """Return whether every font of `label` is bundled or is `plain_font`."""
    fonts = label.meta.get("fonts")
    return isinstance(fonts, list) and all(str(font) in _BUNDLED or font == plain_font for font in fonts)


def _has_differing_repeats(letters: Letters, shapes: np.ndarray) -> bool:
    """Return whether repeats of one character differ from each other, which no font can explain."""
    order = np.argsort(letters.chars, kind="stable")
    pairs = np.flatnonzero(np.diff(letters.chars[order]) == 0)
    similarity = np.einsum("ns,ns->n", shapes[order[pairs]], shapes[order[pairs + 1]])
    return len(pairs) >= _MIN_REPEATS and bool(similarity.mean() < _MISMATCH)
