import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan import KumihanError
from kumihan.generators.model_options import Prompts
from kumihan.generators.models.languages import detect_language, is_in_language, parse_language
from kumihan.generators.models.prompts import format_prompt
from kumihan.generators.models.response_validation import (
    CAPTION,
    LONG_CAPTION,
    PICTURE,
    TITLE,
    clean_response,
    find_rejection_reason,
    make_article_task,
    parse_article,
)
from kumihan.generators.models.roles import Reply
from kumihan.generators.sources.corpus import BUILTIN

ARTICLE = make_article_task(2048)


@pytest.mark.parametrize(
    "response",
    [
        "港町の朝", " 「港町の朝」\n", '"港町の朝"', "**『港町の朝』**", "# 港町の朝",
        "タイトル：「港町の朝」", "【題名】港町の朝",
        "<think>\n港か、朝か。\n</think>\n\n港町の朝", "港か、朝か。</think>港町の朝", "[THINK]港か[/THINK]港町の朝",
        "<|channel>thought\n港か<channel|>港町の朝<turn|>", "<|channel>thought\n<channel|>港町の朝",
        "<|channel|>analysis<|message|>港か<|end|><|start|>assistant<|channel|>final<|message|>港町の朝<|return|>",
        "◁think▷港か◁/think▷港町の朝", "<seed:think>港か</seed:think>港町の朝",
        "<|START_THINKING|>港か<|END_THINKING|><|START_RESPONSE|>港町の朝<|END_RESPONSE|>",
        "<|begin_of_thought|>港か<|end_of_thought|><|begin_of_solution|>港町の朝<|end_of_solution|>",
        "<think>港か</think><response>港町の朝</response>",
        "図1 港町の朝", "図１：港町の朝", "図三　港町の朝", "第2図　港町の朝", "【図1】港町の朝",
        "Figure 3: 港町の朝", "Fig. 2. 港町の朝",
        "▲港町の朝", "図1：「港町の朝」", "「図1 港町の朝」", "1. 港町の朝\n2. 朝の港町",
        "港町の朝。", "「港町の朝」。",
        "承知しました。以下が題名です。\n\n港町の朝\n\nこの題名は内容を表します。", "Here is a title:\n港町の朝",
        "```\n港町の朝\n```", "港町の朝<|im_end|>", "港町の朝🌅", "港町の\x00朝",
    ],
)  # fmt: skip
def test_wrapping_is_stripped(response):
    assert clean_response(response, TITLE) == "港町の朝"


@pytest.mark.parametrize(
    "title",
    ["「猫」と「犬」", "図書館の午後", "図一族の歴史", "写真100年の歩み", "1.5倍の力",
     "Figure skating", "a<b>c", "Life in the U.S.", "-5℃の世界"],
)  # fmt: skip
def test_text_that_resembles_wrapping_is_preserved(title):
    assert clean_response(title, TITLE) == title


def test_a_long_caption_keeps_its_sentences_on_one_line():
    assert clean_response("図1：港の朝。\n船が並ぶ。\n\nいかがでしょうか。", LONG_CAPTION) == "港の朝。船が並ぶ。"
    assert clean_response("A harbour.\nBoats lie in rows.", LONG_CAPTION) == "A harbour. Boats lie in rows."


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("", "empty"), ("「」", "empty"), ("……", "empty"), ("<think>まず港について考える", "empty"),
        ("<|channel>thought\nまず港について考える", "empty"),
        ("猫の猫の猫の猫の猫の", "looping"), ("ああああああああああ", "looping"), ("港に船が並ぶ。" * 3, "looping"),
        ("朝の光を浴びた港に色とりどりの漁船が並び、市場へ向かう人々が忙しく行き交う冬の日の出来事", "too long"),
        ("A morning at the harbour", "in the wrong language"), ("这是一只猫", "in the wrong language"),
        ("窗台上的小猫", "in the wrong language"), ("고양이の朝", "in the wrong language"),
        ("申し訳ありませんが、お答えできません", "declined"), ("港町の\ufffd朝", "garbled"),
        ("かぎ括弧や説明は付けず、題名だけを出力してください", "echoing the prompt"),
        ("港町の朝", None), ("東京夜景", None), ("iPhoneの歴史", None),
        ("DNAとRNA", None), ("目的別案内", None), ("いろいろな猫", None),
    ],
)  # fmt: skip
def test_title_rejection_reasons(response, reason):
    text = "DNAとRNAの話。"
    assert (
        find_rejection_reason(Reply(response), TITLE, "ja", format_prompt("title", "ja", Prompts(), text=text), text)
        == reason
    )


