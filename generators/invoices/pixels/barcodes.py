"""Detection and rendering of QR codes and barcodes, including codes that cannot be decoded."""

import re
from typing import Any

import cv2
import numpy as np
import zxingcpp

from ..source_page import Mark
from ..values.character_width import to_half_width
from .masks import close_mask, label_components, open_mask
from .rectification import RotatedRect, get_angle

zxing: Any = zxingcpp  # its type stubs are incomplete

_MIN_BARS = 14
_MAX_CAPTION_LENGTH = 48  # characters


def read_codes(pixels: np.ndarray, damaged: bool = False) -> list[Mark]:
    """Return the decodable codes and, if `damaged` is true, also QR codes that are only located."""
    marks, grey = [], cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    for code in zxing.read_barcodes(grey, return_errors=damaged):
        position, is_linear = code.position, code.format in zxing.barcode_formats_list(zxing.BarcodeFormat.AllLinear)
        corners = (position.top_left, position.top_right, position.bottom_right, position.bottom_left)
        quad = [value for corner in corners for value in (corner.x, corner.y)]
        rect = RotatedRect.from_points(quad, (get_angle(quad) + 45) % 90 - 45, 1)
        if code.valid or (code.format == zxing.BarcodeFormat.QRCode and is_chequered(rect.crop_image(grey))):
            marks.append(Mark("barcode" if is_linear else "qr", rect.quad))
    return marks


def is_chequered(grey: np.ndarray) -> bool:
    """Return whether every part of `grey` is about half dark, with many transitions."""
    if min(grey.shape) < 21:
        return False
    dark = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    fractions = cv2.resize(dark.astype(np.float32), (3, 3), interpolation=cv2.INTER_AREA)
    changes = min(np.count_nonzero(np.diff(view)) / len(view) for view in (dark, dark.T))
    return bool(fractions.min() > 0.35 and fractions.max() < 0.75 and changes > 9)


def find_barcodes(ink: np.ndarray, contrast: np.ndarray, em: float, angle: float) -> list[Mark]:
    """Find barcodes by texture: many adjacent bars, each uniform along its length."""
    height, width = ink.shape
    marks = []
    for view_angle in (angle, angle + 90):
        view = RotatedRect.from_points([0, 0, width, 0, width, height, 0, height], view_angle)
        view_contrast = view.crop_image(contrast, 0)
        bars = open_mask(view.crop_image(ink), 1, 1.2 * em)
        for box, window, _ in label_components(open_mask(close_mask(bars, 0.9 * em, 1), 3 * em, em)).iter_masks():
            patch = view_contrast[window].astype(np.float32)
            middle = patch[len(patch) // 5 : -len(patch) // 5]
            profile = middle.mean(axis=0)
            crossings = np.count_nonzero(np.diff(profile > profile.mean()))
            if crossings >= 2 * _MIN_BARS and profile.var() > 0.6 * middle.var():
                marks.append(Mark("barcode", view.get_subrect(box).quad))
    return marks


def render_code(kind: str, rect: RotatedRect, module: float, caption: str, rng: np.random.Generator) -> np.ndarray:
    """Return the coverage of a valid code. A barcode encodes `caption`; otherwise modules are about `module` px."""
    width, height = rect.width, rect.height
    if kind == "qr":
        extra_digits = int(np.interp(min(width, height) / module, (25, 33, 45, 57), (0, 30, 90, 170)))
        content = "https://example.com/" + "".join(map(str, rng.integers(10, size=6 + extra_digits)))
    elif not (content := re.sub("[^-0-9A-Za-z]", "", to_half_width(caption))[:_MAX_CAPTION_LENGTH]):
        pairs = int(np.clip((width / module - 35) / 11, 2, 22))  # Code 128 takes 11 modules for two digits
        content = "".join(map(str, rng.integers(10, size=2 * pairs)))
    code = zxing.create_barcode(content, zxing.BarcodeFormat.QRCode if kind == "qr" else zxing.BarcodeFormat.Code128)
    modules = 255 - np.array(zxing.write_barcode_to_image(code, add_quiet_zones=False))
    return cv2.resize(modules.repeat(8, axis=0).repeat(8, axis=1), (width, height), interpolation=cv2.INTER_AREA)
