"""Paints a `Page` into a `Raster`."""

from functools import lru_cache
from itertools import groupby, pairwise, starmap

import numpy as np
from PIL import Image

from ..fonts.bitmap import BLANK, HEADER_SIZE, read_boxes, view_byte_windows
from .colour import Colour
from .document import Picture
from .geometry import enclose_runs
from .page import Page
from .raster import PAPER, Raster

_MIN_GLYPHS_TO_COPY = 150  # fewer glyphs are blended in less time than it takes to plan the copy
_MAX_LINES_COMPARED = 1500


def paint_page(page: Page) -> Raster:
    coverage = np.zeros((page.height, page.width), np.uint8)
    coloured = any(page.colours)
    in_ink = ~_find_coloured_glyphs(page) if coloured else np.ones(len(page.slots), bool)
    if len(page.slots) >= _MIN_GLYPHS_TO_COPY:
        overlapping = _find_overlapping_glyphs(page)
        _copy_glyphs(coverage, page, (in_ink & ~overlapping).nonzero()[0])
        _blend_glyphs(coverage, page, in_ink & overlapping, ink_extent=(page.width, page.height))
    else:
        _blend_glyphs(coverage, page, in_ink)
    for (left, top, right, bottom), opacity in page.ink_fills:
        region = coverage[top:bottom, left:right]
        np.maximum(region, round(opacity * 255), out=region)
    raster = Raster(np.invert(coverage, out=coverage), _build_palette(page.ink, page.paper))
    return _paint_in_colour(page, raster) if page.backgrounds or coloured else raster


def _find_coloured_glyphs(page: Page) -> np.ndarray:
    return np.array([colour is not None for colour in page.colours]).take(page.slots)


def _find_overlapping_glyphs(page: Page) -> np.ndarray:
    """Return the mask of glyphs that may overlap an earlier one. These need blending; the rest can be copied."""
    bounds = np.array(page.regions.line_bounds)
    overlapping = np.ones(len(page.boxes), bool)
    if len(bounds) > _MAX_LINES_COMPARED:
        return overlapping
    boxes, lengths, line_indices = page.boxes[: bounds[-1]], bounds[1:] - bounds[:-1], np.arange(len(bounds) - 1)
    left, top, right, bottom = enclose_runs(boxes, bounds[:-1]).T
    disjoint = (left[:, None] >= right) | (top[:, None] >= bottom)
    overlaps_earlier = (disjoint | disjoint.T).argmin(axis=1) < line_indices  # every line overlaps itself
    # Offsetting each line beyond the previous one stops the running maximum from crossing lines.
    shifted = boxes.T + (line_indices * (page.width + page.height)).repeat(lengths)
    overlaps_previous = shifted[:2, 1:] < np.maximum.accumulate(shifted[2:, :-1], axis=1)
    overlapping[: len(boxes)] = overlaps_earlier.repeat(lengths)
    overlapping[1 : len(boxes)] |= overlaps_previous[0] & overlaps_previous[1]
    return overlapping


def _copy_glyphs(coverage: np.ndarray, page: Page, selected: np.ndarray) -> None:
    """Copy the `selected` glyphs into `coverage`, with one NumPy call for all pixel rows of each width."""
    data, (left, top, right, bottom) = b"".join(page.bitmaps), read_boxes(page.bitmaps)
    widths, heights = right - left, bottom - top
    starts = (HEADER_SIZE + widths * heights).cumsum() - widths * heights  # of each bitmap's coverage in `data`
    selected = selected.take(widths.astype(np.uint16).take(page.slots.take(selected)).argsort(kind="stable"))
    slots, (x, y) = page.slots.take(selected), page.boxes.T[:2].take(selected, axis=1)
    widths, heights = widths.take(slots), heights.take(slots)
    first_rows = heights.cumsum() - heights
    sources = (starts.take(slots) - first_rows * widths).repeat(heights)
    targets = ((y - first_rows) * page.width + x).repeat(heights)
    rows = np.arange(len(targets))
    targets += rows * page.width
    firsts = np.diff(widths, prepend=0).nonzero()[0]
    spans = starmap(slice, pairwise([*first_rows.take(firsts).tolist(), len(rows)]))
    flat = coverage.ravel()
    for width, row_slice in zip(widths.take(firsts).tolist(), spans, strict=True):
        pixel_rows = view_byte_windows(data, width)[sources[row_slice] + rows[row_slice] * width]
        view_byte_windows(flat, width)[targets[row_slice]] = pixel_rows


def _blend_glyphs(
    coverage: np.ndarray, page: Page, selected: np.ndarray, x: int = 0, y: int = 0, ink_extent: tuple[int, int] = (0, 0)
) -> None:
    """Blend the `selected` glyphs into `coverage`, which starts at (`x`, `y`) and is blank beyond `ink_extent`."""
    last_x, last_y = ink_extent
    slots, boxes = page.slots[selected].tolist(), page.boxes[selected].tolist()
    for slot, (left, top, right, bottom) in zip(slots, boxes, strict=True):
        if (bitmap := page.bitmaps[slot]) != BLANK:
            region = slice(top - y, bottom - y), slice(left - x, right - x)
            is_blank = left >= last_x or top >= last_y
            coverage[region] = bitmap.pixels if is_blank else np.maximum(coverage[region], bitmap.pixels)
            last_x, last_y = right if right > last_x else last_x, bottom if bottom > last_y else last_y


def _paint_in_colour(page: Page, raster: Raster) -> Raster:
    image = raster.to_pil().convert("RGB")
    for box, paint in page.backgrounds:
        under = raster.pixels[box.top : box.bottom, box.left : box.right]
        image.paste(Image.fromarray(paint.draw(box.width, box.height)) if isinstance(paint, Picture) else paint, box)
        if under.min() < PAPER:
            image.paste(page.ink, box, Image.fromarray(~under))
    if any(page.colours):
        _paint_coloured_text(image, page)
    return Raster(np.asarray(image))


def _paint_coloured_text(image: Image.Image, page: Page) -> None:
    """Paint line by line, so that the cost depends on the amount of coloured text and not on the page size."""
    slots, colours, coloured = page.slots.tolist(), page.colours, _find_coloured_glyphs(page).nonzero()[0]
    bounds = [*page.regions.line_bounds, *range(len(page.regions.chars) + 1, len(slots) + 1)]
    for first, last in pairwise(np.unique(coloured.searchsorted(bounds)).tolist()):
        for colour, group in groupby(coloured[first:last].tolist(), lambda index: colours[slots[index]]):
            selected = np.array(list(group))
            left, top, right, bottom = enclose_runs(page.boxes[selected], [0])[0].tolist()
            coverage = np.zeros((bottom - top, right - left), np.uint8)
            _blend_glyphs(coverage, page, selected, left, top)
            image.paste(colour or page.ink, (left, top, right, bottom), Image.fromarray(coverage))


@lru_cache(maxsize=16)
def _build_palette(ink: Colour, paper: Colour) -> bytes:
    fraction = np.arange(256)[:, None] / 255
    return (ink + fraction * np.subtract(paper, ink)).round().astype(np.uint8).tobytes()
