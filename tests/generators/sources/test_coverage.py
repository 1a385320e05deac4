import pickle
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.engine.clusters import split_graphemes
from kumihan.errors import KumihanError
from kumihan.generators.sources.coverage import MOST_PER_UNIT, Coverage, character_list

JIS = character_list("jis")


def list_texts(coverage):
    return [passage.text for passage in map(coverage.passage, range(coverage.units)) if passage]


def test_the_jis_levels():
    first, second = character_list("jis1"), character_list("jis2")
    assert (len(first), first[0], first[-1]) == (2965, "亜", "腕")
    assert (len(second), second[0], second[-1]) == (3390, "弌", "熙")
    assert first + second == JIS


def test_a_file_gives_its_distinct_visible_clusters(tmp_path):
    (tmp_path / "list.txt").write_text("\ufeff𠮷 葛\U000e0100葛\r\nか\u3099\n\u3099\n\u200b𠮷　□", "utf-8")
    characters = character_list(str(tmp_path / "list.txt"))
    assert characters == ("𠮷", "葛\U000e0100", "葛", "か\u3099", "□")
    counts = Counter(cluster for text in list_texts(Coverage(characters, 7, 2, 0)) for cluster in split_graphemes(text))
    assert [counts[character] for character in characters] == [7] * 5


@pytest.mark.parametrize(("data", "cause"), [(None, "jis1"), (b" \n", "no visible"), (b"\0\1\2", "not text")])
def test_a_bad_list_is_named(tmp_path, data, cause):
    if data:
        (tmp_path / "list.txt").write_bytes(data)
    with pytest.raises(KumihanError, match=rf"list\.txt: .*{cause}"):
        character_list(str(tmp_path / "list.txt"))


@given(st.integers(1, 200), st.integers(1, 6), st.sampled_from([0, 1, 2, 7, 50]), st.integers(0, 9))
def test_each_character_appears_enough_and_on_different_pages(size, times, extra_units, seed):
    units = -(-size * times // MOST_PER_UNIT) + extra_units
    pages = list_texts(Coverage(JIS[:size], times, units, seed))
    assert all(len(text) <= 150 and text.endswith("。") for text in pages)
    for character in JIS[:size]:
        assert "".join(pages).count(character) == times
        assert sum(character in text for text in pages) == min(times, units)


def test_too_few_pages_says_how_many_are_needed():
    with pytest.raises(KumihanError, match="at least 212 pages, and this run has 211"):
        Coverage(JIS, 2, 211, 0)
    pages = list_texts(Coverage(JIS, 2, 212, 0))
    counts = Counter("".join(pages))
    assert {counts[character] for character in JIS} == {2}
    assert max(map(len, pages)) <= 150


def test_a_passage_depends_on_the_seed_and_the_unit_alone():
    coverage = Coverage(JIS, 10**7, 10**10, 0)
    passage = coverage.passage(10**9)
    assert pickle.loads(pickle.dumps(coverage)).passage(10**9) == passage
    assert Coverage(JIS, 10**7, 10**10, 1).passage(10**9) != passage
