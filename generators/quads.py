"""Arithmetic on many quads at once, as arrays of (count, 4 corners, x and y).

NumPy is slow to reduce along so short an axis, so the corners are combined explicitly.
"""

import math
from collections.abc import Iterable
from itertools import chain

import numpy as np


def to_corners(quads: Iterable[Iterable[float]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(quads), float).reshape(-1, 4, 2)


def get_centres(quads: np.ndarray) -> np.ndarray:
    return (quads[:, 0] + quads[:, 1] + quads[:, 2] + quads[:, 3]) / 4


def get_extents(quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and maximum over each quad's corners."""
    a, b, c, d = quads.swapaxes(0, 1)
    return np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d))


def get_edges(quads: np.ndarray) -> np.ndarray:
    """Return the vector from each corner to the next."""
    return np.roll(quads, -1, axis=1) - quads


def get_mean_sides(quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each quad's top and bottom edges, and of its left and right ones, as vectors."""
    a, b, c, d = quads.swapaxes(0, 1)
    return (b - a + c - d) / 2, (d - a + c - b) / 2


def get_corner_cross_products(quads: np.ndarray) -> np.ndarray:
    """Return a value for each corner. All four are positive where a quad is convex and clockwise."""
    edges = get_edges(quads)
    return cross_multiply(edges, np.roll(edges, -1, axis=1))


def get_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def cross_multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def measure_quad(quad: tuple[float, ...]) -> tuple[float, float]:
    """Return the length along the text and the height of one quad of eight numbers."""
    return math.dist(quad[:2], quad[2:4]), math.dist(quad[:2], quad[6:])
