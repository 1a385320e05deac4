"""Reads a dataset in any format that `generate` writes, in spans that can be handed to workers."""

import io
import os
import re
import tarfile
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn, get_args

import msgspec
import pyarrow as pa
from PIL import Image

from ...engine.labels import Label
from ...errors import KumihanError
from ...file_io import StrPath
from ..recipe import Split
from .archives.registry import ARCHIVES
from .manifest import MANIFEST, Manifest, decode_manifest
from .sample import METADATA, PAGES_PER_SPAN, Row, Sample, decode_json
from .storage import StoragePath, open_binary, resolve_storage_path, translate_storage_errors

SPLITS: tuple[str, ...] = get_args(Split)
_ARCHIVE_NAME = re.compile(rf"({'|'.join(SPLITS)})-\d+(\.\w+)")
_MAX_SAMPLED_FILES, _MIN_SAMPLED_SPANS = 8, 12
_COUNTED_ROWS_PER_SAMPLE = 20  # in a dataset with more rows than this for each sample, sampling goes by byte offset

# Reading stops at the first error, unless the caller's handler returns.
ErrorHandler = Callable[[KumihanError], None]
RowFilter = Callable[[Row], bool] | None


def raise_error(error: KumihanError) -> NoReturn:
    raise error


def ignore_error(error: KumihanError) -> None:
    """The handler for a second pass, or for sampling."""


class Span(NamedTuple):
    file: str
    split: str
    extent: range  # of bytes, or of the archive's own unit
    line: int = 0  # of metadata.jsonl


class DatasetReader(ABC):
    root: StoragePath
    format: str
    splits: list[str]

    def __iter__(self) -> Iterator[Row]:
        return self.iter_rows()

    def iter_rows(self, on_error: ErrorHandler = raise_error) -> Iterator[Row]:
        return (row for span in self.iter_spans(on_error) for row in self.read_rows(span, on_error))

    def read_manifest(self) -> Manifest | None:
        path = self.root / MANIFEST
        with translate_storage_errors(path), translate_read_errors(path):
            return decode_manifest(path.read_bytes(), path) if path.exists() else None

    @abstractmethod
    def iter_spans(self, on_error: ErrorHandler = raise_error) -> Iterator[Span]: ...

    @abstractmethod
    def read_samples(
        self, span: Span, on_error: ErrorHandler = raise_error, row_filter: RowFilter = None
    ) -> Iterator[Sample]: ...

    def read_rows(self, span: Span, on_error: ErrorHandler = raise_error) -> Iterator[Row]:
        return (sample.row for sample in self.read_samples(span, on_error))

    @abstractmethod
    def sample_pages(self, count: int, on_error: ErrorHandler = raise_error) -> Iterator[Sample]:
        """Yield up to `count` evenly spaced pages, in a time that is independent of the dataset's size."""

    def decode_label(self, sample: Sample) -> Label:
        return decode_json(sample.label, Label, self.describe_location(sample.row.labels))

    def describe_location(self, name: str) -> str:
        """Return how messages refer to the file `name` of a row."""
        return str(self.root / name)


