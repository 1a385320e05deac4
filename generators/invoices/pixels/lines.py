"""Grouping of segments into their original lines, and estimation of each line's angle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...quads import measure_quad
from ..source_page import TextSegment
from ..values.character_width import is_japanese
from .layers import Layers
from .rectification import RotatedRect, compute_weighted_median, get_angle

_MIN_ASPECT = 4  # a shorter line is too short to measure its angle
_ANGLE_OFFSETS = np.linspace(-2.5, 2.5, 101)  # degrees from OCR's angle
_MIN_SHARPNESS = 0.95  # fraction of the maximum


class Line(NamedTuple):
    segments: list[int]
    rect: RotatedRect  # bounds their quads
    vertical: bool  # top to bottom, with upright characters


def group_lines(segments: Sequence[TextSegment], layers: Layers) -> list[Line]:
    chains: list[list[int]] = []
    for index, segment in enumerate(segments):
        if chains and _is_continuation(segments[index - 1], segment):
            chains[-1].append(index)
        else:
            chains.append([index])
    ends = [(segments[chain[0]].quad, segments[chain[-1]].quad) for chain in chains]
    quads = [(*first[:2], *last[2:6], *first[6:]) for first, last in ends]
    lines = []
    for chain, angle in zip(chains, _estimate_angles(quads, layers), strict=True):
        vertical = 45 < angle < 135 and any(is_japanese(segments[index].text) for index in chain)
        points = np.array([segments[index].quad for index in chain])
        lines.append(Line(chain, RotatedRect.from_points(points, angle), vertical))
    return lines


def estimate_page_angle(lines: Sequence[Line]) -> float:
    rects = [line.rect for line in lines if abs(line.rect.angle) < 45]
    return compute_weighted_median([rect.angle for rect in rects], [rect.width for rect in rects]) if rects else 0


def _is_continuation(before: TextSegment, segment: TextSegment) -> bool:
    """Return whether `segment` follows `before` in the same OCR line, with at most a space between them."""
    rect = RotatedRect(before.quad[2], before.quad[3], get_angle(before.quad), 0, 0)
    (gap, top), (_, bottom) = rect.to_local([*segment.quad[:2], *segment.quad[6:]])
    height = measure_quad(before.quad)[1]
    return -1 < gap < height and abs(top) < 0.08 * height + 0.3 and abs(bottom - height) < 0.08 * height + 0.3


def _estimate_angles(quads: Sequence[tuple[float, ...]], layers: Layers) -> list[float]:
    """Refine OCR's approximate angles: measure the long lines, and give each line the angle of those near it."""
    ocr_angles = np.array([get_angle(quad) for quad in quads])
    aspects = np.array([length / max(height, 1) for length, height in map(measure_quad, quads)])
    long = np.flatnonzero((aspects > _MIN_ASPECT) & (np.abs(ocr_angles) < 45))
    if not len(long):
        return [angle if abs(angle) > 3 else 0 for angle in ocr_angles.tolist()]
    curves = np.array([_measure_sharpness(quads[index], layers) for index in long.tolist()])
    measured = ocr_angles[long] + _ANGLE_OFFSETS[curves.argmax(axis=1)]
    centres, weights = np.reshape(quads, (-1, 4, 2)).mean(axis=1), aspects[long] ** 2

    def score_angle(angle: float) -> float:
        pairs = zip(angle - ocr_angles[long], curves, strict=True)
        scores = [np.interp(offset, _ANGLE_OFFSETS, curve) for offset, curve in pairs]
        return float(np.average(scores, weights=weights))

    page_angle = max((compute_weighted_median(measured, weights) + _ANGLE_OFFSETS[40:61]).tolist(), key=score_angle)
    is_level = not ocr_angles[long].any()
    if abs(page_angle) < 1 and score_angle(0) > score_angle(page_angle) - (0.2 if is_level else 0.002):
        page_angle = 0  # most pages have no skew
    is_uniform = is_level or score_angle(page_angle) > _MIN_SHARPNESS  # true of a scan, but not of a photograph
    angles = []
    for centre, ocr_angle, aspect in zip(centres, ocr_angles.tolist(), aspects, strict=True):
        distances = np.hypot(*(centres[long] - centre).T) / layers.em
        angle = page_angle if is_uniform else compute_weighted_median(measured, weights / (distances + 2) ** 3)
        if abs(ocr_angle - angle) > 45:
            angle += 90 * round((ocr_angle - angle) / 90)
        angles.append(ocr_angle if aspect > 2 and abs(ocr_angle - angle) > 8 else angle)
    return angles


def _measure_sharpness(quad: tuple[float, ...], layers: Layers) -> np.ndarray:
    """Return the sharpness of the row profile at each of `_ANGLE_OFFSETS`, relative to the maximum."""
    rect = RotatedRect.from_quad(quad)
    patch = rect.crop_image(layers.contrast, 0).astype(np.float32)
    columns = np.array_split(np.arange(rect.width), min(12, rect.width))
    positions = np.array([part.mean() for part in columns]) - rect.width / 2
    spectra = np.fft.rfft([patch[:, part].sum(axis=1) for part in columns], 2 * rect.height)
    frequencies = np.fft.rfftfreq(2 * rect.height)
    shifts = np.tan(np.radians(_ANGLE_OFFSETS))[:, None, None] * positions[:, None] * frequencies
    rows = np.abs((spectra * np.exp(2j * math.pi * shifts)).sum(axis=1))
    sharpness = (rows**2 * frequencies).sum(axis=1) + 1e-6 * (3 - np.abs(_ANGLE_OFFSETS))
    return sharpness / sharpness.max()
