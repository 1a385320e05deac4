"""Converts pen positions to bitmaps at whole pixels. A character's box is its bitmap's, so the two always agree.

Arrays have one row per side and one column per character, because NumPy is slow on rows of four.
"""

from bisect import bisect_left
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..fonts.bitmap import Bitmap, read_boxes
from ..fonts.raster import get_bitmaps
from . import jlreq
from .colour import Colour
from .glyph_positioning import GlyphRun
from .glyphs import CELL, ORIGIN, Glyph
from .shaping import GlyphTable

# Latin letters look unevenly spaced on whole pixels, so they are drawn at this many subpixel positions.
_PHASES = 4
_PHASED = jlreq.build_class_mask(jlreq.WESTERN)


class RasterisedGlyphs(NamedTuple):
    # One entry per distinct bitmap:
    glyphs: list[Glyph]
    bitmaps: list[Bitmap]
    colours: list[Colour | None]
    # One column per character:
    slots: np.ndarray  # index into `bitmaps`
    has_ink: np.ndarray
    sides: np.ndarray  # eight rows: the ink box (the cell for a space), then the cell


def rasterise_run(run: GlyphRun) -> RasterisedGlyphs:
    shaped, character, pens, _ = run
    inline = int(shaped.direction == "vertical")  # the inline axis: 0 for x, 1 for y
    glyph_index = shaped.glyph_index.take(character)
    points = shaped.glyph_table.metrics[: CELL.stop].take(glyph_index, axis=1) + np.concatenate((pens, pens, pens))
    pixels = _round_half_up(points)

    keys = glyph_index * _PHASES
    phased = _PHASED.take(np.frombuffer(shaped.classes, np.uint8).take(character)).nonzero()[0]
    if len(phased):
        pixels[inline, phased], phases = np.divmod(_round_half_up(points[inline].take(phased) * _PHASES), _PHASES)
        keys[phased] += phases
    keys, slots = _find_unique(keys)
    glyphs, bitmaps, colours = _rasterise_unique(shaped.glyph_table, keys, inline)

    origins, cells = pixels[ORIGIN], pixels[CELL]
    np.maximum(cells[2:], cells[:2] + 1, out=cells[2:])
    ink = read_boxes(bitmaps).take(slots, axis=1)
    has_ink = ink[0] != ink[2]
    boxes = np.where(has_ink, ink + np.concatenate((origins, origins)), cells)
    return RasterisedGlyphs(glyphs, bitmaps, colours, slots, has_ink, np.concatenate((boxes, cells)))


def concatenate_glyphs(parts: list[RasterisedGlyphs]) -> RasterisedGlyphs:
    if len(parts) == 1:
        return parts[0]
    glyphs, bitmaps, colours, slots, has_ink, sides = zip(*parts, strict=True)
    slots = [part + first for part, first in zip(slots, accumulate(map(len, glyphs), initial=0), strict=False)]
    arrays = (np.concatenate(parts, axis=-1) for parts in (slots, has_ink, sides))
    return RasterisedGlyphs([*chain(*glyphs)], [*chain(*bitmaps)], [*chain(*colours)], *arrays)


def _round_half_up(values: np.ndarray) -> np.ndarray:
    """Round halves upward, since rounding them to even would make equal gaps unequal."""
    return np.floor(values + 0.5).astype(np.intp)


def _find_unique(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `np.unique(keys, return_inverse=True)` without sorting. `keys` are small non-negative integers."""
    indices = np.bincount(keys)
    present = indices.nonzero()[0]
    indices[present] = np.arange(len(present))
    return present, indices.take(keys)


def _rasterise_unique(
    glyph_table: GlyphTable, keys: np.ndarray, inline: int
) -> tuple[list[Glyph], list[Bitmap], list[Colour | None]]:
    indices, phases = (keys // _PHASES).tolist(), keys % _PHASES
    glyphs = list(map(glyph_table.glyphs.__getitem__, indices))
    outlines = [glyph.outline for glyph in glyphs]
    for slot in phases.nonzero()[0].tolist():
        if outline := outlines[slot]:
            shift = phases.item(slot) / _PHASES
            outlines[slot] = replace(outline, shift=(0, shift) if inline else (shift, 0))
    bitmaps, colours = [], []
    for style, stop in glyph_table.styles:
        batch = outlines[len(bitmaps) : bisect_left(indices, stop)]
        bitmaps += get_bitmaps(batch, style.size, style.font)
        colours += [style.colour] * len(batch)
    return glyphs, bitmaps, colours