class Dataset(DatasetReader):
    """A dataset directory. Iterating yields its rows in order, lazily."""

    format = "imagefolder"

    def __init__(self, directory: StrPath) -> None:
        self.root = self.directory = Path(directory)
        self.metadata, self.splits = self.directory / METADATA, ["train"]
        self._path_prefix = str(self.directory.resolve()).rstrip(os.sep) + os.sep
        if not self.directory.is_dir():
            raise KumihanError(f"{self.directory}: no such directory")
        if not self.metadata.is_file():
            raise KumihanError(f"{self.directory}: not a dataset, as it has no {METADATA}")

    def iter_spans(self, on_error: ErrorHandler = raise_error) -> Iterator[Span]:
        with translate_read_errors(self.metadata), self.metadata.open("rb") as file:
            start, line = 0, 1
            while size := sum(map(len, islice(file, PAGES_PER_SPAN))):
                yield Span(METADATA, "train", range(start, start + size), line)
                start, line = start + size, line + PAGES_PER_SPAN

    def read_rows(self, span: Span, on_error: ErrorHandler = raise_error) -> Iterator[Row]:
        with translate_read_errors(self.metadata), self.metadata.open("rb") as file:
            file.seek(span.extent.start)
            lines = file.read(len(span.extent)).split(b"\n")
        for line_number, line in enumerate(lines, span.line):
            if line.strip():
                with _handle_errors(on_error):
                    yield decode_json(line, Row, f"{self.metadata}, line {line_number}")

    def read_samples(
        self, span: Span, on_error: ErrorHandler = raise_error, row_filter: RowFilter = None
    ) -> Iterator[Sample]:
        return self._load_samples(filter(row_filter, self.read_rows(span, on_error)), on_error)

    def sample_pages(self, count: int, on_error: ErrorHandler = raise_error) -> Iterator[Sample]:
        with _handle_errors(on_error):
            yield from self._load_samples(self.sample_rows(count), on_error)

    def sample_rows(self, count: int) -> list[Row]:
        """Return up to `count` evenly spaced rows, in order."""
        if count < 1:
            raise KumihanError(f"the number of pages must be at least 1, not {count}")
        counted = count * _COUNTED_ROWS_PER_SAMPLE
        rows = list(islice(self, counted + 1))
        return list(self._sample_rows_by_offset(count)) if len(rows) > counted else sample_evenly(rows, count)

    def read_label(self, row: Row) -> Label:
        return decode_json(self._read_file(row.labels), Label, self.describe_location(row.labels))

    def image(self, row: Row) -> Image.Image:
        return decode_image(self._read_file(row.file_name), self.describe_location(row.file_name))

    def resolve_path(self, name: str) -> Path:
        """Return the path of a row's file. A dataset is untrusted, so neither `..` nor a link may lead out of it."""
        path = self.directory / name
        if not name.isprintable() or not os.path.realpath(path).startswith(self._path_prefix):
            raise KumihanError(f"{self.metadata}: {name!r} is not a path inside the dataset directory")
        return path

    def _load_samples(self, rows: Iterable[Row], on_error: ErrorHandler) -> Iterator[Sample]:
        for row in rows:
            with _handle_errors(on_error):
                yield Sample(row, self._read_file(row.file_name), self._read_file(row.labels))

    def _read_file(self, name: str) -> bytes:
        with translate_read_errors(self.describe_location(name)):
            return self.resolve_path(name).read_bytes()

    def _sample_rows_by_offset(self, count: int) -> Iterator[Row]:
        size = self.metadata.stat().st_size
        with translate_read_errors(self.metadata), self.metadata.open("rb") as file:
            for index in range(count):
                offset = index * size // count
                if offset > file.tell():  # else the previous row was long, and reached past `offset`
                    file.seek(offset - 1)
                    file.readline()
                location = f"{self.metadata}, byte {file.tell()}"
                if line := next(filter(bytes.strip, file), None):
                    yield decode_json(line, Row, location)


