"""The Python API for generating datasets and pages. The commands are thin wrappers of it."""

import operator
import os
import time
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.rendered import RenderedPage
from ..file_io import StrPath
from .datasets.batches import UnitReport
from .datasets.crops import LineCrop, crop_lines
from .datasets.layout_mix import LayoutMix, load_layout_mix
from .datasets.output import check_output
from .datasets.page_generator import PageGenerator
from .datasets.probe import probe_columns, probe_user_layouts
from .datasets.run import Summary, write_dataset
from .models.prepare import prepare_recipe
from .noise.degrade import degrade_page
from .recipe import Inputs, Recipe
from .recipes.loader import make_recipe
from .skips import Skip


def degrade(page: RenderedPage, noise: Any = "scan", *, seed: int = 0, **settings: Any) -> RenderedPage:
    """Return a degraded copy of `page`, with its quads transformed to match.

    `noise` is a profile or an Albumentations `Compose`. `settings` are the fields of a recipe's `[degradation]`.
    """
    recipe = make_recipe(noise=None if callable(noise) else noise, seed=seed, degradation=settings)
    noise = noise if callable(noise) else recipe.noise
    return degrade_page(page, noise, recipe.degradation, lambda: np.random.default_rng(recipe.seed))


def generate(
    inputs: Inputs = None,
    output: StrPath | None = None,
    *,
    recipe: Recipe | StrPath | None = None,
    progress: bool = False,
    **fields: Any,
) -> Summary:
    """Write a dataset to `output`. `fields` are those of a recipe.

    `noise` may also be an Albumentations `Compose`, and `layout` a `Layout` or a `TreeLayout` subclass.
    """
    recipe, layout, noise = _resolve_recipe(recipe, fields | {"inputs": inputs, "output": output})
    check_output(recipe)  # before the slow steps
    mix = load_layout_mix(recipe, layout)
    recipe, skips, notes = _prepare_documents(recipe, mix, progress)
    start_time = time.perf_counter()  # the reported rate leaves out the models' time
    generator = PageGenerator(recipe, mix, noise, skips=skips)
    with generator.corpus as corpus:
        probe_user_layouts(generator)
        probe_columns(generator)
        summary = write_dataset(generator, recipe, start_time, progress=progress)
    return replace(summary, skipped_rows=corpus.skipped, dropped_notes=corpus.dropped_notes, notes=notes)


class Pages:
    """Pages generated on demand: page `i` is the one that `generate` with `pages=count` writes as unit `i`."""

    def __init__(
        self, inputs: Inputs = None, count: int | None = None, *, recipe: Recipe | StrPath | None = None, **fields: Any
    ) -> None:
        """Without `count`, there is a page for each record."""
        recipe, layout, noise = _resolve_recipe(recipe, {"inputs": inputs, "pages": count} | fields)
        mix = load_layout_mix(recipe, layout)
        recipe, skips, _ = _prepare_documents(recipe, mix, progress=False)
        self._generator = PageGenerator(recipe, mix, noise, on_demand=True, skips=skips)
        probe_user_layouts(self._generator)
        if self._generator.input_skips:  # there is no summary or `skipped.jsonl` to report them
            warnings.warn("\n".join(self._generator.input_skips.format_summary()), stacklevel=2)

    def __len__(self) -> int:
        return self._generator.unit_count

    def __getitem__(self, index: int) -> RenderedPage:
        report = UnitReport()
        page = next(self._generator.generate_pages(range(len(self))[operator.index(index)], report))
        for skip in report.damaged_pictures:
            warnings.warn(f"Skipped a damaged picture: {skip}", stacklevel=2)
        return page

    def __iter__(self) -> Iterator[RenderedPage]:
        return map(self.__getitem__, range(len(self)))

    def crops(self, *, ruby_beside: bool = False) -> Crops:
        """Return these pages as line crops. With `ruby_beside`, a line's image includes its ruby; its text does not."""
        return Crops(self, ruby_beside)


class Crops:
    """Item `i` is the list of all lines of page `i`, cropped and rectified, so no page is rendered twice."""

    def __init__(self, pages: Pages, ruby_beside: bool) -> None:
        self._pages, self._ruby_beside = pages, ruby_beside

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, index: int) -> list[LineCrop]:
        page = self._pages[index]
        return crop_lines(page.image, page.blocks, ruby_beside=self._ruby_beside)


def _resolve_recipe(recipe: Recipe | StrPath | None, fields: dict[str, Any]) -> tuple[Recipe, Any, Any]:
    """Return the recipe, and the `layout` and `noise` objects, if any, which a recipe cannot hold."""
    layout = None if isinstance(fields.get("layout"), str | os.PathLike) else fields.pop("layout", None)
    noise = fields.pop("noise") if callable(fields.get("noise")) else None
    return make_recipe(recipe, **fields), layout, noise


def _prepare_documents(recipe: Recipe, mix: LayoutMix, progress: bool) -> tuple[Recipe, Iterable[Skip], list[str]]:
    """Run the models of `recipe`. Return the recipe that reads their output, the input's skips and their notes."""
    if not mix.uses_corpus:
        return recipe, (), []
    single_page = all(layout.single_page for layout in mix.layouts)
    recipe, result = prepare_recipe(recipe, single_page=single_page, progress=progress)
    return (recipe, result.skips, result.notes) if result else (recipe, (), [])
