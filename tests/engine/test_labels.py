"""The label format, its published schema, and the page object that carries it.

Run this file to write the schema afresh.
"""

import copy
import json
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest
from PIL import Image

import kumihan

SCHEMA = Path(__file__).resolve().parents[2] / "engine" / "label.schema.json"


def build_schema():
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Kumihan page label"}
    return header | msgspec.json.schema(kumihan.Label)


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text("utf-8")))


@pytest.fixture(scope="module")
def label():
    return json.loads(msgspec.json.encode(kumihan.render("縦書", direction="vertical").label))


def test_the_schema_is_current_and_well_formed(validator):
    assert validator.schema == build_schema(), "regenerate it with: python tests/engine/test_labels.py"
    validator.check_schema(validator.schema)


def test_real_output_validates(validator, jsonl, tmp_path):
    source = jsonl({"text": "吾輩は猫である。\n名前は まだ無い😀。\nどこで生れたか。\n12月のこと。"})
    mix = {"none": 1, "scan": 1, "augraphy": 0}
    kumihan.generate(source, tmp_path / "out", pages=8, workers=1, article={"title_odds": 0.5}, degradation=mix)
    labels = [json.loads(path.read_bytes()) for path in (tmp_path / "out/labels").rglob("*.json")]
    assert {block["kind"] for label in labels for block in label["blocks"]} >= {"title", "figure", "caption"}
    for label in labels:
        validator.validate(label)


def test_the_schema_covers_ruby_tables_articles_and_invoices(validator, label):
    block = label["blocks"][0]
    kinds = ["title", "heading", "caption", "footnote", "header", "footer", "figure", "figure_text"]
    blocks = [
        *(block | {"kind": kind, "article": 1, "continues": True} for kind in kinds),
        block | {"kind": "ruby", "parent": 0, "base": [0, 2]},
        block | {"kind": "table", "lines": [], "html": "<table></table>"},
        block | {"kind": "cell", "parent": 9, "row": 0, "column": 1, "row_span": 1, "column_span": 2},
    ]
    item = {"description": "紙", "quantity": 2, "unit_price": 50, "amount": 100}
    record = {"issuer": "甲", "recipient": None, "items": [item], "subtotal": 100, "total": 110}
    record["taxes"] = [{"rate": 0.1, "amount": 10}]
    fields = [{"name": "total", "text": "110", "quad": block["quad"]}]
    validator.validate(label | {"blocks": blocks, "fields": fields, "record": record})
    assert not validator.is_valid(label | {"record": record | {"total": "110円"}})


MISSING = object()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("format", 2),
        ("id", 42),
        ("width", 0),
        ("height", 1.5),
        *((key, MISSING) for key in ("format", "id", "width", "height", "text", "blocks", "meta")),
        *((f"blocks.0.{key}", MISSING) for key in ("id", "kind", "direction", "text", "quad", "lines")),
        *((f"blocks.0.lines.0.{key}", MISSING) for key in ("text", "quad", "chars", "char_quads")),
        ("blocks.0.kind", "verse"),
        ("blocks.0.direction", "diagonal"),
        ("blocks.0.quad", [0, 0, 9, 9]),
        ("blocks.0.parent", -1),
        ("blocks.0.base", [1]),
        ("blocks.0.continues", "yes"),
        ("blocks.0.row_span", 0),
        ("blocks.0.lines.0.chars", "縦書"),
        ("blocks.0.lines.0.chars.0", ""),
        ("blocks.0.lines.0.char_quads.0", [0] * 9),
        ("blocks.0.lines.0.char_quads.0.0", "0"),
    ],
    ids=lambda value: "gone" if value is MISSING else str(value),
)
def test_an_invalid_label_fails_validation(validator, label, path, value):
    damaged = part = copy.deepcopy(label)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        part = part[step]
    if value is MISSING:
        del part[last]
    else:
        part[last] = value
    assert validator.is_valid(label) and not validator.is_valid(damaged)


@pytest.mark.parametrize(("suffix", "kind"), [(".png", "PNG"), (".jpg", "JPEG"), (".webp", "WEBP")])
def test_a_saved_page_is_the_page_in_memory(tmp_path, suffix, kind):
    page = kumihan.render("吾輩は猫である。", direction="vertical", columns=2, font_size=20)
    page.save(tmp_path / f"page{suffix}")
    label = json.loads((tmp_path / "page.json").read_bytes())
    with Image.open(tmp_path / f"page{suffix}") as image:
        assert (image.format, image.size) == (kind, (label["width"], label["height"]))
        assert np.abs(np.asarray(image.convert("RGB"), int) - page.image).mean() <= (kind != "PNG")
    (line,) = label["blocks"][0]["lines"]
    assert (label["text"], line["chars"], line["char_quads"]) == (page.text, page.chars, page.char_quads.tolist())
    assert (page.image.dtype, page.char_quads.shape) == (np.uint8, (8, 8))


def test_em_cells_change_the_quads_and_no_pixel(typeset):
    cells, ink = (typeset("国一", 4, char_boxes=kind) for kind in ("cell", "ink"))
    assert (cells.page.image == ink.page.image).all()
    assert (cells.page.char_quads[:, 4:6] - cells.page.char_quads[:, :2]).tolist() == [[120, 120], [120, 120]]
    assert (ink.page.char_quads[:, 4:6] - ink.page.char_quads[:, :2]).tolist() == [[96, 96], [96, 12]]


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(build_schema(), indent=2, ensure_ascii=False) + "\n", "utf-8")
