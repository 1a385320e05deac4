"""The article page keeps to the parameters of the Synth-JDoc paper, and a recipe can change them."""

import re
from collections import Counter

import numpy as np
import pytest
from block_font import quads_to_boxes
from PIL import Image

import kumihan

TEXT = "\n".join(["日本の国は、ひろい。あさはさむい。", "日本語をよむ。ほんをかう。"] * 3)
PAGE_COUNT = 320


@pytest.fixture(scope="module")
def make_pages(tmp_path_factory, font_file):
    directory = tmp_path_factory.mktemp("article")
    (directory / "text.txt").write_text(TEXT, "utf-8")
    Image.new("RGB", (60, 30), "red").save(directory / "wide.png")
    Image.new("RGB", (30, 60), "blue").save(directory / "tall.png")

    def create_pages(count, **fields):
        return kumihan.Pages(
            directory / "text.txt", count, fonts=[font_file()], figures=directory, noise="none", **fields
        )

    return create_pages


@pytest.fixture(scope="module")
def labels(make_pages):
    return [page.label for page in make_pages(PAGE_COUNT)]


def get_style_values(labels, name):
    return [label.meta["style"][name] for label in labels]


def get_blocks(label, kind):
    return [block for block in label.blocks if block.kind == kind]


def get_inline_size(block):
    left, top, right, bottom = quads_to_boxes(block.quad)[0]
    return bottom - top if block.direction == "vertical" else right - left


def test_the_eight_combinations_are_equally_likely(labels):
    counts = Counter(zip(get_style_values(labels, "direction"), get_style_values(labels, "columns"), strict=True))
    assert set(counts) == {(variant, columns) for variant in ("vertical", "horizontal") for columns in (1, 2, 3, 4)}
    assert all(22 <= count <= 58 for count in counts.values())  # 40, within three standard deviations


def test_the_inline_size_grows_by_200_px_a_column(labels):
    for label in labels:
        style = label.meta["style"]
        assert {block.direction for block in label.blocks} == {style["direction"]}
        side = label.height if style["direction"] == "vertical" else label.width
        assert side == 800 + 200 * (style["columns"] - 1)


@pytest.mark.parametrize(
    ("name", "minimum", "maximum"),
    [("font_size", 16, 22), ("line_height", 1.6, 2.0), ("margin", 30, 60), ("column_gap", 30, 60)],
)
def test_samples_cover_their_range_and_stay_within_it(labels, name, minimum, maximum):
    values, edge = get_style_values(labels, name), (maximum - minimum) / 10
    assert minimum <= min(values) < minimum + edge and maximum - edge < max(values) <= maximum


def test_the_page_is_set_as_its_meta_says(make_pages):
    for page in make_pages(16, char_boxes="cell", article={"title_odds": 1}):
        style = page.meta["style"]
        axis, size = int(style["direction"] == "vertical"), style["font_size"]
        cells = {block.kind: quads_to_boxes(block.lines[0].char_quads) for block in page.blocks[::-1] if block.lines}
        for kind, scale in {"paragraph": 1, "title": 1.6, "caption": 0.8}.items():
            if kind in cells:
                assert (cells[kind][:, 3 - axis] - cells[kind][:, 1 - axis]).max() == pytest.approx(size * scale, abs=1)
        period = (style["length"] - 2 * style["margin"] + style["column_gap"]) / style["columns"]
        assert (cells["paragraph"][0, axis] - style["margin"]) % period == pytest.approx(size, abs=3)
        assert tuple(page.image[0, 0]) == tuple(style["paper"])


def test_paper_is_near_white_ink_near_black_and_the_rule_faint(labels):
    assert np.min(get_style_values(labels, "paper")) >= 235 and np.max(get_style_values(labels, "ink")) <= 50
    assert len(set(get_style_values(labels, "paper"))) > 10 < len(set(get_style_values(labels, "ink")))
    assert all(0 < opacity <= 0.3 for opacity in get_style_values(labels, "column_rule"))


