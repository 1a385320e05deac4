"""Files as people save them give the records of the clean file, or one line that names the cause."""

import io
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from kumihan.errors import KumihanError
from kumihan.generators.sources.corpus import open_corpus
from kumihan.generators.sources.record import FigureSpec, Record
from kumihan.generators.sources.source import MAX_CHARACTERS
from kumihan.layouts.passages import Passage
from kumihan.text_files import read_text

RECORDS = [
    Record("7", (Passage("\u3000吾輩は猫である。"), Passage('名前は "Tama", 表;ソ。')), "猫", True, 2),
    Record("8", (Passage("春はあけぼの。"),), None, False, None),
]
ROWS = [
    {"id": 7, "title": "猫", "text": "\n".join(RECORDS[0].paragraphs), "is_vertical": True, "num_columns": 2},
    {"id": 8, "title": None, "text": "春はあけぼの。", "is_vertical": False, "num_columns": None},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
HEADER = "id,title,text,is_vertical,num_columns\n"
FIRST = '7,猫,"\u3000吾輩は猫である。\n名前は ""Tama"", 表;ソ。",true,2\n'
SECOND = "8,,春はあけぼの。,false,\n"
CSV = HEADER + FIRST + SECOND


def make_delimited(mark):
    return CSV.replace(",", mark).replace(f'""{mark} ', '"", ')


def make_parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer, row_group_size=1)
    return buffer.getvalue()


@pytest.fixture
def read_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_file(name, content, **options):
        data = content if isinstance(content, bytes) else content.encode()
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        else:
            (tmp_path / name).write_bytes(data)
        with open_corpus([name], **options) as corpus:
            return [replace(record, origin="") for record in corpus]

    return read_file


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("\ufeff", "utf-8"),
        ("\ufeff", "utf-16-le"),
        ("\ufeff", "utf-16-be"),
        ("", "cp932"),
        ("", "euc-jp"),
    ],
)
def test_encodings_and_line_ends(read_file, mark, encoding, end):
    def encode_text(text):
        return (mark + text.replace("\n", end)).encode(encoding)

    assert read_file("a.jsonl", encode_text(JSONL)) == read_file("-", encode_text(JSONL)) == RECORDS
    assert read_file("a.csv", encode_text(CSV)) == read_file("-", encode_text(CSV)) == RECORDS
    text = encode_text(ROWS[0]["text"])
    assert read_file("a.txt", text) == read_file("-", text) == [Record("0", RECORDS[0].passages)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize(
    "text", ["猫", "鬱", "あ", "ﾃｽﾄ", "①㈱髙", "――――", "％＆＊＠§☆★", "縦書", "テスト", "・", "20°C"]
)
@pytest.mark.parametrize("ascii_before", [0, 65535, 200_000])
def test_the_encoding_of_very_little_japanese_is_detected(read_file, text, encoding, ascii_before):
    text = "a" * ascii_before + text
    assert read_file("a.txt", text.encode(encoding))[0].paragraphs == (text,)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16"])
def test_a_file_longer_than_the_encoding_sample(read_file, encoding):
    lines = ("上の表は「ソ」。",) * 20_000
    assert read_file("a.txt", "\n".join(lines).encode(encoding))[0].paragraphs == lines


@pytest.mark.parametrize("encoding", ["utf-16-le", "iso-2022-jp"])
def test_an_undetectable_encoding_must_be_specified(read_file, encoding):
    data = "あい\n".encode(encoding)
    with pytest.raises(KumihanError, match=f"a.txt: .*--encoding {encoding}"):
        read_file("a.txt", data)
    assert read_file("a.txt", data, encoding=encoding)[0].paragraphs == ("あい",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_other_files_are_decoded_as_input_is(tmp_path, encoding):
    (tmp_path / "list").write_bytes("鬱\r\n髙\r".encode(encoding))
    assert read_text(tmp_path / "list") == "鬱\n髙\n"


def test_another_file_that_is_missing_or_not_text(tmp_path):
    with pytest.raises(KumihanError, match="list: cannot be read"):
        read_text(tmp_path / "list")
    (tmp_path / "list").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(KumihanError, match="list: not text"):
        read_text(tmp_path / "list")


EQUIVALENT_FILES = {
    "semicolons.csv": make_delimited(";"),
    "tabs.csv": make_delimited("\t"),
    "tabs.tsv": make_delimited("\t"),
    "excel-unicode.txt": make_delimited("\t").encode("utf-16"),
    "sep.csv": "sep=;\n" + make_delimited(";"),
    "title.CSV": "記事の一覧,,,,\nExported:,today,,,\n,,,,\n" + CSV,
    "empty-rows.csv": HEADER + "\n,,,,\n" + FIRST + "\n" + SECOND + ",,,,\n",
    "header.csv": " ID , Title,ＴＥＸＴ,Is Vertical,numColumns,,\n" + FIRST + SECOND,
    "spelling.csv": CSV.replace("true,2", "TRUE,2.0").replace("false,", "0,NaN"),
    "short-row.csv": CSV.replace("false,", "false"),
    "joined.csv": HEADER + FIRST + "\ufeff" + HEADER + SECOND,
    "strings.jsonl": JSONL.replace("true", '"True"').replace(": 2", ': "２"').replace(": 7", ": 7.0"),
    "nan.ndjson": JSONL.replace("null", "NaN"),
    "joined.jsonl": "\n" + JSONL.replace("\n", "\n\ufeff", 1) + " \n\x1a",
    "escaped.json": "\n".join(map(json.dumps, ROWS)),
    "notepad.jsonl.txt": JSONL,
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "list.jsonl": json.dumps([{**row, "text": row["text"].split("\n")} for row in ROWS]),
    "a.parquet": make_parquet([{**row, "image": b"\x89PNG"} for row in ROWS]),
    "-": make_parquet(ROWS),
    "no-suffix": JSONL,
    "titled-table": "記事の一覧\n\n" + CSV,
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_the_same_rows_saved_another_way(read_file, name):
    assert read_file(name, EQUIVALENT_FILES[name]) == RECORDS


def test_prose_that_looks_a_little_like_data_is_prose(read_file):
    for text in ("text, and more text", '{"a": 1} は JSON です', "text", "| id | text |"):
        assert read_file("a.txt", text)[0].paragraphs == (text,)


def test_a_very_long_cell(read_file):
    assert read_file("a.csv", "text\n" + "猫" * 300_000)[0].paragraphs == ("猫" * 300_000,)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"kind": "text", "passage": "猫"}'),
        ("a.csv", "一覧\nkind,passage\ntext,猫"),
        ("a.parquet", make_parquet([{"kind": "text", "passage": "猫"}])),
    ],
    ids=["jsonl", "csv", "parquet"],
)
def test_another_text_column(read_file, name, content):
    with pytest.raises(KumihanError, match=f"{name}.*no column 'text', only 'kind', 'passage'.*--text-column"):
        read_file(name, content)
    assert read_file(name, content, text_column="passage") == [Record("0", (Passage("猫"),))]


