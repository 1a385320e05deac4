"""Runs that are stopped, divided or started twice end with the bytes of one uninterrupted run."""

import hashlib
import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from stored_datasets import read_rows

import kumihan
from kumihan.layouts.article.layout import ARTICLE

UNIT_COUNT = 120
FORMATS = ["imagefolder", "webdataset", "parquet"]


@pytest.fixture
def settings(tmp_path, jsonl, font_file):
    """Every third record fills several pages."""
    source = jsonl(*({"text": "\n".join(["日本の国である。" * 6] * (1 if n % 3 else 3))} for n in range(UNIT_COUNT)))
    return {
        "inputs": [str(source)], "fonts": [str(font_file())], "noise": "none", "figures": "none", "workers": 2,
        "units_per_file": 16, "content": {"page_characters": 50},
    }  # fmt: skip


@pytest.fixture
def generate_reference(settings, tmp_path, contents):
    def generate(**fields):
        kumihan.generate(output=tmp_path / "reference", **settings | fields | {"workers": 1})
        return contents(tmp_path / "reference")

    return generate


# The run stalls after this many units for each worker, so that a test can catch it in the middle.
STALLING_SCRIPT = """
import itertools, json, multiprocessing, signal, sys, time, kumihan
multiprocessing.set_start_method("fork")  # so that the workers have the patch
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
from kumihan.generators.datasets.page_generator import PageGenerator
calls, generate_pages = itertools.count(), PageGenerator.generate_pages
PageGenerator.generate_pages = lambda *args: time.sleep(60 * (next(calls) >= 45)) or generate_pages(*args)
kumihan.generate(**json.loads(sys.argv[1]))
"""


@pytest.fixture
def start_stalled_run(settings, tmp_path):
    processes = []

    def start(**fields):
        out = tmp_path / "out"
        command = [sys.executable, "-c", STALLING_SCRIPT, json.dumps(settings | fields | {"output": str(out)})]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True))
        deadline = time.time() + 40
        while not any(path.stat().st_size for path in [*out.glob("train-*"), *out.glob("metadata.jsonl")]):
            assert processes[-1].poll() is None and time.time() < deadline
            time.sleep(0.02)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("stop", "format"), [(signal.SIGKILL, "imagefolder"), (signal.SIGINT, "imagefolder"), (signal.SIGKILL, "parquet")]
)
def test_a_stopped_run_keeps_its_pages_and_resumes(
    settings, start_stalled_run, generate_reference, tmp_path, contents, stop, format
):
    expected, process, out = generate_reference(format=format), start_stalled_run(format=format), tmp_path / "out"
    workers = psutil.Process(process.pid).children()
    process.send_signal(stop)
    process.communicate(timeout=20)  # the workers hold its standard error too, so this waits for them
    assert len(workers) == 2
    actual = contents(out)
    if format == "imagefolder":
        kept = [row[key] for row in read_rows(out) for key in ("file_name", "labels")]
    else:
        kept = [name for name in actual if name.startswith("train-")]
    assert kept and all(actual[name] == expected[name] for name in kept)
    times = [(out / name).stat().st_mtime_ns for name in kept]
    summary = kumihan.generate(output=out, resume=True, format=format, **settings)
    assert contents(out) == expected and 0 < summary.kept_units < UNIT_COUNT
    assert times == [(out / name).stat().st_mtime_ns for name in kept]


def test_a_truncated_row_a_part_of_a_unit_and_an_emptied_file_are_made_again(
    settings, generate_reference, tmp_path, contents
):
    expected, out = generate_reference(), tmp_path / "reference"
    lines = expected["metadata.jsonl"].splitlines(keepends=True)
    assert b"00000003-001" in lines[6]
    (out / "metadata.jsonl").write_bytes(b"".join(lines[:6]) + lines[6][:70])
    (out / "images/00000/00000001-000.png").write_bytes(b"")
    assert kumihan.generate(output=out, resume=True, **settings).kept_units == 2
    assert contents(out) == expected


