"""A font, which is a regular and a bold face: its stroke metrics and its fallback chain."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import pylopdf_fonts_jp
from msgspec import Struct

from .face import Face, open_face
from .handles import FaceId
from .raster import Outline, rasterise_outline

# Stem widths, in em.
_BOLD_GAIN = 0.035
_MAX_EMBOLDENED_STEM = 0.15  # beyond this, counters fill in
_MAX_GAIN = 0.06
_MIN_GAIN = 0.015
_MAX_SERIF_BAR = 0.06

_SERIF_CONTRAST = 0.75
_MEASURED_SIZE = 200  # pixels per em


class Font(Struct, frozen=True, cache_hash=True):
    name: str
    regular: FaceId
    bold: FaceId | None = None
    fallbacks: tuple[FaceId, ...] = ()  # the rest of its pool, for characters that the bundled fonts also lack


SANS = Font("Noto Sans JP", FaceId(str(pylopdf_fonts_jp.sans_path())))
SERIF = Font("Noto Serif JP", FaceId(str(pylopdf_fonts_jp.serif_path())))
BUNDLED = (SERIF, SANS)


class FaceCandidate(NamedTuple):
    """A face, and the emboldening in em that matches it to the requested weight."""

    face: Face
    embolden: float


def iter_fallback_chain(font: Font, bold: bool) -> Iterator[FaceCandidate]:
    """Yield the faces to try for a character, in order of preference. `font.fallbacks` are opened lazily."""
    *primary, last = get_primary_candidates(font, bold)
    yield from primary
    for face_id in font.fallbacks:
        yield _match_weight(open_face(face_id), _measure_stem(primary[0]))
    yield last


@lru_cache(maxsize=1024)
def get_primary_candidates(font: Font, bold: bool) -> tuple[FaceCandidate, ...]:
    """Return the font's own faces, then the bundled font of the same kind, then the other bundled font."""
    regular = open_face(font.regular)
    stem, serif = measure_strokes(regular)
    if not bold:
        candidates = [FaceCandidate(regular, 0)]
    elif font.bold:
        bold_face = open_face(font.bold)
        candidates = [FaceCandidate(bold_face, 0), _match_weight(regular, measure_strokes(bold_face).stem)]
    else:
        candidates = [FaceCandidate(regular, round(min(_BOLD_GAIN, max(_MAX_EMBOLDENED_STEM - stem, 0)), 3))]
    bundled = (SERIF, SANS) if serif else (SANS, SERIF)
    return (*candidates, *(_match_weight(open_face(other.regular), _measure_stem(candidates[0])) for other in bundled))


def _measure_stem(candidate: FaceCandidate) -> float:
    return measure_strokes(candidate.face).stem + candidate.embolden


def _match_weight(face: Face, stem: float) -> FaceCandidate:
    gain = min(stem - measure_strokes(face).stem, _MAX_GAIN)
    return FaceCandidate(face, round(gain, 3) if gain >= _MIN_GAIN else 0)


class StrokeMetrics(NamedTuple):
    stem: float  # the width of a vertical stroke, in em
    serif: bool  # horizontal strokes are thinner than vertical ones, as in Mincho


@lru_cache(maxsize=512)
def measure_strokes(face: Face) -> StrokeMetrics:
    """Measure the two strokes of 十 or, in a Latin face, of T. Font names and PANOSE numbers are unreliable."""
    shaped = face.shape("十") or face.shape("T")
    if not shaped:
        return StrokeMetrics(0.08, False)
    pixels = rasterise_outline(Outline(face, shaped.glyphs), _MEASURED_SIZE).pixels
    height, width = pixels.shape
    sections = pixels[height * 3 // 4], pixels[:, width // 4]
    stem, bar = (int(section.sum()) / 255 / _MEASURED_SIZE for section in sections)
    return StrokeMetrics(stem, bar < min(stem * _SERIF_CONTRAST, _MAX_SERIF_BAR))
