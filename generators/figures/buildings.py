"""Scenes with buildings. Windows have no frames or bars, which would resemble 口 or 田."""

from random import Random

import numpy as np

from ...engine.colour import blend_colours
from .canvas import Paint, Shape
from .colours import Colour, jitter_colour, scale_colour
from .scene import Scene
from .trees import GREENS, sample_palette

_CONCRETE = ((206, 204, 198), (150, 170, 190), (104, 136, 168), (196, 176, 152), (128, 132, 142))
_WALLS = ((238, 232, 216), (222, 200, 166), (176, 112, 84), (196, 204, 208), (132, 100, 76))
_ROOFS = ((72, 78, 92), (156, 72, 52), (62, 88, 122), (98, 80, 68), (84, 92, 90))
_LAMPLIGHT: Colour = (255, 216, 132)
_GLASS: Colour = (54, 76, 102)
_VERMILION: Colour = (208, 62, 36)


def draw_skyline(scene: Scene, rng: Random) -> None:
    """Draw towers by day or night, above a harbour or a park."""
    scene.sample_light(0.22, 0.33)
    harbour = rng.random() < 0.6
    ground_y = scene.h * (rng.uniform(0.62, 0.76) if harbour else 0.96)
    scene.draw_sky(ground_y)
    centre, max_height = scene.w * rng.uniform(0.25, 0.75), min(ground_y * rng.uniform(0.6, 0.85), 0.8)
    for distance, scale in ((0.7, 0.75), (0.3, 1), (0.05, 0.45)):
        walls = [jitter_colour(rng, colour) for colour in rng.sample(_CONCRETE, 3)]
        styles = [_add_facade_paints(scene, wall, distance, ground_y) for wall in walls]
        x = -0.03 * rng.random()
        while x < scene.w:
            width = rng.uniform(0.05, 0.11)
            height = max_height * scale * rng.uniform(0.4, 1) / (1 + 2 * (x - centre) ** 2)
            _draw_tower(scene, (x, ground_y - height, x + width, ground_y), rng.choice(styles), distance < 0.5)
            x += width * rng.uniform(0.85, 1.5 if scale == 1 else 1.15)
    scene.fill_below(ground_y - 0.006, scene.add_lit_paint((70, 84, 66), grain=3))
    height = 0.03 if harbour else 0.1
    paints = scene.add_tree_paints(rng.choice(sample_palette(rng)))
    scene.draw_trees("bush", paints, height, scene.sample_row(ground_y if harbour else scene.h, height * 1.4))
    if harbour:
        scene.draw_water(ground_y)


def _add_facade_paints(scene: Scene, wall: Colour, distance: float, ground_y: float) -> tuple[Paint, Paint, Paint]:
    """Return the paints of the front, the shaded side and the windows."""
    light, front = scene.light, scene.light.apply_lighting(wall, distance)
    unlit = blend_colours(light.apply_lighting(_GLASS, distance), front, 0.3)
    glass = blend_colours(_LAMPLIGHT, front, distance) if light.low_sun else unlit
    side = scale_colour(front, 0.72)
    return scene.add_shading(0, ground_y, front, 1.1, 0.9), scene.add_paint(side), scene.add_paint(glass)


def _draw_tower(scene: Scene, box: tuple[float, ...], paints: tuple[Paint, ...], has_windows: bool) -> None:
    rng, (front, side, glass), (left, top, far_right, bottom) = scene.rng, paints, box
    right = left + (far_right - left) * rng.uniform(0.68, 0.85)
    scene.draw_box(left + 0.012, top - 0.02 * rng.random(), right - 0.006, top, side)
    scene.draw_box(left, top, far_right, bottom, side)
    scene.draw_box(left, top, right, bottom, front)
    if not has_windows:
        return
    # Bands of glass divided by piers need far fewer draw calls than individual panes.
    storey, bays = rng.uniform(0.016, 0.024), rng.choice((1, 3, 4, 5))
    for i in range(int((bottom - top) / storey)):
        y, dark = top + (i + 0.5) * storey, max(rng.uniform(-1.2, 0.7), 0) * (right - left)
        start = left + 0.004 + dark * (i % 2)
        scene.draw_box(start, y, start + right - left - 0.008 - dark, y + 0.35 * storey, glass)
    for i in range(1, bays):
        x = left + (right - left) * i / bays
        scene.draw_box(x - 0.002, top, x + 0.002, bottom, front)


