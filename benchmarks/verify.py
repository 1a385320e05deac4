"""Measure the false positive rate of `verify` on valid pages, and its recall on corrupted ones.

Each layout is generated under each noise profile, with both kinds of character quad. A corrupted label stays
self-consistent, so that only the pixels reveal it. The exit status is 1 if there is a false positive.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import product

from report import print_table

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import msgspec
import numpy as np
from PIL import Image

import kumihan
from kumihan.engine.labels import Label, Line
from kumihan.generators.datasets.checks.page import check_page
from kumihan.generators.datasets.reading import decode_image
from kumihan.generators.datasets.sample import encode_sample

LAYOUTS = ("article", "book", "newspaper", "magazine", "report", "invoice")
NOISES = ("none", "scan", "augraphy", "camera")


def copy_label(label: Label) -> Label:
    return msgspec.json.decode(msgspec.json.encode(label), type=Label)


def shift_image(image: Image.Image, x: int, y: int) -> Image.Image:
    return Image.fromarray(np.roll(np.asarray(image), (y, x), axis=(0, 1)))


def swap_lines(label: Label) -> Label | None:
    """Swap the quads of two adjacent lines of equal length. Return None if there are no such lines."""
    label = copy_label(label)
    for block in label.blocks:
        for first, second in zip(block.lines, block.lines[1:], strict=False):
            if len(first.chars) == len(second.chars) >= 10 and first.text != second.text:
                _swap_quads(first, second)
                return label
    return None


def _swap_quads(first: Line, second: Line) -> None:
    first.quad, second.quad = second.quad, first.quad
    first.char_quads, second.char_quads = second.char_quads, first.char_quads


def iter_corruptions(label: Label, image: Image.Image, other: Image.Image) -> Iterator[tuple[str, Label, Image.Image]]:
    em = label.meta["style"]["font_size"]
    yield "Quads off by 2 px", label, shift_image(image, 0, 2)
    yield "Quads off by a quarter em", label, shift_image(image, round(em / 4), 0)
    yield "Quads off by an em", label, shift_image(image, 0, round(em))
    yield "Another page's image, resized to fit", label, other.resize(image.size)
    if swapped := swap_lines(label):
        yield "Two lines' quads swapped", swapped, image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--pages", type=int, default=8, help="for each of the 48 combinations")
    parser.add_argument("--fonts", action="append")
    arguments = parser.parse_args()
    tried, detected, other = Counter(), Counter(), Image.new("L", (9, 9))
    for seed, (layout, noise, boxes) in enumerate(product(LAYOUTS, NOISES, ("ink", "cell"))):
        settings = {"layout": layout, "noise": noise, "char_boxes": boxes, "fonts": arguments.fonts, "seed": seed}
        for unit, page in enumerate(kumihan.Pages(arguments.inputs or None, arguments.pages, **settings)):
            row, data, _ = encode_sample(unit, page, None)
            image = decode_image(data, row.id, "L")
            for name, label, test_image in (
                ("Sound pages", page.label, image),
                *iter_corruptions(page.label, image, other),
            ):
                issue = next(check_page(row, label, test_image), None)
                tried[name, boxes] += 1
                detected[name, boxes] += bool(issue)
                if issue and name == "Sound pages":
                    print(f"{settings}, page {unit}: {issue[1]}", file=sys.stderr)
            other = image
    names = dict.fromkeys(name for name, _ in tried)
    rows = [
        [name, *(f"{detected[name, boxes]} of {tried[name, boxes]}" for boxes in ("ink", "cell"))] for name in names
    ]
    print_table(["Pages with a fault reported", "Ink quads", "Cell quads"], rows)
    sys.exit(bool(detected["Sound pages", "ink"] + detected["Sound pages", "cell"]))


if __name__ == "__main__":
    main()
