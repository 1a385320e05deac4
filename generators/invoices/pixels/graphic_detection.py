"""Detection of logos, signatures, grey seals and damaged codes in unclassified ink, by shape and position."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from ...quads import measure_quad
from ..source_page import Mark, MarkKind, SourcePage, TextSegment
from .barcodes import is_chequered
from .masks import Components, Mask, dilate_mask, fill_hull, fill_quads, label_components, open_mask
from .pixel_classification import PixelClasses, merge_ink
from .rectification import RotatedRect, measure_overlap
from .seals import is_framed

_HEADER, _FOOTER = 0.25, 0.85  # fractions of the text's vertical extent; a logo lies outside this range
_HIGH_CONFIDENCE = 0.97
LOW_CONFIDENCE = 0.85  # OCR confidence below which a segment may be handwriting


def find_graphics(page: SourcePage, classes: PixelClasses) -> Iterator[Mark]:
    """Yield a mark for each cluster of unclassified ink with the shape and position of one."""
    layers, em = classes.layers, classes.layers.em
    pictures = classes.pictures | _find_badges(page, classes)
    ink = classes.unclassified | pictures | _find_handwriting(page, classes)
    ink |= _find_fragments(classes, ink)
    ink &= ~dilate_mask(fill_quads([mark.quad for mark in page.marks], ink.shape), 0.4 * em)
    rows = [y for segment in page.segments for y in segment.quad[1::2]] or [0, len(ink)]
    text_quads = [segment.quad for segment in page.segments if _is_confident_line(segment, em)]
    components = label_components(dilate_mask(ink, 0.5 * em, 0.25 * em))
    for box, window, component in components.iter_masks(components.heights > 1.5 * em):
        mask = component & ink[window]
        rect = RotatedRect.from_mask(mask, box, classes.rules.angle)
        quad = rect.quad
        y_fraction = ((box.top + box.bottom) / 2 - min(rows)) / max(max(rows) - min(rows), 1)
        kind = _classify_graphic(mask, pictures[window] & mask, rect, y_fraction, em)
        if sum(measure_overlap(quad, other) for other in text_quads) > 0.6:  # text recognised after seal removal
            continue
        if 0.8 < rect.width / rect.height < 1.25 and is_chequered(rect.crop_image(page.pixels).min(axis=2)):
            kind = "qr"
        overlap_count = sum(measure_overlap(other, quad) > 0.3 for other in text_quads)
        visible = layers.contrast[window][mask].max() > 50 or pictures[window][mask].any()
        is_on_paper = min(box.left, box.top, ink.shape[1] - box.right, len(ink) - box.bottom) > 0  # not its edge
        if kind and visible and overlap_count <= (0 if kind == "logo" else 2) and is_on_paper:
            yield Mark(kind, _extend_to_wordmark(rect, page.segments) if kind == "logo" else quad)


def find_grey_seals(page: SourcePage, classes: PixelClasses) -> Iterator[Mark]:
    """Yield square seals without colour: small isolated frames of rules, filled with ink that is not text."""
    layers, em = classes.layers, classes.layers.em
    pairs = zip(classes.segment_inks, page.segments, strict=True)
    lines = (ink for ink, segment in pairs if segment.confidence > _HIGH_CONFIDENCE and abs(ink.rect.angle) < 45)
    text_ink = merge_ink((line for line in lines if line.box.height < 1.2 * em), layers.ink.shape)
    frames = label_components(dilate_mask(classes.rules.mask, 0.5 * em))
    short, long = np.sort([frames.widths, frames.heights], axis=0)
    for box, window, frame in frames.iter_masks((short > 3 * em) & (long < np.minimum(1.3 * short, 10 * em))):
        rules = frame & classes.rules.mask[window]
        shape = fill_hull(rules)
        strong = layers.contrast[window] > layers.contrast[window].max() / 2
        interior = strong & ~dilate_mask(rules, 2) & ~text_ink[window]
        if interior[shape].mean() > 0.08 and is_framed(strong & dilate_mask(shape, 1), layers.ink[window]):
            yield Mark("seal", RotatedRect.from_mask(rules, box, classes.rules.angle).quad)


def find_wordmarks(page: SourcePage, angle: float) -> Iterator[Mark]:
    """Yield text-only logos: a small line overlapping a large one, both of which recur elsewhere on the page."""
    words = [segment for segment in page.segments if len(segment.text) > 1 and not any(map(str.isdigit, segment.text))]
    heights = [(segment, measure_quad(segment.quad)[1]) for segment in words]
    for (large, large_height), (small, small_height) in permutations(heights, 2):
        if large_height > 1.5 * small_height and measure_overlap(small.quad, large.quad) > 0.3:
            rest = " ".join(other.text for other in page.segments if other not in (large, small)).casefold()
            if large.text.casefold() in rest and small.text.casefold() in rest:
                yield Mark("logo", RotatedRect.from_points([*large.quad, *small.quad], angle).quad)


def _extend_to_wordmark(emblem: RotatedRect, segments: Sequence[TextSegment]) -> tuple[float, ...]:
    """Return the quad of `emblem` and the name beside it, unless that is the only mention of the company."""
    for segment in segments:
        union = RotatedRect.from_points([*emblem.quad, *segment.quad], emblem.angle).quad
        (left, top), (_, bottom) = (end(emblem.to_local(segment.quad), axis=0) for end in (np.min, np.max))
        if len(segment.text) > 2 and measure_overlap(emblem.quad, segment.quad) > 0.4:  # OCR read the two as one line
            return union
        beside = -0.2 < (left - emblem.width) / emblem.height < 0.8 and 0.3 < (top + bottom) / 2 / emblem.height < 0.7
        if beside and bottom - top > 0.4 * emblem.height and 2 < len(segment.text) < 24:
            others = [other for other in segments if other is not segment]
            rest = " ".join(other.text for other in others).casefold()
            romanised = segment.text.isascii() and sum(map(str.isascii, rest)) < 0.85 * len(rest)
            is_clear = all(measure_overlap(other.quad, union) < 0.2 for other in others if len(other.text) > 2)
            if is_clear and (romanised or segment.text.casefold() in rest):
                return union
    return emblem.quad


def _is_confident_line(segment: TextSegment, em: float) -> bool:
    return segment.confidence >= LOW_CONFIDENCE and len(segment.text) > 2 and measure_quad(segment.quad)[1] < 2 * em


def _find_badges(page: SourcePage, classes: PixelClasses) -> np.ndarray:
    """Return a mask of small, isolated solid shapes that contain at most an initial."""
    areas, em = label_components(~classes.edges), classes.layers.em
    words = [np.reshape(segment.quad, (4, 2)) for segment in page.segments if len(segment.text) > 2]
    text = fill_quads([(quad + 3 * quad.mean(axis=0)) / 4 for quad in words], classes.edges.shape)
    is_isolated = areas.count_overlap(text | dilate_mask(classes.rules.mask, 4)) == 0
    badges = dilate_mask(areas.to_mask(is_isolated & _is_compact(areas, em, em)), 3)
    # A light initial can split a badge into strokes, but these fill their convex hull more than a character does.
    strokes = label_components(classes.layers.ink)
    for _, window, mask in strokes.iter_masks(_is_compact(strokes, 1.7 * em, em)):
        contrast, shape = classes.layers.contrast[window], fill_hull(mask)
        badges[window] |= shape & ((contrast > 0.7 * contrast.max())[shape].mean() > 0.72)
    return badges


def _is_compact(components: Components, min_side: float, em: float) -> np.ndarray:
    short, long = np.sort([components.widths, components.heights], axis=0)
    return (short > min_side) & (long < np.minimum(1.4 * short, 8 * em))


def _find_fragments(classes: PixelClasses, ink: Mask) -> np.ndarray:
    """Return the ink of segments of one or two characters that adjoin `ink` and so are misread parts of it."""
    near = dilate_mask(ink, 0.2 * classes.layers.em)
    short = (text for text in classes.segment_inks if len(text.chars) <= 2)
    return merge_ink((text for text in short if (text.rect.crop_image(near) & text.ink).any()), ink.shape)


def _classify_graphic(mask: Mask, solid: Mask, rect: RotatedRect, y_fraction: float, em: float) -> MarkKind | None:
    short, long = sorted((rect.width, rect.height))
    density, strokes = mask.sum() / (short * long), label_components(mask)
    heavy = solid.any() or open_mask(mask, 0.25 * em).sum() > 0.5 * mask.sum()
    if short < (1.2 if heavy else 1.7) * em or long > 25 * em:
        return None
    if long < 1.4 * short and short > 1.8 * em and not solid.any() and density < 0.6 and is_framed(mask, mask):
        return "seal"
    is_wide = rect.width > max(3.5 * em, 1.4 * rect.height)
    is_handwritten = is_wide and strokes.widths[1:].max() > 2 * em and density < 0.3
    if is_handwritten and not solid.any() and y_fraction > _HEADER:
        return "signature"
    if not _HEADER < y_fraction < _FOOTER and density > 0.12 and rect.height < min(12 * em, 2 * rect.width):
        return "logo"
    return None


def _find_handwriting(page: SourcePage, classes: PixelClasses) -> np.ndarray:
    """Return the ink of tall, low-confidence segments whose letters are connected."""
    layers = classes.layers
    mask = np.zeros_like(layers.ink)
    for segment in page.segments:
        rect = RotatedRect.from_quad(segment.quad)
        has_digit = any(map(str.isdigit, segment.text))
        if segment.confidence < LOW_CONFIDENCE and rect.height > 1.8 * layers.em and not has_digit:
            ink = rect.crop_image(layers.ink & ~classes.rules.mask)
            if ink.any() and label_components(ink).widths[1:].max() > 1.2 * rect.height:
                window, warped = rect.warp_patch(ink, mask.shape)
                mask[window] |= warped
    return mask
