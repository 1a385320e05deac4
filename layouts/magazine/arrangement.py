"""Drawing a planned article, with its background, badges, subheading markers and rules."""

from itertools import pairwise

from ...engine.document import Paragraph
from ...engine.flow import PlacedFragment
from ...engine.forme import Forme
from ...engine.geometry import Frame
from ...engine.panel import RoundedRectangle
from ..api import Panel, Text
from ..job import Job
from .article_content import Article
from .article_layout import Placement, split_around
from .article_style import ArticleVariant
from .floats import add_pictures, add_quotation
from .style import WHITE, MagazineStyle


def arrange_article(forme: Forme, job: Job, style: MagazineStyle, placement: Placement, index: int) -> None:
    article, box, _, headline, _, flow, float_box = placement
    variant, starts = article.variant, article.story.shaped_text.bounds
    if variant.background != "open":
        border = variant.colour if variant.background == "ruled" else None
        radius = style.get_radius(0.9)
        RoundedRectangle(box, variant.background_colour, WHITE, radius, border, 2 * style.hairline).add_to_forme(forme)
    if headline.fragment:
        headline.fragment.arrange(forme, headline.frame, {"article": index})
    for piece in flow.pieces:
        if isinstance(item := piece.item, Paragraph) and isinstance(lines := piece.content, list):
            if id(item) in article.badges and lines[0].start == starts[lines[0].paragraph]:
                _add_badge(forme, style, article, piece, index)
            elif item.style.grid_lines:
                _add_subheading_marker(forme, style, variant, piece, item, len(lines))
        article.story.impose(forme, [piece], article=index)
    if variant.column_rules:
        _add_column_rules(forme, style, placement)
    if float_box:
        (add_pictures if article.accepts_pictures else add_quotation)(forme, job, style, article, float_box, index)


def _add_badge(forme: Forme, style: MagazineStyle, article: Article, piece: PlacedFragment, index: int) -> None:
    side, letter, variant = style.em(1.4) // 2 * 2, article.badges[id(piece.item)], article.variant
    box = piece.frame.make_subframe(0, (style.line_advance - side) // 2, side, side).box
    colour = variant.colour if letter == "Q" else variant.secondary_colour
    badge = Panel(Text(letter, role="badge"), (0, 0, "0.06em", 0), colour, radius=style.get_radius(1))
    badge.arrange_in(forme, Frame(box, "horizontal"), article.context, article=index)


def _add_subheading_marker(
    forme: Forme, style: MagazineStyle, variant: ArticleVariant, piece: PlacedFragment, heading: Paragraph, lines: int
) -> None:
    em, width, height = heading.style.text.size, piece.column.inline_size, lines * heading.line_advance
    start, side = (piece.block_size - height) // 2, round(em * 0.35) * 2
    margin = min(start, em * 0.1)
    colour, radius, *extent = {
        "bar": (variant.colour, 0, start + em * 0.1, em * 0.35, height - em * 0.2),
        "dot": (variant.secondary_colour, style.get_radius(1), start + (heading.line_advance - side) / 2, side, side),
        "underline": (variant.colour, 0, start + height, width, style.hairline),
        "strip": (variant.get_highlight(0.14), 0, start - margin, width, height + 2 * margin),
    }[variant.subheadings]
    box = piece.frame.make_subframe(0, *extent).box
    RoundedRectangle(box, colour, variant.background_colour, radius).add_to_forme(forme)


def _add_column_rules(forme: Forme, style: MagazineStyle, placement: Placement) -> None:
    last, float_box = placement.flow.pieces[-1].column.box, placement.float_box
    for before, column in pairwise(placement.columns):
        if column.to_logical(last)[0] < 0:  # the text ends before this column
            break
        gap = before.to_logical(column.box)[0] - before.inline_size
        gutter = column.make_subframe(-gap / 2, 0, style.hairline, column.block_size)
        for rule in split_around(style, gutter, float_box.grown(style.em(0.4))) if float_box else [gutter]:
            forme.add_ink_fill(rule.box, 0.35)
