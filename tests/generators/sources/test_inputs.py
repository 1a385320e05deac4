"""Compressed files, directories and globs."""

import bz2
import gzip
import io
import json
import lzma
import sys
from compression import zstd
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

import kumihan
from kumihan.generators.sources.corpus import open_corpus

CODECS = {".gz": gzip.compress, ".zst": zstd.compress, ".xz": lzma.compress, ".bz2": bz2.compress}
JSONL = "".join(json.dumps({"id": index, "text": f"第{index}の記事。"}) + "\n" for index in range(3)).encode()
PARQUET = io.BytesIO()
pq.write_table(pa.table({"text": ["春", "夏"]}), PARQUET)
FILES = {
    "a.jsonl": JSONL,
    "a.csv": 'id,text\r\n1,"春は\nあけぼの"\r\n'.encode("cp932"),
    "a.tsv": "text\tid\n夏,は夜\t1\n".encode("utf-16"),
    "a.txt": "秋は夕暮れ。\n冬はつとめて。".encode(),
    "a.md": "# 題\n\n**春**".encode(),
    "a.parquet": PARQUET.getvalue(),
    "part-0": JSONL,
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(name, data=b""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return name


def read_records(*inputs):
    with open_corpus(inputs) as corpus:
        return [replace(record, origin="") for record in corpus]


def list_skipped_files(*inputs):
    with open_corpus(inputs) as corpus:
        return [skip.file for skip in corpus.skips]


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("name", FILES)
def test_a_compressed_file_gives_the_records_of_the_plain_one(name, suffix):
    expected = read_records(write_file(name, FILES[name]))
    path = write_file(f"shards/{name}{suffix}", CODECS[suffix](FILES[name]))
    assert (
        read_records(path) == read_records("shards") == read_records("sh*/*") == read_records("shards/**") == expected
    )


@pytest.mark.parametrize("suffix", CODECS)
def test_concatenated_streams_on_standard_input(suffix, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CODECS[suffix](JSONL) * 2)))
    assert [record.id for record in read_records("-")] == list("012012")


def test_contents_decide_over_the_compression_suffix():
    expected = read_records(write_file("a.jsonl", JSONL))
    assert read_records(write_file("unpacked.jsonl.gz", JSONL)) == expected
    assert read_records(write_file("packed.jsonl", gzip.compress(JSONL))) == expected


def test_a_zstandard_window_over_the_default_limit():
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    assert len(read_records(write_file("a.jsonl.zst", compressor.compress(JSONL) + compressor.flush()))) == 3


@pytest.mark.parametrize("suffix", CODECS)
def test_a_truncated_shard_is_refused_by_name(suffix):
    data = CODECS[suffix](JSONL * 1000)
    with pytest.raises(kumihan.KumihanError, match=rf"^a\.jsonl\{suffix}: the \w+ data is truncated"):
        read_records(write_file(f"a.jsonl{suffix}", data[:-9]))


def test_every_entry_of_a_directory_is_read_or_listed():
    write_file("in/a.jsonl.gz", gzip.compress(JSONL))
    write_file("in/b.jsonl.zst", zstd.compress(JSONL))
    for name in ("README.md", "LICENSE.txt", ".git/HEAD", "c.xlsx", "d/part-1"):
        write_file(f"in/{name}", b"text")
    Path("in/link").symlink_to(Path("in/d").absolute())
    Path("in/lost.txt").symlink_to("nowhere")
    assert len(read_records("in")) == 6
    names = [".git", "LICENSE.txt", "README.md", "c.xlsx", "d/part-1", "link", "lost.txt"]
    assert list_skipped_files(Path("in").absolute()) == [f"in/{name}" for name in names]


def test_a_readme_is_a_document_among_documents():
    write_file("in/README.md", b"one")
    assert len(read_records("in")) == 1
    write_file("in/notes.md", b"two")
    assert len(read_records("in")) == 2


def test_a_readme_does_not_stand_in_for_shards_that_cannot_be_read():
    write_file("in/README.md", b"text")
    write_file("in/a.jsonl.lz4")
    with pytest.raises(kumihan.KumihanError, match=r"no input files.*a\.jsonl\.lz4: only gzip"):
        read_records("in")


def test_a_name_with_glob_characters_is_a_file_first():
    assert len(read_records(write_file("a[1].jsonl", JSONL))) == 3
    with pytest.raises(kumihan.KumihanError, match=r"\*\.csv: no file matches"):
        read_records("*.csv")


def test_a_glob_in_a_recipe_is_relative_to_the_recipe():
    write_file("job/shards/a.jsonl.xz", lzma.compress(JSONL))
    assert len(kumihan.Pages(recipe=write_file("job/recipe.toml", b'inputs = "shards/*.xz"'))) == 3
