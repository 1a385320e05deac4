"""Separation of a page into its background (paper and fills) and the strokes on it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...quads import measure_quad
from ..source_page import TextSegment
from .masks import blur_median, dilate_mask, fill_quads, label_components, make_kernel, max_channel
from .rectification import RotatedRect, compute_weighted_median, get_bounds, to_window

_EM_PER_QUAD_HEIGHT = 0.75  # OCR pads its boxes
_MAX_STROKE = 0.9  # em of the body text; anything thicker is background
_MIN_CONTRAST = 9  # grey levels between ink and a noiseless background
_MIN_EDGE_STEP = 14  # grey levels between adjacent backgrounds
_DARK_BACKGROUND = 0.6  # fraction of the brightness of the surrounding paper


class Layers(NamedTuple):
    pixels: np.ndarray
    background: np.ndarray  # the page without strokes; noise biases it, so it is only a guide and is never output
    contrast: np.ndarray  # difference from the background, minus `noise`
    noise: np.ndarray  # local deviation of the clean background
    ink: np.ndarray  # mask of all strokes, dark or light
    em: float  # size of the body text in pixels

    def find_edges(self) -> np.ndarray:
        """Return a mask of the boundaries between background colours."""
        step = max_channel(cv2.morphologyEx(self.background, cv2.MORPH_GRADIENT, make_kernel(5)))
        return step > cv2.convertScaleAbs(self.noise, beta=_MIN_EDGE_STEP)


def separate_layers(pixels: np.ndarray, segments: Sequence[TextSegment]) -> Layers:
    em = estimate_em(segments, pixels.shape)
    background = _estimate_background(pixels, segments, em)
    contrast = max_channel(cv2.absdiff(pixels, background))
    # Closing follows the noise peaks, so the median contrast of clean paper measures the noise.
    noise = blur_median(contrast, 5 * em)
    clean = ~dilate_mask(contrast > cv2.add(cv2.add(noise, noise), np.full_like(noise, 2 * _MIN_CONTRAST)), 2)
    noise = np.minimum(noise, blur_masked(contrast, clean, 5 * em).round().astype(np.uint8))
    contrast = cv2.subtract(contrast, noise)
    return Layers(pixels, background, contrast, noise, contrast > get_ink_threshold(noise), em)


def get_ink_threshold(noise: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(noise, alpha=1.3, beta=_MIN_CONTRAST)


def estimate_em(segments: Sequence[TextSegment], shape: Sequence[int]) -> float:
    if not segments:
        return max(max(shape[:2]) / 85, 6)
    heights = [measure_quad(segment.quad)[1] for segment in segments]
    weights = [min(len(segment.text), 8) + 1 for segment in segments]
    return max(_EM_PER_QUAD_HEIGHT * compute_weighted_median(heights, weights), 6)


def blur_masked(image: np.ndarray, known: np.ndarray, size: float) -> np.ndarray:
    """Return the local mean of the `known` pixels of `image`."""
    shape, weights = make_kernel(size).shape, known.astype(np.float32)
    fraction = np.maximum(cv2.blur(weights, shape), 1e-4)
    if image.ndim == 3:
        weights, fraction = weights[..., None], fraction[..., None]
    return cv2.blur(image * weights, shape) / fraction


def _estimate_background(pixels: np.ndarray, segments: Sequence[TextSegment], em: float) -> np.ndarray:
    """Remove light strokes from dark bands by opening, and then dark strokes by closing."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    light = [_is_light(grey, segment) for segment in segments]
    stroke = make_kernel(_MAX_STROKE * em)
    noise_level = float(np.median(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, stroke)[::4, ::4]))
    # JPEG overshoot beside strokes must not be taken for the background.
    near, far = cv2.medianBlur(pixels, 5), blur_median(pixels, 3 * em)
    # NumPy's stubs infer the object dtype for OpenCV's arrays, so these results are annotated.
    lighter: np.ndarray = np.maximum(near, far)
    clipped: np.ndarray = np.minimum(pixels, cv2.convertScaleAbs(lighter, beta=noise_level + 2))
    if (bands := _find_dark_bands(grey, segments, light, em)).any():
        darker: np.ndarray = np.minimum(near, far)
        troughs: np.ndarray = np.maximum(pixels, cv2.subtract(darker, np.full_like(near, noise_level + 2)))
        # Opening follows the noise troughs and closing the peaks, so the opened image is offset to match.
        lifted = cv2.convertScaleAbs(cv2.morphologyEx(troughs, cv2.MORPH_OPEN, stroke), beta=2 * noise_level)
        clipped[bands] = lifted[bands]
    background = cv2.morphologyEx(clipped, cv2.MORPH_CLOSE, stroke)
    for segment, is_light in zip(segments, light, strict=True):
        height = measure_quad(segment.quad)[1]
        window = to_window(get_bounds(segment.quad).grown(round(height / 2)), grey.shape)
        # A title has thicker strokes than the body text, and a blurred bold kanji is one solid area.
        kernel_size = max(min(0.85 * height, 1.5 * em), 0.42 * height)
        if grey[window].size and kernel_size > _MAX_STROKE * em:
            operation = cv2.MORPH_OPEN if is_light else cv2.MORPH_CLOSE
            corners = np.reshape(segment.quad, (4, 2)) - (window[1].start, window[0].start)
            mask = dilate_mask(fill_quads([corners], grey[window].shape), height / 10 if height > 2.2 * em else 0)
            background[window][mask] = cv2.morphologyEx(background[window], operation, make_kernel(kernel_size))[mask]
    return background


