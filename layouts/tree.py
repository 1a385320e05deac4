"""`TreeLayout`: a layout that builds a box tree for each document, and leaves pagination and labels to the engine."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from ..engine.boxes.context import Context
from ..engine.boxes.flow import Flow
from ..engine.boxes.leaves import Image
from ..engine.boxes.node import Node
from ..engine.boxes.pagination import PageTemplate, paginate_tree
from ..engine.flow import Item
from ..engine.legibility import check_legibility
from ..engine.page import Page
from ..errors import KumihanError, NoRoomError
from ..fonts.roles import TEXT_STYLES, FontStyle
from . import sampling
from .content import Content
from .fake_data import Person, sample_person
from .job import Job, Layout
from .theme import ThemeRanges, describe_style, sample_theme
from .typography import Typography


class LayoutContext:
    """The inputs of one document: its theme, its record of the corpus, random choices and fictional data."""

    def __init__(self, job: Job, ranges: ThemeRanges, content: Content | None) -> None:
        self.job, self.rng, self.options, self.theme = job, job.rng, job.options, sample_theme(job, ranges)
        self.direction, self.columns = self.theme.direction, job.columns
        self.meta: dict[str, Any] = {}  # added to the `meta` of each page
        self.page_number = 0  # of the page whose header or footer a TOML layout is building
        self._content = content

    @property
    def content(self) -> Content:
        if self._content is None:
            raise KumihanError("the layout takes text from the corpus, so its `uses_corpus` must be true")
        return self._content

    @cached_property
    def title(self) -> str:
        title, self.meta["title_source"] = self.job.supplies.title(self.content._replace(is_start=True))
        return title

    @cached_property
    def person(self) -> Person:
        return self.sample_person()

    def sample_bool(self, probability: float = 0.5) -> bool:
        return sampling.sample_bool(self.rng, probability)

    def sample_int(self, minimum: int, maximum: int) -> int:
        return sampling.sample_int(self.rng, (minimum, maximum))

    def sample_choice[T](self, choices: Sequence[T]) -> T:
        return sampling.sample_choice(self.rng, choices)

    def sample_person(self) -> Person:
        """In a vertical document, addresses and telephone numbers are in kanji numerals."""
        return sample_person(self.rng, use_kanji_numerals=self.direction == "vertical")

    def sample_date(self, first: date = date(2019, 5, 1), last: date = date(2026, 12, 31)) -> date:
        return first + timedelta(self.sample_int(0, (last - first).days))

    def sample_phrase(self, long: bool = False) -> str:
        """Return a noun phrase from the record or, with `long`, a sentence or two."""
        return self.job.supplies.extract_phrase(self.sample_choice(self.content.passages).text, long)

    def sample_image(self, **fields: Any) -> Image | None:
        """Return an `Image` with these `fields`, or None if the run has no pictures."""
        figure = self.job.supplies.sample_illustration(self._content or self._spare_content)
        return figure and Image(figure.picture, **fields)

    def build_flow(self, columns: int = 1, **fields: Any) -> Flow:
        """Return a `Flow` of the record's paragraphs, headings, lists and tables. The run's `columns` overrides."""
        theme = self.theme
        body = Context.from_theme(theme).apply_style(fields.pop("style", None) or theme.body).style
        body = replace(body, indent=1, align="justify")
        direction = fields.get("direction") or theme.direction
        items: list[Item] = Typography(direction, body, theme.house_rules, theme.fonts["heading"]).items(self.content)
        return Flow(items, self.columns or columns, style=body, **fields)

    @cached_property
    def _spare_content(self) -> Content:
        return next(self.job.contents)


class TreeLayout:
    """Subclass this, set `name`, and implement `build_tree`."""

    name: str
    uses_corpus: bool = True  # False if the layout generates all of its text
    can_split: bool = True  # False makes a second page an error, as for a card
    template: PageTemplate = PageTemplate()
    theme: ThemeRanges = ThemeRanges()
    body_styles: tuple[FontStyle, ...] = TEXT_STYLES
    options_type: type | None = None  # the Struct or dataclass of its `[layouts.NAME]` table in a recipe

    def build_tree(self, context: LayoutContext) -> Node:
        raise KumihanError(f"{type(self).__name__} does not implement `build_tree`")

    def build_template(self, context: LayoutContext) -> PageTemplate:
        """Override this for a template that varies by document. It is called before `build_tree`."""
        return self.template

    def generate_pages(self, job: Job) -> Iterator[Page]:
        for content in job.contents if self.uses_corpus else [None]:
            context = LayoutContext(job, self.theme, content)
            template, tree, theme = self.build_template(context), self.build_tree(context), context.theme
            if not isinstance(tree, Node):
                raise KumihanError(f"`build_tree` must return a node, not {type(tree).__name__}")
            style = describe_style(theme, _count_columns(tree), template.paper) | {"accent": theme.palette["accent"]}
            sources = {"source_ids": [content.source]} if content and content.source else {}
            for forme, info in paginate_tree(tree, template, Context.from_theme(theme)):
                if not (self.can_split or info.is_last):
                    raise NoRoomError("the body does not fit one page, and `can_split` is false")
                if not (forme.has_text or info.is_first):
                    continue  # such as a rule or a picture that was pushed past the end of the text
                page = forme.lock({"style": style} | sources | context.meta)
                check_legibility(page)
                yield page

    @classmethod
    def to_layout(cls) -> Layout:
        name, pages = getattr(cls, "name", cls.__name__), cls().generate_pages
        return Layout(name, pages, cls.body_styles, options_type=cls.options_type, uses_corpus=cls.uses_corpus)


def _count_columns(node: Node) -> int:
    return node.columns if isinstance(node, Flow) else max(map(_count_columns, node.child_nodes), default=1)
