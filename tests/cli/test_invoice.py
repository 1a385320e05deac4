"""`kumihan invoice`, from a file to a dataset."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, PngImagePlugin
from stored_datasets import FORMAT_1

import kumihan
from kumihan.cli.main import main
from kumihan.generators.invoices import analysis
from kumihan.generators.ocr import recogniser

TEXT = "請求書\n株式会社北斗電機　御中\nTEL 03-5566-7788\n小計　¥39,000\n消費税　¥3,900\n合計　¥42,900"
PRIVATE_STRINGS = ("北斗", "5566", "42,900", "42900", "hokuto")


def run_command(line):
    return CliRunner().invoke(main, f"invoice {line} --workers 1", catch_exceptions=False)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """One run with a bad source in its batch. The other tests start from its template, which needs no OCR."""
    directory, png_info = tmp_path_factory.mktemp("invoice"), PngImagePlugin.PngInfo()
    png_info.add_text("Author", "hokuto")
    kumihan.render(TEXT, font="sans", font_size=24, length=440).pil.save(directory / "hokuto.png", pnginfo=png_info)
    (directory / "hokuto.pdf").write_bytes(b"%PDF-1.4")
    (directory / "hokuto.json").write_text('{"to": "株式会社北斗電機", "total": 42900, "memo": "hokuto"}', "cp932")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.setattr(recogniser, "_DETECTION_AREA", 200_000)
        records = "--record hokuto.json --record hokuto.json"
        return directory, run_command(f"hokuto.png hokuto.pdf -o out -n 2 {records} --save-templates saved")


@pytest.fixture
def template(first_run, tmp_path, monkeypatch):
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("saved/source-1.json").read_text("utf-8"))


def run_template(template, options=""):
    Path("saved/source-1.json").write_text(json.dumps(template), "utf-8")
    return run_command(f"saved/source-1.json -o again -n 2 {options}")


def read_label(directory, unit=0):
    return json.loads(Path(directory, f"labels/00000/{unit:08d}-000.json").read_text("utf-8"))


def test_the_batch_continues_after_a_bad_source(first_run):
    directory, result = first_run
    assert (result.exit_code, "Made 2 variants" in result.stdout) == (1, True)
    assert "Error: source 2: the PDF is damaged" in result.stderr
    record = read_label(directory / "out")["record"]
    assert record["subtotal"] + record["taxes"][0]["amount"] == record["total"]
    assert [field["name"] for field in read_label(directory / "out")["fields"]] == [
        "recipient",
        "phone",
        "subtotal",
        "tax",
        "total",
    ]
    assert read_label(directory / "out")["text"] != read_label(directory / "out", 1)["text"]


def test_nothing_of_the_source_is_in_the_output_or_the_messages(first_run, contents):
    directory, result = first_run
    written = b" ".join([*contents(directory / "out").values(), result.output.encode()])
    assert [word for word in PRIVATE_STRINGS if word.encode() in written] == []


def test_the_title_is_untouched_and_the_values_are_not(first_run):
    old, new = (
        np.array(Image.open(first_run[0] / name).convert("RGB"))
        for name in ("hokuto.png", "out/images/00000/00000000-000.png")
    )
    below_title = int(read_label(first_run[0] / "out")["blocks"][0]["quad"][5])
    assert np.array_equal(old[:below_title], new[:below_title])
    assert not np.array_equal(old, new)


def test_the_users_record_is_written_and_its_gaps_are_reported(first_run):
    directory, result = first_run
    record = read_label(directory / "out", 1)["record"]
    filled = json.loads((directory / "out/records/00000/00000001.json").read_text("utf-8"))
    assert filled == {"to": record["recipient"], "total": record["total"], "memo": None}
    assert "are null: memo" in result.stdout


def test_a_template_gives_the_same_images_on_any_number_of_workers(template, contents):
    kumihan.invoice("saved", "again", variants=2, workers=2)
    assert contents(Path("again/images")) == contents(Path("out/images"))
    assert Image.open("saved/source-1-page-1.png").size == Image.open("hokuto.png").size


def test_a_template_stores_the_rotation_of_its_page(template, monkeypatch):
    monkeypatch.setattr(recogniser, "_DETECTION_AREA", 200_000)
    Image.open("hokuto.png").rotate(-90, expand=True).save("rotated.png")
    kumihan.invoice("rotated.png", save_templates="first", workers=1)
    kumihan.invoice("first", save_templates="second", workers=1)
    for directory in ("first", "second"):
        assert json.loads(Path(directory, "source-1.json").read_bytes())["pages"][0]["quarter_turns"] == 1


def test_a_template_of_format_1_still_opens(tmp_path):
    kumihan.invoice(FORMAT_1 / "template", tmp_path, variants=1, workers=1)
    new = read_label(tmp_path)
    assert [field["name"] for field in new["fields"]] == ["recipient", "phone", "subtotal", "tax", "total"]
    assert new["record"]["subtotal"] * 11 // 10 == new["record"]["total"]
    assert [word for word in ("請求書", *PRIVATE_STRINGS) if word in new["text"]] == ["請求書"]


def test_a_template_can_keep_retype_and_add(template):
    pieces = template["pages"][0]["pieces"]
    by_field = {piece["field"]: piece for piece in pieces}
    by_field["phone"]["field"], by_field["recipient"]["field"] = "keep", "issuer"
    pieces.append({"field": "issue_date", "text": "2024/01/15", "box": [280, 8, 420, 34]})
    assert run_template(template, "--noise scan").exit_code == 0
    new = read_label("again")
    assert "03-5566-7788" in new["text"]
    assert [field["name"] for field in new["fields"]] == ["issue_date", "issuer", "subtotal", "tax", "total"]
    assert new["meta"]["noise"]["profile"] == "scan"


@pytest.mark.parametrize("box", [[280, 20, 420, 21], [280, 20, 420, 20.1], [0, 0, 0.3, 0.3]])
def test_a_template_may_have_a_thin_box_and_a_line_break(template, box):
    template["pages"][0]["pieces"].append({"field": "text", "text": "a\nb", "box": box})
    assert run_template(template).exit_code == 0
    assert "請求書" in read_label("again")["text"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t["pages"][0]["pieces"][1].update(field="client"), "pages[0].pieces[1].field"),
        (lambda t: t["pages"][0]["pieces"][1].update(box=[900, 0, 990, 9]), "not on the page"),
        (lambda t: t["pages"][0]["pieces"][1].update(field="Keep"), "did you mean `keep`?"),
        (lambda t: t["pages"][0]["pieces"][1].update(text="\u200b"), "no visible text"),
        (lambda t: t.update(source="a" * 5000), "names no file"),
        (lambda t: t.update(format=2), "`format`"),
        (lambda t: t.update(sha256="0"), "has changed"),
        (lambda t: t.update(source="gone.png"), "names no file"),
    ],
)
def test_a_bad_template_is_rejected_with_its_key(template, change, message):
    change(template)
    result = run_template(template)
    assert (result.exit_code, message in result.stderr, Path("again").exists()) == (1, True, False)


def test_no_variant_is_written_over_residue(template, monkeypatch):
    erase_page = analysis.erase_page
    monkeypatch.setattr(analysis, "erase_page", lambda *page: replace(erase_page(*page), residue=("text at (9, 9)",)))
    result = run_template(template)
    assert (result.exit_code, list(Path("again").rglob("*.png"))) == (1, [])
    assert "Did not write 2 variants: old ink was left" in result.stderr
    assert "page 1, text at (" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o out", "already in use"),
        ("--save-templates saved", "already in use"),
        ("-o new --save-templates new/saved", "cannot be saved in the output directory"),
        ("-o new --record a.json --record b.json", "one record for each source"),
        ("", "no output directory"),
    ],
)
def test_bad_options_are_rejected_before_anything_is_read(template, monkeypatch, options, message):
    monkeypatch.setattr(analysis, "extract_pages", None)
    result = run_command(f"hokuto.png {options}")
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_only_what_a_writer_wrote_is_credited_to_it(template):
    class Writer:
        name, reads_originals, threads, finish = "stub", False, 1, list

        def write(self, requests, language, seed):
            assert [(request.field, request.original) for request in requests] == [("recipient", None)]
            return {requests[0].id: "有限会社まつば"}

    kumihan.invoice("saved", "again", variants=1, workers=1, writer=Writer())
    new = read_label("again")
    assert (new["record"]["recipient"], new["meta"]["written_fields"]) == ("有限会社まつば", [0])


@pytest.mark.parametrize("format", ["imagefolder", "parquet"])
def test_a_shard_and_a_resumed_run_make_the_uninterrupted_dataset(template, contents, format):
    common = f"saved/source-1.json -n 4 --format {format} --units-per-file 2"
    for options in ("-o whole", "-o parts --shard 1/2", "-o parts --resume"):
        assert run_command(f"{common} {options}").exit_code == 0
    assert contents(Path("parts")) == contents(Path("whole"))
    assert "`variants` was 4 and is now 5" in run_command(f"{common} -n 5 -o parts --resume").stderr
