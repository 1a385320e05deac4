"""Near-duplicates stay in one split, and other documents keep the split that their own hash gives."""

from random import Random

import pytest

from kumihan.generators import spool
from kumihan.generators.recipes.loader import make_recipe
from kumihan.generators.sources import near_duplicates
from kumihan.generators.sources.corpus import open_recipe_corpus
from kumihan.generators.sources.rows import hash_text

KANJI = [chr(code) for code in range(0x4E00, 0x5600)]
WEIGHTS = {"train": 2, "validation": 1, "test": 1}


def sample_texts(count, length):
    random = Random(length)
    return ["".join(random.choices(KANJI, k=length)) for _ in range(count)]


@pytest.fixture
def assign_splits(jsonl):
    def assign_splits(texts):
        path, splits = jsonl(*({"text": text} for text in texts)), {}
        for split in WEIGHTS:
            with open_recipe_corpus(make_recipe(inputs=path, split=split, splits=WEIGHTS)) as corpus:
                assigned = {texts[int(record.id)]: split for record in corpus}
            assert assigned.keys().isdisjoint(splits)
            splits |= assigned
        return splits

    return assign_splits


@pytest.mark.parametrize(
    ("length", "edit"),
    [
        (40, lambda text: text + "（転載）"),
        (400, lambda text: text + "（転載）"),
        (400, lambda text: "ホーム ＞ 記事\n" + text[30:]),
        (400, lambda text: "〓".join(text[start : start + 79] for start in range(0, 400, 80))),
    ],
)
def test_a_near_duplicate_is_in_the_split_of_its_original(assign_splits, length, edit):
    originals = sample_texts(100, length)
    splits = assign_splits(originals + [edit(text) for text in originals])
    assert [splits[edit(text)] for text in originals] == [splits[text] for text in originals]
    assert 70 <= list(splits.values()).count("train") <= 130


def test_shared_boilerplate_does_not_join_documents(assign_splits):
    texts = [text + sample_texts(1, 100)[0] for text in sample_texts(300, 120)]
    for text, split in assign_splits(texts).items():
        assert make_recipe(split=split, splits=WEIGHTS).is_in_split(hash_text([text]))


def test_neither_order_nor_batching_nor_spooling_changes_a_split(assign_splits, monkeypatch):
    texts = [text + ending for text in sample_texts(40, 200) for ending in ("", "。", "（転載）")] + ["あ", "い"]
    expected = assign_splits(texts)
    monkeypatch.setattr(near_duplicates, "_BATCH_CHARACTERS", 700)
    monkeypatch.setattr(spool, "MAX_IN_MEMORY", 100)
    assert assign_splits(texts[::-1]) == expected
