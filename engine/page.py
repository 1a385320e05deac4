"""A finished page as passive data, read by the painter and the label writer."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..fonts.bitmap import Bitmap
from .colour import Colour
from .document import Picture
from .geometry import Box
from .labels import BlockKind, Direction, InvoiceRecord

MAX_PIXELS = 150_000_000  # A1 at 400 dpi is 124 million


class InkFill(NamedTuple):
    """A rectangle in the page's ink, such as a rule or a caption's background. `opacity` is from 0 to 1."""

    box: Box
    opacity: float


class BackgroundFill(NamedTuple):
    """A colour or a picture, painted over earlier backgrounds and under all ink fills and text."""

    box: Box
    paint: Colour | Picture


class Region(NamedTuple):
    """A block of the label, without its geometry."""

    kind: BlockKind
    direction: Direction
    lines: range
    keys: dict[str, Any]  # the optional keys of `labels.Block`
    first_block: int  # index of the first block of its paragraph on this page


@dataclass(frozen=True, slots=True)
class Regions:
    """The labelled content of a page, in reading order. Each quad is a row of eight coordinates."""

    chars: list[str]
    line_bounds: list[int]  # line i is chars[line_bounds[i]:line_bounds[i + 1]]
    blocks: list[Region]
    char_quads: np.ndarray
    line_quads: np.ndarray
    block_quads: np.ndarray
    # Only on invoices:
    fields: list[tuple[str, str]] | None = None  # name and text
    field_quads: np.ndarray = field(default_factory=lambda: np.empty((0, 8)))
    record: InvoiceRecord | None = None


@dataclass(frozen=True, slots=True)
class Page:
    width: int
    height: int
    paper: Colour
    ink: Colour
    backgrounds: list[BackgroundFill]
    ink_fills: list[InkFill]
    bitmaps: list[Bitmap]  # each distinct glyph bitmap; `BLANK` for a space
    colours: list[Colour | None]  # of each bitmap; None for the page's ink
    # An entry for each character in reading order, and then for each emphasis dot:
    slots: np.ndarray  # index into `bitmaps`
    boxes: np.ndarray  # left, top, right and bottom of the bitmap, or of a space's cell
    cells: np.ndarray  # the em cell
    regions: Regions
    meta: dict[str, Any]
