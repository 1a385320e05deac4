"""Generate the title, figures and captions of one document (section 3.1 of the Synth-JDoc paper)."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator
from PIL import Image

from ..figures.directory import PictureDirectory, open_picture_directory
from ..figures.files import find_damage
from ..figures.placement import FigureSlot, plan_figures
from ..figures.procedural import sample_procedural_picture
from ..recipe import Recipe
from ..skips import Skip
from ..sources.parts import split_record
from ..sources.phrases import extract_caption, get_longest_cell
from ..sources.record import Credits, FigureSpec, Record, join_passages
from ..sources.rows import hash_text
from .client import BLOCKED, ModelClient
from .image_sizes import compute_image_size, encode_jpeg, sample_aspect
from .languages import VERTICAL_LANGUAGES, detect_language, parse_language
from .prompts import format_prompt
from .response_cache import compute_digest, derive_seed, get_or_create_entry
from .response_validation import CAPTION, LONG_CAPTION, PICTURE, TITLE, make_article_task, parse_article
from .roles import CaptionModel, ImageModel, Model, TextModel

BLOCKED_TOPIC = "article", f"topic {BLOCKED}"

_PROCEDURAL_SIDE = 768
_MAX_SELECTION_ATTEMPTS = 10  # to find an image in a directory that passes the content filter


class ModelSet(NamedTuple):
    text: Model[TextModel] | None = None
    image: Model[ImageModel] | None = None
    caption: Model[CaptionModel] | None = None


class DocumentProcessor:
    """Seeds derive from a document's text, so its cached responses do not depend on its position in the input."""

    def __init__(self, recipe: Recipe, models: ModelSet, client: ModelClient) -> None:
        self._recipe, self._models, self._client = recipe, models, client
        self._filter, self._statistics = client.content_filter, client.statistics
        self._language = parse_language(recipe.language)
        self._directory = open_picture_directory(recipe.figures, recipe.max_bad_rows)
        self.damaged_pictures: set[Skip] = set()
        # If no model or filter needs the images, layouts select them instead, and can match the available size.
        is_model_input = models.image or models.caption or (self._directory and self._filter.checks_supplied_pictures)
        self.plans_figures = bool(is_model_input) and recipe.figures != "none"

    def generate_article(self, topic: str, occurrence: int) -> Record | None:
        """`occurrence` is the number of earlier lines with the same `topic`; each gets a different article."""
        model = self._models.text
        assert model
        if self._filter.blocklist.is_blocked(topic):
            return self._statistics.record_skip(*BLOCKED_TOPIC)
        task = make_article_task(self._recipe.models.article_tokens)
        seed = derive_seed(self._recipe.seed, topic, occurrence)
        text = self._client.generate_text(model, task, self._language, seed, topic)
        name = f"{topic} ({occurrence + 1})" if occurrence else topic
        vertical = None if self._language in VERTICAL_LANGUAGES else False
        return Record(name, parse_article(text), is_vertical=vertical, text_source=model.name) if text else None

    def complete_record(self, record: Record) -> Record | None:
        """Add the title, figures and captions that `record` lacks. Return None if the content filter blocks it."""
        text, model = join_passages(record.passages), self._models.text
        texts = (record.title, record.author, text, *(figure.caption for figure in record.figures or ()))
        if self._filter.custom_blocklist.is_blocked("\n".join(filter(None, texts))):
            return self._statistics.record_skip("document", BLOCKED)
        seed = derive_seed(self._recipe.seed, hash_text([text]).hex())
        language = detect_language(text, self._language) if model or self._models.caption else self._language
        # Without a title, the layout extracts one from the text and records that as its source.
        if model and not record.title and (title := self._client.generate_text(model, TITLE, language, seed, text)):
            record = replace(record, title=title, title_source=model.name)
        if record.figures is not None:
            figures = self._process_record_figures(record, language, seed)
        elif self.plans_figures:
            slots = self._plan_slots(record, seed)
            figures = (self._make_figure(record, slot, language, derive_seed(seed, slot)) for slot in slots)
        else:
            return record
        return replace(record, figures=tuple(filter(None, figures)))

    def _plan_slots(self, record: Record, seed: int) -> Iterator[FigureSlot]:
        """Plan each page of a long text separately, so that figures per page match the Synth-JDoc paper."""
        rng, options = np.random.default_rng(seed), self._recipe.content
        for part in split_record(record.passages, options.page_characters):
            for after, subject in plan_figures(rng, len(part.passages), options.most_figures):
                yield FigureSlot(part.first + after, part.first + subject)

    def _process_record_figures(self, record: Record, language: str, seed: int) -> Iterator[FigureSpec]:
        for index, figure in enumerate(record.figures or ()):
            if cause := find_damage(figure.path):
                self.damaged_pictures.add(Skip("picture", Path(figure.path).name, None, cause))
            elif not self._is_allowed(Path(figure.path)):
                self._statistics.record_outcome("supplied", used=False)
            elif figure.caption is None and self._models.caption:
                paragraph = record.passages[max(figure.after_paragraph or 0, 0)].text
                yield self._add_caption(figure, paragraph, language, derive_seed(seed, index))
            else:
                yield figure

    def _make_figure(self, record: Record, slot: FigureSlot, language: str, seed: int) -> FigureSpec | None:
        rng, paragraph = np.random.default_rng(seed), record.passages[slot.subject].text
        if self._directory:
            if not (result := self._select_picture(self._directory, rng)):
                return None
        else:
            result = self._generate_picture(paragraph, rng, seed) or _render_procedural_picture(rng)
        path, credits = result
        figure = FigureSpec(str(path), None, slot.after_paragraph, replace(credits, paragraph=slot.subject))
        return self._add_caption(figure, paragraph, language, derive_seed(seed, "caption"))

    def _select_picture(self, directory: PictureDirectory, rng: Generator) -> tuple[Path, Credits] | None:
        for _ in range(_MAX_SELECTION_ATTEMPTS):
            picture = directory.sample_picture(rng, self.damaged_pictures.add)
            if self._is_allowed(picture.path):
                return picture.path, Credits(picture.source)
        return self._statistics.record_outcome("supplied", used=False)

    def _is_allowed(self, path: Path) -> bool:
        if reason := self._filter.check_picture(path, generated=False):
            self._statistics.record_rejection("supplied", reason)
        elif self._filter.checks_supplied_pictures:
            self._statistics.record_outcome("supplied", used=True)
        return not reason

    def _generate_picture(self, paragraph: str, rng: Generator, seed: int) -> tuple[Path, Credits] | None:
        text_model, image_model = self._models.text, self._models.image
        if not image_model:
            return None
        aspect = sample_aspect(rng)
        scene = text_model and self._client.generate_text(text_model, PICTURE, "en", seed, paragraph)
        credits = Credits(image_model.name, prompt_source=text_model.name if text_model and scene else "text")
        scene = scene or extract_caption(get_longest_cell(paragraph), rng, long=True)
        prompt = format_prompt("drawing", "en", self._recipe.models.prompts, scene=scene)
        path = self._client.generate_image(image_model, prompt, aspect, seed)
        return (path, credits) if path else None

    def _add_caption(self, figure: FigureSpec, paragraph: str, language: str, seed: int) -> FigureSpec:
        rng, model = np.random.default_rng(seed), self._models.caption
        long = rng.random() < self._recipe.content.long_caption_odds
        task, path = LONG_CAPTION if long else CAPTION, Path(figure.path)
        caption = model and self._client.generate_caption(model, task, language, self._recipe.seed, path, paragraph)
        credits = replace(figure.credits, caption_source=model.name if model and caption else "text")
        caption = caption or extract_caption(get_longest_cell(paragraph), rng, long=long)
        return replace(figure, caption=caption, credits=credits)


def _render_procedural_picture(rng: Generator) -> tuple[Path, Credits]:
    picture = sample_procedural_picture(rng)
    size = compute_image_size(picture.aspect, _PROCEDURAL_SIDE, 8)
    key = compute_digest(picture, size)
    path = get_or_create_entry(key, ".jpg", lambda: encode_jpeg(Image.fromarray(picture.draw(*size))))
    return path, Credits(picture.source)
