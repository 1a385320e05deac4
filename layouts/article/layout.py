"""The page of the Synth-JDoc paper: an optional title over balanced columns, on a page that grows to fit them."""

from collections.abc import Iterator
from itertools import count, groupby
from math import ceil
from typing import Any

from msgspec.structs import asdict

from ...engine.boxes.context import Context
from ...engine.boxes.pagination import paginate_tree
from ...engine.colour import has_contrast
from ...engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from ...engine.figure import Figure
from ...engine.page import Page
from ...errors import KumihanError, NoRoomError
from ...fonts.face import open_face
from ...fonts.font import Font
from ..api import Flow, Node, PageTemplate, Rule, Stack, Text
from ..content import Content
from ..job import Job, Layout
from ..numbering import format_caption_prefix
from ..sampling import sample_bool
from ..typography import Typography
from .options import ArticleOptions
from .style import ArticleStyle, sample_style

_DEFAULTS = ArticleOptions()
_TITLE_LINE_HEIGHT = 1.4
_CAPTION_LINE_HEIGHT = 1.6
_SPANNING_SCALE = 1.5  # of the block size of a figure in a column
_MAX_CENTRED_CAPTION = 30  # characters; a longer caption wraps
_MIN_LINE_CHARACTERS = 2


def _generate_pages(job: Job) -> Iterator[Page]:
    for content in job.contents:
        has_title = sample_bool(job.rng, job.options.title_odds) and content.is_start
        title, title_source = job.supplies.title(content) if has_title else (None, None)
        illustrations = job.supplies.get_illustrations(content)
        style = sample_style(job, [illustration.picture.aspect for illustration in illustrations])
        content = content._replace(title=title, illustrations=illustrations)
        yield layout_page(content, style, job.font, {"title_source": title_source})


def _count_body_sizes(options: ArticleOptions) -> int:
    return options.font_size[1] - options.font_size[0] + 1


ARTICLE = Layout(
    "article",
    _generate_pages,
    count_body_sizes=_count_body_sizes,
    options_type=ArticleOptions,
    single_page=True,
    figure_kinds="all",
)


def layout_page(content: Content, style: ArticleStyle, font: Font, meta: dict[str, Any]) -> Page:
    if not has_contrast(style.paper, style.ink):
        raise KumihanError(f"ink {style.ink} could not be read on paper {style.paper}")
    house_rules = HouseRules(style.strictness, style.hanging, style.combined_digits, style.upright_capitals)
    body = ParagraphStyle(TextStyle(font, style.font_size), style.line_height, style.indent)
    typography = Typography(style.direction, body, house_rules, font)
    context = typography.build_context(paper=style.paper, ink=style.ink)
    figures = list(_build_figures(content, style, typography))
    items, spanning = typography.items(content, figures), {id(figures[index][1]) for index in style.spanning_figures}
    bands = [
        Flow(list(band), 1 if figure else style.columns, style.column_gap, style.column_rule, floats=False)
        for figure, band in groupby(items, lambda item: id(item) in spanning and id(item))
    ]
    nodes = [*_build_title(content, style, body), *bands]
    is_plain = style.columns == 1 and all(isinstance(item, Paragraph) for item in items)
    length = style.length or _get_default_length(style, nodes if is_plain else [], context)
    tree = Stack(nodes, inline_size=_get_text_length(length, style))
    forme, _ = next(paginate_tree(tree, PageTemplate(paper=(length, "auto"), margin=style.margin), context))
    metadata = asdict(style) | {"length": length, "font": open_face(font.regular).file_name, "family": font.name}
    return forme.lock({"layout": "article", "style": metadata} | meta)


def _build_figures(content: Content, style: ArticleStyle, typography: Typography) -> Iterator[tuple[int, Figure]]:
    text_style = TextStyle(typography.heading_font, round(style.font_size * style.caption_scale), bold=True)
    numbers, margin = count(1), round(typography.body.line_advance * 0.4)
    for index, (picture, text, after, metadata) in enumerate(content.illustrations or ()):
        caption = None
        if text:
            text = format_caption_prefix(style.caption_prefix, next(numbers), style.direction) + text
            align = "centre" if style.centred_captions and len(text) <= _MAX_CENTRED_CAPTION else "justify"
            caption = typography.build_caption(text, ParagraphStyle(text_style, _CAPTION_LINE_HEIGHT, align=align))
        block_size = round(style.figure_depth * (_SPANNING_SCALE if index in style.spanning_figures else 1))
        yield after, Figure(picture, block_size, margin, caption, style.caption_tint, metadata)


def _build_title(content: Content, style: ArticleStyle, body: ParagraphStyle) -> Iterator[Node]:
    if content.title:
        text = TextStyle(body.text.font, round(style.font_size * style.title_scale), bold=True)
        title_style = ParagraphStyle(text, _TITLE_LINE_HEIGHT, align="centre" if style.centred_title else "start")
        yield Text(content.title, style=title_style, role="title")
        yield Stack([Rule(style.font_size / 11, 0.85, margin=("0.3em", 0, 0, 0))], block_size=body.line_advance)


def _get_default_length(style: ArticleStyle, nodes: list[Node], context: Context) -> int:
    """Return the paper's page length, scaled for large text, in whole characters, and no more than `nodes` need."""
    spacing = 2 * style.margin + style.column_gap * (style.columns - 1)
    length = (_DEFAULTS.length[0] + _DEFAULTS.length_per_column * (style.columns - 1)) * max(style.font_size / 22, 1)
    ems = max(int((length - spacing) / style.columns / style.font_size), 8)
    if nodes:
        longest = max(node.measure_content_inline_size(node.resolve_context(context), False) for node in nodes)
        ems = min(ems, max(ceil(longest / style.font_size - 1e-6), _MIN_LINE_CHARACTERS))
    return spacing + ems * style.font_size * style.columns


def _get_text_length(length: int, style: ArticleStyle) -> int:
    """Return the inline size of all columns and their gaps."""
    gaps = style.column_gap * (style.columns - 1)
    inline_size = (length - 2 * style.margin - gaps) // style.columns
    if inline_size < _MIN_LINE_CHARACTERS * style.font_size:
        raise NoRoomError(
            f"impossible page size: a length of {length} px, with margins of {style.margin} px, has no room for "
            f"{style.columns} column(s) of {style.font_size} px text"
        )
    return inline_size * style.columns + gaps
