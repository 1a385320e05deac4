"""A run, from records to a dataset directory."""

import json
import sys
from multiprocessing import active_children

import pytest
from PIL import Image

import kumihan


@pytest.fixture
def generate_rows(tmp_path, font_file):
    def generate(source, name="out", **fields):
        defaults = {
            "workers": 1,
            "noise": "none",
            "figures": "none",
            "fonts": [font_file()],
            "article": {"title_odds": 0},
        }
        generate.summary = kumihan.generate(source, tmp_path / name, **defaults | fields)
        return [json.loads(line) for line in (tmp_path / name / "metadata.jsonl").read_bytes().splitlines()]

    return generate


def test_the_directory_is_an_imagedirectory(generate_rows, jsonl, tmp_path, contents):
    first = {"id": "a.b/../c", "text": "日本\t国\n語", "is_vertical": True, "num_columns": 2}
    rows = generate_rows(jsonl(first, {"text": "国😀😀"}))
    assert rows[0] == {
        "file_name": "images/00000/00000000-000.png",
        "labels": "labels/00000/00000000-000.json",
        "id": "00000000-000",
        "source_ids": ["a.b/../c"],
        "text": "日本\t国\n\n語",
        "is_vertical": True,
        "num_columns": 2,
        "noise_type": "none",
    }
    assert (rows[1]["source_ids"], rows[1]["text"]) == (["1"], "国〓〓")
    files = {f"out/{row[key]}" for row in rows for key in ("file_name", "labels")}
    assert set(contents(tmp_path)) == files | {"out/metadata.jsonl", "out/manifest.json", "out/README.md", "rows.jsonl"}
    for row in rows:
        label = json.loads((tmp_path / "out" / row["labels"]).read_bytes())
        with Image.open(tmp_path / "out" / row["file_name"]) as image:
            assert (label["id"], label["text"], label["width"], label["height"]) == (
                row["id"],
                row["text"],
                *image.size,
            )
    assert (generate_rows.summary.pages, generate_rows.summary.characters, generate_rows.summary.missing) == (
        2,
        8,
        {"😀": 2},
    )


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"noise": "scan"}, "JPEG"),
        ({"noise": "scan", "image_format": "png"}, "PNG"),
        ({"image_format": "webp"}, "WEBP"),
    ],
)
def test_image_formats(generate_rows, jsonl, tmp_path, fields, kind):
    (row,) = generate_rows(jsonl({"text": "国"}), **fields)
    with Image.open(tmp_path / "out" / row["file_name"]) as image:
        assert image.format == kind == Image.registered_extensions()["." + row["file_name"].rpartition(".")[2]]


def test_a_count_cycles_through_the_input_in_order(generate_rows, jsonl):
    rows = generate_rows(jsonl(*({"id": name, "text": "国"} for name in "abc")), pages=20, workers=2)
    assert [row["id"] for row in rows] == [f"{unit:08d}-000" for unit in range(20)]
    assert "".join(row["source_ids"][0] for row in rows) == ("abc" * 7)[:20]


def test_4000_characters_are_one_page_and_more_are_split_between_paragraphs(generate_rows, jsonl):
    paragraphs = [kana * 999 + "。" for kana in "あいうえ"]
    rows = generate_rows(jsonl({"text": "\n".join(paragraphs)}, {"text": "\n".join([*paragraphs, "お"])}))
    assert [row["id"] for row in rows] == ["00000000-000", "00000001-000", "00000001-001"]
    assert rows[0]["text"].split("\n\n") == paragraphs
    assert [part for row in rows[1:] for part in row["text"].split("\n\n")] == [*paragraphs, "お"]


def test_one_endless_paragraph_continues_over_pages_under_one_title(generate_rows, jsonl, tmp_path):
    text = "日本の国である。" * 1100
    rows = generate_rows(jsonl({"text": text, "title": "語"}), article={"title_odds": 1})
    assert "".join(row["text"] for row in rows) == "語\n\n" + text
    first_blocks = [json.loads((tmp_path / "out" / row["labels"]).read_bytes())["blocks"][0] for row in rows]
    assert [block.get("continues", False) for block in first_blocks] == [False, True, True]