def test_figures(read_file, tmp_path):
    (tmp_path / "pics").mkdir()
    (tmp_path / "pics" / "a.png").touch()
    path = str(tmp_path / "pics" / "a.png")
    figures = [
        {"path": "pics/a.png", "caption": "図の\n説明", "after_paragraph": -1},
        {"path": path, "caption": None, "after_paragraph": None},
        {"path": "pics\\a.png", "caption": "", "after_paragraph": 9},
    ]
    expected = (FigureSpec(path, "図の説明", -1), FigureSpec(path, None, None), FigureSpec(path, None, 1))
    rows = [{"text": "春\n夏", "figures": cell} for cell in (figures, [], None)]
    for name, content in (("a.json", json.dumps(rows)), ("a.parquet", make_parquet(rows))):
        assert [record.figures for record in read_file(name, content)] == [expected, (), None]
    for cell in (json.dumps(figures).replace('"', '""'), repr(figures)):
        records = read_file("a.csv", f'text,figures\n"春\n夏","{cell}"\n秋,[]\n冬,')
        assert [record.figures for record in records] == [expected, (), None]


def test_figures_can_be_ignored(read_file):
    assert (
        read_file("a.jsonl", '{"text": "猫", "figures": [{"path": "gone.png"}]}', read_figures=False)[0].figures is None
    )