def test_a_full_disk_lists_only_whole_rows_and_resumes(settings, generate_reference, tmp_path, contents):
    expected, out = generate_reference(), tmp_path / "out"
    limit = len(expected["metadata.jsonl"]) // 2
    script = "import json, sys, kumihan; kumihan.generate(**json.loads(sys.argv[1]))"
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, json.dumps(settings | {"output": str(out)})],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert "File too large" in done.stderr and read_rows(out)
    kumihan.generate(output=out, resume=True, **settings)
    assert contents(out) == expected


def test_resume_starts_a_new_run_and_leaves_a_finished_one_alone(settings, generate_reference, tmp_path, contents):
    for pages in (200, 0):
        assert kumihan.generate(output=tmp_path / "out", resume=True, **settings).pages == pages
    assert contents(tmp_path / "out") == generate_reference()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "`seed` was 0 and is now 1"),
        ({"article": {"title_odds": 0.5}}, "`article.title_odds` was 0.25 and is now 0.5"),
        ({"pages": 3}, "`pages` was 2 and is now 3"),
        ({"format": "parquet"}, "`format`"),
        ({"fonts": ["Noto Sans JP"]}, "the font .* is gone"),
        ({}, "the input rows.jsonl has changed"),
    ],
)
def test_a_changed_run_is_refused_by_name(settings, tmp_path, contents, change, message):
    settings |= {"pages": 2, "workers": 1, "output": tmp_path / "out"}
    kumihan.generate(**settings)
    before, source = contents(tmp_path / "out"), Path(settings["inputs"][0])
    if not change:
        source.write_bytes(source.read_bytes() + b'{"text": "a"}\n')
    with pytest.raises(kumihan.KumihanError, match=message):
        kumihan.generate(resume=True, **settings | change)
    assert contents(tmp_path / "out") == before


def test_a_font_pool_is_told_from_its_bundled_fallbacks(tmp_path):
    fields = {"output": tmp_path / "out", "pages": 2, "noise": "none", "resume": True}
    kumihan.generate(fonts="serif", shard="0/2", **fields)
    with pytest.raises(kumihan.KumihanError, match=r"the pool font NotoSans.* is new"):
        kumihan.generate(**fields)


def test_the_same_bytes_read_as_other_markup_are_refused(tmp_path):
    for name in ("a.txt", "a.md"):
        (tmp_path / name).write_text("**猫**", "utf-8")
    kumihan.generate(tmp_path / "a.txt", tmp_path / "out", noise="none")
    with pytest.raises(kumihan.KumihanError, match="the input gives other text"):
        kumihan.generate(tmp_path / "a.md", tmp_path / "out", noise="none", resume=True)


def test_the_manifest_has_hashes_and_no_paths(settings, generate_reference, tmp_path):
    data = generate_reference(pages=1, seed=7)["manifest.json"]
    manifest, (source,), (font,) = json.loads(data), settings["inputs"], settings["fonts"]
    assert (manifest["format"], manifest["seed"], manifest["recipe"]["noise"]) == (1, 7, "none")
    assert manifest["inputs"] == [
        {"name": "rows.jsonl", "sha256": hashlib.sha256(Path(source).read_bytes()).hexdigest()}
    ]
    assert manifest["fonts"][0]["sha256"] == hashlib.sha256(Path(font).read_bytes()).hexdigest()
    assert [font["licence"] for font in manifest["fonts"]] == ["not stated in the font", "OFL-1.1", "OFL-1.1"]
    assert str(tmp_path.parent).encode() not in data


@pytest.mark.parametrize("format", FORMATS)
def test_shards_in_one_directory_are_the_unsharded_dataset(settings, generate_reference, tmp_path, contents, format):
    for shard in ("2/3", "3/3", "1/3"):
        assert kumihan.generate(output=tmp_path / "out", shard=shard, format=format, **settings).pages
    assert contents(tmp_path / "out") == generate_reference(format=format)
    with pytest.raises(kumihan.KumihanError, match="already in use"):
        kumihan.generate(output=tmp_path / "out", shard="0/2", format=format, **settings)