def test_with_a_count_a_long_text_is_taken_from_a_seeded_offset(generate_rows, jsonl):
    source = jsonl({"text": "\n".join(kana * 40 for kana in "あいうえおかきくけこ")})
    first, again, other = (
        [row["text"] for row in generate_rows(source, name, pages=10, seed=seed, content={"page_characters": 50})]
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first == again != other and len(first) == 10 and len(set(first)) > 3


def test_a_long_records_figures_are_each_set_once(generate_rows, jsonl, tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "a.png")
    figures = [
        {"path": "a.png", "caption": "図" + "アイウエ"[after + 1], "after_paragraph": after} for after in range(-1, 3)
    ]
    source = jsonl({"text": "\n".join(["あ" * 30, "い" * 130, "う" * 30]), "figures": figures})
    rows = generate_rows(source, figures=None, content={"page_characters": 50})
    text = "".join(row["text"] for row in rows)
    assert [kana for kana in dict.fromkeys(text) if kana in "アあイいウうエ"] == list("アあイいウうエ")
    assert [text.count(kana) for kana in "アイウエ"] == [1] * 4 and text.index("ウ") > text.rindex("い")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_pages(generate_rows, tmp_path, contents, encoding, line_end):
    text = "吾輩は猫である。\n\n名前はまだ無い。\n"
    for name, data in {"plain": text.encode(), "other": text.replace("\n", line_end).encode(encoding)}.items():
        (tmp_path / "in.txt").write_bytes(data)
        generate_rows(tmp_path / "in.txt", name)
    defaults, other = (contents(tmp_path / name) | {"manifest.json": None} for name in ("plain", "other"))
    assert other == defaults


def test_a_row_of_invisible_characters_is_skipped_like_an_empty_one(generate_rows, jsonl):
    rows = generate_rows(jsonl({"text": "国"}, {"text": "\u200b\ufeff"}, {"text": ""}, {"text": "本"}))
    assert ([row["text"] for row in rows], generate_rows.summary.skipped_rows) == (["国", "本"], 2)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_on_every_page_stops_the_run_and_frees_the_directory(generate_rows, jsonl, workers):
    source = jsonl({"text": "国"})
    with pytest.raises(kumihan.KumihanError, match=r"rows\.jsonl.*impossible page size"):
        generate_rows(source, pages=10**7, workers=workers, article={"length": 20, "length_per_column": 0})
    assert active_children() == []
    assert len(generate_rows(source)) == 1


@pytest.mark.parametrize("lines", [900, 1900])  # past the 32,767 px of OpenCV's remap, and the 65,500 px of JPEG
def test_a_record_of_many_short_lines_does_not_stop_a_noisy_run(generate_rows, jsonl, lines):
    article = {"length": 160, "font_size": 20, "line_height": 2, "title_odds": 0}
    rows = generate_rows(jsonl({"text": "はい\n" * lines}), columns=1, noise="scan", article=article)
    assert "".join(row["text"] for row in rows).count("はい") == lines


def test_a_page_longer_than_opencv_remaps_is_verified(tmp_path, jsonl, direction):
    article = {"length": 160, "font_size": 20, "line_height": 2, "title_odds": 0}
    fields = {"columns": 1, "noise": "none", "figures": "none", "direction": direction, "article": article}
    kumihan.generate(jsonl({"text": "はい\n" * 900}), tmp_path / "out", **fields)
    assert kumihan.verify(tmp_path / "out").ok
    (path,) = tmp_path.glob("out/images/*/*")
    with Image.open(path) as image:
        assert max(image.size) > 32_767
        image.rotate(180).save(path)
    assert not kumihan.verify(tmp_path / "out").ok


def test_without_ray_the_flag_names_the_extra(generate_rows, jsonl, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(kumihan.KumihanError, match="from the `ray` extra"):
        generate_rows(jsonl({"text": "国"}), ray="auto")
