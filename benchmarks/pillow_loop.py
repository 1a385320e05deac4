"""The Pillow baseline: draws and measures each character with one call each, on a grid.

It has no shaping, vertical forms, font fallback or line breaking rules.
"""

import math
from collections.abc import Iterator
from functools import cache

import msgspec
from peer import Job, read_command_line
from PIL import Image, ImageDraw, ImageFont

ASCENT = 0.88  # of a Japanese em square


@cache
def load_font(path: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def iter_cells(job: Job) -> Iterator[tuple[str, float, float]]:
    """Yield each character and the top left corner of its cell."""
    style, size = job.style, job.style.font_size
    vertical = style.direction == "vertical"
    inline_size, block_size = (job.height, job.width) if vertical else (job.width, job.height)
    column_advance = (inline_size - 2 * style.margin + style.column_gap) / style.columns
    per_line = int((column_advance - style.column_gap) / size)
    texts = [job.title or "", *job.paragraphs]
    lines = [text[start : start + per_line] for text in texts for start in range(0, len(text), per_line)]
    per_column = math.ceil(len(lines) / style.columns)
    # Latin letters take a full cell here, so the line advance may have to shrink to fit the page.
    line_advance = min(size * style.line_height, (block_size - 2 * style.margin) / per_column)
    for index, line in enumerate(lines):
        column, row = divmod(index, per_column)
        block = style.margin + row * line_advance
        for offset, char in enumerate(line):
            inline = style.margin + column * column_advance + offset * size
            yield (char, job.width - block - size, inline) if vertical else (char, inline, block)


def draw_page(job: Job) -> tuple[Image.Image, list[tuple]]:
    image = Image.new("RGB", (job.width, job.height), job.style.paper)
    draw = ImageDraw.Draw(image)
    font = load_font(job.font_path, job.style.font_size)
    boxes = []
    for char, x, y in iter_cells(job):
        origin = round(x), round(y + ASCENT * job.style.font_size)
        draw.text(origin, char, job.style.ink, font, anchor="ls")
        boxes.append((char, *draw.textbbox(origin, char, font, anchor="ls")))
    return image, boxes


def main() -> None:
    jobs, output = read_command_line()
    for job in jobs:
        image, boxes = draw_page(job)
        image.save(output / f"{job.number:08}.png", compress_level=1)
        (output / f"{job.number:08}.json").write_bytes(msgspec.json.encode(boxes))


if __name__ == "__main__":
    main()
