"""Measure the field extraction of `kumihan invoice` on generated invoices with scan noise and known fields and sums.

A variant's sums are checked on the text that it puts at the true fields' positions, not on its own record.
"""

import argparse
import io
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from invoices import SHARED
from PIL import Image
from report import print_table

import kumihan
from kumihan.engine.labels import Field
from kumihan.generators.datasets.batches import RejectedUnitError
from kumihan.generators.datasets.workers import count_cores, map_in_workers
from kumihan.generators.invoices.analysis import Source, extract_pages
from kumihan.generators.invoices.contents import Contents, SecretOffsets
from kumihan.generators.invoices.extraction.pipeline import extract_fields
from kumihan.generators.invoices.files import SUFFIXES, PageImage
from kumihan.generators.invoices.page_reader import read_page
from kumihan.generators.invoices.pixels.mark_detection import find_marks
from kumihan.generators.invoices.source_page import NUMERIC_FIELDS, SourcePage
from kumihan.generators.invoices.values.numbers import parse_number

SUMS = ("subtotal", "taxable_amount", "tax", "total", "amount")
Values = dict[int, Decimal]  # by ground-truth field index


class Case(NamedTuple):
    fields: list[Field]
    rates: list[Decimal]
    page: SourcePage  # as read by OCR
    tax_included: bool | None


def read_case(pages: kumihan.Pages, index: int) -> Case:
    page, file = pages[index], io.BytesIO()
    page.pil.save(file, "JPEG", quality=85)
    source = read_page(PageImage(np.array(Image.open(file))))
    assert page.fields and page.record
    return Case(
        page.fields,
        [Decimal(str(tax.rate)) for tax in page.record.taxes or () if tax.rate],
        find_marks(source),
        page.meta["invoice"]["tax_included"],
    )


def find_covering_segment(field: Field, page: SourcePage) -> int | None:
    """Return the index of the segment that covers most of `field`, or None if OCR missed it (it is then erased)."""
    quad = np.array(field.quad, np.float32).reshape(4, 2)
    quads = np.array([segment.quad for segment in page.segments], np.float32).reshape(-1, 4, 2)
    areas = [cv2.intersectConvexConvex(quad, other)[0] for other in quads]
    return int(np.argmax(areas)) if max(areas, default=0) > 0.25 * cv2.contourArea(quad) else None


def iter_relations(case: Case) -> Iterator[tuple[str, Callable[[Values], bool]]]:
    """Yield candidate arithmetic relations. Those that hold in the source must hold in its variants."""

    def find_fields(*names: str) -> list[int]:
        return [index for index, field in enumerate(case.fields) if field.name in names]

    amounts, taxes = find_fields("item_amount"), find_fields("tax")
    for quantity, price, amount in product(find_fields("item_quantity"), find_fields("item_unit_price"), amounts):
        if max(quantity, price, amount) - min(quantity, price, amount) == 2 and amount > quantity:
            yield "quantity × price", partial(_is_product, quantity, price, amount)
    for total in find_fields("subtotal", "total") if amounts else ():
        yield "items", partial(_is_sum, amounts, total)
    if amounts and (bases := find_fields("taxable_amount")):
        yield "items by rate", lambda values: sum(values[i] for i in bases) == sum(values[i] for i in amounts)
    modes = (False, True) if case.tax_included is None else (case.tax_included,)
    totals = find_fields("subtotal", "taxable_amount", "total")
    for tax, base, rate, included in product(taxes, totals, case.rates, modes):
        yield "tax", partial(_is_fraction, base, rate / (100 + rate * included), tax)
    for total, size in product(find_fields("total", "subtotal", "amount", "tax"), (1, 2, 3)):
        kinds = ("tax",) if total in taxes else SUMS
        for terms in combinations([index for index in find_fields(*kinds) if index != total], size):
            others = [case.fields[index].text for index in terms if case.fields[index].name == "amount"]
            if len(set(others)) < len(others):  # a previous bill and its payment sum to a total only by chance
                continue
            if size > 1 or case.fields[terms[0]].name == case.fields[total].name == "total":
                yield "totals", partial(_is_sum, terms, total)


def _is_product(quantity: int, price: int, amount: int, values: Values) -> bool:
    return abs(values[quantity] * values[price] - values[amount]) < _get_precision(values[amount])


def _is_sum(terms: list[int], total: int, values: Values) -> bool:
    return sum(values[index] for index in terms) == values[total]


def _is_fraction(base: int, fraction: Decimal, tax: int, values: Values) -> bool:
    return abs(values[base] * fraction - values[tax]) < _get_precision(values[tax])


