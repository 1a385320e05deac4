"""Maps and charts without text, legends or symbols."""

from cmath import rect
from itertools import accumulate, cycle, pairwise
from math import pi, tau
from random import Random

import numpy as np

from ...engine.colour import blend_colours
from .canvas import Canvas, Paint
from .colours import WHITE, Colour, jitter_colour, scale_colour
from .noise_textures import make_glow, sample_noise, sample_profile

_PALETTES: tuple[tuple[Colour, ...], ...] = (
    ((68, 114, 196), (237, 125, 49), (165, 165, 165), (255, 192, 0), (112, 173, 71)),
    ((28, 68, 122), (70, 130, 186), (140, 186, 220), (196, 218, 236), (120, 128, 140)),
    ((38, 132, 128), (230, 176, 70), (214, 96, 76), (60, 78, 104), (160, 200, 180)),
    ((176, 52, 60), (226, 140, 110), (96, 100, 112), (232, 200, 150), (170, 176, 184)),
    ((62, 120, 72), (140, 182, 92), (222, 200, 100), (150, 112, 76), (96, 152, 180)),
)
_WATER: Colour = (164, 204, 232)
# Lowland, upland, summit and contour line.
_RELIEFS: tuple[tuple[Colour, Colour, Colour, Colour], ...] = (
    ((156, 198, 140), (240, 230, 168), (184, 134, 92), (136, 108, 70)),
    ((244, 244, 230), (226, 234, 204), (184, 206, 160), (170, 120, 70)),
    ((214, 228, 190), (146, 184, 124), (78, 128, 88), (70, 100, 64)),
)


def draw_street_map(canvas: Canvas, rng: Random) -> None:
    """Draw blocks and buildings on a warped grid, with parks, a river and main roads."""
    land = jitter_colour(rng, rng.choice(((236, 230, 218), (226, 228, 230), (240, 226, 200))), 0.03)
    canvas.add_paint((254, 254, 252))
    block, park = canvas.add_paint(land), canvas.add_paint(jitter_colour(rng, (186, 218, 166), 0.05), 2)
    tints = land, (220, 140, 120), (120, 130, 150)
    roofs = [canvas.add_paint(blend_colours(scale_colour(land, 0.86), tint, 0.15)) for tint in tints]
    spacing, rotation = rng.uniform(0.11, 0.17), rect(1, rng.uniform(0, pi))
    bend = rect(rng.uniform(0.03, 0.16), tau * rng.random())
    centre, count = complex(canvas.w, canvas.h) / 2, int(1.1 / spacing)
    xs, ys = (np.array([i + rng.uniform(-0.25, 0.25) for i in range(-count, count + 1)]) * spacing for _ in range(2))
    grid = xs + 1j * ys[:, None]
    grid = (grid + bend * grid**2) * rotation  # a conformal map: streets curve, and still cross at right angles
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
    centres = corners.mean(axis=1, keepdims=True)
    limit = centre + (1 + 1j) * spacing / 2
    visible = ((abs(centres.real) < limit.real) & (abs(centres.imag) < limit.imag)).ravel()
    spokes, centres = (corners - centres)[visible], centres[visible] + centre
    block_paints = [park if rng.random() < 0.1 else block for _ in centres]
    canvas.draw_polygons(centres + 0.9 * spokes, block_paints)
    built_up = [i for i, paint in enumerate(block_paints) if paint == block]
    lots = np.array([(i, j) for i in built_up for j in rng.sample(range(4), rng.randint(1, 3))])
    sizes = np.array([[rng.uniform(0.24, 0.4)] for _ in lots])
    houses = centres[lots[:, 0]] + 0.43 * spokes[lots[:, 0], lots[:, 1], None] + sizes * spokes[lots[:, 0]]
    canvas.draw_polygons(houses, rng.choices(roofs, (5, 1, 1), k=len(lots)))

    meander = sample_profile(rng, 49, smooth=True) - rng.random()
    river = (np.arange(-24, 25) / 22 + 0.3j * meander) * rect(1, pi * rng.random())
    banks = 1j * (river[-1] - river[0]) * rng.uniform(0.008, 0.022)
    for width, paint in ((1.5, park), (1, canvas.add_paint(jitter_colour(rng, _WATER, 0.04)))):
        canvas.draw_polygon(centre + np.append(river + banks * width, river[::-1] - banks * width), paint)
    colour = rng.choice(((252, 224, 130), (250, 196, 140), WHITE))
    roads = [grid[count + rng.randint(-2, 2)], grid[:, count + rng.randint(-3, -1)], grid[:, count + rng.randint(2, 4)]]
    for width, paint in ((0.022, canvas.add_paint(scale_colour(colour, 0.78))), (0.015, canvas.add_paint(colour))):
        for road in roads:
            canvas.draw_line(centre + road, width, paint)


