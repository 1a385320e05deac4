"""Close-t scenes: still life, flowers, and branches with blossom or maple leaves."""

from cmath import rect
from collections.abc import Sequence
from itertools import cycle
from math import pi, tau
from random import Random

import numpy as np

from ...engine.colour import blend_colours
from .canvas import Canvas, Paint, Shape
from .colours import WHITE, Colour, jitter_colour, scale_colour
from .noise_textures import make_glow, sample_noise

_WALLS = ((222, 212, 192), (92, 84, 72), (160, 180, 184), (70, 82, 92), (206, 180, 150), (226, 226, 222))
_TABLES = ((142, 96, 58), (190, 150, 102), (84, 56, 42), (226, 220, 206), (70, 84, 118))
_GLAZES = ((52, 82, 146), (136, 176, 160), (226, 222, 210), (160, 92, 58), (60, 58, 60), (62, 106, 72))
_FRUITS = ((198, 44, 38), (240, 142, 30), (170, 190, 70), (238, 202, 64), (240, 160, 132))
_PETALS = ((238, 130, 170), (250, 248, 240), (250, 200, 40), (214, 52, 58), (150, 120, 214), (244, 140, 48))
_LEAF: Colour = (66, 118, 54)

_UNIT_CIRCLE: Shape = np.exp(1j * np.linspace(0, tau, 24, endpoint=False))
_PETAL: Shape = np.array(
    [0, 0.5 + 0.18j, 0.72 + 0.2j, 0.9 + 0.14j, 0.99 + 0.05j, 0.99 - 0.05j, 0.9 - 0.14j, 0.72 - 0.2j, 0.5 - 0.18j]
)
_BLADE = np.array([0, 0.15 + 0.12j, 0.4 + 0.17j, 0.7 + 0.12j, 1, 0.7 - 0.08j, 0.4 - 0.14j, 0.15 - 0.1j])
_BLOSSOM = np.exp(1j * np.linspace(0, tau, 20, endpoint=False)) * np.tile([0.55, 0.95, 1, 0.95], 5)
_MAPLE_RADII = np.array([0.1, 0.6, 0.36, 0.95, 0.45, 1.2, 0.5, 1.4, 0.5, 1.2, 0.45, 0.95, 0.36, 0.6, 0.1])
_MAPLE = 1.2 * np.exp(1j * np.linspace(-2.6, 2.6, 15)) * _MAPLE_RADII
# Radii from the base to the rim, as fractions of the height: a vase, a bottle, a jar and a flask.
_POTS = (
    (0.15, 0.2, 0.27, 0.32, 0.31, 0.17, 0.1, 0.15),
    (0.16, 0.17, 0.17, 0.17, 0.15, 0.06, 0.045, 0.055),
    (0.2, 0.34, 0.42, 0.44, 0.41, 0.31, 0.2, 0.23),
    (0.17, 0.29, 0.31, 0.23, 0.1, 0.06, 0.06, 0.1),
)
_BOWL = (0.55, 0.6, 0.95, 1.15, 1.3, 1.4, 1.46, 1.5)
_CUP = (0.25, 0.33, 0.4, 0.43, 0.44, 0.45, 0.45, 0.46)


