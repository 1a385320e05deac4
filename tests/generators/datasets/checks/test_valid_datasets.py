"""`verify` reports no false positives, and computes the statistics."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from stored_datasets import DOCUMENTS, edit_label, write_pages

import kumihan
from kumihan.engine.raster import Raster
from kumihan.generators.datasets.checks.metadata import find_shard
from kumihan.generators.datasets.checks.page import check_page
from kumihan.generators.datasets.manifest import Manifest
from kumihan.generators.datasets.output import get_shard_units
from kumihan.generators.datasets.reading import Row

LAYOUTS = ["article", "book", "newspaper", "magazine", "report", "invoice"]
PROSE = "山路を登りながら、こう考えた。智に働けば角が立つ。情に棹させば流される。意地を通せば窮屈だ。"


def list_issues(page):
    style, noise = page.meta["style"], page.meta.get("noise", {"profile": "none"})["profile"]
    row = Row(
        "", "", page.id, page.meta["source_ids"], page.text, style["direction"] == "vertical", style["columns"], noise
    )
    return list(check_page(row, page.label, page.pil))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_passes_clean_and_degraded(layout):
    """`benchmarks/verify.py` tries every pair of layout and noise, on many pages."""
    char_boxes, noise = ("ink", "cell")[LAYOUTS.index(layout) % 2], ("scan", "camera")[LAYOUTS.index(layout) // 3]
    page = kumihan.Pages(count=1, layout=layout, noise="none", char_boxes=char_boxes, figures="none", dpi=100)[0]
    assert list_issues(page) == []
    assert list_issues(kumihan.degrade(page, noise, strength=2)) == []


@pytest.mark.parametrize("char_boxes", ["ink", "cell"])
@pytest.mark.parametrize(
    "text",
    [
        "ーーーーーー――……",
        "一一一一一一一一",
        "ああああああああああ",
        "ﾖｳｼｶﾞﾂﾏｯﾃｲﾏｽ",
        "Sideways words 12 1. 2026年",
        "。",
        "😀😀😀😀😀😀",
    ],
)
def test_unusual_text_passes(text, char_boxes, direction):
    assert list_issues(kumihan.render(text, char_boxes=char_boxes, direction=direction)) == []


def test_light_text_on_a_dark_band_passes():
    page = kumihan.render(PROSE * 2, length=400)
    image, band = page.image.copy(), int(page.lines[2].quad[1]) - 3
    image[:band] = 255 - image[:band]
    assert list_issues(replace(page, raster=Raster(image))) == []


def test_a_repeated_atypical_letter_counts_once():
    page = kumihan.render("山路を登りながら考えた" + "田" * 11, font="sans")
    image = page.image.copy()
    for left, top, right, bottom in page.char_quads[11:, [0, 1, 4, 5]].astype(int):
        image[top:bottom, left:right] = 255 - image[top:bottom, left:right]
    assert list_issues(replace(page, raster=Raster(image))) == []


def render_outlined(text):
    page = kumihan.render(text, font="sans", font_size=30)
    image = 255 - cv2.Canny(cv2.erode(page.image, np.ones((3, 3), np.uint8)), 100, 200)[..., None].repeat(3, axis=2)
    return replace(page, raster=Raster(image), meta=page.meta | {"fonts": ["Outline.ttf"]})


def test_one_matching_line_does_not_invalidate_an_outlined_block():
    page, plain = render_outlined(PROSE * 5), kumihan.render(PROSE * 5, font="sans", font_size=30)
    first_line = slice(int(page.lines[0].quad[5]) + 3)
    page.raster.pixels[first_line] = plain.image[first_line]
    assert list_issues(page) == []


def test_an_outlined_font_passes_and_its_damage_does_not():
    page, other = render_outlined(PROSE * 2), render_outlined(PROSE[::-1] + PROSE[1::2] + PROSE[::2])
    assert list_issues(page) == []
    assert list_issues(replace(page, meta=page.meta | {"fonts": []}))  # it passes only because of the font
    assert "does not show the text" in list_issues(replace(page, raster=other.raster))[0][1]


def test_any_meta_passes(tmp_path):
    write_pages(tmp_path, {"a": kumihan.render(PROSE)})
    with edit_label(tmp_path, 0) as label:
        label["meta"] = {"style": 3, "noise": [], "fonts": "x"}
    report = kumihan.verify(tmp_path)
    assert (report.ok, report.makeup.fonts, report.makeup.layouts) == (True, {"unknown": 1}, {"unknown": 1})


def test_statistics(tmp_path):
    statistics = kumihan.verify(DOCUMENTS, workers=1).makeup
    assert statistics.directions == {"horizontal": 3, "vertical": 1}
    assert statistics.layouts == {"article": 3, "report": 1}
    assert statistics.noise == {"none": 2, "scan": 2}
    assert (statistics.fonts.total(), statistics.blocks["cell"]) == (4, 9)

    statistics = kumihan.verify(write_pages(tmp_path, {"a": kumihan.render("猫 猫猫ねね鬱葛\U000e0100")})).makeup
    assert statistics.find_rarest(3) == [("葛\U000e0100", 1), ("鬱", 1), ("ね", 2)]
    assert json.loads(json.dumps(statistics.compute_coverage())) == {
        "Hiragana": [1, 83], "Katakana": [0, 86], "ASCII": [0, 94],
        "JIS level 1 kanji": [2, 2965], "JIS level 2 kanji": [1, 3390],
    }  # fmt: skip


def test_a_shard_is_valid(tmp_path):
    kumihan.generate(output=tmp_path, pages=7, shard="1/3", noise="none", figures="none", workers=1)
    report = kumihan.verify(tmp_path)
    assert (report.ok, report.notes) == (True, ["This is shard 1/3 of its run: 2 of 7 units"])


@pytest.mark.parametrize("storage", [{"format": "imagefolder"}, {"format": "parquet", "units_per_file": 8}], ids=str)
def test_every_shard_is_recognised_and_an_interrupted_run_is_not(storage):
    manifest = Manifest(storage, [], [], format=1, version="", seed=0, units=101)
    for count in range(2, 14):
        for index in range(count):
            units = get_shard_units(kumihan.Recipe(shard=f"{index}/{count}", **storage), 101)
            assert get_shard_units(kumihan.Recipe(shard=find_shard(np.array(units), manifest), **storage), 101) == units
    assert find_shard(np.arange(96), manifest) is None


@pytest.mark.parametrize(
    ("font", "length", "is_reported"), [(None, 10, True), ("Other.ttf", 10, False), ("Other.ttf", 20, True)]
)
def test_a_short_single_line_is_checked_by_shape_only_in_a_bundled_font(font, length, is_reported):
    """A heavy or brush font can match well in the body and no better than chance in a small caption."""
    lines = "国語辞典編集者読書感想文発表会場案内図面", "東京都千代田区永町駅前商店街振興組合本部"
    labelled, drawn = (kumihan.render(f"{PROSE * 6}\n{line[:length]}") for line in lines)
    fonts = {"fonts": [font], "style": labelled.meta["style"] | {"font": font}} if font else {}
    assert bool(list_issues(replace(labelled, raster=drawn.raster, meta=labelled.meta | fonts))) == is_reported
