"""Conversion of a source table's cells to the rows of a `Table`."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ..engine.boxes import table_grid
from ..engine.boxes.text import Text
from ..engine.document import ParagraphStyle, TextStyle
from .passages import Cell

_LINE_HEIGHT = 1.35
_NUMBER = re.compile(r"[-+−△▲¥￥$]?\d[\d,.，．]*[%％円]?")


def build_rows(
    cells: Sequence[Cell], text: TextStyle, header: TextStyle, source: str | None
) -> list[list[table_grid.Cell]]:
    """A cell without `align` is centred if it is a header, and aligned at its end in a column of numbers."""
    textual = {c.column for c in cells if len(c.text) > 1 and not (c.header or _NUMBER.fullmatch(c.text))}
    numeric = {cell.column for cell in cells if _NUMBER.fullmatch(cell.text)} - textual
    text_styles = [replace(style, inline_scale=1) for style in (text, header)]
    rows = [[] for _ in range(max(cell.row + cell.row_span for cell in cells))]
    for cell in cells:
        align = cell.align or ("centre" if cell.header else "end" if cell.column in numeric else "start")
        style = ParagraphStyle(text_styles[cell.header], _LINE_HEIGHT, align=align)
        content = Text(cell.text, marks=cell.marks, source=source, style=style)
        rows[cell.row].append(table_grid.Cell(content, cell.row_span, cell.column_span, cell.header))
    return rows
