import multiprocessing
import operator
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from kumihan.errors import KumihanError
from kumihan.generators import spool
from kumihan.generators.sources.corpus import open_corpus


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write_file(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def make_large_csv(ending=""):
    return write_file("large.csv", "text\n" + "".join(f"{n}{'猫' * 1000}\n" for n in range(1000)) + ending)


def list_spool_files(cache):
    return list(cache.glob("spool/*"))


def test_no_input_is_the_built_in_corpus():
    with open_corpus([]) as corpus:
        assert len(corpus) > 1
        assert corpus[0].origin.endswith("builtin.jsonl, line 1")


def test_inputs_are_one_sequence_with_ids_origins_and_a_count_of_the_empty(cache):
    inputs = [
        write_file("a.jsonl", '{"text": "一", "id": "a.b/../c"}\n\n{"text": " "}\n{"text": null}\n{"text": "二"}'),
        write_file("b.csv", 'id,text\nx,"三\n四"\ny,\n,五'),
        write_file("empty.txt", ""),
        Path(write_file("c.txt", "六\n七")),
    ]
    with open_corpus(inputs, join_lines=True) as corpus:
        assert [(record.id, *record.paragraphs, record.origin) for record in corpus] == [
            ("a.b/../c", "一", "a.jsonl, line 1"),
            ("1", "二", "a.jsonl, line 5"),
            ("x", "三四", "b.csv, line 2"),
            ("3", "五", "b.csv, line 5"),
            ("4", "六七", "c.txt"),
        ]
        assert (len(corpus), corpus.skipped, corpus[-1].id) == (5, 4, "4")
        with pytest.raises(IndexError):
            corpus[5]
        assert not cache.exists()


def test_a_directory_is_read_in_order_without_hidden_files_and_pictures():
    for name in ("b.txt", "a/z.TXT", "a.txt", ".git/x.txt", "._b.txt", "c.png", "a/b/c.md"):
        write_file(f"in/{name}", name)
    assert [record.paragraphs[0] for record in open_corpus(["in"])] == ["a/b/c.md", "a/z.TXT", "a.txt", "b.txt"]


def test_missing_input():
    write_file("pictures/a.png", "")
    with pytest.raises(KumihanError, match="pictures: the directory has no input files"):
        open_corpus(["pictures"])
    with pytest.raises(KumihanError, match=r"gone\.txt: cannot be read"):
        open_corpus(["gone.txt"])


def test_picture_paths_are_relative_to_the_input_after_chdir(tmp_path, monkeypatch):
    write_file("in/a.png", "")
    corpus = open_corpus([write_file("in/a.jsonl", '{"text": "猫", "figures": [{"path": "a.png"}]}')])
    monkeypatch.chdir("in")
    assert corpus[0].figures[0].path == str(tmp_path / "in" / "a.png")


def test_json_lines_are_read_in_place_and_a_change_is_named(cache):
    corpus = open_corpus([write_file("a.jsonl", f'{{"text": "{"猫" * 1000}"}}\n' * 1000)])
    assert len(pickle.dumps(corpus)) < 50_000
    assert not cache.exists()
    write_file("a.jsonl", '{"text": "犬"}')
    with pytest.raises(KumihanError, match=r"a\.jsonl, line 3: the input has changed"):
        corpus[2]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "forkserver", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_workers_read_the_spool_and_only_its_owner_removes_it(cache, method):
    context = multiprocessing.get_context(method)
    with open_corpus([make_large_csv()]) as corpus:
        assert len(pickle.dumps(corpus)) < 50_000
        with context.Pool(1) as pool:
            assert pool.apply(operator.getitem, (corpus, 999)).paragraphs == ("999" + "猫" * 1000,)
        worker = context.Process(target=corpus.close)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
        assert len(list_spool_files(cache)) == 1
    assert not list_spool_files(cache)


def test_a_failed_opening_leaves_no_spool(cache):
    with pytest.raises(KumihanError, match="line 1002"):
        open_corpus([make_large_csv(ending="猫,犬")], max_bad_rows=0)
    assert (cache / "spool").is_dir()
    assert not list_spool_files(cache)


def test_a_stale_spool_is_removed_and_an_active_one_is_not(cache):
    with open_corpus([make_large_csv()]) as active:
        stale = write_file(cache / "spool" / "abandoned", "")
        for path in list_spool_files(cache):
            os.utime(path, (0, 0))
        open_corpus(["large.csv"]).close()
        assert not stale.exists()
        assert active[0].paragraphs[0].startswith("0猫")


def test_an_unusable_cache_directory_is_named(cache):
    write_file(cache, "a file")
    with pytest.raises(KumihanError, match="set KUMIHAN_CACHE"):
        open_corpus([make_large_csv()])


def test_a_large_pipe_is_read_with_no_pyarrow_and_cleared_at_exit(cache):
    program = (
        "import sys; from kumihan.generators.sources.corpus import open_corpus;"
        "corpus = open_corpus(['-']); print(len(corpus), corpus[-1].id, 'pyarrow' in sys.modules)"
    )
    rows = "".join(f'{{"id": "r{n}", "text": "{"猫" * 1000}"}}\n' for n in range(1000)).encode()
    assert len(rows) > spool.MAX_IN_MEMORY
    process = subprocess.run([sys.executable, "-c", program], input=rows, capture_output=True, check=True)
    assert process.stdout.split() == [b"1000", b"r999", b"False"]
    assert not list_spool_files(cache)
