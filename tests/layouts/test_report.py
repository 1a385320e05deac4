"""The report: its numbering, its footnotes, and the sums in what it invents."""

import json
import re
from collections import defaultdict
from datetime import date

import pytest
from layout_checks import find_page_errors, find_text_errors

import kumihan
from kumihan.errors import KumihanError
from kumihan.generators.datasets.page_generator import PageGenerator
from kumihan.generators.recipes.loader import make_recipe
from kumihan.layouts.report import vocabulary
from kumihan.layouts.report.synthetic_data import compute_percentages

PARAGRAPH = "カメラのレンズは、ガラスをつかう。テレビやラジオがあり、ピアノとギターもある。" * 2
PLAIN = {f"{name}_odds": 0 for name in ("chart", "diagram", "table", "picture", "list", "footnote")}


@pytest.fixture
def generate_report(tmp_path, font_file):
    """A function that lays out a Markdown text, and returns its labels after the common checks."""

    def generate_labels(text, options=PLAIN, **fields):
        (tmp_path / "text.md").write_text(text, "utf-8")
        fields = {"layout": "report", "fonts": [str(font_file())], "noise": "none", "dpi": 100, "seed": 0} | fields
        generator = PageGenerator(make_recipe(None, inputs=[str(tmp_path / "text.md")], report=options, **fields))
        pages = list(generator.generate_pages(0))
        texts = [part.text for passage in generator.corpus[0].passages for part in passage.cells or (passage,)]
        labels = [json.loads(page.label_json()) for page in pages]
        assert not find_page_errors(pages[0].image, labels[0]) + find_text_errors(texts, labels)
        assert {(label["width"], label["height"]) for label in labels} == {(827, 1169)}
        return labels

    return generate_labels


def get_texts(labels, kind):
    return [block["text"] for label in labels for block in label["blocks"] if block["kind"] == kind]


def make_paragraphs(count):
    return "\n\n".join(f"{PARAGRAPH}{number}" for number in range(count))


def test_the_source_s_notes_are_on_the_page_of_their_mark(generate_report, direction):
    body = "\n\n".join(f"{PARAGRAPH * 3}[^{n}]あ{PARAGRAPH * 2}" for n in range(12))
    notes = "\n\n".join(f"[^{n}]: {'ちゅう' * (3 + 9 * (n % 4))}{n}" for n in range(12))
    labels = generate_report(f"{body}\n\n{notes}", direction=direction)
    assert len(labels) > 2 and len(get_texts(labels, "footnote")) == 12
    for label in labels:
        marks, note_marks = (
            re.findall(r"※\d+", "".join(get_texts([label], kind))) for kind in ("paragraph", "footnote")
        )
        assert marks == note_marks


def test_a_note_on_a_table_goes_with_its_row(generate_report):
    rows = "".join(f"|{n}|あ{'[^a]' * (n == 1)}{'[^b]' * (n == 78)}|\n" for n in range(80))
    labels = generate_report(f"|か|き|\n|-|-|\n{rows}\n[^a]: はじめ\n\n[^b]: おわり", direction="horizontal", columns=1)
    assert len(labels) > 1
    for label in labels:
        marks, note_marks = (re.findall(r"※\d", " ".join(get_texts([label], kind))) for kind in ("cell", "footnote"))
        assert marks == note_marks


def test_notes_too_long_for_a_page_s_foot_stay_in_the_text(generate_report):
    labels = generate_report(f"あ[^a]い[^b]\n\n[^a]: {'ながい' * 1200}\n\n[^b]: みじかい", direction="horizontal")
    assert get_texts(labels[-1:], "footnote")[-1].endswith("みじかい") and len(labels) > 1


def test_added_notes_are_attached_to_headings(generate_report):
    labels = generate_report(make_paragraphs(30), PLAIN | {"footnote_odds": 1}, direction="horizontal", columns=2)
    for label in labels:
        marks = re.findall(r"[※＊]\d+|（注\d+）", "".join(get_texts([label], "heading")))
        assert marks == [text.split("　")[0] for text in get_texts([label], "footnote")]
    assert len(labels) > 1 and len(get_texts(labels, "footnote")) > 4


def test_the_source_s_structure_is_not_doubled(generate_report):
    text = f"# だい\n\n## いち\n\n{make_paragraphs(4)}\n\n- あ\n- い\n\n"
    text += f"## に\n\n|か|き|\n|-|-|\n|1|2|\n\n{make_paragraphs(3)}"
    options = PLAIN | {"table_odds": 1, "list_odds": 1, "title_odds": 1, "openings": ["paper"]}
    labels = generate_report(text, options, direction="horizontal")
    assert get_texts(labels, "title") == ["だい"] and get_texts(labels, "heading") == ["いち", "に"]
    assert get_texts(labels, "cell") == ["か", "き", "1", "2"]


def test_totals_add_up_and_captions_count_up(generate_report):
    options = PLAIN | {"table_odds": 1, "section_characters": [50, 50]}
    labels, totals = generate_report(make_paragraphs(14), options, direction="horizontal", columns=1), 0
    tables = defaultdict(lambda: defaultdict(list))
    for page, label in enumerate(labels):
        for block in label["blocks"]:
            if block["kind"] == "cell" and re.fullmatch(r"[\d,.]+", block["text"]):
                tables[page, block["parent"]][block["column"]].append(float(block["text"].replace(",", "")))
    for *parts, total in (column for table in tables.values() for column in table.values()):
        assert sum(parts) == pytest.approx(total)
        totals += 1
    assert totals > 10
    numbers = [match[0] for text in get_texts(labels, "caption") if (match := re.match(r"\D*[\d-]+", text))]
    assert len(set(numbers)) == len(numbers) > 11


def test_charts_take_their_words_from_the_text(generate_report, direction):
    labels = generate_report(make_paragraphs(12), PLAIN | {"chart_odds": 1, "diagram_odds": 1}, direction=direction)
    assert len({figure["chart"] for label in labels for figure in label["meta"]["figures"]}) > 2
    assert "レンズ" in "".join(get_texts(labels, "figure_text"))


def test_too_many_columns_are_refused(jsonl):
    with pytest.raises(KumihanError, match="no room for 9 columns"):
        kumihan.Pages(jsonl({"text": "あ"}), 1, layout="report", direction="horizontal", columns=9)[0]


def test_percentages_make_a_hundred():
    assert compute_percentages([1, 1, 1]) == [33.4, 33.3, 33.3]


def test_numbers_and_dates_follow_official_style():
    assert [vocabulary.format_number("（{w}）{kana}", n) for n in (3, 12, 21)] == ["（３）ウ", "（12）シ", "（21）21"]
    assert vocabulary.format_date(date(2025, 4, 25)) == "令和７年４月25日"
    assert vocabulary.format_fiscal_years(date(2021, 4, 1), 3, "long") == ["平成30年度", "令和元年度", "令和２年度"]
    assert vocabulary.convert_to_kanji("1,204.5") == "一、二〇四・五"


def test_speech_is_never_a_heading(generate_report):
    text = "\n\n".join(
        f"「もう　かえろうよ。そとは　くらいよ」と　いいました。{'そうだね。' * 40}{n}" for n in range(9)
    )
    headings = get_texts(generate_report(text, direction="horizontal"), "heading")
    assert len(headings) > 5 and not any("よ" in heading for heading in headings)
