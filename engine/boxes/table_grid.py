"""A table's cells and style, and the placement of the cells on its grid."""

from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

from ...errors import KumihanError
from ..enums import Ruling
from .containers import Child, to_node
from .node import Node
from .style import Length, Paint
from .text import Text

BLANK = Text()  # the content of every empty cell, which needs no shaping or measuring


class Cell(NamedTuple):
    content: Child = None
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    background: Paint | None = None  # None for the table's header or stripe tint, and 0 for none


class TableStyle(NamedTuple):
    ruling: Ruling | Literal["columns"] = "grid"
    rule_width: int | None = None  # px; None for the theme's
    border_width: int | None = None  # px; None for `rule_width`
    header_tint: Paint = 0.1
    stripe_tint: Paint = 0  # of every other row
    min_width_fraction: float = 1  # of the frame, to which automatic columns are widened
    rule_paint: Paint = 1.0
    padding: Length | None = None  # at both ends of a cell's lines; None adapts to the space
    has_top_rule: bool = True  # False omits the rule before the first row, unless the ruling has side borders


class GridCell(NamedTuple):
    content: Node
    row: int
    column: int
    row_span: int
    column_span: int
    header: bool
    background: Paint | None


def place_cells(rows: Sequence[Sequence[Cell | Child]], header_rows: int, min_columns: int) -> list[GridCell]:
    """Place each cell in the first free column of its row, as HTML does, and fill the gaps with empty cells."""
    cells, occupied = [], set[tuple[int, int]]()
    for row, row_cells in enumerate(rows):
        if isinstance(row_cells, str | Node | Cell):
            raise KumihanError(f"row {row + 1} of a Table is not a list of cells")
        column = 0
        for cell in row_cells:
            content, row_span, column_span, header, background = cell if isinstance(cell, Cell) else Cell(cell)
            while (row, column) in occupied:
                column += 1
            slots = set(product(range(row, row + row_span), range(column, column + column_span)))
            if not slots or slots & occupied or row + row_span > len(rows):
                cause = "is under 1, overlaps another cell or passes the last row"
                raise KumihanError(f"the span of the cell in row {row + 1}, column {column + 1} of a Table {cause}")
            occupied |= slots
            node = BLANK if content is None else to_node(content)
            cells.append(GridCell(node, row, column, row_span, column_span, header or row < header_rows, background))
    column_count = max((column + 1 for _, column in occupied), default=0)
    if min_columns and column_count > min_columns:
        raise KumihanError(f"a Table has {min_columns} column widths, and a row with {column_count} columns")
    gaps = [slot for slot in product(range(len(rows)), range(min_columns or column_count)) if slot not in occupied]
    cells += [GridCell(BLANK, row, column, 1, 1, row < header_rows, None) for row, column in gaps]
    return sorted(cells, key=lambda cell: cell[1:3]) if gaps else cells
