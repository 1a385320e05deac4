"""Measures the similarity between the pixels under a quad and its character.

At 8 x 8 samples, a character looks nearly the same in any typeface, so the pixels are compared with the bundled fonts.
Pillow renders the references, which keeps the check independent of the engine.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import regex
from PIL import Image, ImageDraw, ImageFont

from ....fonts.font import BUNDLED
from ...noise.sampling import compute_frames, sample_frames
from ...quads import get_lengths, get_mean_sides
from .glyphs import GlyphArrays

_SIDE = 8
_FINE = 2 * _SIDE  # samples per side before 2 x 2 averaging
_BLUR = 0.65  # samples
_EM, _ASCENT = 48, 0.88
_MIN_ASPECT_RATIO = 0.3  # a tight quad around 一 or l is solid ink, with no shape to compare
# Marks such as 。 and ー turn or move in vertical text, and so do small kana.
_LETTER = regex.compile(r"[[\p{L}\p{N}]--[\p{Lm}\p{Line_Break=CJ}]]", regex.V1)
_NEVER_SIDEWAYS = regex.compile(r"[[\p{Han}\p{Hiragana}\p{Katakana}]--\p{East_Asian_Width=H}]", regex.V1)


class ShapeSampler:
    def __init__(self, grey: np.ndarray) -> None:
        self._levels = [grey]

    def sample_shapes(self, quads: np.ndarray) -> np.ndarray:
        """Return one row per quad. Large quads use a downscaled image, or strokes would fall between samples."""
        frames = compute_frames(quads)
        levels = np.log2(get_lengths(frames[:, 1:]).max(axis=1) / _FINE + 1e-9).round().clip(0).astype(int)
        rows = np.empty((len(quads), _SIDE**2), np.float32)
        for level in np.unique(levels).tolist():
            rows[levels == level] = self._sample_level(frames[levels == level], level)
        return _normalise_shapes(rows)

    def _sample_level(self, frames: np.ndarray, level: int) -> np.ndarray:
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        fine = sample_frames(self._levels[level], frames / 2**level, _FINE)
        coarse = cv2.resize(fine.reshape(-1, _FINE), (_SIDE, len(frames) * _SIDE), interpolation=cv2.INTER_AREA)
        return coarse.reshape(len(frames), -1)


class Letters(NamedTuple):
    """The characters of a page that have a shape to compare."""

    chars: np.ndarray  # integer character ids
    quads: np.ndarray
    lines: np.ndarray
    vertical: np.ndarray
    expected: np.ndarray  # (count, upright and sideways, samples)

    def select_rows(self, selection: np.ndarray | slice) -> Letters:
        return Letters(*(column[selection] for column in self))

    def compute_similarity(self, shapes: np.ndarray) -> np.ndarray:
        """Return a correlation per letter, negative for light on dark. `shapes` may have leading batch axes."""
        upright, sideways = np.einsum("nfs,...ns->f...n", self.expected, shapes)
        return np.where(self.vertical & (np.abs(sideways) > np.abs(upright)), sideways, upright)


def collect_letters(glyphs: GlyphArrays) -> Letters:
    expected = {char: _get_expected_shapes(char, glyphs.in_cells) for char in dict.fromkeys(glyphs.chars)}
    known = {char: shapes for char, shapes in expected.items() if shapes is not None}
    indices = {char: index for index, char in enumerate(known)}
    chars = np.array([indices.get(char, -1) for char in glyphs.chars], int)
    short, long = np.sort(get_lengths(np.stack(get_mean_sides(glyphs.quads))), axis=0)
    chars[(short < _MIN_ASPECT_RATIO * long) | (long < _SIDE)] = -1
    mask = chars >= 0
    lines, shapes = glyphs.lines[mask], np.array(list(known.values()), np.float32).reshape(-1, 2, _SIDE**2)
    return Letters(chars[mask], glyphs.quads[mask], lines, glyphs.vertical[lines], shapes[chars[mask]])


@cache
def _build_filter() -> np.ndarray:
    """Return a matrix that blurs a shape, and removes uneven lighting and the dark centre that all glyphs share."""
    steps = np.arange(_SIDE) - (_SIDE - 1) / 2
    x, y = np.tile(steps, _SIDE), np.repeat(steps, _SIDE)
    blur = np.exp(-((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2) / (2 * _BLUR**2))
    common = np.linalg.qr(np.column_stack((np.ones_like(x), x, y, x**2, y**2, x**2 * y**2)))[0]
    return (blur / blur.sum(axis=0) @ (np.eye(_SIDE**2) - common @ common.T)).astype(np.float32)


def _normalise_shapes(rows: np.ndarray) -> np.ndarray:
    rows = rows @ _build_filter()
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1)


@lru_cache(maxsize=20_000)
def _get_expected_shapes(char: str, in_cell: bool) -> np.ndarray | None:
    """Return the shape of `char` upright, and as it may be rotated in a vertical line."""
    if not _LETTER.match(char):
        return None
    drawn = [_render_shape(font, char[0], in_cell) for font in _load_fonts()]
    if any(shape is None for shape in drawn):
        return None
    upright = np.mean(np.array(drawn), axis=0, dtype=np.float32)
    sideways = upright if _NEVER_SIDEWAYS.match(char) else np.rot90(upright, -1)
    return _normalise_shapes(np.array([upright, sideways]).reshape(2, -1))


@cache
def _load_fonts() -> list[ImageFont.FreeTypeFont]:
    return [ImageFont.truetype(font.regular.path, _EM, layout_engine=ImageFont.Layout.BASIC) for font in BUNDLED]


def _render_shape(font: ImageFont.FreeTypeFont, char: str, in_cell: bool) -> np.ndarray | None:
    image = _render_glyph(font, char)
    ink = image.getbbox()
    if not ink or image == _render_notdef(font):
        return None
    size = ink[2] - ink[0], ink[3] - ink[1]
    if min(size) < _MIN_ASPECT_RATIO * max(size):
        return None
    cell = (_EM / 2, _EM / 2, _EM / 2 + max(font.getlength(char), 1), _EM * 1.5)
    return 255 - np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BOX, cell if in_cell else ink))


def _render_glyph(font: ImageFont.FreeTypeFont, char: str) -> Image.Image:
    image = Image.new("L", (2 * _EM, 2 * _EM))
    ImageDraw.Draw(image).text((_EM / 2, round(_EM * (0.5 + _ASCENT))), char, 255, font, anchor="ls")
    return image


@cache
def _render_notdef(font: ImageFont.FreeTypeFont) -> Image.Image:
    return _render_glyph(font, "\U0010fffd")
