"""`verify` finds each kind of damage, and names the page or file."""

import json
import shutil
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw
from stored_datasets import (
    DOCUMENTS,
    FORMAT_1,
    INVOICES,
    copy_dataset,
    edit_label,
    edit_rows,
    read_labels,
    read_rows,
    write_pages,
)

import kumihan
from kumihan.cli.main import main
from kumihan.generators.datasets import reading

CLEAN, SCANNED = 0, 1  # a vertical page and a horizontal one


@pytest.fixture
def directory(tmp_path):
    return copy_dataset(DOCUMENTS, tmp_path)


def format_issues(directory):
    report = kumihan.verify(directory, workers=1)
    assert report.ok == (not report.faults)
    return "\n".join(f"{issue.kind}: {issue.message}" for issue in report.faults)


def get_file_path(directory, page, key="file_name"):
    return directory / read_rows(directory)[page][key]


def move_quad(quad, x, y):
    quad[:] = (np.array(quad) + [x, y] * 4).tolist()


def move_block(block, x, y):
    for line in block["lines"]:
        for quad in line["quad"], *line["char_quads"]:
            move_quad(quad, x, y)
    move_quad(block["quad"], x, y)


def get_body_lines(label):
    return label["blocks"][0]["lines"]


@pytest.mark.parametrize("page", [CLEAN, SCANNED])
@pytest.mark.parametrize("shift", [(3, 0), (0, -3), (6, 6), (-10, 0), (0, 20), (21, 0)], ids=str)
def test_all_quads_shifted(directory, page, shift):
    with edit_label(directory, page) as label:
        for block in label["blocks"]:
            move_block(block, *shift)
    assert format_issues(directory).startswith(f"ink: {get_file_path(directory, page)}: ")


def test_a_shift_is_measured(directory):
    with edit_label(directory, SCANNED) as label:
        for block in label["blocks"]:
            move_block(block, 0, 2)
    assert "off their ink, which is about +0 px across and -2 px down" in format_issues(directory)


def displace_one_quad(label):
    move_quad(get_body_lines(label)[1]["char_quads"][4], 30, 30)


def swap_adjacent_quads(label):
    quads = get_body_lines(label)[1]["char_quads"]
    quads[4], quads[5] = quads[5], quads[4]


def swap_lines(label):
    first, second = get_body_lines(label)[:2]
    size = min(len(first["chars"]), len(second["chars"]))
    first["char_quads"][:size], second["char_quads"][:size] = second["char_quads"][:size], first["char_quads"][:size]
    first["quad"], second["quad"] = second["quad"], first["quad"]


def shift_line_quad(label):
    move_quad(get_body_lines(label)[0]["quad"], 9, 9)


def lengthen_line_quad(label):
    get_body_lines(label)[0]["quad"] = list(label["blocks"][0]["quad"])
    for line in get_body_lines(label)[:1]:
        line["text"], line["chars"], line["char_quads"] = (
            "".join(line["chars"][:5]),
            line["chars"][:5],
            line["char_quads"][:5],
        )


def shift_block_quad(label):
    move_quad(label["blocks"][0]["quad"], 12, 12)


def move_quad_off_image(label):
    move_quad(get_body_lines(label)[0]["char_quads"][0], 1e300, 0)


def reverse_corners(label):
    get_body_lines(label)[0]["quad"] = np.reshape(get_body_lines(label)[0]["quad"], (4, 2))[::-1].ravel().tolist()


def rotate_corners(label):
    for line in get_body_lines(label):
        line["char_quads"] = [quad[2:] + quad[:2] for quad in line["char_quads"]]


def remove_quad(label):
    get_body_lines(label)[0]["char_quads"].pop()


def change_character(label):
    get_body_lines(label)[0]["chars"][0] = "鬱"


def remove_block(label):
    label["blocks"] = [block | {"id": 0} for block in label["blocks"][:1]]
    label["blocks"][0]["text"] = label["blocks"][0]["text"][: -len(get_body_lines(label).pop()["text"])]


def reverse_blocks(label):
    label["blocks"].reverse()


def set_invalid_parent(label):
    label["blocks"][1]["parent"] = 999


def set_later_format(label):
    label["format"] = 2


LABEL_DAMAGE = {
    displace_one_quad: "is not inside its line",
    swap_adjacent_quads: "is before the one that it follows",
    swap_lines: "ink: ",
    shift_line_quad: "is not inside its line",
    lengthen_line_quad: "is longer than its characters",
    shift_block_quad: "is not inside its block",
    move_quad_off_image: "leaves the image",
    reverse_corners: "is not convex and clockwise",
    rotate_corners: "does not show the text",
    remove_quad: "characters and",
    change_character: "do not join to its text",
    remove_block: "characters that are in no block",
    reverse_blocks: "of the reading order",
    set_invalid_parent: "has no parent 999",
    set_later_format: "not a valid label",
}


@pytest.mark.parametrize("page", [CLEAN, SCANNED])
@pytest.mark.parametrize("damage", LABEL_DAMAGE)
def test_a_damaged_label(directory, page, damage):
    with edit_label(directory, page) as label:
        damage(label)
    issues = format_issues(directory)
    assert LABEL_DAMAGE[damage] in issues
    assert all(f"{page:08d}-000" in line for line in issues.splitlines())


def test_a_field_over_other_text(tmp_path):
    with edit_label(directory := copy_dataset(INVOICES, tmp_path), 0) as label:
        first, second = label["fields"][:2]
        first["quad"], second["quad"] = second["quad"], first["quad"]
    assert "the quad of the field 'document_number' is not over its text" in format_issues(directory)