def draw_still_life(canvas: Canvas, rng: Random) -> None:
    """Draw pottery, fruit and cut flowers on a table."""
    w, h = canvas.w, canvas.h
    wall, table = jitter_colour(rng, rng.choice(_WALLS)), jitter_colour(rng, rng.choice(_TABLES))
    scale = min(h, 1.25 * w)
    edge = h - scale * rng.uniform(0.3, 0.38)
    lamp = make_glow(24, 24, rng.uniform(0.1, 0.5), rng.uniform(0.2, 0.6), 0.7, 0.8)
    canvas.draw_field(lamp, canvas.add_ramp(scale_colour(wall, 0.55), scale_colour(wall, 1.08), 28), 0, edge)
    wood_grain = 0.5 + 0.2 * sample_noise(rng, 50, 10, row_step=4)
    wood = [canvas.add_shading(edge, h, table, 0.72 + i / 40, 0.95 + i / 40) for i in range(6)]
    canvas.draw_field(wood_grain, wood, edge, h)
    shadow = canvas.add_shading(edge, h, table, 0.52, 0.7)

    count = max(round(w / scale * rng.uniform(1.2, 1.9)), 1)
    bouquet = rng.randrange(count) if h > w or rng.random() < 0.6 else None
    for i in range(count):
        base = complex(w * (0.1 + 0.8 * (i + rng.uniform(0.3, 0.7)) / count), edge + scale * rng.uniform(0.08, 0.14))
        height = scale * (rng.uniform(0.32, 0.4) if i == bouquet else rng.uniform(0.34, 0.6))
        if i == bouquet:
            _draw_bouquet(canvas, rng, base - 0.95j * height, min(base.imag - height, 0.75) * 0.8)
        _draw_pot(canvas, rng, base, height, rng.choice(_POTS), shadow)

    side = rng.choice((0.3, 0.7))
    bowl, radius = complex(w * side, h - 0.11 * scale), scale * rng.uniform(0.055, 0.068)
    peels = [_add_shading_paints(canvas, jitter_colour(rng, colour), 7) for colour in rng.sample(_FRUITS, 2)]
    if rng.random() < 0.65:
        for offset in (-0.6 - 3j, 0.8 - 2.9j, -1.5 - 2.1j, 1.5 - 2.1j, -2j):
            _draw_fruit(canvas, bowl + offset * radius, radius, rng.choice(peels))
        _draw_pot(canvas, rng, bowl, 1.8 * radius, _BOWL, shadow)
    else:
        _draw_pot(canvas, rng, bowl, 2.5 * radius, _CUP, shadow)
    for i in range(rng.randint(1, 3)):
        centre = complex(w * (1 - side) + radius * (0, 1.9, -1.7)[i], h - scale * (0.2, 0.16, 0.13)[i])
        canvas.draw_ellipse(centre + radius * (0.5 + 0.8j), radius * 1.1, radius * 0.3, shadow)
        _draw_fruit(canvas, centre, radius, rng.choice(peels))


def _add_shading_paints(canvas: Canvas, colour: Colour, steps: int) -> list[Paint]:
    """Return `steps` paints for a curved surface, from shadow to highlight."""
    ramp = canvas.add_ramp(scale_colour(colour, 0.55), scale_colour(colour, 1.08), steps - 1, 1)
    return [*ramp, canvas.add_paint(blend_colours(colour, WHITE, 0.35))]


def _draw_fruit(canvas: Canvas, centre: complex, radius: float, paints: list[Paint]) -> None:
    sizes = np.sqrt(1 - np.arange(len(paints))[:, None] / (len(paints) - 0.75))
    highlight, outline = -0.38 - 0.42j, _UNIT_CIRCLE.real + 0.93j * _UNIT_CIRCLE.imag
    canvas.draw_polygons(centre + radius * (highlight + (outline - highlight) * sizes), paints)
    canvas.draw_ellipse(centre - 0.68j * radius, 0.16 * radius, 0.07 * radius, paints[0])


def _draw_pot(
    canvas: Canvas, rng: Random, origin: complex, height: float, radii: Sequence[float], shadow: Paint
) -> None:
    """Draw a solid of revolution, shaded with progressively narrower copies of its outline."""
    t = np.arange(22) / 21
    profile = np.interp(np.arange(-1, 23) / 3, np.arange(8), radii) * (1 if radii is _BOWL else rng.uniform(0.85, 1.15))
    radius = (profile[:-2] + profile[1:-1] + profile[2:]) * (height / 3)
    base, rim = float(radius[0]), float(radius[-1])
    canvas.draw_ellipse(origin + 0.7 * base, 1.8 * base, 0.3 * base, shadow)
    paints = _add_shading_paints(canvas, jitter_colour(rng, rng.choice(_GLAZES)), 11)
    sizes = (1 - np.arange(11)[:, None] / 10.2) ** 0.7
    x = np.append(np.ones(22), [-1] * 22 + [-0.5, 0, 0.5]) * sizes - 0.4 * (1 - sizes)
    levels = np.append(np.append(t, t[::-1]), [0, 0, 0]) * height
    radius = np.append(np.append(radius, radius[::-1]), [base] * 3)
    y = levels - 0.2 * np.minimum(radius, base) * np.sqrt(1 - x**2)
    canvas.draw_polygons(origin + x * radius - 1j * y, paints)
    if radii is not _BOWL:
        canvas.draw_ellipse(origin - 1j * height, rim, 0.24 * rim, paints[-2])
        canvas.draw_ellipse(origin - 1j * height, 0.84 * rim, 0.16 * rim, paints[0])


