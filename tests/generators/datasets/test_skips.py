"""No single input stops a run, and `skipped.jsonl` lists what was skipped."""

import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import kumihan
from kumihan.cli.main import main
from kumihan.layouts.article.layout import ARTICLE
from kumihan.layouts.article.options import ArticleOptions

TEXT = "日本の国である。\n" * 6


@pytest.fixture
def generate(tmp_path, font_file):
    def run(inputs, name="out", **fields):
        defaults = {"workers": 1, "noise": "none", "figures": "none", "fonts": [font_file()]}
        return kumihan.generate(inputs, tmp_path / name, **defaults | fields)

    return run


@pytest.fixture
def pictures(tmp_path):
    """A directory with two valid pictures, one truncated and one that is not a picture."""
    directory = tmp_path / "pictures"
    directory.mkdir()
    for name in "abc":
        Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 90), dtype=np.uint8)).save(
            directory / f"{name}.jpg"
        )
    (directory / "c.jpg").write_bytes((directory / "c.jpg").read_bytes()[:2000])
    (directory / "d.png").write_text("<html>")
    return directory


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def fail_on_marker(job):
    """Fails after the first page, so that the unit has files to remove."""
    contents = list(job.contents)
    yield from ARTICLE.pages(job._replace(contents=iter(contents)))
    if "!" in contents[0].passages[0].text:
        raise IndexError("at the marker")


FAILING = ARTICLE._replace(pages=fail_on_marker, options=ArticleOptions())


def test_the_summary_and_the_dataset_list_bad_rows(jsonl, tmp_path):
    path = jsonl({"text": "猫"}, *[{"text": 12}] * 4)
    arguments = [str(path), "-o", str(tmp_path / "out"), "--noise", "none", "--max-bad-rows", "4"]
    result = CliRunner().invoke(main, ["generate", *arguments])
    cause = "the text must be a string or a list of strings, not 12"
    assert f"Skipped 4 rows that could not be read:\n  rows.jsonl, line 2: {cause}\n" in result.stdout
    assert "and 1 more" in result.stdout and result.exit_code == 0
    assert result.stderr == ""  # no progress bar, as it is not a terminal
    expected = [{"kind": "row", "file": "rows.jsonl", "line": line, "cause": cause} for line in range(2, 6)]
    assert read_jsonl(tmp_path / "out/skipped.jsonl") == expected


def test_too_many_bad_rows_leave_no_output(generate, jsonl, tmp_path):
    with pytest.raises(kumihan.KumihanError, match="1 of 2 rows read are bad"):
        generate(jsonl({"text": "猫"}, {"text": 12}))
    assert not (tmp_path / "out").exists()


def test_pages_warns_of_bad_rows(jsonl):
    with pytest.warns(UserWarning, match="rows.jsonl, line 2"):
        assert len(kumihan.Pages(jsonl({"text": "猫"}, {"text": 12}), max_bad_rows=1)) == 1


def test_damaged_pictures_of_a_directory_are_replaced_and_listed(generate, jsonl, pictures, tmp_path, contents):
    fields = {"inputs": jsonl({"text": TEXT}), "pages": 30, "figures": pictures}
    (pictures / "e.heic").touch()
    summary = generate(**fields)
    assert (summary.pages, summary.skips.counts) == (30, {"file": 1, "picture": 2})
    skipped = [skip["file"] for skip in read_jsonl(tmp_path / "out/skipped.jsonl")]
    assert skipped == ["pictures/e.heic", "pictures/c.jpg", "pictures/d.png"]
    labels = [json.loads(path.read_bytes()) for path in tmp_path.glob("out/labels/*/*")]
    assert {figure["source"] for label in labels for figure in label["meta"]["figures"]} == {"a.jpg", "b.jpg"}

    generate(name="resumed", shard="1/2", **fields)
    generate(name="resumed", resume=True, workers=2, **fields)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "out")


def test_a_directory_of_mostly_damaged_pictures_is_refused(generate, jsonl, pictures):
    with pytest.raises(kumihan.KumihanError, match=r"d\.png: corrupt.*1 of 4 pictures"):
        generate(jsonl({"text": TEXT}), figures=pictures, max_bad_rows=0)
    (pictures / "a.jpg").unlink()
    with pytest.raises(kumihan.KumihanError, match=r"c\.jpg: .*truncated.*2 of 3 pictures"):
        generate(jsonl({"text": TEXT}), figures=pictures)


def test_a_row_is_set_without_its_damaged_picture(generate, jsonl, pictures, tmp_path):
    generate(jsonl({"text": TEXT, "figures": [{"path": f"pictures/{name}.jpg"} for name in "ca"]}), figures=None)
    (skip,) = read_jsonl(tmp_path / "out/skipped.jsonl")
    assert (skip["kind"], skip["file"], skip["line"], skip["cause"][:6]) == ("picture", "rows.jsonl", 1, "c.jpg:")
    label = json.loads(next(tmp_path.glob("out/labels/*/*")).read_bytes())
    assert [figure["source"] for figure in label["meta"]["figures"]] == ["a.jpg"]


