"""The structure of a text, without style. Prepared files store these fields by name."""

from typing import Literal

from msgspec import Struct

from ..engine.text_spans import Mark

Role = Literal["paragraph", "heading", "item", "footnote", "table"]


class Cell(Struct, frozen=True):
    text: str  # no tabs or line ends
    row: int
    column: int
    row_span: int = 1
    column_span: int = 1
    header: bool = False
    align: Literal["start", "centre", "end"] | None = None
    marks: tuple[Mark, ...] = ()


class Passage(Struct, frozen=True):
    """A paragraph, heading, list item, footnote or table. Lengths are in em."""

    text: str  # an item's includes its bullet or number; a table's has a line per row, with tabs between cells
    role: Role = "paragraph"
    level: int = 0  # of a heading or an item, from 1
    marks: tuple[Mark, ...] = ()
    indent: float = 0  # of every line
    first_indent: float | None = None  # added on the first line, negative to hang; None lets the layout decide
    end_indent: float = 0
    align: Literal["centre", "end"] | None = None
    new_page: bool = False
    continues: bool = False  # the rest of a paragraph that was split
    cells: tuple[Cell, ...] = ()  # of a table, row by row, covering its grid exactly once
