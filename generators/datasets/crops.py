"""Crops and rectifies the lines of a page by their quads, as training input for text recognisers.

The geometry of all of a page's lines is computed at once, as a NumPy call costs more than a line's arithmetic.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from ...engine.labels import Block, BlockKind, Direction, Line, Quad
from ...errors import KumihanError
from ..noise.library_loader import require_opencv
from ..quads import get_corner_cross_products, get_edges, get_extents, get_lengths, to_corners

PADDING = 0.1  # of a line's thickness: clears its ink without reaching the next line's
_KERNEL_RADIUS = 3  # of cubic interpolation, in pixels
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class LineCrop(NamedTuple):
    """A line that runs from left to right. A vertical one is rotated 90° anticlockwise, whatever its shape."""

    image: np.ndarray  # with the channels and scale of the page
    text: str
    direction: Direction
    kind: BlockKind  # of its block
    chars: list[str]
    char_boxes: np.ndarray  # left, top, right and bottom of each, in `image`


class _CropRequest(NamedTuple):
    block: Block
    line: Line
    ruby_quads: Sequence[Quad] = ()  # which the image must also include


def crop_lines(image: np.ndarray, blocks: list[Block], *, ruby_beside: bool = False) -> list[LineCrop]:
    """Return every line that has ink, in reading order.

    Ruby has its own crops. With `ruby_beside` it is in its base's image but not its text, as most detectors leave it.
    """
    rubies: defaultdict[int | None, list[Block]] = defaultdict(list)
    if ruby_beside:
        for block in blocks:
            if block.kind == "ruby":
                rubies[block.parent].append(block)
        blocks = [block for block in blocks if block.kind != "ruby"]
    requests = []
    for block in blocks:
        bounds = pairwise(accumulate((len(line.text) for line in block.lines), initial=0))
        for line, (start, stop) in zip(block.lines, bounds, strict=True):
            ruby_quads = [ruby.quad for ruby in rubies[block.id] if ruby.base and start <= ruby.base[0] < stop]
            if line.text.strip():
                requests.append(_CropRequest(block, line, ruby_quads))
    return _make_crops(image, requests, PADDING, 1) if requests else []


def crop_line(image: np.ndarray, block: Block, line: Line, padding: float = PADDING, scale: float = 1) -> LineCrop:
    return _make_crops(image, [_CropRequest(block, line)], padding, scale)[0]


def _make_crops(image: np.ndarray, requests: list[_CropRequest], padding: float, scale: float) -> list[LineCrop]:
    lines = [_strip_spaces(block, line) for block, line, _ in requests]
    to_page, sizes = _compute_homographies(requests)
    to_line, thickness = np.linalg.inv(to_page), sizes[:, 1:]
    starts, ends, bounds = _rectify_boxes([line.char_quads for line in lines], to_line)

    # On a curled page, the middle of a line bows out of its quad.
    limits = thickness * (-1, -2), sizes + thickness * (1, 2)
    low = np.minimum(np.minimum.reduceat(starts, bounds[:-1]).clip(*limits), (np.inf, 0))
    high = np.maximum(np.maximum.reduceat(ends, bounds[:-1]).clip(*limits), thickness * (-np.inf, 1))
    tops, bottoms, rubies = _rectify_boxes([request.ruby_quads for request in requests], to_line)
    bases = np.arange(len(requests)).repeat(np.diff(rubies))
    np.minimum.at(low[:, 1], bases, tops[:, 1])
    np.maximum.at(high[:, 1], bases, bottoms[:, 1])

    margin = np.maximum(padding * thickness, 1)
    low, high = np.rint((low - margin) * scale), np.rint((high + margin) * scale)
    crop_to_page = to_page @ _make_translations(low / scale) @ np.diag([1 / scale, 1 / scale, 1])
    images = _extract_images(image, crop_to_page, high - low)
    boxes = np.hstack((starts, ends)) * scale - np.tile(low, 2).repeat(np.diff(bounds), axis=0)
    return [
        LineCrop(pixels, line.text, request.block.direction, request.block.kind, line.chars, boxes[start:stop])
        for pixels, request, line, (start, stop) in zip(images, requests, lines, pairwise(bounds), strict=True)
    ]


def _strip_spaces(block: Block, line: Line) -> Line:
    """Spaces at either end are left out of both image and text, as a recogniser cannot count them."""
    indices = range(len(line.chars))
    first = next((index for index in indices if not line.chars[index].isspace()), -1)
    last = next((index for index in reversed(indices) if not line.chars[index].isspace()), -1)
    if first < 0 or len(line.chars) != len(line.char_quads):
        raise KumihanError(f"block {block.id}: the line {line.text[:20]!r} needs a quad for each character")
    chars = line.chars[first : last + 1]
    return Line("".join(chars), line.quad, chars, line.char_quads[first : last + 1])


def _compute_homographies(requests: list[_CropRequest]) -> tuple[np.ndarray, np.ndarray]:
    """Return the homographies from upright rectangles at the origin to the lines' quads, and the rectangles' sizes."""
    corners = to_corners(request.line.quad for request in requests)
    vertical = [request.block.direction == "vertical" for request in requests]
    corners[vertical] = np.roll(corners[vertical], -1, axis=1)  # the top right corner becomes the top left
    cross_products = get_corner_cross_products(corners)
    if not (convex := (cross_products > 0).all(axis=1) | (cross_products < 0).all(axis=1)).all():
        raise KumihanError(f"block {requests[convex.argmin()].block.id}: a line's quad is flat or not convex")
    sizes = get_lengths(get_edges(corners)).reshape(-1, 2, 2).mean(axis=1)
    # The first corner is a weighted sum of the other three, and those weights are the perspective.
    points = np.insert(corners, 2, 1, axis=2).transpose(0, 2, 1)
    weights = np.linalg.solve(points[..., 1:], points[..., :1])
    a, b, c = (points[..., 1:] * weights.transpose(0, 2, 1)).transpose(2, 0, 1)
    return np.stack((-(b + c) / sizes[:, :1], -(a + b) / sizes[:, 1:], a + b + c), axis=2), sizes


def _rectify_boxes(quads: list[Sequence[Quad]], to_line: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Return the top left and bottom right corners of the rectified quads, and each line's offset into those arrays."""
    counts = list(map(len, quads))
    low, high = get_extents(_apply_homographies(to_corners(chain.from_iterable(quads)), to_line.repeat(counts, axis=0)))
    return low, high, [0, *accumulate(counts)]


