"""Noise for clouds, ridges and grain. Each texture is generated once from a fixed seed, and pictures crop it."""

from functools import cache
from random import Random

import numpy as np

TILE_SIZE = 256
GRAIN_LEVELS = 3


def sample_noise(rng: Random, rows: int, columns: int, *, smooth: bool = False, row_step: int = 1) -> np.ndarray:
    """Return cloud noise with a standard deviation near 1. A `row_step` above 1 flattens it into streaks."""
    top, left = rng.randrange(2 * TILE_SIZE - rows * row_step), rng.randrange(2 * TILE_SIZE - columns)
    return _make_clouds(2.3 if smooth else 1.45)[top : top + rows * row_step : row_step, left : left + columns]


def make_glow(rows: int, columns: int, x: float, y: float, rx: float, ry: float) -> np.ndarray:
    """Return a radial falloff: 1 at (`x`, `y`) and 0.5 at the radii `rx` and `ry`, all as fractions of the field."""
    dx = (np.arange(columns, dtype=np.float32) + (0.5 - x * columns)) / (rx * columns)
    dy = (np.arange(rows, dtype=np.float32) + (0.5 - y * rows)) / (ry * rows)
    return 1 / (dx * dx + (1 + dy * dy)[:, None])


def sample_profile(rng: Random, count: int, *, smooth: bool = False) -> np.ndarray:
    """Return `count` heights along a range of hills, from 0 to 1."""
    profiles = _make_profiles(2.1 if smooth else 1.3)
    start = rng.randrange(len(profiles) - count)
    heights = profiles[start : start + count]
    heights = heights - heights.min()
    return heights / heights.max()


def get_grain(width: int) -> np.ndarray:
    """Return grain two tiles high, in multiples of 0x010101. A few levels compress far better in PNG than noise."""
    return _make_grain(1 << (width // TILE_SIZE).bit_length())[:, :width]


@cache
def _make_grain(tiles: int) -> np.ndarray:
    noise = _make_spectral_noise((TILE_SIZE, TILE_SIZE), 0.8, low_cutoff=0.03, high_cutoff=0.16, stretch=2.2)
    return np.tile((noise + 2).clip(0, GRAIN_LEVELS).astype("<u4") * 0x010101, (2, tiles))


@cache
def _make_clouds(slope: float) -> np.ndarray:
    return np.tile(_make_spectral_noise((TILE_SIZE, TILE_SIZE), slope, low_cutoff=0.014, high_cutoff=0.4), (2, 2))


@cache
def _make_profiles(slope: float) -> np.ndarray:
    return _make_spectral_noise((1, 8192), slope, low_cutoff=0.014, high_cutoff=1)[0]


def _make_spectral_noise(
    shape: tuple[int, int], slope: float, low_cutoff: float, high_cutoff: float, stretch: float = 1
) -> np.ndarray:
    """Return tileable noise whose amplitude falls as frequency ** -`slope` between the two cutoffs."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]) * stretch)
    amplitude = np.hypot(frequency, low_cutoff) ** -slope * np.exp(-((frequency / high_cutoff) ** 2))
    amplitude[0, 0] = 0
    phase = np.exp(2j * np.pi * np.random.default_rng(0).random(amplitude.shape))
    values = np.fft.irfft2(amplitude * phase, shape)
    return (values / values.std()).astype(np.float32)
