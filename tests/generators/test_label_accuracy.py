"""The first invariant: every labelled character is visible under its quad, and every drawn one is labelled."""

import json
from collections import Counter

import msgspec
import numpy as np
import pytest
import regex
from block_font import quads_to_boxes
from hypothesis import given
from hypothesis import strategies as st
from label_checks import check_quads, check_text, classify_line_breaks, extract_text_ink, get_characters

import kumihan

WORDS = [
    *"吾輩 は 猫 である ちょっと コーヒー 人々 一 鬱 、 。 「 」 （ ） ・ ： ！ ？ 〜 ―― …… ％ ￥ ℃ ① → ＿".split(),  # noqa: SIM905
    *"1 12 123 2024 3.14 10,000 １２ A NHK word gjpqy don't a<b>c ( ) , . !? - ｶﾞ ｯ 𠮷 😀".split(),  # noqa: SIM905
    *[" ", "　", "\t", "\n", "\u200b", "か\u3099", "葛\U000e0100", "e\u0301"],
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=80).map(lambda words: "国" + "".join(words))
STYLES = st.fixed_dictionaries(
    {
        "direction": st.sampled_from(["horizontal", "vertical"]),
        "font": st.sampled_from(["serif", "sans"]),
        "font_size": st.integers(16, 30),
        "columns": st.integers(1, 2),
        "length": st.integers(400, 600),
        "margin": st.sampled_from([0, 30]),
        "line_height": st.floats(1.3, 2),
        "column_rule": st.just(0),
        "strictness": st.sampled_from(["very-strict", "strict", "loose", "very-loose"]),
        "hanging": st.booleans(),
        "combined_digits": st.integers(0, 4),
        "upright_capitals": st.sampled_from([0, 4]),
    }
)


def decode_label(page):
    return json.loads(msgspec.json.encode(page.label))


def check_structure(label):
    page = [0, 0, label["width"], label["height"]]
    assert [block["id"] for block in label["blocks"]] == list(range(len(label["blocks"])))
    for block in label["blocks"]:
        assert block["text"] == "".join(line["text"] for line in block["lines"])
        assert contains_boxes(page, quads_to_boxes(block["quad"]))
        for line in block["lines"]:
            assert regex.findall(r"\X", line["text"]) == line["chars"]
            assert len(line["char_quads"]) == len(line["chars"])
            assert contains_boxes(quads_to_boxes(block["quad"])[0], quads_to_boxes(line["quad"]))
            assert contains_boxes(quads_to_boxes(line["quad"])[0], quads_to_boxes(line["char_quads"]))


def contains_boxes(outer, inner):
    return (
        (inner[:, :2] >= outer[:2]).all() and (inner[:, 2:] <= outer[2:]).all() and (inner[:, :2] < inner[:, 2:]).all()
    )


@given(TEXTS, STYLES)
def test_any_text_in_any_style(text, style):
    page = kumihan.render(text, **style)
    label = decode_label(page)
    check_structure(label)
    counts = check_quads(1 - page.image[..., 1] / 255, get_characters(label)[1], visible=0.05)
    assert (counts["ink_outside"], counts["loose"], counts["blank"]) == (0, 0, 0)
    kept = check_text(text, [label])
    assert (kept["lost"], kept["added"]) == (0, 0)
    assert [context for verdict, context in classify_line_breaks(label) if verdict == "illegal"] == []


@given(st.text(max_size=30), st.sampled_from(["horizontal", "vertical"]))
def test_any_code_points_at_all(text, direction):
    page = kumihan.render(f"国{text}国", direction=direction)
    counts = check_quads(1 - page.image[..., 1] / 255, get_characters(decode_label(page))[1], visible=0.05)
    assert (counts["ink_outside"], counts["blank"]) == (0, 0)
    assert len(page.chars) == len(page.char_quads)


@pytest.fixture(scope="module")
def articles():
    pages = kumihan.Pages(count=10, noise="none", article={"title_odds": 0.5, "caption_tint_odds": 0.5})
    return [(extract_text_ink(page.image, label := decode_label(page)), label) for page in pages]


def test_articles_with_titles_figures_and_captions(articles):
    total = Counter()
    for ink, label in articles:
        check_structure(label)
        total.update(check_quads(ink, get_characters(label)[1]))
        total.update(verdict for verdict, _ in classify_line_breaks(label))
        total.update(block["kind"] for block in label["blocks"])
    assert total["title"] and total["caption"] and total["legal"]
    assert total["ink_outside"] <= 0.001 * total["ink"] and total["loose"] <= 0.01 * total["quads"]
    assert (total["blank"], total["illegal"]) == (0, 0)


def test_the_checks_catch_false_labels(articles):
    ink, label = articles[0]
    quads = get_characters(label)[1]
    assert check_quads(ink, quads[1:])["ink_outside"] > check_quads(ink, quads)["ink_outside"]
    assert check_quads(ink, quads + np.array([-2, 0, 0, 0, 0, 0, -2, 0]))["loose"] > len(quads) / 2
    assert check_quads(ink, np.array([[0, 0, 9, 0, 9, 9, 0, 9]]))["blank"] == 1

    lines = ["国「", "国ab", "c国", "。国", "abc", "def"]
    block = {"kind": "paragraph", "lines": [{"chars": list(line)} for line in lines]}
    invalid_label = {"blocks": [block], "meta": {"missing": [], "style": {"strictness": "strict"}}}
    assert [verdict for verdict, _ in classify_line_breaks(invalid_label)] == [
        "illegal",
        "illegal",
        "illegal",
        "legal",
        "forced",
    ]
    assert check_text("本" + "".join(lines), [invalid_label])["lost"] == 1
