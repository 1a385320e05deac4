"""Chat formats for vision-language training: the prompt and the page image, answered by the transcription."""

import re
from collections.abc import Iterator

import msgspec

from ..storage import write_file
from .exporter import ExportPage, Target, UnsupportedPageError, to_json, write_lines

# Trainers match these to the attached files, or parse them as special tokens. They cannot be escaped.
PLACEHOLDER = re.compile(r"<(?:image|video|audio|bbox|ref-object|\|\w+\|)>")

_LLAMA_FACTORY = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
}


def _get_answer(page: ExportPage) -> str:
    if match := PLACEHOLDER.search(page.label.text):
        raise UnsupportedPageError(f"have {match[0]} in their text, which trainers would take for a placeholder")
    return page.label.text


def convert_to_chat(page: ExportPage, target: Target) -> bytes:
    messages = [
        {"role": "user", "content": f"<image>{target.options.prompt}"},
        {"role": "assistant", "content": _get_answer(page)},
    ]
    return to_json({"messages": messages, "images": [page.copy_image(target.root)]})


def convert_to_qwen(page: ExportPage, target: Target) -> bytes:
    turns = [
        {"from": "human", "value": f"<image>\n{target.options.prompt}"},
        {"from": "gpt", "value": _get_answer(page)},
    ]
    return to_json({"image": page.copy_image(target.root), "conversations": turns})


def write_rows(rows: Iterator[bytes], target: Target) -> None:
    write_lines(target.root / f"{target.split}.jsonl", rows)


def write_rows_and_info(rows: Iterator[bytes], target: Target) -> None:
    write_rows(rows, target)
    files = sorted(target.root.glob("*.jsonl"))
    entries = {f"kumihan_{file.stem}": {"file_name": file.name} | _LLAMA_FACTORY for file in files}
    write_file(target.root / "dataset_info.json", msgspec.json.format(to_json(entries)))
