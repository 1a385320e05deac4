"""Tests specific to the magazine layout. `test_every_layout.py` has those for all layouts."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest
from block_font import quads_to_boxes
from layout_checks import find_page_errors, find_text_errors, measure_largest_blank
from PIL import Image

import kumihan
from kumihan.generators.datasets.page_generator import PageGenerator
from kumihan.generators.recipes.loader import make_recipe

STORY = [
    f"市民会館では第{number}回の講座を開きます。" + "地域の歴史を学ぶ催しが続いています。" * 5 for number in range(60)
]


def generate_pages(count, **fields):
    return list(kumihan.Pages(count=count, **{"layout": "magazine", "noise": "none", "dpi": 100} | fields))


def generate_issue(source, **fields):
    recipe = make_recipe(inputs=[source], layout="magazine", noise="none", dpi=100, **fields)
    return list(PageGenerator(recipe).generate_pages(0))


def get_label(page):
    return json.loads(page.label_json())


def get_blocks(page, *kinds):
    return [block for block in page.blocks if block.kind in kinds]


def get_pixels(page, block):
    left, top, right, bottom = map(int, quads_to_boxes(block.quad)[0])
    return page.image[top:bottom, left:right].reshape(-1, 3)


@pytest.fixture(scope="module")
def pages():
    return generate_pages(40)


def test_pages_have_standard_paper_sizes_and_no_large_blank(pages):
    sizes = {(page.meta["style"]["paper_size"], page.width, page.height) for page in pages}
    assert sizes == {("A4", 827, 1169), ("B5", 717, 1012)}
    assert max(measure_largest_blank(get_label(page)) for page in pages[:12]) < 0.15


def test_seeds_differ_in_structure(pages):
    styles = [page.meta["style"] for page in pages]
    assert {style["design"] for style in styles} == {"banner", "tab", "card", "rule"}
    assert {article["ground"] for style in styles for article in style["articles"]} == {"open", "tinted", "ruled"}
    assert sum(len({block.direction for block in get_blocks(page, "paragraph")}) == 2 for page in pages) >= 8
    pairs = [[quads_to_boxes(block.quad)[0] for block in get_blocks(page, "title")[:2]] for page in pages]
    assert {abs(pair[0][1] - pair[1][1]) < 80 for pair in pairs if len(pair) == 2} == {True, False}  # beside, below


def test_articles_are_in_reading_order_between_header_and_footer(pages):
    for page in pages:
        indices = [block.article for block in page.blocks if block.kind not in ("header", "footer")]
        assert indices == sorted(indices)
        assert set(indices) == set(range(len(page.meta["style"]["articles"])))
        assert (page.blocks[0].kind, page.blocks[-1].kind) == ("header", "footer")


def test_the_banner_has_light_text_on_a_dark_band():
    page = generate_pages(1, magazine={"designs": "banner", "schemes": "navy"})[0]
    pixels = get_pixels(page, page.blocks[0])
    assert tuple(page.image[2, 2]) == tuple(pixels.min(axis=0)) == (24, 52, 116)
    assert tuple(pixels.max(axis=0)) == (255, 255, 255)


def test_text_wraps_around_pictures(direction):
    def has_narrowed_paragraph(page):
        """Whether a paragraph continues in the same column with a smaller inline size."""
        axis = 1 if direction == "vertical" else 0
        spans = [(block, quads_to_boxes(block.quad)[0][axis::2]) for block in get_blocks(page, "paragraph")]
        return any(
            block.continues and len(block.lines) > 1 and a[0] < b[1] and b[0] < a[1] and np.ptp(b) < np.ptp(a) - 40
            for (_, a), (block, b) in pairwise(spans)
        )

    pages = generate_pages(8, direction=direction, magazine={"wrap_odds": 1, "tier_measure": 20})
    assert any(map(has_narrowed_paragraph, pages))
    assert [fault for page in pages for fault in find_page_errors(page.image, get_label(page))] == []


def test_a_question_is_made_from_its_answer_and_both_have_badges(direction):
    page = generate_pages(1, direction=direction, magazine={"questions_odds": 1})[0]
    parts = page.text.split("\n\n")
    starts = [index for index, part in enumerate(parts) if part == "Q"]
    assert len(starts) >= 2
    for index in starts[:-1]:  # the last answer may continue on the next page
        question, badge, answer = parts[index + 1 : index + 4]
        assert badge == "A"
        assert re.sub("について.*|とは？|のポイントは？", "", question) in answer


def test_a_long_text_continues_under_one_title_on_consecutive_pages(jsonl, direction):
    pages = generate_issue(jsonl({"title": "講座", "text": "\n".join(STORY)}), direction=direction)
    assert [[block.text for block in get_blocks(page, "title")] for page in pages] == [["講座"]] + [[]] * (
        len(pages) - 1
    )
    page_numbers = [int(block.text) for page in pages for block in get_blocks(page, "footer") if block.text.isdigit()]
    assert page_numbers == list(range(page_numbers[0], page_numbers[0] + len(pages)))
    assert find_text_errors(STORY, [get_label(page) for page in pages]) == []


@pytest.mark.parametrize("columns", [1, 4])
def test_the_first_article_has_the_requested_column_count(jsonl, direction, columns):
    source = jsonl({"text": "\n".join(STORY)})
    (page,) = generate_pages(1, inputs=[source], direction=direction, columns=columns, figures="none")
    ends = sorted(
        quads_to_boxes(block.quad)[0][3 if direction == "vertical" else 2] for block in get_blocks(page, "paragraph")
    )
    assert 1 + (np.diff(ends) > 100).sum() == page.meta["style"]["columns"] == columns


def test_too_many_columns_raise_an_error():
    with pytest.raises(kumihan.KumihanError, match="no room for 12 column"):
        generate_pages(1, columns=12)


def test_all_input_pictures_are_placed_and_none_is_added(jsonl, tmp_path, direction):
    Image.new("RGB", (60, 40), "red").save(tmp_path / "source.png")
    row = {"text": "\n".join(STORY[:4]), "figures": [{"path": "source.png", "caption": "会館"}] * 3}
    pages = generate_issue(jsonl(row), direction=direction)
    assert [figure["source"] for page in pages for figure in page.meta["figures"]] == ["source.png"] * 3


def test_pages_without_pictures_are_still_full():
    for page in generate_pages(6, figures="none"):
        assert not get_blocks(page, "figure")
        assert measure_largest_blank(get_label(page)) < 0.15


def test_a_long_title_is_reduced_to_a_phrase(jsonl):
    (page,) = generate_issue(jsonl({"title": "長い題名の" * 200, "text": "終"}))
    assert len(get_blocks(page, "title")[0].text) <= 60
    assert find_page_errors(page.image, get_label(page)) == []


@pytest.mark.parametrize("lines", [("第2四半期の", "業績について"), ("粗大ごみの出し方が", "変わります")])
def test_a_two_line_title_wraps_between_words(jsonl, lines):
    source = jsonl(*({"text": "\n".join(STORY[:3]), "title": "".join(lines)} for _ in range(4)))
    pages = generate_pages(20, inputs=source, magazine={"beside_odds": 1, "papers": "B5", "font_size": 11})
    titles = {tuple(line.text for line in block.lines) for page in pages for block in get_blocks(page, "title")}
    assert lines in titles and {title for title in titles if "".join(title) == "".join(lines)} <= {
        lines,
        ("".join(lines),),
    }


def test_the_last_line_of_a_lead_has_a_minimum_length(pages):
    headings = [block for page in pages for block in get_blocks(page, "heading") if len(block.text) >= 28]
    leads = [block for block in headings if len(block.lines) > 1 and block.text.endswith("。")]
    assert len(leads) > 5 and min(len(block.lines[-1].chars) for block in leads) >= 6


def test_roles_distinguish_the_kinds_of_heading_and_footer(pages):
    assert {"badge", "standfirst", "section_heading"} <= {b.role for page in pages for b in get_blocks(page, "heading")}
    for page in pages:
        assert sorted(block.role for block in get_blocks(page, "footer")) == ["page_footer", "page_number"]
