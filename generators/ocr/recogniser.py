"""Line detection and recognition with the two models that ship in RapidOCR's wheel."""

import math
import os
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..quads import measure_quad

_DETECTION_AREA = 2_400_000  # pixels; the detector's input is scaled to this area
_MAX_DETECTION_SIDE = 4000
_HEIGHT = 48  # of the recogniser's input
_STRIDE = 8  # input columns for each output step
_MIN_WIDTH = 320  # as in training; with less padding the recogniser drops the digit of ¥6
_VERTICAL_ASPECT = 1.5  # a box this much taller than wide may be a vertical line
_MIN_SPACE_GAP = 0.8  # line heights; a wider gap is a space, even if none was recognised


class CharSpan(NamedTuple):
    """A code point and the extent of its ink, from 0 to 1 along a quad."""

    text: str
    start: float
    end: float
    after_space: bool = False


class TextLine(NamedTuple):
    text: str
    quad: tuple[float, ...]
    cuts: tuple[float, ...]  # boundaries of the code points, from 0 to 1 along the quad
    confidence: float


@cache
def load_engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime loads
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params={"Global.log_level": "critical", "Det.limit_side_len": 32, **threads})


@cache
def _load_detector() -> Any:
    """RapidOCR loads each model on first use, so a blank image is run through it."""
    load_engine()(np.zeros((32, 32, 3), np.uint8), use_cls=False, use_rec=False)
    return load_engine().text_det


@cache
def _load_recogniser() -> Any:
    load_engine().recognize_txt([np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8)])
    return load_engine().text_rec


def recognise_page(pixels: np.ndarray) -> list[TextLine]:
    """Return the lines of an upright RGB image, in no fixed order."""
    return recognise_quads(pixels, detect_lines(pixels))


def detect_lines(pixels: np.ndarray) -> list[tuple[float, ...]]:
    height, width = pixels.shape[:2]
    scale = min(math.sqrt(_DETECTION_AREA / (width * height)), _MAX_DETECTION_SIDE / max(width, height), 3)
    size = np.maximum(np.round(np.array([width, height]) * scale / 32), 1).astype(int) * 32
    scaled = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    boxes = _load_detector()(cv2.cvtColor(scaled, cv2.COLOR_RGB2BGR)).boxes
    return [] if boxes is None else [tuple((box * [width, height] / size).round(1).ravel().tolist()) for box in boxes]


def recognise_quads(pixels: np.ndarray, quads: list[tuple[float, ...]]) -> list[TextLine]:
    lines = []
    for quad in quads:
        line, (length, height) = recognise_line(pixels, quad), measure_quad(quad)
        if height > _VERTICAL_ASPECT * length:
            vertical = recognise_line(pixels, rotate_quad(quad, 1))
            if len(vertical.text) > 1 and score_reading([vertical]) > score_reading([line]):
                line = vertical
        lines.append(line)
    return [line for line in lines if line.text]


def rotate_quad(quad: tuple[float, ...], quarter_turns: int) -> tuple[float, ...]:
    """Reorder the corners of `quad` for text that is rotated clockwise by `quarter_turns`."""
    return quad[2 * quarter_turns :] + quad[: 2 * quarter_turns]


def score_reading(lines: Iterable[TextLine]) -> float:
    """Return the text length weighted by confidence, which is lower for an upside-down or garbled reading."""
    return sum(len(line.text) * line.confidence**4 for line in lines)


