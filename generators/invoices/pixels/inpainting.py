"""Stroke removal: inpaints the background, synthesises its noise and repairs the rules that strokes crossed."""

import math
from operator import itemgetter

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from .layers import Layers, blur_masked
from .masks import Mask, dilate_mask, label_components, make_kernel, max_channel, open_mask
from .rectification import to_window
from .rules import Rules

_TOLERANCE = 8  # grey levels within one background, plus a term for noise
_FLAT_TOLERANCE = 3
_CLEAN_HALO = 2  # pixels, on a digitally rendered page
_MAX_BACKGROUNDS = 6  # per connected hole
_SMOOTHING_SIZES = (31, 31, 15, 15, 7, 7)
_NOISE_ATTEMPTS = 40
_ANGLE_OFFSETS = (0, 0.5, -0.5, 1, -1, 2, -2, 3, -3)  # degrees; in a photograph each rule has its own angle
_MIN_DAMAGE = 14  # grey levels by which a rule pixel must differ to be repaired


def measure_halo(layers: Layers) -> int:
    """Return the radius in pixels of the blur and JPEG ringing around strokes."""
    near, far = (dilate_mask(layers.ink, radius) for radius in (1, 3))
    ring = max_channel(cv2.absdiff(layers.pixels, layers.background))[far & ~near]
    return max(round(0.2 * layers.em), 6) if len(ring) and ring.mean() > 0.5 else _CLEAN_HALO


def erase_strokes(layers: Layers, strokes: Mask, protected: Mask, rules: Rules) -> tuple[np.ndarray, Mask]:
    """Return the page without `strokes`, and a mask of the edited pixels, which excludes `protected`."""
    radius, rule_mask = measure_halo(layers), dilate_mask(rules.mask, 1)
    holes = dilate_mask(strokes, radius) & ~protected & ~rule_mask & ~(layers.find_edges() & ~dilate_mask(strokes, 1))
    unknown = holes | dilate_mask(layers.ink | rule_mask, min(radius, 4))
    guide = layers.background if radius == _CLEAN_HALO else _flatten_lighting(layers)
    pixels, rng = layers.pixels.copy(), np.random.default_rng(0)
    components = label_components(dilate_mask(holes, 0.5 * layers.em, 0))
    for label in range(1, len(components.areas)):
        context = to_window(components.get_box(label).grown(round(layers.em) + radius), holes.shape)
        local_holes = holes[context] & (components.labels[context] == label)
        tolerance = _FLAT_TOLERANCE if radius == _CLEAN_HALO else _TOLERANCE + 0.6 * layers.noise[context].mean()
        _fill_holes(pixels[context], guide[context], local_holes, unknown[context], float(tolerance), rng)
    crossed = dilate_mask(strokes & ~rule_mask & (layers.contrast > 3 * _MIN_DAMAGE), 0.2 * layers.em + 2) & ~protected
    for mask, other, angle_offset in ((rules.horizontal, rules.vertical, 0), (rules.vertical, rules.horizontal, 90)):
        rule = dilate_mask(mask, 1) & ~open_mask(other, *((1, 9) if angle_offset == 0 else (9, 1)))
        for _, window, component in label_components(crossed & rule).iter_masks():
            positions = np.argwhere(component) + np.array((window[0].start, window[1].start))
            holes[_repair_rule(pixels, layers, positions, rule, crossed, rules.angle + angle_offset)] = True
    return pixels, holes


def _flatten_lighting(layers: Layers) -> np.ndarray:
    """Return the background without scanner shading, which would be mistaken for a series of fills."""
    grey = cv2.cvtColor(layers.background, cv2.COLOR_RGB2GRAY)
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, make_kernel(8 * layers.em))
    light = cv2.blur(paper, make_kernel(2 * layers.em).shape)
    return cv2.divide(layers.background, cv2.merge([np.maximum(light, 40)] * 3), scale=230)