def draw_contour_map(canvas: Canvas, rng: Random) -> None:
    """Draw tinted relief with contour lines, usually with a coast."""
    low, middle, high, ink = rng.choice(_RELIEFS)
    depths, zoom = rng.choice((0, 2, 3, 4)), rng.uniform(40, 70)
    paints = [canvas.add_paint(blend_colours(scale_colour(_WATER, 0.9), WHITE, 0.15 * i)) for i in range(depths)]
    paints += canvas.add_ramp(low, blend_colours(low, middle, 0.8), 4) + canvas.add_ramp(middle, high, 5)
    heights = sample_noise(rng, int(canvas.h * zoom), int(canvas.w * zoom), smooth=True)
    # Smooth the heights, because a tiny closed contour would resemble the letter o.
    heights = (heights[:-2, :-2] + heights[2:, :-2] + heights[:-2, 2:] + heights[2:, 2:] + heights[1:-1, 1:-1]) / 5
    heights = heights + make_glow(*heights.shape, rng.random(), rng.random(), 0.5, 0.5) * 3
    canvas.draw_contours((heights - heights.min()) / np.ptp(heights), paints, canvas.add_paint(ink))


def draw_chart(canvas: Canvas, rng: Random) -> None:
    """Draw a column, bar, line, area, scatter or pie chart."""
    colours = rng.choice(_PALETTES)
    paper = canvas.add_paint(rng.choice((WHITE, WHITE, (248, 246, 238), blend_colours(colours[0], WHITE, 0.93))))
    paints = [canvas.add_paint(colour) for colour in colours]
    plot = rng.choice((_draw_columns, _draw_columns, _draw_lines, _draw_areas, _draw_points, _draw_pie, _draw_bars))
    # A wide or tall picture holds two plots.
    panels = 2 if max(canvas.w, canvas.h) > (1.25 if plot is _draw_pie else 1.35) else 1
    step = canvas.w / panels if canvas.w > canvas.h else 1j * canvas.h / panels
    size = complex(canvas.w, canvas.h) - step * (panels - 1) - (0.14 + 0.14j)
    for panel in range(panels):
        area = _PlotArea(canvas, 0.07 + 0.07j + panel * step, size, paper)
        if plot is not _draw_pie:
            area.draw_axes(rng.randint(4, 7), vertical=plot is _draw_bars)
        plot(area, rng, paints)


class _PlotArea:
    """Plot coordinates: x runs right and y runs up, both from 0 to 1."""

    def __init__(self, canvas: Canvas, corner: complex, size: complex, paper: Paint) -> None:
        self.canvas, self.corner, self.size, self.paper = canvas, corner, size, paper

    def map_point(self, x: float, y: float) -> complex:
        return self.corner + complex(x * self.size.real, (1 - y) * self.size.imag)

    def draw_box(self, left: float, bottom: float, right: float, top: float, paint: Paint) -> None:
        first, last = self.map_point(left, top), self.map_point(right, bottom)
        self.canvas.draw_box(first.real, first.imag, last.real, last.imag, paint)

    def draw_axes(self, count: int, *, vertical: bool) -> None:
        grid_paint, axis_paint = self.canvas.add_paint((200, 202, 206)), self.canvas.add_paint((90, 92, 98))
        for i in range(1, count + 1):
            ends = ((i / count, 0), (i / count, 1)) if vertical else ((0, i / count), (1, i / count))
            self.canvas.draw_line([self.map_point(*end) for end in ends], 0.002, grid_paint)
        self.canvas.draw_line([self.map_point(0, 1), self.map_point(0, 0), self.map_point(1, 0)], 0.004, axis_paint)


