"""The rules between columns and between articles, and the borders of boxed articles."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product

from ...engine.forme import Forme
from .article_planner import ArticlePlan
from .grid import Grid, Slot
from .style import NewspaperStyle

type _Cells = set[tuple[int, int]]  # of the grid, as (column, line)


def add_separators(forme: Forme, style: NewspaperStyle, grid: Grid, plans: Sequence[ArticlePlan]) -> None:
    """Add a hairline between the columns of an article, and a thicker rule wherever two articles meet."""
    thin, thick = style.hairline, 2 * style.hairline
    boxed = _get_cells(slot for plan in plans if plan.boxed for slot in plan.shape)

    def add_column_rule(column: int, start: float, stop: float, thickness: int, opacity: float) -> None:
        start, stop = max(start * grid.line_advance, 0), min(stop * grid.line_advance, grid.area.block_size)
        inline = (column + 1) * grid.step - (grid.gap + thickness) // 2
        forme.add_ink_fill(grid.area.make_subframe(inline, start, thickness, stop - start).box, opacity)

    for plan in plans:
        inside = _get_cells(slot._replace(stop=slot.stop - 1 - plan.boxed) for slot in plan.shape)
        slots = filter(None, (*(headline.slot for headline in plan.headlines), plan.lead, plan.photo))
        unspanned = inside - _get_cells(slot._replace(span=slot.span - 1) for slot in slots)
        for column, start, stop in _group_runs({(c, line) for c, line in unspanned if (c + 1, line) in inside}):
            add_column_rule(column, start + plan.boxed / 2, stop + plan.boxed / 2, thin, 0.55)
        if plan.boxed:
            _add_border(forme, style, grid, plan.shape[0]._replace(span=len(plan.shape)))
            continue
        cells = _get_cells(plan.shape)
        for column, start, stop in _group_runs({(c + 1, line) for c, line in cells} - cells - boxed):
            if column < grid.columns or grid.area.direction == "vertical":
                add_column_rule(column - 1, start - 0.5, stop - 0.5, thick, 1)
        for column, _, stop, _ in plan.shape:
            if stop <= grid.lines and (column, stop) not in boxed:
                inline = max(column * grid.step - (grid.gap + 1) // 2, 0)
                length = (column + 1) * grid.step - grid.gap // 2 - inline
                block = (stop - 0.5) * grid.line_advance - thin
                forme.add_ink_fill(grid.area.make_subframe(inline, block, length, thick).box)


def _add_border(forme: Forme, style: NewspaperStyle, grid: Grid, slot: Slot) -> None:
    """Add a thick border, a double border, or a thin border around a tint."""
    box, thin = grid.get_frame(slot._replace(stop=slot.stop - 1)).box.grown(grid.font_size // 6), style.hairline
    kind = ("thick", "double", "tinted")[(style.issue + slot.column) % 3]
    inner = box.grown(-3 * thin).get_edges(thin) if kind == "double" else []
    for edge in box.get_edges(3 * thin if kind == "thick" else thin) + inner:
        forme.add_ground(edge, style.accent)
    if kind == "tinted":
        forme.add_ink_fill(box, 0.07)


def _get_cells(slots: Iterable[Slot]) -> _Cells:
    return {cell for c, start, stop, span in slots for cell in product(range(c, c + span), range(start, stop))}


def _group_runs(cells: _Cells) -> Iterator[tuple[int, int, int]]:
    """Yield the column, start and stop of each run of consecutive lines."""
    for (column, _), group in groupby(enumerate(sorted(cells)), lambda pair: (pair[1][0], pair[1][1] - pair[0])):
        lines = [line for _, (_, line) in group]
        yield column, lines[0], lines[-1] + 1
