"""Scenes of open country and the sea."""

from random import Random

import numpy as np

from ...engine.colour import blend_colours
from .colours import WHITE, Colour, jitter_colour, scale_colour
from .noise_textures import make_glow, sample_noise, sample_profile
from .scene import Scene
from .trees import AUTUMN, EVERGREEN, GREENS, sample_palette

_SLOPES = ((30, 66, 52), (30, 52, 78), (58, 88, 48), (84, 66, 48), (34, 44, 52))
_SEAS = ((20, 78, 138), (22, 112, 146), (44, 84, 112))
_CROPS = ((112, 156, 62), (146, 174, 70), (84, 132, 58), (210, 180, 84), (226, 204, 70), (140, 108, 74))
_FLOWER_CROPS = ((136, 108, 186), (220, 96, 104), (238, 206, 66), (104, 148, 64), (232, 160, 186))


def draw_mountains(scene: Scene, rng: Random) -> None:
    """Draw mountain ranges in haze, sometimes with a snowy peak or a lake."""
    light, lake = scene.sample_light(0.35, 0.04), rng.random() < 0.4
    top = scene.h * rng.uniform(0.36, 0.52)
    bottom = scene.h * (rng.uniform(0.6, 0.72) if lake else 0.98)
    scene.draw_sky(top + 0.06)
    draw_peak = rng.choice((_draw_volcano, _draw_crags, _draw_crags, None, None))
    if draw_peak:
        draw_peak(scene, rng, top + 0.06, min(top * rng.uniform(0.65, 0.9), 0.42))
    slope, count = jitter_colour(rng, rng.choice(_SLOPES), 0.2), 2 if lake else rng.randint(3, 4) + int(scene.h)
    for i in range(count):
        near, rise = (i + 1) / count, rng.uniform(0.06, 0.12) if draw_peak and i == 0 else rng.uniform(0.1, 0.19)
        rise *= 0.45 if lake and i else 1
        base, colour = top + (bottom - top) * near**1.3, light.apply_lighting(slope, 0.9 - 0.8 * near)
        misty = blend_colours(colour, light.haze, 0.6 - 0.5 * near)
        skyline = scene.sample_ridge(base if i else min(base, top + 0.1), rise)
        scene.draw_ground(skyline, scene.add_gradient(base - rise, base + 0.08, colour, misty, round(3 * near)))
    if lake:
        paints = scene.add_tree_paints(rng.choice(sample_palette(rng)), 0.15)
        scene.draw_trees("bush", paints, 0.045, scene.sample_row(bottom, 0.055))
        scene.draw_water(bottom)
    if not lake or rng.random() < 0.3:
        paints, side = scene.add_tree_paints(scale_colour(EVERGREEN, 0.8)), rng.choice((0, scene.w))
        for height in (0.14, 0.2, rng.uniform(0.25, 0.4)):
            bases = [complex(side + rng.gauss(0, 0.05 / height), scene.h + rng.uniform(0.03, 0.08)) for _ in range(4)]
            scene.draw_trees("conifer", paints, height, bases)


def _draw_volcano(scene: Scene, rng: Random, base: float, height: float) -> None:
    light, summit = scene.light, complex(scene.w * rng.uniform(0.3, 0.7), base - height)
    t = np.arange(13) / 10
    flank = height * (0.11 + 1.05 * t + 0.9 * t**2.5 + 1j * t)
    upper, lower = light.apply_lighting((56, 78, 124), 0.3), light.apply_lighting((70, 96, 130), 0.8)
    rock = scene.add_gradient(summit.imag, base, upper, lower, 1)
    scene.draw_polygon(summit + np.append(flank, -flank[::-1].conj()), rock)
    cap = flank[: rng.randint(4, 5)]
    gullies = np.array([rng.uniform(0.6, 0.9) if i % 2 else rng.uniform(0.95, 1.25) for i in range(21)])
    snow_line = (np.arange(10, -11, -1) / 11 * cap[-1].real + 1j * cap[-1].imag) * gullies
    snow = blend_colours(light.apply_lighting(WHITE), light.cloud, 0.6)
    scene.draw_polygon(summit + np.concatenate([cap, snow_line, -cap[::-1].conj()]), scene.add_paint(snow, 2))
    shadow = np.concatenate([cap, snow_line[:8], [height * 0.04]])
    scene.draw_polygon(summit + shadow, scene.add_paint(blend_colours(snow, light.zenith, 0.28), 2))


