"""Resolves a cluster to a glyph: its face, orientation and metrics.

Japanese glyphs do not depend on their neighbours, so each cluster is shaped once per font and then cached.
"""

import struct
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import regex
from msgspec import Struct
from msgspec.structs import replace

from ..fonts.face import EM_TOP, Face, ShapedCluster
from ..fonts.font import BUNDLED, FaceCandidate, Font, get_primary_candidates, iter_fallback_chain
from ..fonts.glyph_cache import GlyphCache
from ..fonts.raster import IDENTITY, Matrix, Outline
from . import jlreq
from .jlreq import CharClass
from .orientation import get_orientation

GETA = "〓"  # the conventional replacement for a missing glyph

_BASELINE = EM_TOP - 0.5  # below the centre line
_CLOCKWISE: Matrix = (0, 1, -1, 0)
_MAX_INK_OFFSET = 0.62  # from the centre line, for the ink of a valid vertical form
_MAX_CLUSTER_LENGTH = 16
_SELECTOR = regex.compile(r"\p{Variation_Selector}")
_VOICING_MARKS = "\u3099\u309a"
_BUNDLED_FACES = {font.regular for font in BUNDLED}
# In tate-chu-yoko, full-width letters and digits are drawn with their narrow glyphs. The label keeps the source's.
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_COMBINED_CLASS = {"%": CharClass.PERCENT, "!": CharClass.DIVIDER, "?": CharClass.DIVIDER}
_pack = struct.Struct("9d").pack
_GLYPH_BYTES = 440

_glyph_cache = GlyphCache(max_bytes=40 * 2**20)


# Indices into `Glyph.metrics`: the origin's x and y and the cell's four sides, from the pen; then inline lengths.
ORIGIN, CELL, BODY, EM, CLASS = slice(0, 2), slice(2, 6), 6, 7, 8


class CombinedCharacter(NamedTuple):
    """One character of a tate-chu-yoko run."""

    run: str
    offset: int


type GlyphKey = str | CombinedCharacter


class Glyph(Struct, gc=False):
    """One resolved cluster."""

    text: str  # as in the label
    kind: CharClass
    outline: Outline | None  # None for a space
    metrics: bytes  # in em; packed, so that many can be joined into one array
    missing: str  # the cluster that no font has, if this is `GETA`


class _Metrics(Struct, gc=False):
    """Lengths are in em, from the pen on the centre line."""

    text: str
    kind: CharClass
    outline: Outline | None
    body: float  # inline size, without the space built into full-width punctuation
    inline: float = 0  # the outline's origin
    block: float = 0  # rightward or downward
    cell: tuple[float, float] = (-0.5, 0.5)  # on the block axis
    missing: str = ""


class _Placement(Struct, gc=False):
    """A shaped cluster placed in its cell."""

    candidate: FaceCandidate
    shaped: ShapedCluster
    matrix: Matrix
    inline: float  # the outline's origin
    block: float
    advance: float
    ink_start: float  # on the inline axis
    ink_end: float


def resolve_glyphs(
    keys: Iterable[GlyphKey], font: Font, bold: bool, vertical: bool, inline_scale: float
) -> list[Glyph]:
    bucket_key = (font, bold, vertical, inline_scale)
    return _glyph_cache.get_entries(bucket_key, keys, partial(_build_glyph, *bucket_key), _GLYPH_BYTES)


def _build_glyph(font: Font, bold: bool, vertical: bool, inline_scale: float, key: GlyphKey) -> Glyph:
    measured = _measure_glyph(font, bold, vertical, key)
    outline, inline = measured.outline, measured.inline * inline_scale
    if outline and inline_scale != 1:
        outline = replace(outline, matrix=_scale_inline(outline.matrix, inline_scale, vertical))
    body, (near, far) = measured.body * inline_scale, measured.cell
    if vertical:
        metrics = _pack(measured.block, inline, near, 0, far, body or inline_scale, body, inline_scale, measured.kind)
    else:
        metrics = _pack(inline, measured.block, 0, near, body or inline_scale, far, body, inline_scale, measured.kind)
    return Glyph(measured.text, measured.kind, outline, metrics, measured.missing)


