"""The unit generator for `invoice`. A unit is one variant of one source, with all its pages."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...engine.rendered import RenderedPage
from ...fonts.catalogue import list_font_files
from ...fonts.font import Font
from ..datasets.batches import RejectedUnitError, UnitReport
from ..datasets.manifest import Digest, Provenance, hash_fonts
from ..noise.degrade import degrade_page
from ..recipe import Recipe
from ..skips import Skip, SkipLog
from .analysis import Analysis
from .contents import SecretOffsets
from .pixels.erased_page import ErasedPage
from .pixels.fill import fill_page
from .replacements import Phrase
from .values.user_values import UserValues
from .writer import ValueWriter

USER_RECORD_KEY = "own_record"  # key in a label's `meta`
RESIDUE = "old ink was left after erasing"


class Stream(IntEnum):
    VALUES = 0
    MARKS = 1
    NOISE = 2


@dataclass(eq=False)
class VariantGenerator:
    """A picklable generator. A variant depends only on the seed, its source and its index."""

    recipe: Recipe
    analyses: Sequence[Analysis]
    variants: int
    fonts: Sequence[Font]
    user_values: UserValues | None
    input_skips: SkipLog = field(default_factory=SkipLog)
    _writer_name: str | None = None
    _model_values: dict[int, Mapping[Phrase, str]] = field(default_factory=dict)

    @property
    def unit_count(self) -> int:
        return len(self.analyses) * self.variants

    def request_values(self, writer: ValueWriter, units: range) -> None:
        """Request the values of `units` from `writer`. Call this before the generator is sent to workers."""

        def request_unit(unit: int) -> Mapping[Phrase, str]:
            contents = self._get_analysis(unit).contents
            seed = np.random.default_rng((self.recipe.seed, unit)).integers(2**31)
            requests = contents.replacer.list_requests(writer.reads_originals)
            return contents.replacer.filter_values(writer.write(requests, contents.language, int(seed)))

        self._writer_name = writer.name
        with ThreadPoolExecutor(writer.threads) as pool:
            self._model_values = dict(zip(units, pool.map(request_unit, units), strict=True))

    def get_cache_key(self, unit: int) -> int:
        return unit // self.variants

    def _get_analysis(self, unit: int) -> Analysis:
        return self.analyses[unit // self.variants]

    def generate_pages(self, unit: int, report: UnitReport) -> Iterator[RenderedPage]:
        analysis, recipe = self._get_analysis(unit), self.recipe
        if analysis.residue:
            raise RejectedUnitError(RESIDUE)
        erased_pages, contents = _load_pages(self, self.get_cache_key(unit)), analysis.contents
        variant = contents.sample_variant(
            self._make_rng(unit, 0, Stream.VALUES),
            _derive_offsets(analysis.digest),
            lambda page, index, text: erased_pages[page].can_fit(index, text),
            self.user_values,
            self._model_values.get(unit),
        )
        meta = {
            "layout": "invoice",
            "seed": recipe.seed,
            "source_ids": [f"source-{analysis.number}"],
            "source_hash": self._hash_salted(analysis.digest),
            "variant": unit % self.variants,
            "language": contents.language,
            "style": {"direction": "horizontal", "columns": 1},
        } | ({} if variant.user_record is None else {USER_RECORD_KEY: variant.user_record})
        for page_index, (erased, values) in enumerate(zip(erased_pages, variant.pages, strict=True)):
            # All pages use the same stream, so that they get the same logo and seals.
            page = fill_page(erased, values, variant.names, self._make_rng(unit, 0, Stream.MARKS))
            model_meta = self._get_model_meta(page, self._model_values[unit]) if self._writer_name else {}
            page = replace(page, id=f"{unit:08d}-{page_index:03d}", meta=page.meta | meta | model_meta)
            page = replace(page, regions=replace(page.regions, record=variant.records[page_index]))
            make_rng = partial(self._make_rng, unit, page_index, Stream.NOISE)
            yield degrade_page(page, recipe.noise, recipe.degradation, make_rng)

    def describe_failure(self, unit: int, error: Exception) -> Skip:
        """Report only the type of `error`, because its message may quote the source."""
        source = f"source {self._get_analysis(unit).number}"
        return Skip("unit", source, None, f"drawing it raised {type(error).__name__}", unit)

    def get_provenance(self) -> Provenance:
        recipe = self.recipe
        settings = {"command": "invoice", "variants": self.variants, "noise": recipe.noise, "split": recipe.split}
        settings |= {"degradation": msgspec.to_builtins(recipe.degradation), "text_model": self._writer_name}
        inputs = [
            Digest(f"source {analysis.number}", self._hash_salted(analysis.digest + analysis.inputs_digest))
            for analysis in self.analyses
        ]
        if self.user_values:
            inputs.append(Digest("values", self._hash_salted(msgspec.json.encode(self.user_values))))
        return Provenance(settings, inputs, hash_fonts(self.fonts), generator="invoice")

    def list_files(self) -> list[str | Path]:
        fonts = {font for analysis in self.analyses for page in analysis.load_pages() for font in page.fonts}
        return sorted({face.path for _, face in list_font_files(fonts)})

    def _get_model_meta(self, page: RenderedPage, model_values: Mapping[Phrase, str]) -> dict[str, Any]:
        """Return the model's name and the indexes in `page.fields` of the values that it wrote."""
        texts = (label.text.strip("※*★＊ ") for label in page.fields or ())
        indexes = [index for index, text in enumerate(texts) if text in model_values.values()]
        return {"text_model": self._writer_name, "written_fields": indexes}

    def _hash_salted(self, data: bytes) -> str:
        return hashlib.sha256(f"kumihan invoice {self.recipe.seed} ".encode() + data).hexdigest()

    def _make_rng(self, unit: int, page_index: int, stream: Stream) -> np.random.Generator:
        """Seed with the source's digest too, so that nobody can replay the samples and infer the originals."""
        analysis = self._get_analysis(unit)
        entropy = (self.recipe.seed, int.from_bytes(analysis.digest), analysis.number)
        spawn_key = (unit % self.variants, page_index, stream.value)
        return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=spawn_key))


@lru_cache(maxsize=1)
def _load_pages(generator: VariantGenerator, source_index: int) -> list[ErasedPage]:
    return generator.analyses[source_index].load_pages()


def _derive_offsets(digest: bytes) -> SecretOffsets:
    rng = np.random.default_rng(int.from_bytes(digest))
    return SecretOffsets(int(rng.integers(-3, 16)), float(rng.uniform(0.6, 1.15)))
