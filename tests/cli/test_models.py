import json
import sys

import pytest
from click.testing import CliRunner
from model_server import ModelServer

from kumihan.cli.main import main


def run_command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.stop()


def test_prepare_writes_what_generate_reads(server, tmp_path):
    (tmp_path / "topics.txt").write_text("茶\n米\n塩\n", "utf-8")
    rows, flags = tmp_path / "rows.jsonl", ["--topics", tmp_path / "topics.txt", "--text-model", f"{server.url}#writer"]
    assert run_command("prepare", *flags, "-n", 2, "-o", rows).output.splitlines() == [
        "Prepared 2 documents with 4 model calls", "Articles: 2 used", "Titles: 2 used", f"Wrote {rows}",
    ]  # fmt: skip

    common = ["--noise", "none", "--workers", 1, "-n", 2]
    assert run_command("generate", rows, *common, "-o", tmp_path / "two-steps").exit_code == 0
    assert "with 0 model calls" in run_command("generate", *flags, *common, "-o", tmp_path / "one-step").output
    first, second = (
        json.loads(min((tmp_path / name).glob("labels/*/*")).read_bytes()) for name in ("two-steps", "one-step")
    )
    assert first == second and first["meta"]["text_sources"] == {"茶": "writer"}


def test_export_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = run_command("models", "export", tmp_path, "-o", tmp_path / "onnx")
    assert result.exit_code == 1 and 'pip install ".[export]"' in result.output


def test_export_overwrites_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "exists already" in run_command("models", "export", tmp_path, "-o", tmp_path).output
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
