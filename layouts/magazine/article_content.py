"""Building an article from a content: its title, lead and story, with subheadings, questions and highlights added."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.document import Paragraph, ParagraphStyle, TextStyle
from ...engine.figure import Figure
from ...engine.flow import BreakToken, Fragment, Item, Story
from ...engine.text_spans import Coloured, Emphasis
from ..api import TableStyle
from ..content import Content
from ..job import Job
from ..passages import Passage
from ..sampling import sample_bool, sample_choice, sample_int
from ..titles import is_topic
from ..typography import HeadingStyle, Typography
from .article_style import ArticleVariant, sample_variant
from .style import MagazineStyle, tint_colour

_QUESTIONS = ("{}について教えてください。", "{}とは？", "{}について知りたいです。", "{}のポイントは？")
_BADGE_INDENT = 2  # em
# In characters.
_MAX_TITLE_LENGTH, _MAX_TOPIC_LENGTH, _MIN_LEAD_LENGTH = 60, 14, 28
_MIN_SECTION_LENGTH = 40  # of a paragraph that follows a subheading or a question
_QUESTION_INTERVAL = 120


class Article(NamedTuple):
    content: Content
    variant: ArticleVariant
    context: Context  # for the nodes on its background
    title: str
    title_source: str
    lead: str
    story: Story
    badges: dict[int, str]  # "Q" or "A", by the `id` of an item of `story`
    accepts_pictures: bool  # the layout may add pictures
    headlines: dict[tuple[str | None, str, int], Fragment]  # a cache, by tag, direction and inline size
    break_token: BreakToken = BreakToken()  # where the previous page ended

    @property
    def is_continuation(self) -> bool:
        return self.break_token != BreakToken()

    def estimate_passage_index(self) -> int:
        count = len(self.content.passages)
        return min(self.break_token.item * count // len(self.story.items), count - 1)


def build_article(job: Job, style: MagazineStyle, content: Content, index: int) -> Article:
    variant, (title, title_source) = sample_variant(job, style, index), job.supplies.title(content)
    title = job.supplies.extract_phrase(title) if len(title) > _MAX_TITLE_LENGTH else title
    lead = _extract_lead(job, content) if sample_bool(job.rng, job.options.lead_odds) else ""
    accepts_pictures = content.illustrations is None and job.supplies.sample_illustration(content) is not None
    passages, nodes, badges = tuple(_restyle_passage(job, variant, passage) for passage in content.passages), [], {}
    typography, styled = _make_typography(style, variant), content._replace(passages=passages)
    context = replace(style.context, direction="horizontal", background=variant.background_colour)
    # Pictures from the input flow with the text, uncropped.
    for picture, text, after, metadata in job.supplies.get_illustrations(content) if content.illustrations else ():
        caption = typography.build_caption(text, context.apply_role("caption").style) if text else None
        nodes.append((after, Figure(picture, style.em(14), style.em(0.5), caption, meta=metadata)))
    has_headings = any(passage.role == "heading" for passage in passages)
    if variant.questions and not has_headings:
        items, badges = _build_interview(job, style, typography, styled, nodes)
    else:
        if not has_headings and sample_bool(job.rng, job.options.subheading_odds):
            topics = _find_topics(job, styled, {title}, interval := sample_int(job.rng, (150, 300)), interval)
            nodes += [(i - 1, Paragraph(topic, typography.get_heading_style(1), "heading")) for i, topic in topics]
        items = typography.items(styled, nodes)
    story = typography.story(items)
    return Article(content, variant, context, title, title_source, lead, story, badges, accepts_pictures, {})


def _make_typography(style: MagazineStyle, variant: ArticleVariant) -> Typography:
    gothic, house_rules = style.context.style.text.font, style.context.house_rules
    font = style.body_font if variant.background == "open" else gothic
    body = ParagraphStyle(TextStyle(font, style.font_size), style.line_height, indent=1)
    tint = tint_colour(variant.colour, 0.25)
    table = TableStyle(rule_width=style.hairline, border_width=style.hairline, header_tint=tint, min_width_fraction=0.7)
    headings = (HeadingStyle(1.15, 2, 0 if variant.subheadings == "underline" else 0.9),)
    return Typography(variant.direction, body, house_rules, gothic, headings, variant.colour, table_style=table)


def _extract_lead(job: Job, content: Content) -> str:
    """Return sentences from the text, but not its first ones, which would be read twice in a row."""
    prose = [passage.text for passage in content.passages[:8] if passage.role == "paragraph"]
    leads = (job.supplies.extract_phrase(text, long=True) for text in prose[:1] + prose[:0:-1])
    return next((lead for lead in leads if len(lead) >= _MIN_LEAD_LENGTH and lead not in prose[0][: len(lead) + 1]), "")


def _restyle_passage(job: Job, variant: ArticleVariant, passage: Passage) -> Passage:
    """Remove a heading's indents, so that it is next to its marker, or highlight a phrase of a paragraph."""
    if passage.role == "heading":
        return replace(passage, indent=0, first_indent=None, end_indent=0, align=None)
    if passage.role != "paragraph" or passage.marks or not sample_bool(job.rng, job.options.highlight_odds):
        return passage
    start = passage.text.find(phrase := job.supplies.extract_phrase(passage.text))
    if start < 0 or len(phrase) >= min(len(passage.text) / 2, 2 * _MAX_TOPIC_LENGTH) or not is_topic(phrase):
        return passage
    bold, coloured = Emphasis(start, start + len(phrase), "bold"), Coloured(start, start + len(phrase), variant.colour)
    return replace(passage, marks=sample_choice(job.rng, ((bold,), (bold, coloured), (bold, coloured))))


