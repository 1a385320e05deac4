from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stored_datasets import DOCUMENTS, read_json_lines

from kumihan import KumihanError
from kumihan.generators.datasets.exports.splits import assign_splits, parse_fractions
from kumihan.generators.datasets.reading import Row

FRACTIONS = parse_fractions("80,10,10")


def make_row(unit, sources, text=None):
    return Row("", "", str(unit), list(map(str, sources)), f"page {unit}" if text is None else text, False, 1, "none")


def assign_pages(pages, fractions=FRACTIONS):
    return list(map(assign_splits(pages, fractions).get_split, pages))


def test_fractions_are_met_in_pages_in_any_order():
    pages = [make_row(unit, [int(unit**0.7)]) for unit in range(2000)]
    assert Counter(assign_pages(pages)) == pytest.approx({"train": 1600, "validation": 200, "test": 200}, abs=10)
    assert assign_pages(pages[::-1]) == assign_pages(pages)[::-1]


@given(st.lists(st.tuples(st.sets(st.integers(0, 60), max_size=2), st.integers(0, 60)), min_size=1, max_size=30))
def test_no_source_and_no_text_is_in_two_splits(drawn):
    pages = [make_row(unit, sources, f"text {text}") for unit, (sources, text) in enumerate(drawn)]
    pages += [make_row(unit, []) for unit in range(100, 130)]  # so that some split always exists
    splits_by_key = {}
    for item, split_name in zip(pages, assign_pages(pages, parse_fractions("2,1,1")), strict=True):
        assert {splits_by_key.setdefault(key, split_name) for key in (*item.source_ids, item.text)} == {split_name}


def test_a_duplicated_document_stays_in_one_split():
    pages = [make_row(n, [n], f"題 {n}\n\n{n // 2}番の段落。" + "長い文。" * 10) for n in range(80)]
    assert assign_pages(pages, parse_fractions("1,1"))[0::2] == assign_pages(pages, parse_fractions("1,1"))[1::2]


def test_three_documents_fill_three_splits():
    assert sorted(assign_pages([make_row(unit, [unit]) for unit in range(3)])) == ["test", "train", "validation"]


@pytest.mark.parametrize(
    "pages",
    [
        [make_row(unit, ["novel"]) for unit in range(50)],
        [make_row(unit, [unit, unit + 1]) for unit in range(200)] + [make_row(n, [n]) for n in (300, 400)],
    ],
    ids=["one novel", "pages that mix records"],
)
def test_an_impossible_split_suggests_generate(pages):
    with pytest.raises(KumihanError, match=r"the largest of (50|200);.*generate --split"):
        assign_splits(pages, FRACTIONS)


@pytest.mark.parametrize(
    "split", ["", "100", "100,0,0", "1,1,1,1", "80,-10,30", "a,b", "1,nan", "1,inf", (None, 1), 0.8]
)
def test_invalid_fractions_are_rejected(split):
    with pytest.raises(KumihanError, match="such as 80,10,10"):
        parse_fractions(split)


def test_a_zero_fraction_has_no_split():
    assert parse_fractions((0.75, 0, 0.25)) == {"train": 0.75, "test": 0.25}


def test_every_format_splits_alike_and_archives_keep_their_splits(export_cached):
    def list_ids(directory):
        return {path.stem: read_json_lines(path) for path in directory.glob("*.jsonl")}

    direct = list_ids(export_cached(DOCUMENTS, "qwen", split="2,1,1"))
    assert {name: len(chats) for name, chats in direct.items()} == {"train": 2, "validation": 1, "test": 1}
    assert list_ids(export_cached(export_cached(DOCUMENTS, "parquet", split="2,1,1"), "qwen")) == direct


def test_a_near_duplicate_whose_longest_paragraph_differs_stays_in_one_split():
    texts = ["".join(map(chr, range(0x4E00 + 100 * index, 0x4E64 + 100 * index))) for index in range(40)]
    pages = [make_row(index, [index], texts[index // 2] + "（転載）" * (index % 2)) for index in range(80)]
    splits = assign_pages(pages, parse_fractions("1,1"))
    assert splits[0::2] == splits[1::2] and splits.count("train") == 40