def _get_precision(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def parse_values(texts: dict[int, str]) -> Values:
    return {index: number.value for index, text in texts.items() if (number := parse_number(text))}


def find_failed_relations(relations: list[tuple[str, Callable[[Values], bool]]], values: Values) -> set[str]:
    """Return the names of the `relations` that fail. One also fails if an operand is missing or not a number."""

    def is_satisfied(test: Callable[[Values], bool]) -> bool:
        try:
            return test(values)
        except KeyError:
            return False

    return {name for name, test in relations if not is_satisfied(test)}


def score_case(case: Case, variants: int) -> Counter[tuple[str, str]]:
    (page,) = extract_fields([case.page])
    segment_indices = [find_covering_segment(field, page) for field in case.fields]
    counts: Counter[tuple[str, str]] = Counter()
    for field, index in zip(case.fields, segment_indices, strict=True):
        predicted = "unread" if index is None else page.segments[index].field or "kept"
        outcome = "right" if predicted == field.name else predicted if predicted in ("unread", "kept") else "wrong"
        counts[field.name, outcome] += 1
    others = [s for index, s in enumerate(page.segments) if index not in segment_indices and re.search(r"\w", s.text)]
    counts.update(("wording", "replaced" if segment.field else "kept") for segment in others)

    return counts + score_sums(case, [page], [(0, index) for index in segment_indices], variants)


def score_real(variants: int, path: Path) -> Counter[tuple[str, str]]:
    """Score a file without ground truth, using the extracted fields and all relations that hold among them."""
    pages, _ = extract_pages(Source(1, path))
    segments = {(i, j): segment for i, page in enumerate(pages) for j, segment in enumerate(page.segments)}
    typed = {position: segment for position, segment in segments.items() if segment.field in NUMERIC_FIELDS}
    text = unicodedata.normalize("NFKC", " ".join(segment.text for segment in segments.values()))
    rates = {Decimal(rate.replace(",", ".")) for rate in re.findall(r"(\d+(?:[.,]\d+)?) ?%", text)} - {0}
    fields = [Field(str(segment.field), segment.text, list(segment.quad)) for segment in typed.values()]
    return score_sums(Case(fields, sorted(rates), pages[0], None), pages, list(typed), variants)


def score_sums(
    case: Case, pages: list[SourcePage], positions: list[tuple[int, int | None]], variants: int
) -> Counter[tuple[str, str]]:
    """Check the sums of `variants` variants. `positions` has the page and segment index of each field."""
    source = parse_values({index: field.text for index, field in enumerate(case.fields)})
    relations = [relation for relation in iter_relations(case) if not find_failed_relations([relation], source)]
    counts = Counter({("sums", "found"): len(relations), ("sums", "sources"): int(bool(relations))})
    contents, rng = Contents(pages), np.random.default_rng(0)
    for _ in range(variants if relations else 0):
        try:
            texts = contents.sample_variant(rng, SecretOffsets(0, 1), lambda *_: True).pages
        except RejectedUnitError:
            counts["sums", "rejected"] += 1
            continue
        new = parse_values(
            {
                field: texts[page_index][index]
                for field, (page_index, index) in enumerate(positions)
                if index in texts[page_index]
            }
        )
        counts["sums", "wrong" if find_failed_relations(relations, new) else "right"] += 1
        counts.update(("broken", name) for name in find_failed_relations(relations, new))
        perturbed = {index: value + int(rng.integers(1, 999)) for index, value in source.items()}
        counts["control", "wrong" if find_failed_relations(relations, perturbed) else "right"] += 1
    return counts


def print_report(counts: Counter[tuple[str, str]]) -> None:
    def format_row(name: str, names: list[str]) -> list[str]:
        cells = [sum(counts[item, outcome] for item in names) for outcome in ("right", "wrong", "unread", "kept")]
        return [name, f"{sum(cells):,}", f"{cells[0] / sum(cells):.1%}", *map(str, cells[1:])]

    names = sorted({name for name, _ in counts} - {"wording", "sums", "broken", "control"})
    header = ["Field", "Count", "Typed right", "Replaced as another", "Unread, so erased", "Kept"]
    print_table(header, [format_row("All", names), *(format_row(name, [name]) for name in names)])
    static_count = counts["wording", "kept"] + counts["wording", "replaced"]
    print(f"Of {static_count:,} pieces outside any field, {counts['wording', 'kept'] / static_count:.1%} were kept.\n")
    print_sums(counts)


def print_sums(counts: Counter[tuple[str, str]]) -> None:
    print(f"{counts['sums', 'found']:,} sums hold in {counts['sums', 'sources']} sources.")
    rows = [
        [title, *(f"{counts[name, outcome]:,}" for outcome in ("right", "wrong", "rejected"))]
        for name, title in {"sums": "Variants", "control": "Control: each figure changed by itself"}.items()
    ]
    print_table(["", "All sums hold", "A sum fails", "Not written"], rows)
    print("Failed sums by kind:", {kind: count for (name, kind), count in counts.items() if name == "broken"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=50)
    parser.add_argument("--variants", type=int, default=20)
    parser.add_argument("--seed", type=int, default=13700)
    parser.add_argument("--sources", type=Path, default=SHARED, help="a directory of invoices, left out if absent")
    parser.add_argument("--fonts", nargs="*", default=[])
    arguments, started = parser.parse_args(), time.perf_counter()
    cv2.setNumThreads(1)
    pages = kumihan.Pages(
        count=arguments.invoices, layout="invoice", noise="scan", seed=arguments.seed, fonts=arguments.fonts
    )
    cases = map_in_workers(partial(read_case, pages), iter(range(len(pages))), count_cores())
    print_report(sum((score_case(case, arguments.variants) for case in cases), Counter()))
    if files := [path for path in sorted(arguments.sources.glob("*")) if path.suffix.lower() in SUFFIXES]:
        print(f"\nThe {len(files)} invoices of {arguments.sources.name}:")
        print_sums(sum(map_in_workers(partial(score_real, arguments.variants), iter(files), count_cores()), Counter()))
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
