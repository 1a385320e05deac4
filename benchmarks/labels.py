"""Measure the accuracy of the labels, using only saved pixels and label files.

The records of TEXTS are divided among all fonts and both directions, and typeset as clean pages with titles, figures
and captions. Each check has a control that must fail it. The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from label_checks import (
    TOLERANCE,
    VISIBLE,
    Label,
    check_quads,
    check_text,
    classify_line_breaks,
    extract_text_ink,
    get_characters,
)
from PIL import Image
from report import print_table

import kumihan

Counts = defaultdict[str, Counter[str]]  # for our labels, and for each control
OURS, SHIFTED, CELLS, DAMAGED = "Our labels", "Control: quads moved 2 px", "Control: em cells", "Control: damaged text"


def measure_labels(texts: list[str], font: Path, direction: str, seed: int, visible: float) -> Counts:
    counts: Counts = defaultdict(Counter)
    settings = {"fonts": [font], "direction": direction, "seed": seed, "noise": "none", "workers": 1}
    settings["article"] = {"title_odds": 0.5}
    with tempfile.TemporaryDirectory() as temp_directory:
        source, directory = Path(temp_directory, "texts.jsonl"), Path(temp_directory, "pages")
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        kumihan.generate(source, directory, **settings)
        in_cells = kumihan.Pages(source, char_boxes="cell", **settings)
        records = defaultdict(list)
        for row in map(json.loads, (directory / "metadata.jsonl").read_bytes().splitlines()):
            label, unit = json.loads((directory / row["labels"]).read_bytes()), int(row["source_ids"][0])
            records[unit].append(label)
            ink = extract_text_ink(np.asarray(Image.open(directory / row["file_name"]).convert("RGB")), label)
            quads = get_characters(label)[1]
            counts[OURS].update(check_quads(ink, quads, visible), pages=1)
            counts[OURS].update(block["kind"] for block in label["blocks"])
            if row["id"] == "00000000-000":  # one control page per font and direction
                counts[SHIFTED].update(check_quads(ink, quads + 2, visible))
                page = in_cells[0]
                if page.text == label["text"]:
                    cells = page.char_quads[[not char.isspace() for char in page.chars]]
                    counts[CELLS].update(check_quads(ink, cells, visible))
    for unit, text in enumerate(texts):
        counts[OURS].update(check_text(text, records[unit]))
        for status, context in (result for label in records[unit] for result in classify_line_breaks(label)):
            counts[OURS].update([status, "breaks"])
            if status != "legal":
                print(f"{status} break, {font.name}, {direction}: {context}", file=sys.stderr)
    damaged = [corrupt_label(label) for label in records[0]]
    counts[DAMAGED].update(check_text(texts[0], damaged))
    statuses = [status for label in damaged for status, _ in classify_line_breaks(label)]
    counts[DAMAGED].update(statuses, breaks=len(statuses))
    return counts


def corrupt_label(label: Label) -> Label:
    """Rewrap each block at exactly 20 characters, and drop its last character."""

    def rewrap_text(text: str) -> list[Label]:
        return [{"chars": list(text[index : index + 20])} for index in range(0, len(text), 20)]

    return label | {"blocks": [block | {"lines": rewrap_text(block["text"][:-1])} for block in label["blocks"]]}


def get_inside_fraction(counts: Counter[str]) -> float:
    return 1 - counts["ink_outside"] / counts["ink"]


def get_tight_fraction(counts: Counter[str]) -> float:
    return 1 - counts["loose"] / counts["quads"]


def format_row(name: str, counts: Counter[str]) -> list[str]:
    quads = [""] * 3
    if counts["quads"]:
        quads = [f"{get_inside_fraction(counts):.4%}", f"{get_tight_fraction(counts):.3%}", f"{counts['blank']:,}"]
    text = [f"{counts[key]:,}" if counts["source"] else "" for key in ("lost", "added", "illegal", "forced")]
    return [name, *quads, *text]


def find_missed_targets(total: Counts) -> list[str]:
    ours = total[OURS]
    targets = {
        "99.9% of ink inside quads": get_inside_fraction(ours) >= 0.999,
        "99% of quads tight": get_tight_fraction(ours) >= 0.99,
        **{f"none {key}": not ours[key] for key in ("blank", "lost", "added", "illegal")},
        SHIFTED: get_inside_fraction(total[SHIFTED]) < 0.999 and get_tight_fraction(total[SHIFTED]) < 0.99,
        CELLS: total[CELLS]["quads"] and get_tight_fraction(total[CELLS]) < 0.99,
        DAMAGED: total[DAMAGED]["lost"] and total[DAMAGED]["illegal"],
    }
    return [name for name, met in targets.items() if not met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="+", type=Path, metavar="TEXTS", help="JSON Lines with a `text` column")
    parser.add_argument("--fonts", type=Path, required=True, metavar="DIR")
    parser.add_argument("-n", "--records", type=int, help="default: all")
    parser.add_argument("--visible", type=float, default=VISIBLE, help="the coverage at which a pixel counts as seen")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    texts = [json.loads(line)["text"] for path in args.texts for line in path.read_bytes().splitlines() if line.strip()]
    texts = [text for text in texts if text.strip()]
    random.Random(args.seed).shuffle(texts)
    texts = texts[: args.records]
    fonts = sorted(path for path in args.fonts.rglob("*") if path.suffix.lower() in (".ttf", ".otf", ".ttc"))
    cases = list(product(fonts, ("horizontal", "vertical")))
    if not 0 < len(cases) <= len(texts):
        parser.error(f"it takes a font, and two records for each; there are {len(fonts)} and {len(texts)}")

    total: Counts = defaultdict(Counter)
    parts: Counts = defaultdict(Counter)
    for index, (font, direction) in enumerate(cases):
        seed = args.seed * len(cases) + index
        counts = measure_labels(texts[index :: len(cases)], font, direction, seed, args.visible)
        for name in counts:
            total[name].update(counts[name])
        for name in (direction, font.stem):
            parts[name].update(counts[OURS])

    ours = total[OURS]
    print(
        f"{len(fonts)} fonts, {ours['pages']:,} pages, {ours['title']:,} titles, {ours['caption']:,} captions, "
        f"{ours['quads']:,} quads, {ours['breaks']:,} line breaks; {ours['geta']:,} of {ours['source']:,} source "
        f"characters set as 〓. A pixel is visible from {args.visible:.0%} coverage.\n"
    )
    worst = min((font.stem for font in fonts), key=lambda name: get_tight_fraction(parts[name]))
    print_table(
        ["", "Ink inside quads", f"Within {TOLERANCE} px", "Blank", "Lost", "Added", "Illegal breaks", "Forced breaks"],
        [
            format_row(OURS, ours),
            *(format_row(name, parts[name]) for name in ("horizontal", "vertical")),
            format_row(f"loosest font: {worst}", parts[worst]),
            *(format_row(name, total[name]) for name in (SHIFTED, CELLS, DAMAGED)),
        ],
    )
    if missed := find_missed_targets(total):
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
