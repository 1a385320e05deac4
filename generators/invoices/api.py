"""`kumihan.invoice`, which generates a dataset of fictional variants from real invoices."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ...errors import KumihanError
from ...file_io import StrPath, is_hidden
from ...fonts.catalogue import load_fonts
from ...text_files import read_text
from ..datasets.output import check_output, get_shard_units
from ..datasets.run import Summary, write_dataset
from ..datasets.workers import count_cores, map_in_workers
from ..noise.library_loader import limit_opencv_threads
from ..progress import ProgressBar
from ..recipe import Recipe
from ..recipes.loader import make_recipe
from .analysis import Analysis, Failure, Source, analyse_source
from .files import SUFFIXES
from .values.user_values import read_user_values
from .variant_generator import USER_RECORD_KEY, VariantGenerator
from .writer import ValueWriter

Paths = StrPath | Sequence[StrPath]
DEFAULT_VARIANTS = 10
MAX_UNITS = 10**8  # a unit id has eight digits


@dataclass
class InvoiceSummary(Summary):
    """The result of `invoice`. Dictionaries are keyed by source number, which is 1-based and in input order."""

    sources: int = 0  # sources that were analysed
    variants: int = 0  # variants that were written
    failed: dict[int, str] = field(default_factory=dict)  # error messages
    residue: dict[int, tuple[str, ...]] = field(default_factory=dict)  # regions that erasure did not clear
    not_found: dict[int, list[str]] = field(default_factory=dict)  # paths of user record values that became null


def invoice(
    sources: Paths,
    output: StrPath | None = None,
    *,
    variants: int = DEFAULT_VARIANTS,
    record: Paths | None = None,
    values: StrPath | None = None,
    save_templates: StrPath | None = None,
    send_originals: bool = False,
    writer: ValueWriter | None = None,
    recipe: Recipe | StrPath | None = None,
    progress: bool = False,
    **fields: Any,
) -> InvoiceSummary:
    """Write `variants` fictional copies of each source as a dataset in the directory `output`.

    A source is a PDF, an image, a template or a directory of them. An unreadable source is listed in the summary's
    `failed`; the call raises only if all sources fail. `record` is a JSON file for each source, and `values` a file of
    custom names and addresses. `fields` are recipe fields, such as `seed`, `noise` and `text_model`. A model at a URL
    receives only the patterns of the original values, unless `send_originals` is true.
    """
    settings = make_recipe(recipe, output=output, **fields | {"noise": _resolve_noise(recipe, fields)})
    has_output = settings.output is not None or save_templates is None
    if has_output:
        check_output(settings)  # reject a directory in use before the expensive steps
    started = time.perf_counter()
    batch = _collect_sources(sources, record, save_templates, settings.output)
    if not isinstance(variants, int) or not 0 < variants * len(batch) <= MAX_UNITS:
        raise KumihanError(f"variants: expected an integer from 1 to {MAX_UNITS // len(batch):,}")
    user_values, fonts = read_user_values(values) if values else None, load_fonts(settings.fonts)
    if settings.text_model and not writer:
        from .model_writer import ModelValueWriter

        writer = ModelValueWriter(settings, send_originals)
    if save_templates:
        Path(save_templates).mkdir(parents=True, exist_ok=True)
    worker_count = min(settings.workers or count_cores(), len(batch))
    with limit_opencv_threads():
        tasks = map_in_workers(partial(analyse_source, fonts if has_output else None), iter(batch), worker_count)
        results = [result for result in ProgressBar(tasks, "Reading", len(batch), visible=progress) if result]
    results.sort(key=lambda result: result.number)
    failed = dict(result for result in results if isinstance(result, Failure))
    if len(failed) == len(batch):
        raise KumihanError("; ".join(f"source {number}: {cause}" for number, cause in failed.items()))
    summary = InvoiceSummary(sources=len(batch) - len(failed), failed=failed)
    if not has_output:
        return summary

    analyses = [result for result in results if isinstance(result, Analysis) and settings.is_in_split(result.digest)]
    if not analyses:
        raise KumihanError(f"none of the sources belongs to the split `{settings.split}`")
    generator = VariantGenerator(settings, analyses, variants, fonts, user_values)
    units = get_shard_units(settings, generator.unit_count)
    if writer:
        generator.request_values(writer, units)
    notes = writer.finish() if writer else []
    vars(summary).update(vars(write_dataset(generator, settings, time.perf_counter(), progress=progress)))
    summary.seconds = time.perf_counter() - started
    summary.rejected.update(skip.cause for skip in summary.skips)
    summary.variants = len(units) - summary.kept_units - summary.rejected.total()
    summary.residue = {analysis.number: analysis.residue for analysis in analyses if analysis.residue}
    summary.not_found = {analysis.number: paths for analysis in analyses if (paths := analysis.contents.not_found)}
    summary.notes += notes
    if record and settings.format == "imagefolder" and summary.pages:
        _write_records(Path(str(settings.output)), units)
    return summary


def _resolve_noise(recipe: Recipe | StrPath | None, fields: dict[str, Any]) -> str | None:
    """Default to "none", unlike `generate`, unless `fields` or `recipe` sets `noise`."""
    if fields.get("noise") or isinstance(recipe, Recipe):
        return fields.get("noise")
    return None if recipe and re.search(r"(?m)^\s*noise\s*=", read_text(recipe)) else "none"


def _write_records(directory: Path, units: range) -> None:
    """Copy the user record of each of `units` from its labels to a JSON file under `records/`."""
    for label in sorted(directory.glob("labels/*/*-000.json")):
        if int(unit := label.stem.partition("-")[0]) in units:
            path = directory / "records" / label.parent.name / f"{unit}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            record = msgspec.json.decode(label.read_bytes())["meta"].get(USER_RECORD_KEY)
            path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def _to_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _collect_sources(
    sources: Paths, record: Paths | None, templates: StrPath | None, output: str | None
) -> list[Source]:
    """Expand `sources` into numbered files, each with its user record and template path."""
    paths = [file for path in _to_paths(sources) for file in (_list_files(path) if path.is_dir() else [path])]
    if not paths:
        raise KumihanError(f"no sources: expected files or directories of {', '.join(SUFFIXES)}")
    records = _to_paths(record) if record else [None] * len(paths)
    if len(records) != len(paths):
        raise KumihanError(f"expected one record for each source, in order; got {len(records)} for {len(paths)}")
    saved: list[Path | None] = [None] * len(paths)
    if templates:
        directory = Path(templates)
        if output and directory.resolve().is_relative_to(Path(output).resolve()):
            raise KumihanError("templates hold the original text, so they cannot be saved in the output directory")
        if directory.exists() and (not directory.is_dir() or any(directory.glob("source-*"))):
            raise KumihanError(f"{directory}: already in use; name another directory for the templates")
        saved = [directory / f"source-{number:0{len(str(len(paths)))}}.json" for number in range(1, len(paths) + 1)]
    return [Source(number, *rest) for number, rest in enumerate(zip(paths, records, saved, strict=True), 1)]


def _list_files(directory: Path) -> list[Path]:
    """Return the templates in `directory`, whose images are only overlays, or else its invoice files."""
    if templates := sorted(directory.glob("source-*.json")):
        return templates
    paths = (path for path in directory.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(path for path in paths if not is_hidden(path.relative_to(directory).as_posix()))
