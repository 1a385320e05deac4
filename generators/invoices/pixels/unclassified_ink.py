"""Detection of ink that is not recognised text, a rule or a fill: handwriting, faint print and pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..source_page import TextSegment
from .layers import Layers
from .masks import (
    Mask,
    count_runs,
    dilate_mask,
    fill_hull,
    fill_quads,
    label_components,
    list_points,
    make_kernel,
    open_mask,
)
from .rules import Rules

_MIN_GRADIENT = 0.45  # fraction of the contrast; a shadow's edge rises less than this within a stroke width
# In em of the body text:
_MAX_SPECK = 0.22  # smaller ink is dust and carries no information
_MAX_RULE_WIDTH = 0.25
_MAX_PICTURE_AREA = 150  # square em; a flat shape larger than this is part of the design
_MAX_CORNER = 2.5


def find_pictures(layers: Layers, segments: Sequence[TextSegment], rules: Rules, edges: Mask) -> tuple[Mask, Mask]:
    """Return masks of the solid areas that are neither paper nor fill, and of the backdrop in a photograph.

    A fill is flat, and either contains text or has the shape of a band.
    """
    em = layers.em
    areas, border = label_components(~edges), np.ones_like(edges)
    border[1:-1, 1:-1] = False
    text = fill_quads([segment.quad for segment in segments], edges.shape)
    has_text = areas.count_overlap(text) > 0.5 * em**2
    plain = has_text | (areas.count_overlap(border) > 0) | (areas.areas > _MAX_PICTURE_AREA * em**2)
    ruled = areas.count_overlap(dilate_mask(rules.mask, 4)) > em
    for _, window, mask in areas.iter_masks(~plain & (areas.areas > em**2)):
        label, (short, long) = areas.labels[window][mask][0], _measure_sides(mask)
        plain[label] = mask.sum() > 0.8 * short * long and (long > 3 * short or ruled[label])
    solid = ~areas.to_mask(plain)
    paper = areas.to_mask(has_text)
    backdrop = dilate_mask(~fill_hull(paper), 0.3 * em) if paper.any() else np.zeros_like(paper)
    cores = open_mask(solid, 0.6 * em + 6)
    nearby_ink = dilate_mask(cores, em) & layers.ink & ~text & ~rules.mask
    parts = label_components(dilate_mask(cores, 0.3 * em) & solid | nearby_ink)
    pictures = np.zeros_like(solid)
    on_paper = (parts.count_overlap(backdrop) < 0.3 * parts.areas) & (parts.count_overlap(text) < 0.8 * parts.areas)
    for _, window, mask in parts.iter_masks(on_paper & (parts.count_overlap(cores) > 0)):
        filled = fill_hull(mask)  # includes the picture's flat areas
        pictures[window] |= filled if (filled & ~mask).sum() < mask.sum() and not text[window][filled].any() else mask
    return pictures, backdrop


def find_unclassified_ink(layers: Layers, ink: Mask, rules: Rules, edges: Mask, backdrop: Mask) -> Mask:
    """Return `ink`, which is neither text nor rule, without dust, shadows and border fragments."""
    em, contrast = layers.em, layers.contrast
    typical = float(np.percentile(contrast[layers.ink], 90)) if layers.ink.any() else 255
    ink = ink & ~((edges | dilate_mask(rules.mask, 1)) & (contrast < 0.4 * typical))  # their blur and ringing
    radius = max(round(0.08 * em), 1)  # connects the dots of broken print
    parts, unclassified = label_components(dilate_mask(ink, radius)), np.zeros_like(ink)
    near_rules = dilate_mask(rules.mask, 2)
    on_rule, on_edge, on_backdrop = (parts.count_overlap(mask) > 0 for mask in (near_rules, edges, backdrop))
    dark = parts.count_overlap(ink & (contrast > 0.5 * typical)) > 0
    steps = cv2.morphologyEx(cv2.blur(contrast, (3, 3)), cv2.MORPH_GRADIENT, make_kernel(max(0.12 * em, 3)))
    # A dash crosses each column once, and small text more often.
    tops = ink & ~np.roll(ink, 1, axis=0)
    simple = parts.count_overlap(tops) < 1.2 * np.maximum(parts.widths - 2 * radius, 1)
    flat = simple & (parts.heights - 2 * radius <= max(_MAX_RULE_WIDTH * em, 3.5)) & (parts.widths >= parts.heights)
    dash_rows = open_mask(dilate_mask(parts.to_mask(flat) | rules.horizontal, 0.5 * em, 0.3 * em), 4 * em, 1)
    dashed = parts.count_overlap(dash_rows) > 0
    large = np.maximum(parts.widths, parts.heights) - 2 * radius > max(_MAX_SPECK * em, 2)
    significant = large & (parts.count_overlap(ink) > 0.03 * em**2) & ~(flat & dashed) & (dark | ~on_backdrop)
    for _, window, part in parts.iter_masks(significant):
        mask, label = part & ink[window], parts.labels[window][part][0]
        short, long = _measure_sides(mask)
        is_thin = short <= _MAX_RULE_WIDTH * em and (simple[label] or mask.shape[0] > mask.shape[1])
        if short <= 3.5 or is_thin:  # a rule fragment, unless it may be a 1 or a dash
            is_ink = dark[label] and long < 1.3 * em and not on_rule[label] and not on_edge[label]
        elif dark[label]:
            is_ink = not (_is_corner(part) and (on_edge[label] or (on_rule[label] and long < _MAX_CORNER * em)))
        else:
            soft = np.percentile(steps[window][mask], 90) < _MIN_GRADIENT * np.percentile(contrast[window][mask], 95)
            is_ink = not soft and not ((on_edge[label] or on_rule[label]) and (long < em or _is_corner(part)))
        unclassified[window] |= mask & is_ink
    return dilate_mask(unclassified, 0.3 * em) & ink  # includes adjacent dots


def _measure_sides(mask: Mask) -> list[float]:
    """Return the side lengths of the minimum-area rectangle around `mask`, in ascending order."""
    return sorted(side + 1 for side in cv2.minAreaRect(list_points(mask))[1])


def _is_corner(mask: Mask) -> bool:
    """Return whether `mask` crosses each row and column once, like a rounded corner or the tip of a wedge."""
    return count_runs(mask) < 1.15
