"""Rendering of a variant's values and marks on an erased page. No other pixel changes."""

from collections.abc import Mapping
from itertools import cycle

import cv2
import numpy as np
from numpy.random import Generator

from ....engine.clusters import split_visible_clusters
from ....engine.geometry import Box
from ....engine.raster import Raster
from ....engine.rendered import RenderedPage
from ..source_page import MarkNames
from .erased_page import ErasedPage, Slot
from .graphic_rendering import draw_mark
from .text_labels import TextRun, build_regions, join_runs
from .text_rendering import apply_blur, composite_ink, render_line, shape_line

_MIN_SCALE = 0.8  # minimum horizontal scale; beyond it the font size is reduced
_MAX_TRACKING = 0.25  # em between kanji, and far less between letters, to close the gap after a value
_MAX_GAP = 1.3  # em
_BILEVEL_THRESHOLD = 165  # high, so that hairlines survive on a fax
_MIN_SIZE = 2  # pixels; FreeType renders no ink below this


def fill_page(erased: ErasedPage, values: Mapping[int, str], names: MarkNames, rng: Generator) -> RenderedPage:
    """Draw `values`, the new text by segment index, and new marks. An absent or empty value stays blank.

    `meta["read_by_ocr"]` lists the spans of kept text, each as a block id and start and end offsets.
    """
    pixels, lines, fields, kept, glyphs = erased.pixels.copy(), [], [], [], []
    for index, segment in enumerate(erased.segments):
        if isinstance(segment, Slot):
            if not (text := "".join(split_visible_clusters(values.get(index, ""))).strip()):
                continue
            run = _draw_value(pixels, segment, text)
            fields.append((segment.field, run))
            glyphs += shape_line(text, segment.match.style.font, segment.match.style.bold, segment.vertical).glyphs
        elif not (run := segment):
            continue
        if lines and (merged := join_runs(lines[-1], run)):
            lines[-1] = merged
        else:
            lines.append(run)
        if run is segment:
            end = sum(map(len, lines[-1].chars))
            kept.append([len(lines) - 1, end - sum(map(len, run.chars)), end])
    marks, people = [], cycle((names.person, *names.staff))
    for region in erased.marks:
        mark_names = names._replace(person=next(people)) if region.kind == "seal" and region.is_round else names
        caption = "".join(values.get(index, "") for index in region.caption)
        marks.append((region.rect.quad, draw_mark(pixels, region, mark_names, caption, erased.fonts, rng)))
    if erased.bilevel:
        cv2.threshold(pixels, _BILEVEL_THRESHOLD, 255, cv2.THRESH_BINARY, pixels)
    sizes = [line.size for line in lines] + [line.size for _, mark_lines in marks for line in mark_lines]
    meta = {
        "fonts": sorted({face.file_name for face in {glyph.outline.face for glyph in glyphs if glyph.outline}}),
        "smallest_text": round(float(min(sizes, default=16)), 1),
        "missing": [glyph.missing for glyph in glyphs if glyph.missing],
        "read_by_ocr": kept,
        "marks": [region.kind for region in erased.marks],
        "char_boxes": "ink",
    }
    return RenderedPage("page", Raster(pixels), build_regions(lines, marks, fields, pixels.shape), meta)


def _draw_value(pixels: np.ndarray, slot: Slot, text: str) -> TextRun:
    (style, spacing, colour, centre_y), space = slot.match, slot.space
    shaped, overflow = shape_line(text, style.font, style.bold, slot.vertical), slot.measure_overflow(text)
    if space.has_suffix and overflow < 1 and len(shaped.glyphs) > 1 and not any(map(str.isdigit, text)):
        gap_size = (1 - overflow) * (space.right - space.left) / style.size - 0.6
        tracking = np.clip(gap_size / (len(shaped.glyphs) - 1), 0, _MAX_TRACKING * np.diff(shaped.bodies).mean() ** 3)
        spacing = spacing._replace(tracking=spacing.tracking + float(tracking))
    while True:
        scale = min(max(1 / max(overflow, 1), _MIN_SCALE), 1)
        size = max(round(style.size / max(overflow * scale, 1), 2), _MIN_SIZE)
        fitted = style._replace(size=size, x_scale=round(style.x_scale * scale, 2))
        baseline = 0 if slot.vertical else 0.38 * (style.size - size)  # keeps the baseline of smaller text
        spaced = spacing._make(gap * scale for gap in spacing)
        coverage, frame, boxes = render_line(shaped, fitted, spaced, slot.vertical, centre_y + baseline)
        left, right = int(boxes[:, 0].min()), int(boxes[:, 2].max())
        ratio = (right - left) / max(int(space.right) - np.ceil(space.left), 1)
        if ratio <= 1 or size == _MIN_SIZE:
            break
        overflow = max(overflow, 1) * max(ratio, 1.02)
    start = space.get_start(right - left)
    if space.has_suffix and not text.isascii() and space.right - start - (right - left) > _MAX_GAP * style.size:
        start = space.right - (right - left) - 0.3 * style.size  # aligns a short name with its 様
    shift = int(np.clip(round(start), np.ceil(space.left), int(space.right) - (right - left))) - left
    composite_ink(pixels, slot.rect.get_subrect(frame.translate(shift, 0)), coverage, colour)
    if slot.underline:
        line = Box(left + shift, slot.underline[0], right + shift, slot.underline[1])
        solid = np.pad(np.full((line.height, line.width), 255, np.uint8), 3)
        composite_ink(pixels, slot.rect.get_subrect(line.grown(3)), apply_blur(solid, style.blur), colour)
    chars = [glyph.text for glyph in shaped.glyphs]
    return TextRun(slot.rect, slot.vertical, chars, boxes + np.array([shift, 0, shift, 0]), size)
