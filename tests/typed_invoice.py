"""Invoices given as plain text, as if from perfect OCR. Two spaces separate cells, and `====` separates pages."""

import re
import unicodedata
from decimal import Decimal
from itertools import accumulate

import numpy as np

from kumihan.generators.invoices.contents import Contents, SecretOffsets
from kumihan.generators.invoices.extraction.pipeline import extract_fields
from kumihan.generators.invoices.source_page import SourcePage, TextSegment
from kumihan.generators.invoices.values.numbers import parse_number


def _measure_width(text):
    return sum(2 if unicodedata.east_asian_width(char) in "WFA" else 1 for char in text)


def _make_segment(line, cell, row):
    left, width, top = 10 * _measure_width(line[: cell.start()]), 10 * _measure_width(cell[0]), 28 * row
    cuts = tuple(10 * cut / width for cut in accumulate(map(_measure_width, cell[0]), initial=0))
    return TextSegment(cell[0], (left, top, left + width, top, left + width, top + 22, left, top + 22), cuts)


class TextInvoice:
    def __init__(self, text, record=None):
        pages = [
            [
                _make_segment(line, cell, row)
                for row, line in enumerate(page.split("\n"))
                for cell in re.finditer(r"\S+( \S+)*", line)
            ]
            for page in text.split("====")
        ]
        self.pages = extract_fields([SourcePage(np.zeros((1, 1, 3), np.uint8), tuple(segments)) for segments in pages])
        self.segments = [segment for page in self.pages for segment in page.segments]
        self.contents = Contents(self.pages, record)
        self.fields = {segment.text: segment.field for segment in reversed(self.segments)}

    def sample_variant(self, seed=0, can_fit=lambda *_: True, **options):
        return self.contents.sample_variant(np.random.default_rng(seed), SecretOffsets(3, 1), can_fit, **options)

    def sample_changes(self, seed=0, **options):
        """Return the old and new text of each replaced segment, in reading order."""
        pages = zip(self.pages, self.sample_variant(seed, **options).pages, strict=True)
        return [(page.segments[index].text, new[index]) for page, new in pages for index in sorted(new)]

    def sample_amounts(self, seed):
        """Return a function from an amount's old text and its `occurrence` to its new value."""
        changes = self.sample_changes(seed)

        def get_amount(old, occurrence=0) -> Decimal:
            return parse_number([text for original, text in changes if original == old][occurrence]).value

        return get_amount
