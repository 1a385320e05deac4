"""Parquet with a Hugging Face image column. `id`, `text`, `is_vertical` and `num_columns` are JSSODa's names."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ..sample import Row, Sample, get_file_stem, get_image_name

# A row group is what a writer holds in memory, and what a reader fetches to read one page.
_GROUP_PAGES, _GROUP_BYTES = 100, 16 << 20

_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "image": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
        "text": pa.string(),
        "is_vertical": pa.bool_(),
        "num_columns": pa.int64(),
        "noise_type": pa.string(),
        "source_ids": pa.list_(pa.string()),
        "label": pa.string(),  # JSON: its `meta` has other keys for each layout, which a column could not hold
    },
    # `datasets` infers the features that this leaves out.
    metadata={"huggingface": '{"info": {"features": {"image": {"_type": "Image"}}}}'},
)


def write_samples(samples: Iterable[Sample], file: BinaryIO) -> None:
    compression: Any = {"text": "zstd", "label": "zstd"}  # images are compressed already
    filter_columns: Any = ["id", "is_vertical", "num_columns", "noise_type"]
    with pq.ParquetWriter(
        file,
        _SCHEMA,
        compression=compression,
        use_dictionary=False,
        write_statistics=filter_columns,
        write_page_checksum=True,
    ) as writer:
        for group in _iter_row_groups(samples):
            writer.write_table(pa.Table.from_pylist(list(map(_make_record, group)), _SCHEMA))


def _iter_row_groups(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    group, size = [], 0
    for sample in samples:
        group.append(sample)
        size += len(sample.image) + len(sample.label)
        if len(group) == _GROUP_PAGES or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _make_record(sample: Sample) -> dict[str, Any]:
    image = {"bytes": sample.image, "path": get_image_name(sample.row)}
    return msgspec.structs.asdict(sample.row) | {"image": image, "label": sample.label}


def iter_spans(file: BinaryIO) -> Iterator[range]:
    return (range(group, group + 1) for group in range(pq.ParquetFile(file).num_row_groups))


def read_samples(file: BinaryIO, span: range) -> Iterator[Sample]:
    table = pq.ParquetFile(file, page_checksum_verification=True).read_row_groups(list(span), use_threads=False)
    for record in table.to_pylist():
        stored = msgspec.convert(record, _StoredColumns)
        row = msgspec.convert(record | {"file_name": stored.image.path, "labels": ""}, Row)
        row = msgspec.structs.replace(row, labels=f"{get_file_stem(row)}.json")
        yield Sample(row, stored.image.data, stored.label.encode())


class _Image(msgspec.Struct):
    data: bytes = msgspec.field(name="bytes")  # a field named `bytes` would shadow its own annotation
    path: str


class _StoredColumns(msgspec.Struct):
    image: _Image
    label: str