def _scale_inline(matrix: Matrix, scale: float, vertical: bool) -> Matrix:
    """Return `matrix` scaled on the inline axis."""
    xx, xy, yx, yy = matrix
    return (xx, xy, yx * scale, yy * scale) if vertical else (xx * scale, xy * scale, yx, yy)


def _measure_glyph(font: Font, bold: bool, vertical: bool, key: GlyphKey) -> _Metrics:
    if isinstance(key, CombinedCharacter):
        return _measure_combined(key, font, bold)
    kind = jlreq.classify_character(key[0])
    if key.isspace():
        return _Metrics(key, kind, None, jlreq.SPACE_WIDTH[kind])
    placement = _place_cluster(key, font, bold, vertical) if len(key) <= _MAX_CLUSTER_LENGTH else None
    if placement is None:
        geta = _measure_glyph(font, bold, vertical, GETA)
        geta.missing = key
        return geta
    if key in jlreq.NARROW_QUOTES and placement.advance < 0.75:
        kind = jlreq.NARROW_QUOTES[key]
    elif kind in jlreq.SPACES:  # a space with a combining mark has ink
        kind = CharClass.SYMBOL
    if key in jlreq.DASHES:
        _stretch_to_cell(placement, vertical)
    before, after = _measure_blanks(placement, kind) if kind in jlreq.BUILT_IN_BLANK else (0, 0)
    outline = Outline(placement.candidate.face, placement.shaped.glyphs, placement.matrix, placement.candidate.embolden)
    return _Metrics(key, kind, outline, placement.advance - before - after, placement.inline - before, placement.block)


def _place_cluster(cluster: str, font: Font, bold: bool, vertical: bool) -> _Placement | None:
    base = cluster[0]
    orientation = get_orientation(base) if vertical else None
    has_form = orientation in ("Tu", "Tr") or (vertical and base in jlreq.PREFERS_VERTICAL_FORM)
    if has_form and base not in jlreq.NEEDS_NO_FORM:
        for candidate in get_primary_candidates(font, bold):
            if placement := _place_vertical_form(cluster, candidate):
                return placement
    place = _place_upright if orientation in ("U", "Tu") else partial(_place_sideways, vertical=vertical)
    return next(filter(None, (place(cluster, candidate) for candidate in _order_faces(cluster, font, bold))), None)


def _order_faces(cluster: str, font: Font, bold: bool) -> Iterable[FaceCandidate]:
    chain = iter_fallback_chain(font, bold)
    if len(cluster) > 1 and _SELECTOR.match(cluster, 1):
        # Faces that have this variant come first. If none has it, the base character is drawn.
        return sorted(chain, key=lambda candidate: not candidate.face.has_variant(*cluster[:2]))
    if cluster[-1] in _VOICING_MARKS:
        # Many fonts misplace an uncomposed voicing mark: over its kana, before it or a cell away. Bundled ones do not.
        return (c for c in chain if c.face.id in _BUNDLED_FACES or _is_one_glyph(cluster, c.face))
    return chain


def _is_one_glyph(cluster: str, face: Face) -> bool:
    shaped = face.shape(cluster)
    return shaped is not None and len(shaped.glyphs) == 1


def _shape_horizontal(cluster: str, face: Face) -> ShapedCluster | None:
    shaped = face.shape(cluster)
    if shaped and not shaped.advance:  # a combining mark without a base gets a cell, to avoid overprinting
        left, _, right, _ = shaped.ink
        shaped.x, shaped.advance = -left, right - left
    return shaped


def _place_sideways(cluster: str, candidate: FaceCandidate, vertical: bool) -> _Placement | None:
    """Shape `cluster` horizontally, and rotate it if `vertical`."""
    shaped = _shape_horizontal(cluster, candidate.face)
    if not shaped:
        return None
    left, _, right, _ = shaped.ink
    matrix, block = (_CLOCKWISE, shaped.y - _BASELINE) if vertical else (IDENTITY, _BASELINE - shaped.y)
    return _Placement(candidate, shaped, matrix, shaped.x, block, shaped.advance, shaped.x + left, shaped.x + right)