def draw_street(scene: Scene, rng: Random) -> None:
    """Draw a street in one-point perspective. Lengths are in metres from the camera, which is 1.7 m above the road."""
    light = scene.sample_light(0.2, 0.12)
    vanishing = complex(scene.w * rng.uniform(0.35, 0.65), scene.h * rng.uniform(0.58, 0.7))
    scene.draw_sky(vanishing.imag)
    scene.draw_far_hills(vanishing.imag, 0.12)
    half, max_storeys = rng.uniform(3.5, 6), rng.choice((2, 3, 4, 5))

    def project_point(x: float, height: float, depth: float) -> complex:
        return vanishing + complex(x, 1.7 - height) * 0.8 / depth

    def draw_face(paint: Paint, *corners: tuple[float, float, float]) -> None:
        scene.draw_polygon([project_point(*corner) for corner in corners], paint)

    def draw_wall(x: float, near: float, far: float, low: float, high: float, paint: Paint) -> None:
        draw_face(paint, (x, low, near), (x, high, near), (x, high, far), (x, low, far))

    def draw_strip(left: float, right: float, colour: Colour) -> None:
        far, near = light.apply_lighting(colour, 0.4), light.apply_lighting(scale_colour(colour, 0.85))
        paint = scene.add_gradient(vanishing.imag, scene.h, far, near, 2)
        scene.draw_polygon([vanishing, project_point(left, 0, 1), project_point(right, 0, 1)], paint)

    scene.fill_below(vanishing.imag, scene.add_lit_paint(jitter_colour(rng, (178, 168, 156)), grain=3))
    draw_strip(1.35 - half, half - 1.35, (226, 224, 218))
    draw_strip(1.5 - half, half - 1.5, jitter_colour(rng, (112, 114, 120), 0.06))
    leaves = scene.add_tree_paints(rng.choice(sample_palette(rng)), 0.05)
    for x in (-half, half):
        depths = [half * 0.7 / max(vanishing.real, scene.w - vanishing.real)]
        while depths[-1] < 40:
            depths.append(depths[-1] * rng.uniform(1.25, 1.6) + 2)
        for far, near in zip(depths[:0:-1], depths[-2::-1], strict=True):
            storeys = rng.randint(2, max_storeys)
            wall = scale_colour(jitter_colour(rng, rng.choice(_WALLS)), 1 if x > 0 else 0.8)
            front, side, glass = _add_facade_paints(scene, wall, min(near / 90, 0.6), vanishing.imag)
            roof, eaves = scene.add_lit_paint(rng.choice(_ROOFS), near / 90), 2.8 * storeys
            draw_face(side, (x, 0, near), (x, eaves, near), (3 * x, eaves, near), (3 * x, 0, near))
            draw_wall(x, near, far, 0, eaves, front)
            for y in (2.8 * storey for storey in range(storeys)):
                draw_wall(x, near, far, y + 0.9, y + 2.2, glass)
            bays = 3 if near < 16 else 1
            for pier in (near + (far - near) * bay / bays for bay in range(bays + 1)):
                draw_wall(x, max(pier - 0.3, near), min(pier + 0.3, far), 0, eaves, front)
            for y in (2.6, eaves - 0.15):
                draw_face(roof, (x, y, near), (0.88 * x, y + 0.15, near), (0.88 * x, y + 0.15, far), (x, y, far))
        for depth in (34, 22, 14, 9)[: rng.choice((0, 2, 3, 4))]:
            scene.draw_trees("broadleaf", leaves, 3.2 / depth, [project_point(x * 0.8, 0, depth)])


