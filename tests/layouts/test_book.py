import json

import pytest
from block_font import quads_to_boxes
from layout_checks import find_page_errors, find_text_errors, measure_largest_blank
from PIL import Image

import kumihan
from kumihan.generators.datasets.page_generator import PageGenerator
from kumihan.generators.recipes.loader import make_recipe
from kumihan.generators.sources.corpus import open_corpus

STORY = "\n".join(f"第{number}の段落には、同じような文がいくつも続いている。" * 5 for number in range(40))


def generate_book(source, **fields):
    return list(PageGenerator(make_recipe(inputs=[source], layout="book", noise="none", **fields)).generate_pages(0))


def get_texts(page, *kinds):
    return [block.text for block in page.blocks if block.kind in kinds]


@pytest.mark.parametrize(("dpi", "size"), [(100, (413, 583)), (300, (1240, 1748))])
def test_a_bunko_is_105_by_148_millimetres(dpi, size):
    page = kumihan.Pages(count=1, layout="book", dpi=dpi, book={"formats": "bunko"}, noise="none")[0]
    assert (page.width, page.height) == size


@pytest.mark.parametrize("seed", range(4))
def test_a_chapter_opens_once_and_its_pages_count_up(jsonl, seed):
    source = jsonl({"text": STORY, "title": "長い話"})
    pages = generate_book(source, seed=seed, book={"title_odds": 1, "running_head_odds": 1, "formats": "bunko"})
    assert [get_texts(page, "title") for page in pages] == [["長い話"]] + [[]] * (len(pages) - 1)
    margin_texts = ["".join(get_texts(page, "header", "footer")) for page in pages]
    page_numbers = [int(text.replace("長い話", "").strip()) for text in margin_texts]
    assert page_numbers == list(range(page_numbers[0], page_numbers[0] + len(pages)))
    assert "長い話" not in margin_texts[0]
    assert "長い話" in margin_texts[1] + margin_texts[2]


def test_two_columns_choose_a_two_tier_page(jsonl):
    page = generate_book(jsonl({"text": STORY}), columns=2, direction="vertical")[0]
    tops = {
        line.quad[1] > page.height / 2 for block in page.blocks if block.kind == "paragraph" for line in block.lines
    }
    assert (page.meta["style"]["format"], tops) == ("two-tier", {False, True})


def generate_illustrated_book(jsonl, tmp_path, size, positions, **fields):
    Image.new("RGB", size, "teal").save(tmp_path / "picture.png")
    figures = [
        {"path": "picture.png", "caption": f"挿絵{n}", "after_paragraph": position}
        for n, position in enumerate(positions)
    ]
    source = jsonl({"text": "\n".join(STORY.split("\n")[:14]), "figures": figures})
    pages = generate_book(source, dpi=100, book={"formats": "shiroku", "title_odds": 0}, **fields)
    labels = [json.loads(page.label_json()) for page in pages]
    errors = [error for page, label in zip(pages, labels, strict=True) for error in find_page_errors(page.image, label)]
    assert errors + find_text_errors(STORY.split("\n")[:14], labels) == []
    assert [text for page in pages for text in get_texts(page, "caption")] == [
        f"挿絵{n}" for n in range(len(positions))
    ]
    return pages, labels


@pytest.mark.parametrize("seed", range(3))
def test_text_runs_under_a_picture_that_is_shorter_than_a_line(jsonl, tmp_path, seed):
    pages, labels = generate_illustrated_book(jsonl, tmp_path, (60, 40), (0, 5), direction="vertical", seed=seed)
    for page in pages:
        lines = [
            quads_to_boxes(line.quad)[0] for block in page.blocks if block.kind == "paragraph" for line in block.lines
        ]
        for left, top, right, bottom in (
            quads_to_boxes(block.quad)[0] for block in page.blocks if block.kind == "figure"
        ):
            crossing = [line for line in lines if line[0] < right and line[2] > left]
            assert len(crossing) >= 5 and min(line[1] for line in crossing) > bottom
            assert top == pytest.approx(min(line[1] for line in lines), abs=3)
    assert max(map(measure_largest_blank, labels[:-1])) < 0.15


@pytest.mark.parametrize("size", [(60, 40), (20, 60), (90, 10)])
def test_pictures_in_a_row_and_at_the_very_end_are_all_placed(jsonl, tmp_path, direction, size):
    generate_illustrated_book(jsonl, tmp_path, size, (-1, 2, 2, 2, 13), direction=direction)


def test_a_long_title_wraps_between_words(jsonl):
    source = jsonl({"text": STORY, "title": "梅雨前線、週末にかけて活発になる見込み"})
    page = generate_book(source, direction="vertical", columns=2, book={"title_odds": 1})[0]
    (title,) = (block for block in page.blocks if block.kind == "title")
    assert [line.text for line in title.lines] == ["梅雨前線、週末にかけて", "活発になる見込み"]


@pytest.mark.parametrize("seed", range(3))
def test_the_largest_text_keeps_its_running_header_on_the_page(seed):
    options = {"formats": "bunko", "points": 24, "title_odds": 0, "running_head_odds": 1}
    page = kumihan.Pages(count=1, layout="book", dpi=100, seed=seed, book=options, noise="none")[0]
    assert (page.height, find_page_errors(page.image, json.loads(page.label_json()))) == (583, [])


def test_a_page_break_in_the_source_starts_a_page(jsonl):
    pages = generate_book(jsonl({"text": "前の章。\n［＃改ページ］\n後の章。"}), figures="none")
    assert [get_texts(page, "paragraph") for page in pages] == [["前の章。"], ["後の章。"]]


@pytest.mark.parametrize("name", ["92_ruby_164", "127_ruby_150", "682_ruby_15413"])
def test_every_reading_of_an_aozora_file_is_drawn_on_its_base(shared_data, name):
    source = shared_data / "texts" / "aozora" / f"{name}.txt"
    with open_corpus([source]) as corpus:
        marks = [(p.text, mark) for p in corpus[0].passages for mark in p.marks if hasattr(mark, "readings")]
    drawn = [
        (page.blocks[b.parent].text[slice(*b.base)], b.text)
        for page in generate_book(source)
        for b in page.blocks
        if b.base
    ]
    assert drawn == [(text[mark.start : mark.stop], "".join(mark.readings)) for text, mark in marks]
