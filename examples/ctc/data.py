"""Training data: vertical lines streamed from `kumihan.Pages`, and packed into strips of one width."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from reader import HEIGHT, STRIDE, extract_ink, scale_line

import kumihan

WIDTH = 384  # of a strip
SHUFFLE_BUFFER_SIZE = 1500  # lines
PAGE_COUNT = 100_000  # more than a run on a CPU will use
COMMON_SETTINGS = {"direction": "vertical", "figures": "none"}  # line crops do not include pictures
RECIPES = {"naive": "synth-jdoc-plain", "paper": "synth-jdoc", "best": "recommended"}


def fold_width(char: str) -> str:
    """Map full-width and half-width forms to one character, as scoring does. … is not expanded."""
    normalised = unicodedata.normalize("NFKC", char)
    return normalised if len(normalised) == 1 else char


def _build_alphabet() -> list[str]:
    """Return the CTC blank, ASCII, and the punctuation, kana and kanji of JIS X 0208."""
    rows = (*range(1, 6), *range(16, 85))
    jis = (bytes((0xA0 + row, 0xA0 + cell)).decode("euc_jp", "ignore") for row in rows for cell in range(1, 95))
    return ["", *sorted({fold_width(char) for char in (*map(chr, range(33, 127)), *jis) if char.strip()})]


ALPHABET = _build_alphabet()
CODES = {char: code for code, char in enumerate(ALPHABET)}


class Line(NamedTuple):
    ink: np.ndarray  # HEIGHT rows
    codes: np.ndarray
    spans: np.ndarray  # where each character starts and ends


def iter_lines(data: str, texts: Path, fonts: list[Path], seed: int, rng: np.random.Generator) -> Iterator[Line]:
    """Yield vertical lines made with the recipe `data`. All recipes use the same texts, fonts and margins."""
    pages = kumihan.Pages(texts, PAGE_COUNT, recipe=RECIPES[data], fonts=fonts, seed=seed, **COMMON_SETTINGS)
    crops = pages.crops(ruby_beside=True)
    font_files = sorted(file for index in fonts for file in (index.glob("*.[ot]tf") if index.is_dir() else [index]))
    for unit in rng.permutation(PAGE_COUNT):
        vertical_crops = [crop for crop in crops[unit] if crop.direction == "vertical"]
        for crop in vertical_crops[
            :: len(vertical_crops) // 120 + 1
        ]:  # limit the weight of dense pages such as newspapers
            image, spans = Image.fromarray(crop.image), crop.char_boxes[:, [0, 2]]
            if data == "naive":
                image, spans = draw_stacked(crop.chars, font_files[unit % len(font_files)])
            ink = scale_line(extract_ink(image), *rng.uniform(0, 0.16, 2), rng.uniform(0.9, 1.1))
            kept = [index for index, char in enumerate(crop.chars) if not char.isspace()]
            codes = np.array([CODES.get(fold_width(crop.chars[index]), -1) for index in kept])
            yield Line(ink, codes, spans[kept] * ink.shape[1] / image.width)


def draw_stacked(chars: list[str], font: Path, size: int = 32) -> tuple[Image.Image, np.ndarray]:
    """Draw vertical text as generators without shaping do: horizontal glyphs stacked in a column."""
    image = Image.new("L", (size * 3 // 2, size * len(chars)), 255)
    draw = ImageDraw.Draw(image)
    for index, char in enumerate(chars):
        draw.text((image.width / 2, size * (index + 0.88)), char, 0, _load_font(font, size), anchor="ms")
    return image.rotate(90, expand=True), (np.arange(len(chars))[:, None] + (0, 1)) * size


@lru_cache(maxsize=128)
def _load_font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


def shuffle_lines(lines: Iterator[Line], rng: np.random.Generator) -> Iterator[Line]:
    buffer = list(islice(lines, SHUFFLE_BUFFER_SIZE))
    for line in lines:
        index = rng.integers(len(buffer))
        yield buffer[index]
        buffer[index] = line


def pack_strips(lines: Iterator[Line], rng: np.random.Generator) -> Iterator[Line]:
    """Concatenate `lines` into strips, split between characters. Characters outside `ALPHABET` are dropped."""
    ink, codes, spans, offset, margin = np.zeros((HEIGHT, WIDTH), np.uint8), [], [], 0, 0
    for line in lines:
        midpoints = (line.spans[:-1, 1] + line.spans[1:, 0]) / 2
        bounds = np.maximum.accumulate(
            np.r_[0, midpoints, line.ink.shape[1]].round().astype(int).clip(0, line.ink.shape[1])
        )
        offset += rng.integers(2 * STRIDE)
        for code, span, start, stop in zip(line.codes, line.spans, bounds, bounds[1:], strict=False):
            if code < 0 or stop - start > WIDTH // 2:
                continue
            if offset + stop - start > WIDTH - margin:
                yield Line(ink, np.array(codes), np.array(spans))
                ink, codes, spans = np.zeros_like(ink), [], []
                offset, margin = rng.integers(3 * STRIDE, size=2)
            ink[:, offset : offset + stop - start] = line.ink[:, start:stop]
            codes.append(code)
            spans.append(span - start + offset)
            offset += stop - start
