"""Seals, logos and barcodes. Each is a figure, and its characters are labelled text."""

from typing import NamedTuple

import numpy as np
import zxingcpp
from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.colour import Colour
from ...engine.emblems import CIRCLE, EMBLEMS, ROUNDED_SQUARE, fit_outline, get_seal_text_box, pad_seal_columns
from ...engine.forme import Forme
from ...engine.geometry import Box, Frame
from ...engine.sketch import Sketch, SketchLook
from ...fonts.font import Font
from ..api import CustomBox, Image, Row, Stack, Style, Text
from ..job import Job
from ..sampling import sample_bool, sample_choice
from .parties import Company
from .style import WHITE

_SEAL_COLOURS = ((214, 48, 38), (226, 66, 44), (200, 34, 46), (230, 80, 66))


class GraphicsStyle(NamedTuple):
    seal: str | None  # "square" or "round"
    overlaps: bool  # the seal is stamped over the end of the issuer's name
    seal_colour: Colour
    seal_font: Font
    emblem: int | None  # an index into `EMBLEMS`; None for no logo
    logo_font: Font
    capitals: bool


def sample_graphics_style(job: Job, is_japanese: bool) -> GraphicsStyle:
    rng, options = job.rng, job.options
    has_seal = is_japanese and sample_bool(rng, options.seal_odds)
    return GraphicsStyle(
        seal=sample_choice(rng, ("square", "square", "square", "round")) if has_seal else None,
        overlaps=sample_bool(rng, options.seal_overlap_odds),
        seal_colour=sample_choice(rng, _SEAL_COLOURS),
        seal_font=job.sample_font("mincho"),
        emblem=int(rng.integers(len(EMBLEMS))) if sample_bool(rng, options.logo_odds) else None,
        logo_font=job.sample_font("gothic", "rounded", "mincho"),
        capitals=sample_bool(rng, 0.5),
    )


def build_company_seal(context: Context, graphics: GraphicsStyle, company: Company, size: int) -> Image:
    brand, is_round, split = company.brand.text, graphics.seal == "round", len(company.stem.text)
    prefix, suffix = company.form.split("*")
    parts = prefix, *([brand] if len(brand) <= 5 else [brand[:split], brand[split:]]), suffix
    text_box = get_seal_text_box(Box(0, 0, size, size), is_round)
    columns, outline = pad_seal_columns([part for part in parts if part]), CIRCLE if is_round else ROUNDED_SQUARE
    return _build_seal(context, graphics, outline, size, columns, text_box.width, text_box.height)


def build_name_seal(context: Context, graphics: GraphicsStyle, name: str, size: int) -> Image:
    width, height = round(size * 0.46), round(size * (0.46 if len(name) == 1 else 0.76))
    return replace(_build_seal(context, graphics, CIRCLE, size, [name], width, height), align="centre")


def build_logo(context: Context, graphics: GraphicsStyle, company: Company, size: int) -> Image:
    """Return an emblem of `size` pixels, followed by the company's name in Latin letters."""
    assert graphics.emblem is not None
    emblem, colour, gap = EMBLEMS[graphics.emblem], context.resolve_colour("brand"), size // 4
    name = company.stem.latin.upper() if graphics.capitals else company.stem.latin.title()
    style = Style(graphics.logo_font, size * 0.6, True, colour, line_height=1, tracking=0.06 * graphics.capitals)
    text = Text(name, overflow="condense", style=style)
    initial_style = replace(style, colour=WHITE, tracking=0, align="centre")
    initial = Text(name[0] if len(emblem) == 1 else "", style=initial_style, inline_size=size)
    picture = _create_sketch("logo", context, size + gap + text.measure_inline_size(context) + 2, size)
    for outline, opacity in emblem:
        picture.add_polygon(fit_outline(outline, size - 1, size - 1), picture.style.lighten_colour(colour, opacity))
    overlay = Row([initial, text], gap, "centre", role="figure_text")
    return Image(picture, overlay=overlay, role="logo", inline_size=picture.width, block_size=size)


def build_barcode(number: str) -> CustomBox:
    """Return an even number of digits as a centred Interleaved 2 of 5 barcode."""
    barcode = zxingcpp.create_barcode(number, zxingcpp.BarcodeFormat.ITF)
    modules = np.array(zxingcpp.write_barcode_to_image(barcode, add_quiet_zones=False))[0] == 0
    bars = np.flatnonzero(np.diff(modules, prepend=False, append=False)).reshape(-1, 2)

    def draw_barcode(forme: Forme, frame: Frame) -> None:
        module_width, height = max(frame.inline_size // len(modules), 1), frame.block_size
        width = module_width * len(modules)
        frame = frame.make_subframe((frame.inline_size - width) // 2, 0, width, height)
        forme.add_block("figure", frame, role="barcode")
        for start, stop in (bars * module_width).tolist():
            forme.add_fills(1, frame.make_subframe(start, 0, stop - start, height).box)

    return CustomBox(draw_barcode, block_size="2.4em", margin=("0.6em", "1em", "0.2em", "1em"))


def _build_seal(
    context: Context, graphics: GraphicsStyle, outline: np.ndarray, size: int, columns: list[str], *text_size: int
) -> Image:
    """Each of the vertical `columns` is stretched to fill the height of `text_size`."""
    picture, (width, height) = _create_sketch("seal", context, size, size), text_size
    picture.add_polygon(fit_outline(outline, size, size), graphics.seal_colour)
    picture.add_polygon(fit_outline(outline, size, size, max(size / 24, 1)), context.theme.paper)
    font_size, lines = width // len(columns), []
    for column in columns:
        scale = 10 * height // (font_size * len(column)) / 10
        style = Style(graphics.seal_font, font_size, True, graphics.seal_colour, scale, 1, "centre")
        lines.append(Text(column, overflow="condense", style=style, role="figure_text"))
    overlay = Stack(lines, direction="vertical", inline_size="auto", block_size=height, align="centre")
    return Image(picture, overlay=overlay, role="stamp", inline_size=size, block_size=size)


def _create_sketch(source: str, context: Context, width: int, height: int) -> Sketch:
    picture = Sketch(SketchLook(context.style.text, (), context.theme.paper), width, height)
    picture.source = source
    return picture
