"""Planning one article in one box: its columns, and the float that takes the space left by its text."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

from ...engine.flow import FlowResult
from ...engine.geometry import Box, Frame
from ..job import Job
from .article_content import Article
from .floats import divide_float, is_large_enough
from .headlines import Headline, layout_headline
from .style import MagazineStyle

COLUMN_GAP, _MAX_VERTICAL_GAP = 1.8, 2.4  # em
_SIDEBAR_PADDING = 1.2  # em
_MIN_LINE_CHARACTERS, _MIN_WRAPPED_CHARACTERS = 8, 10  # the latter is for a line beside a float
_MIN_LINES = 3  # in a column, with or without a float
_FLOAT_ATTEMPTS = 5


class Placement(NamedTuple):
    article: Article
    box: Box
    tag: str | None
    headline: Headline
    columns: list[Frame]
    flow: FlowResult
    float_box: Box | None = None


def plan_article(
    job: Job, style: MagazineStyle, article: Article, box: Box, tag: str | None, *, can_continue: bool
) -> Placement | None:
    """Return None if `article` does not fit in `box`. `tag` is None except for the first article of a page."""
    variant, is_first = article.variant, tag is not None
    padding = 0 if variant.background == "open" else style.em(_SIDEBAR_PADDING)
    headline = layout_headline(style, article, box.grown(-padding), tag)
    body = Frame(headline.body, variant.direction)
    lines, remainder = divmod(body.block_size, style.line_advance)
    body = body.make_subframe(0, remainder // 2, body.inline_size, body.block_size - remainder)
    columns = _divide_columns(job, style, body)
    if len(columns) < ((is_first and job.columns) or 1) or lines < _MIN_LINES:
        return None
    flow = article.story.pour(columns, article.break_token, force=is_first and can_continue)
    placement = Placement(article, box, tag, headline, columns, flow)
    if not flow.pieces or not (flow.done or can_continue):
        return None
    if not flow.done:
        free_lines = round(lines * len(columns) * variant.picture_fraction / 2)
        return (is_first and article.accepts_pictures and _add_float(style, placement, free_lines)) or placement
    last = max(index for index, used in enumerate(flow.used_sizes) if used)
    free_lines = (len(columns) - last) * lines - ceil(flow.used_sizes[last] / style.line_advance)
    if with_float := _add_float(style, placement, free_lines):
        return with_float
    flow = article.story.balance(columns, article.break_token)
    return placement._replace(flow=flow) if flow.done and max(flow.used_sizes) <= body.block_size else placement


def _divide_columns(job: Job, style: MagazineStyle, body: Frame) -> list[Frame]:
    """Return columns of whole characters, with the remaining pixels in the gaps."""
    ems = body.inline_size / style.font_size + COLUMN_GAP
    target = style.tier_measure if body.direction == "vertical" else style.column_measure
    max_count = int(ems // (_MIN_LINE_CHARACTERS + COLUMN_GAP))
    count = min(job.columns or max(round(ems / (target + COLUMN_GAP)), 1), max_count)
    size = int(ems / max(count, 1) - COLUMN_GAP) * style.font_size
    start, step = 0, (body.inline_size - size) / max(count - 1, 1)
    if body.direction == "vertical":  # only horizontal columns must reach the edges, to align with the title
        step = min(step, size + style.em(_MAX_VERTICAL_GAP))
        start = (body.inline_size - size - step * (count - 1)) / 2
    return [body.make_subframe(start + index * step, 0, size, body.block_size) for index in range(count)]


def _add_float(style: MagazineStyle, placement: Placement, free_lines: int) -> Placement | None:
    """Add a float that displaces `free_lines`, or somewhat fewer if the reflowed text would overflow."""
    article, columns, em = placement.article, placement.columns, style.font_size
    body = Frame(Box(*columns[0].box[:2], *columns[-1].box[2:]), article.variant.direction)
    for attempt in range(_FLOAT_ATTEMPTS):
        if not (best := min(_generate_floats(style, placement, body, free_lines), default=None)):
            break
        inline, block, inline_size, block_size = body.to_logical(box := best[-1])
        exclusion = body.make_subframe(inline - em, block, inline_size + 2 * em, block_size).box
        frames = [frame for column in columns for frame in split_around(style, column, exclusion)]
        flow = article.story.pour(frames, article.break_token, force=False)
        if flow.pieces and flow.done == placement.flow.done:
            return placement._replace(flow=flow, float_box=box)
        free_lines -= attempt + 1
    return None


def _generate_floats(
    style: MagazineStyle, placement: Placement, body: Frame, free_lines: int
) -> Iterator[tuple[float, int, Box]]:
    """Yield the cost, inline size and box of each float that displaces at most `free_lines`."""
    article, columns, em, advance = placement.article, placement.columns, style.font_size, style.line_advance
    (at_inline_end, at_block_end), wraps = article.variant.corner, article.variant.wraps
    total, size, half_leading = body.block_size // advance, columns[0].inline_size, (advance - em) // 2
    has_nodes = len(article.story.shaped_text.paragraphs) < len(article.story.items)  # a table needs a full column
    max_overlap = size // em - _MIN_WRAPPED_CHARACTERS - 2 * bool(article.badges)
    overlaps = range(4, max_overlap + 1, 3) if not has_nodes and (wraps or len(columns) == 1) else ()
    extents = [(size, 1), *(((overlap - 1) * em, overlap * em / size) for overlap in overlaps)]
    for (index, column), (extent, fraction) in product(enumerate(columns), extents):
        length, displaced = body.to_logical(column.box)[0] + extent, index + fraction
        lines = total if free_lines / displaced >= total else min(int(free_lines / displaced), total - _MIN_LINES)
        first = total - lines if at_block_end and (length < body.inline_size or article.is_continuation) else 0
        start = first * advance + half_leading + style.em(0.5) * (first != 0)
        stop = (first + lines) * advance - half_leading - style.em(0.5) * (first + lines < total)
        box = body.make_subframe((body.inline_size - length) * at_inline_end, start, length, stop - start).box
        if is_large_enough(style, box):
            unfilled = (free_lines - lines * displaced) * size / em  # characters
            yield divide_float(style, box)[0] + unfilled / 80 - 0.3 * (wraps and fraction < 1), length, box


def split_around(style: MagazineStyle, column: Frame, obstacle: Box) -> list[Frame]:
    inline, _, length, _ = column.to_logical(obstacle)
    if inline >= column.inline_size or inline + length <= 0:
        return [column]
    return column.around([obstacle], style.line_advance, style.font_size)