def _find_topics(job: Job, content: Content, seen: set[str], offset: int, interval: int) -> Iterator[tuple[int, str]]:
    """Yield paragraph indices with a new phrase, from `offset` characters on and at least `interval` apart."""
    for index, passage in enumerate(content.passages):
        can_start = passage.role == "paragraph" and not passage.continues and len(passage.text) >= _MIN_SECTION_LENGTH
        phrase = job.supplies.extract_phrase(passage.text) if offset <= 0 and can_start else ""
        if is_topic(phrase) and len(phrase) <= _MAX_TOPIC_LENGTH and phrase not in seen:
            seen, offset = seen | {phrase}, interval
            yield index, phrase
        offset -= len(passage.text)


def _build_interview(
    job: Job, style: MagazineStyle, typography: Typography, content: Content, figures: list[tuple[int, Item]]
) -> tuple[list[Item], dict[int, str]]:
    """Turn paragraphs into answers, under questions made from their phrases. Return the items and their badges."""
    text = replace(style.context.style.text, colour=typography.heading_colour)
    question_style = ParagraphStyle(text, style.line_height, align="start", start_indent=_BADGE_INDENT)
    question_style = replace(question_style, space_before=style.line_advance, keep_with_next=True)
    items, badges = [figure for after, figure in figures if after < 0], dict[int, str]()
    first = sample_int(job.rng, (0, len(_QUESTIONS)))
    topics = dict(_find_topics(job, content, set(), 0, _QUESTION_INTERVAL))
    for index, passage in enumerate(content.passages):
        if topic := topics.get(index):
            template = _QUESTIONS[(first + len(badges) // 2) % len(_QUESTIONS)]
            items.append(Paragraph(template.format(topic), question_style, "heading"))
        if (topic or badges) and passage.role == "paragraph":
            passage = replace(passage, indent=_BADGE_INDENT, first_indent=0 if topic else passage.first_indent)
        items.append(typography.make_item(passage, content.source))
        badges |= {id(items[-2]): "Q", id(items[-1]): "A"} if topic else {}
        items += [figure for after, figure in figures if after == index]
    return items, badges
