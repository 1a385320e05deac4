"""`kumihan.export`: converts a dataset to a training framework's format."""

import time
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, get_args

import numpy as np

from ....engine.encoding import SUFFIXES
from ....errors import KumihanError
from ....file_io import StrPath
from ...progress import ProgressBar
from ..archives.registry import ARCHIVES, get_image_suffix
from ..archives.webdataset import MIXED_SUFFIX
from ..card import format_dataset_card
from ..checks.labels import check_row_match, check_structure
from ..manifest import Manifest
from ..output import CARD
from ..parallel_scan import get_worker_count, hash_text, map_spans
from ..reading import SPLITS, DatasetReader, Span, open_dataset, open_image
from ..sample import Sample
from ..storage import StoragePath, resolve_storage_path, write_file
from . import alto, chat, coco, containers, doctr, donut, funsd, hocr, lmdb, paddleocr, page_xml
from .exporter import Exporter, ExportPage, Target, UnsupportedPageError
from .options import FORMATS_OF_OPTION, Format, Level, Options
from .splits import SplitAssignment, assign_splits, parse_fractions
from .staging import check_output_unused, stage_output

EXPORTERS: dict[Format, Exporter] = {
    "imagefolder": Exporter(containers.unpack_page, containers.write_metadata),
    # Transferring a page between processes would take longer than packing it.
    "parquet": Exporter(containers.get_sample, partial(containers.write_archives, "parquet"), in_parallel=False),
    "webdataset": Exporter(containers.get_sample, partial(containers.write_archives, "webdataset"), in_parallel=False),
    "chat": Exporter(chat.convert_to_chat, chat.write_rows_and_info),
    "qwen": Exporter(chat.convert_to_qwen, chat.write_rows),
    "donut": Exporter(donut.convert_page, donut.write_metadata),
    "paddleocr-det": Exporter(paddleocr.convert_detection, partial(paddleocr.write_labels, "det")),
    "paddleocr-rec": Exporter(paddleocr.convert_recognition, paddleocr.write_labels_and_dictionary),
    "doctr-det": Exporter(doctr.convert_detection, doctr.write_labels),
    "doctr-rec": Exporter(doctr.convert_recognition, doctr.write_labels),
    "lmdb": Exporter(lmdb.convert_page, lmdb.write_database),
    "coco": Exporter(coco.convert_page, coco.write_annotations),
    "hocr": Exporter(hocr.convert_page),
    "alto": Exporter(alto.convert_page),
    "page": Exporter(page_xml.convert_page),
    "funsd": Exporter(funsd.convert_page),
}


@dataclass
class ExportSummary:
    splits: Counter[str] = field(default_factory=Counter)  # page count by split
    left_out: Counter[str] = field(default_factory=Counter)  # pages that the format cannot represent, by reason
    seconds: float = 0

    @property
    def pages(self) -> int:
        return self.splits.total()


class _ConvertedBatch(NamedTuple):
    entries: list[Any]
    ids: list[int]  # hashes of the page ids
    left_out: list[str]


