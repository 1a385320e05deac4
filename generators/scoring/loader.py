"""Loads the ground truth (a dataset or a table) and the predictions (a table)."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...errors import KumihanError
from ...file_io import StrPath
from ...name_matching import normalise_name
from ...text_files import RowError
from ..datasets.reading import open_dataset
from ..datasets.sample import decode_json
from ..datasets.storage import resolve_storage_path
from ..sources.inputs import InputFile, open_input_file
from ..sources.readers import READERS, read_json
from ..sources.rows import MissingColumnError
from ..sources.source import Source

ScoreInput = StrPath | Mapping[str, Any]


class GroundTruth(NamedTuple):
    text: str
    attributes: dict[str, str]  # direction, columns, layout and noise, where they are known
    record: Any = None


class _Label(msgspec.Struct):
    """The label fields that scoring needs."""

    meta: dict[str, Any]
    record: Any = None


def read_truths(source: ScoreInput) -> dict[str, GroundTruth]:
    if isinstance(source, Mapping):
        return {str(name): GroundTruth(text, {}) for name, text in source.items()}
    is_dataset = resolve_storage_path(source).is_dir()
    rows = _read_dataset_rows(source) if is_dataset else _read_table_rows(Path(source), "text")
    truths = {}
    for name, row in _index_by_id(rows, source):
        text, record = row.get("text"), row.get("record")
        if not isinstance(text, str) and not isinstance(record, dict):
            raise KumihanError(f"{source}: the `text` of {name!r} is not a string")
        truths[name] = GroundTruth(text or "", _get_attributes(row), record or None)
    if not truths:
        raise KumihanError(f"{source}: there is no truth to score against")
    return truths


def read_predictions(source: ScoreInput) -> dict[str, Any]:
    if isinstance(source, Mapping):
        return {str(name): prediction for name, prediction in source.items()}
    return {name: row["pred"] for name, row in _index_by_id(_read_table_rows(Path(source), "pred"), source)}


def _index_by_id(rows: Iterator[dict[str, Any]], source: object) -> Iterator[tuple[str, dict[str, Any]]]:
    seen = set()
    for row in rows:
        if (name := str(row["id"]).strip()) in seen:
            raise KumihanError(f"{source}: the id {name!r} occurs twice")
        seen.add(name)
        yield name, row


def _read_dataset_rows(directory: StrPath) -> Iterator[dict[str, Any]]:
    dataset = open_dataset(directory)
    for row, _, data in (sample for span in dataset.iter_spans() for sample in dataset.read_samples(span)):
        label = decode_json(data, _Label, dataset.describe_location(row.labels))
        columns = msgspec.to_builtins(row) | {"layout": label.meta.get("layout"), "record": label.record}
        yield {normalise_name(name): value for name, value in columns.items()}


def _read_table_rows(path: Path, column: str) -> Iterator[dict[str, Any]]:
    """A bad row is an error here: skipping it would change the score."""
    with open_input_file(InputFile(path, path.name)) as opened:
        source = Source(str(path), opened.contents, column, "")
        read = READERS[source.suffix] if source.suffix in (".csv", ".tsv") else read_json
        with source.locate_errors():
            try:
                yield from filter(None, (_parse_row(cells, column) for cells in read(source)))
            except MissingColumnError as error:
                raise RowError(f"{error.cause}; a row needs `id` and `{column}`") from error


def _parse_row(cells: Any, column: str) -> dict[str, Any] | None:
    if isinstance(cells, RowError):
        raise cells
    row = {normalise_name(name): value for name, value in cells.items()} if isinstance(cells, dict) else {}
    if cells == {} or (row and not any(value not in ("", None) for value in row.values())):
        return None
    if row.get("id") in ("", None) or not (column in row or (column == "text" and "record" in row)):
        raise RowError(f"a row needs `id` and `{column}`")
    return row


def _get_attributes(row: dict[str, Any]) -> dict[str, str]:
    vertical = {"true": "vertical", "false": "horizontal"}.get(str(row.get("isvertical")).lower())
    attributes = {
        "direction": row.get("direction", vertical),
        "columns": row.get("numcolumns"),
        "layout": row.get("layout"),
        "noise": row.get("noisetype"),
    }
    return {attribute: str(value) for attribute, value in attributes.items() if value not in (None, "")}