def _fill_holes(
    pixels: np.ndarray, guide: np.ndarray, holes: Mask, unknown: Mask, tolerance: float, rng: Generator
) -> None:
    """Fill `holes` in place, each background colour from its own pixels, so that paper never bleeds into a fill."""
    unfilled = holes.copy()
    for _ in range(_MAX_BACKGROUNDS):
        tones = guide[holes]
        if not len(tones):
            break
        tone = tones[np.argsort(tones.sum(axis=1), kind="stable")[len(tones) // 2]]
        same = max_channel(cv2.absdiff(guide, np.full_like(guide, tone))) <= tolerance
        pending, known, holes = holes & same, same & ~unknown, holes & ~same
        samples = pixels[known]
        if len(samples) >= 8 + pending.sum() / 10:
            median = np.median(samples[::8], axis=0)
            flat = (samples == median).all(axis=1).mean() > 0.8  # digitally rendered
            pixels[pending] = median if flat else _inpaint_holes(pixels, pending, known, rng)
            unfilled &= ~pending
    if unfilled.any():  # no similar known pixel: the blurred edge of a fill, or the centre of a solid area
        pixels[unfilled] = 0
        pixels[:] = cv2.inpaint(pixels, unfilled.view(np.uint8), 3, cv2.INPAINT_NS)


def _inpaint_holes(pixels: np.ndarray, holes: Mask, known: Mask, rng: Generator) -> np.ndarray:
    """Return values for `holes`. Telea's method smears noise, so it runs on a denoised half-size copy."""
    smooth = blur_masked(pixels, known, 9)
    reliable = cv2.blur(known.astype(np.float32), (9, 9)) > 0.15
    small, gaps = smooth[::2, ::2].round().astype(np.uint8), np.ascontiguousarray(~reliable[::2, ::2])
    small[gaps] = np.median(pixels[known], axis=0)
    small = cv2.inpaint(small, gaps.view(np.uint8), 3, cv2.INPAINT_TELEA).astype(np.float32)
    for side in _SMOOTHING_SIZES:  # removes the seam where the two sides of a wide hole meet
        small[gaps] = cv2.blur(small, (side, side))[gaps]
    small = cv2.blur(small, (5, 5))
    background = cv2.resize(small, pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return (background[holes] + _sample_noise(pixels - smooth, holes, known, rng)).round().clip(0, 255)


def _sample_noise(detail: np.ndarray, holes: Mask, known: Mask, rng: Generator) -> np.ndarray:
    """Return noise for `holes`, copied in patches from `known` pixels and clipped to suppress faint shapes."""
    positions, sources = np.argwhere(holes), np.argwhere(known)
    samples, pending = sources[rng.integers(len(sources), size=len(positions))], np.arange(len(positions))
    for _ in range(_NOISE_ATTEMPTS):
        if not len(pending):
            break
        moved = (positions[pending] + rng.choice(sources) - positions[rng.choice(pending)]) % holes.shape
        clean = known[moved[:, 0], moved[:, 1]]
        samples[pending[clean]], pending = moved[clean], pending[~clean]
    limit = np.percentile(np.abs(detail[known]), 97)
    return detail[samples[:, 0], samples[:, 1]].clip(-limit, limit)


def _repair_rule(
    pixels: np.ndarray, layers: Layers, positions: np.ndarray, rule: Mask, crossed: Mask, angle: float
) -> tuple[np.ndarray, np.ndarray]:
    """Replace damaged rule pixels with samples from further along the rule, and return their coordinates."""
    steps = np.outer(np.geomspace(0.3, 12, 16) * layers.em, (1, -1)).ravel()  # nearest first
    current, indexes = layers.contrast[*positions.T].astype(int), np.arange(len(positions))

    def sample_rule(angle_offset: float) -> tuple[float, np.ndarray, np.ndarray]:
        radians = math.radians(angle + angle_offset)
        points = positions.T[..., None] + np.outer((math.sin(radians), math.cos(radians)), steps)[:, None]
        points = points.clip(0, np.reshape(rule.shape, (2, 1, 1)) - 1)
        y, x = points.round().astype(int)
        points = points[:, indexes[:, None], np.argsort(2 * ~rule[y, x] + crossed[y, x], axis=1, kind="stable")[:, :5]]
        contrast = map_coordinates(layers.contrast, points, float, order=1)
        middle = np.argsort(contrast, axis=1, kind="stable")[:, 2]
        median = contrast[indexes, middle]
        return float(np.abs(current - median).mean()) + abs(angle_offset), points[:, indexes, middle], median

    _, points, expected = min(map(sample_rule, _ANGLE_OFFSETS), key=itemgetter(0))
    # Interpolation lightens the core of a skewed rule, which must not count as damage.
    margin = _MIN_DAMAGE + layers.noise[*positions.T].astype(int) + (0.25 * expected if angle % 90 else 0)
    rows, columns = positions.T
    copies = np.column_stack([map_coordinates(layers.pixels[..., channel], points, order=1) for channel in range(3)])
    recoloured = np.ptp(copies.astype(int) - pixels[rows, columns], axis=1) > 2 * margin  # blue ink on a black rule
    damaged = ((current > expected + margin) | recoloured & (current > 3 * margin)) & rule[*points.round().astype(int)]
    pixels[rows[damaged], columns[damaged]] = copies[damaged]
    return rows[damaged], columns[damaged]
