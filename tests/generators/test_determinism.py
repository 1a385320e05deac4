"""The second and third invariants: a page is a pure function of its run, and a run leaves no other trace."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_all_start_methods
from pathlib import Path
from pickle import dumps, loads

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from stored_datasets import read_rows

import kumihan

RUN = {"pages": 8, "seed": 0, "degradation": {"augraphy": 0}}  # the noise tests cover Augraphy, which is slow to start
SEEDS, INDICES = st.integers(0, 2**64), st.integers(0, 10**6 - 1)

# It records what any Python process of the run opens for writing, and every internet socket.
AUDIT_HOOK = """
import os, socket, sys
log = os.open(os.environ["WATCH_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
def audit_event(event, args):
    if event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR) or event == "os.mkdir":
        os.write(log, os.fsencode(os.path.abspath(args[0])) + b"\\n")
    if event == "socket.getaddrinfo" or event == "socket.__new__" and args[1] in (socket.AF_INET, socket.AF_INET6):
        os.write(log, event.encode() + b"\\n")
sys.addaudithook(audit_event)
"""
AUDITED_RUN = """
import json, multiprocessing, sys, kumihan
multiprocessing.set_start_method(sys.argv[1])
kumihan.generate(output=sys.argv[2], workers=2, **json.loads(sys.argv[3]))
"""


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    directory = tmp_path_factory.mktemp("one-worker")
    kumihan.generate(output=directory, workers=1, **RUN)
    return directory


def get_page_bytes(page):
    return page.image.tobytes(), msgspec.json.encode(page.label)


@pytest.mark.parametrize("method", sorted({"fork", "forkserver", "spawn"} & set(get_all_start_methods())))
def test_two_workers_write_the_same_bytes_and_nothing_else(dataset, contents, tmp_path, method):
    home, out, cache, log = (tmp_path / name for name in ("home", "out", "cache", "log"))
    home.mkdir()
    (tmp_path / "sitecustomize.py").write_text(AUDIT_HOOK)
    env = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
    env |= {"KUMIHAN_CACHE": str(cache), "WATCH_LOG": str(log), "PYTHONHASHSEED": "7", "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-B", "-c", AUDITED_RUN, method, out, json.dumps(RUN)]
    subprocess.run(command, cwd=home, env=os.environ | env, check=True)
    assert contents(out) == contents(dataset)
    assert list(home.iterdir()) == []
    touched = {Path(line) for line in log.read_text().splitlines()} - {Path(os.devnull)}
    assert len(touched) > 2 * RUN["pages"]
    assert [path for path in touched if not (path.is_relative_to(out) or path.is_relative_to(cache))] == []


def test_no_two_pages_are_alike_even_from_one_text(jsonl):
    source = jsonl({"text": "吾輩は猫である。"})
    pages = [page for seed in (0, 1) for page in kumihan.Pages(source, 12, seed=seed, noise="none")]
    assert len({page.image.tobytes() for page in pages}) == 24


def test_pages_are_the_pages_that_generate_writes(dataset):
    pages = kumihan.Pages(**RUN)
    assert {row["noise_type"] for row in read_rows(dataset)} == {"none", "scan"}
    for index, row in reversed(list(enumerate(read_rows(dataset)))):
        page = pages[index]
        assert msgspec.json.encode(page.label) == (dataset / row["labels"]).read_bytes()
        with Image.open(dataset / row["file_name"]) as image:
            difference = np.abs(np.asarray(image.convert("RGB"), int) - page.image).mean()
        assert difference == 0 if row["file_name"].endswith(".png") else difference < 6


@settings(max_examples=6)
@given(SEEDS, INDICES)
def test_a_page_depends_on_its_index_but_not_on_the_count_or_the_process(seed, index):
    many, fewer = (kumihan.Pages(count=count, seed=seed, noise="none") for count in (10**6, index + 1))
    assert get_page_bytes(many[index]) == get_page_bytes(loads(dumps(fewer))[-1])


def test_threads_make_the_same_pages():
    pages = kumihan.Pages(count=8, seed=99, noise="none", figures="none", article={"font_size": [23, 25]})
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda index: get_page_bytes(pages[index]), range(8)))
    assert threaded == [get_page_bytes(page) for page in pages]


@settings(max_examples=6)
@given(SEEDS, INDICES, st.sampled_from(["scan", "camera"]))
def test_noise_keeps_the_text_and_meta(seed, index, noise):
    clean, noisy = (kumihan.Pages(count=10**6, seed=seed, noise=profile)[index] for profile in ("none", noise))
    assert [line.chars for line in noisy.lines] == [line.chars for line in clean.lines]
    assert noisy.meta | {"noise": None} == clean.meta | {"noise": None}
    assert noisy.meta["noise"]["profile"] == noise and not np.array_equal(noisy.char_quads, clean.char_quads)


@settings(max_examples=6)
@given(SEEDS, INDICES)
def test_figures_do_not_change_the_style_and_title(seed, index):
    without_figures, with_figures = (
        kumihan.Pages(count=10**6, seed=seed, noise="none", figures=kind)[index] for kind in ("none", "drawn")
    )
    assert without_figures.meta["style"] | {"spanning_figures": ()} == with_figures.meta["style"] | {
        "spanning_figures": ()
    }
    assert [b.text for b in without_figures.blocks if b.kind == "title"] == [
        b.text for b in with_figures.blocks if b.kind == "title"
    ]


def test_degrade_is_seeded_and_does_not_modify_its_page():
    page = kumihan.render("吾輩は猫である。名前はまだ無い。")
    before = get_page_bytes(page)
    first, again, other = (kumihan.degrade(page, "scan", seed=seed) for seed in (0, 0, 1))
    assert get_page_bytes(first) == get_page_bytes(again) != get_page_bytes(other)
    assert get_page_bytes(page) == before and first.text == page.text


def test_pages_is_a_sequence():
    pages = kumihan.Pages(count=3, noise="none", figures="none")
    assert [page.id for page in pages] == ["00000000-000", "00000001-000", "00000002-000"]
    assert len(pages) == 3 and pages[np.int64(1)].id == pages[-2].id
    with pytest.raises(IndexError):
        pages[3]
    assert get_page_bytes(loads(dumps(pages[0]))) == get_page_bytes(pages[0])  # as a DataLoader's worker returns it


@pytest.mark.skipif("fork" not in get_all_start_methods(), reason="there is no fork here")
def test_workers_start_after_this_process_has_used_opencv(tmp_path):
    """A fork inherits OpenCV's thread pool without its threads, and waits for ever if it tries to stop them."""
    script = (
        "import multiprocessing, cv2, numpy, kumihan; multiprocessing.set_start_method('fork');"
        "cv2.setNumThreads(4); cv2.resize(numpy.zeros((2000, 2000), 'uint8'), (3000, 3000));"
        "kumihan.generate(output='out', pages=4, workers=2, noise='scan', figures='none')"
    )
    process = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, start_new_session=True)
    try:
        assert process.wait(timeout=30) == 0
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
