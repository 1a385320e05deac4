"""Erasure of values and marks, with a residue check and fallbacks for regions that fail it."""

from typing import NamedTuple

import numpy as np

from ..source_page import SourcePage
from .barcodes import read_codes
from .character_segmentation import SegmentInk
from .inpainting import erase_strokes
from .mark_regions import clear_marks
from .masks import Mask, dilate_mask, fill_quads, open_mask
from .pixel_classification import PixelClasses, merge_ink
from .rectification import RotatedRect, get_bounds
from .residue import has_residue


class _Region(NamedTuple):
    name: str
    rect: RotatedRect
    is_text: bool


def erase_values(
    page: SourcePage, classes: PixelClasses, replaced: dict[int, SegmentInk], marked: Mask
) -> tuple[np.ndarray, Mask, tuple[str, ...]]:
    """Return the erased page, a mask of the edited pixels, and descriptions of the regions that keep residue.

    Strokes are inpainted first. If residue remains, the whole region is inpainted, and finally filled with one colour.
    """
    shape = marked.shape
    regions = []
    for index, ink in replaced.items():
        name = "text at ({:.0f}, {:.0f})".format(*page.segments[index].quad)  # locatable in a template's overlay
        regions.append(_Region(name, ink.rect.get_subrect(ink.span), len(ink.chars) > 2))
    kept = merge_ink((ink for index, ink in enumerate(classes.segment_inks) if index not in replaced), shape)
    leftover = fill_quads([region.rect.quad for region in regions], shape) & classes.layers.ink & ~classes.rules.mask
    inkless = fill_quads([ink.rect.to_quads(ink.span)[0] for ink in replaced.values() if not ink.inked.any()], shape)
    layers, cleared = clear_marks(classes.layers, dilate_mask(marked, 2) | classes.pictures | inkless)
    strokes = (merge_ink(replaced.values(), shape) | classes.unclassified | cleared | leftover) & ~kept
    protected = kept | dilate_mask(kept, 1) & ~dilate_mask(strokes & layers.ink, 1)
    for mark_index, mark in enumerate(page.marks):
        regions.append(_Region(f"{mark.kind} {mark_index}", RotatedRect.from_quad(mark.quad), False))
    lines = classes.rules.mask | layers.find_edges()
    ignored = kept | lines & ~open_mask(lines, 0.4 * layers.em + 4)  # anything as thick as text is not a rule

    pixels, edited = erase_strokes(layers, strokes, protected, classes.rules)
    if failed := _find_residue(regions, page.pixels, pixels, ignored):
        layers, cleared = clear_marks(layers, fill_quads([region.rect.quad for region in failed], shape))
        pixels, edited = erase_strokes(layers, strokes | cleared & ~kept, protected, classes.rules)
        failed = _find_residue(regions, page.pixels, pixels, ignored)
    for _, rect, _ in failed:  # this overwrites any rule or fill that crosses the region
        window, area = rect.warp_patch(np.ones((rect.height, rect.width), bool), shape)
        pixels[window][area & ~kept[window]] = np.median(rect.crop_image(pixels), axis=(0, 1))
    names = [region.name for region in _find_residue(failed, page.pixels, pixels, kept)]
    names += [f"{mark.kind} at {get_bounds(mark.quad)[:2]}" for mark in read_codes(pixels)]
    return pixels, edited | (pixels != page.pixels).any(axis=2), tuple(names)


def _find_residue(regions: list[_Region], before: np.ndarray, after: np.ndarray, ignored: Mask) -> list[_Region]:
    return [region for region in regions if has_residue(before, after, region.rect, ignored, region.is_text)]
