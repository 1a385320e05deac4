"""Morphology on boolean masks. Sizes are in pixels and may be fractional."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ....engine.geometry import Box
from .rectification import Window

type Mask = np.ndarray  # boolean, with the height and width of its image


class Components(NamedTuple):
    """Connected components. Label 0 is the background."""

    labels: np.ndarray
    widths: np.ndarray
    heights: np.ndarray
    areas: np.ndarray
    corners: np.ndarray

    def get_box(self, label: int) -> Box:
        left, top = self.corners[label].tolist()
        return Box(left, top, left + self.widths.item(label), top + self.heights.item(label))

    def iter_masks(self, selected: np.ndarray | None = None) -> Iterator[tuple[Box, Window, np.ndarray]]:
        """Yield the box, the window and the mask within that window of each `selected` component."""
        for label in range(1, len(self.areas)):
            if selected is None or selected[label]:
                box = self.get_box(label)
                window = slice(box.top, box.bottom), slice(box.left, box.right)
                yield box, window, self.labels[window] == label

    def to_mask(self, selected: np.ndarray) -> Mask:
        return np.append(False, selected[1:]).take(self.labels)

    def count_overlap(self, mask: Mask) -> np.ndarray:
        """Return the number of pixels of each component that are in `mask`."""
        return np.bincount(self.labels[mask], minlength=len(self.areas))


def count_runs(mask: Mask) -> float:
    """Return the mean number of runs per row or per column of `mask`, whichever is greater."""
    return max((np.diff(view, prepend=False) & view).sum() / len(view) for view in (mask, mask.T))


def label_components(mask: Mask) -> Components:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(_as_uint8(mask))
    return Components(labels, stats[:, 2], stats[:, 3], stats[:, 4], stats[:, :2])


def make_kernel(width: float, height: float | None = None) -> np.ndarray:
    """Return a rectangular kernel with odd sides, so that opening and closing cause no shift."""
    return np.ones((int(width if height is None else height) | 1, int(width) | 1), np.uint8)


def dilate_mask(mask: Mask, radius: float, y_radius: float | None = None) -> Mask:
    kernel = make_kernel(2 * round(radius), 2 * round(radius if y_radius is None else y_radius))
    return cv2.dilate(_as_uint8(mask), kernel).view(bool)


def open_mask(mask: Mask, width: float, height: float | None = None) -> Mask:
    return cv2.morphologyEx(_as_uint8(mask), cv2.MORPH_OPEN, make_kernel(width, height)).view(bool)


def close_mask(mask: Mask, width: float, height: float | None = None) -> Mask:
    return ~open_mask(~mask, width, height)


def fill_quads(quads: Iterable[Sequence[float] | np.ndarray], shape: Sequence[int]) -> Mask:
    mask = np.zeros(shape[:2], np.uint8)
    for quad in quads:
        cv2.fillConvexPoly(mask, (np.reshape(quad, (-1, 2)) * 8 - 4).round().astype(np.int32), (1,), shift=3)
    return mask.view(bool)


def fill_hull(mask: Mask) -> Mask:
    contours, _ = cv2.findContours(_as_uint8(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return fill_quads([cv2.convexHull(np.vstack(contours)) + 0.5], mask.shape)


def list_points(mask: Mask) -> np.ndarray:
    return np.ascontiguousarray(np.argwhere(mask)[:, ::-1], np.int32)


def max_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def blur_median(image: np.ndarray, size: float) -> np.ndarray:
    """Approximate a median filter of any `size` on a subsampled copy."""
    step = max(int(size / 11), 1)
    small = cv2.medianBlur(np.ascontiguousarray(image[::step, ::step]), max(int(size / step) | 1, 3))
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _as_uint8(mask: Mask) -> np.ndarray:
    return np.ascontiguousarray(mask).view(np.uint8)
