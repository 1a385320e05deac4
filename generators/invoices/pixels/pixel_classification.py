"""Classification of each pixel as background, rule, character of a segment, picture or unclassified ink."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..source_page import TextSegment
from .character_segmentation import SegmentInk, segment_characters
from .layers import Layers, separate_layers
from .lines import group_lines
from .masks import Mask, dilate_mask, label_components
from .rules import Rules, find_rules
from .unclassified_ink import find_pictures, find_unclassified_ink


class PixelClasses(NamedTuple):
    layers: Layers
    rules: Rules
    edges: Mask  # boundaries of fills
    segment_inks: list[SegmentInk]  # one for each segment
    pictures: Mask
    unclassified: Mask


def classify_pixels(pixels: np.ndarray, segments: Sequence[TextSegment], marked: Mask | None = None) -> PixelClasses:
    """Classify `pixels`. Lines that lie mostly inside `marked` belong to a mark and are not rules."""
    layers = separate_layers(pixels, segments)
    lines = group_lines(segments, layers)
    rules = find_rules(layers, lines)
    edges = layers.find_edges()
    pictures, backdrop = find_pictures(layers, segments, rules, edges)
    inside = dilate_mask(pictures, 2) if marked is None else dilate_mask(pictures, 2) | marked
    rules = Rules(_exclude_inside(rules.horizontal, inside), _exclude_inside(rules.vertical, inside), rules.angle)
    non_rule = layers.ink & ~rules.mask
    segment_inks = segment_characters(segments, lines, layers, non_rule)
    candidates = non_rule & ~dilate_mask(merge_ink(segment_inks, non_rule.shape), 1)
    unclassified = find_unclassified_ink(layers, candidates, rules, edges, backdrop)
    return PixelClasses(layers, rules, edges, segment_inks, pictures, unclassified)


def merge_ink(segment_inks: Iterable[SegmentInk], shape: Sequence[int]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for ink in segment_inks:
        window, warped = ink.rect.warp_patch(ink.ink, shape)
        mask[window] |= warped
    return mask


def _exclude_inside(rules: Mask, inside: Mask) -> Mask:
    if not inside.any():
        return rules
    components = label_components(rules)
    return components.to_mask(components.count_overlap(inside) < 0.8 * components.areas)
