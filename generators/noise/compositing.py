"""Whole-image operations in uint8, where a pass over a megapixel takes under a millisecond."""

import functools
import math
from statistics import NormalDist

import cv2
import numpy as np

from .stage import Floats, Pixels, Rng

GRAIN_SIGMA = 24  # standard deviation of a grain texture, whose mean is 128


def tile_texture(texture: Pixels, size: tuple[int, int], rng: Rng, *, mirror: bool = False) -> Pixels:
    """Tile `texture` over (width, height) from a random offset. `mirror` hides the seams of a coarse texture."""
    width, height = size
    top, left = (int(rng.integers(side)) for side in texture.shape[:2])
    bottom, right = max(height - top - texture.shape[0], 0), max(width - left - texture.shape[1], 0)
    border = cv2.BORDER_REFLECT if mirror else cv2.BORDER_WRAP
    return cv2.copyMakeBorder(texture, top, bottom, left, right, border)[:height, :width]


def orient_randomly(texture: Pixels, rng: Rng) -> Pixels:
    """Return `texture` in one of its eight orientations."""
    if rng.random() < 0.5:
        texture = cv2.transpose(texture)
    axis = int(rng.integers(-1, 3))
    return texture if axis == 2 else cv2.flip(texture, axis)


def multiply_layer(image: Pixels, layer: Pixels) -> Pixels:
    """Multiply `image` by `layer`, in which white is transparent."""
    return cv2.multiply(image, to_rgb(layer) if image.ndim == 3 else layer, scale=1 / 255)


def multiply_in_place(image: Pixels, texture: Pixels) -> None:
    """Resize `texture` to `image` and multiply in place, since a new array would miss the CPU cache."""
    layer = cv2.resize(texture, (image.shape[1], image.shape[0]))
    cv2.multiply(image, to_rgb(layer), image, 1 / 255)


def fade_layer(layer: Pixels, opacity: float) -> Pixels:
    """Blend `layer` toward white, or away from it if `opacity` exceeds 1."""
    return cv2.addWeighted(layer, opacity, layer, 0, 255 * (1 - opacity))


def apply_lighting(image: Pixels, light: Floats) -> None:
    """Multiply, in place, by a coarse grid of grey or RGB gains from 0 to 1."""
    multiply_in_place(image, to_pixels(light * 255))


def blur_image(image: Pixels, sigma: float) -> Pixels:
    """Apply a Gaussian blur truncated at 2σ."""
    side = 2 * math.ceil(2 * sigma - 0.7) + 1
    return cv2.GaussianBlur(image, (side, side), sigma) if side > 1 else image


def bleed_ink(image: Pixels, side: int, fraction: float, opacity: float, rng: Rng) -> Pixels:
    """Replace a `fraction` of the pixels with the minimum of a `side` × `side` window; blur and blend at `opacity`."""
    grain = tile_texture(get_gaussian_grain(), (image.shape[1], image.shape[0]), rng)
    keep_mask = cv2.threshold(grain, NormalDist(128, GRAIN_SIGMA).inv_cdf(fraction), 1, cv2.THRESH_BINARY)[1]
    spread = cv2.copyTo(image, keep_mask, cv2.erode(image, np.ones((side, side), np.uint8)))
    spread = cv2.GaussianBlur(spread, (3, 3), 0)
    return cv2.addWeighted(spread, opacity, image, 1 - opacity, 0, spread)


def add_grain(image: Pixels, texture: Pixels, sigma: float, rng: Rng, *, black: float = 0) -> Pixels:
    """Add grain from `texture` with standard deviation `sigma`, and raise the black level to `black`."""
    amount = sigma / GRAIN_SIGMA
    grain = tile_texture(texture, (image.shape[1], image.shape[0]), rng)
    grain = np.ascontiguousarray(to_rgb(grain) if image.ndim == 3 else grain)
    return cv2.addWeighted(image, 1 - black / 255, grain, amount, black - 128 * amount, grain)


def normalise_grain(noise: Floats | Pixels) -> Pixels:
    """Rescale `noise` to a mean of 128 and a standard deviation of `GRAIN_SIGMA`."""
    return to_pixels(128 + (noise - noise.mean()) * (GRAIN_SIGMA / noise.std()))


@functools.cache
def get_gaussian_grain() -> Pixels:
    """Return greyscale Gaussian noise. The sides are prime, so that its period never aligns with JPEG blocks."""
    return normalise_grain(np.random.default_rng(0).standard_normal((1021, 1031), np.float32))


def to_rgb(image: Pixels) -> Pixels:
    """Convert greyscale, RGB or RGBA to RGB, compositing transparent pixels over white."""
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    return image if image.shape[2] == 3 else ~multiply_layer(~image[..., :3], image[..., 3])


def to_grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_pixels(values: Floats) -> Pixels:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)