def _draw_crags(scene: Scene, rng: Random, base: float, height: float) -> None:
    light, skyline = scene.light, scene.sample_ridge(base - 0.25 * height, 0.7 * height)
    top, cap = base - height, rng.choice((WHITE, WHITE, (176, 164, 150)))
    lit = scale_colour(
        light.apply_lighting(cap), 0.62 if light.low_sun else 1
    )  # darker at dusk, to contrast with the sky
    scene.draw_ground(
        skyline, scene.add_gradient(top + height / 3, base, lit, light.apply_lighting((70, 92, 110), 0.6), 3)
    )
    shaded = blend_colours(lit, light.apply_lighting((40, 62, 110)), 0.5)
    dark = scene.add_gradient(top, base, shaded, light.apply_lighting((44, 66, 96), 0.55), 3)
    # Each segment that descends to the right is a shaded face, bounded by a random spur from its highest point.
    falling = np.diff(skyline.imag, prepend=9, append=-9) > 0
    for start, end in np.flatnonzero(np.diff(falling)).reshape(-1, 2).tolist():
        face = skyline[start : end + 1].tolist()
        length = min(7 * abs(face[-1] - face[0]), base + 0.03 - face[0].imag)
        spur = [face[0] + length * complex(0.05 * i + rng.uniform(-0.09, 0.09), i / 6) for i in range(6, 0, -1)]
        scene.draw_polygon([*face, (face[-1] + spur[0]) / 2 + length * 0.15, *spur], dark)


def draw_sea(scene: Scene, rng: Random) -> None:
    """Draw waves up to the horizon, with a headland, boats or a beach."""
    light, horizon = scene.sample_light(0.5, 0.08), scene.h * rng.uniform(0.36, 0.62)
    sun = scene.draw_sky(horizon)
    for distance in (0.75, 0.35)[: rng.randint(1, 2)]:
        t = np.arange(32) / 31
        rise = (0.5 + sample_profile(rng, 32)) * np.sqrt(1 - t) * rng.uniform(0.03, 0.09)
        x = t * scene.w * rng.uniform(0.25, 0.6)
        outline = np.append(x + 1j * (horizon - rise), horizon * 1j)
        paint = scene.add_lit_paint((40, 74, 54), distance, 2)
        scene.draw_polygon(outline if rng.random() < 0.5 else scene.w - outline.conj(), paint)

    deep = blend_colours(light.apply_lighting(jitter_colour(rng, rng.choice(_SEAS))), light.zenith, 0.2)
    far = blend_colours(deep, light.haze, 0.45 if light.low_sun else 0.1)
    near = deep if light.low_sun else blend_colours(deep, (70, 186, 186), rng.uniform(0.1, 0.8))
    ends = [(blend_colours(far, light.cloud, i / 13), blend_colours(near, light.cloud, i / 15)) for i in range(12)]
    paints = [scene.add_gradient(horizon, scene.h, first, last) for first, last in ends]
    # The noise rows are compressed towards the horizon, for perspective.
    rows, columns = int((scene.h - horizon) * 130), int(scene.w * 56)
    waves = sample_noise(rng, 100, columns, row_step=5)[(np.sqrt(np.arange(rows) / rows) * 99).astype(int)]
    glitter = make_glow(1, columns, sun.real / scene.w, 0.5, 0.07 / scene.w, 1) * (0.6 if light.low_sun else 0.05)
    scene.draw_field(0.14 + glitter + waves * (0.08 + 0.4 * glitter), paints, horizon, scene.h)

    for _ in range(rng.choice((0, 0, 1, 2, 3))):
        nearness = rng.uniform(0.05, 0.4)
        position = complex(scene.w * rng.uniform(0.1, 0.9), horizon + (scene.h - horizon) * nearness)
        _draw_boat(scene, position, 0.04 + 0.25 * nearness)
    if rng.random() < 0.55:
        height = scene.h - horizon
        _draw_beach(scene, rng, scene.h - height * rng.uniform(0.05, 0.2), min(height * 0.3, 0.13))


