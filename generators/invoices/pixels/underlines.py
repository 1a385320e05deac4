"""Detection of underlines with the same length as their text, as on a link, which are redrawn with the new text."""

import numpy as np

from .character_segmentation import SegmentInk
from .masks import dilate_mask, label_components
from .pixel_classification import PixelClasses

_TOLERANCE = 0.45  # text heights


def extract_underlines(
    classes: PixelClasses, segment_inks: dict[int, SegmentInk]
) -> tuple[PixelClasses, dict[int, tuple[int, int]]]:
    """Return `classes` with the underlines reclassified for erasure, and the top and bottom of each by segment."""
    horizontal, unclassified, underlines = classes.rules.horizontal.copy(), classes.unclassified.copy(), {}
    for index, ink in segment_inks.items():
        text, tolerance = ink.box, _TOLERANCE * ink.box.height
        around = text.grown(text.height)
        rect = ink.rect.get_subrect(around)
        if ink.vertical or rect.crop_image(classes.rules.vertical).any():
            continue
        for box, window, mask in label_components(rect.crop_image(horizontal)).iter_masks():
            line = box.translate(around.left, around.top)
            if max(abs(line.left - text.left), abs(line.right - text.right), abs(line.top - text.bottom)) < tolerance:
                weights = (rect.crop_image(classes.layers.contrast, 0)[window] * mask).sum(axis=1)
                rows = line.top + np.flatnonzero(weights > weights.max() / 2)
                underlines[index] = int(rows.min(initial=line.bottom - 1)), int(rows.max(initial=line.top)) + 1
                padded = dilate_mask(np.pad(mask, 1), 1)
                area, warped = rect.get_subrect(box.grown(1)).warp_patch(padded, horizontal.shape)
                unclassified[area] |= warped
                horizontal[area] &= ~warped
    return classes._replace(rules=classes.rules._replace(horizontal=horizontal), unclassified=unclassified), underlines
