"""Converts an invoice label to form entities: fields, static text, and question-answer links between them.

Labels do not record the links, so they are inferred from position. An ambiguous field gets no link.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np
import regex

from ....engine.labels import Block, Label, Line
from ...quads import get_lengths, get_mean_sides, to_corners
from ..checks.glyphs import has_cells
from ..checks.quads import is_inside
from .shapes import slice_line

_LETTER = regex.compile(r"[\p{L}〒#]")
_SENTENCE_END = regex.compile(r"。|ます$|(\S+ ){3}\S+[.!]$")
_MAX_QUESTION_LENGTH = 30  # characters
# A wide space separates two phrases, unless it letter-spaces one word, as in 合　計.
_PHRASE_BREAK = regex.compile(r"(?<=\S\S)(\u3000|\s{2,})(?=\S\S)")
_STANDALONE_FIELDS = {"issuer", "organisation", "person", "postal_code", "address", "url", "text"}  # often unlabelled
_MAX_GAP, _MAX_COLUMN_GAP = 1.0, 3.0  # from a question down to its answer, in line heights


@dataclass(eq=False)
class Entity:
    """A field, or a phrase of static text."""

    parts: list[Line]
    block: Block
    field: str | None
    opens_line: bool
    ends_line: bool
    question: Entity | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def is_item(self) -> bool:
        """Whether this is a line-item field, whose question can only be its column header."""
        return (self.field or "").startswith("item_")

    @property
    def can_be_question(self) -> bool:
        is_phrase = len(self.text) <= _MAX_QUESTION_LENGTH and not _SENTENCE_END.search(self.text)
        return not self.field and self.block.kind != "title" and is_phrase and bool(_LETTER.search(self.text))

    @property
    def is_line_question(self) -> bool:
        return self.can_be_question and self.opens_line and self.ends_line


def extract_entities(label: Label) -> list[Entity]:
    """Return the entities of `label` in reading order."""
    entities = list(_iter_entities(label))
    boxes = _deskew_boxes(entities)
    for index, entity in enumerate(entities):
        if not entity.field:
            continue
        if not entity.opens_line and entities[index - 1].can_be_question and not entity.is_item:
            entity.question = entities[index - 1]
        elif entity.block.kind == "cell":
            cells = [other for other in entities if other.block.parent == entity.block.parent]
            entity.question = _find_table_question(entity, cells)
        elif entity.opens_line:
            entity.question = _find_page_question(index, entities, boxes)
    return entities


def _iter_entities(label: Label) -> Iterator[Entity]:
    lines = [(block, line) for block in label.blocks for line in block.lines]
    field_indices, started = iter(_assign_fields(label, [line for _, line in lines])), {}
    for block, line in lines:
        runs = list(_iter_runs(line, [next(field_indices) for _ in line.chars]))
        for index, (field_index, indices) in enumerate(runs):
            if field_index in started:  # a field that wraps
                started[field_index].parts.append(slice_line(line, indices))
                continue
            name = label.fields[field_index].name if label.fields and field_index is not None else None
            entity = Entity([slice_line(line, indices)], block, name, index == 0, index == len(runs) - 1)
            if name:
                started[field_index] = entity
            yield entity


def _assign_fields(label: Label, lines: list[Line]) -> list[int | None]:
    """Return the field index of each character."""
    chars = [char for line in lines for char in line.chars]
    quads = to_corners(quad for line in lines for quad in line.char_quads)
    field_indices: list[int | None] = [None] * len(chars)
    for field_index, field in enumerate(label.fields or ()):
        inside = is_inside(quads, field.quad, has_cells(label))
        covered = [index for index in np.flatnonzero(inside).tolist() if not chars[index].isspace()]
        # A skewed quad may cover a neighbouring character, so the field's text takes precedence.
        expected = "".join(field.text.split())
        start = "".join(chars[index] for index in covered).find(expected)
        offsets = accumulate((len(chars[index]) for index in covered), initial=0)
        for index, offset in zip(covered, offsets, strict=False):
            if start < 0 or start <= offset < start + len(expected):
                field_indices[index] = field_index
    return field_indices


def _iter_runs(line: Line, field_indices: list[int | None]) -> Iterator[tuple[int | None, range]]:
    breaks = [match.start() for match in _PHRASE_BREAK.finditer("".join(char[0] for char in line.chars))]
    inked = [index for index, char in enumerate(line.chars) if not char.isspace()]

    def get_run_key(index: int) -> tuple[int | None, int]:
        return field_indices[index], sum(start < index for start in breaks) if field_indices[index] is None else 0

    for (field_index, _), (first, *rest) in groupby(inked, get_run_key):
        yield field_index, range(first, max(rest, default=first) + 1)


def _find_table_question(answer: Entity, cells: list[Entity]) -> Entity | None:
    """Return the column header if there is a header row, else the cell before or, in a single column, above."""
    row, column = answer.block.row or 0, answer.block.column or 0
    headers = [cell for cell in cells if cell.block.row == 0]
    if row and len({header.block.column for header in headers}) > 1 and not any(header.field for header in headers):
        candidates = [header for header in headers if header.block.column == column]
    elif column and not answer.is_item:
        candidates = [cell for cell in cells if cell.block.row == row and (cell.block.column or 0) < column][-1:]
    else:
        is_single_column = not any(cell.block.column for cell in cells)
        candidates = [cell for cell in cells if is_single_column and cell.block.row == row - 1]
    return next((cell for cell in candidates if cell.is_line_question), None)


def _find_page_question(index: int, entities: list[Entity], boxes: np.ndarray) -> Entity | None:
    answer, (left, top, right, bottom) = entities[index], boxes[index]
    middles, height = (boxes[:, 1] + boxes[:, 3]) / 2, bottom - top
    before = np.flatnonzero((middles > top) & (middles < bottom) & (boxes[:, 0] < left))
    above = np.flatnonzero((middles < top) & (boxes[:, 0] < right) & (boxes[:, 2] > left))
    is_item = answer.is_item
    if answer.field in _STANDALONE_FIELDS:
        return None
    if len(before) and not is_item and answer.field != "recipient":
        beside = entities[before[boxes[before, 2].argmax()]]
        if beside.is_line_question:
            return beside
    if not len(above):
        return None
    nearest = above[boxes[above, 3].argmax()]
    if is_item and entities[nearest].field == answer.field:
        return entities[nearest].question
    near = top - boxes[nearest, 3] < height * (_MAX_COLUMN_GAP if is_item else _MAX_GAP)
    return entities[nearest] if near and entities[nearest].is_line_question else None


def _deskew_boxes(entities: list[Entity]) -> np.ndarray:
    """Return left, top, right and bottom of each entity's first line, corrected for the page's skew."""
    quads = to_corners(entity.parts[0].quad for entity in entities)
    along = get_mean_sides(quads)[0].sum(axis=0)
    x, y = along / max(float(get_lengths(along)), 1e-9)
    upright = quads @ np.array([[x, -y], [y, x]])
    return np.hstack((upright.min(axis=1), upright.max(axis=1)))
