"""Generates a batch of units, in any worker process or on any cluster node."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ...engine.enums import ImageFormat
from ...engine.rendered import RenderedPage
from ...errors import FatalError
from ..skips import Skip, SkipLog
from .directory_store import remove_samples, write_sample
from .manifest import Provenance
from .sample import Sample, encode_sample
from .workers import make_portable


class RejectedUnitError(Exception):
    """Raised instead of the first page of a unit that must not be written. The run continues."""


@dataclass
class UnitReport:
    """What a generator had to omit or change."""

    damaged_pictures: list[Skip] = field(default_factory=list)
    reduced_column_count: int = 0  # units set in fewer columns than their row asked for


class Failure(NamedTuple):
    skip: Skip
    error: Exception


class UnitGenerator(Protocol):
    """Generates the pages of a unit from its index. It can be pickled."""

    input_skips: SkipLog  # what was skipped while the input was read

    @property
    def unit_count(self) -> int: ...

    def get_cache_key(self, unit: int) -> Any:
        """Return a sortable key. Units with equal or close keys are faster to generate together."""

    def generate_pages(self, unit: int, report: UnitReport) -> Iterator[RenderedPage]: ...

    def describe_failure(self, unit: int, error: Exception) -> Skip: ...

    def get_provenance(self) -> Provenance: ...

    def list_files(self) -> Iterable[str | Path]:
        """Return the paths that `generate_pages` reads, exactly as the generator stores them, to send to Ray nodes."""
        ...


class BatchRequest(NamedTuple):
    units: list[int]
    image_format: ImageFormat | None
    directory: Path | None  # where the worker writes the files itself, instead of returning them


@dataclass
class Batch:
    samples: dict[int, list[Sample]] = field(default_factory=dict)  # for each unit; empty if it failed or was rejected
    character_count: int = 0
    missing: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)
    failures: dict[int, Failure] = field(default_factory=dict)  # by unit
    report: UnitReport = field(default_factory=UnitReport)


def generate_batch(generator: UnitGenerator, request: BatchRequest) -> Batch:
    """An error that one input can cause skips its unit. An error of the environment stops the run."""
    batch = Batch()
    for unit in request.units:
        try:
            _generate_unit(generator, unit, request, batch)
        except RejectedUnitError as reason:
            batch.rejected[str(reason)] += 1
        except FatalError, OSError, ImportError:
            raise
        except Exception as error:
            if request.directory:
                remove_samples(request.directory, batch.samples[unit])
            batch.samples[unit] = []
            batch.failures[unit] = Failure(generator.describe_failure(unit, error), make_portable(error))
    return batch


def _generate_unit(generator: UnitGenerator, unit: int, request: BatchRequest, batch: Batch) -> None:
    samples = batch.samples[unit] = []
    character_count, missing = 0, Counter()
    for page in generator.generate_pages(unit, batch.report):
        sample = encode_sample(unit, page, request.image_format)
        samples.append(write_sample(request.directory, sample) if request.directory else sample)
        character_count += len(page.chars)
        missing.update(page.meta["missing"])
    batch.character_count += character_count
    batch.missing += missing
