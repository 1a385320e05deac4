"""Train one recogniser on each kind of data, and score each on third-party vertical lines.

    python examples/ctc/experiment.py TEXTS... --fonts DIR --lines DIR... -o models

A model that is already in the output directory is scored without being trained again.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from data import RECIPES, iter_lines, pack_strips, shuffle_lines
from reader import HALVES, score_model
from train import train_model

from kumihan.generators.sources.corpus import open_corpus
from kumihan.generators.sources.coverage import MOST_PER_UNIT, Coverage, character_list
from kumihan.generators.sources.parts import split_record

DOCUMENT_LENGTH = 1200  # characters
KANJI_FRACTIONS = {"jis1": 0.7, "jis2": 0.3}  # synthetic documents per real document
PARAGRAPHS = 10  # per synthetic document


def iter_documents(inputs: list[Path]) -> Iterator[str]:
    """Yield equal-length documents, so that sources are weighted by length, then synthetic text with every kanji."""
    with open_corpus(inputs) as corpus:
        parts = [part for record in corpus for part in split_record(record.passages, DOCUMENT_LENGTH)]
    yield from ("\n".join(passage.text for passage in part.passages) for part in parts)
    for level, fraction in KANJI_FRACTIONS.items():
        kanji, count = character_list(level), max(round(len(parts) * fraction), 20)
        coverage = Coverage(kanji, count * PARAGRAPHS * MOST_PER_UNIT // len(kanji), count * PARAGRAPHS, seed=0)
        for first in range(0, coverage.units, PARAGRAPHS):
            yield "\n".join(coverage.passage(unit).text for unit in range(first, first + PARAGRAPHS))


def write_texts(inputs: list[Path], tests: list[Path], output: Path) -> None:
    """Write the training documents, excluding any that contain a line of a test set."""
    rows = (json.loads(line) for directory in tests for line in (directory / "lines.jsonl").read_bytes().splitlines())
    excluded = {row["text"] for row in rows if len(row["text"]) >= 15}
    texts = (text for text in iter_documents(inputs) if not any(line in text for line in excluded))
    output.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path, nargs="*", help="default: the built-in corpus")
    parser.add_argument("--fonts", type=Path, nargs="+", required=True)
    parser.add_argument("--lines", type=Path, nargs="+", required=True, help="the test sets")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--data", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--half", choices=HALVES, default="second", help="choose settings on the first")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    arguments.output.mkdir(parents=True, exist_ok=True)

    rows = [["Data", "Seed", *(directory.name for directory in arguments.lines)], ["---"] * (2 + len(arguments.lines))]
    for data, seed in ((data, seed) for data in arguments.data for seed in arguments.seeds):
        model = arguments.output / f"{data}-{arguments.steps}-{seed}.onnx"
        if not model.exists():
            texts, rng = model.with_suffix(".jsonl"), np.random.default_rng(seed)
            write_texts(arguments.texts, arguments.lines, texts)
            lines = iter_lines(data, texts, arguments.fonts, seed, rng)
            train_model(pack_strips(shuffle_lines(lines, rng), rng), arguments.steps, seed, model)
        errors = [f"{score_model(model, directory, arguments.half).raw.cer:.2f}%" for directory in arguments.lines]
        rows.append([data, str(seed), *errors])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
