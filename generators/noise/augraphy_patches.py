"""Faster, visually equivalent versions of Augraphy's slowest steps, which dominate a cold start."""

from typing import Any

import numpy as np

from .stage import Floats, Pixels

_SMOOTHING_ITERATIONS = 9  # each doubles a shadow's point count; 9 gives two points per texture column


def apply_patches(augraphy: Any) -> None:
    effects, textures = augraphy.augmentations, augraphy.utilities.texturegenerator.TextureGenerator
    # NumPy runs these two loops in less time than numba takes to compile them.
    augraphy.VoronoiTessellation.generate_voronoi = staticmethod(_generate_voronoi)
    augraphy.PatternGenerator.apply_augmentation = staticmethod(_generate_waves)
    effects.dirtydrum.make_blobs = _make_blobs
    effects.shadowcast.smooth = lambda points, _: effects.lib.smooth(points, _SMOOTHING_ITERATIONS)
    original = textures.generate_wave_grid

    def generate_wave_grid(self: Any, x: Floats, y: Floats, *size: int, **ranges: Any) -> Floats:
        """NumPy's sine is several times faster in single precision."""
        return original(self, x[:1].astype(np.float32), y[:, :1].astype(np.float32), *size, **ranges)

    textures.generate_wave_grid = generate_wave_grid


def _make_blobs(
    n_samples: list[int], center_box: tuple[int, int], cluster_std: float, n_features: int
) -> tuple[Floats, None]:
    """Replace scikit-learn's `make_blobs`, whose import would cost each worker a second and 170 MB."""
    centres = np.random.uniform(*center_box, (len(n_samples), n_features)).repeat(n_samples, axis=0)
    return np.random.permutation(np.random.normal(centres, cluster_std)), None


def _generate_voronoi(width: int, height: int, _count: int, _sizes: Any, cells: Any, _perlin: Any) -> Pixels:
    """Give each pixel the grey level of its nearest cell. Perlin noise is never requested, so it is omitted."""
    x, y, greys = np.array(cells, np.int32)
    x_distances = (np.arange(width)[:, None] - x) ** 2
    return np.array([greys[(x_distances + (row - y) ** 2).argmin(axis=1)] for row in range(height)], np.uint8)


def _generate_waves(size: tuple[int, int], image: Pixels, frequency: float, phase: float, n_rotation: int) -> Pixels:
    """Sum plane waves in evenly spaced directions. Negative sums wrap modulo 256."""
    x, y = np.meshgrid(*(np.linspace(-2 * np.pi, 2 * np.pi, side) for side in size))
    angles = np.arange(n_rotation) * 2 * np.pi / n_rotation
    total = sum(np.cos((y * np.cos(angle) + x * np.sin(angle)) * frequency + phase) for angle in angles)
    image[:] = (np.rint(255 * total / n_rotation) % 256)[..., None]
    return image
