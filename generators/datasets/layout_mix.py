"""The layouts of a run, with their weights and options."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import astuple

from ...errors import KumihanError, format_suggestion
from ...layouts.job import Layout
from ...layouts.registry import BUILTIN_LAYOUTS, ResolvedLayout, resolve_layout
from ..recipe import DEFAULT_MIX, Recipe
from ..recipes.validation import decode_options

_CORPUS_SETTINGS = ("furigana", "split", "topics", "text_model", "image_model", "caption_model")


class LayoutMix:
    """`sources`, `layouts`, `weights` and `options` are parallel lists."""

    def __init__(self, recipe: Recipe, sources: Sequence[ResolvedLayout], weights: Sequence[float]) -> None:
        self._recipe, self.sources, self.weights = recipe, sources, weights
        self._bounds = list(accumulate(weights))
        self.layouts = [source.layout for source in sources]
        self.options = [_get_options(recipe, layout) for layout in self.layouts]
        self.uses_corpus = any(layout.uses_corpus for layout in self.layouts)
        self.is_from_table = recipe.layout == "mix" and isinstance(sources[0].reference, str)

    def __reduce__(self) -> tuple[Any, ...]:
        # Options are decoded again, since their class exists only once its layout is loaded.
        return LayoutMix, (self._recipe, self.sources, self.weights)

    def select_index(self, quantile: float) -> int:
        return bisect_right(self._bounds, quantile * self._bounds[-1])


def load_layout_mix(recipe: Recipe, layout: Any = None) -> LayoutMix:
    """Load and validate the layouts of `recipe`. `layout` is an object that overrides `recipe.layout`."""
    if layout is None and recipe.layout == "mix":
        pairs = [(resolve_layout(key), weight) for key, weight in (DEFAULT_MIX | recipe.mix).items() if weight]
    else:
        pairs = [(resolve_layout(recipe.layout if layout is None else layout), 1.0)]
    # The order decides each unit's layout, so it depends on neither the table's order nor a file's path.
    pairs.sort(key=lambda pair: _get_sort_key(pair[0]))
    mix = LayoutMix(recipe, [source for source, _ in pairs], [weight for _, weight in pairs])
    _check_names(recipe, mix)
    _check_settings(recipe, mix)
    return mix


def _get_sort_key(source: ResolvedLayout) -> tuple[int, str]:
    return len(BUILTIN_LAYOUTS) if source.location else BUILTIN_LAYOUTS.index(source.reference), source.layout.name


def _get_options(recipe: Recipe, layout: Layout) -> Any:
    table = recipe.layouts.get(layout.name)
    if table is None:
        # A built-in layout, or one derived from it, reads the recipe's table of its type, such as `[book]`.
        tables = (value for value in astuple(recipe) if type(value) is layout.options_type)
        options = layout.options or next(tables, None)
        if options is not None or not layout.options_type:
            return options
    if not layout.options_type:
        raise KumihanError(f"`[layouts.{layout.name}]`: this layout has no `options_type`, so it takes no options")
    return decode_options(table or {}, layout.options_type, f"`[layouts.{layout.name}]`")


def _check_names(recipe: Recipe, mix: LayoutMix) -> None:
    names = [layout.name for layout in mix.layouts]
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise KumihanError(f"two layouts in `[mix]` have the name `{duplicates[0]}`")
    # A table of a layout that is not in this run is allowed, unless it may be a misspelling of one that is.
    unconfigured = [layout.name for layout in mix.layouts if layout.options_type and layout.name not in recipe.layouts]
    for name in sorted(recipe.layouts.keys() - names):
        if hint := format_suggestion(name, unconfigured):
            raise KumihanError(f"`[layouts.{name}]`: no layout of this run has that name{hint}")


def _check_settings(recipe: Recipe, mix: LayoutMix) -> None:
    """Refuse a setting that the run would have to ignore."""
    # Coverage assigns characters to every unit, so it needs every layout to set them.
    settings = ("coverage",) if mix.uses_corpus else ("coverage", *_CORPUS_SETTINGS)
    for source in mix.sources:
        layout = source.layout
        if not layout.uses_corpus and (name := next((name for name in settings if getattr(recipe, name)), None)):
            raise KumihanError(f"the layout {layout.name} generates its own text, so it takes no `{name}`")
        try:
            if layout.validate_recipe:
                layout.validate_recipe(recipe)
        except Exception as error:
            raise KumihanError(source.describe_error(error)) from error
