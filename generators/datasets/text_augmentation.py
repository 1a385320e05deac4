"""Adds furigana, and the characters that the run must cover, to the input's text."""

from collections.abc import Callable, Iterator

from numpy.random import Generator

from ...engine.glyphs import resolve_glyphs
from ...errors import KumihanError
from ...fonts.font import Font
from ...layouts.content import Content
from ...layouts.passages import Passage
from ..recipe import Recipe
from ..sources.coverage import Coverage, character_list
from ..sources.furigana import add_furigana, require_analyser

_MAX_LISTED = 20


class TextAugmenter:
    def __init__(self, recipe: Recipe, unit_count: int, fonts: tuple[Font, ...]) -> None:
        self._furigana_fraction = recipe.content.furigana_share if recipe.furigana else 0
        if self._furigana_fraction:
            require_analyser()
        self._coverage = None
        if recipe.coverage:
            characters = character_list(recipe.coverage)
            glyphs = resolve_glyphs(list(characters), fonts[0], bold=False, vertical=False, inline_scale=1)
            if missing := [glyph.missing for glyph in glyphs if glyph.missing]:
                listed = " ".join(missing[:_MAX_LISTED])
                raise KumihanError(f"{recipe.coverage}: no font has {len(missing)} of its characters: {listed}")
            self._coverage = Coverage(characters, recipe.coverage_times, unit_count, recipe.seed)

    def augment_contents(
        self, contents: Iterator[Content], unit: int, make_rng: Callable[[], Generator]
    ) -> Iterator[Content]:
        extra = self._coverage.passage(unit) if self._coverage else None
        rng = make_rng() if self._furigana_fraction else None
        for content in contents:
            if rng:
                passages = tuple(add_furigana(passage, rng, self._furigana_fraction) for passage in content.passages)
                content = content._replace(passages=passages)
            yield _prepend_passage(extra, content) if extra else content
            extra = None


def _prepend_passage(passage: Passage, content: Content) -> Content:
    """At the start of a unit, `passage` is on the page even if the rest is truncated."""
    figures = content.illustrations
    shifted = figures and tuple(figure._replace(after_paragraph=figure.after_paragraph + 1) for figure in figures)
    return content._replace(passages=(passage, *content.passages), illustrations=shifted)
