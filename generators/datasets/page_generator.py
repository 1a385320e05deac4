"""Generates the pages of a unit. They depend only on the input, the recipe, the seed and the unit's index."""

from array import array
from collections.abc import Generator, Iterable, Iterator
from enum import IntEnum
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from ...engine.block_filter import omit_blocks
from ...engine.page import Page
from ...engine.rendered import RenderedPage, render_page
from ...errors import FatalError, KumihanError, NoRoomError
from ...fonts.catalogue import list_font_files, load_fonts
from ...fonts.roles import fonts_for
from ...layouts.content import Content
from ...layouts.job import Job, Layout
from ..figures.directory import open_picture_directory
from ..figures.procedural import SCENES, sample_procedural_picture
from ..noise.degrade import degrade_page
from ..recipe import Recipe, Split
from ..skips import Skip
from ..sources.corpus import open_recipe_corpus
from ..sources.record import Record
from .batches import UnitReport
from .content import ChunkedRecord, load_chunked_record
from .content_provider import DefaultContentProvider, PictureSource
from .layout_mix import LayoutMix, load_layout_mix
from .manifest import Digest, Provenance, hash_fonts
from .provenance import get_page_settings, hash_layouts, hash_other_inputs
from .text_augmentation import TextAugmenter

_EXCERPT_LENGTH = 8000  # characters offered for one page of a layout that has no character limit
_MAX_RECORDS_PER_PAGE = 64
_SIZE_BIN_COUNT = 8  # for a layout that does not count its body sizes


class Stream(IntEnum):
    """Each has its own random generator, so that a change to one does not affect the others."""

    PARAMETERS = 0
    EXCERPT = 1
    STYLE = 2
    PHRASES = 3
    FIGURES = 4
    FURIGANA = 5
    NOISE = 6


class UnitParameters(NamedTuple):
    """Sampled before a unit is laid out. Units with similar parameters need the same glyph bitmaps."""

    layout_index: int
    font_index: int
    size_quantile: float


class _RecordError(KumihanError):
    """Its `__cause__`, with the record's file and line in front."""


