"""Downloads from a mock Hugging Face Hub on loopback, and the fallback on its cache."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "a" * 40
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
PIPELINE = ["model_index.json", *(f"{name}/model.safetensors" for name in ("text_encoder", "unet", "vae"))]
# huggingface_hub reads its endpoint and cache directory on import, so each lookup has its own process.
SCRIPT = """
import sys
from kumihan import KumihanError
from kumihan.generators.models.hub import find_model_directory
try:
    print(find_model_directory("maker/small", *sys.argv[1:]).name)
except KumihanError as error:
    print(error)
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        name = self.path.partition(f"/resolve/{COMMIT}/")[2]
        if "/tree/" in self.path:
            body = [{"type": "file", "path": path, "size": 2, "oid": hash_name(path)} for path in self.server.names]
        else:
            body = {} if name else {"id": "maker/small", "sha": COMMIT}
        data = json.dumps(body).encode()
        self.send_response(403 if self.command == "GET" and name == self.server.failing_name else 200)
        for header in (("Content-Length", len(data)), ("ETag", hash_name(name)), ("X-Repo-Commit", COMMIT)):
            self.send_header(*header)
        self.end_headers()
        return data

    def log_message(self, *_):
        pass


def hash_name(name):
    return hashlib.sha1(name.encode()).hexdigest()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.names, server.failing_name = ["config.json", "tokenizer.json", *SHARDS], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def find_model(hub, tmp_path):
    """Returns the snapshot's commit hash, or the error message."""

    def run_lookup(*role, offline=False):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hf")}
        environment |= {"HF_HUB_OFFLINE": str(int(offline)), "NO_PROXY": "127.0.0.1"}
        command = [sys.executable, "-c", SCRIPT, *role]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=120).strip()

    return run_lookup


@pytest.mark.parametrize("failing_name", [SHARDS[1], "tokenizer.json"])
def test_a_failed_download_reports_its_own_error_and_can_be_resumed(hub, find_model, failing_name):
    hub.failing_name = failing_name
    message = find_model()
    assert "the download from the Hugging Face Hub failed" in message and "403" in message and failing_name in message
    assert "offline mode" in find_model(offline=True)
    hub.failing_name = None
    assert find_model() == COMMIT


@pytest.mark.parametrize(
    ("names", "download_role", "role"),
    [
        (["config.json", "model.safetensors", "onnx/model.onnx"], [], ["classifier"]),
        ([".gitattributes", "genai_config.json", "model.onnx"], ["text"], ["text"]),
    ],
)
def test_a_complete_hub_cache_works_offline(hub, find_model, cache_directory, names, download_role, role):
    hub.names = names
    assert find_model(*download_role) == COMMIT
    shutil.rmtree(cache_directory)
    assert find_model(*role, offline=True) == COMMIT


@pytest.mark.parametrize("names", [["config.json", "model.safetensors"], ["config.json", *SHARDS], PIPELINE])
def test_a_hub_cache_with_no_file_listing_needs_all_its_weights(find_model, tmp_path, names):
    repository = tmp_path / "hf/hub/models--maker--small"
    for path in ("refs/main", *(f"snapshots/{COMMIT}/{name}" for name in names)):
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text(COMMIT)
    assert find_model(offline=True) == COMMIT
    (repository / "snapshots" / COMMIT / names[-1]).unlink()
    assert "offline mode" in find_model(offline=True)
