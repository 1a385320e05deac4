"""Normalises ragged table rows with spans to cells that cover a grid exactly once."""

from msgspec.structs import replace

from ...layouts.passages import Cell, Passage

MAX_TABLE_COLUMNS = 50


def build_table(rows: list[list[Cell]]) -> list[Passage]:
    """Return a table passage, or none if it has no text. Over `MAX_TABLE_COLUMNS`, each cell becomes a paragraph."""
    if rows and all(cell.header and not cell.text and cell.row_span == 1 for cell in rows[0]):
        rows = rows[1:]  # Markdown requires a header row, so authors leave it empty
    if not any(cell.text for row in rows for cell in row):
        return []
    cells = _position_cells(rows)
    if cells is None:
        return [Passage(cell.text, marks=cell.marks) for row in rows for cell in row if cell.text]
    lines: list[list[str]] = [[] for _ in rows]
    for cell in cells:
        lines[cell.row].append(cell.text)
    return [Passage("\n".join(map("\t".join, lines)), "table", cells=tuple(cells))]


def _position_cells(rows: list[list[Cell]]) -> list[Cell] | None:
    cells: list[Cell] = []
    occupied: set[tuple[int, int]] = set()
    for index, row in enumerate(rows):
        column = 0
        for cell in row:
            while (index, column) in occupied:
                column += 1
            if column + cell.column_span > MAX_TABLE_COLUMNS:
                return None
            row_span = min(cell.row_span, len(rows) - index)
            overlaps = (x for x in range(cell.column_span) if (index, column + x) in occupied)
            column_span = next(overlaps, cell.column_span)
            occupied.update((index + y, column + x) for y in range(row_span) for x in range(column_span))
            cells.append(replace(cell, row=index, column=column, row_span=row_span, column_span=column_span))
    width = max(column for _, column in occupied) + 1
    cells += (Cell("", y, x) for y in range(len(rows)) for x in range(width) if (y, x) not in occupied)
    return sorted(cells, key=lambda cell: (cell.row, cell.column))
