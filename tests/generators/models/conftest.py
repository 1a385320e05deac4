import json
import os
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from model_server import ModelServer

import kumihan

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")  # tests import the libraries themselves


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    """Isolate the response cache of each test."""
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Exports a Hugging Face name, or a kind of tiny pipeline, once. `KUMIHAN_TEST_MODELS` keeps the exports."""
    from kumihan.generators.models.export import export_model

    root = Path(os.environ.get("KUMIHAN_TEST_MODELS") or tmp_path_factory.mktemp("models"))

    @cache
    def export_once(name):
        if not (target := root / Path(name).name).exists():
            if "/" not in name:
                from tiny_models import build_diffusion_pipeline

                build_diffusion_pipeline(name).save_pretrained(name := root / f"tiny-{name}")
            export_model(name, target)
        return target

    return export_once


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.stop()


@pytest.fixture
def prepare(tmp_path):
    """`kumihan.prepare` into a new file, with small pictures and no OCR. Returns the result and its rows."""
    indices = count()

    def run_prepare(inputs=None, models=(), **fields):
        models = {"picture_side": 128, "reject_generated_lettering": False, "retries": 0, **dict(models)}
        result = kumihan.prepare(inputs, tmp_path / f"prepared-{next(indices)}.jsonl", models=models, **fields)
        return result, [json.loads(line) for line in result.path.read_text("utf-8").splitlines()]

    return run_prepare


@pytest.fixture
def topics(tmp_path):
    def write_topics(*words):
        (tmp_path / "topics.txt").write_text("\n".join(words), "utf-8")
        return tmp_path / "topics.txt"

    return write_topics
