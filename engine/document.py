"""The engine's input: paragraphs, styles and pictures. Lengths are in pixels unless marked as em."""

from typing import Literal, Protocol, runtime_checkable

import numpy as np
from msgspec import Struct

from ..fonts.font import Font
from .colour import Colour
from .enums import Strictness
from .labels import BlockKind
from .text_spans import Emphasis, Mark, Ruby

Alignment = Literal["justify", "start", "centre", "end"]

ALIGNMENT_FRACTIONS = {"centre": 0.5, "end": 1}  # of the free space that goes before the content; 0 for any other
_ANNOTATED_LINE_HEIGHT = 1.65


class TextStyle(Struct, frozen=True, cache_hash=True):
    font: Font
    size: float
    bold: bool = False
    colour: Colour | None = None  # None is the page's ink
    inline_scale: float = 1  # newspapers compress their glyphs to about 0.85


class ParagraphStyle(Struct, frozen=True, cache_hash=True):
    text: TextStyle
    line_height: float = 1.75  # em
    indent: float = 0  # em, added on the first line; negative to hang
    align: Alignment = "justify"
    start_indent: float = 0  # em, on every line
    end_indent: float = 0  # em
    tracking: float = 0  # em between characters
    space_before: int = 0  # dropped at the start of a frame
    space_after: int = 0
    grid_lines: int = 0  # centre a heading in this many lines of the baseline grid, or more if it wraps
    keep_with_next: bool = False

    @property
    def line_advance(self) -> int:
        """The distance between lines, in whole pixels so that they are evenly spaced."""
        return round(self.text.size * self.line_height)


class Paragraph(Struct, frozen=True):
    text: str
    style: ParagraphStyle
    kind: BlockKind = "paragraph"
    marks: tuple[Mark, ...] = ()
    source: str | None = None  # the id of the source record
    continues: bool = False  # it began on an earlier page, so it takes no indent
    new_page: bool = False
    role: str | None = None  # None for the default of `kind`
    level: int = 0  # of a heading or a list item, from 1
    notes: tuple[Footnote, ...] = ()

    @property
    def line_advance(self) -> int:
        """The style's line advance, increased if ruby, dots or side lines would not fit between lines."""
        if self.marks and any(map(_is_beside_line, self.marks)):
            return max(self.style.line_advance, round(self.style.text.size * _ANNOTATED_LINE_HEIGHT))
        return self.style.line_advance


class Footnote(Struct, frozen=True):
    """Paragraphs that a `Flow` sets at the foot of the page that holds their mark."""

    offset: int  # of the mark: a cluster index in a paragraph, or a row index in a table
    paragraphs: tuple[Paragraph, ...]


def _is_beside_line(mark: Mark) -> bool:
    return isinstance(mark, Ruby) or (isinstance(mark, Emphasis) and mark.kind in ("dots", "side-line"))


class HouseRules(Struct, frozen=True, cache_hash=True):
    """The choices that JLREQ leaves to the publisher."""

    strictness: Strictness = "very-strict"
    hanging: bool = False  # a comma or stop may hang past the end of the line
    combined_digits: int = 3  # in vertical text, a lone number of up to this many digits is tate-chu-yoko
    upright_capitals: int = 0  # and a lone acronym of up to this many letters stands upright
    bracket_indent: float = 0  # em more for a paragraph that opens with a bracket; literary publishers use -0.5


@runtime_checkable
class Picture(Protocol):
    @property
    def aspect(self) -> float:
        """Width over height."""
        ...

    @property
    def source(self) -> str:
        """The picture's origin, as recorded in the label."""
        ...

    def draw(self, width: int, height: int) -> np.ndarray:
        """Return RGB pixels of exactly `width` x `height`."""
        ...
