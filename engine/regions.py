"""Sorts the characters, lines and blocks of a page into reading order, and measures their quads."""

from dataclasses import replace
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from .geometry import Box, boxes_to_quads, enclose_runs, expand_ranges
from .glyph_positioning import GlyphRun
from .labels import BlockKind, Direction
from .line_breaking import LineBox
from .page import Region, Regions
from .shaping import ShapedText

type Handles = tuple[int, ...]  # the block handle of each line of a run
type _Range = tuple[int, int]

_IS_BLOCK_AXIS = np.array([[False, True], [True, False]])  # indexed by [is y, is vertical]


class BlockEntry(NamedTuple):
    """A block as the layout added it."""

    kind: BlockKind
    direction: Direction
    box: Box | None
    keys: dict[str, Any]
    shaped_text: ShapedText | None = None
    line: LineBox | None = None  # the first line
    stop: int = 0  # the end of the last line

    @property
    def text(self) -> str:
        if not (self.shaped_text and self.line):
            return ""
        glyphs, indices = self.shaped_text.glyph_table.glyphs, self.shaped_text.glyph_index[self.line.start : self.stop]
        return "".join([glyphs[index].text for index in indices.tolist()])


class FieldEntry(NamedTuple):
    """A field as the layout added it: an empty `box`, or characters `start` to `stop` of a block."""

    name: str
    box: Box | None
    handle: int = 0
    start: int = 0
    stop: int = 0


class ReadingOrder(NamedTuple):
    characters: np.ndarray  # indices into the concatenated runs: text in reading order, then emphasis dots
    line_bounds: list[int]
    blocks: list[Region]
    boxes: list[Box | None]  # for each block; None to use the bounds of its lines


def order_blocks(entries: list[BlockEntry], runs: list[GlyphRun], owners: list[Handles], total: int) -> ReadingOrder:
    """Order the blocks as they were added, each followed by its ruby blocks."""
    line_ranges: list[list[_Range]] = [[] for _ in entries]
    rubies: list[list[tuple[_Range, _Range]]] = [[] for _ in entries]  # each ruby's characters, and its base's
    dots, first = [], 0
    for run, handles in zip(runs, owners, strict=True):
        if not run.line_spans:
            dots.append((first, first + len(run.character)))
            first += len(run.character)
        for line, length, base in run.line_spans:
            if base:
                rubies[handles[line]].append(((first, first + length), base))
            else:
                line_ranges[handles[line]].append((first, first + length))
            first += length

    ids = list(accumulate((1 + len(readings) for readings in rubies), initial=0))
    spans: list[_Range] = []
    blocks, boxes, first_blocks = [], [], {}
    for entry, lines, readings, block_id in zip(entries, line_ranges, rubies, ids, strict=False):
        keys = entry.keys | {"parent": ids[entry.keys["parent"]]} if "parent" in entry.keys else entry.keys
        first = block_id
        if entry.line:  # one shaped paragraph may be set twice, as a repeated table header is
            key = entry.shaped_text, entry.line.paragraph
            first = first_blocks[key] = first_blocks.get(key, block_id) if "continues" in keys else block_id
        blocks.append(Region(entry.kind, entry.direction, range(len(spans), len(spans) + len(lines)), keys, first))
        spans += lines
        for span, ruby_keys in _build_ruby_keys(entry, block_id, readings) if readings else ():
            blocks.append(Region("ruby", entry.direction, range(len(spans), len(spans) + 1), ruby_keys, len(blocks)))
            spans.append(span)
        boxes += [entry.box] + [None] * len(readings)
    starts, stops = zip(*spans, *dots, strict=True)
    in_order = not starts[0] and starts[1:] == stops[:-1]
    characters = np.arange(stops[-1]) if in_order else expand_ranges(np.array(starts), np.array(stops))[0]
    assert len(characters) == total
    return ReadingOrder(characters, [0, *accumulate(stop - start for start, stop in spans)], blocks, boxes)


def _build_ruby_keys(
    entry: BlockEntry, parent: int, readings: list[tuple[_Range, _Range]]
) -> list[tuple[_Range, dict[str, Any]]]:
    """Return each ruby's character range and label keys. `base` counts code points of the parent's text."""
    assert entry.shaped_text and entry.line
    first, glyphs = entry.line.start, entry.shaped_text.glyph_table.glyphs
    indices = entry.shaped_text.glyph_index[first : readings[-1][1][1]].tolist()
    offsets = [0, *accumulate(len(glyphs[index].text) for index in indices)]
    shared = {"parent": parent, "role": "ruby"} | (
        {"article": entry.keys["article"]} if "article" in entry.keys else {}
    )
    return [(span, shared | {"base": (offsets[a - first], offsets[b - first])}) for span, (a, b) in readings]


def measure_regions(
    chars: list[str], bounds: list[int], blocks: list[Region], fixed_boxes: list[Box | None], sides: np.ndarray
) -> Regions:
    """Compute the character, line and block quads from `RasterisedGlyphs.sides` in reading order."""
    count = len(chars)
    # Axes: ink or cell, start or end, x or y, character.
    corners, firsts = sides.reshape(2, 2, 2, -1)[..., :count], np.array(bounds[:-1])
    starts, ends = np.minimum.reduceat(corners[:, 0], firsts, 2), np.maximum.reduceat(corners[:, 1], firsts, 2)
    # A line is as long as its ink, and at least an em thick, so that 一 alone still makes a usable crop.
    is_vertical = [block.direction == "vertical" for block in blocks for _ in block.lines]
    is_block_axis = _IS_BLOCK_AXIS.take(is_vertical, axis=1)
    start = np.minimum(starts[0], starts[1], out=starts[0], where=is_block_axis)
    end = np.maximum(ends[0], ends[1], out=ends[0], where=is_block_axis)
    lines = np.concatenate((start, end)).T
    text_boxes = iter(enclose_runs(lines, [block.lines.start for block in blocks if block.lines]).tolist())
    measured = [next(text_boxes) if block.lines else None for block in blocks]
    boxes = np.array([box or text_box for box, text_box in zip(fixed_boxes, measured, strict=True)])
    char_quads, line_quads, block_quads = map(boxes_to_quads, (sides[:4, :count].T, lines, boxes))
    return Regions(chars, bounds, blocks, char_quads, line_quads, block_quads)


def measure_fields(regions: Regions, entries: list[FieldEntry], ink: np.ndarray, offset: tuple[int, int]) -> Regions:
    """Return `regions` with its fields. `ink` has each character's box, and `offset` is the page's translation."""
    blocks, fields, runs = [block for block in regions.blocks if block.kind != "ruby"], [], []
    empty_boxes = []  # appended to `ink`, so that one call encloses every field
    for name, box, handle, start, stop in entries:
        first = 0 if box else regions.line_bounds[blocks[handle].lines.start]
        indices = range(first + start, first + stop)
        run = [index for index in indices if not regions.chars[index].isspace()]
        if box:
            run.append(len(ink) + len(empty_boxes))
            empty_boxes.append(box.translate(*offset))
        if run:
            runs.append(run)
            fields.append((name, "".join(regions.chars[indices.start : indices.stop])))
    boxes = np.vstack([ink, *empty_boxes])[list(chain(*runs))]
    boxes = enclose_runs(boxes, [0, *accumulate(map(len, runs[:-1]))]) if runs else boxes
    return replace(regions, fields=fields, field_quads=boxes_to_quads(boxes))