def erase_line(image, label):
    ImageDraw.Draw(image).polygon(get_body_lines(label)[1]["quad"], "white", "white", 3)
    return image


IMAGE_DAMAGE = {
    "blank": (lambda image, _: Image.new("RGB", image.size, "white"), "no ink under"),
    "static": (
        lambda image, _: Image.fromarray(np.random.default_rng(0).integers(0, 256, image.size[::-1], np.uint8)),
        "does not show",
    ),
    "upside down": (lambda image, _: image.rotate(180), "ink: "),
    "resized": (lambda image, _: image.reduce(2), "it is for an image of"),
    "a line erased": (erase_line, "ink: "),
}


@pytest.mark.parametrize("page", [CLEAN, SCANNED])
@pytest.mark.parametrize("damage", IMAGE_DAMAGE)
def test_a_damaged_image(directory, page, damage):
    (change, expected), path = IMAGE_DAMAGE[damage], get_file_path(directory, page)
    change(Image.open(path).convert("RGB"), read_labels(directory)[page]).save(path)
    assert expected in format_issues(directory)


@pytest.mark.parametrize("char_boxes", ["ink", "cell"])
def test_images_swapped_between_pages_on_the_same_grid(tmp_path, char_boxes, direction):
    render = partial(kumihan.render, char_boxes=char_boxes, direction=direction)
    write_pages(tmp_path, {"a": render("春眠暁を覚えず処処啼鳥を聞く"), "b": render("国破れて山河在り城春にして草")})
    assert format_issues(tmp_path) == ""
    with edit_rows(tmp_path) as (first, second):
        first["file_name"], second["file_name"] = second["file_name"], first["file_name"]
    assert format_issues(tmp_path).count("does not show the text") == 2


@pytest.mark.parametrize("page", [CLEAN, SCANNED])
@pytest.mark.parametrize("key", ["file_name", "labels"])
@pytest.mark.parametrize("kept", [None, 0, 0.6], ids=["missing", "empty", "cut short"])
def test_a_damaged_file(directory, page, key, kept):
    path = get_file_path(directory, page, key)
    data = path.read_bytes()
    path.unlink() if kept is None else path.write_bytes(data[: int(kept * len(data))])
    (issues,) = format_issues(directory).splitlines()
    assert issues.startswith(f"file: {path}: ")


ROW_DAMAGE = {
    "missing": (lambda rows: rows.pop(1), "00000001-000.jpg: no row names this file"),
    "doubled": (lambda rows: rows.append(rows[1]), "'00000001-000' is listed 2 times"),
    "all gone": (list.clear, "no row names this file"),
    "other text": (lambda rows: rows[1].update(text="別"), "not the text of its row"),
    "other label": (lambda rows: rows[1].update(labels=rows[2]["labels"]), "this is the label of '00000002-000'"),
    "other direction": (lambda rows: rows[1].update(is_vertical=True), "its row has is_vertical True"),
    "no id": (lambda rows: rows[1].pop("id"), "metadata.jsonl, line 2: not a valid row"),
    "outside": (lambda rows: rows[1].update(labels="../x.json"), "not a path inside the dataset directory"),
}


@pytest.mark.parametrize("damage", ROW_DAMAGE)
def test_a_damaged_row(directory, damage):
    with edit_rows(directory) as edited:
        ROW_DAMAGE[damage][0](edited)
    assert ROW_DAMAGE[damage][1] in format_issues(directory)


def test_the_manifest_reveals_a_page_deleted_with_its_files(directory):
    for key in "file_name", "labels":
        get_file_path(directory, 3, key).unlink()
    with edit_rows(directory) as edited:
        edited.pop()
    assert "it lacks 1 of its run's 4 units, the first being 3" in format_issues(directory)
    (directory / "manifest.json").write_text("{")
    assert "not a valid manifest" in format_issues(directory)
    (directory / "manifest.json").unlink()
    assert format_issues(directory) == ""


@pytest.mark.parametrize("format", ["parquet", "webdataset"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.97])
def test_a_truncated_archive(tmp_path, format, kept):
    (path,) = copy_dataset(FORMAT_1 / format, tmp_path).glob("train-*")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert format_issues(path.parent).startswith(f"file: {path}: not a readable archive")


def test_a_changed_byte_in_a_parquet_file(tmp_path):
    kumihan.export(DOCUMENTS, tmp_path, "parquet")
    data = bytearray((path := tmp_path / "train-000000.parquet").read_bytes())
    data[30_000] ^= 1
    path.write_bytes(data)
    assert format_issues(tmp_path).startswith(f"file: {path}: ")


def test_a_duplicated_archive(tmp_path):
    directory = copy_dataset(FORMAT_1 / "webdataset", tmp_path)
    shutil.copy(directory / "train-000000.tar", directory / "test-000000.tar")
    assert format_issues(directory).count("is listed 2 times") == 2


def test_the_command_continues_after_issues_and_exits_with_1(directory, monkeypatch, contents):
    monkeypatch.setattr(reading, "PAGES_PER_SPAN", 1)
    valid = CliRunner().invoke(main, ["verify", str(directory), "--workers", "2"])
    assert (valid.exit_code, valid.output.endswith(": no faults\n")) == (0, True)
    assert "Directions  horizontal 3, vertical 1\n" in valid.output
    for page in 0, 2:
        get_file_path(directory, page).write_bytes(b"")
    before = contents(directory)
    result = CliRunner().invoke(main, ["verify", str(directory), "--workers", "2", "--json"])
    assert (result.exit_code, json.loads(result.output)["counts"]) == (1, {"file": 2})
    assert contents(directory) == before
