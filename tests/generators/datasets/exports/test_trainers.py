"""Each format is read back as its trainer reads it, by the trainer's own code where that is installed."""

import hashlib
import io
import json

import lmdb
import numpy as np
import pytest
from PIL import Image
from stored_datasets import DOCUMENTS, INVOICES, get_lines, read_json_lines, read_labels, read_rows, write_pages

import kumihan
from kumihan.generators.datasets.exports import lmdb as lmdb_export


def read_images(source):
    return [(source / row["file_name"]).read_bytes() for row in read_rows(source)]


def read_texts(source):
    return [line["text"].strip() for label in read_labels(source) for line in get_lines(label)]


def test_chat(export_cached, source):
    directory = export_cached(source, "chat", prompt="読め")
    chats = read_json_lines(directory / "train.jsonl")
    assert [chat["messages"] for chat in chats] == [
        [{"role": "user", "content": "<image>読め"}, {"role": "assistant", "content": row["text"]}]
        for row in read_rows(source)
    ]
    assert [(directory / name).read_bytes() for chat in chats for name in chat["images"]] == read_images(source)


def test_llama_factory_info_lists_each_split(export_cached):
    info = json.loads((export_cached(DOCUMENTS, "chat", split="1,1") / "dataset_info.json").read_bytes())
    assert {name: (entry["file_name"], entry["formatting"]) for name, entry in info.items()} == {
        "kumihan_train": ("train.jsonl", "sharegpt"),
        "kumihan_validation": ("validation.jsonl", "sharegpt"),
    }


def test_qwen(export_cached, source):
    directory = export_cached(source, "qwen")
    for chat, row, image in zip(
        read_json_lines(directory / "train.jsonl"), read_rows(source), read_images(source), strict=True
    ):
        question, answer = chat["conversations"]
        assert (question["from"], question["value"][:12]) == ("human", "<image>\nこの画像")
        assert answer == {"from": "gpt", "value": row["text"]}
        assert (directory / chat["image"]).read_bytes() == image


@pytest.mark.parametrize("format", ["chat", "qwen"])
def test_a_page_with_a_placeholder_token_is_omitted_and_counted(format, tmp_path):
    pages = {"a": kumihan.render("タグ<image>の話"), "b": kumihan.render("<|im_end|>"), "c": kumihan.render("猫")}
    process = kumihan.export(write_pages(tmp_path / "in", pages), tmp_path / "out", format)
    assert (process.pages, process.left_out.total()) == (1, 2)
    assert len(read_json_lines(tmp_path / "out/train.jsonl")) == len(list(tmp_path.glob("out/**/*.png"))) == 1


def test_donut(export_cached, source):
    directory = export_cached(source, "donut") / "train"
    for row, label, image in zip(read_rows(directory), read_labels(source), read_images(source), strict=True):
        assert json.loads(row["ground_truth"]) == {"gt_parse": label.get("record") or {"text_sequence": label["text"]}}
        assert (directory / row["file_name"]).read_bytes() == image


def test_donut_has_integer_amounts(export_cached):
    assert read_rows(export_cached(INVOICES, "donut") / "train")[0]["ground_truth"].endswith('"total":3278}}')


def read_paddle_labels(path):
    return [line.decode().split("\t") for line in path.read_bytes().splitlines()]


def test_paddleocr_detection(export_cached, source):
    directory = export_cached(source, "paddleocr-det")
    listed = read_paddle_labels(directory / "det_gt_train.txt")
    for (name, actual), label, image in zip(listed, read_labels(source), read_images(source), strict=True):
        assert (directory / name).read_bytes() == image
        for item, line in zip(json.loads(actual), get_lines(label), strict=True):
            assert item["transcription"] == line["text"]
            assert np.ravel(item["points"]) == pytest.approx(line["quad"], abs=0.5)


def test_paddleocr_recognition(export_cached, source):
    directory = export_cached(source, "paddleocr-rec")
    names, actual = zip(*read_paddle_labels(directory / "rec_gt_train.txt"), strict=True)
    assert list(actual) == [text.replace("\t", " ") for text in read_texts(source)]
    assert (directory / "dict.txt").read_bytes().decode().split("\n")[:-1] == sorted(set("".join(actual)) - {" "})
    sizes = [Image.open(directory / name).size for name, text in zip(names, actual, strict=True) if len(text) > 8]
    assert all(width > 2 * height for width, height in sizes)


def test_doctr_files(export_cached, source):
    directory = export_cached(source, "doctr-det")
    pages = json.loads((directory / "labels.json").read_bytes())
    for (name, page), label in zip(pages.items(), read_labels(source), strict=True):
        assert page["img_hash"] == hashlib.sha256((directory / "images" / name).read_bytes()).hexdigest()
        assert page["img_dimensions"] == [label["height"], label["width"]]
        assert np.reshape(page["polygons"], (-1, 8)).tolist() == [line["quad"] for line in get_lines(label)]
    directory = export_cached(source, "doctr-rec")
    crops = json.loads((directory / "labels.json").read_bytes())
    assert list(crops.values()) == read_texts(source)
    assert sorted(crops) == sorted(path.name for path in (directory / "images").iterdir())


