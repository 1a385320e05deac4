"""A row's columns. A flag or recipe field overrides a column, and a column overrides random sampling."""

import pytest
from PIL import Image

import kumihan

TEXT = "吾輩は猫である。\n名前はまだ無い。\nどこで生れたか。\n見当がつかぬ。"


@pytest.fixture
def generate_pages(jsonl, tmp_path):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "cat.png")
    return lambda row, count=12, **fields: list(
        kumihan.Pages(jsonl({"text": TEXT} | row), count, noise="none", **fields)
    )


def get_directions_and_columns(generate_pages):
    return {(page.blocks[0].direction, page.meta["style"]["columns"]) for page in generate_pages}


def get_block_kinds(page):
    return [block.kind for block in page.blocks if not block.continues]


@pytest.mark.parametrize(
    ("row", "fields", "expected"),
    [
        ({"is_vertical": True, "num_columns": 3}, {}, {("vertical", 3)}),
        ({"is_vertical": False, "num_columns": 1}, {"article": {"vertical_odds": 1}}, {("horizontal", 1)}),
        ({"is_vertical": True, "num_columns": 3}, {"direction": "horizontal"}, {("horizontal", 3)}),
        ({"is_vertical": True, "num_columns": 3}, {"columns": 2}, {("vertical", 2)}),
        ({"is_vertical": None, "num_columns": 3}, {}, {("vertical", 3), ("horizontal", 3)}),
    ],
    ids=str,
)
def test_direction_and_columns(generate_pages, row, fields, expected):
    assert get_directions_and_columns(generate_pages(row, figures="none", **fields)) == expected


def test_a_flag_overrides_the_recipe_file_which_overrides_the_column(generate_pages, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('direction = "horizontal"\ncolumns = 2\nfigures = "none"\n[article]\nfont_size = 17\nindent = 0')
    results = generate_pages(
        {"is_vertical": True, "num_columns": 3}, 3, recipe=recipe, columns=1, article={"indent": 2}
    )
    assert get_directions_and_columns(results) == {("horizontal", 1)}
    assert {(page.meta["style"]["font_size"], page.meta["style"]["indent"]) for page in results} == {(17, 2)}


@pytest.mark.parametrize(("odds", "expected"), [(0, {None}), (0.5, {None, "input"}), (1, {"input"})])
def test_the_title_gives_the_text_and_the_recipe_the_probability(generate_pages, odds, expected):
    results = generate_pages({"title": "猫の話"}, figures="none", article={"title_odds": odds})
    assert {page.meta["title_source"] for page in results} == expected
    assert all(page.text.startswith("猫の話\n\n吾輩" if page.meta["title_source"] else "吾輩") for page in results)


def test_a_rows_figures_are_at_its_positions(generate_pages):
    figures = [{"path": "cat.png", "caption": "三毛猫", "after_paragraph": after} for after in (2, -1)]
    for page in generate_pages({"figures": figures}, 6, article={"title_odds": 0}):
        assert get_block_kinds(page) == ["figure", "caption", *["paragraph"] * 3, "figure", "caption", "paragraph"]
        assert all(block.text.endswith("三毛猫") for block in page.blocks if block.kind == "caption")
        x, y = (int(value) + 5 for value in page.blocks[0].quad[:2])
        assert page.image[y, x].tolist() == [255, 0, 0]


@pytest.mark.parametrize(("figures", "flag"), [([], None), ([{"path": "cat.png"}], "none"), ([{"path": "x"}], "none")])
def test_an_empty_list_or_the_flag_means_no_figures(generate_pages, figures, flag):
    assert not any("figure" in get_block_kinds(page) for page in generate_pages({"figures": figures}, figures=flag))


def test_the_flag_draws_figures_in_place_of_the_rows(generate_pages):
    results = generate_pages({"figures": [{"path": "cat.png", "caption": "三毛猫"}]}, 6, figures="drawn")
    assert any("figure" in get_block_kinds(page) for page in results) and not any(
        "三毛猫" in page.text for page in results
    )


@pytest.mark.parametrize("title", ["\u200b", " ", "猫\nの話", "猫\tの話"], ids=ascii)
def test_an_unusual_title_or_caption_leaves_no_empty_block_and_no_geta(generate_pages, title):
    row = {"title": title, "figures": [{"path": "cat.png", "caption": title}]}
    (page,) = generate_pages(row, 1, article={"title_odds": 1, "caption_prefixes": [""]})
    assert all(block.text.strip() for block in page.blocks if block.kind != "figure")
    assert "〓" not in page.text
