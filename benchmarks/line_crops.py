"""Prepares line crops for third-party OCR engines: scaling, padding and erasing characters."""

import cv2
import numpy as np

from kumihan.engine.labels import Block, Line
from kumihan.generators.datasets.crops import LineCrop, crop_line

EM = 36  # pixels; the size to which a line's largest character is scaled
PADDING = 0.2  # of the line's thickness


def extract_line(page: np.ndarray, block: Block, line: Line) -> LineCrop:
    boxes = crop_line(page, block, line).char_boxes
    return crop_line(page, block, line, PADDING, scale=EM / (boxes[:, 2:] - boxes[:, :2]).max())


def pad_with_background(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Pad `image` with its own background colour."""
    return cv2.copyMakeBorder(
        image, rows, rows, columns, columns, cv2.BORDER_CONSTANT, value=_estimate_background(image)
    )


def erase_characters(crop: LineCrop, chars: str) -> LineCrop:
    """Return `crop` with the background colour painted over every occurrence of `chars`."""
    image, background = crop.image.copy(), _estimate_background(crop.image)
    for char, box in zip(crop.chars, crop.char_boxes, strict=True):
        if char in chars:
            left, top, right, bottom = np.rint(box).astype(int).tolist()
            cv2.rectangle(image, (left - 2, top - 2), (right + 1, bottom + 1), background, cv2.FILLED)  # scaling blurs
    return crop._replace(image=image)


def _estimate_background(image: np.ndarray) -> list[float]:
    return np.median(image[[0, -1]], axis=(0, 1)).tolist()
