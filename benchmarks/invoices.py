"""Compare `kumihan invoice` with the paper's method: leaked values, legibility, damage to rules, and speed.

Both methods get the same analysis of a source and the same new values, so they differ only in their pixels.
Each source takes about 15 s of one core, most of it OCR.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from invoice_checks import count_damaged_pixels, find_rule_pixels, find_values, is_read_back, select_private_values
from PIL import Image
from plain_invoice import draw_centred, erase_boxes
from report import describe_hardware, print_table

import kumihan
from kumihan.engine.rendered import RenderedPage
from kumihan.fonts.catalogue import load_fonts
from kumihan.generators.datasets.batches import RejectedUnitError
from kumihan.generators.datasets.workers import count_cores, map_in_workers
from kumihan.generators.invoices.analysis import Source, extract_pages
from kumihan.generators.invoices.contents import Contents, SecretOffsets, Variant
from kumihan.generators.invoices.files import SUFFIXES, PageImage
from kumihan.generators.invoices.page_reader import read_page
from kumihan.generators.invoices.pixels.erased_page import erase_page
from kumihan.generators.invoices.pixels.fill import fill_page
from kumihan.generators.invoices.source_page import SourcePage, TextSegment
from kumihan.generators.noise.library_loader import limit_opencv_threads

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data" / "invoices"
OURS, PLAIN, ONCE = "Kumihan", "Plain method", "Plain method, inpainting once"
TIMED_VARIANTS = 8  # variants of each source


class Result(NamedTuple):
    group: str
    counts: Counter[tuple[str, str]]  # by method and metric
    notes: list[str]


class AnalysedSource:
    """An analysed source, which renders variants by either method."""

    def __init__(self, path: Path, fonts: Sequence[Path]) -> None:
        self.pages, _ = extract_pages(Source(1, path))
        self.contents = Contents(self.pages)
        self.erased = [erase_page(source_page, load_fonts(fonts)) for source_page in self.pages]

    def sample_variant(self, seed: int) -> Variant:
        rng, offsets = np.random.default_rng(seed), SecretOffsets(3, 0.9)
        return self.contents.sample_variant(rng, offsets, lambda page, i, text: self.erased[page].can_fit(i, text))

    def sample_variants(self, count: int) -> list[Variant]:
        """Return the variants of the first `count` seeds, without those that are rejected."""
        variants = []
        for seed in range(count):
            with suppress(RejectedUnitError):
                variants.append(self.sample_variant(seed))
        return variants

    def render_ours(self, variant: Variant) -> list[RenderedPage]:
        rng = np.random.default_rng(0)
        pairs = zip(self.erased, variant.pages, strict=True)
        return [fill_page(page, values, variant.names, rng) for page, values in pairs]

    def render_plain(self, variant: Variant, erased: list[np.ndarray]) -> list[np.ndarray]:
        return list(map(draw_centred, erased, self.pages, variant.pages, strict=False))


def time_call[T](function: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return function(), time.process_time() - start


def measure_source(pages: kumihan.Pages, fonts: Sequence[Path], source: Path | int) -> Result:
    """Measure a file, or the generated invoice at index `source`. A file's private values are the extracted ones."""
    with TemporaryDirectory() as directory:
        path, truth = source, None
        if isinstance(path, int):
            truth, path = pages[path], Path(directory, "scan.jpg")
            truth.pil.save(path, quality=85)
        analysed, analysis = time_call(partial(AnalysedSource, path, fonts))
    group = "Generated" if truth else "Shared"
    counts = Counter({(OURS, "sources"): 1, (OURS, "analysis"): analysis})
    variants, drawing = time_call(partial(analysed.sample_variants, TIMED_VARIANTS))
    if not variants or any(erased_page.residue for erased_page in analysed.erased):
        return Result(group, counts + Counter([(OURS, "withheld")]), [f"{source}: withheld"])

    (ours, *_), filling = time_call(lambda: [analysed.render_ours(variant) for variant in variants])
    erased, erasing = time_call(lambda: list(map(erase_boxes, analysed.pages)))
    (plain, *_), centring = time_call(lambda: [analysed.render_plain(variant, erased) for variant in variants])
    for method, seconds in ((OURS, filling), (PLAIN, centring + erasing * len(variants)), (ONCE, centring)):
        counts[method, "seconds"] = (drawing + seconds) / len(variants)

    segments = [segment for source_page in analysed.pages for segment in source_page.segments]
    fields = [(f.name, f.text) for f in truth.fields or ()] if truth else [(s.field, s.text) for s in segments]
    originals, notes = select_private_values(fields), []
    counts[OURS, "originals"], counts[OURS, "in source"] = len(originals), len(find_values(originals, segments))
    for method, images in ((OURS, [page.image for page in ours]), (PLAIN, plain)):
        readings = [read_page(PageImage(np.array(image))).segments for image in images]
        leaked = find_values(originals, [line for lines in readings for line in lines])
        counts[method, "found"] = len(leaked)
        if leaked and method == OURS:
            texts = [text for values in variants[0].pages for text in values.values()]
            drawn = find_values(leaked, [TextSegment(text, (), ()) for text in texts])
            notes += [f"{source}: found {value}{', in a new value' * (value in drawn)}" for value in sorted(leaked)]
        for source_page, page, image, lines, values in zip(
            analysed.pages, ours, images, readings, variants[0].pages, strict=True
        ):
            new = [(field.text, field.quad) for field in page.fields or ()]
            new = (
                new if method == OURS else [(text, source_page.segments[index].quad) for index, text in values.items()]
            )
            counts[method, "values"] += len(new)
            counts[method, "read"] += sum(is_read_back(text, quad, lines) for text, quad in new)
            rules = _find_rules(source_page)
            counts[method, "rules"] += np.count_nonzero(rules)
            counts[method, "damaged"] += count_damaged_pixels(rules, source_page.pixels, image)
    return Result(group, counts, notes)


