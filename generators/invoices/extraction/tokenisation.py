"""Splits OCR lines into label and value tokens."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise, takewhile

from ...quads import measure_quad
from ..positions import arrange_rows
from ..source_page import SourcePage
from .ocr_correction import correct_segment, restore_legend_marks
from .patterns import HONORIFIC, LEGAL_FORM, NUMBER, SPAN_PATTERNS, match_field
from .token_grid import Token, TokenGrid, measure_gap
from .vocabulary import CODE_CUES, DATE_CUES, JAPANESE, TEXT_CUES, fold_text, is_form_text, match_cue

_CELL_GAP = 1.2  # in line heights: a wider space separates two cells
_WORD_GAP = 0.8
_MIN_CONFIDENCE = 0.99
_COMPANY_SUFFIX = re.compile(r"\w{3},? (inc|company)\W*$")  # "Total Service Company" is all form words
_COLON = re.compile(r"(?<!\d):|:(?!\d)|[】\]](?=.)")
_BREAK = re.compile(r"(?<=[ .#)】\]])(?! )|(?= ?[(【\[])|(?<=[^\x00-\x7f])(?! )|(?<=[a-z])(?=[^ -/:-~])")
_SUFFIX = re.compile(rf"{HONORIFIC.pattern}|として$|\([^()]+\)$")  # or a bracketed note


def tokenise_pages(pages: Sequence[SourcePage]) -> TokenGrid:
    rows = []
    for page, source in enumerate(pages):
        for row in arrange_rows(restore_legend_marks(source.segments)):
            lines = [Token(correct_segment(segment), box, page) for segment, box in row]
            cells = _merge_cells([cell for line in lines for cell in _split_cells(line)])
            rows.append([token for cell in cells for token in _tokenise_cell(cell, len(pages))])
        if rows and fold_text("".join(token.text for token in rows[-1])).strip("- ") == str(page + 1):
            for token in rows[-1]:
                token.kind = "wording"  # the page number
    return TokenGrid([row for row in rows if row])


def _split_cells(line: Token) -> Iterator[Token]:
    length, height = measure_quad(line.segment.quad)
    widths = [(stop - start) * length / max(height, 1) for start, stop in pairwise(line.segment.cuts)]
    breaks = [i for i, char in enumerate(line.text) if char == "|" or (char == " " and widths[i] > _CELL_GAP)]
    for start, stop in pairwise([-1, *breaks, len(line.text)]):
        if line.text[start + 1 : stop].strip():
            yield line.slice_text(start + 1, stop)


def _merge_cells(cells: list[Token]) -> list[Token]:
    """Merge letter-spaced labels, such as 合　　計, and names that OCR split in two."""
    merged: list[Token] = []
    while cells:
        spaced = list(takewhile(lambda cell: re.fullmatch(r"\W*[^\W\da-zA-Z]\W*", cell.text), cells))
        count = next((n for n in range(len(spaced), 1, -1) if _is_one_word(cells[:n])), 1)
        cell = reduce(Token.merge_through, cells[:count])
        if merged and _is_one_value(merged[-1], cell):
            cell = merged.pop().merge_through(cell)
        merged.append(cell)
        cells = cells[count:]
    return merged


def _is_one_word(cells: list[Token]) -> bool:
    text = "".join(cell.text for cell in cells)
    return is_form_text(text) and all(measure_gap(*pair) < 8 for pair in pairwise(cells))


def _is_one_value(left: Token, right: Token) -> bool:
    if not (_is_horizontal(left) and _is_horizontal(right) and 0.7 < left.box.height / right.box.height < 1.4):
        return False
    texts = left.folded, right.folded
    if any(LEGAL_FORM.fullmatch(text) for text in texts) or re.fullmatch(r"\([月火水木金土日]\)", texts[1]):
        return measure_gap(left, right) < 2 * _WORD_GAP
    is_free_text = all(not re.search(r"\d", text) and not is_form_text(text) for text in texts)
    is_short_japanese = all(JAPANESE.search(text) and len(text) < 5 for text in texts)
    return is_free_text and is_short_japanese and -0.5 < measure_gap(left, right) < _WORD_GAP


def _is_horizontal(token: Token) -> bool:
    quad = token.segment.quad
    return quad[2] - quad[0] > abs(quad[3] - quad[1])


def _tokenise_cell(cell: Token, page_count: int) -> list[Token]:
    if re.fullmatch(rf"\W*{cell.page + 1} ?/ ?{page_count}\W*|- ?{cell.page + 1} ?-", cell.folded):
        return [cell.slice_text(0, len(cell.text), "wording")]
    tokens = list(_iter_tokens(cell))
    # Terms such as `30 days` are static only if the whole cell is.
    return list(_iter_tokens(cell, ignored="static")) if any(token.kind == "free" for token in tokens) else tokens


def _iter_tokens(cell: Token, ignored: str | None = None) -> Iterator[Token]:
    folded = cell.folded
    spans, claimed = [], [False] * len(folded)
    for kind, pattern in SPAN_PATTERNS.items():
        for match in () if kind == ignored else pattern.finditer(folded):
            start, stop = match.span(match.lastindex or 0)
            if not any(claimed[start:stop]) and not (kind == "date" and _is_address_suffix(folded, start, stop)):
                claimed[start:stop] = [True] * (stop - start)
                spans.append((start, stop, "wording" if kind == "static" else kind))
    offset = 0
    for start, stop, kind in sorted(spans):
        yield from _split_text(cell, offset, start, precedes_value=True)
        yield cell.slice_text(start, stop, kind)
        offset = stop
    yield from _split_text(cell, offset, len(folded), precedes_value=False)


def _is_address_suffix(folded: str, start: int, stop: int) -> bool:
    """The end of an address such as 丸の内1-12-24 matches the date pattern."""
    return bool(re.fullmatch(r"\d\d?-\d\d?-\d\d", folded[start:stop])) and not is_form_text(folded[:start])


def _split_text(cell: Token, start: int, stop: int, *, precedes_value: bool) -> Iterator[Token]:
    """Tokenise a range in which no span pattern matched. With `precedes_value`, it may end in that value's label."""
    raw = cell.text[start:stop]
    start, stop = start + len(raw) - len(raw.lstrip()), start + len(raw.rstrip())
    if start >= stop:
        return
    text = fold_text(cell.text[start:stop])
    if offset := _find_colon_split(text):
        yield from _split_text(cell, start, start + offset, precedes_value=True)
        yield from _split_text(cell, start + offset, stop, precedes_value=precedes_value)
    elif is_form_text(text, fuzzy=cell.segment.confidence < _MIN_CONFIDENCE) and not _COMPANY_SUFFIX.search(text):
        label = cell.slice_text(start, stop, "wording")
        label.cue = match_cue(text)
        yield label
    elif numbers := _find_embedded_numbers(text):
        offset = start
        for number in numbers:
            yield from _split_text(cell, offset, start + number.start(), precedes_value=True)
            yield cell.slice_text(start + number.start(), offset := start + number.end(), "number")
        yield from _split_text(cell, offset, stop, precedes_value=precedes_value)
    elif offset := _find_split(text, precedes_value):
        yield from _split_text(cell, start, start + offset, precedes_value=False)
        yield from _split_text(cell, start + offset, stop, precedes_value=precedes_value)
    else:
        free = cell.slice_text(start, stop)
        free.cue = match_cue(text) if precedes_value else None  # an unknown label may still contain a cue
        yield free