def _draw_boat(scene: Scene, keel: complex, size: float) -> None:
    sail, hull = scene.add_lit_paint((250, 248, 240)), scene.add_lit_paint((58, 48, 52))
    scene.draw_polygon([keel + size * point for point in (-0.13j, -1j, -0.22 - 0.6j, -0.36 - 0.15j)], sail)
    scene.draw_polygon([keel + size * point for point in (0.03 - 0.13j, 0.02 - 0.85j, 0.34 - 0.13j)], sail)
    scene.draw_polygon([keel + size * point for point in (-0.4 - 0.1j, 0.44 - 0.12j, 0.3, -0.34)], hull)


def _draw_beach(scene: Scene, rng: Random, base: float, rise: float) -> None:
    light, tide = scene.light, scene.sample_ridge(base, rise, smooth=True)
    sand = light.apply_lighting(jitter_colour(rng, (232, 212, 170), 0.06))
    surf = tide - 1j * (0.006 + 0.03 * sample_profile(rng, len(tide)))
    scene.draw_ground(surf, scene.add_paint(blend_colours(light.apply_lighting(WHITE), light.cloud, 0.3), 6))
    scene.draw_ground(tide, scene.add_paint(scale_colour(sand, 0.82), 2))
    scene.draw_ground(tide + 0.025j, scene.add_paint(sand, 3))


def draw_farmland(scene: Scene, rng: Random) -> None:
    """Draw rolling fields with hedgerows, and crop rows in the foreground."""
    light, horizon = scene.sample_light(0.12), scene.h * rng.uniform(0.32, 0.52)
    scene.draw_sky(horizon)
    scene.draw_far_hills(horizon, rng.uniform(0.05, 0.16))
    crops, leaves = rng.choice((_CROPS, _CROPS, _CROPS[:3], _FLOWER_CROPS)), sample_palette(rng)
    count, front = rng.randint(3, 5), horizon + (scene.h - horizon) * rng.uniform(0.4, 0.6)
    for i in range(count):
        near = (i + 1) / count
        base, distance = horizon + (front - horizon) * near**1.7, 0.4 * (1 - near)
        colour = light.apply_lighting(jitter_colour(rng, rng.choice(crops)), distance)
        edge = scene.sample_ridge(base, 0.015 + 0.04 * near, smooth=True)
        paints = scene.add_tree_paints(rng.choice(leaves), distance)
        first = rng.randrange(len(edge))
        x = edge[first].real + np.cumsum([rng.uniform(0.2, 0.8) for _ in range(7)]) * (0.02 + 0.03 * near)
        hedge = x + 1j * (np.interp(x, edge.real, edge.imag) + 0.006)
        scene.draw_trees("bush", paints, 0.018 + 0.03 * near, hedge.tolist())
        scene.draw_ground(edge, scene.add_shading(base - 0.04, base + 0.2, colour, 1.08, 0.8, 3))
        bases = [complex(edge[rng.randrange(len(edge))]) + 0.012j for _ in range(rng.randint(0, 3))]
        scene.draw_trees("broadleaf", paints, 0.03 + rng.uniform(0.07, 0.18) * near**2, bases)
    _draw_crop_rows(scene, rng, crops, horizon, front + 0.03)


