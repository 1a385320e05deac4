"""Maps a function over a stored dataset on every core, with the results in the dataset's order."""

import hashlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ...errors import KumihanError
from ..noise.library_loader import limit_opencv_threads
from .reading import DatasetReader, Span
from .workers import count_cores, map_in_workers


def get_worker_count(reader: DatasetReader, workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise KumihanError(f"the number of workers must be at least 1, not {workers}")
    # The connections to a URL do not survive a fork.
    return (workers or count_cores()) if isinstance(reader.root, Path) else 1


def map_spans[T](function: Callable[[Span], T], spans: Iterator[Span], workers: int) -> Generator[T]:
    first = list(islice(spans, workers))
    results = map_in_workers(partial(_call_indexed, function), enumerate(chain(first, spans)), len(first))
    buffered: dict[int, T] = {}
    next_index = 0
    with limit_opencv_threads(), closing(results):
        for index, result in results:
            buffered[index] = result
            while next_index in buffered:
                yield buffered.pop(next_index)
                next_index += 1


def _call_indexed[T](function: Callable[[Span], T], task: tuple[int, Span]) -> tuple[int, T]:
    return task[0], function(task[1])


def hash_text(text: str) -> int:
    """Return a 64-bit hash of a name or a text, so that ten million of them fit in memory."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