def _sample_series(rng: Random, count: int) -> list[float]:
    """Return a random walk with a trend, scaled to lie between 0.15 and 1."""
    trend = rng.uniform(-0.6, 1)
    walk = list(accumulate(rng.gauss(trend, 1) for _ in range(count)))
    minimum, floor, ceiling = min(walk), rng.uniform(0.15, 0.4), rng.uniform(0.6, 0.97)
    return [floor + (ceiling - floor) * (value - minimum) / (max(walk) - minimum) for value in walk]


def _draw_columns(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    count, groups, stacked = rng.randint(5, 9), rng.randint(1, 3), rng.random() < 0.5
    floors = [0.004] * count
    for group in range(groups):
        for i, value in enumerate(_sample_series(rng, count)):
            if stacked:
                bottom, floors[i] = floors[i], floors[i] + value / groups
                area.draw_box((i + 0.2) / count, bottom, (i + 0.8) / count, floors[i], paints[group])
            else:
                left = i + 0.15 + 0.7 * group / groups
                area.draw_box(left / count, floors[i], (left + 0.66 / groups) / count, value, paints[group])


def _draw_bars(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    count, parts = rng.randint(6, 10), rng.randint(1, 4)
    for i, value in enumerate(sorted(_sample_series(rng, count))):
        for (left, right), paint in zip(pairwise(_sample_boundaries(rng, parts)), paints, strict=False):
            area.draw_box(0.004 + left * value, (i + 0.2) / count, right * value, (i + 0.8) / count, paint)


def _draw_lines(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    count = rng.choice((7, 10, 12, 36))
    for paint in paints[: rng.randint(2, 3)]:
        points = [area.map_point((i + 0.5) / count, value) for i, value in enumerate(_sample_series(rng, count))]
        area.canvas.draw_line(points, 0.006, paint)
        for point in points if count < 20 else ():
            area.canvas.draw_ellipse(point, 0.01, 0.01, paint)


def _draw_areas(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    count, layers = rng.randint(8, 24), rng.randint(2, 4)
    totals = np.cumsum([_sample_series(rng, count) for _ in range(layers)], axis=0) / layers
    for layer in reversed(range(layers)):
        points = [area.map_point(i / (count - 1), value) for i, value in enumerate(totals[layer].tolist())]
        area.canvas.draw_polygon([*points, area.map_point(1, 0), area.map_point(0, 0)], paints[layer])


def _draw_points(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    for paint in paints[: rng.randint(1, 3)]:
        first, last = rng.uniform(0.2, 0.45), rng.uniform(0.3, 0.8)
        area.canvas.draw_line([area.map_point(0.03, first), area.map_point(0.97, last)], 0.003, paint)
        for _ in range(26):
            x = rng.uniform(0.04, 0.96)
            y = first + (last - first) * x + rng.triangular(-0.18, 0.18)
            area.canvas.draw_ellipse(area.map_point(x, y), 0.008, 0.008, paint)


def _draw_pie(area: _PlotArea, rng: Random, paints: list[Paint]) -> None:
    centre, radius = area.map_point(0.5, 0.5), min(area.size.real, area.size.imag) / 2
    angles = [tau * fraction - pi / 2 for fraction in _sample_boundaries(rng, rng.randint(4, 5))]
    for (first, last), paint in zip(pairwise(angles), cycle(paints)):
        area.canvas.draw_polygon(np.append(centre + radius * np.exp(1j * np.linspace(first, last, 32)), centre), paint)
    for angle in angles:
        area.canvas.draw_line([centre, centre + rect(radius, angle)], 0.005, area.paper)


def _sample_boundaries(rng: Random, count: int) -> list[float]:
    """Return the boundaries, from 0 to 1, of `count` intervals in descending order of length."""
    borders = list(accumulate(sorted((rng.uniform(0.15, 1) for _ in range(count)), reverse=True), initial=0))
    return [border / borders[-1] for border in borders]
