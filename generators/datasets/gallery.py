"""Writes a self-contained HTML file that shows pages of a dataset with their labels overlaid."""

import base64
import html
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from ...engine.labels import Label
from ...errors import KumihanError
from ...file_io import StrPath
from .checks.statistics import DatasetStatistics
from .reading import DatasetReader, decode_image, ignore_error, open_dataset, open_image
from .sample import Sample

MAX_PAGES = 48
THUMBNAIL_SIZE = (520, 520)  # twice the size shown, for high-density screens
_MAX_PLOTTED_PAGES = 500  # for a preview's plots; `verify` counts them all
_RAREST_COUNT = 120


class GalleryPage(msgspec.Struct):
    """A page as `gallery.js` reads it. The pictures are data URLs."""

    caption: str
    thumbnail: str
    image: str
    label: Label
    issues: list[str]


def preview(dataset: StrPath, output: StrPath | None = None, *, limit: int = MAX_PAGES) -> Path:
    """Write a self-contained HTML gallery of up to `limit` evenly spaced pages of `dataset`, and return its path."""
    if limit < 1:
        raise KumihanError(f"the number of pages must be at least 1, not {limit}")
    reader, statistics = open_dataset(dataset), DatasetStatistics()
    if not output and not isinstance(reader.root, Path):
        raise KumihanError(f"{reader.root}: name a local file for the gallery, with -o")
    pages = [_make_gallery_page(reader, sample, []) for sample in reader.sample_pages(limit)]
    if not pages:
        raise KumihanError(f"{reader.root}: the dataset has no pages")
    for sample in reader.sample_pages(_MAX_PLOTTED_PAGES, ignore_error):
        with suppress(KumihanError):
            statistics.add(sample.row, reader.decode_label(sample))
    scope = "spread over the dataset" if statistics.pages == _MAX_PLOTTED_PAGES else ""
    output = check_gallery_path(output or Path(str(reader.root), "preview.html"))
    return _write_html(reader, output, pages, _make_plot_data(statistics) | {"scope": scope})


def write_validation_gallery(
    reader: DatasetReader,
    output: Path,
    statistics: DatasetStatistics,
    invalid_samples: Iterator[Sample],
    issues: list[tuple[str | None, str]],
    issue_count: int,
) -> Path:
    """Show `invalid_samples`, or a sample if none can be shown. Each of `issues` is a page id and a message."""

    def load_pages(samples: Iterator[Sample]) -> list[GalleryPage]:
        pages = []
        for sample in islice(samples, MAX_PAGES):
            with suppress(KumihanError):
                messages = [message for page_id, message in issues if page_id == sample.row.id]
                pages.append(_make_gallery_page(reader, sample, messages))
        return pages

    report = {"issues": [message for _, message in issues], "issueCount": issue_count}
    pages = load_pages(invalid_samples) or load_pages(reader.sample_pages(MAX_PAGES, ignore_error))
    return _write_html(reader, output, pages, _make_plot_data(statistics) | report)


def _make_plot_data(statistics: DatasetStatistics) -> dict[str, Any]:
    """Characters are grouped by how often they occur, in powers of ten."""
    decades = Counter(len(str(count)) if count > 1 else 0 for count in statistics.characters.values())
    ranges = (f"{10**power:,}–{10 ** (power + 1) - 1:,}" for power in range(1, max(decades, default=0)))
    names = ["once", "2–9", *ranges]
    return {
        "pages": statistics.pages,
        "characters": statistics.characters.total(),
        "tallies": statistics.list_distributions(),
        "blocks": statistics.blocks.most_common(),
        "coverage": statistics.compute_coverage(),
        "frequencies": [(name, decades[decade]) for decade, name in enumerate(names)],
        "rarest": statistics.find_rarest(_RAREST_COUNT),
    }


def check_gallery_path(name: StrPath) -> Path:
    """Require an HTML suffix, so that a gallery cannot overwrite a page or the metadata."""
    if Path(name).suffix.lower() not in (".html", ".htm"):
        raise KumihanError(f"{name}: cannot write the gallery: its name must end in .html")
    return Path(name)


def _write_html(reader: DatasetReader, output: Path, pages: list[GalleryPage], statistics: dict[str, Any]) -> Path:
    parts = {
        "title": html.escape(reader.root.resolve().name),
        "style": _read_asset("gallery.css"),
        "script": _read_asset("gallery.js") + _read_asset("plots.js"),
    }
    # The data stays in bytes: as a string with one kanji in it, it would be twice the size.
    halves = _read_asset("gallery.html").split("$data")
    before, after = (Template(half).substitute(parts).encode(errors="replace") for half in halves)
    # Only "<" can end a script element, or open a comment in one.
    data = msgspec.json.encode({"pages": pages, "statistics": statistics}).replace(b"<", rb"\u003c")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("wb") as file:
            file.writelines((before, data, after))
    except OSError as error:
        raise KumihanError(f"{output}: cannot write the gallery: {error.strerror}") from error
    return output


def _make_gallery_page(reader: DatasetReader, sample: Sample, issues: list[str]) -> GalleryPage:
    row = sample.row
    location = reader.describe_location(row.file_name)
    direction = "vertical" if row.is_vertical else "horizontal"
    columns = "1 column" if row.num_columns == 1 else f"{row.num_columns} columns"
    noise = "clean" if row.noise_type == "none" else row.noise_type
    thumbnail, buffer = decode_image(sample.image, location, "RGB", min_size=THUMBNAIL_SIZE), io.BytesIO()
    thumbnail.thumbnail(THUMBNAIL_SIZE)
    thumbnail.save(buffer, "JPEG", quality=75)
    image = _make_data_url(str(open_image(sample.image, location).format), sample.image)  # not re-encoded
    caption = f"{direction} · {columns} · {noise}"
    return GalleryPage(caption, _make_data_url("JPEG", buffer.getvalue()), image, reader.decode_label(sample), issues)


def _make_data_url(image_format: str, data: bytes) -> str:
    return f"data:image/{image_format.lower()};base64,{base64.b64encode(data).decode()}"


def _read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