def test_truncation_rejects_only_an_incomplete_title():
    assert find_rejection_reason(Reply("港町の朝に", cut=True), TITLE, "ja", "", "") == "too long"
    assert find_rejection_reason(Reply("港町の朝\nこの題名は", cut=True), TITLE, "ja", "", "") is None


def test_an_article_with_repeated_paragraphs_is_rejected():
    first, second = (json.loads(line)["text"][:300] for line in BUILTIN.read_text("utf-8").splitlines()[:2])
    assert find_rejection_reason(Reply(f"{first}\n\n{second}"), ARTICLE, "ja", "", "") is None
    assert find_rejection_reason(Reply(f"{first}\n\n{second}\n\n" * 2), ARTICLE, "ja", "", "") == "looping"


def test_real_prose_is_seldom_rejected(shared_data):
    lines = (shared_data / "texts" / "wikipedia.jsonl").read_text("utf-8").splitlines()[:60]
    rows = [json.loads(line) for line in lines]
    reasons = [find_rejection_reason(Reply(row["text"][:1500]), ARTICLE, "ja", "", "") for row in rows]
    reasons += [find_rejection_reason(Reply(row["title"]), TITLE, "ja", "", row["text"]) for row in rows]
    assert reasons.count(None) >= len(reasons) - 2


def test_article_markdown_is_parsed_and_its_title_removed():
    passages = parse_article("# 茶\n\n茶の話\n\n茶は**飲み物**である。\n\n## 歴史\n\n古い。\n\n![絵](secret.png)")
    assert [(p.role, p.text) for p in passages] == [
        ("paragraph", "茶は飲み物である。"),
        ("heading", "歴史"),
        ("paragraph", "古い。"),
    ]
    assert [p.text for p in parse_article("一つ目。\n二つ目。")] == ["一つ目。", "二つ目。"]


@given(st.lists(st.sampled_from([*"「」\"'*#図1:：。 \n<>/猫aA\x00\u200d-", "<think>", "</think>"])).map("".join))
def test_a_cleaned_response_is_one_trimmed_line(response):
    for task in (TITLE, CAPTION, PICTURE):
        text = clean_response(response, task)
        assert text == text.strip() and text.isprintable() and "think>" not in text


def test_languages_that_share_a_script_are_distinguished():
    english, german = "A plot shows a matrix with some colors.", "Die Geschichte des Fahrrads in Europa"
    assert [is_in_language(text, code) for text in (english, german) for code in ("en", "de")] == [
        True,
        False,
        False,
        True,
    ]
    assert [detect_language(text, "ja") for text in (english, german, "吾輩は猫である。", "1234")] == [
        "en",
        "de",
        "ja",
        "ja",
    ]


def test_language_codes_tags_and_names_are_parsed():
    assert {parse_language(name) for name in ("ja", "ja-JP", "Japanese")} == {"ja"}
    with pytest.raises(KumihanError, match="'jp' is not one of"):
        parse_language("jp")


def test_unknown_placeholders_and_braces_in_values_are_literal():
    overrides = Prompts(title='{"title": …} in {language}: {text}')
    assert format_prompt("title", "de", overrides, text="{language} {0}") == '{"title": …} in German: {language} {0}'
