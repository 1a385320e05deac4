"""The built-in corpus is varied, exercises the typesetter, and can be drawn with the default fonts."""

import json
import re
from collections import Counter
from importlib.resources import files

import pytest
from fontTools.ttLib import TTFont

# What a typesetter treats specially, as a pattern that some article must match.
KINDS = {
    "one digit": r"(?<![0-9.,])[0-9][月日人回]",
    "two digits": r"(?<![0-9.,])[0-9]{2}[月日人回]",
    "three digits": r"(?<![0-9.,])[0-9]{3}[日人回円]",
    "full-width digits": r"[０-９]{2}",
    "grouped amount": r"[0-9],[0-9]{3}円",
    "decimal percentage": r"[0-9]\.[0-9]％",
    "kanji numerals": r"[二三四五六七八九]百[二三四五六七八九]十",
    "era date": r"令和\d+年\d+月\d+日",
    "Western date": r"20[0-9]{2}年[0-9]+月[0-9]+日",
    "clock time": r"[0-9]:[0-9]{2}",
    "Latin unit": r"[0-9]kg",
    "acronym": r"[A-Z]{3}[ぁ-ん]",
    "full-width Latin": r"[Ａ-Ｚａ-ｚ]{2}",
    "English phrase": r"[A-Za-z]+ [a-z]+ [a-z]+",
    "web address": r"https://example\.com/",
    "mail address": r"[a-z]@example\.com",
    "nested quotation": r"「[^」]*『[^』]+』",
    "adjacent brackets": r"」「",
    "ellipsis": r"……",
    "dash": r"――",
    "doubled marks": r"！？",
    "half-width kana": r"[ｦ-ﾝ]ﾞ",
}
MARKS = "、。・〜々ー①②※㎞℃　ぁっゃゅょァィェォッャュョ"
BRACKETS = ["「」", "『』", "（）", "【】", "〈〉", "“”"]


@pytest.fixture(scope="module")
def source():
    return (files("kumihan.generators.sources") / "builtin.jsonl").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def articles(source):
    return [json.loads(line) for line in source.splitlines()]


@pytest.fixture(scope="module")
def paragraphs(articles):
    return [paragraph for article in articles for paragraph in article["text"].split("\n\n")]


def find_duplicates(values):
    return [value for value, count in Counter(values).items() if count > 1]


def test_sixty_articles_are_numbered_in_order(articles):
    assert [article["id"] for article in articles] == [f"builtin-{index:03}" for index in range(1, 61)]


def test_the_file_is_readable_without_decoding_escapes(source):
    assert "\\u" not in source


def test_articles_are_short_and_titled(articles):
    for article in articles:
        assert article.keys() == {"id", "title", "text"}
        assert article["title"].strip(), article["id"]
        assert 450 <= len(article["text"]) <= 1100, article["id"]
        assert 4 <= len(article["text"].split("\n\n")) <= 8, article["id"]


def test_no_title_or_paragraph_is_repeated(articles, paragraphs):
    assert find_duplicates(article["title"] for article in articles) == []
    assert find_duplicates(paragraphs) == []


def test_paragraphs_are_single_lines_without_indent(paragraphs):
    assert [paragraph for paragraph in paragraphs if not re.fullmatch(r"\S.*\S", paragraph)] == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_text_occurs(paragraphs, kind):
    assert any(re.search(KINDS[kind], paragraph) for paragraph in paragraphs)


def test_each_mark_occurs(paragraphs):
    assert set(MARKS) - set("".join(paragraphs)) == set()


@pytest.mark.parametrize(("opening", "closing"), BRACKETS)
def test_brackets_occur_and_close_within_their_paragraph(paragraphs, opening, closing):
    assert any(opening in paragraph for paragraph in paragraphs)
    assert [paragraph for paragraph in paragraphs if paragraph.count(opening) != paragraph.count(closing)] == []


def test_rarer_kanji_occur(paragraphs):
    # JIS X 0208 level 2 is rows 48 to 84, whose first byte in EUC-JP is 0xA0 plus the row.
    level_2 = {char for char in set("".join(paragraphs)) if b"\xd0" <= char.encode("euc_jp", "ignore") < b"\xf5"}
    assert len(level_2) >= 50


@pytest.mark.parametrize("name", ["NotoSansJP-Regular.otf", "NotoSerifJP-Regular.otf"])
def test_the_default_fonts_cover_every_character(articles, paragraphs, name):
    with (files("pylopdf_fonts_jp") / name).open("rb") as file:
        covered = set(map(chr, TTFont(file).getBestCmap()))
    titles = [article["title"] for article in articles]
    assert set("".join(titles + paragraphs)) - covered == set()
