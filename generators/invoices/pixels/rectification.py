"""Rotated rectangles, which give upright views of skewed text, and shared geometry helpers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ....engine.geometry import Box, boxes_to_quads

Window = tuple[slice, slice]


class RotatedRect(NamedTuple):
    """A rotated rectangle on the page. In its local coordinates, text is upright and runs left to right."""

    x: float  # top left corner, in page coordinates
    y: float
    angle: float  # degrees clockwise
    width: int
    height: int

    @classmethod
    def from_points(cls, points: np.ndarray | Sequence[float], angle: float, margin: float = 0) -> RotatedRect:
        """Return the smallest rectangle at `angle` around `points` plus `margin`. At angle 0 it is pixel-aligned."""
        axes = cls(0, 0, angle, 0, 0)
        inside = axes.to_local(points).round(6)
        low, high = np.floor(inside.min(axis=0) - margin), np.ceil(inside.max(axis=0) + margin)
        return axes.get_subrect(Box(*map(int, (*low, *np.maximum(high, low + 1)))))

    @classmethod
    def from_quad(cls, quad: Sequence[float]) -> RotatedRect:
        return cls.from_points(quad, get_angle(quad))

    @classmethod
    def from_mask(cls, mask: np.ndarray, box: Box, angle: float) -> RotatedRect:
        """Enclose the pixels of `mask`, which covers `box` of the page, with a margin of one pixel."""
        return cls.from_points(np.argwhere(mask)[:, ::-1] + np.add(box[:2], 0.5), angle, 1)

    @property
    def axes(self) -> np.ndarray:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def quad(self) -> tuple[float, ...]:
        return tuple(self.to_quads([0, 0, self.width, self.height])[0].tolist())

    def get_subrect(self, box: Box) -> RotatedRect:
        """Return the rectangle of the local `box`, which may extend outside this one."""
        x, y = self.to_page([box.left, box.top])[0].tolist()
        return RotatedRect(x, y, self.angle, box.width, box.height)

    def to_page(self, points: np.ndarray | Sequence[float]) -> np.ndarray:
        return np.reshape(points, (-1, 2)) @ self.axes + (self.x, self.y)

    def to_local(self, points: np.ndarray | Sequence[float]) -> np.ndarray:
        return (np.reshape(points, (-1, 2)) - (self.x, self.y)) @ self.axes.T

    def to_quads(self, boxes: np.ndarray | Sequence[float]) -> np.ndarray:
        return self.to_page(boxes_to_quads(np.reshape(boxes, (-1, 4)))).reshape(-1, 8)

    def crop_image(self, image: np.ndarray, fill_value: float | None = None, smooth: bool = True) -> np.ndarray:
        """Return the upright crop of `image`. Outside the image it is `fill_value`, or the edge if that is None."""
        if image.dtype == bool:
            return self.crop_image(image.view(np.uint8), fill_value or 0, smooth=False).view(bool)
        flags = (cv2.INTER_CUBIC if smooth and self.angle else cv2.INTER_NEAREST) | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REPLICATE if fill_value is None else cv2.BORDER_CONSTANT
        size, value = (self.width, self.height), (fill_value or 0,) * 3
        return cv2.warpAffine(image, self._get_matrix(0, 0), size, flags=flags, borderMode=border, borderValue=value)

    def warp_patch(self, patch: np.ndarray, shape: Sequence[int], smooth: bool = True) -> tuple[Window, np.ndarray]:
        """Invert `crop_image`: return the covered window of a page of `shape`, and `patch` warped into it."""
        if patch.dtype == bool:
            window, warped = self.warp_patch(patch.view(np.uint8), shape, smooth=False)
            return window, warped.view(bool)
        if not self.angle:
            x, y = round(self.x), round(self.y)
            rows, columns = window = to_window(Box(x, y, x + self.width, y + self.height), shape)
            moved = patch[max(rows.start - y, 0) :, max(columns.start - x, 0) :]
            return window, moved[: rows.stop - rows.start, : columns.stop - columns.start]
        rows, columns = window = to_window(get_bounds(self.quad), shape)
        width, height = columns.stop - columns.start, rows.stop - rows.start
        matrix, flags = self._get_matrix(columns.start, rows.start), cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST
        return window, cv2.warpAffine(patch, matrix, (width or 1, height or 1), flags=flags)[:height, :width]

    def _get_matrix(self, left: int, top: int) -> np.ndarray:
        """Return the affine matrix, offset by half a pixel: OpenCV addresses pixel centres, and quads corners."""
        return np.c_[self.axes.T, self.to_page([0.5, 0.5])[0] - (left + 0.5, top + 0.5)]


def get_angle(quad: Sequence[float]) -> float:
    return math.degrees(math.atan2(quad[3] - quad[1] + quad[5] - quad[7], quad[2] - quad[0] + quad[4] - quad[6]))


def get_bounds(points: np.ndarray | Sequence[float]) -> Box:
    corners = np.reshape(points, (-1, 2))
    return Box(*map(int, (*np.floor(corners.min(axis=0)), *np.ceil(corners.max(axis=0)))))


def measure_overlap(quad: np.ndarray | Sequence[float], other: np.ndarray | Sequence[float]) -> float:
    """Return the fraction of the area of `quad` that is inside `other`."""
    inner, outer = (np.reshape(corners, (4, 2)).astype(np.float32) for corners in (quad, other))
    return cv2.intersectConvexConvex(inner, outer)[0] / max(cv2.contourArea(inner), 1)


def to_window(box: Box, shape: Sequence[int]) -> Window:
    """Return the slices of `box` clipped to an image of `shape`. They may be empty."""
    left, right = (min(max(x, 0), shape[1]) for x in (box.left, box.right))
    top, bottom = (min(max(y, 0), shape[0]) for y in (box.top, box.bottom))
    return slice(top, bottom), slice(left, right)


def compute_weighted_median(values: np.ndarray | Sequence[float], weights: np.ndarray | Sequence[float]) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
