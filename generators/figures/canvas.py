"""A fast rasteriser for antialiased shapes with gradients and grain.

Shapes are drawn with 2 × 2 supersampling, as one paint index (a byte) per sample. Colours are then looked up in a table
of every paint at every height, and only pixels whose four samples differ are averaged. Colour that varies vertically
but seldom along a row also compresses best in PNG.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ...engine.colour import blend_colours
from .colours import Colour, scale_colour
from .noise_textures import GRAIN_LEVELS, TILE_SIZE, get_grain

Paint = int
Shape = NDArray[np.number]  # points as x + yj, so that rotation and scaling are one multiplication
Points = Sequence[complex] | Shape

_BAND_PIXELS = 40_000  # per batch, to fit in the CPU cache


class _PaintSpec(NamedTuple):
    """A quadratic gradient from `first` at y = `top` to `last` at y = `bottom`, with the control point `via`."""

    first: Colour
    via: Colour
    last: Colour
    top: float
    bottom: float
    grain: int


class Canvas:
    """A picture of `w` × `h` = 1 square unit, so that lengths suit any aspect ratio. It holds at most 256 paints."""

    def __init__(self, width: int, height: int, aspect: float) -> None:
        self.w: float = aspect**0.5
        self.h: float = aspect**-0.5
        self._size = width, height
        self._scale = 2 * width / self.w, 2 * height / self.h
        self._samples = np.zeros((2 * height, 2 * width), np.uint8)
        view = Image.fromarray(self._samples)
        view.readonly = False  # or Pillow would draw on a copy
        self._draw = ImageDraw.Draw(view)
        self._paints: list[_PaintSpec] = []

    def add_paint(self, colour: Colour, grain: int = 0) -> Paint:
        """Add a flat colour with noise in steps of `grain`. The first paint added is the background."""
        return self.add_gradient(0, 1, colour, colour, grain, colour)

    def add_gradient(
        self, top: float, bottom: float, first: Colour, last: Colour, grain: int = 0, via: Colour | None = None
    ) -> Paint:
        self._paints.append(_PaintSpec(first, via or blend_colours(first, last, 0.5), last, top, bottom, grain))
        return len(self._paints) - 1

    def add_shading(self, top: float, bottom: float, colour: Colour, start: float, end: float, grain: int = 0) -> Paint:
        """Add a gradient of `colour` whose gain runs from `start` to `end`."""
        return self.add_gradient(top, bottom, scale_colour(colour, start), scale_colour(colour, end), grain)

    def add_ramp(self, first: Colour, last: Colour, steps: int, grain: int = 0) -> list[Paint]:
        return [self.add_paint(blend_colours(first, last, step / (steps - 1)), grain) for step in range(steps)]

    def draw_polygon(self, points: Points, paint: Paint) -> None:
        self._draw.polygon(self._scale_points(points), paint)

    def draw_polygons(self, outlines: Shape, paints: Iterable[Paint]) -> None:
        """Draw one polygon for each row of `outlines`."""
        for outline, paint in zip(self._scale_points(outlines), paints, strict=False):
            self._draw.polygon(outline, paint)

    def draw_line(self, points: Points, width: float, paint: Paint) -> None:
        self._draw.line(self._scale_points(points), paint, max(round(width * self._scale[0]), 1))

    def draw_box(self, left: float, top: float, right: float, bottom: float, paint: Paint) -> None:
        sx, sy = self._scale
        if left <= right and top <= bottom:
            self._draw.rectangle((left * sx, top * sy, right * sx, bottom * sy), paint)

    def draw_ellipse(self, centre: complex, rx: float, ry: float, paint: Paint) -> None:
        (sx, sy), x, y = self._scale, centre.real, centre.imag
        self._draw.ellipse(((x - rx) * sx, (y - ry) * sy, (x + rx) * sx, (y + ry) * sy), paint)

    def draw_stencils(
        self, stencils: Sequence[Image.Image], paints: Sequence[Paint], size: complex, bases: Iterable[complex]
    ) -> None:
        """Draw layers of one-bit stencils, one paint per layer, with the bottom centre at each of `bases`."""
        sx, sy = self._scale
        width, height = max(round(size.real * sx), 1), max(round(size.imag * sy), 1)
        stencils = [stencil.resize((width, height), Image.Resampling.NEAREST) for stencil in stencils]
        for base in bases:
            corner = int(base.real * sx) - width // 2, int(base.imag * sy) - height
            for stencil, paint in zip(stencils, paints, strict=False):
                self._draw.bitmap(corner, stencil, paint)

    def draw_field(self, field: np.ndarray, paints: Sequence[Paint], top: float, bottom: float) -> None:
        """Scale a small `field` of values from 0 to 1 over a horizontal band, mapped to consecutive `paints`."""
        first, last = (int(y * self._scale[1] / 2) for y in (top, bottom))
        pairs = self._samples.view("<u2")[2 * first : 2 * last + 2]
        pairs[0::2] = pairs[1::2] = _quantise_field(field, paints, self._size[0], len(pairs) // 2) * np.uint16(0x0101)

    def draw_contours(self, field: np.ndarray, paints: Sequence[Paint], line: Paint) -> None:
        """Fill the canvas with `field`, quantised to `paints`, and draw the boundaries in the paint `line`."""
        height, width = self._samples.shape
        bands = _quantise_field(field, paints, width + 1, height + 1)
        inner = bands[1:, 1:]
        border = (inner != bands[:-1, 1:]) | (inner != bands[1:, :-1])
        self._samples[:] = inner
        self._samples[border] = line

    def draw_reflection(self, shore: float, water: Colour, ripples: np.ndarray) -> None:
        """Replace everything below `shore` with a reflection of what is above. This doubles the number of paints."""
        count = len(self._paints)
        for first, via, last, top, bottom, _ in self._paints[:count]:
            first, via = blend_colours(first, water, 0.4), blend_colours(via, water, 0.35)
            self.add_gradient(2 * shore - top, 2 * shore - bottom, first, blend_colours(last, water, 0.3), 1, via)
        row = max(int(shore * self._scale[1] / 2), 1) * 2
        depth = np.arange(0, len(self._samples) - row, 2)
        # A ripple offsets the row that is reflected.
        tilt = ripples[depth * len(ripples) // (len(self._samples) - row + 1)] * (0.05 * depth + 0.004 * row)
        mirrored = self._samples[(row - 1 - depth + tilt).clip(0, row - 1).astype(int)]
        self._samples[row::2] = self._samples[row + 1 :: 2] = mirrored + count

    def render_pixels(self, tone: np.ndarray) -> np.ndarray:
        """Return the RGB pixels, with every colour multiplied by the 3 × 3 matrix `tone`."""
        width, height = self._size
        step = 1 + height // 200  # rows that share a row of the table, which keeps its index within 16 bits
        table = self._build_colour_table(tone, np.arange(0, height, step, dtype=np.float32) * (self.h / height))
        rows = (np.arange(height) // step * len(self._paints)).astype(np.uint16)
        pairs = self._samples.view("<u2")
        grain = get_grain(width)
        picture = np.empty((height, width, 3), np.uint8)
        band = min(_BAND_PIXELS // width + 1, TILE_SIZE)
        for top in range(0, height, band):
            part = slice(top, top + band)
            packed = _resolve_samples(pairs[2 * top : 2 * (top + band)], table, rows[part], grain[top % TILE_SIZE :])
            rgb = Image.frombuffer("RGBX", packed.shape[::-1], packed, "raw", "RGBX", 0, 1).tobytes("raw", "RGB")
            picture[part] = np.frombuffer(rgb, np.uint8).reshape(-1, width, 3)
        return picture

    def _build_colour_table(self, tone: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Return every paint at each of `heights`, as red, green, blue and grain packed in four bytes."""
        specs = np.array([(*r.first, *r.via, *r.last, *r[3:]) for r in self._paints], np.float32).T.copy()
        top, bottom, grain = specs[9:]
        headroom = grain * GRAIN_LEVELS  # grain is added without a check for overflow
        first, via, last = (tone @ specs[:9].reshape(3, 3, -1) - headroom / 2).clip(0, 255 - headroom)[:, :, None] + 0.5
        t = ((heights[:, None] - top) / (bottom - top + 1e-6)).clip(0, 1)
        red, green, blue = (first + t * (2 * (via - first) + t * (first - 2 * via + last))).astype("<i4").view("<u4")
        return red | green << 8 | blue << 16 | grain.astype("<u4") << 24

    def _scale_points(self, points: Points) -> list:
        sx, sy = self._scale
        if not isinstance(points, np.ndarray):
            return [(point.real * sx, point.imag * sy) for point in points]
        scaled = np.empty((*points.shape[:-1], 2 * points.shape[-1]))
        scaled[..., 0::2], scaled[..., 1::2] = points.real * sx, points.imag * sy
        return scaled.tolist()