def _draw_bouquet(canvas: Canvas, rng: Random, mouth: complex, extent: float) -> None:
    greens = canvas.add_ramp(scale_colour(_LEAF, 0.6), _LEAF, 2)
    petals = _add_petal_paints(canvas, rng.choice(_PETALS))
    heads = [mouth + rect(extent * rng.uniform(0.45, 1), -pi / 2 + (i - 3) * 0.17) for i in range(7)]
    for head in heads:
        canvas.draw_line([mouth, (mouth + head) / 2 - 0.06j * extent, head], 0.004, greens[0])
        leaf = 0.25 + _BLADE * rect(0.5, rng.uniform(-1, 1))
        canvas.draw_polygon(mouth + (head - mouth) * leaf, rng.choice(greens))
    for head in heads:
        _draw_flower(canvas, rng, head, 0.025 + 0.09 * extent, 7, petals)


def draw_flowers(canvas: Canvas, rng: Random) -> None:
    """Draw flowers on their stems, against an out-of-focus garden."""
    green = jitter_colour(rng, _LEAF, 0.25)
    top = rng.choice(((120, 170, 220), scale_colour(green, 0.8), (206, 214, 170)))
    _draw_backdrop(canvas, rng, top, scale_colour(green, 0.5), (226, 234, 170))
    kinds, petal_count = rng.sample(_PETALS, rng.randint(1, 2)), rng.choice((6, 8, 8, 13))
    for radius, head_count, fade in ((0.04, 7, 0.4), (rng.uniform(0.085, 0.14), rng.randint(3, 5), 0)):
        shadow = blend_colours(scale_colour(green, 0.7), green, 2 * fade)
        greens = canvas.add_ramp(shadow, scale_colour(green, 1.35), 3, 2)
        colours = [blend_colours(jitter_colour(rng, kind, 0.05), green, fade) for kind in kinds]
        styles = [_add_petal_paints(canvas, colour) for colour in colours]
        # Golden-ratio steps spread the flower heads evenly at any aspect ratio.
        start = rng.random()
        points = [((i + rng.random()) / head_count, (start + 0.618 * i) % 1) for i in range(head_count)]
        points = points if canvas.w > canvas.h else [point[::-1] for point in points]
        heads = [complex(canvas.w * (0.08 + 0.84 * x), canvas.h * (0.16 + 0.6 * y)) for x, y in points]
        for head in heads:
            root = complex(head.real + rng.uniform(-0.15, 0.15), canvas.h + 0.02)
            bend = complex(root.real * 0.7 + head.real * 0.3, (root.imag + head.imag) / 2)
            stem = [head, (head + bend) / 2 + 0.06 * (root.real - head.real), bend, root]
            canvas.draw_line(stem, radius * 0.07, greens[1])
            for position, angle in ((bend, -0.7), ((bend + root) / 2, -2.4), (root, -1.3)):
                leaf = position + _BLADE * rect(0.08 + radius * rng.uniform(0.6, 1.3), angle + rng.uniform(-0.4, 0.4))
                canvas.draw_polygon(leaf, greens[0])
                canvas.draw_polygon(leaf[:5], rng.choice(greens[1:]))
        for head in heads:
            size = radius * rng.uniform(0.8, 1.15)
            _draw_flower(canvas, rng, head, size, 6 if fade else petal_count, rng.choice(styles))


def _add_petal_paints(canvas: Canvas, colour: Colour) -> list[Paint]:
    """Return three paints for the petals and two for the centre disc."""
    disc: Colour = (104, 62, 28) if colour[2] < 70 else (236, 184, 44)
    petals = canvas.add_ramp(scale_colour(colour, 0.78), blend_colours(colour, WHITE, 0.15), 3, 1)
    return [*petals, canvas.add_paint(scale_colour(disc, 0.7)), canvas.add_paint(disc, 8)]


def _draw_flower(canvas: Canvas, rng: Random, centre: complex, radius: float, count: int, paints: list[Paint]) -> None:
    rotations = [[rect(rng.uniform(0.88, 1.05), tau * (i + 0.25 * rng.random()) / count)] for i in range(count)]
    petals = (_PETAL.real + _PETAL.imag * (11j / count)) * np.array(rotations)
    petals = (petals.real + petals.imag * 1j * rng.uniform(0.65, 1)) * rect(radius, rng.uniform(-0.7, 0.7))
    canvas.draw_polygons(centre + petals, cycle(paints[1:3]))
    if radius > 0.07:
        canvas.draw_polygons(centre + petals * 0.42, cycle(paints[:1]))
    canvas.draw_ellipse(centre, 0.22 * radius, 0.19 * radius, paints[3])
    canvas.draw_ellipse(centre - 0.03j * radius, 0.17 * radius, 0.14 * radius, paints[4])