def test_a_quarter_of_the_pages_open_with_a_title_from_the_text(labels):
    titled = [label for label in labels if get_blocks(label, "title")]
    assert 57 <= len(titled) <= 103
    assert all(label.blocks[0].kind == "title" and label.blocks[0].text in TEXT for label in titled)
    assert Counter(label.meta["title_source"] for label in labels) == {
        "text": len(titled),
        None: PAGE_COUNT - len(titled),
    }


def test_six_paragraphs_have_up_to_three_figures_each_with_a_caption(labels):
    counts = Counter(len(get_blocks(label, "figure")) for label in labels)
    assert set(counts) == {0, 1, 2, 3} and min(counts.values()) >= 57
    for label in labels:
        assert [block.parent for block in get_blocks(label, "caption")] == [b.id for b in get_blocks(label, "figure")]


def test_a_picture_long_along_the_lines_spans_the_columns_half_the_time(labels):
    spans = {True: [], False: []}
    for label in labels:
        style = label.meta["style"]
        for figure in get_blocks(label, "figure") if style["columns"] > 1 else []:
            left, top, right, bottom = quads_to_boxes(figure.quad)[0]
            is_long = get_inline_size(figure) == max(right - left, bottom - top)
            spans[is_long].append(get_inline_size(figure) > (style["length"] - 2 * style["margin"]) / style["columns"])
    assert not any(spans[False])
    assert 0.38 < np.mean(spans[True]) < 0.62


def test_a_page_numbers_its_captions_in_one_of_about_twenty_formats(labels):
    assert 17 <= len(set(get_style_values(labels, "caption_prefix"))) <= 24
    assert 0.1 < np.mean([tint > 0 for tint in get_style_values(labels, "caption_tint")]) < 0.6
    seen = set()
    for label in labels:
        for number, caption in enumerate(get_blocks(label, "caption")):
            numerals = "123"[number], "１２３"[number], "一二三"[number]
            triangle = "▶" if caption.direction == "vertical" else "▲"  # it points back at the picture
            patterns = [
                *(f".?図.?{n}|第{n}図" for n in numerals),
                f"Figure {number + 1}:",
                rf"Fig\. {number + 1}:",
                triangle,
            ]
            (variant,) = (index for index, pattern in enumerate(patterns) if re.match(pattern, caption.text))
            seen.add(variant)
    assert seen == set(range(6))


def test_the_transcription_is_the_title_then_whole_paragraphs_and_captions(labels):
    for label in labels:
        parts = label.text.split("\n\n")[len(get_blocks(label, "title")) :]
        assert [part for part in parts if part in TEXT.split("\n")] == TEXT.split("\n")
        assert [part for part in parts if part not in TEXT.split("\n")] == [
            b.text for b in get_blocks(label, "caption")
        ]


def test_a_recipe_sets_the_ranges(make_pages):
    article = {"font_size": 30, "margin": [70, 80], "vertical_odds": 1, "columns": [2, 2], "length": 500}
    for page in make_pages(6, article=article | {"length_per_column": 100, "title_odds": 0}):
        style = page.meta["style"]
        assert (style["font_size"], style["direction"], style["columns"]) == (30, "vertical", 2)
        assert 70 <= style["margin"] <= 80 and page.image.shape[0] == 600
        assert not get_blocks(page, "title")


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ({"length": 100, "margin": 45}, "impossible page size"),
        ({"length": 400, "columns": 12}, "impossible page size"),
        ({"length": 60_000, "margin": 20_000}, "limit"),
        ({"font_size": 0}, "font_size"),
        ({"columns": 0}, "columns"),
        ({"direction": "diagonal"}, "direction"),
        ({"font_sise": 20}, "font_size"),
        ({"ink": (250, 250, 250)}, "could not be read"),
        ({"char_boxes": "loose"}, "char_boxes"),
        ({"line_height": float("nan")}, "line_height"),
    ],
    ids=str,
)
def test_an_impossible_style_is_refused(style, cause):
    with pytest.raises(kumihan.KumihanError, match=cause):
        kumihan.render("国", **style)


@pytest.mark.parametrize("text", ["", " \n　\n", "\u200b", "\u200b \u200b"], ids=ascii)
def test_a_text_with_no_visible_characters_is_refused(text):
    with pytest.raises(kumihan.KumihanError, match="no visible text"):
        kumihan.render(text)
