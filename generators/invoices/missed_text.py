"""Recognition of short text that the line detector missed, typically a single 1 in a table."""

import cv2
import numpy as np

from ..ocr.recogniser import TextLine, recognise_line
from ..quads import measure_quad
from .values.numbers import parse_number

_MIN_CONFIDENCE = 0.85
_MIN_COLUMN_CONFIDENCE = 0.5
_MAX_COLUMN_GAP = 4  # line heights
_MAX_CANDIDATES = 60
_MIN_CONTRAST = 50
_WORKING_HEIGHT = 28  # line height in the scaled image that is searched


def read_missed_text(pixels: np.ndarray, lines: list[TextLine]) -> list[TextLine]:
    line_height = float(np.median([measure_quad(line.quad)[1] for line in lines]))
    scale = _WORKING_HEIGHT / max(line_height, _WORKING_HEIGHT / 2)
    grey = cv2.resize(pixels.max(axis=2), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    line_height *= scale
    ink = (cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)) > _MIN_CONTRAST).astype(np.uint8)
    all_ink = ink.copy()
    for shape in (1, int(2 * line_height)), (int(1.3 * line_height), 1):
        ink[cv2.dilate(cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8)), np.ones((3, 3))) > 0] = 0
    known = np.zeros_like(ink)
    for line in lines:
        cv2.fillConvexPoly(known, (np.reshape(line.quad, (4, 2)) * scale).round().astype(np.int32), 1)
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, int(line_height / 3) | 1), np.uint8))
    quads = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(words)[2][1:].tolist():
        is_text_size = 0.35 * line_height < height < 1.2 * line_height and 1 < width < 8 * line_height
        if not is_text_size or known[y : y + height, x : x + width].mean() >= 0.2:
            continue
        if width < height / 3 and all_ink[max(y - 4, 0) : y + height + 4, x : x + width].any(axis=1).all():
            continue  # a fragment of a skewed rule, not a 1
        pad = height / 4
        left, top, right, bottom = (round(v / scale, 1) for v in (x - pad, y - pad, x + width + pad, y + height + pad))
        quads.append((left, top, right, top, right, bottom, left, bottom))
    candidates = (recognise_line(pixels, quad) for quad in quads[:_MAX_CANDIDATES])
    numbers = [line for line in lines if parse_number(line.text)]
    candidates = (line for line in candidates if any(map(str.isalnum, line.text)))
    return [line for line in candidates if line.confidence > _get_min_confidence(line, numbers)]


def _get_min_confidence(line: TextLine, numbers: list[TextLine]) -> float:
    """Lower the threshold if one of `numbers` is above or below `line`, which is then probably a number too."""
    x, y = np.reshape(line.quad, (4, 2)).mean(axis=0)
    for number in numbers:
        (left, top, right, _), height = number.quad[:4], measure_quad(number.quad)[1]
        if left + height / 5 < x < right - height / 5 and abs(y - top) < _MAX_COLUMN_GAP * height:
            return _MIN_COLUMN_CONFIDENCE
    return _MIN_CONFIDENCE