def _place_upright(cluster: str, candidate: FaceCandidate) -> _Placement | None:
    shaped = candidate.face.shape(cluster, vertical=True)
    if shaped and len(shaped.glyphs) == 1:
        _, bottom, _, top = shaped.ink
        ink_start, ink_end = -shaped.y - top, -shaped.y - bottom
        if ink_start > -0.2 and ink_end < shaped.advance + 0.2:
            return _Placement(candidate, shaped, IDENTITY, -shaped.y, shaped.x, shaped.advance, ink_start, ink_end)
    # Combining marks attach reliably only in horizontal shaping, and some fonts have wrong vertical metrics.
    shaped = _shape_horizontal(cluster, candidate.face)
    if not shaped:
        return None
    _, bottom, _, top = shaped.ink
    block = shaped.x - shaped.advance / 2
    return _Placement(candidate, shaped, IDENTITY, EM_TOP, block, 1, EM_TOP - top, EM_TOP - bottom)


def _place_vertical_form(cluster: str, candidate: FaceCandidate) -> _Placement | None:
    horizontal, placement = candidate.face.shape(cluster), _place_upright(cluster, candidate)
    if not horizontal or not placement or placement.shaped.glyphs == horizontal.glyphs:
        return None
    left, bottom, right, top = placement.shaped.ink
    if cluster[0] in jlreq.TALL_IN_VERTICAL and top - bottom <= right - left:
        return None
    if placement.block + left < -_MAX_INK_OFFSET or placement.block + right > _MAX_INK_OFFSET:
        return None
    is_upper_right = placement.block + (left + right) / 2 > 0 and placement.ink_start <= 0.4
    return placement if is_upper_right or cluster[0] not in jlreq.UPPER_RIGHT_IN_VERTICAL else None


def _stretch_to_cell(placement: _Placement, vertical: bool) -> None:
    overlap = 0.01  # hides the seam
    scale = (placement.advance + 2 * overlap) / (placement.ink_end - placement.ink_start)
    placement.matrix = _scale_inline(placement.matrix, scale, vertical)
    placement.inline = (placement.inline - placement.ink_start) * scale - overlap


def _measure_blanks(placement: _Placement, kind: CharClass) -> tuple[float, float]:
    """Return the removable space before and after punctuation: less in proportional fonts, and never any ink."""
    before, after = jlreq.BUILT_IN_BLANK[kind]
    fraction = min(max(placement.advance - 0.5, 0) / 0.5, 1)
    max_before, max_after = max(placement.ink_start, 0), max(placement.advance - placement.ink_end, 0)
    return min(before * fraction, max_before), min(after * fraction, max_after)


def _measure_combined(key: CombinedCharacter, font: Font, bold: bool) -> _Metrics:
    """Measure one character of a tate-chu-yoko run. Only the last has an advance, so all share one pen position."""
    parts = [_measure_glyph(font, bold, False, character.translate(_HALF_WIDTH)) for character in key.run]
    width = sum(part.body for part in parts)
    scale = min(jlreq.COMBINED_WIDTH[len(parts) - 1] / width, 1)
    left = (sum(part.body for part in parts[: key.offset]) - width / 2) * scale
    part = parts[key.offset]
    assert part.outline
    outline = replace(part.outline, matrix=_scale_inline(part.outline.matrix, scale, vertical=False))
    kind = _COMBINED_CLASS.get(part.text, CharClass.IDEOGRAPHIC)
    cell = (left, left + part.body * scale) if len(parts) > 1 else part.cell
    text, body = GETA if part.missing else key.run[key.offset], float(key.offset == len(parts) - 1)
    return _Metrics(text, kind, outline, body, 0.5 + part.block, left + part.inline * scale, cell, part.missing)
