"""The examples run: the recogniser from texts to a score, and the layouts from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import kumihan
from kumihan.fonts.font import SERIF

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.mark.models
def test_the_recogniser_learns_exports_and_scores(tmp_path):
    pytest.importorskip("torch")
    crops = kumihan.Pages(count=1, direction="vertical", noise="none", figures="none").crops()[0][:4]
    for number, crop in enumerate(crops):
        Image.fromarray(crop.image).rotate(-90, expand=True).save(tmp_path / f"{number}.png")
    rows = [{"image": f"{number}.png", "text": crop.text} for number, crop in enumerate(crops)]
    (tmp_path / "lines.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = ["--fonts", SERIF.regular.path, "--lines", tmp_path, "-o", tmp_path, "--data", "naive", "--steps", "40"]
    printed = subprocess.check_output([sys.executable, EXAMPLES / "ctc/experiment.py", *flags], text=True)
    losses = [float(line.split("loss ")[1].split(",")[0]) for line in printed.splitlines() if "loss " in line]
    assert losses[-1] < losses[0] / 2 and "| naive | 0 |" in printed
    assert crops[0].text not in "".join(json.loads(line)["text"] for line in (tmp_path / "naive-40-0.jsonl").open())
    command = [sys.executable, EXAMPLES / "ctc/reader.py", tmp_path / "naive-40-0.onnx", tmp_path]
    assert "on 4 lines" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("example", ["application_form.toml", "newsletter.py:Newsletter"])
def test_an_example_layout_verifies_alone_and_in_a_mix(example, direction, tmp_path):
    assert len((EXAMPLES / example.split(":")[0]).read_text("utf-8").splitlines()) < 60
    reference = str(EXAMPLES / example)
    (tmp_path / "mix.toml").write_text(f"layout = 'mix'\n[mix]\n'{reference}' = 100\n", "utf-8")
    command = [sys.executable, "-m", "kumihan", "generate", "-n", "6", "--direction", direction, "--workers", "1"]
    for name, flags in {"alone": ["--layout", reference], "mixed": ["--recipe", tmp_path / "mix.toml"]}.items():
        subprocess.run([*command, *flags, "-o", tmp_path / name], check=True, capture_output=True)
        assert kumihan.verify(tmp_path / name, workers=1).faults == []
        metas = [json.loads(path.read_bytes())["meta"] for path in (tmp_path / name).glob("labels/*/*.json")]
        directions = {meta["style"]["direction"] for meta in metas if meta["layout"] == example.split(".")[0]}
        assert directions == {direction}


def test_the_fields_of_a_form_are_exported(tmp_path):
    layout = str(EXAMPLES / "application_form.toml")
    kumihan.generate(output=tmp_path / "forms", layout=layout, pages=1, direction="horizontal", workers=1)
    fields = json.loads(next(tmp_path.glob("forms/labels/*/*.json")).read_bytes())["fields"]
    for name in ("donut", "funsd"):
        assert kumihan.export(tmp_path / "forms", tmp_path / name, name, workers=1).pages == 1
    row = json.loads(next(tmp_path.glob("donut/*/metadata.jsonl")).read_bytes())
    assert json.loads(row["ground_truth"])["gt_parse"] == {field["name"]: field["text"] for field in fields}
