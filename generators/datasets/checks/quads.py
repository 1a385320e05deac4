"""Geometric checks of a label's quads, independent of the image."""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from ....engine.labels import Label
from ...quads import (
    cross_multiply,
    get_centres,
    get_corner_cross_products,
    get_edges,
    get_extents,
    get_lengths,
    get_mean_sides,
    to_corners,
)
from .glyphs import GlyphArrays

_ROUNDING = 0.5  # px
# The allowed overflow of a quad from its parent: pixels, plus a fraction of the line thickness.
_TOLERANCE, _TOLERANCE_FRACTION = 2, 0.15


def check_quad_shapes(label: Label, glyphs: GlyphArrays) -> Iterator[str]:
    """Check that every quad is inside the image, convex and clockwise, which cropping and measuring require."""
    fields = label.fields or []
    kinds: list[tuple[np.ndarray, Callable[[int], str]]] = [
        (glyphs.quads, glyphs.describe_char),
        (glyphs.line_quads, glyphs.describe_line),
        (to_corners(block.quad for block in label.blocks), "block {}".format),
        (to_corners(field.quad for field in fields), lambda index: f"the field {fields[index].name!r}"),
    ]
    for quads, describe in kinds:
        outside = ((quads < -_ROUNDING) | (quads > np.array([label.width, label.height]) + _ROUNDING)).any(axis=(1, 2))
        yield from _report_first(outside, describe, "leaves the image")
        min_products = get_extents(get_corner_cross_products(quads.clip(-1e9, 1e9)))[0]
        yield from _report_first(min_products <= 0, describe, "is not convex and clockwise")


def check_quad_positions(label: Label, glyphs: GlyphArrays) -> Iterator[str]:
    """Check that characters are ordered in their line, lines fit their characters, and blocks contain their lines."""
    across, down = get_mean_sides(glyphs.line_quads)
    along = np.where(glyphs.vertical[:, None], down, across)
    thickness = get_lengths(np.where(glyphs.vertical[:, None], across, down))
    tolerance = _TOLERANCE + _TOLERANCE_FRACTION * thickness

    # A line is as long as its ink, and an em box can extend nearly an em further.
    overflow = _measure_overflow(glyphs.quads, glyphs.line_quads[glyphs.lines])
    outside = overflow.max(axis=1, initial=0) > (tolerance + glyphs.in_cells * thickness)[glyphs.lines]
    yield from _report_first(outside, glyphs.describe_char, "is not inside its line")
    unordered = _find_out_of_order(glyphs, along / get_lengths(along)[:, None])
    yield from _report_first(unordered, glyphs.describe_char, "is before the one that it follows")

    gaps = np.full((len(tolerance), 4), np.inf)
    np.minimum.at(gaps, glyphs.lines, -overflow)
    ends = np.where(glyphs.vertical[:, None], gaps[:, [0, 2]], gaps[:, [3, 1]]).max(axis=1, initial=0)
    texts = [label.blocks[block].lines[index].text for block, index in glyphs.line_locations]
    trimmed = np.array([text == text.strip() for text in texts], bool)
    yield from _report_first(trimmed & (ends > tolerance), glyphs.describe_line, "is longer than its characters")

    blocks = to_corners(label.blocks[block].quad for block, _ in glyphs.line_locations)
    outside = _measure_overflow(glyphs.line_quads, blocks).max(axis=1, initial=0) > tolerance
    yield from _report_first(outside, glyphs.describe_line, "is not inside its block")


def check_field_positions(label: Label, glyphs: GlyphArrays) -> Iterator[str]:
    for field in label.fields or []:
        covered = compress(glyphs.chars, is_inside(glyphs.quads, field.quad, glyphs.in_cells))
        if "".join(field.text.split()) not in "".join(covered):
            yield f"the quad of the field {field.name!r} is not over its text"


def is_inside(quads: np.ndarray, quad: list[float], in_cells: bool) -> np.ndarray:
    """Return a mask of the `quads` whose centres are in `quad`. A bracket's em box may be centred beside its ink."""
    tolerance = _ROUNDING + in_cells * 0.3 * get_lengths(get_mean_sides(quads)[1])
    return _measure_overflow(get_centres(quads)[:, None], to_corners([quad])).max(axis=1, initial=0) <= tolerance


def _find_out_of_order(glyphs: GlyphArrays, along: np.ndarray) -> np.ndarray:
    """Return a mask of the characters that precede their predecessor. Tate-chu-yoko digits are exempt."""
    axis = along[glyphs.lines][:, None]
    starts, ends = get_extents(glyphs.quads[..., 0] * axis[..., 0] + glyphs.quads[..., 1] * axis[..., 1])
    lows, highs = get_extents(cross_multiply(axis, glyphs.quads))
    behind = ends[1:] < starts[:-1] + 0.25 * np.minimum((ends - starts)[1:], (ends - starts)[:-1])
    side_by_side = (lows[1:] > highs[:-1] - _TOLERANCE) | (lows[:-1] > highs[1:] - _TOLERANCE)
    vertical = glyphs.vertical[glyphs.lines[1:]]
    return np.append(False, (np.diff(glyphs.lines) == 0) & behind & ~(side_by_side & vertical))


def _measure_overflow(points: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Return how far each row of `points` extends beyond the top, right, bottom and left of its quad."""
    edges = get_edges(quads)
    edges = edges / get_lengths(edges)[..., None].clip(1e-9)
    return np.max([cross_multiply(point[:, None] - quads, edges) for point in points.transpose(1, 0, 2)], axis=0)


def _report_first(mask: ArrayLike, describe: Callable[[int], str], issue: str) -> Iterator[str]:
    if len(indices := np.flatnonzero(mask)):
        more = f" (and {len(indices) - 1:,} more)" * (len(indices) > 1)
        yield f"the quad of {describe(int(indices[0]))} {issue}{more}"
