"""A check for original ink that survived erasure, which is independent of the erasure's own masks."""

import cv2
import numpy as np

from .masks import dilate_mask, make_kernel, max_channel
from .rectification import RotatedRect

_MIN_CONTRAST = 16  # grey levels
_MAX_RESIDUE = 0.06  # median fraction of the original contrast
_RESIDUE_THRESHOLD = 0.5  # fraction of the original contrast above which a pixel is residue
_MAX_RESIDUE_AREA = 0.012  # squared region heights within any one window: about a full stop
_MAX_IGNORED = 0.75


def has_residue(before: np.ndarray, after: np.ndarray, region: RotatedRect, ignored: np.ndarray, is_text: bool) -> bool:
    """Return whether `region` of `after` retains all or part of its strokes in `before`, outside `ignored`."""
    old, new = (_subtract_median(region.crop_image(image), region.height) for image in (before, after))
    strength = max_channel(np.abs(old))
    strokes = strength > max(_MIN_CONTRAST, 0.4 * np.percentile(strength, 98))
    checked = strokes & ~dilate_mask(region.crop_image(ignored), 1)
    middle = slice(region.height // 3, region.height - region.height // 3)
    if is_text and checked[middle].sum() < (1 - _MAX_IGNORED) * strokes[middle].sum():
        return True  # the text was misclassified as rules or as kept text
    if not checked.any():
        return False
    fraction = (old * new).sum(axis=2) / np.maximum((old * old).sum(axis=2), 1)
    residue = (checked & (fraction > _RESIDUE_THRESHOLD)).astype(np.float32)
    area = cv2.boxFilter(residue, -1, make_kernel(region.height).shape, normalize=False).max()
    return bool(np.median(fraction[checked]) > _MAX_RESIDUE or area > max(_MAX_RESIDUE_AREA * region.height**2, 4))


def _subtract_median(patch: np.ndarray, height: int) -> np.ndarray:
    """Subtract from each horizontal section of `patch` its median colour."""
    parts = np.array_split(patch.astype(np.float32), max(patch.shape[1] // (3 * height), 1), axis=1)
    return np.hstack([part - np.median(part, axis=(0, 1)) for part in parts])
