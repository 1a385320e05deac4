"""Reports the coverage and features of each font in a pool, and draws a specimen sheet."""

from collections.abc import Iterable, Sequence
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

from ..engine.document import Paragraph, ParagraphStyle, TextStyle
from ..engine.encoding import encode_image
from ..engine.forme import Forme
from ..engine.geometry import Box, Frame
from ..engine.glyphs import resolve_glyphs
from ..engine.rendered import RenderedPage, render_page
from ..engine.textbox import TextBox
from ..errors import KumihanError
from ..fonts.catalogue import load_fonts
from ..fonts.face import open_face
from ..fonts.font import SANS, Font
from ..fonts.roles import FontStyle, classify_font
from .sources.coverage import character_list

_VERTICAL_FORMS = "ー、。「」『』（）【】〈〉《》〔〕…―〜～っゃッャ"

_FONT_SIZE = 26
_CARD_WIDTH, _CARD_HEIGHT, _PADDING = 640, 240, 20
_VERTICAL_WIDTH = 130
_SAMPLE = "吾輩は猫である。名前はまだ無い。鬱蒼たる薔薇園のカフェ Abg 123"
_BOLD_SAMPLE = "見出しの太字、組版の基本。"
_VERTICAL_SAMPLES = ("「コーヒー」を", "ちょっと……。", "（朝〜夜）、")


class FontReport(NamedTuple):
    font: Font
    style: FontStyle
    jis1: float  # the fraction of that level's kanji for which the font itself has ink
    jis2: float
    missing_forms: str  # the characters whose vertical forms come from a fallback font


def list_fonts(paths: Iterable[str | Path] = (), *, specimen: str | Path | None = None) -> list[FontReport]:
    """Report on the pool that `--fonts` would load from `paths`. `specimen` is a PNG file to draw the fonts in."""
    if specimen and Path(specimen).suffix.lower() != ".png":
        raise KumihanError(f"{specimen}: the name of a specimen sheet must end in .png")
    fonts = load_fonts(paths)
    if specimen:
        image = encode_image(draw_specimen(fonts).raster, "png")
        Path(specimen).parent.mkdir(parents=True, exist_ok=True)
        Path(specimen).write_bytes(image)
    return [_inspect_font(font) for font in fonts]


def _inspect_font(font: Font) -> FontReport:
    jis1, jis2 = (_measure_coverage(font, character_list(level)) for level in ("jis1", "jis2"))
    return FontReport(font, classify_font(font), jis1, jis2, _find_missing_vertical_forms(font))


def _measure_coverage(font: Font, characters: tuple[str, ...]) -> float:
    face = open_face(font.regular)
    return sum(face.shape(character) is not None for character in characters) / len(characters)


def _find_missing_vertical_forms(font: Font) -> str:
    """Use the engine's glyph resolution, which rejects incorrect forms that a font offers."""
    face = open_face(font.regular)
    glyphs = resolve_glyphs([*_VERTICAL_FORMS], font, bold=False, vertical=True, inline_scale=1)
    return "".join(
        character
        for character, glyph in zip(_VERTICAL_FORMS, glyphs, strict=True)
        if not (glyph.outline and glyph.outline.face.id == font.regular and (horizontal := face.shape(character)))
        or glyph.outline.glyphs == horizontal.glyphs
    )


def draw_specimen(fonts: Sequence[Font]) -> RenderedPage:
    """Draw a card for each font, with the same fallback and bold as on a page."""
    column_count = ceil(sqrt(len(fonts) * _CARD_HEIGHT / _CARD_WIDTH))
    row_count = ceil(len(fonts) / column_count)
    forme = Forme(column_count * _CARD_WIDTH, row_count * _CARD_HEIGHT, (255, 255, 255), (0, 0, 0))
    for index, font in enumerate(fonts):
        row, column = divmod(index, column_count)
        _add_card(forme, font, column * _CARD_WIDTH, row * _CARD_HEIGHT)
    return render_page(forme.lock({"layout": "specimen"}))


def _add_card(forme: Forme, font: Font, x: int, y: int) -> None:
    left, top, right, bottom = x + _PADDING, y + _PADDING, x + _CARD_WIDTH - _PADDING, y + _CARD_HEIGHT - _PADDING
    regular, bold = TextStyle(font, _FONT_SIZE), TextStyle(font, _FONT_SIZE, bold=True)
    label = f"{font.name} ({classify_font(font)}, {'real bold' if font.bold else 'emboldened'})"
    horizontal = [(label, TextStyle(SANS, 17)), (_SAMPLE, regular), (_BOLD_SAMPLE, bold)]
    _add_texts(forme, horizontal, Frame(Box(left, top, right - _VERTICAL_WIDTH - _PADDING, bottom), "horizontal"))
    vertical = [(text, regular) for text in _VERTICAL_SAMPLES]
    _add_texts(forme, vertical, Frame(Box(right - _VERTICAL_WIDTH, top, right, bottom), "vertical"))
    forme.add_ink_fill(Box(left, y + _CARD_HEIGHT - 1, right, y + _CARD_HEIGHT), 0.3)


def _add_texts(forme: Forme, texts: list[tuple[str, TextStyle]], frame: Frame) -> None:
    block_offset = 0
    for text, style in texts:
        box = TextBox(Paragraph(text, ParagraphStyle(style, 1.55, align="start")), frame.direction)
        block_size = box.measure_block_size(frame.inline_size)
        box.impose(forme, frame.make_subframe(0, block_offset, frame.inline_size, block_size))
        block_offset += block_size