def draw_village(scene: Scene, rng: Random) -> None:
    """Draw houses among trees, on ground that rises towards the horizon."""
    light, horizon = scene.sample_light(0.15), scene.h * rng.uniform(0.36, 0.5)
    scene.draw_sky(horizon)
    scene.draw_far_hills(horizon, rng.uniform(0.1, 0.22))
    grass, leaves = jitter_colour(rng, rng.choice(((112, 146, 68), (150, 158, 84)))), sample_palette(rng)
    paint = scene.add_gradient(horizon, scene.h, light.apply_lighting(grass, 0.4), light.apply_lighting(grass), 4)
    scene.fill_below(horizon, paint)
    count, roofs, facing = int((scene.h - horizon) * 3) + 2, rng.sample(_ROOFS, 2), rng.choice((-1, 1))
    for i in range(count):
        nearness = (i + 1) / count
        y = horizon + (scene.h - horizon) * 0.8 * nearness**1.5
        size, distance = 0.035 + 0.085 * nearness, 0.35 * (1 - nearness)
        paints = scene.add_tree_paints(rng.choice(leaves), distance)
        scene.draw_trees("broadleaf", paints, size * 1.6, scene.sample_row(y - 0.3 * size, size * 2.4))
        styles = []
        for roof in roofs:
            facade = _add_facade_paints(scene, rng.choice(_WALLS), distance, y)
            styles.append((*facade, scene.add_lit_paint(jitter_colour(rng, roof), distance, 3)))
        for base in scene.sample_row(y, size * 3):
            _draw_house(scene, base - 0.3j * size, size * facing, size * rng.uniform(0.8, 1.25), rng.choice(styles))
    hedge = scene.add_tree_paints(rng.choice(leaves))
    scene.draw_trees("bush", hedge, 0.08, scene.sample_row(scene.h, 0.16))


# Polygons of the gable end, the long wall, the two roof slopes and the windows, and the paint index of each.
_HOUSE: Shape = np.array(
    [
        [-0.9, -0.9 - 0.62j, -0.5 - 1j, -0.1 - 0.62j, -0.1],
        [-0.1, -0.1 - 0.62j, 1 - 0.62j, 1, 1],
        [-0.52 - 1.05j, 0.68 - 1.05j, 1.12 - 0.56j, -0.06 - 0.56j, -0.06 - 0.56j],
        [-0.52 - 1.05j, -1.02 - 0.57j, -0.94 - 0.55j, -0.48 - 0.98j, -0.48 - 0.98j],
        *(np.array([-0.18j, -0.44j, 0.22 - 0.44j, 0.22 - 0.18j, -0.18j]) + x for x in (-0.62, 0.04, 0.35, 0.66)),
    ]
)
_HOUSE_PAINTS = (1, 0, 3, 3, 2, 2, 2, 2)


def _draw_house(scene: Scene, base: complex, width: float, height: float, style: tuple[Paint, ...]) -> None:
    scene.draw_polygons(base + _HOUSE.real * width + _HOUSE.imag * (height * 1j), [style[i] for i in _HOUSE_PAINTS])


def draw_temple(scene: Scene, rng: Random) -> None:
    """Draw a pagoda, a temple hall or a castle keep above trees."""
    scene.sample_light(0.38, 0.07)
    pond = rng.random() < 0.35
    ground_y = scene.h * (rng.uniform(0.68, 0.76) if pond else 0.93)
    scene.draw_sky(ground_y - 0.08)
    scene.draw_far_hills(ground_y - 0.08, rng.uniform(0.08, 0.18))
    leaves = sample_palette(rng)
    behind = scene.add_tree_paints(rng.choice(GREENS), 0.25)
    scene.draw_trees("bush", behind, 0.14, scene.sample_row(ground_y - 0.02, 0.16))
    scene.fill_below(ground_y - 0.04, scene.add_lit_paint((70, 100, 52), grain=4))
    base = complex(scene.w * rng.uniform(0.34, 0.66), ground_y - 0.04)
    _draw_storeys(scene, rng, base, min(base.imag * rng.uniform(0.78, 0.92), 1.5 * scene.w))
    for height in (0.1, 0.07) if pond else (0.13, 0.11):
        paints = scene.add_tree_paints(rng.choice(leaves))
        y = ground_y if pond or height > 0.12 else scene.h
        scene.draw_trees("bush", paints, height, scene.sample_row(y, height * 1.6))
    if pond:
        scene.draw_water(ground_y)


