"""An article's headline phrases, story and photo, ready to be measured."""

from typing import NamedTuple

from ...engine.document import Paragraph
from ...engine.figure import Figure
from ...engine.flow import BreakToken, Story
from ..content import Content, Illustration
from ..job import Job
from .style import NewspaperStyle

# In characters.
_MAX_HEADLINE_LENGTH = 36
_SUBHEAD_LENGTHS = range(5, 21)
_LEAD_LENGTHS = range(40, 241)


class Article(NamedTuple):
    content: Content
    story: Story
    phrases: tuple[str, ...]  # the headline, then its subheads
    title_source: str
    photo: Illustration | None  # for a separate slot; any other pictures are in `story`
    break_token: BreakToken = BreakToken()
    is_continuation: bool = False  # it began on an earlier page

    @property
    def requires_photo(self) -> bool:
        return bool(self.photo and self.content.illustrations)

    @property
    def has_lead(self) -> bool:
        """Whether the first paragraph can be a lead and leave enough text for a body."""
        first = self.story.items[0]
        if self.is_continuation or not isinstance(first, Paragraph) or first.kind != "paragraph" or first.continues:
            return False
        return len(first.text) in _LEAD_LENGTHS and self.content.length > 2.5 * len(first.text)

    def make_continuation(self, break_token: BreakToken, note: str) -> Article:
        return self._replace(phrases=(self.phrases[0], note), photo=None, break_token=break_token, is_continuation=True)


def build_article(job: Job, style: NewspaperStyle, content: Content) -> Article:
    title, title_source = job.supplies.title(content)
    if len(title := " ".join(title.split())) > _MAX_HEADLINE_LENGTH:
        title, title_source = job.supplies.extract_phrase(title)[:_MAX_HEADLINE_LENGTH], "text"
    phrases = (title,) if title else ()
    for passage in content.passages[:5]:
        phrase = job.supplies.extract_phrase(passage.text) if passage.role == "paragraph" else ""
        if len(phrase) in _SUBHEAD_LENGTHS and not any(phrase in other for other in phrases):
            phrases += (phrase,)
    if content.illustrations is None:
        photo, others = job.supplies.sample_illustration(content, len(content.passages) // 2), ()
    else:
        illustrations = job.supplies.get_illustrations(content)
        photo, others = next(iter(illustrations), None), illustrations[1:]
    return Article(content, _build_story(style, content, others), phrases or ("＊",), title_source, photo)


def inline_photo(job: Job, style: NewspaperStyle, article: Article) -> Article:
    """Move the input's first picture into the story, for a page that has no slot for it."""
    story = _build_story(style, article.content, job.supplies.get_illustrations(article.content))
    return article._replace(story=story, photo=None)


def _build_story(style: NewspaperStyle, content: Content, illustrations: tuple[Illustration, ...]) -> Story:
    typography, em, figures = style.typography, style.grid.font_size, []
    for picture, text, after, metadata in illustrations:
        caption = typography.build_caption(text, style.context.apply_role("caption").style) if text else None
        figures.append((after, Figure(picture, 12 * em, em // 3, caption, meta=metadata)))
    return typography.story(typography.items(content, figures))
