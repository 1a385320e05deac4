"""An article's headline: a tag, its title and a lead, across the top of its box or down the right side."""

from typing import NamedTuple

from msgspec.structs import replace

from ...engine.boxes.context import Context
from ...engine.flow import Fragment
from ...engine.geometry import Box, Frame
from ...engine.line_breaking import LineBox, break_paragraph
from ..api import Node, Panel, Rule, Spacer, Stack, Style, Text
from ..titles import estimate_em_length, find_word_breaks
from .article_content import Article
from .style import WHITE, MagazineStyle, tint_colour

# Title sizes in body em, each with its line count. The first that fits is used, or else the last.
_FEATURE_SIZES = ((3.8, 1), (3, 1), (2.4, 1), (3, 2), (2.4, 2), (1.8, 1), (1.8, 2), (1.4, 2))
_MINOR_SIZES = ((1.8, 1), (1.4, 1), (1.8, 2), (1.4, 2), (1.15, 2))
_MIN_HEIGHT, _MAX_HEIGHT = 14, 40  # em, of a box with a vertical title; a prominent title has no maximum
_MAX_LEAD_LINES, _MIN_LAST_LINE_LENGTH = 4, 6
_ASCII_WIDTH = 0.65  # em


class Headline(NamedTuple):
    fragment: Fragment | None
    frame: Frame
    body: Box  # the remaining space


def layout_headline(style: MagazineStyle, article: Article, box: Box, tag: str | None) -> Headline:
    """An article with a `tag`, even an empty one, is featured: it has a larger title and its lead."""
    variant, featured, height = article.variant, tag is not None, box.height / style.font_size
    prominent = featured and len(article.title) >= 8 and box.width > box.height / 2
    vertical = variant.vertical_title and height >= _MIN_HEIGHT and (height <= _MAX_HEIGHT or prominent)
    frame = Frame(box, "vertical" if vertical else "horizontal")
    if article.is_continuation or not article.title:
        return Headline(None, frame, box)
    if (key := (tag, frame.direction, frame.inline_size)) not in article.headlines:
        article.headlines[key] = _measure_headline(style, article, frame, tag)
    fragment = article.headlines[key]
    size = fragment.block_size + style.em(1 if featured or variant.direction == "vertical" else 0.5)
    return Headline(fragment, frame, frame.make_subframe(0, size, frame.inline_size, frame.block_size - size).box)


def _measure_headline(style: MagazineStyle, article: Article, frame: Frame, tag: str | None) -> Fragment:
    context, variant, size = replace(article.context, direction=frame.direction), article.variant, frame.inline_size
    nodes: list[Node] = [_build_title(style, article, context, size, tag is not None)]
    if tag:
        text = Text(tag, role="badge", style=Style(size="1.15em"))
        label = Panel(text, (0, "1em"), variant.secondary_colour, radius=style.get_radius(1), block_size="1.8em")
        nodes[:0] = [replace(label, inline_size="auto"), Spacer("0.5em")]
    if tag is not None and article.lead and (lead := _build_lead(article.lead, context, size - style.em(1))):
        rule = Rule(paint=tint_colour(variant.colour, 0.6), margin=("0.6em", 0, 0, 0))
        nodes += [lead] if frame.direction == "vertical" else [lead, rule]
    return Stack(nodes).measure_whole(context, size)


def _build_lead(text: str, context: Context, available: int) -> Text | None:
    """The lines are shortened slightly if the last would have under `_MIN_LAST_LINE_LENGTH` characters."""
    lead, size = Text(text, role="standfirst", margin=("0.7em", 0, 0, "0.5em")), available
    for reduction in range(_MIN_LAST_LINE_LENGTH):
        lines = _break_lines(lead, context, reduced := available - round(context.style.text.size * reduction))
        if len(lines) < 2 or lines[-1].stop - lines[-1].start >= _MIN_LAST_LINE_LENGTH:
            size = reduced
            break
    return replace(lead, inline_size=size) if len(_break_lines(lead, context, size)) <= _MAX_LEAD_LINES else None


def _build_title(style: MagazineStyle, article: Article, context: Context, available: int, featured: bool) -> Panel:
    """Use the largest size that fits on one line, or on two lines that break between words."""
    text, kind, colour, thin = article.title, article.variant.title, article.variant.colour, style.hairline
    inset, sizes = style.em({"band": 1, "flag": 1.5}.get(kind, 0)), _FEATURE_SIZES if featured else _MINOR_SIZES
    offset = next((offset for offset in find_word_breaks(text) if len(text) / 2 <= offset < len(text) - 1), len(text))
    ems, available = [estimate_em_length(part, _ASCII_WIDTH) for part in (text, text[:offset])], available - 2 * inset
    scale, lines = next(((scale, n) for scale, n in sizes if ems[n - 1] * style.em(scale) <= available), sizes[-1])
    text_style = Style(size=style.em(scale), colour={"band": WHITE, "flag": None}.get(kind, colour))
    title = Text(text, role="title", style=text_style)
    length = title.measure_inline_size(context)
    if lines == 2 and length > available:
        first = replace(title, text=text[:offset]).measure_inline_size(context)
        length = size if len(_break_lines(title, context, size := max(first, length - first) + 1)) == 2 else length
    is_horizontal, padding = context.direction == "horizontal", round(style.em(scale) * 0.25)
    child = Stack([title], inline_size=length, align="centre" if is_horizontal and kind in ("band", "plain") else None)
    if kind == "band":
        return Panel(child, (padding, inset), colour, radius=style.get_radius(0.5))
    if kind == "flag":
        return Panel(child, (padding, inset), tint_colour(colour, 0.2), (0, 0, 0, "0.6em"), colour)
    if kind == "underline":
        padding = round(style.em(scale) * 0.1)
        return Panel(child, (padding, 0, padding + 3 * thin, 0), None, (0, 0, 3 * thin, 0), colour)
    return Panel(child, (padding, 0), None, (thin * is_horizontal, 0), colour)


def _break_lines(text: Text, context: Context, inline_size: int) -> list[LineBox]:
    shaped, index = context.shape_paragraph(text.build_paragraph(text.resolve_context(context)))
    return list(break_paragraph(shaped, index, inline_size))
