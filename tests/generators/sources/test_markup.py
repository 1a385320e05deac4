"""Which notation a text is read in, and what holds however broken the notation is."""

import json
import random
from itertools import pairwise

import pytest

from kumihan.engine.text_spans import Ruby
from kumihan.errors import KumihanError
from kumihan.generators.sources.corpus import open_corpus
from kumihan.generators.sources.markup import read_passages
from kumihan.generators.sources.parts import split_record

TEXT = "**猫**と犬《いぬ》、a<b>c"


@pytest.mark.parametrize(
    ("name", "markup", "expected"),
    [
        ("a.txt", "auto", TEXT),
        ("a.jsonl", "auto", TEXT),
        ("a.MARKDOWN", "auto", "猫と犬《いぬ》、ac"),
        ("a.md", "plain", TEXT),
        ("a.txt", "aozora", "**猫**と犬、a<b>c"),
        ("a.jsonl", "aozora", "**猫**と犬、a<b>c"),
        ("a.csv", "markdown", "猫と犬《いぬ》、ac"),
    ],
)
def test_the_choice_of_notation(tmp_path, name, markup, expected):
    content = {"a.jsonl": json.dumps({"text": TEXT}), "a.csv": f"text\n{TEXT}"}.get(name, TEXT)
    (tmp_path / name).write_text(content, encoding="utf-8")
    corpus = open_corpus([tmp_path / name], markup=markup)
    assert (corpus[0].paragraphs, corpus.length(0)) == ((expected,), len(expected))


def test_rows_with_and_without_notes_in_one_file(tmp_path):
    rows = [
        {"text": "犬《いぬ》［＃「犬」はママ］\n［＃改ページ］", "author": "作者名"},
        {"text": "［＃改ページ］"},
        {"text": "絵《睡蓮》", "author": {}},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    corpus = open_corpus([tmp_path / "a.jsonl"])
    assert [(*record.paragraphs, record.author) for record in corpus] == [("犬", "作者名"), ("絵《睡蓮》", None)]
    assert (corpus.skipped, corpus.dropped_notes) == (1, {"ママ": 1})


def test_header_lines_that_columns_replace_are_counted(tmp_path):
    row = {"text": "---\ntitle: 旧題\nauthor: 作者名\n---\n本文", "title": "新題", "author": "作者名"}
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    corpus = open_corpus([tmp_path / "a.jsonl"], markup="markdown")
    assert (corpus[0].title, corpus.dropped_notes) == ("新題", {"title replaced by its column": 1})


def test_an_unknown_notation():
    with pytest.raises(KumihanError, match="not 'html'"):
        read_passages("猫", "html")


COMMON = [
    "猫",
    "犬",
    "の",
    "ア",
    "a",
    "1",
    " ",
    "\u3000",
    "\t",
    "\n",
    "\n\n",
    "\r",
    "「",
    "」",
    "。",
    "\u3099",
    "\u2028",
]
NOTES = "傍点 傍点終わり ここから太字 ここで太字終わり 割り注 改行 改ページ 地付き ２字下げ ここから十十字下げ 中見出し"
NOTES += (
    " ここから大見出し ここで大見出し終わり ここで字下げ終わり 「猫」に傍点 「犬」は中見出し 「a」は縦中横 某、1-2-22"
)
TAGS = ["ruby", "rb", "rt", "rp", "b", "i", "table", "tr", "td", "th", "ol", "li", "p", "pre", "h1", "blockquote", "br"]
TOKENS = {
    "aozora": [*"《》｜［］※〔〕", "《よみ》", "［＃", "e'", "／＼", "底本：", *(f"［＃{n}］" for n in NOTES.split())],
    "markdown": [
        *(
            "*",
            "**",
            "`",
            "```",
            "# ",
            "- ",
            "1. ",
            "> ",
            "    ",
            "|",
            "\n|a|b|\n|-|-|\n",
            "[^a]",
            "\n[^a]: ",
            "![a](b)",
        ),
        *("<", "<!--", "-->", "&#10;", "&#9;", "\\", "<td rowspan=2>", "<td colspan=3>", "<table><td>"),
        *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    ],
}


def check_marks(text, marks):
    assert all(0 <= mark.start < mark.stop <= len(text) for mark in marks)
    rubies = [mark for mark in marks if isinstance(mark, Ruby)]
    assert all(one.stop <= other.start for one, other in pairwise(rubies))
    assert all(all(ruby.readings) and len(ruby.readings) in (1, ruby.stop - ruby.start) for ruby in rubies)


def check_table(table):
    spans = [(c.row + y, c.column + x) for c in table.cells for y in range(c.row_span) for x in range(c.column_span)]
    rows, columns = max(spans)
    assert sorted(spans) == [(y, x) for y in range(rows + 1) for x in range(columns + 1)]
    for cell in table.cells:
        assert "\t" not in cell.text and "".join(cell.text.splitlines()) == cell.text
        check_marks(cell.text, cell.marks)


@pytest.mark.parametrize("markup", TOKENS)
def test_random_notation_gives_valid_passages(markup, seeds=range(1000)):
    for seed in seeds:
        rng = random.Random(seed)
        pieces = rng.sample(TOKENS[markup], rng.randint(4, 24)) + rng.sample(COMMON, 6)
        passages = read_passages("".join(rng.choices(pieces, k=60)), markup)
        pieces = [passage for part in split_record(passages, 12) for passage in part.passages]
        assert "".join(piece.text for piece in pieces) == "".join(passage.text for passage in passages)
        for passage in passages:
            assert passage.text.strip() and passage.indent + (passage.first_indent or 0) >= 0
            if passage.role == "table":
                check_table(passage)
            else:
                assert passage.text.splitlines() == [passage.text]
        for passage in (*passages, *pieces):
            check_marks(passage.text, passage.marks)