@pytest.mark.parametrize("format", ["imagefolder", "parquet"])
def test_a_failing_record_skips_one_unit(generate, jsonl, tmp_path, contents, format):
    fields = {"inputs": jsonl({"text": "国"}, {"text": "国!"}, {"text": "本"}), "layout": FAILING, "format": format}
    assert generate(**fields).pages == 2
    cause = f"test_skips.py, line {fail_on_marker.__code__.co_firstlineno + 5}: IndexError: at the marker"
    expected = {"kind": "unit", "file": "rows.jsonl", "line": 2, "cause": cause, "unit": 1}
    assert read_jsonl(tmp_path / "out/skipped.jsonl") == [expected]
    before = contents(tmp_path / "out")
    assert not any("00000001" in name for name in before)
    assert generate(resume=True, **fields).pages == 0
    assert contents(tmp_path / "out") == before
    assert kumihan.verify(tmp_path / "out", workers=1).ok


def test_a_resumed_run_skips_many_units_that_failed_before(generate, jsonl):
    fields = {"inputs": jsonl(*[{"text": "国!"}, {"text": "国"}] * 110), "layout": FAILING}
    assert generate(**fields).pages == 110
    assert generate(resume=True, **fields).skips.counts == {"unit": 110}


def test_a_page_too_long_for_its_image_format_skips_one_unit(generate, jsonl):
    summary = generate(jsonl({"text": "国"}, {"text": "は\n" * 900}), columns=1, image_format="webp")
    assert summary.pages == 1 and "too long for webp" in summary.skips.examples["unit"][0].cause


def test_a_rows_columns_are_reduced_to_what_the_paper_holds(generate, jsonl, tmp_path):
    fields = {"pages": 3, "layout": "report", "direction": "horizontal", "dpi": 100}
    summary = generate(jsonl({"text": TEXT, "num_columns": 12}), **fields)
    assert (summary.pages, summary.reduced_column_count) == (3, 3)
    assert {row["num_columns"] for row in read_jsonl(tmp_path / "out/metadata.jsonl")} <= {4, 5}


@pytest.mark.parametrize("layout", ["report", "mix"])
def test_a_recipes_columns_that_do_not_fit_are_refused_before_any_page(generate, jsonl, tmp_path, layout):
    with pytest.raises(kumihan.KumihanError, match="no room for 6 column"):
        generate(jsonl({"text": TEXT}), pages=1000, layout=layout, columns=6, dpi=100)
    assert not (tmp_path / "out").exists()


def test_a_page_count_over_the_limit_is_refused(generate):
    with pytest.raises(kumihan.KumihanError, match="limit of 1,000,000,000 pages"):
        generate(None, pages=10**12)


CUSTOM_LAYOUT = """
from kumihan.layouts.article.layout import ARTICLE
def pages(job):
    return ARTICLE.pages(job)
fields["layout"] = ARTICLE._replace(pages=pages)
"""


def run_unguarded_script(directory, prelude, *, from_stdin):
    script = (
        'import sys, kumihan\nfields = {"pages": 4, "workers": 2, "noise": "none", "figures": "none"}\n'
        f'{prelude}\nprint(kumihan.generate(output="out", **fields).pages)'
    )
    (directory / "script.py").write_text(script)
    command = [sys.executable, "-" if from_stdin else "script.py"]
    return subprocess.run(command, input=script, cwd=directory, capture_output=True, text=True)


@pytest.mark.parametrize("from_stdin", [False, True])
@pytest.mark.parametrize("prelude", ["", CUSTOM_LAYOUT], ids=["built-in", "custom"])
def test_a_script_needs_no_main_guard(tmp_path, prelude, from_stdin):
    if prelude and sys.platform != "linux":
        pytest.skip("a layout in the script itself needs a fork")
    result = run_unguarded_script(tmp_path, prelude, from_stdin=from_stdin)
    assert (result.stdout, result.stderr) == ("4\n", "")


def test_without_a_fork_a_custom_layout_names_the_main_guard(tmp_path):
    prelude = (
        CUSTOM_LAYOUT
        + "import types, kumihan.generators.datasets.workers as workers\n"
        + "workers.sys = types.SimpleNamespace(**vars(sys) | {'platform': 'darwin'})"
    )
    result = run_unguarded_script(tmp_path, prelude, from_stdin=False)
    assert result.stderr.count("Traceback") == 1 and 'if __name__ == "__main__":' in result.stderr.splitlines()[-1]
