"""Folds and curls. Augraphy's folding is not used, because quads cannot be mapped through it."""

from typing import Any

import numpy as np

from .geometry import Bend
from .stage import Floats, NoiseLevel, Rng, sample_rounded


def sample_fold(size: tuple[int, int], level: NoiseLevel, rng: Rng) -> tuple[Bend, dict[str, Any]]:
    """Sample one or two creases across the page, each a narrow ridge or valley between slightly tilted panels."""
    angle = sample_rounded(rng, -4, 4) + 90 * int(rng.integers(2))
    across, along, start, end = _compute_axes(size, angle)
    ranges = [(0.3, 0.7)] if rng.random() < 0.6 else [(0.28, 0.38), (0.62, 0.72)]
    positions = [sample_rounded(rng, low, high) for low, high in ranges]
    half_width = sample_rounded(rng, 0.02, 0.05)
    depth = sample_rounded(rng, 0.07, 0.14, min(level.strength, 1.5) * rng.choice([-1, 1]))

    fractions = np.array([0, *(position + step for position in positions for step in (-half_width, 0, half_width)), 1])
    tilt = depth / 8
    slopes = np.array([tilt, *(slope for _ in positions for slope in (depth, -depth, -tilt))])
    knots = start + fractions * (end - start)
    heights = np.concatenate([[0], np.cumsum(slopes * np.diff(knots))])
    bend = Bend(across, knots, np.outer(heights, along + 0.4 * across))
    return bend, {"angle": angle, "places": positions, "reach": half_width, "depth": depth}


def sample_curl(size: tuple[int, int], level: NoiseLevel, rng: Rng) -> tuple[Bend, dict[str, Any]]:
    """Sample a slight bow with a lift toward one edge, as in a page of an open book."""
    angle = sample_rounded(rng, -15, 15) + 90 * int(rng.integers(4))
    across, along, start, end = _compute_axes(size, angle)
    strength = min(level.strength, 1.5)
    lift = sample_rounded(rng, 0.01, 0.04, strength * rng.choice([-1, 1]))
    bow = sample_rounded(rng, -0.012, 0.012, strength)

    fractions = np.linspace(0, 1, 25)
    heights = (lift * fractions**5 + bow * np.sin(np.pi * fractions)) * (end - start)
    foreshortening = -0.5 * abs(lift) * fractions**5 * (end - start)
    bend = Bend(across, start + fractions * (end - start), np.outer(heights, along) + np.outer(foreshortening, across))
    return bend, {"angle": angle, "lift": lift, "bow": bow}


def compute_fold_shading(bend: Bend, points: Floats) -> Floats:
    """Return the gain at `points` of the flat page: darker on one side of each crease, decaying with distance."""
    distance = points @ bend.across
    depth = np.abs(_compute_slopes(bend)).max()
    shade = np.zeros(distance.shape)
    for before, crease, after in bend.knots[1:-1].reshape(-1, 3):
        offset = (distance - crease) / (after - before)
        shade += np.where(offset < 0, 1.5 * np.exp(-np.abs(offset) * 3), 0.5 * np.exp(-np.abs(offset) * 0.7))
    return 1 - depth * shade


def compute_curl_shading(bend: Bend, points: Floats) -> Floats:
    """Return the gain at `points` of the flat page: darker where the slope is steeper."""
    midpoints = (bend.knots[1:] + bend.knots[:-1]) / 2
    return 1 - np.interp(points @ bend.across, midpoints, np.abs(_compute_slopes(bend)))


def _compute_slopes(bend: Bend) -> Floats:
    return np.diff(bend.shifts @ (bend.across[::-1] * (-1, 1))) / np.diff(bend.knots)


def _compute_axes(size: tuple[int, int], degrees: float) -> tuple[Floats, Floats, float, float]:
    """Return the unit vectors across and along a bend, and the page's minimum and maximum along the first."""
    across = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    extent = across * size
    return across, across[::-1] * (-1, 1), float(np.minimum(extent, 0).sum()), float(np.maximum(extent, 0).sum())
