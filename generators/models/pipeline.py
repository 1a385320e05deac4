"""Run every input record and topic through `DocumentProcessor`, preserving order."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...errors import KumihanError
from ..progress import ProgressBar
from ..recipe import Recipe
from ..skips import Skip, SkipLog
from ..sources.corpus import Corpus, open_recipe_corpus
from ..sources.delimited import read_words
from ..sources.parts import split_record
from ..sources.record import Record
from ..sources.rows import hash_text
from .client import ModelClient
from .documents import BLOCKED_TOPIC, DocumentProcessor, ModelSet
from .languages import parse_language
from .loading import load_model
from .response_cache import derive_seed
from .statistics import ModelStatistics

DocumentJob = Callable[[], Record | None]

_MAX_TOPIC_LENGTH = 200
_MAX_INITIAL_FAILURES = 20  # failed articles before the first valid one
_QUEUE_DEPTH = 4  # documents queued per thread, so that one slow document leaves no thread idle


class PreparationResult(NamedTuple):
    path: Path
    documents: int
    tally: ModelStatistics
    notes: list[str]  # the lines of the summary
    skips: SkipLog  # invalid rows, unsupported files and corrupt images


class PreparationPipeline:
    """`custom` holds model objects by recipe field. `count` limits documents, and `pages` shortens long texts."""

    def __init__(
        self, recipe: Recipe, custom: dict[str, Any], count: int | None, *, pages: int | None = None, progress: bool
    ) -> None:
        self._recipe, self._max_documents, self._max_pages, self._progress = recipe, count, pages, progress
        self._notes: list[str] = []
        parse_language(recipe.language)
        fields = {role: f"{role}_model" for role in ModelSet._fields}
        references = {role: custom.get(field) or getattr(recipe, field) for role, field in fields.items()}
        if recipe.topics and not references["text"]:
            raise KumihanError("--topics needs a --text-model to write the articles")
        for role in ("image",) * bool(recipe.figures) + ("caption",) * (recipe.figures == "none"):
            if references.pop(role):
                self._notes.append(f"The {role} model was not used, because of --figures")
        self._topics = _read_topics(recipe.topics) if recipe.topics else []
        self._client = ModelClient(recipe.models)
        models = {role: load_model(role, name, recipe.models) for role, name in references.items() if name}
        self.models = ModelSet(**models)
        self.processor = DocumentProcessor(recipe, self.models, self._client)
        self.document_count = 0
        self.skips = SkipLog()  # of the input

    def iter_records(self) -> Generator[Record]:
        recipe, statistics = self._recipe, self._client.statistics
        with ExitStack() as stack:
            corpus = stack.enter_context(self._open_corpus()) if recipe.inputs or not self._topics else None
            available = len(corpus or ()) + len(self._topics)
            total = min(self._max_documents or available, available)
            bar = stack.enter_context(ProgressBar(total=total, desc="Preparing", visible=self._progress))
            threads = recipe.models.concurrency if any(model and model.remote for model in self.models) else 1
            results = self._run_in_order(self._iter_jobs(corpus, total), total, threads)
            for record in stack.enter_context(closing(results)):
                if record:
                    self.document_count += 1
                    bar.update()
                    yield record
                    continue
                failure_count = statistics.replaced["article"] - statistics.faults[BLOCKED_TOPIC]
                if not statistics.used["article"] and failure_count >= _MAX_INITIAL_FAILURES:
                    break
        statistics.check_refusals()
        if not self.document_count:
            summary = ". ".join(statistics.format_summary()) or "The selected split is empty"
            raise KumihanError(f"no document was prepared. {summary}")

    def build_result(self, path: Path) -> PreparationResult:
        statistics = self._client.statistics
        headline = f"Prepared {self.document_count:,} documents with {statistics.calls:,} model calls"
        for skip in sorted(self.processor.damaged_pictures, key=Skip.encode):
            self.skips.add_skip(skip)
        notes = [headline, *statistics.format_summary(), *self._notes]
        return PreparationResult(path, self.document_count, statistics, notes, self.skips)

    def _open_corpus(self) -> Corpus:
        corpus = open_recipe_corpus(self._recipe)
        self.skips = corpus.skips
        if corpus.skipped:
            self._notes.append(f"Skipped {corpus.skipped:,} rows that had no text")
        if dropped := corpus.dropped_notes.total():
            self._notes.append(f"Dropped {dropped:,} notes of the markup")
        return corpus

    def _iter_jobs(self, corpus: Corpus | None, total: int) -> Iterator[DocumentJob]:
        for record in corpus or ():
            if self._max_pages and self.processor.plans_figures and record.figures is None:
                record = self._select_excerpt(record, ceil(self._max_pages / total))
            yield partial(self.processor.complete_record, record)
        seen: Counter[str] = Counter()
        for topic in self._topics:
            yield partial(self._write_article, topic, seen[topic])
            seen[topic] += 1

    def _run_in_order(self, jobs: Iterator[DocumentJob], remaining: int, threads: int) -> Generator[Record | None]:
        """At most `remaining` jobs are pending, so the same jobs run with any thread count."""
        pool, pending = ThreadPoolExecutor(threads), deque[Future[Record | None]]()
        try:
            while True:
                while len(pending) < min(remaining, threads * _QUEUE_DEPTH) and (job := next(jobs, None)):
                    pending.append(pool.submit(job))
                if not pending:
                    break
                record = pending.popleft().result()
                remaining -= record is not None
                yield record
        finally:
            self._client.is_stopped = True
            pool.shutdown(cancel_futures=True)

    def _write_article(self, topic: str, occurrence: int) -> Record | None:
        record = self.processor.generate_article(topic, occurrence)
        if record and self._recipe.is_in_split(hash_text(record.paragraphs)):
            return self.processor.complete_record(record)
        return None

    def _select_excerpt(self, record: Record, pages: int) -> Record:
        """Return a seeded excerpt that fills `pages` pages: generating images for a whole novel would take hours."""
        parts = split_record(record.passages, self._recipe.content.page_characters)
        if len(parts) <= pages:
            return record
        first = derive_seed(self._recipe.seed, record.id) % (len(parts) - pages + 1)
        passages = tuple(passage for part in parts[first : first + pages] for passage in part.passages)
        return replace(record, passages=passages)


def _read_topics(path: str) -> list[str]:
    topics = read_words(path, "topic")
    if not topics:
        raise KumihanError(f"{path}: there are no topics; write one on each line")
    if len(topic := max(topics, key=len)) > _MAX_TOPIC_LENGTH:
        raise KumihanError(f"{path}: topic {topic[:20]!r}… has {len(topic):,} characters, over {_MAX_TOPIC_LENGTH}")
    return topics