def test_shards_in_directorys_of_their_own_join_end_to_end(settings, generate_reference, tmp_path):
    expected = generate_reference(pages=5)
    for index in range(7):
        kumihan.generate(output=tmp_path / str(index), shard=f"{index}/7", pages=5, **settings)
    joined = b"".join((tmp_path / f"{index}/metadata.jsonl").read_bytes() for index in range(7))
    assert joined == expected["metadata.jsonl"]


@pytest.mark.parametrize("shard", ["3/2", "0/0", "-1/2", "1", "a/b"])
def test_an_impossible_shard_is_refused(shard, tmp_path):
    with pytest.raises(kumihan.KumihanError, match="shard is I/N"):
        kumihan.generate(output=tmp_path, shard=shard)


def test_a_running_shard_locks_only_its_own_units(settings, start_stalled_run, generate_reference, tmp_path, contents):
    out, settings["pages"] = tmp_path / "out", 240
    process = start_stalled_run(shard="0/2")
    for fields in ({}, {"resume": True}, {"shard": "0/3", "resume": True}):
        with pytest.raises(kumihan.KumihanError, match="in use"):
            kumihan.generate(output=out, **settings | fields)
    kumihan.generate(output=out, shard="1/2", **settings)
    process.kill()
    process.communicate()
    assert kumihan.generate(output=out, resume=True, **settings).kept_units > 120
    assert contents(out) == generate_reference()


def kill_worker(job):
    if multiprocessing.parent_process():  # not in the probe, which this process runs
        os.kill(os.getpid(), signal.SIGKILL)
    return ARTICLE.pages(job)


def fail_in_worker(job):
    if multiprocessing.parent_process():
        raise ZeroDivisionError("in the layout")
    return ARTICLE.pages(job)


@pytest.mark.parametrize(
    ("pages", "error", "cause"),
    [(kill_worker, kumihan.KumihanError, "signal 9"), (fail_in_worker, ZeroDivisionError, "layout")],
)
def test_a_worker_that_dies_stops_the_run_with_its_cause(settings, tmp_path, pages, error, cause):
    with pytest.raises(error, match=cause):
        kumihan.generate(output=tmp_path / "out", layout=ARTICLE._replace(name="custom", pages=pages), **settings)
    assert list((tmp_path / "out").iterdir()) == []


def test_archives_go_to_a_url(settings, generate_reference):
    from upath import UPath

    url = UPath("memory://resume-test/out")
    kumihan.generate(output=str(url), format="webdataset", shard="0/2", **settings)
    assert kumihan.generate(output=str(url), format="webdataset", resume=True, **settings).kept_units == 64
    assert {path.name: path.read_bytes() for path in url.iterdir()} == generate_reference(format="webdataset")
    with pytest.raises(kumihan.KumihanError, match="must be local"):
        kumihan.generate(output="memory://resume-test/other", **settings)
    with pytest.raises(kumihan.KumihanError, match="nosuch"):
        kumihan.generate(output="nosuch://a", format="parquet", **settings)


@pytest.mark.parametrize("layout", ["article", "newspaper"])
def test_no_text_is_in_two_splits_even_where_pages_mix_records_or_ids_differ(jsonl, layout):
    texts = [f"第{number}の記事である。" * 12 for number in range(30)]
    source = jsonl(*({"text": text} for text in texts), *({"text": f" {text}\n"} for text in texts))
    used = []
    for split in ("train", "validation", "test"):
        pages = kumihan.Pages(
            source, split=split, splits={"train": 2, "validation": 1, "test": 1}, layout=layout, noise="none", dpi=100
        )
        shown = pages if layout == "article" else [pages[0], pages[1]]
        used.append({int(name) % 30 for page in shown for name in page.meta["source_ids"]})
    assert all(used) and sum(map(len, used)) == len(set().union(*used))
    assert layout != "article" or set().union(*used) == set(range(30))