class PageGenerator:
    """Validates the input, fonts and pictures when it is constructed. It can be pickled."""

    def __init__(
        self,
        recipe: Recipe,
        mix: LayoutMix | None = None,
        noise: Any = None,
        *,
        on_demand: bool = False,
        skips: Iterable[Skip] = (),
    ) -> None:
        """`noise` is an Albumentations `Compose` that overrides `recipe.noise`.

        `on_demand` makes each unit one page. `skips` are those of the original input, if models have prepared it.
        """
        mix = mix or load_layout_mix(recipe)
        self.recipe, self.mix, self._noise = recipe, mix, noise
        self.fonts = fonts = load_fonts(recipe.fonts)
        self._body_fonts = [fonts_for(fonts, *item.body_styles) if item.body_styles else fonts for item in mix.layouts]
        self._pictures = open_picture_directory(recipe.figures, recipe.max_bad_rows)
        self.corpus = open_recipe_corpus(recipe)
        self.input_skips = self.corpus.skips
        for skip in chain(skips, self._pictures.other_files if self._pictures else ()):
            self.input_skips.add_skip(skip)
        self._one_page_per_unit = on_demand or recipe.pages is not None
        self._first_records = self._group_records()
        self.unit_count = recipe.pages or len(self._first_records) - 1
        self._augmenter = TextAugmenter(recipe, self.unit_count, fonts)

    def get_provenance(self) -> Provenance:
        settings = get_page_settings(self.recipe, self.mix, self._noise)
        inputs = [Digest(*digest) for digest in self.corpus.digests] + hash_other_inputs(self.recipe, self._pictures)
        return Provenance(settings, inputs, hash_fonts(self.fonts), self.corpus.character_count, hash_layouts(self.mix))

    def list_files(self) -> list[str | Path]:
        fonts = [face.path for _, face in list_font_files(self.fonts)]
        return [*fonts, *self.corpus.list_files(), *([self._pictures.directory] if self._pictures else [])]

    def sample_parameters(self, unit: int, layout_index: int | None = None) -> UnitParameters:
        layout, font, size = (self._make_seed(unit, 0, Stream.PARAMETERS).generate_state(3) / 2**32).tolist()
        index = self.mix.select_index(layout) if layout_index is None else layout_index
        return UnitParameters(index, int(font * len(self._body_fonts[index])), size)

    def get_cache_key(self, unit: int) -> tuple[int, int, int]:
        layout_index, font_index, size_quantile = self.sample_parameters(unit)
        count_sizes = self.mix.layouts[layout_index].count_body_sizes
        size_count = count_sizes(self.mix.options[layout_index]) if count_sizes else _SIZE_BIN_COUNT
        return layout_index, font_index, int(size_quantile * size_count)

    def generate_pages(self, unit: int, report: UnitReport | None = None) -> Iterator[RenderedPage]:
        recipe, report, parameters = self.recipe, report or UnitReport(), self.sample_parameters(unit)
        record = self.load_first_record(unit, parameters, report)
        noise = recipe.noise if self._noise is None else self._noise
        try:
            for index, page in enumerate(self.lay_out_unit(unit, parameters, record, report)):
                clean = render_page(page, f"{unit:08d}-{index:03d}", recipe.char_boxes)
                yield degrade_page(clean, noise, recipe.degradation, partial(self._make_rng, unit, index, Stream.NOISE))
        except KumihanError as error:
            if isinstance(error, FatalError) or not record:
                raise
            raise _RecordError(f"{record.origin}: {error}") from error

    def describe_failure(self, unit: int, error: Exception) -> Skip:
        source = self.mix.sources[self.sample_parameters(unit).layout_index]
        cause = source.describe_error(error.__cause__ or error if isinstance(error, _RecordError) else error)
        if not source.layout.uses_corpus:
            return Skip("unit", f"layout {source.layout.name}", None, cause, unit)
        return Skip("unit", *self.corpus.locate_record(self.get_record_range(unit).start), cause, unit)

    def load_first_record(self, unit: int, parameters: UnitParameters, report: UnitReport) -> Record | None:
        """Return the record whose direction and column count apply to `unit`, if its layout uses the corpus."""
        layout = self.mix.layouts[parameters.layout_index]
        index = self.get_record_range(unit).start
        return self._load_record(index, layout, report).record if layout.uses_corpus else None

    def lay_out_unit(
        self, unit: int, parameters: UnitParameters, record: Record | None, report: UnitReport
    ) -> Iterator[Page]:
        """A record's `num_columns` is reduced until it fits the paper. The recipe's `columns` never is."""
        columns = requested = self.recipe.columns or (record.num_columns if record else None)
        while True:
            pages = self._run_layout(unit, parameters, record, columns, report)
            try:
                first_pages = list(islice(pages, 1))
            except NoRoomError:
                if self.recipe.columns or not columns or columns == 1:
                    raise
                columns -= 1
            else:
                report.reduced_column_count += columns != requested
                return chain(first_pages, () if self._one_page_per_unit else pages)

    def _run_layout(
        self, unit: int, parameters: UnitParameters, record: Record | None, columns: int | None, report: UnitReport
    ) -> Iterator[Page]:
        recipe, index = self.recipe, parameters.layout_index
        layout, text_sources = self.mix.layouts[index], {}
        # Generated text has no hash to split by, so each split gets its own random generators.
        salt = get_args(Split).index(recipe.split) + 1 if recipe.split and not layout.uses_corpus else 0
        make_rng = partial(self._make_rng, unit, salt)
        contents = _track_text_sources(self._iter_contents(unit, layout, report), text_sources)
        phrase_rng, figure_rng = partial(make_rng, Stream.PHRASES), partial(make_rng, Stream.FIGURES)
        job = Job(
            self._augmenter.augment_contents(contents, unit, partial(make_rng, Stream.FURIGANA)),
            make_rng(Stream.STYLE),
            self._body_fonts[index][parameters.font_index],
            parameters.size_quantile,
            self.fonts,
            DefaultContentProvider(self._get_picture_source(layout, report), recipe.content, phrase_rng, figure_rng),
            self.mix.options[index],
            recipe.direction or (record.direction if record else None),
            columns,
            recipe.dpi,
        )
        for page in _validate_pages(layout.pages(job)):
            page.meta.update(layout=layout.name, seed=recipe.seed, ruby_in_text=recipe.ruby_in_text)
            if models := {source: text_sources[source] for source in page.meta["source_ids"] if source in text_sources}:
                page.meta["text_sources"] = models
            if recipe.painted_out:
                page.meta["painted_out"] = list(recipe.painted_out)
                page = omit_blocks(page, recipe.painted_out)
            yield page

    def _make_seed(self, unit: int, page_index: int, stream: Stream) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.recipe.seed, spawn_key=(unit, page_index, stream.value))

    def _make_rng(self, unit: int, page_index: int, stream: Stream) -> np.random.Generator:
        return np.random.default_rng(self._make_seed(unit, page_index, stream))

    def _get_picture_source(self, layout: Layout, report: UnitReport) -> PictureSource | None:
        if self._pictures:
            return partial(self._pictures.sample_picture, report=report.damaged_pictures.append)
        if self.recipe.figures == "none":
            return None
        is_any_kind = layout.figure_kinds == "all"
        return sample_procedural_picture if is_any_kind else partial(sample_procedural_picture, kinds=SCENES)

    def _group_records(self) -> range | array[int]:
        """Return the first record of each unit, followed by the record count."""
        count, layouts = len(self.corpus), self.mix.layouts
        is_uniform = all(not item.unit_characters and item.uses_corpus for item in layouts) or not self.mix.uses_corpus
        if self._one_page_per_unit or is_uniform:
            return range(count + 1)
        first_records = array("q", [0])
        while (record := first_records[-1]) < count:
            layout = layouts[self.sample_parameters(len(first_records) - 1).layout_index]
            remaining = max(layout.unit_characters, 1) if layout.uses_corpus else 0
            while remaining > 0 and record < count:
                remaining -= self.corpus.length(record)
                record += 1
            first_records.append(record)
        return first_records

    def get_record_range(self, unit: int) -> range:
        unit %= len(self._first_records) - 1
        return range(self._first_records[unit], self._first_records[unit + 1])

    def _iter_contents(self, unit: int, layout: Layout, report: UnitReport) -> Iterator[Content]:
        records = self.get_record_range(unit)
        if not self._one_page_per_unit:
            # A unit whose layout does not use the corpus has no records, but another layout may be probed on it.
            for index in records or [records.start]:
                yield from self._load_record(index, layout, report).iter_contents()
            return
        rng, count = self._make_rng(unit, 0, Stream.EXCERPT), len(self.corpus)
        yield from self._load_record(records.start, layout, report).iter_excerpts(rng)
        # More records for a page that holds several, without repeats.
        for step in rng.choice(count - 1, min(count - 1, _MAX_RECORDS_PER_PAGE), replace=False).tolist():
            yield from self._load_record((records.start + 1 + step) % count, layout, report).iter_excerpts(rng)

    def _load_record(self, index: int, layout: Layout, report: UnitReport) -> ChunkedRecord:
        limit = self.recipe.content.page_characters if layout.single_page else layout.character_limit
        limit = limit or (_EXCERPT_LENGTH if self._one_page_per_unit else None)
        chunked, damaged_pictures = load_chunked_record(self.corpus, index, limit)
        report.damaged_pictures += damaged_pictures
        return chunked


def _track_text_sources(contents: Iterator[Content], text_sources: dict[str | None, str]) -> Iterator[Content]:
    """Yield `contents`, and add to `text_sources` the model that wrote each, by source id."""
    for content in contents:
        if content.text_source:
            text_sources[content.source] = content.text_source
        yield content


def _validate_pages(pages: Any) -> Iterator[Page]:
    if isinstance(pages, Page) or not isinstance(pages, Iterable):
        raise KumihanError(f"`pages` must yield each page, but it returned {type(pages).__name__}")
    for page in pages:
        style = page.meta.get("style") if isinstance(page, Page) else None
        if not (isinstance(style, dict) and "direction" in style and "columns" in style):
            error = KumihanError(
                'the page needs `meta.style`, as in lock({"style": {"direction": "vertical", "columns": 1}})'
                if isinstance(page, Page)
                else f"`pages` must yield the result of `Forme.lock`, not {type(page).__name__}"
            )
            if isinstance(pages, Generator):
                pages.throw(error)  # so that the traceback has the line of the `yield`
            raise error
        yield page
