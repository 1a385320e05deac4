"""Runs on real Ray clusters, on loopback. `test_cluster.py` runs this file in a process of its own."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest
from custom_layouts import REFERENCES, write_layouts
from PIL import Image
from stored_datasets import read_labels

import kumihan

# Ray reads these on import. The second keeps it to the loopback address.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
ray = pytest.importorskip("ray")

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200 << 20}
UV_HOOK = "RAY_ENABLE_UV_RUN_RUNTIME_ENV"


@pytest.fixture
def client_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def start_cluster(tmp_path, monkeypatch):
    from ray.cluster_utils import Cluster

    home = tmp_path / "ray-home"  # where Ray writes its authentication token
    home.mkdir()
    # Without this file a head node queries the clouds' metadata servers, even with usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(UV_HOOK, raising=False)
    with ExitStack() as stack:

        def start(**options):
            cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False} | options)
            stack.callback(cluster.shutdown)
            return cluster

        yield start


@pytest.fixture
def cluster(start_cluster):
    cluster = start_cluster()
    cluster.second = cluster.add_node(**NODE)
    return cluster


def test_losing_a_node_and_the_drivers_files_changes_no_byte(cluster, tmp_path, font_file, contents):
    home, out = tmp_path / "home", tmp_path / "out"
    home.mkdir()
    shutil.copy(font_file(), home / "block.ttf")
    Image.new("RGB", (40, 30), "red").save(home / "a.png")
    (home / "rows.jsonl").write_text(
        '{"text": "日本の国"}\n{"text": "国語", "figures": [{"path": "a.png", "caption": "国"}]}\n', "utf-8"
    )
    job = {"inputs": home / "rows.jsonl", "fonts": [home / "block.ttf"], "pages": 400, "noise": "none"}
    kumihan.generate(output=tmp_path / "local", **job)
    listed = []

    def remove_node_and_files():
        listing = out / "metadata.jsonl"
        while not (listing.exists() and listing.stat().st_size):
            time.sleep(0.01)
        shutil.rmtree(home)  # from here on, only the copies that were sent can serve
        listed.append(listing.read_bytes().count(b"\n"))
        cluster.remove_node(cluster.second, allow_graceful=False)

    thread = threading.Thread(target=remove_node_and_files, daemon=True)
    thread.start()
    kumihan.generate(output=out, ray=cluster.address, **job)
    thread.join()
    assert 0 < listed[0] < 400 and not ray.is_initialized()
    assert contents(out) == contents(tmp_path / "local")
    shipped = {path.name for path in (tmp_path / "cache/shipped").glob("*/*")}
    assert {"a.png", "block.ttf", "rows.jsonl"} <= shipped
    assert list_uploaded_files(cluster) == []  # Ray was imported first, and pytest may be under `uv run`


def test_ray_client_under_uv_run_writes_the_local_bytes_and_uploads_no_directory(
    start_cluster, client_port, tmp_path, monkeypatch, font_file, contents
):
    with monkeypatch.context() as patch:
        patch.setenv(UV_HOOK, "0")  # for the head's Ray Client server, in case pytest is under `uv run`
        patch.setenv("GRPC_ENABLE_FORK_SUPPORT", "0")  # else the process that this server forks may die at once
        cluster = start_cluster(ray_client_server_port=client_port)
    (tmp_path / "project").mkdir()
    (tmp_path / "project/.env").write_text("private")
    launcher = ["uv", "run", "--offline", "--no-project", "--python", sys.executable] if shutil.which("uv") else []
    command = [sys.executable, "-c", "from kumihan.cli.main import main; main()", "generate", "-o", tmp_path / "out"]
    options = ["-n", "8", "--fonts", font_file(), "--noise", "none", "--ray", f"ray://127.0.0.1:{client_port}"]
    result = subprocess.run(
        [*launcher, *command, *options], cwd=tmp_path / "project", capture_output=True, text=True, timeout=180
    )
    assert result.returncode == 0 and "Warning" not in result.stderr, result.stderr
    kumihan.generate(output=tmp_path / "local", pages=8, fonts=[font_file()], noise="none", workers=1)
    assert contents(tmp_path / "out") == contents(tmp_path / "local")
    assert list_uploaded_files(cluster) == []


def test_each_kind_of_layout_is_sent_to_the_nodes(start_cluster, tmp_path, monkeypatch, contents):
    from kumihan.generators.datasets import serialisation

    cluster, project, serialise = start_cluster(), tmp_path / "project", serialisation.serialise_generator

    def serialise_and_delete(generator, put):
        serialised = serialise(generator, put)
        for path in project.rglob("*.*"):
            if path.is_file() and path.name != "entry_points.txt":
                path.unlink()
        return serialised

    monkeypatch.setattr(serialisation, "serialise_generator", serialise_and_delete)
    monkeypatch.setattr(sys, "path", [*sys.path, str(project / "site-packages")])
    write_layouts(project)
    (project / ".env").write_text("private")
    monkeypatch.chdir(project)
    mix = {"layout": "mix", "mix": dict.fromkeys(REFERENCES, 1e6), "layouts": {"file": {"greeting": "敬具"}}}
    for name in ("mix", "object"):
        write_layouts(project)
        job = {"pages": 36, "noise": "none"} | (mix if name == "mix" else {"layout": import_module("card_tree").Card})
        kumihan.generate(output=tmp_path / f"local-{name}", workers=1, **job)
        kumihan.generate(output=tmp_path / name, ray=cluster.address, **job)
        assert contents(tmp_path / name) == contents(tmp_path / f"local-{name}")
    assert {label["meta"]["layout"] for label in read_labels(tmp_path / "mix")} == set(REFERENCES.values())
    assert not list((tmp_path / "cache/shipped").rglob(".env"))


def list_uploaded_files(cluster):
    return list(Path(cluster.head_node.get_session_dir_path()).glob("runtime_resources/working_dir_files/*/*"))
