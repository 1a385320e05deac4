"""One geometric transform from the flat page to the output image, applied to both pixels and quads.

Points are in label coordinates, where (0, 0) is the outer corner of the first pixel.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..quads import get_edges
from .stage import DegradedPage, Floats, Pixels

_GRID_STEP = 8  # pixels between the points where a bend is evaluated; the rest are interpolated
_TO_CENTRES = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])  # OpenCV's origin is the first pixel's centre


@dataclass(frozen=True)
class Bend:
    """A fold or curl along parallel lines. It is one-dimensional, so it has an exact inverse."""

    across: Floats  # unit vector perpendicular to the lines
    knots: Floats  # increasing distances along `across`
    shifts: Floats  # (x, y) displacement at each knot, interpolated linearly

    def map_forward(self, points: Floats) -> Floats:
        return points + self._compute_shift(points, self.knots)

    def map_backward(self, points: Floats) -> Floats:
        return points - self._compute_shift(points, self.knots + self.shifts @ self.across)

    def map_outline(self, corners: Floats) -> Floats:
        """Map each side of (n, 4, 2) quads to its start point and knot crossings, as an (n, 4, points, 2) array."""
        sides = get_edges(corners)
        start, length = corners @ self.across, sides @ self.across
        length[np.abs(length) < 1e-6] = 1e-6
        along = np.sort(np.clip((self.knots - start[..., None]) / length[..., None], 0, 1))
        return self.map_forward(corners[:, :, None] + np.insert(along, 0, 0, axis=2)[..., None] * sides[:, :, None])

    def _compute_shift(self, points: Floats, knots: Floats) -> Floats:
        distance = points @ self.across
        return np.stack([np.interp(distance, knots, shift) for shift in self.shifts.T], axis=-1)


@dataclass(frozen=True)
class Warp:
    """An optional bend followed by a homography, onto a canvas that contains the whole page."""

    bend: Bend | None
    matrix: Floats
    size: tuple[int, int]
    outline: Floats  # of the paper on the canvas

    def transform_page(self, page: DegradedPage, background: Pixels | tuple[int, ...]) -> DegradedPage:
        """Warp `page` onto `background`: a colour, or a canvas-sized image that is modified in place."""
        flat = page.char_quads.reshape(-1, 4, 2).astype(float)
        corners = self.bend.map_forward(flat) if self.bend else flat, _bend_regions(self.bend, page.region_quads)
        chars, regions = (flatten_quads(_project_points(self.matrix, quads), self.size) for quads in corners)
        return replace(page, image=self._warp_image(page.image, background), char_quads=chars, region_quads=regions)

    def compute_source_grid(self, columns: int, rows: int) -> Floats:
        """Return the flat-page coordinates of each cell of a `columns` × `rows` grid over the canvas."""
        return self._map_backward(_make_cell_centres(columns, rows) * (self.size[0] / columns, self.size[1] / rows))

    def _map_backward(self, points: Floats) -> Floats:
        points = _project_points(np.linalg.inv(self.matrix), points)
        return self.bend.map_backward(points) if self.bend else points

    def _warp_image(self, image: Pixels, background: Pixels | tuple[int, ...]) -> Pixels:
        border: dict = {"borderValue": background}
        if isinstance(background, np.ndarray):
            border = {"dst": background, "borderMode": cv2.BORDER_TRANSPARENT}
        if self.bend is None:
            matrix = _TO_CENTRES @ self.matrix @ np.linalg.inv(_TO_CENTRES)
            return cv2.warpPerspective(image, matrix, self.size, **border)
        # Pad by one cell on each side, because `cv2.resize` clamps at the border.
        width, height = self.size
        grid = (_make_cell_centres(width // _GRID_STEP + 3, height // _GRID_STEP + 3) - 1) * _GRID_STEP
        sources = cv2.resize((self._map_backward(grid) - 0.5).astype(np.float32), None, fx=_GRID_STEP, fy=_GRID_STEP)
        sources = sources[_GRID_STEP : _GRID_STEP + height, _GRID_STEP : _GRID_STEP + width]
        return cv2.remap(image, sources, None, cv2.INTER_LINEAR, **border)  # pyright: ignore[reportCallIssue, reportArgumentType]


def fit_warp(
    page: DegradedPage, degrees: float = 0, offsets: ArrayLike = 0, margins: ArrayLike = 0, bend: Bend | None = None
) -> Warp:
    """Return a warp that bends the page, moves its corners outward by (4, 2) `offsets` and rotates clockwise.

    The canvas contains the whole page plus `margins` (left, top, right, bottom), so no text is cropped or shrunk.
    """
    width, height = page.size
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    moved = (corners + np.sign(corners - 0.5) * offsets) @ np.array([[cos, sin], [-sin, cos]])
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))

    outline = _project_points(matrix, bend.map_outline(corners[None]).reshape(-1, 2) if bend else corners)
    regions = _project_points(matrix, _bend_regions(bend, page.region_quads))
    points = np.vstack([outline, regions.reshape(-1, 2)])
    margins = np.broadcast_to(margins, 4)
    origin = np.floor(points.min(axis=0) - margins[:2] + 1e-4)
    size = np.ceil(points.max(axis=0) + margins[2:] - 1e-4 - origin)
    shift = np.array([[1, 0, -origin[0]], [0, 1, -origin[1]], [0, 0, 1]])
    return Warp(bend, shift @ matrix, (int(size[0]), int(size[1])), outline - origin)


def enclose_outlines(flat: Floats, outline: Floats) -> Floats:
    """Return quads that enclose `outline`, the bent (n, 4 sides, points, 2) form of the (n, 4, 2) quads `flat`.

    Each side moves outward to cover its curve, and further if needed to contain the quads nested in it.
    """
    corners = outline[:, :, 0]
    sides = get_edges(corners)
    along = sides / np.maximum(np.linalg.norm(sides, axis=-1, keepdims=True), 1e-9)
    outward, before = along[..., ::-1] * (1, -1), np.roll(along, 1, axis=1)
    sine = np.maximum((before * outward).sum(axis=-1, keepdims=True), 0.2)
    bulge = np.einsum("nspk,nsk->nsp", outline - corners[:, :, None], outward).max(axis=2)

    def expand_corners() -> Floats:
        return corners + (before * bulge[..., None] - along * np.roll(bulge, 1, axis=1)[..., None]) / sine

    outer, inner = _find_nested_pairs(flat)
    for _ in range(2):  # a line in a cell in a table
        overhang = np.einsum("nspk,nsk->nsp", expand_corners()[inner, None] - corners[outer, :, None], outward[outer])
        np.maximum.at(bulge, outer, overhang.max(axis=2))
    return expand_corners()


def _find_nested_pairs(quads: Floats) -> tuple[Floats, ...]:
    """Return the (outer, inner) index arrays of all pairs in which one quad contains the other."""
    contains = ~np.eye(len(quads), dtype=bool)
    for edge in (*quads.min(axis=1).T, *-quads.max(axis=1).T):
        contains &= edge[:, None] <= edge + 0.01
    return np.nonzero(contains)


def flatten_quads(corners: Floats, size: tuple[int, int]) -> Floats:
    """Reshape (n, 4, 2) `corners` to (n, 8), clipping rounding errors to the image `size`."""
    return np.clip(corners, 0, size).reshape(-1, 8).astype(np.float32)


def _bend_regions(bend: Bend | None, quads: Floats) -> Floats:
    corners = quads.reshape(-1, 4, 2).astype(float)
    return enclose_outlines(corners, bend.map_outline(corners)) if bend else corners


def _project_points(matrix: Floats, points: Floats) -> Floats:
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix).reshape(points.shape)


def _make_cell_centres(columns: int, rows: int) -> Floats:
    return np.stack(np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5), axis=-1)
