"""Correction of OCR results with a PDF text layer, which may be incomplete or contain hidden text."""

import unicodedata
from difflib import SequenceMatcher

import cv2
import numpy as np

from ..ocr.recogniser import CharSpan, TextLine, build_line
from ..quads import measure_quad
from .files import PdfChar

_MIN_SIMILARITY = 0.5  # below this, the layer is hidden text or has a broken character map
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def apply_pdf_text(lines: list[TextLine], pdf_chars: tuple[PdfChar, ...]) -> list[TextLine]:
    if not pdf_chars or not lines:
        return lines
    corners = np.array([char.corners for char in pdf_chars])
    quads = np.array([line.quad for line in lines], np.float32).reshape(-1, 4, 2)
    matrices = (cv2.getPerspectiveTransform(quad, _UNIT_SQUARE) for quad in quads)
    positions = np.array([cv2.perspectiveTransform(corners, m) for m in matrices])  # line, character, corner, axis
    offsets = np.abs(positions.mean(axis=2) - 0.5)
    distances = np.where((offsets < 0.5).all(axis=2), offsets[..., 1], np.inf)
    owners = np.where(np.isfinite(distances.min(axis=0)), distances.argmin(axis=0), -1)
    results = []
    for index, line in enumerate(lines):
        spans = []
        for char_index in np.flatnonzero(owners == index).tolist():
            spans += _split_char(pdf_chars[char_index], *sorted(positions[index, char_index, :, 0].tolist()))
        results.append(_merge_chars(line, spans))
    return results


def _split_char(char: PdfChar, start: float, end: float) -> list[CharSpan]:
    step = (end - start) / len(char.text)
    return [
        CharSpan(text, start + step * index, start + step * (index + 1), char.after_space and not index)
        for index, text in enumerate(char.text)
    ]


def _merge_chars(line: TextLine, pdf_chars: list[CharSpan]) -> TextLine:
    """Return `line` with `pdf_chars` in place of the OCR characters that they cover."""
    length, height = measure_quad(line.quad)
    em = height / length
    spans: list[CharSpan] = []
    for span in pdf_chars:  # fake bold prints a line twice; the f's of a ligature also share a box
        is_duplicate = any(old.text == span.text and abs(old.start - span.start) < em / 16 for old in spans)
        if not is_duplicate or span.text == "f" == spans[-1].text:
            spans.append(span)
    if not spans:
        return line
    starts, ends = np.array([(span.start, span.end) for span in spans]).T
    ordered = sorted(spans, key=lambda span: span.start)
    pdf_texts = [_fold_text(span.text) for span in ordered]
    matcher = SequenceMatcher(None, list(map(_fold_text, line.text)), pdf_texts, autojunk=False)
    pairs = ((block.a + step, block.b + step) for block in matcher.get_matching_blocks() for step in range(block.size))
    matched = {index for index, other in pairs if abs(line.cuts[index] - ordered[other].start) < em}
    for index, char in enumerate(line.text):
        start, end = line.cuts[index : index + 2]
        covered = ((starts < end - (end - start) / 4) & (ends > start + (end - start) / 4)).any()
        if char != " " and index not in matched and not covered:
            spans.append(CharSpan(char, start, end, line.text[index - 1 : index] == " "))
    merged = build_line(sorted(spans, key=lambda span: span.start + span.end), line.quad, 1)
    similarity = SequenceMatcher(None, _fold_text(merged.text), _fold_text(line.text), autojunk=False).ratio()
    return merged if similarity >= _MIN_SIMILARITY or len(merged.text) == len(line.text) == 1 else line


def _fold_text(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
