"""What the first release stored must open in every later one."""

import json
import subprocess
import sys

import msgspec
import pytest
from stored_datasets import FORMAT_1, read_rows

import kumihan
from kumihan.layouts.passages import Passage

PAGE_COUNTS = {"documents": 4, "invoices": 2, "parquet": 2, "webdataset": 2, "worn": 2}


@pytest.mark.parametrize("name", PAGE_COUNTS)
def test_it_verifies_exports_and_shows(name, tmp_path):
    report = kumihan.verify(FORMAT_1 / name, workers=1)
    assert (report.faults, report.notes, report.pages) == ([], [], PAGE_COUNTS[name])
    kumihan.export(FORMAT_1 / name, tmp_path / "out", "imagefolder", workers=1)
    assert [row["id"] for row in read_rows(tmp_path / "out")] == [
        f"{unit:08d}-000" for unit in range(PAGE_COUNTS[name])
    ]
    assert "| Noto Serif JP | OFL-1.1 |" in (tmp_path / "out/README.md").read_text("utf-8")
    assert "00000001-000" in kumihan.preview(FORMAT_1 / name, tmp_path / "gallery.html").read_text("utf-8")


def test_the_released_layout_example_runs_unchanged(tmp_path):
    subprocess.run([sys.executable, FORMAT_1 / "postcard.py", tmp_path / "out"], check=True, capture_output=True)
    report = kumihan.verify(tmp_path / "out", workers=1)
    assert (report.faults, report.pages) == ([], 10)


def test_a_prepared_file_keeps_its_markup_pictures_and_credits():
    source = FORMAT_1 / "prepared/prepared.jsonl"
    marked, plain = kumihan.Pages(source, count=2, noise="none", article={"title_odds": 1})
    assert {"title", "ruby", "table", "figure", "caption"} <= {block.kind for block in marked.blocks}
    assert [block.text for block in marked.blocks if block.kind == "ruby"] == ["ぎょこう"]
    assert [(figure["source"], figure["caption_source"]) for figure in marked.meta["figures"]] == [
        ("artist", "captioner")
    ] * 2
    assert (plain.blocks[0].text, plain.meta["title_source"]) == ("盆地の物語", "writer")


def test_the_stored_keys_of_a_passage_are_pinned():
    """They are derived from Python names, which a refactoring could change."""
    marks = [
        {"type": "Ruby", "start": 0, "stop": 1, "readings": ["あ"]},
        {"type": "Emphasis", "start": 0, "stop": 1, "kind": "dots"},
        {"type": "Coloured", "start": 0, "stop": 1, "colour": [1, 2, 3]},
    ]
    row = json.loads((FORMAT_1 / "prepared/prepared.jsonl").read_bytes().splitlines()[0])
    passages = [*row["kumihan"]["passages"], row["kumihan"]["passages"][0] | {"marks": marks}]
    assert json.loads(msgspec.json.encode(msgspec.convert(passages, list[Passage]))) == passages