class ArchiveReader(DatasetReader):
    def __init__(self, root: StoragePath, format: str, files: dict[str, str]) -> None:
        """`files` maps each file's name to its split."""
        self.root, self.format, self._files = root, format, files
        self._sampled_spans: list[Span] = []  # cached, since listing a tar's spans reads every header
        self.splits = [split for split in SPLITS if split in files.values()]

    def iter_spans(self, on_error: ErrorHandler = raise_error) -> Iterator[Span]:
        return (span for name in self._files for span in self._read_spans(name, on_error))

    def read_samples(
        self, span: Span, on_error: ErrorHandler = raise_error, row_filter: RowFilter = None
    ) -> Iterator[Sample]:
        with _handle_errors(on_error), self._open_archive(span.file) as file:
            samples = ARCHIVES[self.format].read_samples(file, span.extent)
            yield from (sample for sample in samples if not row_filter or row_filter(sample.row))

    def sample_pages(self, count: int, on_error: ErrorHandler = raise_error) -> Iterator[Sample]:
        """A span is read whole, so a large one yields many pages, and later spans are skipped in proportion."""
        if not self._sampled_spans:
            names = sample_evenly([*self._files], _MAX_SAMPLED_FILES)
            self._sampled_spans = [span for name in names for span in self._read_spans(name, on_error)]
        spans, per_span = self._sampled_spans, max(count // _MIN_SAMPLED_SPANS, PAGES_PER_SPAN)
        while count and spans:
            page_count = max(min(per_span, count), -(-count // len(spans)))
            selected = sample_evenly([*self.read_samples(spans[0], on_error)], page_count)
            spans = spans[max(len(spans) * len(selected) // count, 1) :]
            count -= len(selected)
            yield from selected

    def describe_location(self, name: str) -> str:
        return f"{self.root}: {name}"

    def _read_spans(self, name: str, on_error: ErrorHandler) -> Iterator[Span]:
        with _handle_errors(on_error), self._open_archive(name) as file:
            yield from (Span(name, self._files[name], extent) for extent in ARCHIVES[self.format].iter_spans(file))

    @contextmanager
    def _open_archive(self, name: str) -> Iterator[BinaryIO]:
        path = self.root / name
        try:
            # An outage raises `OSError` and stops the reader, since the dataset itself may be valid.
            with translate_storage_errors(path), translate_read_errors(path), open_binary(path) as file:
                yield file
        except (tarfile.TarError, pa.ArrowException, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise KumihanError(f"{path}: not a readable archive: {error}") from error


def open_dataset(name: StrPath) -> DatasetReader:
    root = resolve_storage_path(name)
    with translate_storage_errors(root):
        return _detect_format(root)


def _detect_format(root: StoragePath) -> DatasetReader:
    if root.is_dir() and not (root / METADATA).exists():
        matches = [match for path in root.iterdir() if (match := _ARCHIVE_NAME.fullmatch(path.name))]
        for format, archive in ARCHIVES.items():
            if files := {match[0]: match[1] for match in matches if match[2] == archive.suffix}:
                return ArchiveReader(root, format, dict(sorted(files.items())))
        if any((root / split / METADATA).exists() for split in SPLITS):
            raise KumihanError(f"{root}: each split is a separate dataset; name one of their directories")
    if not isinstance(root, Path):
        raise KumihanError(f"{root}: there are no Parquet or WebDataset files of Kumihan's here")
    return Dataset(root)


@contextmanager
def _handle_errors(on_error: ErrorHandler) -> Iterator[None]:
    try:
        yield
    except KumihanError as error:
        on_error(error)


def sample_evenly[T](items: Sequence[T], count: int) -> list[T]:
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def open_image(data: bytes, location: object) -> Image.Image:
    """Read the header only."""
    with _translate_image_errors(location), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        image = Image.open(io.BytesIO(data))  # the largest pages are past Pillow's warning, but not its limit
    if image.format not in ("PNG", "JPEG", "WEBP"):
        raise KumihanError(f"{location}: a page must be PNG, JPEG or WebP, not {image.format}")
    return image


def decode_image(
    data: bytes, location: object, mode: str | None = None, *, min_size: tuple[int, int] | None = None
) -> Image.Image:
    """A JPEG decodes faster with a grey `mode`, or when it may be reduced to `min_size`."""
    image = open_image(data, location)
    with _translate_image_errors(location):
        image.draft(mode, min_size)
        image.load()
    return image if mode in (None, image.mode) else image.convert(mode)


@contextmanager
def _translate_image_errors(location: object) -> Iterator[None]:
    try:
        yield
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise KumihanError(f"{location}: not a readable image") from error


@contextmanager
def translate_read_errors(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KumihanError(f"{path}: {error.strerror or error}") from error
