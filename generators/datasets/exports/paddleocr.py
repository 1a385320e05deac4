"""PaddleOCR: a label file in which each line is a path, a tab and a label."""

import re
from collections.abc import Iterator
from itertools import chain

from ..storage import write_file
from .exporter import ExportPage, Target, to_json, write_lines
from .shapes import round_quad, to_points

_SEPARATOR = re.compile(r"[\t\n\r]")  # a label cannot escape these, and each is drawn as a space


def convert_detection(page: ExportPage, target: Target) -> list[bytes]:
    lines = [{"transcription": line.text, "points": to_points(round_quad(line.quad))} for _, line in page.list_lines()]
    return [page.copy_image(target.root).encode() + b"\t" + to_json(lines)]


def convert_recognition(page: ExportPage, target: Target) -> list[bytes]:
    rows = []
    for crop in page.crop_lines():
        name = f"crops/{page.subdirectory}/{crop.name}"
        write_file(target.root / name, crop.image)
        rows.append(f"{name}\t{_SEPARATOR.sub(' ', crop.text)}".encode())
    return rows


def write_labels(task: str, pages: Iterator[list[bytes]], target: Target) -> None:
    write_lines(target.root / f"{task}_gt_{target.split}.txt", chain.from_iterable(pages))


def write_labels_and_dictionary(pages: Iterator[list[bytes]], target: Target) -> None:
    """PaddleOCR silently drops each character that its dictionary lacks. One dictionary serves all the splits."""
    path = target.root / "dict.txt"
    characters = set(path.read_bytes().decode()) if path.exists() else set()

    def collect_characters(rows: list[bytes]) -> list[bytes]:
        characters.update(b"".join(row.partition(b"\t")[2] for row in rows).decode())
        return rows

    write_labels("rec", map(collect_characters, pages), target)
    write_lines(path, map(str.encode, sorted(characters - {"\n", " "})))  # `use_space_char` adds the space