def _apply_homographies(corners: np.ndarray, homographies: np.ndarray) -> np.ndarray:
    moved = corners @ homographies[..., :2].transpose(0, 2, 1) + homographies[:, None, :, 2]
    return moved[..., :2] / moved[..., 2:]


def _make_translations(offsets: np.ndarray) -> np.ndarray:
    matrices = np.tile(np.eye(3), (len(offsets), 1, 1))
    matrices[:, :2, 2] = offsets
    return matrices


def _extract_images(image: np.ndarray, to_page: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield an image for each homography and size. Beyond the page's edge, its border pixels are repeated."""
    rectangles = _UNIT_SQUARE * sizes[:, None]
    corners = _apply_homographies(rectangles, to_page)
    rounded, last = np.rint(corners).astype(int), np.array(image.shape[1::-1]) - 1
    low, high = get_extents(rounded)
    from_first = rounded - rounded[:, :1]
    upright = (from_first == rectangles).all(axis=(1, 2))
    rotated = (from_first == rectangles[..., ::-1] * (-1, 1)).all(axis=(1, 2))
    exact = (upright | rotated) & (np.abs(corners - rounded).max(axis=(1, 2)) < 1e-3)
    windows = np.hstack(((low - _KERNEL_RADIUS).clip(0, last), (high + _KERNEL_RADIUS).clip(0, last) + 1))
    # Labels count from a pixel's corner, and OpenCV from its centre.
    to_window = _make_translations(-0.5 - windows[:, :2]) @ to_page @ _make_translations(np.full((1, 2), 0.5))
    for index, (left, top, right, bottom) in enumerate(windows.tolist()):
        if exact[index]:  # a clean page: a slice, which needs no OpenCV
            part = _slice_image(image, *low[index].tolist(), *high[index].tolist())
            yield (np.rot90(part) if rotated[index] else part).copy()
        else:
            yield _warp_image(image[top:bottom, left:right], to_window[index], sizes[index].astype(int).tolist())


def _slice_image(image: np.ndarray, left: int, top: int, right: int, bottom: int) -> np.ndarray:
    height, width = image.shape[:2]
    if min(left, top, width - right, height - bottom) >= 0:
        return image[top:bottom, left:right]
    return image[np.ix_(np.arange(top, bottom).clip(0, height - 1), np.arange(left, right).clip(0, width - 1))]


def _warp_image(image: np.ndarray, homography: np.ndarray, size: list[int]) -> np.ndarray:
    require_opencv()
    import cv2

    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
