"""The README.md of a dataset. A card gets published, so it counts the inputs and never names them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from .manifest import Manifest
from .sample import ARCHIVE_SUFFIXES, METADATA

_COLUMNS = {
    "parquet": """\
| Column | Value |
|---|---|
| `id` | The page's id |
| `image` | The page |
| `text` | What a reader should transcribe |
| `is_vertical`, `num_columns` | The writing direction, and the number of columns |
| `noise_type` | How the page was degraded, or `none` |
| `source_ids` | The documents whose text is on the page |
| `label` | JSON: blocks in reading order, their lines and characters, and a quad for each |""",
    "webdataset": """\
| Field | Value |
|---|---|
| `png`, `jpg` or `webp` | The page. All pages have the same field; where formats are mixed, `jpg` also holds PNG. |
| `txt` | What a reader should transcribe |
| `json` | A JSON string: blocks in reading order, their lines and characters, and a quad for each |""",
}
# With these, `datasets` parses the label's string into a dict.
_WEBDATASET_FEATURES = {
    "png": "image", "jpg": "image", "webp": "image",
    "txt": "string", "json": "json", "__key__": "string", "__url__": "string",
}  # fmt: skip
_UNKNOWN = "The dataset that this was made from had no manifest, so {} not known."


def format_dataset_card(manifest: Manifest | None, format: str, splits: Sequence[str]) -> str:
    creator = f"Kumihan {_escape_markdown(manifest.version)}" if manifest else "Kumihan"
    sections = [
        "\n".join(_format_front_matter(format, splits)),
        f"# Synthetic document pages\n\nPages made by {creator} for training OCR, in the `{format}` format.",
        _COLUMNS.get(format),
        "## Fonts",
        "\n".join(_format_fonts(manifest)) if manifest else _UNKNOWN.format("the fonts' licences are"),
        "## Recipe",
        _format_recipe(manifest) if manifest else _UNKNOWN.format("its recipe is"),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _format_front_matter(format: str, splits: Sequence[str]) -> Iterator[str]:
    yield from ("---", "task_categories:", "- image-to-text", "tags:", "- ocr", "- synthetic", "- kumihan")
    if format in (*ARCHIVE_SUFFIXES, "imagefolder"):
        yield from ("configs:", "- config_name: default", "  data_files:")
        for split in splits:
            # By default, `datasets` counts a directory's label files and infers a JSON dataset.
            prefix = f"{split}/" * (len(splits) > 1)
            directory_paths = [f"{prefix}images/**", prefix + METADATA]
            paths = [f"{split}-*{ARCHIVE_SUFFIXES[format]}"] if format in ARCHIVE_SUFFIXES else directory_paths
            yield from (f"  - split: {split}", f"    path: {msgspec.json.encode(paths).decode()}")
    if format == "webdataset":
        yield from ("dataset_info:", "  features:")
        for name, dtype in _WEBDATASET_FEATURES.items():
            yield from (f"  - name: {name}", f"    dtype: {dtype}")
    yield "---"


def _format_fonts(manifest: Manifest) -> Iterator[str]:
    files = defaultdict(list)
    for font in manifest.fonts:
        files[font.family, font.licence].append(font.name)
    yield "The pages draw on these fonts. Each licence is as the font file states it.\n"
    yield from ("| Family | Licence | Files |", "|---|---|---|")
    for (family, licence), names in sorted(files.items()):
        yield f"| {_escape_markdown(family)} | {_escape_markdown(licence)} | {_escape_markdown(', '.join(names))} |"


def _format_recipe(manifest: Manifest) -> str:
    settings = {name: value for name, value in manifest.recipe.items() if value is not None}
    # One line per setting. Each starts with a quotation mark, so no value can close the fence.
    lines = ",\n ".join(msgspec.json.encode({name: value}).decode()[1:-1] for name, value in settings.items())
    count = len(manifest.inputs)
    return (
        f"The seed was {manifest.seed}, and the run read {count:,} input{'s' * (count != 1)}. "
        "What the pages took from their input stays under its owners' terms.\n\n"
        f"```json\n{{{lines}}}\n```"
    )


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
