"""Removes blocks of given kinds from a page, without moving anything else."""

from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate, compress

import numpy as np

from .labels import BlockKind
from .page import BackgroundFill, InkFill, Page, Region


def omit_blocks(page: Page, kinds: Collection[BlockKind]) -> Page:
    """Remove the blocks of `kinds` with their ruby, figure text and dots, and the fills that overlap no other block."""
    regions = page.regions
    omitted = np.array([block.kind in kinds for block in regions.blocks], bool)
    for index, block in enumerate(regions.blocks):
        if block.kind in ("ruby", "figure_text") and "parent" in block.keys:
            omitted[index] |= omitted[block.keys["parent"]]
    if not omitted.any():
        return page
    lines = (~omitted).repeat([len(block.lines) for block in regions.blocks])
    lengths = np.diff(regions.line_bounds)
    chars, boxes = lines.repeat(lengths), regions.block_quads[:, [0, 1, 4, 5]]

    def filter_fills[Fill: (BackgroundFill, InkFill)](fills: list[Fill]) -> list[Fill]:
        overlaps = _find_overlaps(np.array([fill.box for fill in fills]), boxes)
        return list(compress(fills, overlaps[:, ~omitted].any(axis=1) | ~overlaps.any(axis=1)))

    glyph_mask = np.concatenate((chars, _select_dots(page, chars)))
    remaining = replace(
        regions,
        chars=list(compress(regions.chars, chars)),
        line_bounds=[0, *accumulate(lengths[lines].tolist())],
        blocks=_renumber_blocks(regions.blocks, omitted),
        char_quads=regions.char_quads[chars],
        line_quads=regions.line_quads[lines],
        block_quads=regions.block_quads[~omitted],
    )
    page = replace(page, slots=page.slots[glyph_mask], boxes=page.boxes[glyph_mask], cells=page.cells[glyph_mask])
    backgrounds, ink_fills = filter_fills(page.backgrounds), filter_fills(page.ink_fills)
    return replace(page, backgrounds=backgrounds, ink_fills=ink_fills, regions=remaining)


def _find_overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    boxes = boxes.reshape(-1, 1, 4)
    return ((boxes[..., :2] < others[:, 2:]) & (others[:, :2] < boxes[..., 2:])).all(axis=2)


def _select_dots(page: Page, chars: np.ndarray) -> np.ndarray:
    """Return the mask of the emphasis dots whose nearest character is in the mask `chars`."""
    centres = page.cells[:, :2] + page.cells[:, 2:]
    nearest = [np.abs(centres[: len(chars)] - dot).sum(axis=1).argmin() for dot in centres[len(chars) :]]
    return chars[np.array(nearest, np.intp)]


def _renumber_blocks(blocks: list[Region], omitted: np.ndarray) -> list[Region]:
    new_ids, first, kept = (np.cumsum(~omitted) - 1).tolist(), 0, []
    for block in compress(blocks, ~omitted):
        keys = dict(block.keys)
        if (parent := keys.pop("parent", None)) is not None and not omitted[parent]:
            keys["parent"] = new_ids[parent]
        lines = range(first, first := first + len(block.lines))
        kept.append(block._replace(lines=lines, keys=keys, first_block=new_ids[block.first_block]))
    return kept
