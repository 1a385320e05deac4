"""The extraction pipeline, from OCR lines to static labels and typed values."""

import re
from collections.abc import Sequence

from ..positions import Bounds, arrange_rows
from ..source_page import NUMERIC_FIELDS, SourcePage, TextSegment
from .fields import classify_values, mark_codes
from .imputation import correct_sums, impute_cells
from .parties import classify_parties
from .table import classify_items
from .token_grid import Token, TokenGrid
from .tokenisation import tokenise_pages
from .vocabulary import match_cue

_TRANSACTION_LABEL = re.compile(r"取引|注文|発注|受注|order|delivery|trans|check|slip|^po\b|^ref")


def extract_fields(pages: Sequence[SourcePage]) -> list[SourcePage]:
    """Return the `pages` of one source, with their segments split and assigned to fields."""
    grid = tokenise_pages(pages)
    mark_codes(grid)
    classify_items(grid)
    classify_values(grid)
    correct_sums(grid)
    impute_cells(grid)
    classify_parties(grid)
    _apply_default_fields(grid)
    segments: list[list[TextSegment]] = [[] for _ in pages]
    for token in grid:
        if token.text not in ("I", "l"):  # misread parts of a table rule
            segments[token.page].append(token.segment._replace(field=token.field))
    return [source._replace(segments=tuple(segments[page])) for page, source in enumerate(pages)]


def build_grid(pages: Sequence[SourcePage]) -> TokenGrid:
    """Build the grid of `pages` whose segments already have fields, from `extract_fields` or a template."""
    rows = ((page, row) for page, source in enumerate(pages) for row in arrange_rows(source.segments))
    return TokenGrid([[_make_token(segment, box, page) for segment, box in row] for page, row in rows])


def _make_token(segment: TextSegment, box: Bounds, page: int) -> Token:
    token = Token(segment, box, page, field=segment.field)
    if segment.field is None:
        token.kind, token.cue = "wording" if token.percent is None else "rate", match_cue(segment.text)
    elif segment.field in NUMERIC_FIELDS:
        token.kind = "number"
    return token


def _apply_default_fields(grid: TokenGrid) -> None:
    """Fill in a missing issue date and document number from above the items, and the total from the largest type."""
    first_item = min((token.row for token in grid if (token.field or "").startswith("item")), default=len(grid.rows))
    dates = [token for token in grid.select_tokens("date") if token.row < first_item]
    if dates and not grid.select_tokens("issue_date"):
        min(dates, key=lambda token: grid.find_left_label(token) is not None).field = "issue_date"
    for token in grid.select_tokens("identifier"):
        label = grid.find_left_label(token) if token.row < first_item else None
        if label and _TRANSACTION_LABEL.search(label.folded) and not grid.select_tokens("document_number"):
            token.field = "document_number"
    totals = {token.value for token in grid.select_tokens("total")}
    unlabelled: list[Token] = []
    for token in grid.select_tokens("amount"):
        in_item = any(other.field == "item_amount" for other in grid.rows[token.row])
        if token.row < first_item < len(grid.rows) and token.value in totals - {0}:
            token.field = "total"
        elif token.is_money and not in_item and not grid.find_left_label(token):
            unlabelled.append(token)
    for token in sorted(unlabelled, key=lambda token: token.box.height * (1 + token.row / len(grid.rows) / 4))[-1:]:
        if not totals or token.value in totals:
            token.field = "total"
