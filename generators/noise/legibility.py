"""Detect characters that noise made illegible, by comparing the pixels in their quads before and after."""

import numpy as np

from .compositing import to_grey
from .sampling import compute_frames, sample_frames
from .stage import DegradedPage, Floats, Pixels

_SIDE = 8  # samples along each side of a character
_PADDING = 1.5  # pixels of background around a quad, since a solid stroke such as ー fills its quad

_MIN_CONTRAST = 10.0  # standard deviation of the remaining ink, in grey levels
_MIN_CONTRAST_FRACTION = 0.4  # of the original contrast, for ink that was already faint


def count_illegible_characters(clean: DegradedPage, degraded: DegradedPage, min_correlation: float = 0.5) -> int:
    """Count non-blank characters that are too faint, or correlate with the clean image below `min_correlation`."""
    before, after = to_grey(clean.image), to_grey(degraded.image)
    old_quads, new_quads = clean.char_quads, degraded.char_quads
    sizes = np.hypot(old_quads[:, [2, 6]] - old_quads[:, :1], old_quads[:, [3, 7]] - old_quads[:, 1:2])
    # Padding must not cross the page edge, or the background would count as damage.
    edge_distance = np.minimum(old_quads[:, :2], before.shape[::-1] - old_quads[:, 4:6]) - 1
    padding = np.clip(edge_distance, -0.2 * sizes, _PADDING) / np.maximum(sizes, 0.5)
    old, new = _sample_patches(before, old_quads, padding), _sample_patches(after, new_quads, padding)

    # The padding of a space may include a neighbour's ink, but its centre matches the paper level of its corners.
    squares = old.reshape(-1, _SIDE, _SIDE)
    corners = np.sort(squares[:, :: _SIDE - 1, :: _SIDE - 1].reshape(-1, 4))
    middle = squares[:, 1:-1, 1:-1].reshape(len(old), (_SIDE - 2) ** 2)
    paper = (corners[:, 1] + corners[:, 2]) / 2
    inked = np.abs(middle - paper[:, None]).mean(axis=1) > 3

    old, new = old - old.mean(axis=1, keepdims=True), new - new.mean(axis=1, keepdims=True)
    old_contrast, new_contrast = np.sqrt(_average_products(old, old)), np.sqrt(_average_products(new, new))
    residual_contrast = np.abs(_average_products(old, new)) / np.maximum(old_contrast, 1e-3)  # inverted text is legible
    faint = residual_contrast < np.minimum(_MIN_CONTRAST, _MIN_CONTRAST_FRACTION * old_contrast)
    changed = residual_contrast < min_correlation * new_contrast
    return int(np.count_nonzero(inked & (faint | changed)))


def _sample_patches(grey: Pixels, quads: Floats, padding: Floats) -> Floats:
    """Return a row of grey levels per quad, expanded by `padding`, a fraction of its width and height."""
    frames = compute_frames(quads.reshape(-1, 4, 2))
    frames[:, 1:] *= 1 + 2 * padding[..., None]
    return sample_frames(grey, frames, _SIDE).astype(np.float32)


def _average_products(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b) / a.shape[1]
