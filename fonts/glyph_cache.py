"""A size-limited cache in which a hit costs one dictionary lookup."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any


class CacheBucket(dict[Any, Any]):
    """Entries that are used together, such as one font's bitmaps at one size. `factory` creates missing ones."""

    def __init__(self, factory: Callable[[Any], Any], entry_bytes: int) -> None:
        self.factory = factory
        self.entry_bytes = entry_bytes
        self.counted_entries = 0

    def __missing__(self, key: Hashable) -> Any:
        entry = self[key] = self.factory(key)
        return entry


class GlyphCache:
    """Buckets of at most `max_bytes` in total. The least recently used bucket is evicted first."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.used_bytes = 0
        self._buckets: OrderedDict[Hashable, CacheBucket] = OrderedDict()
        self._lock = threading.Lock()

    def get_entries(
        self, bucket_key: Hashable, keys: Iterable[Any], factory: Callable[[Any], Any], entry_bytes: int
    ) -> list[Any]:
        """Return the entries for `keys` in one bucket. `factory` must depend only on `bucket_key` and the key."""
        with self._lock:
            bucket = self._buckets.get(bucket_key)
            if bucket is None:
                bucket = self._buckets[bucket_key] = CacheBucket(factory, entry_bytes)
            self._buckets.move_to_end(bucket_key)
            entries = list(map(bucket.__getitem__, keys))
            self.used_bytes += (len(bucket) - bucket.counted_entries) * bucket.entry_bytes
            bucket.counted_entries = len(bucket)
            while self.used_bytes > self.max_bytes:
                _, oldest = self._buckets.popitem(last=False)
                self.used_bytes -= oldest.counted_entries * oldest.entry_bytes
            return entries