def test_doctr_opens_them(export_cached, source):
    doctr = pytest.importorskip("doctr.datasets")
    directory = export_cached(source, "doctr-det")
    pages = doctr.DetectionDataset(str(directory / "images"), str(directory / "labels.json"), use_polygons=True)
    for index, label in enumerate(read_labels(source)):
        size = [label["width"], label["height"]]
        assert list(pages[index].image.shape) == [3, *size[::-1]]
        quads = (pages[index].target["words"] * size).reshape(-1, 8)
        assert quads == pytest.approx(np.array([line["quad"] for line in get_lines(label)]), abs=0.01)
    directory = export_cached(source, "doctr-rec")
    crops = doctr.RecognitionDataset(str(directory / "images"), str(directory / "labels.json"))
    assert [crops[index].target for index in range(len(crops))] == read_texts(source)


def test_lmdb_counts_from_one_and_grows_as_it_fills(source, export_cached, tmp_path, monkeypatch):
    monkeypatch.setattr(lmdb_export, "_INITIAL_MAP_SIZE", 1 << 14)
    monkeypatch.setattr(lmdb_export, "_CROPS_PER_TRANSACTION", 7)
    kumihan.export(source, tmp_path, "lmdb")
    loose = export_cached(source, "paddleocr-rec")
    with lmdb.open(str(tmp_path), readonly=True, lock=False) as database, database.begin() as stored:
        numbers = range(1, int(stored.get(b"num-samples")) + 1)
        assert [stored.get(b"label-%09d" % number).decode() for number in numbers] == read_texts(source)
        crops = [stored.get(b"image-%09d" % number) for number in numbers]
    assert crops == [(loose / name).read_bytes() for name, _ in read_paddle_labels(loose / "rec_gt_train.txt")]
    assert Image.open(io.BytesIO(crops[0])).mode == "RGB"


@pytest.mark.parametrize("level", ["block", "line", "char"])
def test_coco(export_cached, source, level):
    tools = pytest.importorskip("pycocotools.coco")
    directory = export_cached(source, "coco", level=level)
    coco = tools.COCO(str(directory / "annotations.json"))
    assert sorted(coco.anns) == list(range(1, len(coco.dataset["annotations"]) + 1))
    for page, label, image in zip(coco.imgs.values(), read_labels(source), read_images(source), strict=True):
        assert (directory / page["file_name"]).read_bytes() == image
        chars = [pair for line in get_lines(label) for pair in zip(line["chars"], line["char_quads"], strict=True)]
        expected = {
            "block": [(block["kind"], block["text"], block["quad"]) for block in label["blocks"]],
            "line": [("line", line["text"], line["quad"]) for line in get_lines(label)],
            "char": [("char", char, quad) for char, quad in chars if char.strip()],
        }
        actual = coco.imgToAnns[page["id"]]
        assert [
            (coco.cats[item["category_id"]]["name"], item["text"], *item["segmentation"]) for item in actual
        ] == expected[level]
        largest = max(actual, key=lambda item: item["area"])
        outline = coco.annToRLE(largest)
        assert tools.maskUtils.area(outline) == pytest.approx(largest["area"], rel=0.1)
        assert tools.maskUtils.toBbox(outline) == pytest.approx(largest["bbox"], abs=2)


def read_forms(export_cached):
    directory = export_cached(INVOICES, "funsd")
    return [(path, json.loads(path.read_bytes())["form"]) for path in sorted(directory.glob("annotations/*.json"))]


def test_funsd_holds_all_the_text_and_every_field(export_cached):
    for (path, form), label in zip(read_forms(export_cached), read_labels(INVOICES), strict=True):
        image = Image.open(path.parents[1] / "images" / f"{path.stem}.png")
        assert (image.format, image.width) == ("PNG", label["width"])
        assert "".join(word["text"] for entity in form for word in entity["words"]) == "".join(label["text"].split())
        answers = [entity for entity in form if entity["label"] == "answer"]
        for answer, field in zip(answers, label["fields"], strict=True):
            xs, ys = field["quad"][0::2], field["quad"][1::2]
            assert (answer["field"], answer["text"]) == (field["name"], field["text"])
            assert answer["box"] == pytest.approx([min(xs), min(ys), max(xs), max(ys)], abs=8)


def test_funsd_links_questions_to_their_fields(export_cached):
    questions = {}
    for _, form in read_forms(export_cached):
        for question, answer in (link for entity in form for link in entity["linking"]):
            assert (form[question]["label"], form[answer]["label"]) == ("question", "answer")
            assert [question, answer] in form[question]["linking"]
            assert [question, answer] in form[answer]["linking"]
            questions[form[answer]["text"]] = form[question]["text"]
    expected = {
        "T5229201120347": "登録番号", "¥3,278-": "金額", "￥298": "消費税額等（10%）",
        "Fitzgerald Works Ltd": "Bill To", "14 January 2024": "Issue Date", "Freight": "Description", "7.5": "Qty",
        "中川食堂株式会社": None, "株式会社翠光設備": None, "74 Gerard Park": None,
    }  # fmt: skip
    assert {answer: questions.get(answer) for answer in expected} == expected
