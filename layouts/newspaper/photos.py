"""Photos in their planned slots, and filler pictures in unused columns."""

from itertools import groupby

from msgspec.structs import replace

from ...engine.forme import Forme
from ...engine.geometry import Box, Frame
from ..api import Image, Text
from ..content import Content, Illustration
from ..image_cropping import select_photo
from ..job import Job
from .article_content import Article
from .grid import Grid, Slot
from .style import NewspaperStyle

_PHOTO_ATTEMPTS = 10
_MAX_CAPTION_SIZE = 0.3  # of the slot's height; a longer caption is reduced to a phrase, unless it is from the input


def add_photo(forme: Forme, job: Job, style: NewspaperStyle, slot: Frame, article: Article, index: int) -> None:
    """The caption is horizontal, below the photo."""
    margin, context = round(style.grid.font_size * 0.4), replace(style.context, direction="horizontal")
    box = slot.make_subframe(0, margin, slot.inline_size, slot.block_size - 2 * margin).box
    photo = article.photo if article.requires_photo else _select_photo(job, article.content, box)
    assert photo
    caption = Text(photo.caption, role="caption")
    if caption.measure_block_size(context, box.width) > box.height * _MAX_CAPTION_SIZE and not article.requires_photo:
        caption = Text(job.supplies.extract_phrase(photo.caption), role="caption")
    image = Image(photo.picture, replace(caption, margin=(margin // 2, 0, 0, 0)), meta=photo.metadata)
    image.arrange_in(forme, Frame(box, "horizontal"), context, article=index)


def fill_unused_columns(forme: Forme, job: Job, grid: Grid, content: Content, unused: list[Slot]) -> None:
    """Add pictures where a real newspaper would have advertisements."""
    for start, (*slots,) in groupby(unused, lambda slot: slot.start):
        while slots:
            span = len(slots) if len(slots) < 4 else 2
            band, slots = grid.get_frame(Slot(slots[0].column, start, grid.lines, span)), slots[span:]
            count = max(round(band.block_size / band.inline_size / 1.3), 1)
            step = (band.block_size + grid.gap) // count
            for index in range(count):
                frame = band.make_subframe(0, index * step, band.inline_size, step - grid.gap)
                if filler := _select_photo(job, content, frame.box):
                    forme.add_picture(filler.picture, frame)


def _select_photo(job: Job, content: Content, box: Box) -> Illustration | None:
    return select_photo(job, content, box, (index % len(content.passages) for index in range(_PHOTO_ATTEMPTS)))
