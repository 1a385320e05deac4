"""Check and time each layout over many seeds.

Each seed typesets a few complete records, and its pages are checked for overlaps, text off the page, invisible
characters, and lost or duplicated text. Blank space and speed are measured on pages made as with `-n`, on one core.
The exit status is 1 if there is an error.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np
from layout_checks import find_page_errors, find_text_errors, measure_largest_blank
from report import print_table

import kumihan
from kumihan.generators.datasets.page_generator import PageGenerator
from kumihan.generators.recipes.loader import make_recipe

LAYOUTS = ("article", "book", "newspaper", "magazine", "report", "invoice")
_MAX_UNIT_PAGES = 12  # `--whole` removes this limit
_BLANK_WARNING_FRACTION = 0.2


def check_layout(settings: dict, seeds: int, is_unlimited: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for seed in range(seeds):
        generator = PageGenerator(make_recipe(None, **settings, seed=seed))
        with generator.corpus:
            unit = seed * 7919 % generator.unit_count
            pages = list(islice(generator.generate_pages(unit), None if is_unlimited else _MAX_UNIT_PAGES))
            labels = [json.loads(page.label_json()) for page in pages]
            page_errors = (find_page_errors(page.image, label) for page, label in zip(pages, labels, strict=True))
            errors = list(chain.from_iterable(page_errors))
            uses_corpus = settings["layout"] != "invoice"
            if uses_corpus and (is_unlimited or len(pages) < _MAX_UNIT_PAGES):
                records = (generator.corpus[index] for index in generator.get_record_range(unit))
                passages = [passage for record in records for passage in record.passages]
                texts = [part.text for passage in passages for part in passage.cells or (passage,)]
                errors += find_text_errors(texts, labels)
                counts["texts"] += 1
        counts["pages"] += len(pages)
        _report_errors(counts, errors, f"{settings['layout']}, seed {seed}, unit {unit}")
    return counts


def measure_blanks(settings: dict, count: int, counts: Counter[str]) -> list[float]:
    fractions = []
    for index, page in enumerate(kumihan.Pages(count=count, **settings)):
        label = msgspec.to_builtins(page.label)
        _report_errors(counts, find_page_errors(page.image, label), f"{settings['layout']}, page {index} of -n")
        fractions.append(measure_largest_blank(label))
        if fractions[-1] > _BLANK_WARNING_FRACTION and settings["layout"] != "invoice":  # invoices may be mostly blank
            print(f"{settings['layout']}, page {index} of -n: {fractions[-1]:.0%} blank", file=sys.stderr)
    counts["pages"] += count
    return fractions


def _report_errors(counts: Counter[str], errors: list[str], location: str) -> None:
    counts.update(error.partition(":")[0] for error in errors)
    counts["errors"] += len(errors)
    for error in errors[:3]:
        print(f"{location}: {error}", file=sys.stderr)


def measure_speed(settings: dict, count: int) -> tuple[float, float, float]:
    """Return pages, characters and megapixels per CPU second, including writing the files."""
    with tempfile.TemporaryDirectory() as directory:
        started = time.process_time()
        summary = kumihan.generate(output=directory, pages=count, workers=1, **settings | {"seed": 1})
        seconds = time.process_time() - started
        labels = (json.loads(path.read_bytes()) for path in Path(directory, "labels").rglob("*.json"))
        pixels = sum(label["width"] * label["height"] for label in labels)
    return count / seconds, summary.characters / seconds, pixels / 1e6 / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*", metavar="TEXTS", help="default: the built-in corpus")
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="may be repeated; default: all")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--fonts", action="append", default=[])
    parser.add_argument("--direction", choices=("vertical", "horizontal"))
    parser.add_argument("--figures")
    parser.add_argument("--whole", action="store_true", help="follow long records to their end")
    args = parser.parse_args()

    rows, errors = [], 0
    for layout in args.layout or LAYOUTS:
        settings = {"inputs": args.texts, "layout": layout, "fonts": args.fonts, "noise": "none"}
        settings |= {"direction": args.direction, "figures": args.figures}
        counts = check_layout(settings, args.seeds, args.whole)
        fractions = measure_blanks(settings, args.seeds, counts)
        pages, characters, megapixels = measure_speed(settings, args.seeds)
        blank = f"{statistics.median(fractions):.0%} / {np.percentile(fractions, 95):.0%} / {max(fractions):.0%}"
        checked = [counts[key] for key in ("pages", "texts", "errors")]
        rows.append([layout, *map(str, checked), blank, f"{pages:.0f}", f"{characters:,.0f}", f"{megapixels:.0f}"])
        errors += counts["errors"]
    header = ["Layout", "Pages", "Texts followed", "Faults", "Largest blank: median / 95% / most"]
    print_table([*header, "Pages/s", "Characters/s", "Megapixels/s"], rows)
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
