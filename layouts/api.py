"""The names that `kumihan.layouts` exports."""

from ..engine.boxes.containers import Overlay, Panel, Row, Stack
from ..engine.boxes.flow import Flow
from ..engine.boxes.leaves import CustomBox, Embed, Image, Rule, Spacer
from ..engine.boxes.node import Node
from ..engine.boxes.pagination import PageInfo, PageTemplate
from ..engine.boxes.style import Style
from ..engine.boxes.table import Table
from ..engine.boxes.table_grid import Cell, TableStyle
from ..engine.boxes.text import Checkbox, Comb, FieldValue, Text
from ..engine.text_spans import Emphasis, Ruby
from .fake_data import Person
from .theme import ThemeRanges
from .tree import LayoutContext, TreeLayout

__all__ = [
    "Cell", "Checkbox", "Comb", "CustomBox", "Embed", "Emphasis", "FieldValue", "Flow", "Image", "LayoutContext",
    "Node", "Overlay", "PageInfo", "PageTemplate", "Panel", "Person", "Row", "Ruby", "Rule", "Spacer", "Stack",
    "Style", "Table", "TableStyle", "Text", "ThemeRanges", "TreeLayout",
]  # fmt: skip