# Storey count, half-width of the lowest storey as a fraction of the height, taper per storey, and wall colours.
_TEMPLES: tuple[tuple[int, float, float, tuple[Colour, ...]], ...] = (
    (5, 0.105, 0.92, (_VERMILION, (104, 70, 50))),
    (3, 0.15, 0.88, (_VERMILION, (104, 70, 50))),
    (4, 0.33, 0.78, ((244, 242, 234), (244, 242, 234), (70, 66, 66))),
    (2, 0.48, 0.78, (_VERMILION, (120, 82, 54), (222, 176, 64))),
)
# The right half of a roof, from the ridge out to the upturned eave and back beneath it.
_ROOF: Shape = np.array([0.55 - 1j, 0.85 - 0.6j, 1.25 - 0.33j, 1.72 - 0.3j, 1.62 - 0.13j, 1.2 - 0.02j])
_CAP = ((-0.75, -0.08), (0, -0.36), (0.75, -0.08))


def _draw_storeys(scene: Scene, rng: Random, base: complex, height: float) -> None:
    count, width_ratio, taper, walls = rng.choice(_TEMPLES)
    half, spire = min(width_ratio * height, 0.27 * scene.w), width_ratio < 0.2
    storey = min(height * (0.74 if spire else 0.88) / count, half * (1.4 if spire else 0.75))
    wall, tile = rng.choice(walls), jitter_colour(rng, rng.choice(((62, 68, 78), (76, 112, 104), (70, 60, 56))))
    front, side, _ = _add_facade_paints(scene, wall, 0, base.imag)
    panel = scene.add_lit_paint(scale_colour(wall, 0.62))
    rafters, x, y = scene.add_lit_paint(scale_colour(wall, 0.4)), base.real, base.imag - 0.3 * storey
    plinth = [base - 1.35 * half, base + 1.35 * half, complex(x + 1.1 * half, y), complex(x - 1.1 * half, y)]
    scene.draw_polygon(plinth, scene.add_lit_paint((150, 144, 132), grain=7))
    highlight, midtone = scene.light.apply_lighting(scale_colour(tile, 1.5)), scene.light.apply_lighting(tile)
    for _ in range(count):
        eaves = y - 0.6 * storey
        scene.draw_box(x - half, eaves, x + half, y + 0.1 * storey, front)
        scene.draw_box(x + 0.7 * half, eaves, x + half, y + 0.1 * storey, side)
        bays = 2 if spire else 7
        for left in (x + half * (1.6 * bay / bays - 0.85) for bay in range(bays)):
            scene.draw_box(left, eaves, left + 1.2 * half / bays, y - (-0.1 if spire else 0.15) * storey, panel)
        right = _ROOF.real * half * (1.2 if spire else 0.85) + _ROOF.imag * storey * 0.5j
        roof = complex(x, eaves) + np.append(right, -right[::-1].conj())
        scene.draw_polygon(x + (roof.real - x) * 0.9 + 1j * (roof.imag + 0.12 * storey), rafters)
        scene.draw_polygon(roof, scene.add_gradient(eaves - storey / 2, eaves, highlight, midtone, 2))
        y, half = y - storey, half * taper
    if spire:
        bronze, tip = scene.add_lit_paint((104, 92, 62)), complex(x, y - 0.19 * height)
        cap = [complex(x + half * dx, y + storey * dy) for dx, dy in _CAP]
        scene.draw_polygon(cap, scene.add_paint(highlight))
        scene.draw_polygon([tip, complex(x + 0.005, y), complex(x - 0.005, y)], bronze)
        for ring in range(7):
            centre = tip + 1j * height * (0.04 + 0.014 * ring)
            scene.draw_ellipse(centre, height * (0.008 + 0.001 * ring), height * 0.004, bronze)