def _find_split(text: str, precedes_value: bool) -> int:
    """Return the offset at which to split `text`, or 0, as do the other `_find_*` functions that return an `int`."""
    if offset := _find_label_end(text):
        return offset
    if (suffix := _SUFFIX.search(text)) and suffix.start() and is_form_text(suffix[0]):
        return suffix.start()
    return _find_label_start(text, precedes_value) or _find_department_end(text)


def _find_colon_split(text: str) -> int:
    colon = _COLON.search(text)
    if subject := re.match("件名 (?=\\w)", text):  # the subject may be all form words
        return subject.end()
    if not colon or colon.end() == len(text):
        return 0
    label, rest = text[: colon.end()], text[colon.end() :]
    in_code = (label + rest[0]).isascii() and rest[0] != " "
    return colon.end() if is_form_text(label) or (colon[0] == ":" and not in_code) else 0


def _find_embedded_numbers(text: str) -> list[re.Match[str]]:
    is_code = re.fullmatch(r"(\d{3,} ){2,}\d+|0\d+( \d+)+|\d{4,}[a-z]", text) or match_field(text) == "address"
    return [] if is_code or not all(map(is_form_text, NUMBER.split(text))) else list(NUMBER.finditer(text))


def _find_label_end(text: str) -> int:
    """Find the end of a leading label that has no colon."""
    for offset in sorted({match.start() for match in _BREAK.finditer(text[:40])} - {0, len(text)}, reverse=True):
        label, rest = text[:offset], text[offset:].strip()
        cue = match_cue(label) if is_form_text(label) else None
        is_code = re.match(r"[!-~]*\d", rest) or (cue != "document_number" and re.search(r"\d{5}", rest))
        is_code_label = cue in CODE_CUES | DATE_CUES or label.strip() in ("vat", "btw", "tva", "iva")
        if is_code and is_code_label and match_field(text) != "address":
            return offset
        if JAPANESE.search(label):  # the label must not take the 印 of 但し印刷代
            is_text_label = text[offset] == " " or re.search(r".[者名先元人当役長義所しは座]$|\W$", label)
        else:
            is_text_label = re.fullmatch(r"((\w+ )+(to|by|from)|attn|cashier|bic|swift)\W+", label)
        if cue in TEXT_CUES and is_text_label:
            return offset
    return 0


def _find_label_start(text: str, precedes_value: bool) -> int:
    """Find the label of the next value in the line."""
    inner = re.search(r"(?<=\d )\D{2,12}(?=\d)", text)
    if inner and is_form_text(inner[0]) and match_cue(inner[0]) in CODE_CUES:
        return inner.start()
    for offset in (match.start() for match in _BREAK.finditer(text)) if precedes_value else ():
        label = text[offset:].strip()
        is_label = offset and is_form_text(label) and not label.startswith(("支店", "店", "銀行"))
        cue = match_cue(label) if is_label else None
        is_separated = " " in text[offset - 1 : offset + 1] or label[:1] in "(【[" or label[:1].isascii()
        if (offset and label == "〒") or (cue and (is_separated or label.startswith(("普通", "当座", "口座")))):
            return offset
    return len(text) - 1 if text.endswith(":") else 0


def _find_department_end(text: str) -> int:
    if not (match := re.match(r"(\w{2,}[部課室] ?){1,3}(?=.)", text)):
        return 0
    name = text[match.end() :]
    is_full_name = re.fullmatch(r"[一-鿿々]{1,4} [一-鿿々ぁ-ヿ]{1,4}(?<![部課室係])", name)
    return match.end() if is_full_name or match_field(name) == "person" else 0