def _find_rules(source_page: SourcePage) -> np.ndarray:
    if not source_page.segments:
        return np.zeros(source_page.pixels.shape[:2], np.uint8)
    return find_rule_pixels(source_page.pixels, source_page.segments, [mark.quad for mark in source_page.marks])


def print_report(results: list[Result]) -> None:
    rows, notes = [], []
    for group in sorted({result.group for result in results}, reverse=True):
        counts: Counter[tuple[str, str]] = Counter()
        for result in results:
            counts.update(result.counts if result.group == group else {})
        sources, written = counts[OURS, "sources"], counts[OURS, "sources"] - counts[OURS, "withheld"]
        for method in (OURS, PLAIN) if written else ():
            found, read, values, damaged, rules = (
                counts[method, name] for name in ("found", "read", "values", "damaged", "rules")
            )
            cells = (
                f"{found} of {counts[OURS, 'originals']:,}",
                f"{read / values:.1%} of {values:,}",
                f"{damaged:,} of {rules:,}",
            )
            rows.append([f"{group}, {sources}: {method}", *cells, f"{written / counts[method, 'seconds']:.1f}"])
        notes.append(
            f"{group}: {sources - written} withheld; OCR finds {counts[OURS, 'in source']:,} of the originals in the "
            f"sources themselves; analysis takes {counts[OURS, 'analysis'] / sources:.1f} s a source; the plain method "
            f"makes {written / max(counts[ONCE, 'seconds'], 1e-9):.1f} variants a second if it inpaints only once."
        )
    header = ["Sources and method", "Originals found", "New values read back", "Rule pixels damaged", "Variants/s"]
    print_table(header, rows)
    notes += [note for result in results for note in result.notes]
    print(*notes, f"CPU time on {describe_hardware()}", sep="\n")


def save_pictures(directory: Path, fonts: Sequence[Path], seed: int) -> None:
    """Write a generated scan, its variant, and the plain method's variant."""
    options = {"kinds": ["invoice"], "english_odds": 0, "seal_odds": 1, "seal_overlap_odds": 1, "logo_odds": 1}
    page = kumihan.Pages(count=1, layout="invoice", noise="scan", seed=seed, fonts=fonts, invoice=options)[0]
    page.pil.save(directory / "invoice-before.jpg", quality=80)
    analysed = AnalysedSource(directory / "invoice-before.jpg", fonts)
    variant = analysed.sample_variant(0)
    analysed.render_ours(variant)[0].pil.save(directory / "invoice-after.jpg", quality=80)
    plain = analysed.render_plain(variant, [erase_boxes(analysed.pages[0])])[0]
    Image.fromarray(plain).save(directory / "invoice-plain.jpg", quality=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--generated", type=int, default=50, help="how many generated invoices")
    parser.add_argument("--sources", type=Path, default=SHARED, help="a directory of invoices, left out if absent")
    parser.add_argument("--fonts", type=Path, nargs="*", default=[], help="for the generated invoices and the copies")
    parser.add_argument("--seed", type=int, default=6000)
    parser.add_argument("--workers", type=int, default=count_cores())
    parser.add_argument("--pictures", type=Path, help="only write the pictures of the docs to this directory")
    arguments = parser.parse_args()
    if arguments.pictures:
        return save_pictures(arguments.pictures, arguments.fonts, arguments.seed)
    pages = kumihan.Pages(
        count=max(arguments.generated, 1), layout="invoice", noise="scan", seed=arguments.seed, fonts=arguments.fonts
    )
    files = [path for path in sorted(arguments.sources.glob("*")) if path.suffix.lower() in SUFFIXES]
    sources = [*files, *range(arguments.generated)]
    with limit_opencv_threads():
        print_report(
            list(map_in_workers(partial(measure_source, pages, arguments.fonts), iter(sources), arguments.workers))
        )


if __name__ == "__main__":
    main()
