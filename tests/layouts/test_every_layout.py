"""What holds for all layouts, a user's own included."""

import json
import runpy
from collections import Counter

import jsonschema
import numpy as np
import pytest
from layout_checks import find_page_errors, find_text_errors

import kumihan
from kumihan.generators.datasets.reading import Dataset
from kumihan.generators.sources.corpus import open_corpus

LAYOUTS = ["article", "book", "newspaper", "magazine", "report"]
MARKDOWN = """# 図書館の案内

<ruby>図書館<rt>としょかん</rt></ruby>は**毎日**開いています。

## 開館時間

- 平日は午前九時から午後八時まで開館しています。
- 休日は午後五時までです。

| 曜日 | 開館 | 閉館 |
|---|---|---|
| 平日 | 9時 | 20時 |
| 休日 | 10時 | a<b |

おわりに、ご利用をお待ちしています。
"""


def read_pages(directory):
    dataset = Dataset(directory)
    return [(dataset.image(row), json.loads(dataset.resolve_path(row.labels).read_bytes())) for row in dataset]


def find_dataset_errors(directory, source):
    pages = read_pages(directory)
    with open_corpus(source) as corpus:
        texts = [part.text for record in corpus for passage in record.passages for part in passage.cells or [passage]]
    errors = [error for image, label in pages for error in find_page_errors(np.asarray(image.convert("RGB")), label)]
    return errors + find_text_errors(texts, [label for _, label in pages])


@pytest.fixture
def mixed_input(tmp_path, jsonl):
    with open_corpus([]) as corpus:
        rows = [{"text": "\n".join(corpus[index].paragraphs)} for index in range(5)]
    (tmp_path / "guide.md").write_text(MARKDOWN, "utf-8")
    return [jsonl(*rows, {"text": "終"}), tmp_path / "guide.md"]


@pytest.mark.parametrize("layout", [*LAYOUTS, "mix"])
def test_all_the_input_is_set_once_and_legibly(layout, direction, mixed_input, tmp_path, checkout):
    kumihan.generate(mixed_input, tmp_path / "out", layout=layout, direction=direction, noise="none", workers=1)
    assert find_dataset_errors(tmp_path / "out", mixed_input) == []
    labels = [label for _, label in read_pages(tmp_path / "out")]
    assert {label["meta"]["style"]["direction"] for label in labels} == {direction}
    assert {source for label in labels for source in label["meta"]["source_ids"]} == set("0123456")
    assert any(block["text"] == "としょかん" for label in labels for block in label["blocks"])
    assert any("休日\t10時\ta<b" in label["text"] for label in labels)
    jsonschema.validate(labels[-1], json.loads((checkout / "engine" / "label.schema.json").read_bytes()))


def test_the_checks_detect_overlap_and_loss():
    page = kumihan.render("一行目の文。\n二行目の文。")
    label = json.loads(page.label_json())
    assert find_text_errors(["一行目の文。", "三行目"], [label]) == ["lost: 三行目"]
    assert find_text_errors(["一行目の文。"], [label, label]) == ["doubled: 一行目の文。"]
    label["blocks"][1]["lines"] = label["blocks"][0]["lines"]
    assert find_page_errors(page.image, label) == ["overlap: 一行目の文。 and 一行目の文。"]
    assert find_page_errors(page.image * 0, label)[1].startswith("invisible")


def test_mix_follows_its_weights():
    weights = dict.fromkeys(LAYOUTS, 0) | {"article": 1, "book": 3}
    pages = kumihan.Pages(count=60, layout="mix", mix=weights, noise="none", figures="none")
    counts = Counter(page.meta["layout"] for page in pages)
    assert set(counts) == {"article", "book"}
    assert 36 <= counts["book"] <= 54


@pytest.mark.parametrize("layout", LAYOUTS)
def test_coverage_puts_every_character_on_pages_that_are_truncated(layout, tmp_path):
    rare = "鬱龜齎黌麝鸞鰥驫饕靉"
    (tmp_path / "rare.txt").write_text(rare, "cp932")
    pages = kumihan.Pages(count=3, layout=layout, coverage=tmp_path / "rare.txt", coverage_times=2, noise="none")
    seen = Counter(char for page in pages for char in page.chars)
    assert min(seen[char] for char in rare) >= 2


def test_coverage_refuses_what_no_font_can_draw(tmp_path):
    (tmp_path / "list.txt").write_text("国😀", "utf-8")
    with pytest.raises(kumihan.KumihanError, match=r"no font has 1 .*😀"):
        kumihan.Pages(count=3, coverage=tmp_path / "list.txt")


def test_furigana_is_drawn_and_leaves_the_text_alone(jsonl):
    pytest.importorskip("sudachipy")
    settings = {"noise": "none", "article": {"title_odds": 0}}
    page = kumihan.Pages(jsonl({"text": "学校へ行く。"}), furigana=True, **settings)[0]
    assert page.text == "学校へ行く。"
    assert [block.text for block in page.blocks if block.kind == "ruby"] == ["がっこう", "い"]


def test_a_function_layout(checkout, mixed_input, tmp_path):
    postcard = runpy.run_path(str(checkout / "examples" / "postcard.py"))["POSTCARD"]
    kumihan.generate(mixed_input, tmp_path / "out", layout=postcard, noise="none", workers=1)
    assert find_dataset_errors(tmp_path / "out", mixed_input) == []
    assert {(image.size, label["meta"]["layout"]) for image, label in read_pages(tmp_path / "out")} == {
        ((591, 874), "postcard")
    }
