"""Titles, pictures and captions for layouts, generated without a model."""

from collections.abc import Callable
from functools import cache

from numpy.random import Generator

from ...engine.document import Picture
from ...layouts.content import Content, Illustration
from ..figures.placement import plan_figures
from ..recipe import ContentOptions
from ..sources.phrases import extract_caption, extract_title, get_longest_cell

PictureSource = Callable[[Generator], Picture]


class DefaultContentProvider:
    """The `Job.supplies` of one unit. Its random generators are created on first use, as few pages need both."""

    def __init__(
        self,
        pictures: PictureSource | None,
        options: ContentOptions,
        make_phrase_rng: Callable[[], Generator],
        make_figure_rng: Callable[[], Generator],
    ) -> None:
        self._pictures, self._options = pictures, options
        self._get_phrase_rng, self._get_figure_rng = cache(make_phrase_rng), cache(make_figure_rng)

    def title(self, content: Content) -> tuple[str, str]:
        if content.title and content.is_start:
            return content.title, content.title_source
        texts = [get_longest_cell(passage.text) for passage in content.passages]
        return extract_title(texts, self._get_phrase_rng()), "text"

    def extract_phrase(self, text: str, long: bool = False) -> str:
        return extract_caption(get_longest_cell(text), self._get_phrase_rng(), long=long)

    def get_illustrations(self, content: Content) -> tuple[Illustration, ...]:
        if content.illustrations is not None:
            return tuple(self._add_caption(content, figure) for figure in content.illustrations)
        if not self._pictures:
            return ()
        slots = plan_figures(self._get_figure_rng(), len(content.passages), self._options.most_figures)
        return tuple(self._generate_figure(self._pictures, content, *slot) for slot in slots)

    def sample_illustration(self, content: Content, after_paragraph: int = 0) -> Illustration | None:
        subject = min(max(after_paragraph, 0), len(content.passages) - 1)
        return self._generate_figure(self._pictures, content, after_paragraph, subject) if self._pictures else None

    def _generate_figure(self, pictures: PictureSource, content: Content, after: int, subject: int) -> Illustration:
        rng = self._get_figure_rng()
        picture, long = pictures(rng), rng.random() < self._options.long_caption_odds
        caption = extract_caption(get_longest_cell(content.passages[subject].text), rng, long=long)
        return Illustration(picture, caption, after, {"caption_source": "text", "paragraph": subject})

    def _add_caption(self, content: Content, figure: Illustration) -> Illustration:
        if figure.caption or figure.metadata["caption_source"] != "text":
            return figure
        text = get_longest_cell(content.passages[max(figure.after_paragraph, 0)].text)
        return figure._replace(caption=extract_caption(text, self._get_figure_rng(), long=False))
