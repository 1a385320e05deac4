"""A bad row is skipped and listed, its neighbours are read unchanged, and too many refuse the input."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kumihan import text_files
from kumihan.errors import KumihanError
from kumihan.generators.sources import readers
from kumihan.generators.sources.corpus import open_corpus

GOOD = '{"text": "吾輩は猫である。"}\n'.encode()
BAD_LINES = {
    "not valid JSON": '{"text": "途中で切'.encode(),
    "lone surrogate": rb'{"text": "\ud83d"}',
    "must be a string": b'{"text": 12}',
    "not valid utf-8": b'{"text": "\xe3\x81"}',
    "no column 'text'": b'{"url": "a"}',
    "must be an object": b"[1, 2]",
    "Expecting value": b"\xe2\x80\xa6" + bytes(200),
    "Expecting property name": b"{",
    "num_columns must be": b'{"text": "a", "num_columns": 0}',
}


@pytest.fixture
def read_file(tmp_path):
    def read(name, data, max_bad_rows="100%"):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        with open_corpus([tmp_path / name], max_bad_rows=max_bad_rows) as corpus:
            return ["\n".join(record.paragraphs) for record in corpus], list(corpus.skips)

    return read


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
@pytest.mark.parametrize("line", [1, 2, 100])
@pytest.mark.parametrize("cause", BAD_LINES)
def test_one_bad_line_in_a_hundred_is_skipped(read_file, name, line, cause):
    data = GOOD * (line - 1) + BAD_LINES[cause] + b"\n" + GOOD * (100 - line)
    texts, (skip,) = read_file(name, gzip.compress(data) if name.endswith("gz") else data, "1%")
    assert texts == ["吾輩は猫である。"] * 99
    assert (skip.kind, skip.file, skip.line) == ("row", name, line) and cause in skip.cause


@pytest.mark.parametrize(
    ("limit", "is_refused"), [("1%", True), ("1.9%", True), ("2%", False), (1, True), ("2", False), (0, True)]
)
def test_the_limit_is_a_count_or_a_percentage(read_file, limit, is_refused):
    data = GOOD * 98 + b"x\ny\n"
    if is_refused:
        with pytest.raises(KumihanError, match=rf"a\.jsonl, line 99: not valid JSON.*over --max-bad-rows {limit}\)"):
            read_file("a.jsonl", data, limit)
    else:
        assert len(read_file("a.jsonl", data, limit)[1]) == 2


@pytest.mark.parametrize("limit", ["-1", "101%", "0.5", "some", ""])
def test_an_invalid_limit_is_refused(read_file, limit):
    with pytest.raises(KumihanError, match="max_bad_rows is a count or a percentage"):
        read_file("a.jsonl", GOOD, limit)


def test_a_file_with_no_readable_row_is_refused_before_its_end(read_file):
    with pytest.raises(KumihanError, match=r"no column 'text'.*10,000 of 10,000 rows"):
        read_file("a.jsonl", b'{"body": "a"}\n' * 30_000, "1%")


@pytest.mark.parametrize(
    ("encoding", "damage"),
    [("utf-8", b"\x82\xa0"), ("cp932", b"\x81\x7f"), ("euc-jp", b"\xff"), ("utf-16-le", b"\0\xd8")],
)
@pytest.mark.parametrize(
    ("name", "header", "form", "line"),
    [
        ("a.csv", "id,text\n", "1,%s\n", 3),
        ("a.jsonl", "", '{"text": "%s"}\n', 2),
        ("a.json", "[", '{"text": "%s"},\n', 2),
    ],
)
def test_undecodable_bytes_skip_only_their_row(read_file, encoding, damage, name, header, form, line):
    expected = ["吾輩は猫である。", "名前はまだ無い。", "見当がつかぬ。"]
    text = header + "".join(form % text for text in [expected[0], "春@", *expected[1:]])
    text = "\ufeff" * encoding.startswith("utf-16") + (text[:-2] + "]" if name == "a.json" else text)
    texts, (skip,) = read_file(name, text.encode(encoding).replace("@".encode(encoding), damage))
    assert (texts, skip.line) == (expected, line) and skip.cause.startswith("not valid")


def test_a_lone_surrogate_in_an_array_skips_only_its_row(read_file):
    texts, (skip,) = read_file("a.json", json.dumps([{"text": "春"}, {"text": "\ud83d"}, {"text": "夏"}]))
    assert (texts, skip.line) == (["春", "夏"], 2)


def test_invalid_utf8_in_parquet_skips_only_its_row(read_file, tmp_path):
    column = pa.array([b"a", b"b", b"\xff", b"c", b"d"], pa.binary()).view(pa.string())
    pq.write_table(pa.table({"text": column}), tmp_path / "written")
    texts, (skip,) = read_file("a.parquet", (tmp_path / "written").read_bytes())
    assert (texts, skip.line) == (list("abcd"), 3)


def test_a_line_over_the_limit_skips_only_its_row(read_file, monkeypatch):
    for module in (readers, text_files):
        monkeypatch.setattr(module, "MAX_LINE", 100)
    texts, (skip,) = read_file("a.jsonl", GOOD + b"a" * 450 + b'\n{"text": "b"}\n')
    assert (texts, skip.line) == (["吾輩は猫である。", "b"], 2)


@pytest.mark.parametrize(
    ("rows", "expected", "bad_lines"),
    [
        ('1,"cut\n2,b,x\n3,c,x\n', ["b", "c"], [2]),
        ('1,"cut\noff\nhere\n2,"b\nb",x\n3,c,x\n', ["b\nb", "c"], [2]),
        ('1,"a\nsaid "so" and,then\n2,b,x\n', ["b"], [2]),
        ("1,a,x,extra\n2\n3,c,x\n", ["c"], [2, 3]),
    ],
)
def test_a_broken_csv_row_neither_consumes_others_nor_leaves_fragments(read_file, rows, expected, bad_lines):
    texts, skips = read_file("a.csv", "id,text,url\n" + rows)
    assert (texts, [skip.line for skip in skips]) == (expected, bad_lines)


@pytest.mark.parametrize(
    "expected", [['"猫の話', '画面は15"'], ['"猫の話', "犬", '画面は15"'], ['"猫" と言った', "犬"], ["犬", '"猫の話']]
)
def test_a_quote_is_text_in_tsv_that_was_written_without_quoting(read_file, expected):
    assert read_file("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in expected)) == (expected, [])


def test_quoted_tsv_keeps_its_line_breaks(read_file):
    assert read_file("a.tsv", 'id\ttext\n1\t"春\n""夏"""\n2\t"秋\t冬"\n') == (['春\n"夏"', "秋\t冬"], [])


def test_a_file_that_is_one_record_is_one_row(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    (tmp_path / "b.txt").write_text("text")
    with open_corpus([tmp_path], max_bad_rows=1) as corpus:
        assert (len(corpus), [skip.file for skip in corpus.skips]) == (1, [f"{tmp_path.name}/a.txt"])


@pytest.mark.parametrize(
    ("value", "expected"),
    [({"$oid": "5f1d"}, "5f1d"), ({"$numberLong": "7"}, "7"), ({"a": 1, "b": 2}, '{"a":1,"b":2}')],
)
def test_an_id_may_be_an_object(jsonl, value, expected):
    with open_corpus([jsonl({"id": value, "text": "猫"})]) as corpus:
        assert corpus[0].id == expected
