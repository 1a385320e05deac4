"""OCR of a source's page images, with orientation correction."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from ...errors import KumihanError
from ..ocr.recogniser import TextLine, detect_lines, recognise_line, recognise_quads, rotate_quad, score_reading
from ..quads import measure_quad
from .extraction.vocabulary import is_form_text
from .files import PageImage
from .missed_text import read_missed_text
from .pdf_text import apply_pdf_text
from .positions import sort_reading_order
from .source_page import SourcePage, TextSegment

_MAX_CHAR_ADVANCE = 1.1  # line widths per character; real vertical text is denser
_ORIENTATION_LINES = 6  # lines recognised in each orientation
_MIN_CONFIDENCE = 0.5  # text below this is erased later as unclassified ink


def read_pages(images: Sequence[PageImage]) -> list[SourcePage]:
    pages = [read_page(image) for image in images]
    if sum(char.isalnum() for page in pages for segment in page.segments for char in segment.text) < 4:
        raise KumihanError("no text was found in it")
    return pages


def read_page(image: PageImage) -> SourcePage:
    """Rotate `image` upright and recognise it. Skew is not resampled: the quads follow the text."""
    quads = detect_lines(image.pixels)
    quarter_turns = _detect_orientation(image.pixels, quads)
    if quarter_turns:
        image = rotate_page(image, quarter_turns)
        quads = detect_lines(image.pixels)
    lines = apply_pdf_text(recognise_quads(image.pixels, quads), image.pdf_chars)
    if lines := [line for line in lines if line.confidence >= _MIN_CONFIDENCE]:
        line_height = median(min(measure_quad(line.quad)) for line in lines)
        lines = [line for line in lines if not _is_cell_column(line, line_height)] or lines
        lines += apply_pdf_text(read_missed_text(image.pixels, lines), image.pdf_chars)
    segments = [TextSegment.from_line(line) for line in lines]
    return SourcePage(image.pixels, sort_reading_order(segments), quarter_turns=quarter_turns)


def rotate_page(image: PageImage, quarter_turns: int) -> PageImage:
    for _ in range(quarter_turns):
        width = image.pixels.shape[1]
        pdf_chars = (char._replace(corners=char.corners[:, ::-1] * [1, -1] + [0, width]) for char in image.pdf_chars)
        image = PageImage(np.ascontiguousarray(np.rot90(image.pixels)), tuple(pdf_chars))
    return image


def _is_cell_column(line: TextLine, line_height: float) -> bool:
    """Return whether `line` is a column of short cells, which `read_missed_text` should read one by one."""
    width, height = np.ptp(np.reshape(line.quad, (4, 2)), axis=0)
    is_tall = height > 2.2 * line_height and width < 1.5 * line_height
    is_sparse = height > _MAX_CHAR_ADVANCE * width * len(line.text.replace(" ", ""))
    return is_tall and is_sparse and not is_form_text(line.text)


def _detect_orientation(pixels: np.ndarray, quads: list[tuple[float, ...]]) -> int:
    sideways = int(sum(height - length for length, height in map(measure_quad, quads)) > 0)
    quads = [rotate_quad(quad, sideways) for quad in quads]
    quads.sort(key=lambda quad: abs(measure_quad(quad)[0] / max(measure_quad(quad)[1], 1) - 8))
    upright, inverted = (
        score_reading(recognise_line(pixels, rotate_quad(quad, turns)) for quad in quads[:_ORIENTATION_LINES])
        for turns in (0, 2)
    )
    return sideways + 2 * (inverted > upright)