def _draw_crop_rows(scene: Scene, rng: Random, crops: tuple[Colour, ...], horizon: float, top: float) -> None:
    selected = rng.sample(crops, rng.choice((1, 1, 3)))
    colours = [scene.light.apply_lighting(jitter_colour(rng, colour)) for colour in selected]
    soil = scene.light.apply_lighting(rng.choice(((84, 70, 48), (54, 84, 44))))
    scene.fill_below(top, scene.add_gradient(top, scene.h, blend_colours(soil, colours[0], 0.6), soil, 4))
    paints = [scene.add_shading(top, scene.h, colour, 1.06, 0.88, 7) for colour in colours]
    vanishing, count = complex(scene.w * rng.uniform(0.2, 0.8), horizon), rng.randint(9, 14)
    far = (top - horizon) / (scene.h - horizon)
    spacing = scene.w / far / count
    starts = (np.arange(count + 2)[:, None] - 1) * spacing - vanishing.real / far
    rows = (starts + spacing * np.array([0, 0.72, 0.72, 0]) + 1j * (scene.h - horizon)) * np.array([1, 1, far, far])
    scene.draw_polygons(vanishing + rows, [paints[i // 2 % len(paints)] for i in range(count + 2)])


def draw_forest(scene: Scene, rng: Random) -> None:
    """Draw a wooded hillside, sometimes beside a pond."""
    scene.sample_light(0.1)
    pond = rng.random() < 0.45
    top, bottom = scene.h * rng.uniform(0.3, 0.45), scene.h * (rng.uniform(0.62, 0.75) if pond else 1.05)
    scene.draw_sky(top)
    scene.draw_far_hills(top, rng.uniform(0.08, 0.2))
    leaves, conifers = sample_palette(rng), rng.choice((0, 0.3, 0.6, 1))
    count = int((bottom - top) * 3.5) + 2
    for i in range(count):
        near = (i + 1) / count
        y, distance, height = top + (bottom - top) * near**1.4, 0.55 * (1 - near), 0.09 + near * (0.12 if pond else 0.2)
        floor = scene.add_lit_paint(scale_colour(leaves[-1], 0.45), distance, 3)
        scene.draw_ground(scene.sample_ridge(y - 0.2 * height, 0.25 * height, smooth=True), floor)
        for stagger in (0, 0.55 * height):
            conifer = rng.random() < conifers
            paints = scene.add_tree_paints(jitter_colour(rng, EVERGREEN if conifer else rng.choice(leaves)), distance)
            bases = scene.sample_row(y - 0.2 * height, height * (0.75 if conifer else 1.15))
            shape, scale = ("conifer", 1.1) if conifer else ("bush", 0.7)
            scene.draw_trees(shape, paints, height * scale, [base + stagger for base in bases])
    if pond:
        scene.draw_water(bottom)


def draw_grove(scene: Scene, rng: Random) -> None:
    """Draw the backlit interior of a wood or a bamboo grove."""
    bamboo, floor = rng.random() < 0.4, scene.h * rng.uniform(0.68, 0.8)
    leaves = jitter_colour(rng, rng.choice(GREENS if bamboo else GREENS + AUTUMN[1:]))
    mist = blend_colours(leaves, (250, 252, 226), 0.8)
    bark = (74, 128, 58) if bamboo else jitter_colour(rng, (58, 44, 34))
    scene.light = scene.light._replace(haze=mist)
    rows, columns = int(floor * 60), int(scene.w * 60)
    glow = make_glow(rows, columns, rng.uniform(0.2, 0.8), 0.5, 0.4 / scene.w, 0.6)
    scene.draw_field(glow + 0.16 * sample_noise(rng, rows, columns), scene.add_ramp(leaves, mist, 20), 0, floor)
    soil = scale_colour(blend_colours(leaves, bark, 0.4), 0.7)
    earth = scene.add_gradient(floor, scene.h, blend_colours(leaves, mist, 0.5), soil, 6)
    scene.draw_ground(scene.sample_ridge(floor, 0.03), earth)
    for near in (0.1, 0.5, 1):
        distance, base = 0.7 * (1 - near), floor + (scene.h - floor) * near * 0.85
        dark, lit = (scene.add_lit_paint(scale_colour(bark, gain), distance, 3) for gain in (0.8, 1.5))
        for position in scene.sample_row(base, (0.06 + 0.2 * near) * (1 if bamboo else 1.5)):
            half = (0.004 + near * (0.012 if bamboo else 0.026)) * rng.uniform(0.7, 1.3)
            root = complex(position.real, base + 0.02 * near * rng.random())
            crown = root.real + rng.gauss(0, 0.03)
            scene.draw_polygon([root - half, root + half, crown + 0.7 * half, crown - 0.7 * half], dark)
            scene.draw_polygon([root - half, root - 0.3 * half, crown - 0.2 * half, crown - 0.7 * half], lit)
            for segment in range(1, 8) if bamboo and near >= 0.5 else ():
                node = root + (crown - root) * (segment + position.real % 0.5) / 8
                scene.draw_box(node.real - half, node.imag, node.real + half, node.imag + 0.003, lit)
        paints = scene.add_tree_paints(leaves, distance)[: 2 if near < 0.5 else 3]
        scene.draw_trees("bush", paints, 0.04 + 0.08 * near, scene.sample_row(base + 0.02, 0.15 + 0.2 * near))
        if near < 1:
            scene.draw_trees("canopy", paints, 0.22, scene.sample_row(0.17 - 0.15 * near, 0.3))