def _draw_backdrop(canvas: Canvas, rng: Random, top: Colour, bottom: Colour, bright: Colour) -> None:
    ends = [(blend_colours(top, bright, i / 33), blend_colours(bottom, bright, i / 42)) for i in range(25)]
    paints = [canvas.add_gradient(0, canvas.h, first, last) for first, last in ends]
    field = sample_noise(rng, int(canvas.h * 56), int(canvas.w * 56), smooth=True)
    canvas.draw_field(0.35 + 0.3 * field, paints, 0, canvas.h)


# The outline of a blossom or leaf, its colour, and the backdrop colours.
_BRANCHES: tuple[tuple[np.ndarray, Colour, tuple[Colour, ...]], ...] = (
    (_BLOSSOM, (250, 206, 218), ((84, 144, 216), (128, 174, 224), (30, 36, 70), (96, 128, 84))),
    (_BLOSSOM, (222, 76, 116), ((224, 214, 190), (150, 186, 222), (204, 170, 96))),
    (_MAPLE, (214, 62, 34), ((58, 78, 44), (126, 168, 216), (196, 150, 70))),
    (_MAPLE, (124, 176, 60), ((34, 66, 44), (186, 214, 226))),
)


def draw_branch(canvas: Canvas, rng: Random) -> None:
    """Draw cherry, plum or maple branches that extend from an edge."""
    shape, colour, backdrops = rng.choice(_BRANCHES)
    backdrop, colour = jitter_colour(rng, rng.choice(backdrops)), jitter_colour(rng, colour, 0.05)
    _draw_backdrop(canvas, rng, backdrop, blend_colours(backdrop, colour, 0.2), blend_colours(colour, WHITE, 0.4))
    w, h, side = canvas.w, canvas.h, rng.choice((0, 1))
    for fade, size in ((0.5, 0.028), (0, rng.uniform(0.036, 0.05))):
        start = complex(w * side, h * rng.uniform(0.1, 0.95))
        extent = complex(w * (1 - side), h - start.imag * rng.uniform(0.7, 1)) - start
        if h > w:
            start, extent = complex(w * side, h * rng.uniform(0, 0.15)), complex(w * (0.7 - 1.4 * side), h * 0.9)
        bark = canvas.add_paint(blend_colours((62, 44, 38), backdrop, fade), 4)
        buds = _draw_bough(canvas, rng, start, extent * 0.9, size * 0.5, bark, 2)
        buds = rng.sample(buds, min(len(buds), 28 if fade else 52))
        highlight = blend_colours(colour, WHITE if shape is _BLOSSOM else (250, 200, 60), 0.45)
        tones = scale_colour(colour, 0.85), colour, highlight
        paints = [canvas.add_paint(blend_colours(tone, backdrop, fade), 1) for tone in tones]
        centres = np.array([[bud + rect(size, tau * rng.random())] for bud in buds])
        rotations = np.array([[rect(size * rng.uniform(0.7, 1.2), rng.gauss(1.5, 1))] for _ in buds])
        canvas.draw_polygons(centres + shape * rotations, cycle(paints))
        if shape is _BLOSSOM and not fade:
            disc = canvas.add_paint(blend_colours(scale_colour(colour, 0.8), (190, 60, 70), 0.5))
            canvas.draw_polygons(centres + shape[::2] * rotations * 0.24, cycle([disc]))
        side = rng.choice((0, 1))


def _draw_bough(
    canvas: Canvas, rng: Random, start: complex, extent: complex, width: float, bark: Paint, forks: int
) -> list[complex]:
    """Draw a bough with `forks` levels of twigs, and return the positions of its buds."""
    joints = [start]
    for i in range(2 + forks * 2):
        joints.append(joints[-1] + extent / (2 + forks * 2) * rect(1, rng.uniform(-0.4, 0.4)))
        canvas.draw_line(joints[-2:], width * (1 - i / (3 + forks * 2)), bark)
    buds = joints[1:]
    for i, joint in enumerate(joints[1 : -1 : 1 if forks > 1 else 2] if forks else ()):
        rotation = rect(rng.uniform(0.28, 0.45), rng.uniform(0.5, 1) * (-1) ** i)
        buds += _draw_bough(canvas, rng, joint, extent * rotation, width * 0.42, bark, forks - 1)
    return buds
