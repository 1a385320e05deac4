"""Newspaper articles interlock without holes, and their text continues across columns and pages."""

import json
from itertools import groupby, pairwise

import numpy as np
import pytest
from PIL import Image

import kumihan
from kumihan.errors import KumihanError
from kumihan.layouts.newspaper.article_shapes import sample_shape, subtract_slots
from kumihan.layouts.newspaper.grid import Slot
from kumihan.layouts.newspaper.headline_sizing import fit_decks

SENTENCE = "市は新しい図書館の計画を発表した。"
TABLOID = {"papers": ["tabloid"]}


def make_paragraphs(record):
    return [f"記事{record}の{index}。" + SENTENCE * (3 + (record + index) % 4) for index in range(4 + record % 5)]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def generate_labels(source, directory, **fields):
    fields = {"newspaper": TABLOID, "dpi": 100} | fields
    kumihan.generate(source, output=directory, layout="newspaper", noise="none", workers=1, **fields)
    return [json.loads(path.read_bytes()) for path in sorted(directory.glob("labels/*/*.json"))]


def get_box(block):
    left, top, _, _, right, bottom, _, _ = block["quad"]
    return left, top, right, bottom


def get_articles(label):
    blocks = [block for block in label["blocks"] if "article" in block]
    return [list(group) for _, group in groupby(blocks, lambda block: block["article"])]


def join_paragraphs(labels):
    texts = []
    for block in (block for label in labels for block in label["blocks"] if block["kind"] == "paragraph"):
        texts.append(texts.pop() + block["text"] if block.get("continues") else block["text"])
    return texts


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rows = [{"title": f"図書館の計画{record}", "text": "\n".join(make_paragraphs(record))} for record in range(30)]
    return write_rows(tmp_path_factory.mktemp("newspaper") / "news.jsonl", rows)


@pytest.fixture(scope="module")
def labels(corpus):
    pages = kumihan.Pages(corpus, 12, layout="newspaper", noise="none", direction="vertical", dpi=100)
    return [json.loads(page.label_json()) for page in pages]


@pytest.fixture(scope="module")
def front_pages():
    options = {"papers": ["A4", "B4"], "front_page_odds": 1}
    return list(kumihan.Pages(count=12, layout="newspaper", noise="none", figures="none", newspaper=options))


def test_articles_are_numbered_in_order_and_start_with_their_title(labels):
    for label in labels:
        articles = get_articles(label)
        assert len(articles) >= 3
        assert [blocks[0]["article"] for blocks in articles] == list(range(len(articles)))
        assert all(blocks[0]["kind"] == "title" for blocks in articles)
        assert all(block["kind"] == "header" for block in label["blocks"] if "article" not in block)


def test_the_lead_story_is_at_the_top_right(labels):
    for label in labels:
        lead, *others = (np.array([get_box(block) for block in blocks]) for blocks in get_articles(label))
        assert lead[:, 1].min() < label["height"] * 0.22
        adjacent = [other for other in others if other[:, 1].min() < lead[0, 3]]
        assert all(other[0, 2] < lead[0, 2] for other in adjacent)


def test_text_continues_leftward_or_in_the_next_column(labels):
    steps = 0
    for label in labels:
        style = label["meta"]["style"]
        column_step = style["characters"] * style["font_size"] * style["squash"] + style["column_gap"]
        for blocks in get_articles(label):
            body = [get_box(block) for block in blocks if block["kind"] == "paragraph"][1:]  # the first may be a lead
            starts = [right for _, _, right, _ in body[:1]]
            for before, after in pairwise(body):
                column_offset = round((after[1] - before[1]) / column_step)
                assert column_offset == 1 or (column_offset == 0 and after[2] <= before[0])
                starts += [after[2]] * column_offset
            steps += any(abs(upper - lower) > 4 * style["font_size"] for upper, lower in pairwise(starts))
    assert steps > len(labels)


def test_pages_have_leads_captions_and_headlines_in_both_directions(labels):
    blocks = [(label["meta"]["style"], block) for label in labels for block in label["blocks"]]
    assert {block["direction"] for _, block in blocks if block["kind"] == "title"} == {"vertical", "horizontal"}
    assert {block["direction"] for _, block in blocks if block["kind"] == "caption"} == {"horizontal"}
    longest = [len(block["lines"][0]["chars"]) for _, block in blocks if block["kind"] == "paragraph"]
    assert max(longest) > 20 and 10 <= np.median(longest) <= 13


