"""Sample the pixels of many character quads in one call."""

from functools import cache

import cv2
import numpy as np

from ..quads import get_centres, get_mean_sides
from .stage import Floats, Pixels

_BATCH_SIZE = 16384  # cv2.remap takes fewer than 32,768 rows
_MAX_SIDE = 32766  # of an image that cv2.remap reads
_TILE_SIDE = _MAX_SIDE // 3  # a tile is read with its neighbours, which its frames may reach into


def compute_frames(quads: Floats) -> Floats:
    """Return each quad's centre in OpenCV coordinates, and its width and height vectors."""
    return np.stack((get_centres(quads) - 0.5, *get_mean_sides(quads)), axis=1, dtype=np.float32)


def sample_frames(grey: Pixels, frames: Floats, side: int) -> Pixels:
    """Return one row per frame: the grey levels on an evenly spaced `side` × `side` grid."""
    rows = np.empty((len(frames), side**2), np.uint8)
    if max(grey.shape) > _MAX_SIDE:
        tiles = (frames[:, 0].clip(0, np.array(grey.shape[::-1]) - 1) // _TILE_SIDE).astype(int)
        for tile in np.unique(tiles, axis=0):
            is_in_tile, (left, top) = (tiles == tile).all(axis=1), np.maximum(tile - 1, 0) * _TILE_SIDE
            shifted = frames[is_in_tile]
            shifted[:, 0] -= (left, top)
            rows[is_in_tile] = sample_frames(grey[top : top + _MAX_SIDE, left : left + _MAX_SIDE], shifted, side)
        return rows
    for start in range(0, len(frames), _BATCH_SIZE):
        x, y = (frames[start : start + _BATCH_SIZE, :, axis] @ _make_grid(side) for axis in (0, 1))
        rows[start : start + _BATCH_SIZE] = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return rows


@cache
def _make_grid(side: int) -> Floats:
    steps = (np.arange(side) + 0.5) / side - 0.5
    return np.array([np.ones(side**2), np.tile(steps, side), np.repeat(steps, side)], np.float32)
