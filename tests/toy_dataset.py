"""Small dataset directories built without the engine, with black squares as characters."""

import msgspec
from PIL import Image, ImageDraw

from kumihan.engine.labels import Block, Label, Line
from kumihan.generators.datasets.reading import Row

WIDTH, HEIGHT = 600, 300
ADVANCE, GLYPH_SIZE = 20, 14


def make_quad(left, top, right, bottom):
    return [left, top, right, top, right, bottom, left, bottom]


def make_block(index, kind, text):
    top = 40 + 60 * index
    chars = [
        make_quad(left, top, left + GLYPH_SIZE, top + GLYPH_SIZE)
        for left in range(40, 40 + ADVANCE * len(text), ADVANCE)
    ]
    line_quad = make_quad(40, top, chars[-1][2], top + GLYPH_SIZE)
    return Block(index, kind, "horizontal", text, line_quad, [Line(text, line_quad, list(text), chars)])


def make_row(unit, *, id=None, text="本文", suffix="png"):
    name = f"{unit:08}-000"
    return Row(f"images/{name}.{suffix}", f"labels/{name}.json", id or name, ["a"], text, False, 1, "none")


def write_rows(directory, rows):
    directory.mkdir(exist_ok=True)
    (directory / "metadata.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
    return directory


def write_dataset(directory, rows):
    """Each page has a title, a ruby, and the row's text as a paragraph."""
    write_rows(directory, rows)
    for name in "images", "labels":
        (directory / name).mkdir()
    for page in rows:
        blocks = [make_block(0, "title", "題名"), make_block(1, "ruby", "るび"), make_block(2, "paragraph", page.text)]
        label = Label(1, page.id, WIDTH, HEIGHT, f"題名\n\n{page.text}", blocks, {"style": {"font": page.text}})
        (directory / page.labels).write_bytes(msgspec.json.encode(label))
        image = Image.new("L", (WIDTH, HEIGHT), 255)
        for block in blocks:
            for left, top, _, _, right, bottom, _, _ in block.lines[0].char_quads:
                ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), 0)
        image.save(directory / page.file_name)
    return directory
