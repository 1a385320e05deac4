"""Typeset Aozora Bunko files as books, and check that every ruby reading is drawn, in order."""

import argparse
import tempfile
from pathlib import Path

from report import print_table

import kumihan
from kumihan.engine.text_spans import Ruby
from kumihan.generators.datasets.reading import Dataset
from kumihan.generators.sources.corpus import open_corpus


def measure_book(path: Path) -> list[str]:
    with open_corpus([path], markup="aozora") as corpus:
        passages = corpus[0].passages
    characters = sum(len(passage.text) for passage in passages)
    rubies = (mark for passage in passages for mark in passage.marks if isinstance(mark, Ruby))
    expected = "".join(reading for ruby in rubies for reading in ruby.readings)
    with tempfile.TemporaryDirectory() as directory:
        kumihan.generate(path, directory, layout="book", noise="none", figures="none", markup="aozora")
        dataset = Dataset(directory)
        labels = map(dataset.read_label, dataset)
        pages = ["".join(block.text for block in label.blocks if block.kind == "ruby") for label in labels]
    drawn = "all" if "".join(pages) == expected else f"{len(''.join(pages)):,}, or not the same"
    return [path.name, f"{characters:,}", f"{len(pages):,}", f"{len(expected):,}", drawn]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    print_table(["", "Characters", "Pages", "Ruby characters", "Drawn"], map(measure_book, parser.parse_args().files))


if __name__ == "__main__":
    main()
