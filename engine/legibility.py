"""Detection of text that is labelled but cannot be read: it has the colour of its background, or covers other text."""

import numpy as np

from ..errors import KumihanError
from .colour import LUMA_WEIGHTS
from .page import Page

_MIN_VISIBLE_CONTRAST = 40  # in levels of luma


def check_legibility(page: Page) -> None:
    _check_contrast(page)
    _check_overlap(page)


def _check_overlap(page: Page) -> None:
    """Raise if two lines share over half of their thickness in both axes. A stamp's text may cover a line."""
    regions = page.regions
    lines = [index for block in regions.blocks if block.kind not in ("figure_text", "ruby") for index in block.lines]
    starts, ends = regions.line_quads[lines, :2], regions.line_quads[lines, 4:6]
    shared = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).min(axis=2, initial=page.width)
    thickness = (ends - starts).min(axis=1, initial=page.width)
    if pairs := np.argwhere(np.triu(2 * shared > np.minimum(thickness[:, None], thickness), 1)).tolist():
        bounds = [regions.line_bounds[lines[index] : lines[index] + 2] for index in pairs[0]]
        first, second = ("".join(regions.chars[start:stop])[:20] for start, stop in bounds)
        raise KumihanError(f"the text {first!r} overlaps {second!r}")


def _check_contrast(page: Page) -> None:
    """Raise if a character cannot be told from the fill under it. Text on a picture is not judged."""
    chars, ink = page.regions.chars, np.dot(page.ink, LUMA_WEIGHTS)
    boxes = page.boxes[: len(chars)]

    def find_covered(box: tuple[int, ...]) -> np.ndarray:
        return (boxes[:, :2] >= box[:2]).all(axis=1) & (boxes[:, 2:] <= box[2:]).all(axis=1)

    background, opacity = np.full(len(chars), np.dot(page.paper, LUMA_WEIGHTS)), np.zeros(len(chars))
    for box, paint in page.backgrounds:
        background[find_covered(box)] = np.dot(paint, LUMA_WEIGHTS) if isinstance(paint, tuple) else np.nan
    for box, fill_opacity in page.ink_fills:
        opacity = np.maximum(opacity, find_covered(box) * fill_opacity)
    text = np.dot([colour or page.ink for colour in page.colours], LUMA_WEIGHTS).take(page.slots[: len(chars)])
    is_faint = np.abs(text - background - (ink - background) * opacity) < _MIN_VISIBLE_CONTRAST
    if hidden := "".join(chars[index] for index in np.flatnonzero(is_faint)).strip():
        raise KumihanError(f"the text {hidden[:20]!r} is too close to the colour of its background; set its `colour`")
