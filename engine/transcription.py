"""The ground-truth transcription of a page."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, groupby

from .labels import Block


def transcribe_blocks(blocks: Sequence[Block], first_blocks: Sequence[int], with_ruby: bool) -> str:
    """Return whole paragraphs in reading order, separated by blank lines.

    `first_blocks` has the index of the first block of each block's paragraph. A table has one line per row, with
    tabs between cells, and spaces between the blocks of one cell.
    With `with_ruby`, each reading follows its base as 《reading》.
    """
    texts = [block.text for block in blocks]
    for block in reversed(blocks) if with_ruby else ():
        if block.base and block.parent is not None:
            text, stop = texts[block.parent], block.base[1]
            texts[block.parent] = f"{text[:stop]}《{block.text}》{text[stop:]}"
    # From the end, so that the content of a cell or a table is complete before it joins its parent.
    contents: defaultdict[int, list[int]] = defaultdict(list)
    for block, owner in reversed(list(zip(blocks, _find_owners(blocks), strict=True))):
        if children := contents.pop(block.id, [])[::-1]:
            rows = [[texts[index] for index in row] for _, row in groupby(children, lambda index: blocks[index].row)]
            is_table = block.kind == "table"
            text = "\n".join(map("\t".join, rows)) if is_table else " ".join(filter(None, chain(*rows)))
            texts[block.id] = text if is_table and owner is None else re.sub("[\t\n]", " ", text)
            for index in children:
                texts[index] = ""
        if owner is not None and block.kind != "ruby":
            contents[owner].append(block.id)
    parts: dict[int, str] = {}
    latest_tables: dict[int | None, int] = {}  # the first block of each article's latest table
    for block, text, first_block in zip(blocks, texts, first_blocks, strict=True):
        if block.kind == "table" and block.continues and block.article in latest_tables:
            parts[latest_tables[block.article]] += "\n" + text
        elif block.kind != "ruby":
            parts[first_block] = parts.get(first_block, "") + text
            if block.kind == "table" and text:
                latest_tables[block.article] = first_block
    return "\n\n".join(filter(None, parts.values()))


def _find_owners(blocks: Sequence[Block]) -> list[int | None]:
    """Return the table of each cell, the nearest cell around each other block, or None."""
    owners: list[int | None] = []
    for block in blocks:
        parent = block.parent
        if parent is None or block.kind == "cell" or blocks[parent].kind == "cell":
            owners.append(parent)
        else:
            owners.append(owners[parent] if parent < block.id else None)
    return owners
