"""Converts records to the contents that layouts receive."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
from numpy.random import Generator

from ...layouts.content import Content, Illustration
from ...layouts.passages import Passage
from ..figures.files import find_damage, open_picture
from ..skips import Skip
from ..sources.corpus import Corpus
from ..sources.parts import Part, split_record
from ..sources.record import FigureSpec, Record

_MIN_EXCERPT_FRACTION = 0.75  # an excerpt starts no later than this fraction of its limit from the end


class ChunkedRecord:
    """A record split into chunks of at most `limit` characters, or one chunk if `limit` is None."""

    def __init__(self, record: Record, limit: int | None) -> None:
        self.record, self.limit = record, limit
        parts = split_record(record.passages, limit) if limit else [Part(record.passages, 0)]
        self._passages: list[Passage] = [passage for part in parts for passage in part.passages]
        self._part_bounds = [0, *accumulate(len(part.passages) for part in parts)]
        self._starts = [0, *accumulate(len(passage.text) for passage in self._passages)]
        self._figures = None if record.figures is None else _position_figures(record, parts)

    def iter_contents(self) -> Iterator[Content]:
        """Yield the whole record, in parts of similar length."""
        return (self._make_content(start, stop) for start, stop in pairwise(self._part_bounds))

    def iter_excerpts(self, rng: Generator) -> Iterator[Content]:
        """Yield a long record from a random offset to its end, and a short one whole."""
        total, limit, start = self._starts[-1], self.limit, 0
        if limit and total > limit:
            start = bisect_right(self._starts, rng.random() * (total - limit * _MIN_EXCERPT_FRACTION)) - 1
        while start < len(self._passages):
            stop = max(bisect_right(self._starts, self._starts[start] + (limit or total)) - 1, start + 1)
            # The two halves of a split paragraph must not appear together as two paragraphs.
            stop = next((index for index in range(start + 1, stop) if self._passages[index].continues), stop)
            yield self._make_content(start, stop)
            start = stop

    def _make_content(self, start: int, stop: int) -> Content:
        record, illustrations = self.record, None
        if self._figures is not None:
            figures = ((after, spec) for after, spec in self._figures if (start or -1) <= after < stop)
            illustrations = tuple(_make_illustration(spec, after - start) for after, spec in figures)
        passages = tuple(self._passages[start:stop])
        sources = record.title_source, record.text_source
        return Content(passages, record.id, record.title, record.author, illustrations, not start, *sources)


@lru_cache(maxsize=64)  # a run that cycles through a few novels should not parse and split one for every page
def load_chunked_record(corpus: Corpus, index: int, limit: int | None) -> tuple[ChunkedRecord, list[Skip]]:
    """Return the record at `index` without its damaged pictures, and a skip for each of those."""
    record = corpus[index]
    causes = {figure.path: cause for figure in record.figures or () if (cause := find_damage(figure.path))}
    if not causes:
        return ChunkedRecord(record, limit), []
    figures = tuple(figure for figure in record.figures or () if figure.path not in causes)
    location = corpus.locate_record(index)
    skips = [Skip("picture", *location, f"{Path(path).name}: {cause}") for path, cause in causes.items()]
    return ChunkedRecord(msgspec.structs.replace(record, figures=figures), limit), skips


def _position_figures(record: Record, parts: list[Part]) -> list[tuple[int, FigureSpec]]:
    """Return the index of the passage that each figure follows. Those with no `after_paragraph` are spread evenly."""
    specs, count = record.figures or (), len(record.passages)
    originals = [part.first + index for part in parts for index in range(len(part.passages))]
    positions = []
    for rank, spec in enumerate(specs, 1):
        after = max(rank * count // (len(specs) + 1) - 1, 0) if spec.after_paragraph is None else spec.after_paragraph
        positions.append((bisect_right(originals, after) - 1, spec))
    return sorted(positions, key=lambda position: position[0])


def _make_illustration(spec: FigureSpec, after: int) -> Illustration:
    """A caption that is None, as opposed to empty, has the source "text", and the content provider fills it in."""
    source = "text" if spec.caption is None else "input" if spec.caption else None
    picture, metadata = open_picture(spec.path), msgspec.to_builtins(spec.credits)
    picture = replace(picture, source=metadata.pop("source", picture.source))
    metadata["caption_source"] = metadata.get("caption_source", source) if spec.caption else source
    return Illustration(picture, spec.caption or "", after, metadata)
