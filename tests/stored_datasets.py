"""The format-1 datasets, and helpers that write and edit small datasets of real pages."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import msgspec

from kumihan.engine.encoding import encode_image
from kumihan.generators.datasets.reading import Row

FORMAT_1 = Path(__file__).with_name("format-1")
DOCUMENTS, INVOICES = FORMAT_1 / "documents", FORMAT_1 / "invoices"


def read_json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_rows(directory):
    return read_json_lines(directory / "metadata.jsonl")


def read_labels(directory):
    return [json.loads((directory / row["labels"]).read_bytes()) for row in read_rows(directory)]


def get_lines(label):
    return [line for block in label["blocks"] for line in block["lines"]]


def copy_dataset(source, tmp_path):
    return Path(shutil.copytree(source, tmp_path / source.name))


@contextmanager
def edit_label(directory, page):
    path = directory / read_rows(directory)[page]["labels"]
    label = json.loads(path.read_bytes())
    yield label
    path.write_text(json.dumps(label), "utf-8")


@contextmanager
def edit_rows(directory):
    edited = read_rows(directory)
    yield edited
    (directory / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in edited), "utf-8")


def write_pages(directory, pages):
    """`pages` maps ids to rendered pages. Each is its own source."""
    listed = []
    for name in "images", "labels":
        (directory / name).mkdir(parents=True)
    for index, (name, page) in enumerate(pages.items()):
        style, noise = page.meta["style"], page.meta.get("noise", {"profile": "none"})["profile"]
        vertical = style["direction"] == "vertical"
        row = Row(
            f"images/{index}.png", f"labels/{index}.json", name, [name], page.text, vertical, style["columns"], noise
        )
        label = json.loads(page.label_json()) | {"id": name}
        label["meta"]["source_ids"] = [name]
        (directory / row.labels).write_text(json.dumps(label), "utf-8")
        (directory / row.file_name).write_bytes(encode_image(page.raster, "png"))
        listed.append(row)
    (directory / "metadata.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(listed))
    return directory