GOOD = '{"text": "猫"}\n'
BROKEN = [
    ("a.txt", "", "a.txt: empty"),
    ("a.txt", "\ufeff \u3000\r\n", "a.txt: empty"),
    ("-", "", "standard input: empty"),
    ("a.csv", "", "a.csv: empty"),
    ("a.csv", HEADER, "a.csv: empty"),
    ("a.jsonl", '{"text": ""}', "a.jsonl: empty"),
    ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.txt: binary"),
    ("a.csv", b"PK\x03\x04\x14\0\0\0", "a.csv: binary"),
    ("a.txt", "猫が\nいる。".encode() + b"\xe3\x81\n", "a.txt, line 2: not valid utf-8"),
    ("a.txt", "猫\n".encode("utf-16") + b"\x3d\xd8a\0", "a.txt, line 2: not valid utf-16"),
    ("a.jsonl", (GOOD * 20_000).encode() + GOOD.encode("cp932"), "a.jsonl, line 20001: not valid utf-8"),
    ("a.csv", ("text\n" + "猫\n" * 50_000).encode() + "猫".encode("cp932"), "a.csv, line 50002: not valid utf-8"),
    ("a.jsonl", GOOD + '\n{"text": "猫', "a.jsonl, line 3: not valid JSON"),
    ("-", "```json\n" + GOOD + "```", "standard input, line 1: not valid JSON"),
    ("-", GOOD + "猫", "standard input, line 2: not valid JSON"),
    ("a.json", '[\n{"text": "猫"},\n]', "a.json: not valid JSON"),
    ("a.json", "[" * 100_000, "a.json, line 1: JSON with"),
    ("a.jsonl", GOOD + '"猫"', "a.jsonl, line 2: a row must be an object"),
    ("a.jsonl", GOOD + '{"text": "\\ud83d猫"}', "a.jsonl, line 2: \\ud83d is a lone surrogate"),
    ("a.jsonl", '{"text": 5}', "a.jsonl, line 1: the text must be a string"),
    ("a.jsonl", '{"text": "猫", "title": ["a"]}', "a.jsonl, line 1: title must be a string"),
    ("a.jsonl", '{"text": "猫", "is_vertical": 2}', "a.jsonl, line 1: is_vertical must be true or false, not 2"),
    *[
        ("a.jsonl", f'{{"text": "猫", "num_columns": {bad}}}', "a.jsonl, line 1: num_columns must be an integer")
        for bad in ("0", "13", "1.5", "true", '"two"', "Infinity")
    ],
    ("a.jsonl", '{"text": "猫", "figures": ["a.png"]}', "a.jsonl, line 1: figures must be a list of"),
    ("a.jsonl", '{"text": "猫", "figures": [{"file": "a.png"}]}', 'a.jsonl, line 1: a figure needs a "path"'),
    ("a.jsonl", '{"text": "猫", "figures": [{"path": "a.png"}]}', "a.jsonl, line 1: there is no picture at"),
    ("a.json", json.dumps([{"text": "猫", "figures": [{"path": "a" * 5000}]}]), "a.json, row 1: there is no picture"),
    ("a.csv", "text,figures\n猫,a.png", "a.csv, line 2: figures is not valid JSON"),
    ("a.csv", CSV + "9,,猫,true,1,犬", "a.csv, line 5: the header has 5 cells and this row 6"),
    ("a.csv", "id,text\n1,猫が\nいる", "a.csv, line 3: the header has 2 cells and this row 1"),
    ("a.csv", 'id,text\n1,"猫\n2,犬\n', "a.csv, line 2: a quote is not closed"),
    ("a.csv", "text,text\n猫,犬", "a.csv, line 1: 2 columns are called 'text'"),
    ("a.parquet", make_parquet(ROWS)[:-20], "a.parquet: not a readable Parquet file"),
    ("a.parquet", make_parquet([ROWS[0], {**ROWS[1], "num_columns": 99}]), "a.parquet, row 2: num_columns"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_an_error_is_one_line_with_its_location_and_cause(read_file, name, content, message):
    with pytest.raises(KumihanError) as caught:
        read_file(name, content, max_bad_rows=0)
    assert str(caught.value).startswith(message)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("name", "form"), [("a.txt", "%s"), ("a.csv", "text\n%s"), ("a.jsonl", '{"text": "%s"}')])
def test_the_limit_on_a_record(read_file, name, form):
    with pytest.raises(KumihanError, match=f"{name}.*5,000,000 characters"):
        read_file(name, form % ("a" * (MAX_CHARACTERS + 9)))


@pytest.mark.parametrize("encoding", ["sjis9", "hex", "\0"])
def test_an_unknown_encoding(read_file, encoding):
    with pytest.raises(KumihanError, match="is not a text encoding"):
        read_file("a.txt", "猫", encoding=encoding)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("a.XLSX", "save the sheet as CSV"), ("a.rtf", "as .txt"), ("a.zip", "unpack it"), ("a.tar.gz", "unpack it")],
)
def test_a_format_that_is_not_read_is_named(read_file, name, hint):
    with pytest.raises(KumihanError, match=f"{name}: .*{hint}"):
        read_file(name, r"{\rtf1 a}")


def test_a_mistyped_text_column_suggests_an_existing_one(read_file):
    with pytest.raises(KumihanError, match="did you mean `passage`"):
        read_file("a.csv", "id,passage\n1,猫", text_column="pasage")