def _quantise_field(field: np.ndarray, paints: Sequence[Paint], width: int, height: int) -> np.ndarray:
    """Enlarge `field` and then quantise it to `paints`, so that the boundaries are smooth."""
    step = 256 // len(paints)
    levels = Image.fromarray((field.clip(0, 1) * (step * len(paints) - 1)).astype(np.uint8))
    return np.asarray(levels.resize((width, height), Image.Resampling.BILINEAR)) // step + paints[0]


def _resolve_samples(pairs: np.ndarray, table: np.ndarray, rows: np.ndarray, grain: np.ndarray) -> np.ndarray:
    """Return packed pixels from pairs of samples. `rows` holds the offset in `table` of each pixel row."""
    upper, lower, width = pairs[0::2], pairs[1::2], pairs.shape[1]
    corner = upper & 0xFF
    pixels = table.take(corner + rows[:, None], mode="wrap")  # "wrap" is the fastest mode

    edges = np.flatnonzero((upper != lower) | (upper >> 8 != corner))
    y = edges // width
    row, above = rows.take(y), edges + y * width
    first, second = pairs.take(above), pairs.take(above + width)
    colours = table.take(np.array([first & 0xFF, first >> 8, second & 0xFF, second >> 8]) + row, mode="wrap")
    # Average four samples on all channels at once. The low bits of the first approximate those that are shifted out.
    mean = (colours >> 2 & 0x3F3F3F).sum(axis=0, dtype="<u4") + (colours[0] & 0x030303)
    pixels.ravel()[edges] = mean
    pixels += (pixels >> 24) * grain[: len(pixels)]
    return pixels
