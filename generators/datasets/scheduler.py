"""Schedules a run's units: those that share glyph bitmaps run together, and any prefix is still a fair sample."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import count
from math import sqrt
from typing import Any

_MAX_BATCH_SIZE = 32
_MIN_BATCH_COUNT = 4  # for each worker

# A segment is a slice of the sorted window that one worker runs in order. Segments grow with the number of units
# scheduled, so that none is a large fraction of a stopped run, and a long run still seldom changes its font.
_MIN_SEGMENT_LENGTH = 6
_SEGMENT_FRACTION = 1 / 24
_GOLDEN_RATIO = (sqrt(5) - 1) / 2  # its multiples modulo 1 are evenly spread, however few are taken

type Entry = tuple[Any, int]  # a unit's cache key, and the unit


class Scheduler:
    """Each worker has a queue of units sorted by cache key, so workers seldom load the same fonts.

    A worker whose queue is empty steals the second half of the longest. When all are empty, the next window is opened.
    """

    def __init__(
        self, windows: Iterator[list[int]], get_key: Callable[[int], Any], unit_count: int, worker_count: int
    ) -> None:
        self._windows, self._get_key = filter(None, windows), get_key
        self._unit_count, self._worker_count = unit_count, worker_count
        self._scheduled_count = 0
        self._max_segment_length = 1  # a segment cannot be stolen, so one must not delay its window
        self._queues: list[list[Entry]] = []

    def iter_batches(self) -> Iterator[list[int]]:
        """Yield the batches of one worker. They get smaller towards the end, so that the workers finish together."""
        queue: list[Entry] = []
        self._queues.append(queue)
        for step in count(len(self._queues) - 1):
            if not queue and not self._refill_queue(queue):
                return
            segment = _take_segment(queue, step * _GOLDEN_RATIO % 1, self._get_segment_length())
            while segment:
                size = min(self._get_remaining_quota(), _MAX_BATCH_SIZE)
                batch, segment = segment[:size], segment[size:]
                self._scheduled_count += len(batch)
                yield [unit for _, unit in batch]

    def _get_segment_length(self) -> int:
        length = max(int(self._scheduled_count * _SEGMENT_FRACTION), _MIN_SEGMENT_LENGTH)
        return min(length, self._max_segment_length, self._get_remaining_quota())

    def _get_remaining_quota(self) -> int:
        return max((self._unit_count - self._scheduled_count) // (self._worker_count * _MIN_BATCH_COUNT), 1)

    def _refill_queue(self, queue: list[Entry]) -> bool:
        if longest := max(self._queues, key=len):
            half = len(longest) // 2
            queue[:], longest[half:] = longest[half:], []
        else:
            queue[:] = sorted((self._get_key(unit), unit) for unit in next(self._windows, ()))
            self._max_segment_length = max(len(queue) // (self._worker_count * _MIN_BATCH_COUNT), 1)
        return bool(queue)


def _take_segment(queue: list[Entry], position: float, length: int) -> list[Entry]:
    """Remove about `length` entries at `position`, from 0 to 1. Entries of one key are split only if there are many."""
    start = bisect_left(queue, queue[int(position * len(queue))][0], key=lambda entry: entry[0])
    stop = min(start + length, len(queue))
    key_stop = bisect_right(queue, queue[stop - 1][0], key=lambda entry: entry[0])
    if key_stop - stop <= length:
        stop = key_stop
    segment, queue[start:stop] = queue[start:stop], []
    return segment
