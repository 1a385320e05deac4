"""Apply a custom Albumentations `Compose`, and transform the quads to match.

Albumentations maps keypoints only approximately under elastic transforms, and with a half-pixel error under others.
Instead, a mask of pixel coordinates goes through the pipeline, and the point map is fitted to the result.
"""

import copy
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ...errors import KumihanError
from ..quads import get_corner_cross_products, get_edges
from .compositing import blur_image
from .geometry import enclose_outlines, fit_warp, flatten_quads
from .legibility import count_illegible_characters
from .library_loader import load_albumentations, seed_global_generators
from .stage import DegradedPage, Floats, Rng

_MAX_ATTEMPTS = 20
_MARGIN_STEP = 0.03  # fraction of the longer side, added after each attempt that moves text out of bounds
_MIN_CORRELATION = 0.3  # lenient, since the user chose the transforms: only erased characters count
_NEIGHBOUR_COUNT = 16  # mask samples in each point's affine fit
_SAMPLE_COUNT = 150_000  # approximate number of mask samples
_OUTLINE_FRACTIONS = np.linspace(0, 1, 40, endpoint=False)  # sample positions along each side of a region
_EDGE_TOLERANCE = 1.0  # pixels by which a quad may exceed the image bounds, since the fit is inexact


class _InvalidLabelsError(Exception):
    """The result has no valid labels. The message describes what the pipeline did."""


class _OutOfBoundsError(_InvalidLabelsError):
    """Text left the image; a wider margin may prevent that."""


def apply_compose(page: DegradedPage, compose: Any, rng: Rng) -> DegradedPage:
    """Run `compose`, retrying with a new seed while the labels are invalid, up to `_MAX_ATTEMPTS` times."""
    reason, margin, background = None, 0, tuple(page.image[0, 0].tolist())
    for redraws in range(_MAX_ATTEMPTS):
        seed = int(rng.integers(2**32))
        padded = fit_warp(page, margins=margin).transform_page(page, background) if margin else page
        try:
            result = _run_compose(padded, compose, seed)
        except _InvalidLabelsError as error:
            reason = error
            margin += round(_MARGIN_STEP * max(page.size)) if isinstance(error, _OutOfBoundsError) else 0
        else:
            params = {"compose_seed": seed, "compose_redraws": redraws, "compose_margin": margin}
            return replace(result, meta=result.meta | params)
    raise KumihanError(f"noise: the Compose {reason}; all {_MAX_ATTEMPTS} attempts failed, so reduce its strength")


def _run_compose(page: DegradedPage, compose: Any, seed: int) -> DegradedPage:
    # Copy the pipeline, to preserve the seed of `compose` and to drop its bbox and keypoint parameters.
    pipeline = load_albumentations().Compose(
        copy.deepcopy(compose.transforms),
        p=compose.p,
        seed=seed,
        save_applied_params=True,
        mask_interpolation=cv2.INTER_LINEAR,
    )
    coordinates = _make_coordinate_mask(page.size)
    with seed_global_generators(seed):
        result = pipeline(image=page.image.copy(), mask=coordinates.copy())
    image, mask = result["image"], result["mask"]
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,):
        raise KumihanError("noise: the Compose must return an 8-bit RGB array; normalise or make tensors afterwards")

    names = [name for name, _ in result["applied_transforms"]]
    transformed = replace(page, image=np.ascontiguousarray(image), meta=page.meta | {"transforms": names})
    if not np.array_equal(mask, coordinates):
        transformed = _transform_quads(transformed, _PointMap(mask, page.size))
    # Blur both images, so that losing only fine detail does not count.
    before, after = (replace(version, image=blur_image(version.image, 0.8)) for version in (page, transformed))
    if count_illegible_characters(before, after, _MIN_CORRELATION):
        raise _InvalidLabelsError("hid characters")
    return transformed


def _make_coordinate_mask(size: tuple[int, int]) -> Floats:
    """Return each pixel's distances from the four edges. Opposite pairs cancel the bias of dilation or erosion."""
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in size))
    return np.dstack([x, y, size[0] - x, size[1] - y])


class _PointMap:
    """Maps source points to output points, using a mask that stores each output pixel's source coordinates."""

    def __init__(self, mask: Floats, size: tuple[int, int]) -> None:
        from scipy.spatial import KDTree

        step = max(1, round((mask.shape[0] * mask.shape[1] / _SAMPLE_COUNT) ** 0.5))
        mask = mask[::step, ::step]
        # Where the mask is blended with the border fill, opposite distances do not sum to the page size.
        excess = (mask.sum(axis=-1) - sum(size)) / 2
        on_page = np.abs(excess) < 12
        on_page &= np.abs(excess - (np.median(excess[on_page]) if on_page.any() else 0)) < 0.5
        if on_page.sum() < _NEIGHBOUR_COUNT:
            raise _OutOfBoundsError("pushed the page off the image")
        self.sources = (mask[on_page][:, :2] + size - mask[on_page][:, 2:]) / 2
        self.targets = np.argwhere(on_page)[:, ::-1] * step + 0.5
        self.tree = KDTree(self.sources, balanced_tree=False)
        self.step = step

    def __call__(self, points: Floats) -> Floats:
        """Fit an affine map to the samples nearest each point."""
        flat = points.reshape(-1, 2)
        distances, nearest = map(np.asarray, self.tree.query(flat, k=_NEIGHBOUR_COUNT))
        if (distances[:, 0] > distances[:, -1] * 0.75).any():  # all neighbours are far to one side
            raise _OutOfBoundsError("pushed text off the image")
        terms = np.insert(self.sources[nearest] - flat[:, None], 0, 1, axis=2)
        targets, transposed = self.targets[nearest], terms.transpose(0, 2, 1)
        fit = np.linalg.solve(transposed @ terms + np.diag([0, 1e-3, 1e-3]), transposed @ targets)
        if (np.abs(terms @ fit - targets) > 4 * self.step + 4).any():
            raise _InvalidLabelsError("tore or repeated the page (a reflecting border repeats it)")
        if (np.linalg.det(fit[:, 1:]) < 0).any():
            raise _InvalidLabelsError("mirrored text")
        return fit[:, 0].reshape(points.shape)


def _transform_quads(page: DegradedPage, point_map: _PointMap) -> DegradedPage:
    chars, regions = page.char_quads.reshape(-1, 4, 2), page.region_quads.reshape(-1, 4, 2)
    sides = get_edges(regions)
    chars, outlines = point_map(chars), point_map(regions[:, :, None] + _OUTLINE_FRACTIONS[:, None] * sides[:, :, None])
    for points in (chars, outlines):
        if (points < -_EDGE_TOLERANCE).any() or (points > np.add(page.size, _EDGE_TOLERANCE)).any():
            raise _OutOfBoundsError("pushed text off the image")
    chars, regions = (flatten_quads(quads, page.size) for quads in (chars, enclose_outlines(regions, outlines)))
    if (get_corner_cross_products(np.vstack((chars, regions)).reshape(-1, 4, 2)) < -0.01).any():
        raise _InvalidLabelsError("twisted text")
    return replace(page, char_quads=chars, region_quads=regions)
