"""Detection of seals, logos, signatures and codes. A missed mark is still erased, as unclassified ink."""

import numpy as np

from ....engine.geometry import Box
from ...ocr.recogniser import recognise_page, score_reading
from ...quads import measure_quad
from ..positions import sort_reading_order
from ..source_page import Mark, SourcePage, TextSegment
from .barcodes import find_barcodes, read_codes
from .character_segmentation import SegmentInk
from .graphic_detection import LOW_CONFIDENCE, find_graphics, find_grey_seals, find_wordmarks
from .layers import Layers
from .masks import dilate_mask, max_channel
from .pixel_classification import PixelClasses, classify_pixels
from .rectification import RotatedRect, get_bounds, measure_overlap, to_window
from .seals import find_seals, measure_chroma, remove_seals


def find_marks(page: SourcePage) -> SourcePage:
    """Return `page` with its marks, and without the segments that were misread from them."""
    classes = classify_pixels(page.pixels, page.segments)
    layers, angle = classes.layers, classes.rules.angle
    marks = list(page.marks)
    codes = find_barcodes(layers.ink, layers.contrast, layers.em, angle) + read_codes(page.pixels, damaged=True)
    seals = find_seals(layers, page.segments, angle)
    for mark in [*seals, *codes, *find_grey_seals(page, classes), *find_wordmarks(page, angle)]:
        if all(measure_overlap(mark.quad, other.quad) < 0.5 for other in marks):
            marks.append(mark)
    segments = [
        segment
        for segment, ink in zip(page.segments, classes.segment_inks, strict=True)
        if not (_is_spurious(segment, ink, page, classes) or _is_rule(segment, layers))
        and not any(_is_misread(segment, mark, classes) for mark in marks)
    ]
    page = _read_under_seals(page._replace(segments=tuple(segments), marks=tuple(marks)), layers.em)
    graphics = list(find_graphics(page, classes))
    segments = [s for s in page.segments if not any(_is_misread(s, mark, classes) for mark in graphics)]
    return page._replace(segments=tuple(segments), marks=(*marks, *graphics))


def _read_under_seals(page: SourcePage, em: float) -> SourcePage:
    """Repeat OCR with the seals removed, because it drops or garbles lines that a seal overlaps."""
    pixels, segments = remove_seals(page), list(page.segments)
    for seal in (mark for mark in page.marks if mark.kind == "seal"):
        box = get_bounds(seal.quad)
        under = max_channel(pixels[to_window(box, pixels.shape)])
        if np.array_equal(pixels, page.pixels) or (under < 0.6 * np.median(under)).sum() < 0.2 * em**2:
            continue
        rows, columns = window = to_window(box.grown(round(2 * em))._replace(left=0, right=2**30), pixels.shape)
        for line in recognise_page(np.ascontiguousarray(pixels[window])):
            quad = tuple(np.add(line.quad, (columns.start, rows.start) * 4).tolist())
            old = [s for s in segments if max(measure_overlap(s.quad, quad), measure_overlap(quad, s.quad)) > 0.5]
            is_better = score_reading([line]) > 1.05 * score_reading(segment.line for segment in old)
            is_near = measure_overlap(quad, RotatedRect.from_points(seal.quad, 0, em).quad) > 0
            if is_better and is_near and line.confidence > 0.6:
                segments = [segment for segment in segments if segment not in old]
                segments.append(TextSegment.from_line(line._replace(quad=quad)))
    return page if segments == list(page.segments) else page._replace(segments=sort_reading_order(segments))


def _is_spurious(segment: TextSegment, ink: SegmentInk, page: SourcePage, classes: PixelClasses) -> bool:
    """Return whether `segment` is a rule or a fill's corner read as text, or a duplicate of part of a line."""
    if len(ink.chars) > 2:
        others = (other for other in page.segments if other is not segment)
        return not ink.inked.any() and any(measure_overlap(segment.quad, other.quad) > 0.1 for other in others)
    edges = dilate_mask(ink.rect.crop_image(classes.edges | classes.rules.mask), 2)
    return not ink.inked.any() or edges[ink.ink].mean() > 0.6


def _is_rule(segment: TextSegment, layers: Layers) -> bool:
    """Return whether `segment` is a vertical rule read as a 1: its stroke continues above or below the quad."""
    if segment.text not in ("1", "l", "I", "|", "i", "!"):
        return False
    rect = RotatedRect.from_quad(segment.quad)
    side, beyond = rect.width // 4, rect.height // 4 + 1
    column = rect.get_subrect(Box(side, -beyond, rect.width - side, rect.height + beyond))
    stem = column.crop_image(layers.contrast, 0).max(axis=1)
    middle = len(stem) // 2
    inked = stem > 0.5 * stem[middle]
    return bool(inked[:middle].all() or inked[middle:].all())


def _is_misread(segment: TextSegment, mark: Mark, classes: PixelClasses) -> bool:
    if measure_overlap(segment.quad, mark.quad) < 0.6:
        return False
    if mark.kind == "signature":
        return segment.confidence < LOW_CONFIDENCE or measure_quad(segment.quad)[1] > 2 * classes.layers.em
    if mark.kind != "seal":
        return True
    # Text under a seal is black, whereas the seal's own characters are coloured.
    layers = classes.layers
    fractions = []
    for quad in (segment.quad, mark.quad):
        window = to_window(get_bounds(quad), layers.ink.shape)
        dark = layers.contrast[window] > 0.5 * layers.contrast[window].max(initial=0)
        chroma = measure_chroma(layers.pixels[window], layers.background[window])
        fractions.append((chroma[dark] > 25).sum() / max(dark.sum(), 1))
    return fractions[0] > 0.75 or (fractions[1] < 0.1 and measure_overlap(segment.quad, mark.quad) > 0.8)