@pytest.mark.parametrize("direction", ["vertical", "horizontal"])
def test_all_text_appears_once_and_continuations_have_notes(corpus, tmp_path, direction):
    labels = generate_labels(corpus, tmp_path, direction=direction, figures="none")
    assert join_paragraphs(labels) == [text for record in range(30) for text in make_paragraphs(record)]
    continuation_count = 0
    for before, after in pairwise(labels):
        page_number = before["meta"]["style"]["page"]
        has_note = before["blocks"][-1]["text"].endswith("面に続く）")
        assert has_note == any(block["text"].endswith("面から続く）") for block in get_articles(after)[0])
        assert after["meta"]["style"]["page"] == page_number + 1
        continuation_count += has_note
    assert continuation_count


def test_all_input_pictures_are_placed_and_none_is_added(tmp_path):
    Image.new("RGB", (60, 40), "teal").save(tmp_path / "photo.png")
    rows = [
        {
            "text": "\n".join(make_paragraphs(n)),
            "figures": [{"path": "photo.png", "caption": f"写真{n}の{k}"} for k in range(n % 3)],
        }
        for n in range(9)
    ]
    labels = generate_labels(write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "out")
    blocks = [block for label in labels for block in label["blocks"]]
    expected = [figure["caption"] for row in rows for figure in row["figures"]]
    assert sorted(block["text"] for block in blocks if block["kind"] == "caption") == expected
    assert sum(block["kind"] == "figure" for block in blocks) == len(expected)


@pytest.mark.parametrize("columns", [1, 3, 12])
def test_a_page_has_the_requested_column_count(corpus, columns):
    fields = {"direction": "vertical", "columns": columns, "dpi": 100, "newspaper": TABLOID}
    page = kumihan.Pages(corpus, 1, layout="newspaper", noise="none", **fields)[0]
    assert json.loads(page.label_json())["meta"]["style"]["columns"] == columns
    assert page.image.shape[:2] == (1598, 1075)


def test_too_many_columns_raise_an_error(corpus):
    fields = {"direction": "horizontal", "columns": 12, "newspaper": {"papers": ["A4"]}}
    with pytest.raises(KumihanError, match="no room for 12 columns"):
        kumihan.Pages(corpus, 1, layout="newspaper", **fields)[0]


def test_no_shape_encloses_a_hole():
    rng = np.random.default_rng(0)
    for _ in range(50):
        free = [Slot(column_step, 0, 70) for column_step in range(12)]
        while free:
            if shape := sample_shape(rng, free, rng.integers(20, 160), 3):
                remaining = subtract_slots(free, shape)
                assert sum(slot.lines for slot in remaining + shape) == sum(slot.lines for slot in free)
                assert all(
                    b.column == a.column + 1 and b.start <= a.start < a.stop <= b.stop for a, b in pairwise(remaining)
                )
                free = remaining


@pytest.mark.parametrize(
    ("title", "first"),
    [("粗大ごみの出し方が変わります", "粗大ごみの出し方が"), ("「すみません」の守備範囲", "「すみません」の")],
)
def test_a_long_headline_wraps_between_words(title, first):
    (deck,) = fit_decks((title,), 30, 5.5)
    assert title[: deck.break_offset] == first


def test_the_header_fits_a_small_page_with_a_large_font_and_a_long_name(corpus):
    options = {"papers": ["A4"], "font_size": 16, "names": ["青葉野みなも灯台守新聞社"], "front_page_odds": 0}
    page = kumihan.Pages(corpus, 1, layout="newspaper", noise="none", dpi=100, newspaper=options)[0]
    blocks = json.loads(page.label_json())["blocks"]
    left, name, right = (get_box(block) for block in blocks if block["kind"] == "header")
    assert left[2] < name[0] and name[2] < right[0]


@pytest.mark.parametrize("layout", ["newspaper", "magazine"])
def test_records_that_share_a_title_do_not_share_a_headline(layout, tmp_path):
    rows = [{"title": "連載の題", "text": "\n".join(make_paragraphs(record)[:2])} for record in range(30)]
    pages = kumihan.Pages(write_rows(tmp_path / "rows.jsonl", rows), 6, layout=layout, noise="none", dpi=100)
    titles = [[block.text for block in page.blocks if block.kind == "title"] for page in pages]
    assert max(map(len, titles)) > 1 and {page_titles.count("連載の題") for page_titles in titles} == {1}


def test_roles_distinguish_decks_and_leads(front_pages):
    roles = {(block.kind, block.role) for page in front_pages for block in page.blocks}
    assert {("title", "title"), ("heading", "deck"), ("paragraph", "lead"), ("header", "page_header")} <= roles


def test_header_and_masthead_texts_do_not_wrap(front_pages):
    for page in front_pages:
        assert [len(block.lines) for block in page.blocks if block.kind == "header"] == [1] * 8
