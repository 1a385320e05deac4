"""Automatic column widths: the widths that a table's cells need, and their distribution over the frame."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..jlreq import Break
from .context import Context
from .node import Node
from .text import Comb, Text

_SHORT_CELL, _MIN_CELL, _MAX_WORD = 7, 3, 10  # em


class IntrinsicWidths(NamedTuple):
    """The width that each column needs to keep these unbroken, in em and without padding."""

    natural: np.ndarray  # every cell
    preferred: np.ndarray  # short cells
    words: np.ndarray  # numbers and Latin words
    characters: np.ndarray


def measure_intrinsic_widths(
    cells: Iterable[tuple[Node, Context, int, int]], column_count: int, em: float
) -> IntrinsicWidths:
    """`cells` gives each cell's content, context, first column and column span."""
    widths = np.ones((len(IntrinsicWidths._fields), column_count))
    for content, context, first, count in sorted(cells, key=lambda cell: cell[3]):
        spanned = widths[:, first : first + count]
        spanned += np.maximum(_measure_cell(content, context, em) - spanned.sum(axis=1), 0)[:, None] / count
    return IntrinsicWidths(*np.maximum.accumulate(widths[::-1])[::-1])


def distribute_widths(
    minimum: np.ndarray, natural: np.ndarray, inline_size: int, padding: int, min_fraction: float
) -> list[int]:
    """Return each column's width with its padding, or an empty list if `minimum` does not fit `inline_size`."""
    minimum, natural = np.ceil(minimum) + 2 * padding, np.ceil(natural) + 2 * padding
    if minimum.sum() > inline_size:
        return []
    if natural.sum() > inline_size:
        widths = minimum + (natural - minimum) * (inline_size - minimum.sum()) / (natural - minimum).sum()
    else:
        # A table that nearly fills its frame looks better filling it.
        total = inline_size if natural.sum() > 0.8 * inline_size else max(natural.sum(), min_fraction * inline_size)
        widths = natural + (total - natural.sum()) / len(natural)
    return np.diff((widths.cumsum() + 1e-6).astype(int), prepend=0).tolist()


def _measure_cell(content: Node, parent: Context, em: float) -> np.ndarray:
    if not isinstance(content, Text) or isinstance(content, Comb) or content.direction or content.margin:
        minimum = content.measure_inline_size(parent, minimum=True)
        return np.array((content.measure_inline_size(parent), minimum, minimum, minimum)) / em
    context = content.resolve_context(parent)
    shaped, index = context.shape_paragraph(content.build_paragraph(context))
    start, stop = shaped.bounds[index : index + 2]

    def measure_longest_run(level: Break) -> float:
        runs = pairwise([start, *(offset + 1 for offset in range(start, stop) if shaped.breaks[offset] < level)])
        lengths = (shaped.ends.item(b - 1) - shaped.starts.item(a) + shaped.ruby_leads.get(a, 0) for a, b in runs)
        return max(lengths, default=0) / em

    natural = (shaped.measure_unwrapped_length(index) + 1) / em  # a pixel over, so that rounding never wraps a cell
    character = measure_longest_run(Break.NEVER)
    word = max(min(measure_longest_run(Break.IN_WORD), _MAX_WORD), min(natural, _MIN_CELL), character)
    return np.array((max(natural, word), max(min(natural, _SHORT_CELL), word), word, character))
