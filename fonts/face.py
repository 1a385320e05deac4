"""One face of a font file: its character coverage, and shaping with HarfBuzz."""

import unicodedata
from collections.abc import Container
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from .handles import FaceId, hb, open_handles

# The ideographic em box of nearly every Japanese font runs from 0.12 em below the baseline to 0.88 above.
EM_TOP = 0.88
# One glyph per character keeps quads tight, and kerning would move kana off their grid.
_FEATURES = {"liga": False, "clig": False, "kern": False, "vkrn": False}

PlacedGlyph = tuple[int, float, float]  # glyph id, and x and y from the first glyph's origin


class ShapedCluster(Struct, gc=False):
    """One cluster as shaped by HarfBuzz. Lengths are in em, and y points up."""

    glyphs: tuple[PlacedGlyph, ...]
    x: float  # the first glyph's origin, from the pen
    y: float
    advance: float
    ink: tuple[float, float, float, float]  # left, bottom, right and top, from that origin


class Face:
    """A font face. Create it with `open_face`, which caches instances."""

    def __init__(self, face_id: FaceId) -> None:
        self.id = face_id
        self.file_name = Path(face_id.path).name
        handles = open_handles(face_id)
        if corruption := handles.find_corruption():
            raise face_id.make_error(corruption)
        self._em = 1 / handles.hb.upem
        self._has_vertical_metrics = "vmtx" in handles.hb.table_tags
        self._has_colour = handles.hb.has_color_paint

    def shape(self, cluster: str, *, vertical: bool = False) -> ShapedCluster | None:
        """Shape `cluster`, or return None unless this face can draw all of it.

        The pen starts on the baseline or, if `vertical`, at the top of the centre line.
        """
        if ord(cluster[0]) not in self._characters and not self._has_normalised_form(cluster):
            return None
        font = open_handles(self.id).font
        buffer = _shape_text(font, cluster, "ttb" if vertical else "ltr", _FEATURES)
        em, glyphs, boxes = self._em, [], []
        pen_x = pen_y = x = y = 0
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            glyph = info.codepoint
            extents = font.get_glyph_extents(glyph)
            if not glyph or not extents or not extents.width or not extents.height:
                return None
            if self._has_colour and font.face.glyph_has_color_paint(glyph):  # it has extents but no outline
                return None
            if not glyphs:
                x, y = position.x_offset, position.y_offset
            dx, dy = pen_x + position.x_offset - x, pen_y + position.y_offset - y
            left, top = dx + extents.x_bearing, dy + extents.y_bearing
            glyphs.append((glyph, dx and dx * em, dy and dy * em))
            boxes.append((left * em, (top + extents.height) * em, (left + extents.width) * em, top * em))
            pen_x += position.x_advance
            pen_y += position.y_advance
        if not glyphs:
            return None
        ink = boxes[0] if len(boxes) == 1 else _union_boxes(boxes)
        if vertical and not self._has_vertical_metrics:  # HarfBuzz would centre the ink, and advance by the line height
            return ShapedCluster(tuple(glyphs), x * em, -EM_TOP, 1.0, ink)
        return ShapedCluster(tuple(glyphs), x * em, y * em, (pen_x - pen_y) * em, ink)

    def _has_normalised_form(self, cluster: str) -> bool:
        """Return whether the face has a normalised form of `cluster`, which HarfBuzz would substitute."""
        return any(ord(unicodedata.normalize(form, cluster)[0]) in self._characters for form in ("NFC", "NFD", "NFKD"))

    @cached_property
    def _characters(self) -> Container[int]:
        """The mapped code points, cached so that a fallback search does not reopen every file in the pool."""
        return open_handles(self.id).hb.unicodes

    def has_variant(self, base: str, selector: str) -> bool:
        """Return whether the face has this variation sequence. If not, HarfBuzz silently uses the base glyph."""
        return bool(open_handles(self.id).font.get_variation_glyph(ord(base), ord(selector)))

    def measure_kerning(self, pair: str) -> float:
        """Return the kerning between two Latin characters, in em."""
        font = open_handles(self.id).font
        kerned, plain = (
            sum(position.x_advance for position in _shape_text(font, pair, "ltr", features, "Latn").glyph_positions)
            for features in (_FEATURES | {"kern": True}, _FEATURES)
        )
        return (kerned - plain) * self._em


def _shape_text(font: Any, text: str, direction: str, features: dict[str, bool], script: str = "Hani") -> Any:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.direction, buffer.script, buffer.language = direction, script, "ja"
    if len(text) > 1:
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    hb.shape(font, buffer, features)
    return buffer


def _union_boxes(boxes: list[tuple[float, float, float, float]]) -> tuple[float, float, float, float]:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


@cache
def open_face(face_id: FaceId) -> Face:
    return Face(face_id)
