"""Write prepared documents as JSON Lines, to an output file or to the cache."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from ...cache import evict_stale_entries
from ...file_io import hash_file, write_atomically
from ..sources.markup import split_plain_text
from ..sources.record import PREPARED_COLUMN, PREPARED_FORMAT, PreparedMetadata, Record, join_passages
from .pipeline import PreparationPipeline, PreparationResult
from .response_cache import get_cache_path


def write_prepared_file(path: Path, pipeline: PreparationPipeline) -> PreparationResult:
    """Image paths are relative, so the file and its `.figures` directory can be moved together."""
    directory = path.with_suffix(".figures")

    def copy_picture(picture: Path) -> str:
        sha256 = hash_file(picture)
        target = directory / sha256[:2] / f"{sha256[2:24]}{picture.suffix.lower()}"
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with picture.open("rb") as original, write_atomically(target) as file:
                shutil.copyfileobj(original, file)
        return target.relative_to(path.parent).as_posix()

    path.parent.mkdir(parents=True, exist_ok=True)
    _write_rows(pipeline, path, copy_picture)
    return pipeline.build_result(path)


def write_to_cache(pipeline: PreparationPipeline) -> PreparationResult:
    """The directory is named by the content hash, so that a resumed run sees the same input path."""
    root = get_cache_path("")

    def format_path(picture: Path) -> str:
        picture = picture.absolute()
        return f"../../{picture.relative_to(root).as_posix()}" if picture.is_relative_to(root) else str(picture)

    directory = root / "prepared"
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=directory) as scratch:
        temporary_path = Path(scratch, "prepared.jsonl")
        _write_rows(pipeline, temporary_path, format_path)
        path = directory / hash_file(temporary_path)[:24] / temporary_path.name
        path.parent.mkdir(exist_ok=True)
        temporary_path.replace(path)
    evict_stale_entries(directory)
    return pipeline.build_result(path)


def _write_rows(pipeline: PreparationPipeline, path: Path, store_picture: Callable[[Path], str]) -> None:
    with write_atomically(path) as file, closing(pipeline.iter_records()) as records:
        file.writelines(_encode_row(record, store_picture) for record in records)


def _encode_row(record: Record, store_picture: Callable[[Path], str]) -> bytes:
    text = join_passages(record.passages)
    passages = None if split_plain_text(text, join_lines=False) == record.passages else record.passages
    figures = record.figures and [
        {"path": store_picture(Path(figure.path)), "caption": figure.caption, "after_paragraph": figure.after_paragraph}
        | {"source": Path(figure.path).name}
        | msgspec.to_builtins(figure.credits)
        for figure in record.figures
    ]
    row = {
        "id": record.id, "title": record.title, "author": record.author, "text": text,
        "is_vertical": record.is_vertical, "num_columns": record.num_columns, "figures": figures,
        PREPARED_COLUMN: PreparedMetadata(PREPARED_FORMAT, record.title_source, record.text_source, passages),
    }  # fmt: skip
    return msgspec.json.encode({name: value for name, value in row.items() if value is not None}) + b"\n"
