"""`kumihan.verify`: validates a dataset and computes its statistics."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ....errors import KumihanError
from ....file_io import StrPath
from ...noise.library_loader import require_opencv
from ...progress import ProgressBar
from ..gallery import MAX_PAGES, check_gallery_path, write_validation_gallery
from ..manifest import Manifest
from ..parallel_scan import get_worker_count, map_spans
from ..reading import Dataset, DatasetReader, Span, decode_image, ignore_error, open_dataset
from ..sample import Row, Sample
from ..skip_list import SKIPPED, read_failed_units
from .metadata import PageIndex, find_shard
from .statistics import DatasetStatistics

MAX_STORED_ISSUES = 1000  # further issues are only counted


class ValidationIssue(NamedTuple):
    kind: str  # file, listing, row, label, quads or ink
    message: str  # starts with the file name
    page: str | None = None  # page id


@dataclass
class ValidationReport:
    faults: list[ValidationIssue] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # issues by kind
    notes: list[str] = field(default_factory=list)  # informational messages
    makeup: DatasetStatistics = field(default_factory=DatasetStatistics)
    seconds: float = 0

    @property
    def ok(self) -> bool:
        return not self.counts

    @property
    def pages(self) -> int:
        return self.makeup.pages

    def add_issue(self, kind: str, message: str, page: str | None = None) -> None:
        self.counts[kind] += 1
        if len(self.faults) < MAX_STORED_ISSUES:
            self.faults.append(ValidationIssue(kind, " ".join(message.splitlines()), page))

    def add_file_error(self, error: KumihanError) -> None:
        self.add_issue("file", str(error))

    def merge(self, other: ValidationReport) -> None:
        self.faults += other.faults[: MAX_STORED_ISSUES - len(self.faults)]
        self.counts += other.counts
        self.makeup.merge(other.makeup)


def verify(
    dataset: StrPath, *, gallery: StrPath | None = None, workers: int | None = None, progress: bool = False
) -> ValidationReport:
    """Validate every page of `dataset` without modifying it. Issues are returned, not raised.

    `gallery` is the path of an HTML report with plots of the statistics and the invalid pages, or else a sample.
    """
    start_time, report, page_index = time.perf_counter(), ValidationReport(), PageIndex()
    reader, invalid_ids = open_dataset(dataset), {}
    output = None if gallery is None else check_gallery_path(gallery)
    require_opencv()
    spans = reader.iter_spans(report.add_file_error)
    results = map_spans(partial(_check_span, reader), spans, get_worker_count(reader, workers))
    with closing(results), ProgressBar(unit=" pages", visible=progress) as bar:
        for span, span_report, span_index in results:
            report.merge(span_report)
            page_index.merge(span_index)
            bar.update(span_report.pages)
            if len(invalid_ids) < MAX_PAGES and (ids := {issue.page for issue in span_report.faults if issue.page}):
                invalid_ids[span] = ids
    _check_index(reader, page_index, report)
    report.seconds = time.perf_counter() - start_time
    if output:
        invalid_samples = (
            sample
            for span, ids in invalid_ids.items()
            for sample in reader.read_samples(span, ignore_error)
            if sample.row.id in ids
        )
        issues = [(issue.page, issue.message) for issue in report.faults]
        write_validation_gallery(reader, output, report.makeup, invalid_samples, issues, report.counts.total())
    return report


def _check_span(reader: DatasetReader, span: Span) -> tuple[Span, ValidationReport, PageIndex]:
    report, page_index = ValidationReport(), PageIndex()

    def register_row(row: Row) -> bool:  # also called for rows whose files are missing
        page_index.add(row)
        return True

    for sample in reader.read_samples(span, report.add_file_error, register_row):
        try:
            _check_page(reader, sample, report)
        except KumihanError as error:
            report.add_file_error(error)
    return span, report, page_index


def _check_page(reader: DatasetReader, sample: Sample, report: ValidationReport) -> None:
    from .page import check_page  # imports OpenCV, which `verify` has checked for

    row, label = sample.row, reader.decode_label(sample)
    report.makeup.add(row, label)
    image = decode_image(sample.image, reader.describe_location(row.file_name), "L")
    for kind, message in check_page(row, label, image):
        location = reader.describe_location(row.file_name if kind == "ink" else row.labels)
        report.add_issue(kind, f"{location}: {message}", row.id)


def _check_index(reader: DatasetReader, page_index: PageIndex, report: ValidationReport) -> None:
    for name, count in page_index.find_duplicates(reader):
        report.add_issue("listing", f"{reader.root}: the page {name!r} is listed {count} times")
    for path in page_index.find_unlisted_files(reader.directory) if isinstance(reader, Dataset) else ():
        report.add_issue("listing", f"{path}: no row names this file")
    if not report.pages and report.ok:
        report.add_issue("listing", f"{reader.root}: the dataset has no pages")
    try:
        if manifest := reader.read_manifest():
            _check_units(reader, page_index, manifest, report)
    except KumihanError as error:
        report.add_file_error(error)


def _check_units(reader: DatasetReader, page_index: PageIndex, manifest: Manifest, report: ValidationReport) -> None:
    for name in page_index.find_missing_pages():
        report.add_issue("listing", f"{reader.root}: the page {name} is missing")
    units = page_index.list_units()
    if failed_units := np.setdiff1d(read_failed_units(reader.root), units).tolist():
        report.notes.append(f"{len(failed_units):,} of its units could not be made, as {SKIPPED} lists")
        units = np.union1d(units, failed_units)
    if len(units) and units[-1] >= manifest.units:
        report.add_issue("listing", f"{reader.root}: unit {units[-1]} is not one of its run's {manifest.units:,}")
    elif missing_count := manifest.units - len(units):
        first = np.flatnonzero(np.append(units, -1) != np.arange(len(units) + 1))[0]
        missing = f"it lacks {missing_count:,} of its run's {manifest.units:,} units, the first being {first}"
        if shard := find_shard(units, manifest):
            report.notes.append(f"This is shard {shard} of its run: {len(units):,} of {manifest.units:,} units")
        elif manifest.generator == "invoice":
            report.notes.append(f"Variants that fail their checks are not written, and {missing}")
        else:
            report.add_issue("listing", f"{reader.root}: {missing}; `generate --resume` makes them")
