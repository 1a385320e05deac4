"""Templates: the analysis of a source as editable JSON, with overlay images that number its regions."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import cv2
import msgspec
import numpy as np
import regex
from msgspec import Meta, Struct
from PIL import Image

from ...engine.clusters import split_visible_clusters
from ...engine.geometry import boxes_to_quads
from ...errors import KumihanError, format_suggestion
from ...file_io import write_atomically
from ...layouts.invoice.fields import FieldName
from ..quads import measure_quad
from .files import PageImage
from .json_text import read_json
from .page_reader import rotate_page
from .positions import sort_reading_order
from .source_page import Mark, MarkKind, SourcePage, TextSegment

SUFFIX = ".json"
_MIN_THICKNESS = 2  # pixels
_STATIC_COLOUR, _VALUE_COLOUR, _MARK_COLOUR = (0, 130, 60), (215, 30, 30), (30, 80, 220)


class Region(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    id: int | None = None
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom; overrides `quad`
    quad: Annotated[tuple[float, ...], Meta(min_length=8, max_length=8)] | None = None


class TextRegion(Region, kw_only=True):
    field: FieldName | Literal["keep"]
    text: Annotated[str, Meta(max_length=1000)]
    cuts: tuple[float, ...] = ()


class MarkRegion(Region, kw_only=True):
    kind: MarkKind


class TemplatePage(Struct, forbid_unknown_fields=True):
    quarter_turns: Literal[0, 1, 2, 3]
    pieces: list[TextRegion]
    marks: list[MarkRegion] = []


class Template(Struct, forbid_unknown_fields=True):
    format: Literal[1]
    source: str  # relative to the template's directory
    sha256: str
    pages: list[TemplatePage]


def read_template(path: Path) -> Template:
    """Read the template at `path`. Errors give a location in the file, but none of its text."""

    def format_field_error(match: re.Match[str]) -> str:
        return "no such field" + format_suggestion(match[1], ("keep", *get_args(FieldName)))

    try:
        return read_json(path, "template", Template)
    except KumihanError as error:
        message = re.sub(r"Invalid enum value '(.*)'(?= - at .+field`)", format_field_error, str(error))
        raise KumihanError(message) from None


def load_pages(template: Template, images: Sequence[PageImage]) -> list[SourcePage]:
    if len(images) != len(template.pages):
        raise KumihanError(f"the template has {len(template.pages)} pages, and its source has {len(images)}")
    pages = []
    for page_index, (page, image) in enumerate(zip(template.pages, images, strict=True)):
        pixels, prefix = rotate_page(image, page.quarter_turns).pixels, f"pages[{page_index}]"
        segments = [_parse_segment(region, pixels, f"{prefix}.pieces[{i}]") for i, region in enumerate(page.pieces)]
        marks = (Mark(m.kind, _parse_quad(m, pixels, f"{prefix}.marks[{i}]")) for i, m in enumerate(page.marks))
        pages.append(SourcePage(pixels, sort_reading_order(segments), tuple(marks), page.quarter_turns))
    return pages


def _parse_quad(region: Region, pixels: np.ndarray, location: str) -> tuple[float, ...]:
    if region.box:
        left, top, right, bottom = region.box
        quad = (left, top, right, top, right, bottom, left, bottom)
    elif not (quad := region.quad):
        raise KumihanError(f"`{location}` of the template needs a `box` or a `quad`")
    corners, size = np.reshape(quad, (4, 2)), np.array(pixels.shape[1::-1])
    inside = (np.abs(corners.mean(axis=0) / size - 0.5) <= 0.5).all() and (np.abs(corners / size - 0.5) < 0.6).all()
    if not inside or cv2.contourArea(corners.astype(np.float32), oriented=True) <= 0:
        raise KumihanError(f"`{location}` of the template is empty, or not on the page of {size[0]} x {size[1]} px")
    if min(measure_quad(quad)) >= _MIN_THICKNESS:
        return quad
    # A thinner quad has too few pixels to measure, so it is replaced by its padded bounding box.
    box = np.concatenate((corners.min(axis=0) - _MIN_THICKNESS / 2, corners.max(axis=0) + _MIN_THICKNESS / 2))
    return tuple(boxes_to_quads(box[None])[0].tolist())


def _parse_segment(region: TextRegion, pixels: np.ndarray, location: str) -> TextSegment:
    """Validate `region`. If its `cuts` no longer match its text, the characters are spaced evenly."""
    text = regex.sub(r"[\p{Cc}\p{Zl}\p{Zp}]", " ", unicodedata.normalize("NFC", region.text))  # keep one line
    if not "".join(split_visible_clusters(text)).strip():
        raise KumihanError(f"`{location}.text` of the template has no visible text")
    cuts, count = region.cuts, len(text)
    if len(cuts) != count + 1 or list(cuts) != sorted(cuts) or not 0 <= cuts[0] < cuts[-1] <= 1:
        cuts = tuple(np.linspace(0, 1, count + 1).tolist())
    field = None if region.field == "keep" else region.field
    return TextSegment(text, _parse_quad(region, pixels, location), cuts, field)


def save_template(path: Path, source: Path, sha256: str, pages: Sequence[SourcePage]) -> None:
    """Write the template to `path` with one region per line, and an overlay image of each page beside it."""
    entries, first_id = [], 1
    for number, page in enumerate(pages, 1):
        segments = [{"field": s.field or "keep", "text": s.text, "quad": s.quad, "cuts": s.cuts} for s in page.segments]
        pieces = _format_regions(segments, first_id)
        marks = _format_regions([mark._asdict() for mark in page.marks], first_id + len(segments))
        entries.append(f'{{"quarter_turns": {page.quarter_turns},\n "pieces": {pieces},\n "marks": {marks}}}')
        Image.fromarray(_draw_overlay(page, first_id)).save(path.with_name(f"{path.stem}-page-{number}.png"))
        first_id += len(segments) + len(page.marks)
    relative_path = Path(os.path.relpath(source.resolve(), path.parent.resolve())).as_posix()
    header = _encode_json({"format": 1, "source": relative_path, "sha256": sha256})
    with write_atomically(path) as file:
        file.write((f'{header[:-1]},\n"pages": [\n' + ",\n".join(entries) + "\n]}\n").encode())


def _encode_json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=float), indent=0).decode()


def _format_regions(regions: Sequence[dict[str, Any]], first_id: int) -> str:
    lines = (f"\n  {_encode_json({'id': index} | region)}" for index, region in enumerate(regions, first_id))
    return "[" + ",".join(lines) + "\n ]"


def _draw_overlay(page: SourcePage, first_id: int) -> np.ndarray:
    """Draw the numbered regions at the page's own size, so that image coordinates are valid in a `box`."""
    overlay = cv2.addWeighted(page.pixels, 0.6, page.pixels, 0, 102)
    regions = [(segment.quad, _VALUE_COLOUR if segment.field else _STATIC_COLOUR) for segment in page.segments]
    regions += [(mark.quad, _MARK_COLOUR) for mark in page.marks]
    size = max(float(np.median([min(measure_quad(quad)) for quad, _ in regions] or [0])) / 64, 0.3)
    for number, (quad, colour) in enumerate(regions, first_id):
        corners = np.reshape(quad, (4, 2)).round().astype(np.int32)
        cv2.polylines(overlay, [corners], True, colour, max(round(size * 2), 1), cv2.LINE_AA)
        left, top = corners.min(axis=0).tolist()
        origin = (left, max(top - 2, 10))
        cv2.putText(overlay, str(number), origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
    return overlay
