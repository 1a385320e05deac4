"""What holds for every format: the same bytes, nothing overwritten, and nothing half made."""

import errno
from typing import get_args

import fsspec
import pytest
from click.testing import CliRunner
from stored_datasets import DOCUMENTS, INVOICES, copy_dataset, edit_label, edit_rows, read_rows

import kumihan
from kumihan import KumihanError
from kumihan.cli.main import main
from kumihan.generators.datasets import reading
from kumihan.generators.datasets.exports import api
from kumihan.generators.datasets.exports.options import Format


def test_every_format_that_the_command_offers_exists_and_is_documented(checkout):
    assert list(api.EXPORTERS) == list(get_args(Format))
    manual = (checkout / "docs/reference/exports.md").read_text("utf-8")
    assert [name for name in api.EXPORTERS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("format", get_args(Format))
def test_workers_change_no_byte(format, export_cached, contents, tmp_path, monkeypatch):
    expected = contents(export_cached(INVOICES, format))
    monkeypatch.setattr(reading, "PAGES_PER_SPAN", 1)
    assert kumihan.export(INVOICES, tmp_path, format, workers=2).pages == 2
    assert contents(tmp_path) == expected
    assert not (tmp_path / ".partial").exists()


@pytest.mark.parametrize("format", ["parquet", "webdataset"])
def test_archives_go_to_a_url_and_open_there(format, export_cached, contents):
    memory, directory = fsspec.filesystem("memory"), f"/exports/{format}"
    kumihan.export(DOCUMENTS, f"memory:/{directory}", format)
    written = {name.removeprefix(f"{directory}/"): memory.cat(name) for name in memory.find(directory)}
    assert written == contents(export_cached(DOCUMENTS, format))
    assert kumihan.verify(f"memory:/{directory}").pages == 4
    with pytest.raises(KumihanError, match="already in use"):
        kumihan.export(DOCUMENTS, f"memory:/{directory}", format)
    memory.rm(directory, recursive=True)


def test_nothing_is_overwritten(tmp_path, contents):
    source = copy_dataset(DOCUMENTS, tmp_path)
    (tmp_path / "killed/.partial").mkdir(parents=True)
    before = contents(tmp_path)
    for output, cause in {
        tmp_path: "already in use",
        source / "README.md": "already in use",
        source / "new": "inside the dataset",
        tmp_path / "killed": "another export is running here, or was killed",
    }.items():
        with pytest.raises(KumihanError, match=cause):
            kumihan.export(source, output, "coco")
    assert contents(tmp_path) == before


def remove_image(directory):
    (directory / read_rows(directory)[3]["file_name"]).unlink()


def swap_image(directory):
    with edit_rows(directory) as edited:
        edited[3]["file_name"] = edited[0]["file_name"]


def duplicate_row(directory):
    with edit_rows(directory) as edited:
        edited.append(edited[0])


def remove_quad(directory):
    with edit_label(directory, 3) as label:
        label["blocks"][0]["lines"][0]["char_quads"].pop()


def point_outside_directory(directory):
    with edit_rows(directory) as edited:
        edited[3]["file_name"] = "../secret.png"


@pytest.mark.parametrize("format", ["parquet", "donut"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (remove_image, r"00000003-000\.png: No such file"),
        (swap_image, r"00000003-000\.json: it is for an image of"),
        (duplicate_row, "two pages have the same id"),
        (remove_quad, "7 characters and 6 quads"),
        (point_outside_directory, "not a path inside the dataset directory"),
    ],
)
def test_a_damaged_dataset_is_named_and_leaves_no_output(format, damage, cause, tmp_path):
    damage(source := copy_dataset(DOCUMENTS, tmp_path))
    with pytest.raises(KumihanError, match=cause):
        kumihan.export(source, tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")], ids=repr)
def test_an_incomplete_export_is_hidden_and_an_exception_removes_it(stop, tmp_path, monkeypatch):
    def fail_last_step(*_):
        assert [path.name for path in tmp_path.iterdir()] == [".partial"]
        assert (tmp_path / ".partial/annotations.json").exists()
        raise stop

    monkeypatch.setattr(api, "format_dataset_card", fail_last_step)
    with pytest.raises(type(stop)):
        kumihan.export(DOCUMENTS, tmp_path, "coco")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("yolo", {}, "'yolo' is not a format; choose from imagefolder"),
        ("coco", {"prompt": "read"}, "`prompt` is for chat and qwen"),
        ("chat", {"prompt": "<image>read"}, "leave <image> out of the prompt"),
        ("coco", {"level": "word"}, "one of block, line, char"),
        ("parquet", {"pages_per_file": 0}, "at least 1"),
        ("parquet", {"workers": 0}, "at least 1"),
        ("funsd", {}, "nothing to export, as the pages have no fields"),
        ("coco", {"output": "memory://coco"}, "a URL takes parquet or webdataset"),
    ],
)
def test_invalid_options_are_rejected(format, options, cause, tmp_path):
    with pytest.raises(KumihanError, match=cause):
        kumihan.export(DOCUMENTS, format=format, **{"output": tmp_path / "out"} | options)
    assert list(tmp_path.iterdir()) == []


def test_a_directory_generated_as_a_split_keeps_its_name(tmp_path):
    kumihan.generate(output=tmp_path / "in", pages=1, split="validation", noise="none", figures="none")
    assert kumihan.export(tmp_path / "in", tmp_path / "out", "webdataset").splits == {"validation": 1}
    assert (tmp_path / "out/validation-000000.tar").is_file()


def test_the_command(tmp_path):
    arguments = ["export", str(DOCUMENTS), "--format", "hocr", "-o", str(tmp_path), "--split", "50,25,25"]
    assert CliRunner().invoke(main, arguments).output.endswith(" s: 2 train, 1 validation, 1 test\n")
    again = CliRunner().invoke(main, arguments)
    assert (again.exit_code, len(again.output.splitlines())) == (1, 1)
