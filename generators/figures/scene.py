"""Lighting, sky, hills, water and trees for outdoor scenes."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import numpy as np

from ...engine.colour import blend_colours
from .canvas import Canvas, Paint, Shape
from .colours import WHITE, Colour, jitter_colour, scale_colour
from .noise_textures import make_glow, sample_noise, sample_profile
from .trees import ASPECTS, VARIANT_COUNT, TreeShape, make_stencils


class Light(NamedTuple):
    zenith: Colour
    middle: Colour
    horizon: Colour
    cloud: Colour
    haze: Colour
    sunlight: Colour  # the colour of a lit white surface
    low_sun: bool = False  # or moon

    def apply_lighting(self, colour: Colour, distance: float = 0) -> Colour:
        """Return `colour` in this light. `distance` runs from 0 (near) to 1 (the haze colour)."""
        (red, green, blue), sun = colour, self.sunlight
        return blend_colours((red * sun[0] / 255, green * sun[1] / 255, blue * sun[2] / 255), self.haze, distance)


DAY = (
    Light((48, 108, 196), (110, 168, 228), (206, 226, 240), (253, 253, 255), (170, 198, 224), WHITE),
    Light((98, 156, 214), (160, 198, 230), (232, 236, 232), (255, 254, 250), (190, 210, 220), (255, 252, 238)),
    Light((150, 164, 182), (190, 200, 210), (226, 228, 226), (244, 244, 244), (204, 212, 216), (226, 232, 236)),
    Light((112, 152, 198), (206, 206, 206), (252, 226, 184), (255, 244, 226), (214, 206, 196), (255, 234, 196)),
)
DUSK = (
    Light((58, 72, 130), (222, 128, 112), (255, 186, 92), (255, 226, 160), (196, 128, 116), (150, 108, 104), True),
    Light((104, 120, 180), (224, 166, 186), (254, 210, 176), (255, 234, 214), (176, 152, 184), (176, 152, 176), True),
    Light((170, 96, 70), (240, 140, 60), (254, 200, 104), (255, 238, 176), (216, 138, 84), (132, 88, 68), True),
)
NIGHT = (
    Light((8, 14, 42), (20, 36, 84), (66, 84, 136), (150, 166, 204), (48, 64, 110), (62, 74, 112), True),
    Light((18, 24, 68), (52, 54, 124), (190, 118, 120), (170, 150, 190), (82, 72, 120), (74, 72, 108), True),
)


class Scene(Canvas):
    """A canvas with a random generator and a light source, which draws the elements of outdoor scenes."""

    def __init__(self, width: int, height: int, aspect: float, rng: Random) -> None:
        super().__init__(width, height, aspect)
        self.rng, self.light = rng, DAY[0]

    def sample_light(self, dusk: float, night: float = 0) -> Light:
        """Set and return `light`. `dusk` and `night` are probabilities; otherwise it is daylight."""
        rng, value = self.rng, self.rng.random()
        light = rng.choice(NIGHT if value < night else DUSK if value < night + dusk else DAY)
        zenith, middle = jitter_colour(rng, light.zenith, 0.15), jitter_colour(rng, light.middle, 0.06)
        self.light = light._replace(zenith=zenith, middle=middle)
        return self.light

    def add_lit_paint(self, colour: Colour, distance: float = 0, grain: int = 0) -> Paint:
        return self.add_paint(self.light.apply_lighting(colour, distance), grain)

    def draw_sky(self, horizon: float) -> complex:
        """Draw the sky and clouds, and return the position of the sun, even if it is not visible."""
        rng, light = self.rng, self.light
        colours = light.zenith, light.horizon, light.middle
        paints = []  # most closely spaced at the clear end, where banding would be visible
        for step in range(21):
            first, last, via = (blend_colours(colour, light.cloud, (step / 21) ** 1.5) for colour in colours)
            paints.append(self.add_gradient(0, horizon, first, last, 0, via))
        sun = complex(self.w * rng.uniform(0.2, 0.8), horizon * rng.uniform(0.35, 0.85))
        rows, columns = int(horizon * 76) + 2, int(self.w * 84)
        clouds = sample_noise(rng, rows, columns, row_step=rng.choice((2, 2, 3, 4))) - rng.uniform(-0.3, 0.9)
        field = clouds.clip(0, None) * (rng.uniform(0.1, 0.4) if light.low_sun else rng.uniform(0.4, 0.9))
        if light.low_sun:
            field += 0.9 * make_glow(rows, columns, sun.real / self.w, sun.imag / horizon, 0.1 / self.w, 0.08 / horizon)
        self.draw_field(np.cbrt(field * field), paints, 0, horizon)
        if light.low_sun:
            radius = rng.uniform(0.018, 0.036)
            self.draw_ellipse(sun, radius, radius, self.add_paint(blend_colours(light.cloud, (255, 253, 236), 0.85)))
        return sun

    def sample_ridge(self, base: float, height: float, *, smooth: bool = False) -> Shape:
        """Return the outline of a range of hills across the full width."""
        count = int(self.w * (self.rng.uniform(18, 28) if smooth else self.rng.uniform(28, 46)))
        # A narrow picture crops the profile, because compressing it would produce spikes.
        heights = sample_profile(self.rng, max(count, 52), smooth=smooth)[:count]
        return np.arange(count) * (self.w / (count - 1)) + 1j * (base - height * heights)

    def fill_below(self, y: float, paint: Paint) -> None:
        self.draw_box(0, y, self.w, self.h, paint)

    def draw_ground(self, ridge: Shape, paint: Paint) -> None:
        """Fill everything below `ridge`."""
        base = float(ridge.imag.max())
        self.draw_polygon(np.append(ridge, (self.w + base * 1j, base * 1j)), paint)
        self.fill_below(base, paint)

    def draw_far_hills(self, horizon: float, height: float) -> None:
        for distance, rise in ((0.8, height), (0.55, height * 0.5)):
            colour = self.light.apply_lighting((46, 84, 72), distance)
            hazy = blend_colours(colour, self.light.horizon, 0.3)
            paint = self.add_gradient(horizon - rise, horizon, scale_colour(colour, 0.94), hazy, 1)
            self.draw_ground(self.sample_ridge(horizon - 0.15 * rise, rise), paint)

    def draw_water(self, shore: float) -> None:
        ripples = sample_noise(self.rng, 64, 1, row_step=7)[:, 0]
        self.draw_reflection(shore, self.light.apply_lighting((30, 72, 100)), ripples)

    def add_tree_paints(self, colour: Colour, distance: float = 0) -> list[Paint]:
        """Return the shadow, midtone and highlight paints of foliage."""
        highlight = blend_colours(scale_colour(colour, 1.25), (255, 250, 210), 0.12)
        tones = scale_colour(colour, 0.45 + colour[0] / 900), colour, highlight
        return [self.add_lit_paint(tone, distance) for tone in tones]

    def draw_trees(self, shape: TreeShape, paints: list[Paint], height: float, bases: Iterable[complex]) -> None:
        stencils = make_stencils(shape, self.rng.randrange(VARIANT_COUNT))
        size = complex(height * ASPECTS[shape] * self.rng.uniform(0.85, 1.15), height)
        self.draw_stencils(stencils[: 2 if height < 0.06 else 3], paints, size, bases)  # no highlights on small trees

    def sample_row(self, y: float, spacing: float) -> list[complex]:
        """Return jittered positions across the full width, at or slightly below `y`."""
        random, count = self.rng.random, int(self.w / spacing) + 2
        return [complex((i - 0.2 - 0.7 * random()) * spacing, y + random() * spacing * 0.3) for i in range(count)]
