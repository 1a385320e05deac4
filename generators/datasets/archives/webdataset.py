"""WebDataset: a plain tar, in which a page is its image, its transcription as `.txt` and its label as `.json`.

`datasets` infers one schema from the first five samples, and fails on a sample that does not fit it. So all images
have one suffix, and `.json` holds the label as a JSON string, since labels differ in keys and types.
"""

import re
import tarfile
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile
from typing import BinaryIO

import msgspec

from ....engine.labels import Direction
from ..sample import PAGES_PER_SPAN, Row, Sample, get_file_stem

MIXED_SUFFIX = ".jpg"  # for a dataset with several image formats; decoders detect the format from the bytes

_END = bytes(2 * tarfile.BLOCKSIZE)
_SIGNATURES = {".png": rb"\x89PNG", ".jpg": rb"\xff\xd8\xff", ".webp": rb"(?s)RIFF.{4}WEBP"}


def write_samples(samples: Iterable[Sample], file: BinaryIO, image_suffix: str = MIXED_SUFFIX) -> None:
    """`TarFile` would keep every header, and after an error would end a truncated archive as if it were complete."""
    for row, image, label in samples:
        members = {image_suffix: image, ".txt": row.text.encode(), ".json": msgspec.json.encode(label.decode())}
        for suffix, data in members.items():
            header = tarfile.TarInfo(get_file_stem(row) + suffix)  # no owner and no time
            header.size = len(data)
            file.writelines([header.tobuf(), data, bytes(-len(data) % tarfile.BLOCKSIZE)])
    file.write(_END)


def iter_spans(file: BinaryIO) -> Iterator[range]:
    """Yield ranges of byte offsets."""
    with tarfile.open(fileobj=file, mode="r:") as tar:
        start = 0
        for index, (_, members) in enumerate(groupby(tar, _get_key)):
            if index and not index % PAGES_PER_SPAN:
                yield range(start, start := next(members).offset)
        if end := tar.offset:
            yield range(start, end)
    file.seek(end)
    if file.read(len(_END)) != _END:  # `tarfile` takes a missing or damaged header for the end
        raise tarfile.ReadError("it is cut short or damaged")


def read_samples(file: BinaryIO, span: range) -> Iterator[Sample]:
    file.seek(span.start)
    with tarfile.open(fileobj=file, mode="r:") as tar:
        for key, members in groupby(takewhile(lambda member: member.offset < span.stop, tar), _get_key):
            yield _decode_sample(key, {member.name: _read_member(file, member) for member in members})


def _get_key(member: tarfile.TarInfo) -> str:
    return member.name.partition(".")[0]


def _read_member(file: BinaryIO, member: tarfile.TarInfo) -> bytes:
    file.seek(member.offset_data)
    return file.read(member.size)


class _Style(msgspec.Struct):
    direction: Direction = "horizontal"
    columns: int = 1


class _Noise(msgspec.Struct):
    profile: str = "none"


class _Meta(msgspec.Struct):
    source_ids: list[str] = []
    style: _Style = msgspec.field(default_factory=_Style)
    noise: _Noise = msgspec.field(default_factory=_Noise)


class _RowFields(msgspec.Struct):
    """The part of a label that its row repeats."""

    id: str
    meta: _Meta


def _decode_sample(key: str, files: dict[str, bytes]) -> Sample:
    text, label = files.pop(f"{key}.txt", None), files.pop(f"{key}.json", None)
    if text is None or label is None or len(files) != 1:
        raise tarfile.ReadError(f"{key} is not one image, one .txt and one .json")
    if label.startswith(b'"'):  # Kumihan 0.2 and earlier stored the object itself
        label = msgspec.json.decode(label, type=str).encode()
    (name, image), fields = files.popitem(), msgspec.json.decode(label, type=_RowFields)
    name = next((key + suffix for suffix, signature in _SIGNATURES.items() if re.match(signature, image)), name)
    meta, is_vertical = fields.meta, fields.meta.style.direction == "vertical"
    row = Row(
        name, f"{key}.json", fields.id, meta.source_ids, text.decode(),
        is_vertical, meta.style.columns, meta.noise.profile,
    )  # fmt: skip
    return Sample(row, image, label)
