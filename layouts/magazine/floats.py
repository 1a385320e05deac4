"""The content of a float: cropped pictures, or else a pull quote."""

from itertools import product
from math import ceil

from msgspec.structs import replace

from ...engine.forme import Forme
from ...engine.geometry import Box, Frame
from ..api import Image, Panel, Stack, Style, Text
from ..image_cropping import get_aspect_error, select_photo
from ..job import Job
from .article_content import Article
from .style import MagazineStyle

_ASPECT = 1.25  # of a picture with its caption
_MIN_WIDTH, _MIN_HEIGHT = 8, 7  # em
_MAX_PICTURES = 3
_PHOTO_ATTEMPTS = 3
_MAX_CAPTION_LENGTH = 30  # characters
_QUOTE_SCALES = (2.4, 1.8, 1.4, 1.15, 1)


def is_large_enough(style: MagazineStyle, box: Box) -> bool:
    return box.width >= style.em(_MIN_WIDTH) and box.height >= style.em(_MIN_HEIGHT)


def divide_float(style: MagazineStyle, box: Box) -> tuple[float, list[Box]]:
    """Return the cost and the boxes of the row or stack of pictures that is closest to `_ASPECT`."""
    divisions = []
    for direction, count in product(("horizontal", "vertical"), range(1, _MAX_PICTURES + 1)):
        boxes = [frame.box for frame in Frame(box, direction).columns(count, style.em(0.6))]
        if count == 1 or is_large_enough(style, boxes[0]):
            divisions.append((get_aspect_error(boxes[0].width / boxes[0].height, _ASPECT) + 0.1 * count, boxes))
    return min(divisions)


def add_pictures(forme: Forme, job: Job, style: MagazineStyle, article: Article, box: Box, index: int) -> None:
    """A caption is omitted if it repeats the title or another caption, or if it would take a third of its box."""
    boxes, first, count = divide_float(style, box)[1], article.estimate_passage_index(), len(article.content.passages)
    passages = ([first + offset % (count - first)] * _PHOTO_ATTEMPTS for offset in range(1, len(boxes) + 1))
    photos = [photo for indices in passages if (photo := select_photo(job, article.content, boxes[0], indices))]
    width, height, seen, captions = boxes[0].width, boxes[0].height, {"", article.title}, []
    for _, text, _, _ in photos:
        text = job.supplies.extract_phrase(text) if len(text) > _MAX_CAPTION_LENGTH else text
        caption = Text("▲" + text, role="caption")
        fits = text not in seen and caption.measure_block_size(article.context, width) < height / 3
        captions.append(Stack([caption] if fits else [], margin=("0.3em", 0, "0.1em", 0)))
        seen.add(text)
    size = max(caption.measure_block_size(article.context, width) for caption in captions)  # aligns the pictures
    for box, photo, caption in zip(boxes, photos, captions, strict=True):
        image = Image(photo.picture, Stack([caption], block_size=size), meta=photo.metadata)
        image.arrange_in(forme, Frame(box, "horizontal"), article.context, article=index)


def add_quotation(forme: Forme, job: Job, style: MagazineStyle, article: Article, box: Box, index: int) -> None:
    """Add the longest extract of the article that fits in `box`, at the largest size that fits."""
    variant, nearby = article.variant, article.content.passages[article.estimate_passage_index() :][:6]
    text = max((passage.text for passage in nearby[1:] or nearby), key=len)
    vertical = variant.direction == "vertical" and box.height > box.width / 2
    frame, em = Frame(box, "vertical" if vertical else "horizontal"), style.em(1)
    context = replace(article.context, direction=frame.direction)
    quotes = filter(None, (job.supplies.extract_phrase(text, long=True), job.supplies.extract_phrase(text)))
    for quote, size in product(quotes, map(style.em, _QUOTE_SCALES)):
        characters, remainder = divmod(frame.inline_size - 2 * em, size)
        if ceil(len(quote) / characters) * size * 1.5 > frame.block_size - 2 * em:
            continue
        align = "centre" if len(quote) <= characters else "start"
        child = Text(quote, role="pull_quote", style=Style(size=size, colour=variant.colour), align=align)
        panel = Panel(child, (em, em + remainder // 2), variant.get_highlight(0.11), radius=style.get_radius(0.8))
        if panel.measure_block_size(context, frame.inline_size) <= frame.block_size:
            return panel.arrange_in(forme, frame, context, article=index)
