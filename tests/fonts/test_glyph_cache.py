"""The size-limited cache that bounds memory use over many fonts and sizes."""

import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.fonts.glyph_cache import GlyphCache


class Entry:
    def __init__(self, key):
        self.key = key


def test_an_entry_is_created_once_per_bucket():
    cache = GlyphCache(max_bytes=100)
    first, second, again = cache.get_entries("a", [1, 2, 1], Entry, 10)
    assert first is again and (first.key, second.key) == (1, 2)
    assert cache.get_entries("a", [2], Entry, 10) == [second]
    assert cache.get_entries("b", [2], Entry, 10) != [second]


def test_the_least_recently_used_bucket_is_evicted_first():
    cache = GlyphCache(max_bytes=20)
    entries = {name: cache.get_entries(name, [0], Entry, 10) for name in "abac"}
    assert cache.get_entries("a", [0], Entry, 10) == entries["a"]
    assert cache.get_entries("b", [0], Entry, 10) != entries["b"]


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.lists(st.integers(0, 30), max_size=15))))
def test_entries_are_correct_and_stay_within_max_bytes(requests):
    cache, alive = GlyphCache(max_bytes=100), weakref.WeakSet()
    for name, keys in requests:
        entries = cache.get_entries(name, keys, Entry, 10)
        assert [entry.key for entry in entries] == keys
        alive.update(entries)
        del entries
        assert len(alive) <= 10


def test_a_failure_is_not_cached():
    cache = GlyphCache(max_bytes=100)
    answers = iter([0, 1])

    def make(key):
        return key / next(answers)

    with pytest.raises(ZeroDivisionError):
        cache.get_entries("a", [5], make, 10)
    assert cache.get_entries("a", [5], make, 10) == [5]
