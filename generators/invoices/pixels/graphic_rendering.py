"""Rendering of new seals, logos, signatures and codes, each in the position and colour of the original."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import make_interp_spline

from ....engine import emblems
from ....engine.clusters import split_visible_clusters
from ....engine.document import TextStyle
from ....engine.geometry import Box
from ....engine.sketch import Sketch, SketchLook
from ....fonts.font import SANS, SERIF, Font
from ....fonts.raster import rasterise_outline
from ....fonts.roles import classify_font
from ..source_page import MarkNames
from ..values.character_width import is_japanese
from ..values.names import split_at_legal_form, strip_legal_form
from .barcodes import render_code
from .mark_regions import MarkRegion
from .rectification import RotatedRect
from .text_labels import TextRun
from .text_rendering import (
    LineStyle,
    RenderedLine,
    Spacing,
    apply_blur,
    composite_glyphs,
    composite_ink,
    render_line,
    shape_line,
    transform_outline,
)
from .typefaces import ARIMO, ITALIC

_MIN_SIZE = 8  # pixels; smaller characters would be labelled but not legible
_MAX_PERSONAL_SEAL = 4.5  # em; a smaller round seal is a personal seal
_INSET = 1.1  # pixels; off the supersampling grid, where rounding would put a step in a straight edge
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_COVERAGE_STYLE = SketchLook(TextStyle(SANS, 1), (), paper=_BLACK)  # shapes drawn white on black give coverage


class _MarkCanvas:
    """The shapes, the glyph coverage and the text labels of one mark."""

    def __init__(self, rect: RotatedRect) -> None:
        self.rect, self.width, self.height = rect, rect.width, rect.height
        self.shapes = Sketch(_COVERAGE_STYLE, rect.width, rect.height)
        self.glyphs = np.zeros((rect.height, rect.width), np.uint8)
        self.lines: list[TextRun] = []

    def add_glyphs(self, rendered: RenderedLine, x: float, y: float) -> np.ndarray:
        """Centre the ink of `rendered` on (`x`, `y`), and return its translated boxes."""
        centre = (rendered.boxes[:, :2].min(axis=0) + rendered.boxes[:, 2:].max(axis=0)) / 2
        dx, dy = np.subtract((x, y), centre).round().astype(int).tolist()
        frame = rendered.frame.translate(dx, dy)
        rect = RotatedRect(frame.left, frame.top, 0, frame.width, frame.height)
        window, warped = rect.warp_patch(rendered.coverage, self.glyphs.shape)
        self.glyphs[window] = np.maximum(self.glyphs[window], warped)
        return rendered.boxes + np.array((dx, dy, dx, dy))

    def add_text(self, text: str, style: LineStyle, box: Box, centred: bool = True) -> None:
        """Add one line at the largest size that fits `box`."""
        shaped = shape_line(text, style.font, style.bold)
        size = min(box.height / 1.1, box.width / (shaped.bodies[-1, 1] * style.x_scale + 0.15))
        rendered = render_line(shaped, style._replace(size=round(max(size, 3), 1)), Spacing(), False, 0)
        length = box.width if centred else np.ptp(rendered.boxes[:, ::2])
        boxes = self.add_glyphs(rendered, box.left + length / 2, (box.top + box.bottom) / 2)
        self.lines.append(TextRun(self.rect, False, [glyph.text for glyph in shaped.glyphs], boxes, size))

    def render_coverage(self, knock_out: bool = False) -> np.ndarray:
        """Combine shapes and glyphs. With `knock_out`, a glyph over a shape is cut out of it."""
        shapes = np.ascontiguousarray(self.shapes.draw(self.width, self.height)[..., 0])
        return cv2.absdiff(shapes, self.glyphs) if knock_out else np.maximum(shapes, self.glyphs)


def draw_mark(
    pixels: np.ndarray, region: MarkRegion, names: MarkNames, caption: str, fonts: Sequence[Font], rng: Generator
) -> list[TextRun]:
    """Draw a new mark for `region` and return its lines of text. `caption` is the new text under a barcode."""
    canvas = _MarkCanvas(region.rect)
    issuer, person = ("".join(split_visible_clusters(name)).strip() for name in names[:2])
    if region.kind == "seal":
        _draw_seal(canvas, region, issuer or person, person or issuer, rng)
        _stamp_seal(pixels, region, canvas.render_coverage(), rng)
        return canvas.lines
    if region.kind == "logo":
        _draw_logo(canvas, issuer or person, rng)
    elif region.kind == "signature":
        _draw_signature(canvas, person or issuer, fonts, rng)
    else:
        canvas.glyphs[:] = render_code(region.kind, region.rect, max(region.stroke_width, 2), caption, rng)
    coverage = canvas.render_coverage(knock_out=region.kind == "logo")
    composite_ink(pixels, region.rect, apply_blur(coverage, region.blur), region.colour)
    return canvas.lines


def _draw_seal(canvas: _MarkCanvas, region: MarkRegion, issuer: str, person: str, rng: Generator) -> None:
    short = min(canvas.width, canvas.height)
    rim = max(short * rng.uniform(0.03, 0.045), 1.2)
    outline = emblems.CIRCLE if region.is_round else emblems.ROUNDED_SQUARE
    for inset, colour in ((_INSET, _WHITE), (_INSET + rim, _BLACK)):
        canvas.shapes.add_polygon(emblems.fit_outline(outline, canvas.width, canvas.height, inset), colour)
    inner = emblems.get_seal_text_box(Box(0, 0, canvas.width, canvas.height).grown(-1), region.is_round)
    if min(inner.width, inner.height) < 3:  # glyphs cannot be rasterised this small
        return
    max_chars = max(inner.width // _MIN_SIZE, 1) * max(inner.height // _MIN_SIZE, 1)
    personal = (region.is_round and short < _MAX_PERSONAL_SEAL * region.em) or max_chars < 6
    name = (person.split() or [""])[0] if personal and is_japanese(person) else issuer
    if is_japanese(name):
        name = "".join(name.split())
        columns = [split_visible_clusters(name)] if personal else _split_columns(name)
        if len(columns) * max(map(len, columns)) > max(max_chars, 2):  # the whole name would be illegible
            chars = split_visible_clusters(strip_legal_form(name))[: min(max_chars, 4)]
            columns = [chars] if len(chars) < 4 else [chars[:2], chars[2:]]
        _draw_columns(canvas, columns, inner, rng)
    elif name:
        words = strip_legal_form(name).upper().split()[:3]
        if inner.width < 0.7 * _MIN_SIZE * max(map(len, words)):
            words = ["".join(word[0] for word in words)]
        rows = np.linspace(inner.top, inner.bottom, len(words) + 1).astype(int).tolist()
        for word, top, bottom in zip(words, rows, rows[1:], strict=False):
            canvas.add_text(word, LineStyle(ARIMO, True, x_scale=0.85), inner._replace(top=top, bottom=bottom))


def _split_columns(name: str) -> list[list[str]]:
    """Split `name` into columns that fill a square, with separate columns for the legal form."""
    parts = [split_visible_clusters(part) for part in split_at_legal_form(name)]
    rows = max(math.ceil(math.sqrt(sum(map(len, parts)))) + 1, 4)
    chunks = (chunk for part in parts for chunk in np.array_split(np.array(part, object), -(-len(part) // rows)))
    return [split_visible_clusters(column) for column in emblems.pad_seal_columns(list(map("".join, chunks)))]


def _draw_columns(canvas: _MarkCanvas, columns: list[list[str]], inner: Box, rng: Generator) -> None:
    """Draw `columns` from right to left, stretching each character to fill its cell as on a carved seal."""
    font, width = (SERIF, SANS)[rng.integers(2)], inner.width / len(columns)
    x, y = canvas.rect.to_page([canvas.width, 0])[0].tolist()
    vertical_rect = RotatedRect(x, y, canvas.rect.angle + 90, canvas.height, canvas.width)
    for index, column in enumerate(columns):
        height, boxes = inner.height / len(column), []
        style = LineStyle(font, True, round(height, 1), round(min(width / height, 1.6), 2), 0.015)
        shaped = shape_line("".join(column), font, True, True)
        for row, glyph in enumerate(shaped.glyphs):
            assert glyph.outline
            bitmap = rasterise_outline(transform_outline(glyph.outline, style.transform, False), max(style.size, 3))
            x, y = inner.right - (index + 0.5) * width, inner.top + (row + 0.5) * height
            boxes.append(canvas.add_glyphs(composite_glyphs([bitmap], [(0, 0)], 0), x, y)[0])
        left, top, right, bottom = np.transpose(boxes)
        rotated = np.column_stack((top, canvas.width - right, bottom, canvas.width - left))
        chars = [glyph.text for glyph in shaped.glyphs]
        canvas.lines.append(TextRun(vertical_rect, True, chars, rotated, min(width, height)))


def _stamp_seal(pixels: np.ndarray, region: MarkRegion, coverage: np.ndarray, rng: Generator) -> None:
    """Add uneven wear to `coverage` and blend it by multiplication, so that text under the seal stays black."""
    wear = cv2.resize(rng.random((7, 7), np.float32), coverage.shape[::-1], interpolation=cv2.INTER_CUBIC)
    density = (0.8 + 0.25 * wear + 0.12 * rng.standard_normal(wear.shape, np.float32)).clip(0.55, 1)
    coverage = apply_blur((coverage * density).astype(np.uint8), max(region.blur, 0.2))
    window, warped = region.rect.warp_patch(coverage, pixels.shape)
    if warped.size:
        paper = np.maximum(np.percentile(pixels[window][::3, ::3], 80, axis=(0, 1)), 1)
        absorption = (1 - region.colour / paper).clip(0, 1)
        pixels[window] = (pixels[window] * (1 - warped[..., None] / 255 * absorption)).round()


def _draw_logo(canvas: _MarkCanvas, name: str, rng: Generator) -> None:
    """Draw an emblem, and the name beside it if there is space. A solid emblem has the initial cut out of it."""
    name = strip_legal_form(name)
    side = min(canvas.width, canvas.height)
    while " " in name and (canvas.width - 1.2 * side) / len(name) < 0.25 * side:
        name = name.rpartition(" ")[0].strip()
    beside = name and (canvas.width - 1.2 * side) / len(name) > 0.8 * _MIN_SIZE and canvas.width > 2 * side
    left, top = 0 if beside else (canvas.width - side) // 2, (canvas.height - side) // 2
    badge = Box(left, top, left + side, top + side)
    choices = emblems.EMBLEMS if beside else emblems.SOLID_EMBLEMS  # without a name, the initial is required
    emblem = choices[rng.integers(len(choices))]
    for outline, opacity in emblem:
        points = emblems.fit_outline(outline, side, side, _INSET) + complex(left, top)
        canvas.shapes.add_polygon(points, _COVERAGE_STYLE.lighten_colour(_WHITE, opacity))
    style = LineStyle((SANS, SERIF, ARIMO)[rng.integers(3)], True, slant=0.18 * (rng.random() < 0.25))
    if name and len(emblem) == 1 and side > 1.6 * _MIN_SIZE:
        canvas.add_text(split_visible_clusters(name)[0].upper(), style, badge.grown(-round(0.19 * side)))
    if beside:
        box = Box(round(1.2 * side), top + side // 6, canvas.width, top + side - side // 6)
        canvas.add_text(name, style, box, centred=False)


def _draw_signature(canvas: _MarkCanvas, name: str, fonts: Sequence[Font], rng: Generator) -> None:
    """Draw `name` with jittered, slanted glyphs and a curved underline."""
    fonts = [font for font in fonts if classify_font(font) == "hand"] or [SERIF]
    font = fonts[rng.integers(len(fonts))] if is_japanese(name) else ITALIC

    while len(name) > 1 and canvas.width / (shape_line(name, font, False).bodies[-1, 1] + 0.8) < _MIN_SIZE:
        name = "".join(split_visible_clusters(name)[:-1]).strip()
    if name:
        shaped = shape_line(name, font, False)
        size = max(min(canvas.height / 1.5, canvas.width / (shaped.bodies[-1, 1] + 0.8)), 3)
        origins = shaped.origins + rng.normal(0, (0.01, 0.03), shaped.origins.shape)
        origins[:, 1] -= np.linspace(0, rng.uniform(0, 0.2), len(origins))
        slant = round(rng.uniform(0.1, 0.3), 2)
        style = LineStyle(font, size=round(size, 1), weight=-0.012 * (font is ITALIC), slant=slant)
        rendered = render_line(shaped._replace(origins=origins), style, Spacing(-0.04), False, 0)
        boxes = canvas.add_glyphs(rendered, canvas.width / 2, 0.43 * canvas.height)
        canvas.lines.append(TextRun(canvas.rect, False, [glyph.text for glyph in shaped.glyphs], boxes, size))
    knots = np.array([(0.06, 0.92), (0.5, 0.84), (0.93, 0.8), (0.6, 0.9), (0.35, 0.94)]) + rng.normal(0, 0.012, (5, 2))
    curve = make_interp_spline(np.arange(5), knots)(np.linspace(0, 4, 80))
    points = curve.clip(0.02, 0.97) @ (canvas.width, 1j * canvas.height)
    canvas.shapes.add_polyline(points, max(canvas.height / 45, 1), _WHITE)
