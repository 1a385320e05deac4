"""Score Tesseract and RapidOCR on directories of vertical lines, as `examples/ctc` scores its own models."""

import argparse
import sys
from pathlib import Path

import numpy as np
from read_back import read_with_rapidocr, read_with_tesseract
from report import print_table

import kumihan

sys.path.append(str(Path(__file__).parents[1] / "examples/ctc"))
from reader import HALVES, load_lines

READERS = {"Tesseract `jpn_vert`": read_with_tesseract, "RapidOCR": read_with_rapidocr}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--half", choices=HALVES, default="second")
    arguments = parser.parse_args()
    rows = [[name] for name in READERS]
    for directory in arguments.directories:
        images, texts = zip(*load_lines(directory, arguments.half).values(), strict=True)
        for row, read in zip(rows, READERS.values(), strict=True):
            readings = read([np.asarray(image) for image in images])
            row.append(f"{kumihan.score(dict(enumerate(texts)), dict(enumerate(readings))).raw.cer:.2f}%")
    print_table(["", *(directory.name for directory in arguments.directories)], rows)


if __name__ == "__main__":
    main()
