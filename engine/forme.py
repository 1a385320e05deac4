"""The page builder. A layout adds blocks in reading order, then calls `lock` to get a `Page`."""

from collections import defaultdict
from typing import Any

import numpy as np

from ..errors import KumihanError
from .colour import Colour
from .document import Picture
from .geometry import Box, Frame
from .glyph_positioning import GlyphRun, position_glyphs
from .glyph_rasterisation import RasterisedGlyphs, concatenate_glyphs, rasterise_run
from .labels import ROLES, BlockKind
from .line_breaking import LineBox
from .page import MAX_PIXELS, BackgroundFill, InkFill, Page
from .regions import BlockEntry, FieldEntry, measure_fields, measure_regions, order_blocks
from .shaping import ShapedText

_MIN_SIDES = np.array((0, 0, 1, 1) * 2)[:, None]


class Forme:
    """A page under construction.

    Methods that add a block return its handle, which a later block may pass as `parent`. Their `keys` are the
    optional keys of `labels.Block`, such as `parent`, `row` and `article`.
    """

    def __init__(self, width: int, height: int, paper: Colour = (255, 255, 255), ink: Colour = (0, 0, 0)) -> None:
        if width * height > MAX_PIXELS:
            raise KumihanError(f"the page would be {width} x {height} px, and the limit is {MAX_PIXELS:,} pixels")
        self.width, self.height, self.paper, self.ink = width, height, paper, ink
        self._entries: list[BlockEntry] = []
        self._lines: defaultdict[ShapedText, list[tuple[LineBox, tuple[float, float], int]]] = defaultdict(list)
        self._ink_fills: list[InkFill] = []
        self._backgrounds: list[BackgroundFill] = []
        self._backdrops: dict[InkFill, Colour] = {}
        self._fields: list[FieldEntry] = []
        self._figures: list[dict[str, Any]] = []

    @property
    def has_text(self) -> bool:
        return bool(self._lines)

    def add_text(
        self, shaped: ShapedText, lines: list[LineBox], frame: Frame, box: Box | None = None, **keys: Any
    ) -> int:
        """Add `lines` of one paragraph at the start of `frame`. The block's quad is `box`, or the text's bounds."""
        handle, index = len(self._entries), lines[0].paragraph
        paragraph = shaped.paragraphs[index]
        if paragraph.continues or lines[0].start > shaped.bounds[index]:
            keys["continues"] = True
        keys.setdefault("role", paragraph.role or ROLES[paragraph.kind][0])
        if paragraph.level:
            keys["level"] = paragraph.level
        advance = paragraph.line_advance
        self._lines[shaped] += [(line, frame.to_point(0, (n + 0.5) * advance), handle) for n, line in enumerate(lines)]
        self._entries.append(BlockEntry(paragraph.kind, shaped.direction, box, keys, shaped, lines[0], lines[-1].stop))
        return handle

    def add_block(self, kind: BlockKind, frame: Frame, **keys: Any) -> int:
        """Add a block without text: a table, an empty cell, or a figure that the caller draws."""
        self._entries.append(BlockEntry(kind, frame.direction, frame.box, {"role": ROLES[kind][0]} | keys))
        return len(self._entries) - 1

    def add_picture(self, picture: Picture, frame: Frame, meta: dict[str, Any] | None = None, **keys: Any) -> int:
        """Add a figure that fills `frame`. `meta` and the picture's source go into the label's `meta.figures`."""
        self.add_ground(frame.box, picture)
        self._figures.append({"source": picture.source} | (meta or {}))
        return self.add_block("figure", frame, **keys)

    def add_ground(self, box: Box, paint: Colour | Picture) -> None:
        """Fill `box` with a colour or a picture, under all text. It is not labelled."""
        for fill in [fill for fill in self._backdrops if fill.box.overlaps(box)]:
            self._ink_fills.remove(fill)
            self._backgrounds.append(BackgroundFill(fill.box, self._backdrops.pop(fill)))
        self._backgrounds.append(BackgroundFill(box, paint))

    def add_ink_fill(self, box: Box, opacity: float = 1) -> None:
        """Fill `box` with the page's ink at `opacity`. Unlike `add_ground`, this keeps the page a palette image."""
        self._ink_fills.append(InkFill(box, opacity))

    def add_backdrop(self, box: Box, opacity: float, colour: Colour) -> None:
        """Add an ink fill that becomes a ground of `colour` if a later ground overlaps it: ink is painted last."""
        self.add_ink_fill(box, opacity)
        self._backdrops[self._ink_fills[-1]] = colour

    def add_fills(self, paint: Colour | float, *boxes: Box) -> None:
        """Fill `boxes` with a colour, or with the page's ink at an opacity."""
        for box in boxes:
            self.add_ground(box, paint) if isinstance(paint, tuple) else self.add_ink_fill(box, paint)

    def add_text_field(self, name: str, handle: int, start: int, stop: int) -> None:
        """List characters `start` to `stop` of a text block in the label's `fields`."""
        self._fields.append(FieldEntry(name, None, handle, start, stop))

    def add_empty_field(self, name: str, box: Box) -> None:
        self._fields.append(FieldEntry(name, box))

    def update_keys(self, handle: int, **keys: Any) -> None:
        self._entries[handle].keys.update(keys)

    def get_text(self, first_handle: int) -> str:
        """Return the text that is drawn for the blocks from `first_handle` on, joined by spaces."""
        return " ".join(filter(None, (entry.text for entry in self._entries[first_handle:])))

    def lock(self, meta: dict[str, Any]) -> Page:
        """Justify and rasterise the text. The page grows if ink would cross an edge."""
        if not self.has_text:
            raise KumihanError("there is no visible text to set")
        runs, owners, side_lines = self._position_glyphs()
        rasterised = concatenate_glyphs([rasterise_run(run) for run in runs])
        order, bounds, blocks, fixed = order_blocks(self._entries, runs, owners, len(rasterised.slots))
        (x, y), size = self._compute_bounds(rasterised, [box for box in fixed if box])
        slots = rasterised.slots.take(order)
        sides = _translate_and_clip(rasterised.sides.take(order, axis=1), x, y, *size)

        ink_fills = self._ink_fills + [InkFill(box, 1) for box, colour in side_lines if not colour]
        backgrounds = self._backgrounds + [BackgroundFill(box, colour) for box, colour in side_lines if colour]
        ink_fills = [InkFill(box, opacity) for b, opacity in ink_fills if (box := b.translate(x, y).clip(*size))]
        backgrounds = [BackgroundFill(box, paint) for b, paint in backgrounds if (box := b.translate(x, y).clip(*size))]

        chars = np.fromiter([glyph.text for glyph in rasterised.glyphs], object).take(slots[: bounds[-1]]).tolist()
        regions = measure_regions(chars, bounds, blocks, [box and box.translate(x, y) for box in fixed], sides)
        if self._fields:
            regions = measure_fields(regions, self._fields, sides[:4].T, (x, y))
        meta = self._build_meta(runs, rasterised, slots) | meta
        paint_data = backgrounds, ink_fills, rasterised.bitmaps, rasterised.colours, slots, sides[:4].T, sides[4:].T
        return Page(*size, self.paper, self.ink, *paint_data, regions, meta)

    def _position_glyphs(self) -> tuple[list[GlyphRun], list[tuple[int, ...]], list[tuple[Box, Colour | None]]]:
        """Return the glyph runs, the block handle of each line of each run, and the side lines."""
        runs, owners, side_lines = [], [], []
        for shaped, placed in self._lines.items():
            lines, origins, handles = zip(*placed, strict=True)
            positioned = position_glyphs(shaped, list(lines), list(origins))
            runs += positioned.runs
            owners += [handles] * len(positioned.runs)
            side_lines += positioned.side_lines
        return runs, owners, side_lines

    def _compute_bounds(
        self, rasterised: RasterisedGlyphs, blocks: list[Box]
    ) -> tuple[tuple[int, int], tuple[int, int]]:
        """Return the translation that brings all content onto the page, and the resulting page size."""
        ink = rasterised.sides[:4] * rasterised.has_ink
        extent = (*ink[:2].min(axis=1).tolist(), *ink[2:].max(axis=1).tolist())
        left, top, right, bottom = zip(extent, (0, 0, self.width, self.height), *blocks, strict=True)
        x, y = -min(left), -min(top)
        return (x, y), (max(right) + x, max(bottom) + y)

    def _build_meta(self, runs: list[GlyphRun], rasterised: RasterisedGlyphs, slots: np.ndarray) -> dict[str, Any]:
        glyphs, entries = rasterised.glyphs, self._entries
        sources = (e.shaped_text.paragraphs[e.line.paragraph].source for e in entries if e.shaped_text and e.line)
        faces = {glyph.outline.face for glyph in glyphs if glyph.outline}
        min_size = min(float(run.shaped_text.em.take(run.character).min()) for run in runs if run.line_spans)
        missing = [slot for slot, glyph in enumerate(glyphs) if glyph.missing]
        return {
            "source_ids": [source for source in dict.fromkeys(sources) if source is not None],
            "fonts": sorted({face.file_name for face in faces}),
            "smallest_text": round(min_size, 1),
            "missing": [glyphs[slot].missing for slot in slots[np.isin(slots, missing)]] if missing else [],
            "figures": self._figures,
        }


def _translate_and_clip(sides: np.ndarray, x: int, y: int, width: int, height: int) -> np.ndarray:
    """Translate `sides` and clip them to the page: the cell of a trailing space may lie outside it."""
    if x or y:
        sides += np.array((x, y) * 4)[:, None]
    max_sides = np.array((width - 1, height - 1, width, height) * 2)
    np.maximum(sides, _MIN_SIDES, out=sides)
    return np.minimum(sides, max_sides[:, None], out=sides)
