"""Run two third-party OCR engines on lines cropped from a dataset by its labels.

RapidOCR's recogniser gives the character error rate on letters. It drops the marks 、。「」（）ー from vertical lines,
so Tesseract's `jpn_vert` is used for those. Each check has controls that must fail.

Tesseract shows that a mark is at its labelled position, not that it has its vertical form: it reads both forms.
"""

import argparse
import heapq
import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from line_crops import EM, erase_characters, extract_line, pad_with_background
from rapidfuzz.distance import Levenshtein
from report import print_table

from kumihan.errors import KumihanError
from kumihan.generators.datasets.crops import LineCrop
from kumihan.generators.datasets.reading import Dataset
from kumihan.generators.scoring.texts import normalise_text

MARKS = "、。「」（）ー"


@dataclass
class Sample:
    text: str
    crop: LineCrop
    direction: str
    noise: str
    font: str


def sample_lines(dataset: Dataset, count: int, rng: random.Random) -> list[Sample]:
    """Sample about `count` lines, evenly from the pages. A seed selects the same lines whatever the noise."""
    rows = heapq.nsmallest(count, dataset, key=lambda _: rng.random())
    samples = []
    for index, row in enumerate(rows):
        label = dataset.read_label(row)
        page = cv2.cvtColor(np.asarray(dataset.image(row).convert("RGB")), cv2.COLOR_RGB2BGR)
        font = label.meta.get("style", {}).get("font", "unknown")
        lines = [(block, line) for block in label.blocks for line in block.lines if extract_letters(line.text)]
        line_count = len(range(index, count, len(rows)))
        for block, line in rng.sample(lines, min(line_count, len(lines))):
            crop = extract_line(page, block, line)
            samples.append(Sample(line.text, crop, block.direction, row.noise_type, font))
    return samples


def extract_letters(text: str) -> str:
    """Return the letters and digits after NFKC. ー counts as one of `MARKS`, although Unicode calls it a letter."""
    return "".join(char for char in normalise_text(text) if char.isalnum() and char not in MARKS)


def rotate_readings(readings: list[str]) -> list[str]:
    """Return the control, in which each label gets the reading of another line."""
    middle = len(readings) // 2
    return readings[middle:] + readings[:middle]


def read_with_rapidocr(lines: list[np.ndarray]) -> list[str]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime loads
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    reader = RapidOCR(params={"Global.log_level": "error", **threads})
    return ["".join(reader.recognize_txt([pad_with_background(line, 0, EM // 4)]).txts or ()) for line in lines]


def read_with_tesseract(lines: list[np.ndarray]) -> list[str]:
    with tempfile.TemporaryDirectory() as temp_directory:
        stack = Path(temp_directory, "lines.tiff")
        cv2.imwritemulti(str(stack), [np.rot90(pad_with_background(line, EM // 2, EM // 2), -1) for line in lines])
        command = ["tesseract", stack, "stdout", "-l", "jpn_vert", "--psm", "5"]
        result = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout.split("\f")[: len(lines)]


def format_error_row(name: str, pairs: list[tuple[Sample, str]]) -> list[str]:
    letters = [(extract_letters(sample.text), extract_letters(reading)) for sample, reading in pairs]
    errors = sum(Levenshtein.distance(expected, actual) for expected, actual in letters)
    total = sum(len(expected) for expected, _ in letters)
    return [name, f"{len(pairs):,}", f"{total:,}", f"{errors / total:.2%}"]


def report_letters(samples: list[Sample]) -> None:
    readings = read_with_rapidocr([sample.crop.image for sample in samples])
    pairs = list(zip(samples, readings, strict=True))
    control = list(zip(samples, rotate_readings(readings), strict=True))
    print(f"RapidOCR {version('rapidocr')}: errors on letters and digits, after NFKC\n")
    columns = ["Lines", "Letters", "CER"]
    rows = [format_error_row("All", pairs), format_error_row("Control: labels of other lines", control)]
    print_table(["", *columns], rows)
    for attribute in "direction", "noise", "font":
        groups = defaultdict(list)
        for sample, reading in pairs:
            groups[getattr(sample, attribute)].append((sample, reading))
        rows = [format_error_row(name, groups[name]) for name in sorted(groups)]
        print_table([attribute.capitalize(), *columns], rows)


def count_matched_characters(texts: list[str], readings: list[str]) -> Counter[str]:
    """Count the characters of `texts` that `readings` match in position, together with a neighbour."""
    matched = Counter()
    for text, reading in zip(map(normalise_text, texts), map(normalise_text, readings), strict=True):
        for match in Levenshtein.opcodes(text, reading).as_matching_blocks():
            if match.size > 1:  # aligning even unrelated lines pairs up their commas
                matched.update(text[match.a : match.a + match.size])
    return matched


def report_marks(samples: list[Sample]) -> None:
    samples = [sample for sample in samples if sample.direction == "vertical" and set(sample.text) & set(MARKS)]
    if not samples:
        print(f"No vertical line in the sample has any of {MARKS}.")
        return
    texts = [sample.text for sample in samples]
    readings = read_with_tesseract([sample.crop.image for sample in samples])
    # Tesseract's boxes are wrong in vertical text, so erase our quads instead: if they are correct, the marks vanish.
    erased = [erase_characters(sample.crop, MARKS + normalise_text(MARKS)).image for sample in samples]
    covered = read_with_tesseract(erased)
    labelled = Counter(normalise_text("".join(texts)))
    trials = [count_matched_characters(texts, item) for item in (readings, rotate_readings(readings), covered)]
    rows = []
    for name, marks in {"All": MARKS, **{mark: mark for mark in MARKS}}.items():
        total, *matched = (sum(counts[mark] for mark in normalise_text(marks)) for counts in [labelled, *trials])
        if total:
            rows.append([name, f"{total:,}", *(f"{count / total:.1%}" for count in matched)])
    print(f"Tesseract `jpn_vert`: marks read at their labelled place, in {len(samples):,} vertical lines\n")
    print_table(["Mark", "Labelled", "Found", "Control: labels of other lines", "Control: our quads covered"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not shutil.which("tesseract"):
        parser.error("Tesseract, with its jpn_vert model, must be on PATH")
    try:
        samples = sample_lines(Dataset(arguments.dataset), arguments.lines, random.Random(arguments.seed))
    except KumihanError as error:
        parser.error(str(error))
    if not samples:
        parser.error(f"{arguments.dataset}: no lines to read")
    report_letters(samples)
    report_marks(samples)


if __name__ == "__main__":
    main()
