"""The items of a report: the text under numbered headings, with synthetic tables, charts, lists and notes."""

from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...engine.clusters import truncate_text
from ...engine.document import Paragraph
from ...engine.flow import Item
from ..content import Content
from ..job import Job
from ..passages import Passage
from ..sampling import sample_bool, sample_choice, sample_int
from ..titles import is_topic
from . import vocabulary
from .counters import Counters
from .figures import FigureBuilder
from .footnotes import attach_footnote, find_note_references
from .style import ReportStyle, apply_hanging_indent
from .synthetic_data import CHARTS, DIAGRAMS, TABLES, sample_actions
from .title_block import MAX_TITLE_LENGTH

_MAX_SECTIONS = 5  # in a chapter
_TERM_SAMPLE_LENGTH = 1200  # characters


class SectionBuilder:
    def __init__(self, job: Job, style: ReportStyle, first_chapter: int) -> None:
        self._job, self._rng, self._options, self._style = job, job.rng, job.options, style
        self._typography = style.typography
        self._counters = Counters(first_chapter)
        self._figures = FigureBuilder(job.rng, style, self._counters)
        self._terms: list[str] = []  # nouns of the current section, then fallbacks
        self._recent: deque[str] = deque(maxlen=len(vocabulary.DEFAULT_HEADINGS) - 1)  # headings to avoid

    def generate_items(self, content: Content, chapter: str | None) -> Iterator[Item]:
        """`chapter` is the heading of a new chapter. Headings, lists and tables are added if `content` has none."""
        passages, roles = content.passages, {passage.role for passage in content.passages}
        references = find_note_references(passages)
        footnote_indices = {index for notes in references.values() for _, span in notes for index in span}
        illustrations = self._job.supplies.get_illustrations(content) if content.illustrations else ()
        pictures = sorted(illustrations, key=lambda picture: picture.after_paragraph, reverse=True)
        # The source's top level of heading comes directly under an added chapter.
        shift = 1 + bool(chapter) - min((passage.level for passage in passages if passage.role == "heading"), default=0)
        fallback_terms = [*vocabulary.extract_terms(_get_leading_text(passages)), *vocabulary.FALLBACK_TERMS]
        for section in self._split_sections(passages):
            text = _get_leading_text(passages[section.start : section.stop])
            self._terms = list(dict.fromkeys([*vocabulary.extract_terms(text), *fallback_terms]))
            has_heading = "heading" not in roles and not passages[section.start].continues
            can_divide = has_heading and 1 < len(section) < 5
            has_subheadings = can_divide and sample_bool(self._rng, self._options.subheading_odds)
            if chapter or (has_heading and self._counters.headings[1] >= _MAX_SECTIONS):
                yield self._build_heading(1, chapter or self._choose_topic(text), allow_footnote=False)
            if has_heading:
                yield self._build_heading(2, self._choose_topic(text), "footnote" not in roles)
            chapter = None
            for index in section:
                while pictures and pictures[-1].after_paragraph < index:
                    yield self._figures.build_picture(pictures.pop())
                if has_subheadings and passages[index].role == "paragraph":
                    yield self._build_heading(3, self._choose_topic(passages[index].text), allow_footnote=False)
                if index not in footnote_indices:
                    yield self._build_passage(content, index, references.get(index, ()), shift)
            yield from self._generate_additions(content, roles, section[-1], has_heading)
        yield from map(self._figures.build_picture, reversed(pictures))

    def _split_sections(self, passages: Sequence[Passage]) -> Iterator[range]:
        """A section ends after enough text, between two plain paragraphs or before a heading."""
        start, remaining = 0, sample_int(self._rng, self._options.section_characters)
        for index, passage in enumerate(passages):
            can_start = passage.role in ("paragraph", "heading") and not (passage.continues or _get_marker(passage))
            if remaining <= 0 and can_start and passages[index - 1].role != "heading":
                yield range(start, index)
                start, remaining = index, sample_int(self._rng, self._options.section_characters)
            remaining -= len(passage.text)
        yield range(start, len(passages))

    def _build_passage(self, content: Content, index: int, references: Sequence[tuple[int, range]], shift: int) -> Item:
        passage = content.passages[index]
        passage = replace(passage, level=passage.level + shift) if passage.role == "heading" else passage
        item = self._typography.make_item(passage, content.source)
        if isinstance(item, Paragraph) and (marker := _get_marker(passage)):
            item = replace(item, style=apply_hanging_indent(item.style, marker), role="list_item", level=1)
        for offset, span in references:
            notes = (self._typography.make_item(content.passages[note_index], content.source) for note_index in span)
            item = attach_footnote(item, notes, passage.text[:offset])
        return item

    def _choose_topic(self, text: str) -> str:
        """Return a phrase that names the topic of `text`, or else a generic heading, that was not used recently."""
        phrase = self._job.supplies.extract_phrase(text)
        candidates = (phrase, *vocabulary.DEFAULT_HEADINGS)
        return next(topic for topic in candidates if is_topic(topic) and topic not in self._recent)

    def _build_heading(self, level: int, text: str, allow_footnote: bool) -> Item:
        marker = self._counters.allocate_heading(level, self._style.numbering[level - 1])
        heading_style = apply_hanging_indent(self._typography.get_heading_style(level), marker)
        if (level == 1 or (level == 2 and self._counters.headings[1] > 1)) and not self._style.vertical:
            heading_style = replace(heading_style, space_before=self._typography.body.line_advance)
        self._recent.append(text)
        text = marker + truncate_text(text, MAX_TITLE_LENGTH)
        if not (allow_footnote and sample_bool(self._rng, self._options.footnote_odds)):
            return Paragraph(text, heading_style, "heading", level=level)
        mark = self._counters.allocate_label(self._style.note_mark)
        note = mark + "　" + sample_choice(self._rng, vocabulary.NOTES).format(*self._terms)
        note_style = apply_hanging_indent(self._typography.get_paragraph_style(Passage("", "footnote")), mark + "　", 0)
        heading = Paragraph(text + mark, heading_style, "heading", level=level)
        return attach_footnote(heading, [Paragraph(note, note_style, "footnote")], text)

    def _generate_additions(self, content: Content, roles: set[str], after: int, has_heading: bool) -> Iterator[Item]:
        options, rng, can_add_figures = self._options, self._rng, content.illustrations is None
        can_add_list = has_heading and "item" not in roles and after < len(content.passages) - 1
        if sample_bool(rng, options.list_odds) and can_add_list:
            yield self._build_heading(2, sample_choice(rng, vocabulary.LIST_HEADINGS), allow_footnote=False)
            for number, sentence in enumerate(sample_actions(rng, self._terms), 1):
                marker = self._counters.format_label(self._style.numbering[3], number)
                item_style = apply_hanging_indent(self._typography.body, marker, 1 + self._style.vertical)
                yield Paragraph(marker + sentence, item_style, role="list_item", level=1)
        if sample_bool(rng, options.table_odds) and "table" not in roles:
            yield from self._figures.build_synthetic(TABLES, self._terms)
        for probability, kinds in ((options.chart_odds, CHARTS), (options.diagram_odds, DIAGRAMS)):
            if sample_bool(rng, probability) and can_add_figures:
                yield from self._figures.build_synthetic(kinds, self._terms)
        has_picture = sample_bool(rng, options.picture_odds) and can_add_figures
        if has_picture and (picture := self._job.supplies.sample_illustration(content, after)):
            yield self._figures.build_picture(picture)


def _get_leading_text(passages: Sequence[Passage]) -> str:
    return "".join(passage.text[:_TERM_SAMPLE_LENGTH] + " " for passage in passages[:20])[:_TERM_SAMPLE_LENGTH]


def _get_marker(passage: Passage) -> str:
    """Return the number or bullet of a list item that plain text gives as a paragraph."""
    plain = passage.role == "paragraph" and passage.first_indent is None and not (passage.continues or passage.align)
    return match[0] if plain and (match := vocabulary.ITEM_MARKER.match(passage.text)) else ""
