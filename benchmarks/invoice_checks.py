"""Checks of an invoice variant. They use only pixels and OCR, and share no code with the erasure."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from kumihan.generators.invoices.source_page import TextSegment
from kumihan.generators.quads import measure_quad

PRIVATE_FIELDS = {
    "issuer", "recipient", "organisation", "person", "postal_code", "address", "phone", "email", "url", "bank",
    "account_number", "account_holder", "registration_number", "document_number", "identifier", "total",
}  # fmt: skip
MIN_VALUE_LENGTH = 3  # characters; shorter values occur by chance
RULE_LENGTH = 4  # line heights
RULE_CONTRAST = 30

_DASHES = re.compile(r"[‐-―−ー─]")


def normalise_text(text: str) -> str:
    """Remove differences of width, case, spacing and dash that OCR cannot distinguish."""
    return _DASHES.sub("-", "".join(unicodedata.normalize("NFKC", text).casefold().split()))


def select_private_values(fields: Iterable[tuple[str | None, str]]) -> set[str]:
    values = {normalise_text(text).strip("¥$€£円-") for name, text in fields if name in PRIVATE_FIELDS}
    return {value for value in values if sum(map(str.isalnum, value)) >= MIN_VALUE_LENGTH}


def find_values(values: Iterable[str], lines: Sequence[TextSegment]) -> set[str]:
    """Return the `values` that occur in `lines`. A number does not match inside a longer number."""
    text = "\n".join(normalise_text(line.text) for line in lines)

    def build_pattern(value: str) -> str:
        return r"(?<!\d)(?<!\d[,.])" * value[0].isdigit() + re.escape(value) + r"(?![,.]?\d)" * value[-1].isdigit()

    return {value for value in values if re.search(build_pattern(value), text)}


def is_read_back(text: str, quad: Sequence[float], lines: Sequence[TextSegment]) -> bool:
    """Return whether OCR read every character of `text`, in order, at `quad`."""
    corners = _get_corners(quad)
    intersecting = [line for line in lines if cv2.intersectConvexConvex(corners, _get_corners(line.quad))[0] > 0]
    height = measure_quad(tuple(quad))[1]
    same_line = [
        line
        for line in intersecting
        if cv2.intersectConvexConvex(corners, _get_corners(line.quad))[0] > 0.1 * height**2
    ]
    return normalise_text(text) in "".join(
        normalise_text(line.text) for line in sorted(same_line, key=lambda line: line.quad[0])
    )


def find_rule_pixels(pixels: np.ndarray, lines: Sequence[TextSegment], marks: Iterable[Sequence[float]]) -> np.ndarray:
    """Return the contrast of pixels on thin, dark, straight lines of four line heights or more, outside `marks`."""
    height = float(np.median([measure_quad(line.quad)[1] for line in lines]))
    longest = sorted((line.quad for line in lines), key=lambda quad: measure_quad(quad)[0])[-15:]
    slope = np.median([(quad[3] - quad[1]) / max(quad[2] - quad[0], 1) for quad in longest])
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    contrast = cv2.subtract(cv2.medianBlur(grey, 9), grey)
    ink, rules, radius = (contrast > RULE_CONTRAST).view(np.uint8), np.zeros_like(grey), round(RULE_LENGTH * height / 2)
    for rise in {round((slope + delta) * radius) for delta in np.linspace(-0.015, 0.015, 7)}:
        run = np.zeros((2 * abs(rise) + 1, 2 * radius + 1), np.uint8)
        columns = np.arange(-radius, radius + 1)
        run[np.round(columns * rise / radius).astype(int) + abs(rise), columns + radius] = 1
        for shape in (run, np.rot90(run).copy()):
            rules |= cv2.morphologyEx(ink, cv2.MORPH_OPEN, shape)
    for quad in marks:
        corners = _get_corners(quad).round().astype(np.int32)
        cv2.polylines(cv2.fillConvexPoly(rules, corners, (0,)), [corners], True, (0,), 7)
    return contrast * rules


def count_damaged_pixels(rules: np.ndarray, before: np.ndarray, after: np.ndarray) -> int:
    """Return the number of rule pixels that lost half their contrast."""
    old, new = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (before, after))
    return int(np.count_nonzero((rules > 0) & (cv2.subtract(new, old) > rules // 2)))


def _get_corners(quad: Sequence[float]) -> np.ndarray:
    return np.array(quad, np.float32).reshape(4, 2)
