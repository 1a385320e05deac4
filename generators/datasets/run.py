"""Runs a generator: schedules its units on workers, and stores the results."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial

from ..noise.library_loader import limit_opencv_threads
from ..progress import ProgressBar
from ..recipe import Recipe
from ..skips import SkipLog
from .batches import Batch, BatchRequest, UnitGenerator, generate_batch
from .cluster import connect_cluster, generate_on_cluster
from .manifest import make_manifest
from .output import Store, open_output
from .scheduler import Scheduler
from .skip_list import SkipList
from .storage import translate_storage_errors
from .workers import count_cores, map_queues

MAX_CONSECUTIVE_FAILURES = 100  # so many failures in a row are not caused by one input

_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"


@dataclass
class Summary:
    """Statistics of a run."""

    pages: int = 0
    characters: int = 0
    kept_units: int = 0  # already complete when the run was resumed
    missing: Counter[str] = field(default_factory=Counter)  # characters that no font had, set as 〓
    rejected: Counter[str] = field(default_factory=Counter)  # units that were not written, by reason
    skipped_rows: int = 0  # rows of the input with no text
    skips: SkipLog = field(default_factory=SkipLog)  # bad rows, other files, damaged pictures and failed units
    reduced_column_count: int = 0  # units set in fewer columns than their row asked for
    dropped_notes: Counter[str] = field(default_factory=Counter)  # markup that could not be set, by kind
    notes: list[str] = field(default_factory=list)  # on what the models did
    seconds: float = 0

    def add_batch(self, batch: Batch) -> None:
        self.pages += sum(map(len, batch.samples.values()))
        self.characters += batch.character_count
        self.missing += batch.missing
        self.rejected += batch.rejected
        self.reduced_column_count += batch.report.reduced_column_count


class _FailureMonitor:
    """Stops a run whose failures come from its recipe and not from one input."""

    def __init__(self, skip_list: SkipList) -> None:
        self._skip_list, self._consecutive_count = skip_list, 0
        self.last_error: Exception | None = None

    def check_batch(self, batch: Batch) -> None:
        for unit in batch.samples:
            if unit not in batch.failures:
                self._consecutive_count = 0
            elif not self._skip_list.has_failed_before(unit):  # a resumed run retries those consecutively
                self._consecutive_count += 1
                self.last_error = batch.failures[unit].error
                if self._consecutive_count >= MAX_CONSECUTIVE_FAILURES:
                    raise self.last_error


def write_dataset(generator: UnitGenerator, recipe: Recipe, start_time: float, *, progress: bool = False) -> Summary:
    """Only the seed and the execution and storage settings of `recipe` are read."""
    summary = Summary(skips=generator.input_skips.copy())
    manifest = make_manifest(generator.get_provenance(), recipe, generator.unit_count)
    with (
        limit_opencv_threads(),
        translate_storage_errors(recipe.output),
        connect_cluster(recipe.ray) if recipe.ray else nullcontext(count_cores()) as core_count,
        open_output(recipe, manifest, generator.input_skips) as output,
        closing(_generate_batches(generator, output.store, recipe, output.remaining_count, core_count)) as batches,
        ProgressBar(total=output.remaining_count, visible=progress, bar_format=_BAR_FORMAT) as bar,
    ):
        summary.kept_units = output.unit_count - output.remaining_count
        monitor = _FailureMonitor(output.skip_list)
        for batch in batches:
            monitor.check_batch(batch)
            # Skips are written first, so that those of a stored unit are always listed.
            skips = [*batch.report.damaged_pictures, *(failure.skip for failure in batch.failures.values())]
            for skip in output.skip_list.add_skips(skips, finished_units=batch.samples.keys() - batch.failures):
                summary.skips.add_skip(skip)
            output.store.add_units(batch.samples)
            summary.add_batch(batch)
            summary.seconds = time.perf_counter() - start_time
            bar.set_postfix_str(format_rates(summary), refresh=False)
            bar.update(len(batch.samples))
        if monitor.last_error and not (summary.pages or summary.kept_units):
            raise monitor.last_error
    summary.seconds = time.perf_counter() - start_time
    return summary


def format_rates(summary: Summary) -> str:
    return f"{summary.pages / summary.seconds:,.1f} pages/s, {summary.characters / summary.seconds:,.0f} characters/s"


def _generate_batches(
    generator: UnitGenerator, store: Store, recipe: Recipe, remaining_count: int, core_count: int
) -> Generator[Batch]:
    worker_count = max(min(recipe.workers or core_count, remaining_count), 1)
    scheduler = Scheduler(store.iter_windows(), generator.get_cache_key, remaining_count, worker_count)
    directory = None if recipe.ray else store.directory

    def iter_requests() -> Iterator[BatchRequest]:
        return (BatchRequest(units, recipe.image_format, directory) for units in scheduler.iter_batches())

    if recipe.ray:
        return generate_on_cluster(generator, iter_requests(), recipe.workers)
    return map_queues(partial(generate_batch, generator), [iter_requests() for _ in range(worker_count)])
