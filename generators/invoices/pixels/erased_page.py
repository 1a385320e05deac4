"""A source page with its values erased and the measurements needed to refill it, shared by all its variants."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....engine.clusters import split_visible_clusters
from ....fonts.font import SANS, Font
from ....layouts.invoice.fields import FieldName
from ..source_page import NUMERIC_FIELDS, SourcePage
from .available_space import AvailableSpace, measure_spaces
from .character_segmentation import SegmentInk
from .erasure import erase_values
from .mark_regions import MarkRegion, measure_marks
from .masks import dilate_mask, fill_quads, label_components
from .pixel_classification import classify_pixels
from .rectification import RotatedRect
from .reference_patch import ReferencePatch
from .seals import remove_seals
from .style_matching import StyleMatch, match_styles
from .text_labels import TextRun, label_kept_text
from .text_rendering import LineStyle, Spacing, shape_line
from .typefaces import list_candidate_fonts
from .underlines import extract_underlines

_FIT_TOLERANCE = 0.94  # a value that needs this horizontal scale still counts as fitting


class Slot(NamedTuple):
    """The position and style of a replaced segment."""

    field: FieldName
    rect: RotatedRect
    vertical: bool
    match: StyleMatch
    space: AvailableSpace
    underline: tuple[int, int] | None  # top and bottom, in `rect`

    def measure_overflow(self, text: str) -> float:
        """Return the length of `text` divided by the available length."""
        style = self.match.style
        shaped = shape_line(text, style.font, style.bold, self.vertical)
        length = shaped.bodies[-1, 1] * style.x_scale + shaped.gaps[-1] @ self.match.spacing
        return float((length - 0.1) * style.size / (self.space.right - self.space.left))  # minus side bearings


@dataclass(frozen=True, slots=True)
class ErasedPage:
    """An erased page. It contains no replaced text."""

    pixels: np.ndarray
    edited: np.ndarray  # mask of the pixels that may differ from the source
    segments: tuple[Slot | TextRun | None, ...]  # None for kept text that has no ink
    marks: tuple[MarkRegion, ...]
    fonts: tuple[Font, ...]
    bilevel: bool  # only black and white, like a fax
    residue: tuple[str, ...]  # descriptions of the regions that erasure did not clear

    def can_fit(self, index: int, text: str) -> bool:
        """Return whether `text` fits the replaced segment `index` without visible shrinking."""
        slot = self.segments[index]
        assert isinstance(slot, Slot), f"segment {index} is not replaced"
        return not split_visible_clusters(text.strip()) or slot.measure_overflow(text.strip()) * _FIT_TOLERANCE <= 1


def erase_page(page: SourcePage, fonts: Sequence[Font]) -> ErasedPage:
    """Erase the marks, the unclassified ink and every segment whose `field` is not None."""
    segments = [segment._replace(text="".join(split_visible_clusters(segment.text))) for segment in page.segments]
    marked = fill_quads([mark.quad for mark in page.marks], page.pixels.shape)
    unsealed = remove_seals(page)
    # Straight lines inside a mark are not rules, unless they remain after a coloured seal has been removed.
    components = label_components(dilate_mask(marked, 3))
    unchanged = components.to_mask(components.count_overlap((unsealed != page.pixels).any(axis=2)) == 0)
    classes = classify_pixels(unsealed, segments, unchanged)
    replaced = {index: classes.segment_inks[index] for index, segment in enumerate(segments) if segment.field}
    texts = {index: ink for index, ink in replaced.items() if segments[index].field not in NUMERIC_FIELDS}
    classes, underlines = extract_underlines(classes, texts)
    pixels, edited, residue = erase_values(page, classes, replaced, marked)

    fonts = list_candidate_fonts(fonts)
    references = {index: ReferencePatch(ink, classes.layers) for index, ink in replaced.items() if ink.inked.any()}
    fields = {index: field for index in references if "item_" in (field := segments[index].field or "")}
    columns = {index: field if field == "item_description" else "number" for index, field in fields.items()}
    matches = match_styles(references, columns, fonts)
    matches |= {index: _make_default_match(ink, pixels) for index, ink in replaced.items() if index not in matches}
    blur = float(np.median([match.style.blur for match in matches.values()] or [0]))
    regions = measure_marks(page, classes, pixels, max(blur, 0))
    obstacles = classes.rules.mask | classes.edges & ~dilate_mask(classes.pictures, 3)
    obstacles |= fill_quads([region.rect.quad for region in regions], obstacles.shape)
    sizes = {index: match.style.size for index, match in matches.items()}
    spaces = measure_spaces(segments, classes.segment_inks, sizes, obstacles) if sizes else {}
    parts = tuple(
        Slot(segment.field, ink.rect, ink.vertical, matches[index], spaces[index], underlines.get(index))
        if segment.field
        else label_kept_text(ink)
        for index, (segment, ink) in enumerate(zip(segments, classes.segment_inks, strict=True))
    )
    histogram = np.bincount(page.pixels.ravel(), minlength=256)
    bilevel = bool(histogram[0] and not histogram[1:255].any() and not np.ptp(page.pixels, axis=2).any())
    return ErasedPage(pixels, edited, parts, regions, fonts, bilevel, residue)


def _make_default_match(ink: SegmentInk, pixels: np.ndarray) -> StyleMatch:
    """Return a style for a segment without ink, such as a field that was added to a template."""
    span = ink.span
    colour = (255.0 if ink.rect.get_subrect(span).crop_image(pixels).mean() < 100 else 0.0,) * 3
    return StyleMatch(LineStyle(SANS, size=max(0.7 * span.height, 6)), Spacing(), colour, span.top + span.height / 2)