def _is_light(grey: np.ndarray, segment: TextSegment) -> bool:
    """Return whether `segment` is light text: the darker tone dominates both its box and the box's border."""
    patch = RotatedRect.from_quad(segment.quad).crop_image(grey)
    middle = patch[len(patch) // 4 : len(patch) - len(patch) // 4]
    low, high = np.percentile(middle, [3, 97])
    border = np.concatenate((patch[:2].ravel(), patch[-2:].ravel()))
    tone = (np.median(patch) + np.median(border)) / 2
    return bool(high - low > 2 * _MIN_CONTRAST and tone < low + 0.4 * (high - low))


def _find_dark_bands(grey: np.ndarray, segments: Sequence[TextSegment], light: list[bool], em: float) -> np.ndarray:
    """Return a mask of the areas where strokes are lighter than their background."""
    tone, stroke = blur_median(grey, 1.6 * em), make_kernel(_MAX_STROKE * em)
    darkest, lightest = (cv2.morphologyEx(grey, operation, stroke) for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE))
    dark = tone < cv2.convertScaleAbs(cv2.dilate(tone, make_kernel(10 * em)), alpha=_DARK_BACKGROUND)
    threshold: np.ndarray = cv2.convertScaleAbs(cv2.subtract(tone, darkest), alpha=2, beta=2 * _MIN_CONTRAST)
    dark &= cv2.subtract(lightest, tone) > threshold
    quads, is_light = np.reshape([segment.quad for segment in segments], (-1, 8)), np.array(light, bool)
    light_text, dark_text = fill_quads(quads[is_light], grey.shape), fill_quads(quads[~is_light], grey.shape)
    zone = dilate_mask(dark & ~dilate_mask(dark_text, 0.3 * em) | light_text, 0.3 * em) & ~(dark_text & ~light_text)
    if not zone.any():
        return zone
    # A narrow gap beside a band resembles a light stroke, but is connected to the paper.
    lift = cv2.subtract(grey, darkest)
    gaps = label_components(lift > cv2.convertScaleAbs(cv2.dilate(lift, stroke), alpha=0.4, beta=_MIN_CONTRAST))
    openings = cv2.subtract(cv2.dilate(darkest, make_kernel(3)), darkest) > cv2.convertScaleAbs(lift, alpha=0.5)
    leaking = (gaps.count_overlap(openings) > 0) & (gaps.count_overlap(light_text) < 0.7 * gaps.areas)
    return zone & ~dilate_mask(gaps.to_mask(leaking), 2)
