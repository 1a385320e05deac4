"""Tree stencils. Variants of each shape are drawn once, leaf by leaf, in shadow, midtone and highlight layers."""

from functools import cache
from random import Random
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from .canvas import Shape
from .colours import Colour

TreeShape = Literal["broadleaf", "conifer", "bush", "canopy"]

GREENS: tuple[Colour, ...] = ((62, 112, 52), (88, 134, 54), (50, 98, 62), (110, 146, 62))
AUTUMN: tuple[Colour, ...] = ((190, 72, 40), (214, 132, 44), (206, 168, 58), (96, 112, 52))
SPRING: tuple[Colour, ...] = ((238, 186, 200), (244, 208, 216), (120, 160, 72), (76, 124, 62))
EVERGREEN: Colour = (36, 78, 54)

_STENCIL_SIZE = 192
VARIANT_COUNT = 3
ASPECTS = {"broadleaf": 1.0, "conifer": 0.5, "bush": 1.7, "canopy": 1.9}


def sample_palette(rng: Random) -> tuple[Colour, ...]:
    return rng.choice((GREENS, GREENS, GREENS, AUTUMN, SPRING))


@cache
def make_stencils(shape: TreeShape, variant: int) -> tuple[Image.Image, ...]:
    rng = np.random.default_rng(variant)
    tones = Image.new("L", (_STENCIL_SIZE, _STENCIL_SIZE))
    draw = ImageDraw.Draw(tones)
    if shape in ("broadleaf", "conifer"):
        draw.polygon((np.array([0.47, 1, 0.49, 0.3, 0.51, 0.3, 0.53, 1]) * _STENCIL_SIZE).tolist(), 1)
    base = 0.56 if shape == "broadleaf" else 0.74
    leaves, brightness = _sample_needles(rng) if shape == "conifer" else _sample_leaves(rng, base)
    levels = np.digitize(brightness, (-0.2, 0.55)) + 1
    for leaf, level in zip((leaves * _STENCIL_SIZE).view(float).tolist(), levels.tolist(), strict=True):
        draw.polygon(leaf, level)
    return tuple(Image.fromarray(np.asarray(tones) > level) for level in range(3))


def _sample_leaves(rng: np.random.Generator, base: float) -> tuple[np.ndarray, np.ndarray]:
    """Return leaf polygons and their brightness: clumps in a dome above y = `base`, lit from the upper left."""
    dome: Shape = np.sqrt(rng.random((22, 1))) * np.exp(1j * rng.uniform(-3.5, 0.36, (22, 1)))
    dome[-5:, 0] = np.linspace(-0.8, 0.8, 5) + 0.22j  # a bottom row, so that the crown is never hollow
    clumps = 0.5 + 0.33 * dome.real + 1j * (base + (base - 0.14) * dome.imag)
    offsets: Shape = np.sqrt(rng.random((22, 40))) * np.exp(2j * np.pi * rng.random((22, 40)))
    centres = (clumps + 0.14 * offsets.real + 0.11j * offsets.imag).reshape(-1, 1)
    leaf = np.array([0.03, 0.017j, -0.03, -0.017j]) * np.exp(1j * rng.normal(0, 0.8, centres.shape))
    brightness = -(offsets + 0.5 * dome).imag - 0.4 * (offsets + dome).real + rng.normal(-0.2, 0.25, offsets.shape)
    return centres + leaf, brightness.ravel()


def _sample_needles(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return needle polygons and their brightness: drooping sprays in a cone, lit from the left."""
    y, x = np.sort(rng.random((420, 1)) ** 0.6, axis=0)[::-1], rng.uniform(-1, 1, (420, 1))
    centres = 0.5 + 0.36 * x * y * (0.85 + 0.15 * np.sin(y * 45)) + 1j * (0.03 + 0.83 * y)
    spray = np.array([-0.03j, 0.04 + 0.02j, 0.015j, -0.04 + 0.02j]) * (0.5 + y)
    spray += 0.07 * x * np.array([0, 1, 1, 1]) * y
    return centres + spray, (rng.normal(-0.15, 0.35, y.shape) - 0.6 * x).ravel()
