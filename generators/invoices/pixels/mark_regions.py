"""Measurement of the appearance of each mark, and estimation of the background under it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ....engine.geometry import Box
from ..source_page import Mark, MarkKind, SourcePage, TextSegment
from .layers import Layers
from .masks import dilate_mask, fill_hull, label_components, max_channel
from .pixel_classification import PixelClasses
from .rectification import RotatedRect, get_angle, measure_overlap, to_window
from .seals import measure_chroma

# For a mark without ink, such as one that was added to a template.
_DEFAULT_COLOURS: dict[MarkKind, tuple[float, ...]] = {"seal": (215, 50, 45), "logo": (30, 80, 160)}


class MarkRegion(NamedTuple):
    kind: MarkKind
    rect: RotatedRect
    colour: tuple[float, ...]
    is_round: bool
    stroke_width: float  # of the thinner strokes
    em: float  # of the page's body text
    blur: float
    caption: tuple[int, ...] = ()  # indexes of the segments that a barcode encodes


def measure_marks(page: SourcePage, classes: PixelClasses, erased: np.ndarray, blur: float) -> tuple[MarkRegion, ...]:
    text = [ink.rect.to_quads(ink.box)[0] for ink in classes.segment_inks]
    em = classes.layers.em
    regions = (_avoid_text(text, _measure_mark(mark, page.pixels, erased, em, blur)) for mark in page.marks)
    return tuple(region._replace(caption=_find_caption(region, page.segments)) for region in regions)


def _find_caption(region: MarkRegion, segments: Sequence[TextSegment]) -> tuple[int, ...]:
    """Return the indexes of the code segments directly below a barcode, or else directly above it."""
    width, height, em = region.rect.width, region.rect.height, region.em
    codes = [i for i, segment in enumerate(segments) if re.search(r"number|identifier|phone", segment.field or "")]
    for top, bottom in ((height - em, height + 1.6 * em), (-1.6 * em, em)) if region.kind == "barcode" else ():
        line = region.rect.to_quads([-1.5 * em, top, width + 1.5 * em, bottom])[0]
        if indexes := tuple(index for index in codes if measure_overlap(segments[index].quad, line) > 0.5):
            return indexes
    return ()


def _avoid_text(text: list[np.ndarray], region: MarkRegion) -> MarkRegion:
    """Reduce the height of a logo's region until it overlaps no `text`, since a new logo may fill its corners."""
    rect = region.rect
    near = [quad for quad in text if measure_overlap(quad, rect.quad)] if region.kind == "logo" else []
    while rect.height > max(region.rect.height / 2, 4) and any(measure_overlap(quad, rect.quad) for quad in near):
        rect = rect.get_subrect(Box(0, 1, rect.width, rect.height - 1))
    return region._replace(rect=rect)


def _measure_mark(mark: Mark, pixels: np.ndarray, erased: np.ndarray, em: float, blur: float) -> MarkRegion:
    rect = RotatedRect.from_points(mark.quad, round(get_angle(mark.quad), 3))
    before, after = rect.crop_image(pixels), rect.crop_image(erased)
    strength = max_channel(cv2.absdiff(before, after))
    chroma = measure_chroma(before, after)
    if mark.kind in _DEFAULT_COLOURS and (chroma > 40).sum() > 0.15 * (strength > 40).sum():
        strength = chroma
    mask = strength > max(0.5 * np.percentile(strength, 99), 12)
    if mask.sum() < 8:
        return MarkRegion(mark.kind, rect, _DEFAULT_COLOURS.get(mark.kind, (0, 0, 0)), False, em / 8, em, blur)
    darkest = strength >= np.percentile(strength[mask], 70)
    runs = np.diff(np.flatnonzero(np.diff(mask, prepend=False, append=False)))[::2]
    ink = tuple(np.median(before[darkest], axis=0).tolist())
    is_round = bool(fill_hull(mask | (strength > 25)).mean() < 0.82)
    return MarkRegion(mark.kind, rect, ink, is_round, float(np.percentile(runs, 25)), em, blur)


def clear_marks(layers: Layers, areas: np.ndarray) -> tuple[Layers, np.ndarray]:
    """Return `layers` with the surrounding background extended over `areas`, and the mask of pixels to fill."""
    if not areas.any():
        return layers, areas
    background, cleared, around = layers.background.copy(), dilate_mask(areas, 2), dilate_mask(areas, 5)
    components = label_components(around)
    for label in range(1, len(components.areas)):
        window = to_window(components.get_box(label).grown(3), areas.shape)
        mask = components.labels[window] == label
        ring = background[window][dilate_mask(mask, 3) & ~mask]
        if len(ring):
            median = np.median(ring, axis=0)
            # A fill that passes behind the area also appears in the ring, and is preserved.
            tones = ring[:: max(len(ring) // 24, 1)].astype(np.int16)
            inside = background[window][mask]
            seen = sum(np.abs(inside - tone).max(axis=1) <= 8 for tone in tones) >= 2
            background[window][mask] = np.where(np.reshape(seen, (-1, 1)), inside, median)
    return layers._replace(background=background), cleared
