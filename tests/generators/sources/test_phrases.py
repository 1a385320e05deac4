import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
import regex

from kumihan.generators.sources.phrases import extract_caption, extract_title

TEXTS = Path(__file__).parents[4] / "shared" / "data" / "texts"


def sample_titles(*paragraphs):
    return {extract_title(paragraphs, np.random.default_rng(seed)) for seed in range(20)}


def sample_captions(paragraph, *, long):
    return {extract_caption(paragraph, np.random.default_rng(seed), long=long) for seed in range(40)}


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        ("只見川の開発を進めた。", {"只見川の開発"}),
        ("港町における朝市は、観光の目玉になった。", {"港町における朝市", "観光の目玉"}),
        ("1998年4月に、新しい市民会館が開いた。", {"市民会館"}),
        ("彼は『海辺の村（上）』を読んだ。", {"『海辺の村（上）』"}),
        ("駅前（東口の広場を含む）の再開発が進む。", {"駅前（東口の広場を含む）の再開発"}),
        ("医療機器又は部品を作る。", {"部品"}),
        ("その他地方団体に任せる仕事がある。", {"仕事"}),
        ("値段は1，200円の切符を指す。", {"1，200円の切符"}),
        ("葛\U000e0100飾区のカ\u3099ラス工場を訪ねた。", {"葛\U000e0100飾区のカ\u3099ラス工場"}),
        ("New York Timesの記事を読む。", {"New York Timesの記事"}),
        ("山の温度が特に上がる。", {"山の温度"}),
        ("The history of rivers in the north is long.", {"The history of rivers"}),
        ("あるところに、おじいさんがいました。", {"おじいさんがいました"}),
        ("こんにちは", {"こんにちは"}),
        ("あ", {"あ"}),
        ("3.14159", {"3.14159"}),
        ("……", {"……"}),
    ],
)
def test_titles(paragraph, expected):
    assert sample_titles(paragraph) == expected


def test_a_title_skips_paragraphs_that_are_blank_or_have_no_phrase():
    assert sample_titles("　", "そうだ。", "灯台の歴史を調べた。") == {"灯台の歴史"}


def test_a_long_caption_is_one_to_three_whole_sentences():
    first, second, third = (
        "祖父は「行くぞ。急げ。」と言った。",
        "しかし船は出なかった。",
        "港には霧が深く立ちこめていた。",
    )
    expected = {first, first + second, first + second + third, third}
    assert sample_captions(first + second + third + "そして「まだ", long=True) == expected


def test_a_stop_in_a_number_or_an_abbreviation_ends_no_sentence():
    sentence = "The wall that Dr. Mori built is 3.5 m high."
    assert sample_captions(sentence, long=True) == {sentence}


def test_a_sentence_too_long_for_a_caption_gives_a_phrase():
    assert sample_captions("河川敷の利用計画を" + "ゆっくり" * 40 + "定める。", long=True) == {"河川敷の利用計画"}


def test_any_visible_text_gives_whole_clusters_of_itself():
    pieces = [
        *'あのをはっー山川第ア1aZ.、。 　「」（）"…',
        "か\u3099",
        "葛\U000e0100",
        "ｶﾞ",
        "👨‍👩‍👧",
        "1\ufe0f\u20e3",
        "山\u200d",
        "ก็",
    ]
    random_source, rng = Random(0), np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(
            random_source.choices(
                random_source.sample(pieces, random_source.randint(1, 12)), k=random_source.choice((1, 3, 12, 60, 450))
            )
        )
        if not text.strip():
            continue
        clusters = "|".join(["", *regex.findall(r"\X", text), ""])
        for phrase in (extract_title([text], rng), extract_caption(text, rng, long=True)):
            assert phrase and phrase == phrase.strip(), text
            assert "|".join(["", *regex.findall(r"\X", phrase), ""]) in clusters, (text, phrase)


@pytest.mark.skipif(not TEXTS.is_dir(), reason="needs the shared texts")
@pytest.mark.parametrize("name", ["wikipedia", "essays", "laws"])
def test_real_texts_give_well_formed_phrases(name):
    rng = np.random.default_rng(0)
    for row in (TEXTS / f"{name}.jsonl").read_text("utf-8").splitlines():
        paragraphs = json.loads(row)["text"].split("\n\n")
        title, caption = extract_title(paragraphs, rng), extract_caption(paragraphs[0], rng, long=True)
        assert any(title in paragraph for paragraph in paragraphs) and 2 <= len(title) <= 24
        assert not regex.search(r"^[\p{Hiragana}、。ーッ]|[\p{Hiragana}、。]$", title)
        assert caption in paragraphs[0] and len(caption) <= 120
        for phrase in (title, caption):
            assert len(regex.findall(r"\p{Ps}", phrase)) == len(regex.findall(r"\p{Pe}", phrase)), phrase