def recognise_line(pixels: np.ndarray, quad: tuple[float, ...]) -> TextLine:
    """Return the text inside `quad`, which is empty if none is recognised."""
    crop, model = _rectify_line(pixels, quad), _load_recogniser()
    width = crop.shape[1]
    batch = np.zeros((1, 3, _HEIGHT, max(width + _STRIDE, _MIN_WIDTH)), np.float32)
    batch[0, :, :, :width] = crop.transpose(2, 0, 1)[::-1] / 127.5 - 1
    (scores,) = model.session(batch)
    codes, probabilities = scores.argmax(axis=1), scores.max(axis=1)
    for step in np.flatnonzero(_get_chinese_mask()[codes]):  # 请 for 請: the next candidate is nearly always right
        codes[step] = np.where(_get_chinese_mask(), 0, scores[step])[1:].argmax() + 1
    steps = np.flatnonzero((codes != 0) & (np.diff(codes, prepend=0) != 0))
    chars = [model.postprocess_op.character[code] for code in codes[steps]]
    visible = [index for index, char in enumerate(chars) if not char.isspace()]
    if not visible:
        return TextLine("", quad, (0,), 0)
    edges = _find_char_edges(crop, np.minimum((steps[visible] + 0.5) * _STRIDE, width - 1)) / width
    spans = [
        CharSpan(chars[index], start, end, index > 0 and chars[index - 1].isspace())
        for index, (start, end) in zip(visible, edges.tolist(), strict=True)
    ]
    return build_line(spans, quad, float(probabilities[steps[visible]].mean()))


@cache
def _get_chinese_mask() -> np.ndarray:
    """Return a mask over the recogniser's vocabulary of the ideographs that Japanese does not use."""
    chars = _load_recogniser().postprocess_op.character
    return np.array([char >= "\u3400" and char.isalpha() and not char.encode("cp932", "ignore") for char in chars])


def build_line(spans: list[CharSpan], quad: tuple[float, ...], confidence: float) -> TextLine:
    """Join `spans` into a line. Cuts bisect the gaps between them, and a space takes most of its gap."""
    length, height = measure_quad(quad)
    em = height / max(length, 1)
    text, cuts = spans[0].text, [0.0]
    for previous, span in pairwise(spans):
        gap = span.start - previous.end
        has_side_bearing = previous.text in "、。）：" or span.text in "（："
        if span.after_space or gap > _MIN_SPACE_GAP * em * (2 if has_side_bearing else 1):
            margin = min(gap / 3, em / 6)
            text += " "
            cuts += [previous.end + margin, span.start - margin]
        else:
            cuts.append(previous.end + gap / 2)
        text += span.text
    ordered = np.maximum.accumulate(np.clip([*cuts, 1], 0, 1))
    return TextLine(text, quad, tuple(ordered.round(4).tolist()), round(confidence, 3))


def _rectify_line(pixels: np.ndarray, quad: tuple[float, ...]) -> np.ndarray:
    length, height = (max(round(side), 2) for side in measure_quad(quad))
    target = np.array([[0, 0], [length, 0], [length, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(np.array(quad, np.float32).reshape(4, 2), target)
    crop = cv2.warpPerspective(pixels, matrix, (length, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    size = (min(max(round(length * _HEIGHT / height), _STRIDE), 100 * _HEIGHT), _HEIGHT)
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA if height > _HEIGHT else cv2.INTER_CUBIC)


def _find_char_edges(crop: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the start and end column of each character, from the blank columns between the approximate `centres`."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    contrast = np.abs(grey - np.median(grey)).astype(np.uint8)
    ink = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[1][_HEIGHT // 8 : -_HEIGHT // 8]
    profile = ink[(ink.mean(axis=1) < 0.9) | (len(centres) < 3)].sum(axis=0)  # excludes an underline
    gaps = np.flatnonzero(np.diff(profile == 0, prepend=False, append=False)).reshape(-1, 2)
    edges = [max(centres[0] - _HEIGHT / 3, 0)]
    for left, right in pairwise(centres):
        middle, runs = (left + right) / 2, gaps[(gaps[:, 1] > left) & (gaps[:, 0] < right)]
        runs = runs[(runs[:, 0] > edges[-1]) & (runs[:, 1] < len(profile))]
        if len(runs):
            edges += runs[np.argmax(np.diff(runs)[:, 0] - np.abs(runs.mean(axis=1) - middle) / 2)].tolist()
        else:
            columns = np.arange(int(left), int(right) + 1)
            edges += [columns[np.argmin(profile[columns] + np.abs(columns - middle))] + 0.5] * 2
    return np.reshape([*edges, min(centres[-1] + _HEIGHT / 3, len(profile))], (-1, 2))
