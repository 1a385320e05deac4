"""FreeType and HarfBuzz handles for a font file."""

import ctypes
import os
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import freetype
import uharfbuzz
from freetype import raw
from msgspec import Struct

from ..errors import KumihanError

hb: Any = uharfbuzz  # it ships no type information

_REQUIRED_TABLES = {"glyf", "loca", "CFF ", "CFF2", "cmap", "GSUB", "GPOS", "hmtx", "vmtx", "gvar"}
_WEB_FONT_SIGNATURES = {b"wOFF": "WOFF", b"wOF2": "WOFF2"}


class FaceId(Struct, frozen=True, cache_hash=True):
    """A picklable reference to a face."""

    path: str
    index: int = 0
    weight: float | None = None  # the `wght` coordinate, in a variable font

    def make_error(self, cause: str) -> KumihanError:
        return KumihanError(f"{self.path}: cannot use this font: {cause}")


class Handles:
    def __init__(self, face_id: FaceId) -> None:
        # FreeType's C API is called directly: freetype-py's wrappers cost more than the rasterisation.
        self.path = face_id.path
        self.raw_face: Any = raw.FT_Face()
        path, index = os.fsencode(self.path), ctypes.c_long(face_id.index)
        if raw.FT_New_Face(freetype.get_handle(), path, index, ctypes.byref(self.raw_face)):
            cause = _describe_web_font(self.path) or "it is corrupt, or not a TrueType or OpenType font"
            raise face_id.make_error(cause)
        self.ft = self.raw_face.contents
        weakref.finalize(self.ft, raw.FT_Done_Face, self.raw_face).atexit = False
        self.hb = hb.Face(hb.Blob.from_file_path(face_id.path), face_id.index)
        self.font = hb.Font(self.hb)
        if face_id.weight is not None:
            self.font.set_variations({"wght": face_id.weight})
            fixed_point = [round(value * 0x10000) for value in self.font.get_var_coords_design()]
            coordinates = (raw.FT_Fixed * len(fixed_point))(*fixed_point)
            if error := raw.FT_Set_Var_Design_Coordinates(self.raw_face, len(coordinates), coordinates):
                raise face_id.make_error(f"weight {face_id.weight:g} cannot be set (FreeType error {error})")
        self.lock = threading.Lock()  # FreeType draws every glyph into one slot
        self.slot_pointer = self.ft.glyph
        self.slot = self.slot_pointer.contents
        self.bitmap = self.slot.bitmap
        pointer = ctypes.addressof(self.bitmap) + type(self.bitmap).buffer.offset
        self.buffer: Any = ctypes.POINTER(ctypes.c_char).from_address(pointer)  # a slice of it is `bytes`
        self.size: float = 0
        self.transform: object = None

    def find_corruption(self) -> str | None:
        # FreeType skips a table that extends past the end of the file, but HarfBuzz still lists it.
        for tag in sorted(_REQUIRED_TABLES.intersection(self.hb.table_tags)):
            code, length = ctypes.c_ulong(int.from_bytes(tag.encode())), ctypes.c_ulong(0)
            if raw.FT_Load_Sfnt_Table(self.raw_face, code, ctypes.c_long(0), None, ctypes.byref(length)):
                return f"the file is truncated in its {tag.strip()} table"
        if self.ft.face_flags & freetype.FT_FACE_FLAGS["FT_FACE_FLAG_SCALABLE"] and self.hb.glyph_count:
            return None
        return _describe_web_font(self.path) or "it has no TrueType or OpenType outlines"


def _describe_web_font(path: str) -> str | None:
    """Return the error message for a WOFF or WOFF2 file, which HarfBuzz cannot read, or None for other files."""
    with suppress(OSError), Path(path).open("rb") as file:
        if font_format := _WEB_FONT_SIGNATURES.get(file.read(4)):
            return f"it is {font_format}; convert it to TTF or OTF"
    return None


# Both libraries map the whole file, and touched pages count as process memory. Reopening a file takes 0.2 ms.
open_handles = lru_cache(maxsize=10)(Handles)
