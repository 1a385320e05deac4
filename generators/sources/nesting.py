"""Indents and markers of nested block quotes, lists and footnotes."""

from dataclasses import dataclass

from ...layouts.titles import estimate_em_length
from .paragraphs import INDENT

BULLET = "・"
QUOTE_INDENT = 2  # em
MAX_INDENT = 12  # em; a deeper indent would leave no space for text

_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


@dataclass
class Container:
    """An open block quote, list, list item or footnote."""

    tag: str = ""
    indent: float = 0
    depth: int = 0  # list nesting depth
    marker: str = ""
    number: int | None = None  # of an ordered list's next item
    delimiter: str = "."

    def open_child(self, tag: str, attributes: dict[str, str]) -> Container:
        child = Container(tag, self.indent, self.depth + (tag in ("ul", "ol")))
        if tag == "ol":
            child.number = parse_int_attribute(attributes.get("start"), 1)
            child.delimiter = attributes.get("delimiter", ".")
        elif tag == "footnote":
            child.marker = attributes.get("sign", "※") + INDENT
        elif tag == "li":
            child.marker = self._take_marker()
        indent = QUOTE_INDENT if tag == "blockquote" else estimate_em_length(child.marker, 0.5)
        child.indent = min(child.indent + indent, MAX_INDENT)
        return child

    def _take_marker(self) -> str:
        """Return the next marker. Full-width forms stay upright, and give an exact hanging indent in every font."""
        if self.number is None:
            return BULLET
        digits = str(self.number)
        self.number += 1
        delimiter = "）" if self.delimiter == ")" else "．"
        return (digits.translate(_FULL_WIDTH) if len(digits) == 1 else digits) + delimiter


def parse_int_attribute(attribute: str | None, default: int) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 10 else default
