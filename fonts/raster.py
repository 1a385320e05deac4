"""Rasterises glyph outlines to coverage bitmaps with FreeType."""

import ctypes
from collections.abc import Sequence
from functools import lru_cache

import freetype
import numpy as np
from freetype import raw
from msgspec import Struct

from .bitmap import BLANK, Bitmap
from .face import Face, PlacedGlyph
from .glyph_cache import GlyphCache
from .handles import Handles, open_handles

Matrix = tuple[float, float, float, float]  # xx, xy, yx, yy, with y pointing up
IDENTITY: Matrix = (1, 0, 0, 1)

_LOAD = freetype.FT_LOAD_FLAGS["FT_LOAD_NO_HINTING"] | freetype.FT_LOAD_FLAGS["FT_LOAD_NO_BITMAP"]
_LOAD_AND_RENDER = _LOAD | freetype.FT_LOAD_FLAGS["FT_LOAD_RENDER"]
# Edge rows with only these values are invisible, so they are cropped to keep the quad tight.
_FAINT = bytes(range(16))
# A glyph with only these values, such as a small hairline `_`, is darkened until it is visible.
_PALE = bytes(range(96))
# Japanese has more horizontal strokes than vertical ones, and they merge first when emboldened.
_HORIZONTAL_STROKE_RATIO = 0.6
_ENTRY_OVERHEAD = 200
_DPI = 72  # one point is one pixel

_bitmap_cache = GlyphCache(max_bytes=64 * 2**20)


class Outline(Struct, frozen=True, gc=False, cache_hash=True):
    """The glyphs and transform of one cluster, independent of size."""

    face: Face
    glyphs: tuple[PlacedGlyph, ...]
    matrix: Matrix = IDENTITY
    embolden: float = 0  # em added to the width of a stem
    shift: tuple[float, float] = (0, 0)  # fractions of a pixel, rightward and downward


def get_bitmaps(outlines: Sequence[Outline | None], size: float, bucket_key: object) -> list[Bitmap]:
    """Return cached bitmaps of `outlines`. Calls with the same `bucket_key` and `size` share a cache bucket."""

    def make_bitmap(outline: Outline | None) -> Bitmap:
        return BLANK if outline is None else rasterise_outline(outline, size)

    return _bitmap_cache.get_entries((bucket_key, size), outlines, make_bitmap, int(size * size) + _ENTRY_OVERHEAD)


def rasterise_outline(outline: Outline, size: float) -> Bitmap:
    """Rasterise `outline` at `size` pixels per em, cropped to its ink."""
    handles = open_handles(outline.face.id)
    with handles.lock:
        if handles.size != size:
            if error := raw.FT_Set_Char_Size(handles.raw_face, round(size * 64), 0, _DPI, _DPI):
                raise outline.face.id.make_error(f"size {size:g} px cannot be set (FreeType error {error})")
            handles.size = size
        parts = [part for glyph in outline.glyphs if (part := _draw_glyph(handles, outline, glyph))]
    if not parts:
        raise outline.face.id.make_error(f"the outline of glyph {outline.glyphs[0][0]} leaves no ink at {size:g} px")
    return parts[0] if len(parts) == 1 else _merge_bitmaps(parts)


def _draw_glyph(handles: Handles, outline: Outline, placed: PlacedGlyph) -> Bitmap | None:
    glyph, x, y = placed
    transform = (outline.matrix, outline.shift, x * handles.size, y * handles.size)
    if handles.transform != transform:
        raw.FT_Set_Transform(handles.raw_face, *_to_fixed_point(*transform))
        handles.transform = transform
    if outline.embolden:
        error = raw.FT_Load_Glyph(handles.raw_face, glyph, _LOAD) or _render_bold(handles, outline)
    else:
        error = raw.FT_Load_Glyph(handles.raw_face, glyph, _LOAD_AND_RENDER)
    if error:
        raise outline.face.id.make_error(f"glyph {glyph} is corrupt (FreeType error {error})")
    pitch, slot = handles.bitmap.pitch, handles.slot
    data = handles.buffer[: pitch * handles.bitmap.rows]
    if not data.lstrip(_PALE):
        darkest = max(data, default=0) or 1
        data = bytes([level * len(_PALE) // darkest for level in data])
    return _crop_to_ink(data, pitch, slot.bitmap_left, -slot.bitmap_top)


@lru_cache(maxsize=64)
def _to_fixed_point(matrix: Matrix, shift: tuple[float, float], x: float, y: float) -> tuple[object, object]:
    xx, xy, yx, yy = matrix
    offset = freetype.Vector(round((xx * x + xy * y + shift[0]) * 64), round((yx * x + yy * y - shift[1]) * 64))
    return ctypes.byref(freetype.Matrix(*[round(value * 0x10000) for value in matrix])), ctypes.byref(offset)


def _render_bold(handles: Handles, outline: Outline) -> int:
    pixels = outline.embolden * handles.size
    x_strength, y_strength = round(pixels * 64), round(pixels * 64 * _HORIZONTAL_STROKE_RATIO)
    if not outline.matrix[0]:  # rotated by 90°
        x_strength, y_strength = y_strength, x_strength
    contours = ctypes.byref(handles.slot.outline)
    raw.FT_Outline_EmboldenXY(contours, ctypes.c_long(x_strength), ctypes.c_long(y_strength))
    # Emboldening grows up and to the right; move it back to keep the glyph centred.
    raw.FT_Outline_Translate(contours, ctypes.c_long(-x_strength // 2), ctypes.c_long(-y_strength // 2))
    return raw.FT_Render_Glyph(handles.slot_pointer, 0)


def _crop_to_ink(data: bytes, pitch: int, x: int, y: int) -> Bitmap | None:
    """Crop blank edges. At glyph sizes, `bytes` methods are several times faster than NumPy."""
    remaining = len(data.lstrip(_FAINT))
    if not remaining:
        return None
    top, bottom = (len(data) - remaining) // pitch, (len(data.rstrip(_FAINT)) - 1) // pitch + 1
    left, right = 0, pitch
    while not data[left::pitch].strip(_FAINT):
        left += 1
    while not data[right - 1 :: pitch].strip(_FAINT):
        right -= 1
    if right - left == pitch:
        data = data[top * pitch : bottom * pitch]
    else:
        data = np.ndarray((bottom - top, right - left), np.uint8, data, top * pitch + left, (pitch, 1)).tobytes()
    return Bitmap.from_coverage(data, x + left, y + top, x + right, y + bottom)


def _merge_bitmaps(parts: list[Bitmap]) -> Bitmap:
    lefts, tops, rights, bottoms = zip(*(part.box for part in parts), strict=True)
    x, y = min(lefts), min(tops)
    pixels = np.zeros((max(bottoms) - y, max(rights) - x), np.uint8)
    for part in parts:
        left, top, right, bottom = part.box
        region = pixels[top - y : bottom - y, left - x : right - x]
        np.maximum(region, part.pixels, out=region)
    return Bitmap.from_coverage(pixels.tobytes(), x, y, max(rights), max(bottoms))
