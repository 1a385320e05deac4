"""Drawing a headline: its decks are fitted to their slot, on a band, on a tint or between rules."""

from collections.abc import Iterator
from math import ceil

from msgspec.structs import replace

from ...engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from ...engine.flow import Story
from ...engine.forme import Forme
from ...engine.geometry import Frame
from ...engine.labels import get_role_kind
from ..job import Job
from ..sampling import sample_bool, sample_choice
from .headline_candidates import Headline
from .headline_sizing import CLEARANCE, LINE_HEIGHT, MARGIN, MIN_INLINE_SCALE, Deck
from .style import NewspaperStyle

_HOUSE_RULES = HouseRules("very-loose", combined_digits=2, upright_capitals=4)


def add_headline(
    forme: Forme, job: Job, style: NewspaperStyle, frame: Frame, headline: Headline, is_first: bool, index: int
) -> None:
    """Decks are staggered from the start of the line to its end. `index` is that of the article."""
    is_band = sample_bool(job.rng, job.options.band_odds * (2 if index == 0 else 1)) and is_first
    background = "band" if is_band else sample_choice(job.rng, ("plain",) * 6 + ("tint", "rules"))
    is_gothic, em, decks = sample_bool(job.rng, 0.75 if is_band else 0.45), style.grid.font_size, headline.decks
    if headline.orthogonal:  # shortened to clear the body text and its ruby
        box = frame.make_subframe(0, 0, frame.inline_size, frame.block_size - em // 2).box
        frame = Frame(box, "horizontal" if frame.direction == "vertical" else "vertical")
    frame = frame.make_subframe(0, CLEARANCE * em, frame.inline_size, frame.block_size - 2 * CLEARANCE * em)
    natural, block = sum(deck.block_size for deck in decks) * em, 0
    em, gap = em * min(1, frame.block_size / natural), max(frame.block_size - natural, 0) / (len(decks) + 1)
    for position, deck in enumerate(decks):
        outer = frame.make_subframe(0, block + gap, frame.inline_size, deck.block_size * em)
        block += gap + deck.block_size * em
        if background == "band":
            forme.add_ground(outer.box, style.accent)
        elif background == "tint":
            forme.add_ink_fill(outer.box, 0.16)
        for offset in (0, outer.block_size - 2 * style.hairline) if background == "rules" else ():
            forme.add_ink_fill(outer.make_subframe(0, offset, outer.inline_size, 2 * style.hairline).box)
        font = style.typography.heading_font if is_gothic == (position != 1) else style.mincho
        colour = style.context.theme.paper if background == "band" else None
        text = TextStyle(font, max(round(deck.scale * em), 1), True, colour)
        inner = outer.make_subframe(MARGIN * text.size / 2, 0, outer.inline_size - MARGIN * text.size, outer.block_size)
        alignment = 0.5 if len(decks) == 1 or background != "plain" else position / (len(decks) - 1)
        _add_deck(forme, deck, text, "title" if is_first and not position else "deck", inner, alignment, index)
        background = "plain"


def _add_deck(forme: Forme, deck: Deck, text: TextStyle, role: str, frame: Frame, alignment: float, index: int) -> None:
    """Condense or track `deck` to fill `frame`. Its length is an estimate, so it shrinks until it fits."""
    max_tracking = 0 if deck.lines > 1 or deck.text.isascii() else 0.35 if deck.length <= 5 else 0.1
    size = text.size
    while True:
        ratio = frame.inline_size / (deck.length * size)
        scaled = replace(text, size=size, inline_scale=max(min(int(ratio * 10) / 10, 1), MIN_INLINE_SCALE))
        style = ParagraphStyle(scaled, LINE_HEIGHT, align="start", tracking=min(max(ratio - 1.04, 0), max_tracking))
        paragraph = Paragraph(deck.text, style, get_role_kind(role), role=role)
        story = Story([paragraph], frame.direction, style.line_advance, _HOUSE_RULES)
        for frames in _generate_line_frames(story, deck, frame, alignment):
            if (flow := story.pour(frames, force=False)).done or size == 1:
                return story.impose(forme, flow.pieces, article=index)
        size = max(int(size * 0.92), 1)


def _generate_line_frames(story: Story, deck: Deck, frame: Frame, alignment: float) -> Iterator[list[Frame]]:
    """Yield a frame per line, with the second of two aligned at the end; then one frame for all lines."""
    total, ends, advance = story.shaped_text.measure_natural_length(0), story.shaped_text.ends, story.line_advance
    first = ends[min(deck.break_offset, len(ends)) - 1] if deck.break_offset and len(ends) else total
    lines = [(first, 0), (total - first + 2, 1)] if deck.break_offset else [(total, alignment)]
    block = (frame.block_size - len(lines) * advance) / 2
    if block >= 0 and all(length <= frame.inline_size + 2 for length, _ in lines):
        yield [
            frame.make_subframe((frame.inline_size - length) * side, block + index * advance, ceil(length), advance)
            for index, (length, side) in enumerate(lines)
        ]
    remainder = frame.block_size % advance
    yield [frame.make_subframe(0, remainder / 2, frame.inline_size, frame.block_size - remainder)]