def export(
    dataset: StrPath,
    output: StrPath,
    format: Format,
    *,
    split: str | Sequence[float] | None = None,
    prompt: str | None = None,
    level: Level | None = None,
    pages_per_file: int | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> ExportSummary:
    """Write `dataset` in `format` to a new or empty directory. Parquet and WebDataset also accept a URL.

    `split` gives the weights of train, validation and test, such as `(80, 10, 10)`.
    """
    start_time, result, ids = time.perf_counter(), ExportSummary(), array("q")
    options = _parse_options(format, prompt=prompt, level=level, pages_per_file=pages_per_file)
    reader, exporter = open_dataset(dataset), EXPORTERS[format]
    destination, manifest = _resolve_output(output, reader, format), reader.read_manifest()
    worker_count = get_worker_count(reader, workers)
    fractions = None if split is None else parse_fractions(split)
    if not any(reader):
        raise KumihanError(f"{reader.root}: the dataset has no pages")
    assignment = assign_splits(reader, fractions) if fractions else None
    names = assignment.names if assignment else _get_stored_splits(reader, manifest)
    image_suffix = _choose_image_suffix(reader, manifest) if format == "webdataset" else MIXED_SUFFIX

    def iter_entries(target: Target, batches: Iterator[_ConvertedBatch], bar: ProgressBar) -> Iterator[Any]:
        for batch in batches:
            ids.extend(batch.ids)
            result.splits[target.split] += len(batch.entries)
            result.left_out.update(batch.left_out)
            bar.update(len(batch.ids))
            yield from batch.entries

    with stage_output(destination) as root, ProgressBar(unit=" pages", visible=progress) as bar:
        for name in names:
            target = Target(root, name, len(names) == 1, options, image_suffix)
            spans = (span for span in reader.iter_spans() if assignment or target.is_only_split or span.split == name)
            convert_span = partial(_convert_span, reader, exporter, target, assignment)
            with closing(map_spans(convert_span, spans, worker_count if exporter.in_parallel else 1)) as batches:
                exporter.write_entries(iter_entries(target, batches, bar), target)
        if len(np.unique(ids)) < len(ids):
            raise KumihanError(f"{reader.root}: two pages have the same id; `kumihan verify` names them")
        if not result.pages:
            raise KumihanError(f"{reader.root}: nothing to export, as the pages {' or '.join(result.left_out)}")
        write_file(root / CARD, format_dataset_card(manifest, format, names).encode())
    result.seconds = time.perf_counter() - start_time
    return result


def _parse_options(format: str, **arguments: Any) -> Options:
    if format not in EXPORTERS:
        raise KumihanError(f"{format!r} is not a format; choose from {', '.join(EXPORTERS)}")
    arguments = {name: value for name, value in arguments.items() if value is not None}
    for name in arguments:
        if format not in FORMATS_OF_OPTION[name]:
            raise KumihanError(f"`{name}` is for {' and '.join(FORMATS_OF_OPTION[name])}, not for {format}")
    options = Options(**arguments)
    if options.level not in get_args(Level):
        raise KumihanError(f"`level` must be one of {', '.join(get_args(Level))}, not {options.level!r}")
    if options.pages_per_file < 1:
        raise KumihanError(f"`pages_per_file` must be at least 1, not {options.pages_per_file}")
    if match := chat.PLACEHOLDER.search(options.prompt):
        raise KumihanError(f"leave {match[0]} out of the prompt: the export adds the one placeholder that a page needs")
    return options


def _resolve_output(output: StrPath, reader: DatasetReader, format: str) -> StoragePath:
    destination = resolve_storage_path(output)
    if not isinstance(destination, Path) and format not in ARCHIVES:
        raise KumihanError(f"a URL takes {' or '.join(ARCHIVES)}; {format} needs a local directory")
    check_output_unused(destination)
    local = isinstance(destination, Path) and isinstance(reader.root, Path)
    if local and Path(str(destination)).resolve().is_relative_to(str(reader.root.resolve())):
        raise KumihanError(f"{destination}: the output is inside the dataset, and would be read as part of it")
    return destination


def _get_stored_splits(reader: DatasetReader, manifest: Manifest | None) -> list[str]:
    """Archives record their split in their file names, and a directory records it in its manifest."""
    split = manifest and manifest.recipe.get("split")
    return [split] if split in SPLITS else reader.splits


def _choose_image_suffix(reader: DatasetReader, manifest: Manifest | None) -> str:
    """Return the suffix that all images share, or `MIXED_SUFFIX`. With a manifest, the rows are not read."""
    if manifest:
        return get_image_suffix(manifest.recipe.get("image_format"), manifest.recipe.get("noise"))
    suffixes = (PurePosixPath(row.file_name).suffix.lower() for row in reader)
    first = next(suffixes)
    return first if first in SUFFIXES.values() and all(suffix == first for suffix in suffixes) else MIXED_SUFFIX


def _convert_span(
    reader: DatasetReader, exporter: Exporter, target: Target, assignment: SplitAssignment | None, span: Span
) -> _ConvertedBatch:
    converted = _ConvertedBatch([], [], [])
    samples = reader.read_samples(span, row_filter=lambda r: not assignment or assignment.get_split(r) == target.split)
    for sample in samples:
        converted.ids.append(hash_text(sample.row.id))
        page = _decode_page(reader, sample)
        try:
            converted.entries.append(exporter.convert_page(page, target))
        except UnsupportedPageError as reason:
            converted.left_out.append(str(reason))
        except KumihanError as error:
            raise KumihanError(f"{reader.root}, page {sample.row.id!r}: {error}") from error
    return converted


def _decode_page(reader: DatasetReader, sample: Sample) -> ExportPage:
    """Decode the label and run the cheap checks. Decoding the pixels would cost more than most exports."""
    row = sample.row
    label = reader.decode_label(sample)
    image = open_image(sample.image, reader.describe_location(row.file_name))
    if issue := next(check_row_match(row, label, image.size), None) or next(check_structure(label), None):
        raise KumihanError(f"{reader.describe_location(row.labels)}: {issue}")
    return ExportPage(sample, label)
