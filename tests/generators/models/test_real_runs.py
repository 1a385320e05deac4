"""End-to-end runs with real models: on ONNX Runtime without PyTorch or a network, and on a real server."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import kumihan
from kumihan.generators.models.hub import find_model_directory

pytestmark = pytest.mark.models

TEXT_MODEL, CAPTION_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from kumihan.cli.main import main; main()"
RECIPE = """
language = "en"
topics = "topics.txt"
noise = "none"
workers = 1
article = {title_odds = 1}
content = {most_figures = 1}
[models]
attempts = 6
article_tokens = 400
threads = 1
prompts = {article = "Write two short paragraphs about {topic}."}
"""


def run_traced(directory, *arguments):
    """Run the CLI under strace with default telemetry variables, and return its output and system calls."""
    if not shutil.which("strace"):
        pytest.skip("strace is needed to see the sockets of compiled libraries")
    unset = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "CI")
    trace = ["strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=socket,connect,sendto,sendmsg,openat"]
    process = subprocess.run(
        [*trace, sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)], cwd=directory, capture_output=True,
        text=True, env={name: value for name, value in os.environ.items() if name not in unset}, timeout=1200,
    )  # fmt: skip
    assert process.returncode == 0, process.stderr
    return process.stdout, (directory / "calls").read_text()


def read_labels(directory):
    return [json.loads(path.read_bytes()) for path in sorted(directory.glob("labels/*/*.json"))]


def test_three_onnx_models_make_pages_offline_and_a_second_run_loads_none(
    exported, tmp_path, cache_directory, contents
):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    (tmp_path / "topics.txt").write_text("tea\nvolcanoes\nbicycles\nbees\nrivers\n")
    flags = ["generate", "--recipe", "recipe.toml", "--text-model", exported(TEXT_MODEL)]
    flags += ["--image-model", exported("sd"), "--caption-model", exported(CAPTION_MODEL)]

    output, calls = run_traced(tmp_path, *flags, "-o", "first")
    assert "libonnxruntime-genai" in calls and "libtorch" not in calls
    # urllib3, which RapidOCR imports, opens one socket as it loads, to learn whether the machine has IPv6.
    assert re.findall(r" (socket\(\w+|connect|sendto|sendmsg)\b", calls) in ([], ["socket(AF_INET6"])

    responses = " ".join(json.loads(path.read_bytes())[0] for path in cache_directory.glob("models/answers/*/*.json"))
    counts = {"title": 0, "caption": 0}
    for label in read_labels(tmp_path / "first"):
        meta, texts = label["meta"], {block["kind"]: block.get("text") for block in label["blocks"]}
        assert meta["style"]["direction"] == "horizontal"
        assert [*meta["text_sources"].values()] == [TEXT_MODEL] and texts["paragraph"][-12:] in responses
        if meta["title_source"] == TEXT_MODEL:
            counts["title"] += texts["title"] in responses
        for figure in meta["figures"]:
            is_generated = (figure["source"], figure["caption_source"]) == ("tiny-sd", CAPTION_MODEL)
            counts["caption"] += is_generated and texts["caption"][-12:] in responses
    assert all(counts.values())

    output, calls = run_traced(tmp_path, *flags, "-o", "second")
    assert "with 0 model calls" in output and "onnxruntime" not in calls and " socket(" not in calls
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_the_language_model_fills_an_invoice_with_consistent_totals(exported, tmp_path, cache_directory):
    source = kumihan.Pages(
        count=1,
        layout="invoice",
        noise="none",
        invoice={"english_odds": 1, "kinds": "invoice", "items": 2, "tax_included_odds": 0},
    )[0]
    source.save(tmp_path / "source.png")
    summary = kumihan.invoice(
        tmp_path / "source.png", tmp_path / "out", variants=1, text_model=exported(TEXT_MODEL), workers=1,
        models={"threads": 1, "attempts": 10},
    )  # fmt: skip
    [label] = read_labels(tmp_path / "out")
    record = label["record"]
    assert label["meta"]["text_model"] == TEXT_MODEL and label["meta"]["written_fields"], summary.notes
    assert record["total"] != source.record.total
    assert sum(item["amount"] for item in record["items"]) == pytest.approx(record["subtotal"])
    assert record["subtotal"] + sum(tax["amount"] for tax in record["taxes"]) == pytest.approx(record["total"])
    assert not [*cache_directory.glob("models/answers/*")]  # the prompt held the originals


@pytest.fixture
def real_server(tmp_path):
    directory = find_model_directory(TEXT_MODEL)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        directory,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], env=environment) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1#{directory}"
        finally:
            process.terminate()


def test_a_real_server_and_onnx_give_the_same_titles(real_server, exported, prepare, jsonl):
    rows = jsonl(
        {"text": "Tea has been drunk in China for thousands of years."}, {"text": "Bees make honey from nectar."}
    )
    models = {"temperature": 0, "threads": 1}
    served, local = (prepare(rows, text_model=name, models=models)[1] for name in (real_server, exported(TEXT_MODEL)))
    assert [row.get("title") for row in served] == [row.get("title") for row in local] != [None, None]
