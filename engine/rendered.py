"""The public page type: an image and its labels. Per-character Python objects are built on demand."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import methodcaller
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from ..errors import KumihanError
from .encoding import SUFFIXES, encode_image
from .enums import CharBoxes, ImageFormat
from .geometry import boxes_to_quads
from .labels import FORMAT, Block, Field, InvoiceRecord, Label, Line
from .page import Page, Regions
from .painter import paint_page
from .quad_json import encode_line_quads
from .raster import Raster
from .transcription import transcribe_blocks

_FORMATS: dict[str, ImageFormat] = {".jpeg": "jpeg", **{suffix: name for name, suffix in SUFFIXES.items()}}


@dataclass(frozen=True, eq=False, repr=False)
class RenderedPage:
    id: str
    raster: Raster
    regions: Regions
    meta: dict[str, Any]

    def __repr__(self) -> str:
        return f"<RenderedPage {self.id}: {self.width} x {self.height} px, {len(self.chars)} characters>"

    @property
    def width(self) -> int:
        return self.raster.pixels.shape[1]

    @property
    def height(self) -> int:
        return self.raster.pixels.shape[0]

    @cached_property
    def image(self) -> np.ndarray:
        """Height x width x RGB, as uint8."""
        return np.require(self.raster.to_rgb(), requirements="W")

    @property
    def pil(self) -> Image.Image:
        """The image in RGB, for Pillow."""
        return self.raster.to_pil().convert("RGB")

    @property
    def chars(self) -> list[str]:
        """Every grapheme cluster, in reading order."""
        return self.regions.chars

    @cached_property
    def char_quads(self) -> np.ndarray:
        """A row of eight floats for each of `chars`."""
        return self.regions.char_quads.astype(np.float32)

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines]

    @cached_property
    def blocks(self) -> list[Block]:
        quads = self.regions.char_quads
        return self._build_blocks([quads[start:stop].tolist() for start, stop in pairwise(self.regions.line_bounds)])

    @cached_property
    def text(self) -> str:
        """The transcription: whole paragraphs in reading order, separated by blank lines."""
        first_blocks = [region.first_block for region in self.regions.blocks]
        return transcribe_blocks(self._encoded_blocks, first_blocks, self.meta.get("ruby_in_text", False))

    @property
    def fields(self) -> list[Field] | None:
        """The typed values of an invoice."""
        pairs, quads = self.regions.fields, self.regions.field_quads.tolist()
        return None if pairs is None else [Field(*pair, quad) for pair, quad in zip(pairs, quads, strict=True)]

    @property
    def record(self) -> InvoiceRecord | None:
        return self.regions.record

    @property
    def label(self) -> Label:
        return self._build_label(self.blocks)

    def label_json(self) -> bytes:
        """Return the contents of the label file."""
        return msgspec.json.encode(self._build_label(self._encoded_blocks), enc_hook=methodcaller("tolist"))

    def _build_label(self, blocks: list[Block]) -> Label:
        return Label(FORMAT, self.id, self.width, self.height, self.text, blocks, self.meta, self.fields, self.record)

    @cached_property
    def _encoded_blocks(self) -> list[Block]:
        """`blocks` with each line's character quads as encoded JSON, which is faster than building lists."""
        return self._build_blocks(encode_line_quads(self.regions.char_quads, self.regions.line_bounds))

    def _build_blocks(self, line_char_quads: list[Any]) -> list[Block]:
        chars, blocks = self.regions.chars, []
        spans = zip(pairwise(self.regions.line_bounds), self.regions.line_quads.tolist(), line_char_quads, strict=True)
        lines = [Line("".join(chars[a:b]), quad, chars[a:b], quads) for (a, b), quad, quads in spans]
        for region, quad in zip(self.regions.blocks, self.regions.block_quads.tolist(), strict=True):
            block_lines = lines[region.lines.start : region.lines.stop]
            text = "".join([line.text for line in block_lines])
            blocks.append(Block(len(blocks), region.kind, region.direction, text, quad, block_lines, **region.keys))
        return blocks

    def save(self, path: str | Path) -> None:
        """Write the image in the format of the suffix of `path`, and the label beside it as `.json`."""
        path = Path(path)
        if path.suffix.lower() not in _FORMATS:
            raise KumihanError(f"{path}: the name must end in one of {', '.join(_FORMATS)}")
        image = encode_image(self.raster, _FORMATS[path.suffix.lower()])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(image)
        path.with_suffix(".json").write_bytes(self.label_json())


def render_page(page: Page, page_id: str = "page", char_boxes: CharBoxes = "ink") -> RenderedPage:
    regions = page.regions
    if char_boxes == "cell":
        regions = replace(regions, char_quads=boxes_to_quads(page.cells[: len(regions.chars)]))
    return RenderedPage(page_id, paint_page(page), regions, page.meta | {"char_boxes": char_boxes})
