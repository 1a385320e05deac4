"""Detection of coloured seals, and their removal from the text that they overlap."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ...quads import measure_quad
from ..source_page import Mark, SourcePage, TextSegment
from .layers import Layers
from .masks import count_runs, dilate_mask, fill_hull, fill_quads, label_components, list_points, max_channel, open_mask
from .rectification import RotatedRect, get_bounds, measure_overlap, to_window

_MIN_CHROMA = 32  # grey levels between the channels of an ink, after background subtraction
_SIDE_RANGE = (1.3, 16)  # em
_MIN_NON_RED_SIDE = 3.2  # em; anything smaller is probably a character of a title
_MAX_ASPECT = 2.6
_MIN_STROKES = 2.4  # per row on average; an emblem has fewer
_MIN_FRAME_COVERAGE = 0.85  # fraction of the outline that has ink


def measure_chroma(pixels: np.ndarray, background: np.ndarray) -> np.ndarray:
    absorbed = cv2.subtract(np.broadcast_to(background, pixels.shape).astype(np.uint8), pixels)
    return max_channel(absorbed) - (255 - max_channel(255 - absorbed))


def find_seals(layers: Layers, segments: Sequence[TextSegment], angle: float) -> list[Mark]:
    """Return round or square frames of coloured ink that contain more ink. Red text has no frame."""
    coloured = (measure_chroma(layers.pixels, layers.background) > _MIN_CHROMA) & layers.ink
    absorbed = cv2.subtract(layers.background, layers.pixels)
    red = absorbed[..., 0] < np.minimum(absorbed[..., 1], absorbed[..., 2])  # a red seal may touch a blue box
    rects = list(_find_frames(coloured & red, _SIDE_RANGE[0], layers, angle))
    rects += _find_frames(coloured & ~red, _MIN_NON_RED_SIDE, layers, angle)
    return [Mark("seal", rect.quad) for rect in rects if not any(_is_in_title(rect, segment) for segment in segments)]


def _find_frames(coloured: np.ndarray, min_side: float, layers: Layers, angle: float) -> Iterator[RotatedRect]:
    em = layers.em
    rules = open_mask(coloured, _SIDE_RANGE[1] * em, 1) | open_mask(coloured, 1, _SIDE_RANGE[1] * em)
    coloured &= ~dilate_mask(rules, 2)
    for radius in (0.2 * em, 0):  # the first closes a worn frame, and the second separates adjacent seals
        parts = label_components(dilate_mask(coloured, radius))
        for box, window, part in parts.iter_masks(np.minimum(parts.widths, parts.heights) > _SIDE_RANGE[0] * em):
            mask = fill_hull(part) & coloured[window]
            if not mask.any():
                continue
            rect = RotatedRect.from_mask(mask, box, angle)
            short, long = sorted((rect.width, rect.height))
            has_seal_size = min_side * em < short and long < min(_SIDE_RANGE[1] * em, _MAX_ASPECT * short)
            if has_seal_size and is_framed(mask, layers.ink[window]):
                coloured[window] &= ~mask
                yield rect


def _is_in_title(rect: RotatedRect, segment: TextSegment) -> bool:
    """Return whether `rect` is a framed character of the title `segment`, such as 国."""
    length, height = measure_quad(segment.quad)
    is_similar = 0.9 * rect.height < height < 1.6 * rect.height and length > 1.6 * rect.width
    return is_similar and segment.confidence > 0.9 and measure_overlap(rect.quad, segment.quad) > 0.8


def is_framed(mask: np.ndarray, ink: np.ndarray) -> bool:
    """Return whether `mask` is a thin ring or box with contents. `ink`, such as overlapped text, may close gaps."""
    shape = fill_hull(mask)
    depth = cv2.distanceTransform(np.pad(shape, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    side, outline = 2 * depth.max(), shape & (depth < 1.5)
    if side < 10:
        return False
    points = list_points(outline)
    square = shape.sum() / np.prod(np.add(cv2.minAreaRect(points)[1], 1))
    oval = shape.sum() / (np.pi / 4 * np.prod(np.add(cv2.fitEllipse(points)[1], 1)))
    radius = max(0.025 * side, 1)
    mask_coverage, ink_coverage = (dilate_mask(image, radius)[outline].mean() for image in (mask, ink))
    drawn = mask_coverage > _MIN_FRAME_COVERAGE - 0.2 and ink_coverage > _MIN_FRAME_COVERAGE
    hollow = mask[(depth > 0.06 * side) & (depth < 0.16 * side + 1)].mean() < 0.7 and count_runs(mask) > _MIN_STROKES
    return bool((square > 0.9 or abs(oval - 1) < 0.05) and drawn and hollow and mask[depth > 0.15 * side].mean() > 0.08)


def remove_seals(page: SourcePage) -> np.ndarray:
    """Return the page without coloured seals. Text under a seal is recovered from the channel that it transmits."""
    pixels = page.pixels.copy()
    for mark in page.marks:
        rows, columns = window = to_window(get_bounds(mark.quad).grown(4), pixels.shape)
        patch = pixels[window]
        if mark.kind != "seal" or not patch.size:
            continue
        within = dilate_mask(fill_quads([np.reshape(mark.quad, (4, 2)) - (columns.start, rows.start)], patch.shape), 3)
        paper = np.percentile(patch.reshape(-1, 3), 85, axis=0)
        chroma = measure_chroma(patch, paper)
        if (chroma > _MIN_CHROMA).mean() < 0.02:
            continue
        transmittance = patch / np.maximum(paper, 1)
        channel = np.bincount(transmittance.argmax(axis=2)[chroma > _MIN_CHROMA], minlength=3).argmax()
        chroma[transmittance.argmax(axis=2) != channel] = 0  # excludes rules of another colour
        lightness = transmittance[..., channel]
        pure = lightness[chroma >= np.percentile(chroma[chroma > _MIN_CHROMA], 60)]
        # The seal also darkens that channel slightly, and JPEG smears its colour, so the margin is wide.
        threshold = 0.92 * np.percentile(pure, 10)
        near_print = dilate_mask(lightness < 0.75 * threshold, 1)
        shade = np.where(near_print, np.interp(lightness, (0, 0.6 * threshold, threshold), (0, 0.6 * threshold, 1)), 1)
        seal_mask = dilate_mask(chroma > _MIN_CHROMA / 2, 1) & within & (transmittance.max(axis=2) - lightness < 0.15)
        patch[seal_mask] = (shade[seal_mask, None] * paper).round()
    return pixels
