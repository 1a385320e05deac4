"""The commands, as a user types them."""

import json
from pathlib import Path

import pytest
from block_font import write_truncated
from click.testing import CliRunner
from PIL import Image

import kumihan
from kumihan.cli.main import main

FAST_OPTIONS = "--workers 1 --noise none"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cat.txt").write_text("吾輩は猫である。\n名前はまだ無い。\n", "utf-8")


def run_command(line, stdin=None):
    return CliRunner().invoke(main, line, input=stdin, catch_exceptions=False)


def read_rows(directory="out"):
    return [json.loads(line) for line in Path(directory, "metadata.jsonl").read_bytes().splitlines()]


def test_generate_with_no_input_uses_the_built_in_corpus_and_reports_its_speed():
    result = run_command(f"generate -o out -n 2 {FAST_OPTIONS}")
    assert result.exit_code == 0 and len(read_rows()) == 2
    assert "pages/s" in result.stdout and "characters/s" in result.stdout


def test_flags_mean_what_the_python_fields_mean(font_file, contents):
    Path("recipe.toml").write_text("seed = 9\n[article]\nfont_size = [24, 26]")
    flags = f"-n 3 --seed 0 --direction vertical --columns 2 --figures none --image-format webp --fonts '{font_file()}'"
    assert run_command(f"generate cat.txt -o out --recipe recipe.toml {flags} {FAST_OPTIONS}").exit_code == 0
    fields = {"direction": "vertical", "columns": 2, "figures": "none", "image_format": "webp", "fonts": [font_file()]}
    kumihan.generate("cat.txt", "same", pages=3, workers=1, noise="none", article={"font_size": [24, 26]}, **fields)
    assert contents(Path("out")) == contents(Path("same"))


def test_standard_input_a_text_column_and_the_summary_of_missing_characters():
    result = run_command(f"generate - -o out --text-column passage {FAST_OPTIONS}", '{"passage": "猫😀"}\n'.encode())
    assert read_rows()[0]["text"].endswith("猫〓")
    assert "😀" in result.stdout and "U+1F600" in result.stdout


def test_a_pipe_that_cannot_take_an_emoji_still_gets_the_summary():
    Path("cat.txt").write_text("猫😀", "utf-8")
    result = CliRunner(charset="cp932").invoke(main, "render cat.txt -o page.png", catch_exceptions=False)
    assert result.exit_code == 0 and "〓: \\U0001f600 U+1F600 x1" in result.stdout


def test_json_is_utf_8_on_any_pipe():
    run_command(f"generate cat.txt -o out {FAST_OPTIONS}")
    result = CliRunner(charset="cp932").invoke(main, "verify out --json --workers 1", catch_exceptions=False)
    assert json.loads(result.stdout_bytes)["makeup"]["characters"]["猫"] >= 1


def test_render_writes_the_image_and_label_of_the_python_call(contents):
    assert run_command("render cat.txt -o out/page.png --direction vertical --columns 2 --font-size 24").exit_code == 0
    page = kumihan.render(Path("cat.txt").read_text("utf-8"), direction="vertical", columns=2, font_size=24)
    page.save("same/page.png")
    assert contents(Path("out"))["page.png"] == contents(Path("same"))["page.png"]
    assert json.loads(Path("out/page.json").read_bytes())["text"] == "吾輩は猫である。\n\n名前はまだ無い。"


def test_render_uses_the_rows_columns_unless_a_flag_is_given(jsonl):
    jsonl({"text": "国" * 99, "title": "猫", "is_vertical": True, "num_columns": 3})
    run_command("render rows.jsonl -o page.png --columns 2")
    label = json.loads(Path("page.json").read_bytes())
    assert (label["text"][0], label["blocks"][0]["direction"], label["meta"]["style"]["columns"]) == (
        "猫",
        "vertical",
        2,
    )


def test_preview_keeps_markup_as_text():
    Path("cat.txt").write_text("a<b>c</script><i>", "utf-8")
    run_command(f"generate cat.txt -o out {FAST_OPTIONS}")
    assert run_command("preview out -o gallery.html").exit_code == 0
    assert "</script><i>" not in Path("gallery.html").read_text("utf-8")


FILES = {
    "empty.txt": b"",
    "blank.txt": " \n　\n".encode(),
    "broken.jsonl": b'{"text": "a"}\n{"text": \n',
    "untitled.jsonl": b'{"body": "a"}\n',
    "columns.jsonl": b'{"text": "a", "num_columns": 0}\n',
    "two.jsonl": b'{"text": "a"}\n{"text": "b"}\n',
    "one.json": b'{"text": "a"}\n',
    "pictured.jsonl": b'{"text": "b", "figures": [{"path": "pictures/bad.png"}]}\n',
    "pictures/bad.png": b"\x89PNG\r\n\x1a\nand no more",
    "junk.ttf": b"not a font",
    "tiny.toml": b"[article]\nlength = 40\nlength_per_column = 0",
    "vast.toml": b"[article]\nlength = 60000\nmargin = 20000",
    "typo.toml": b"[article]\nfont_sise = 20",
    "backward.toml": b"[article]\nfont_size = [22, 16]",
    "syntax.toml": b"[article",
    "used/notes.txt": b"mine",
}


@pytest.mark.parametrize(
    ("line", "expected_words"),
    [
        ("generate empty.txt -o out", ["empty.txt", "no text"]),
        ("generate blank.txt -o out", ["blank.txt", "no text"]),
        ("generate - -o out", ["standard input", "no text"]),
        ("generate absent.txt -o out", ["absent.txt", "no such"]),
        ("generate '' -o out", ["empty"]),
        ("generate cat.txt -o out --recipe ''", ["no such recipe"]),
        ("generate broken.jsonl -o out", ["broken.jsonl", "2"]),
        ("generate untitled.jsonl -o out", ["untitled.jsonl", "text"]),
        ("generate columns.jsonl -o out", ["columns.jsonl", "num_columns"]),
        ("generate cat.txt -o out --fonts junk.ttf", ["junk.ttf", "font"]),
        ("generate cat.txt -o out --fonts cut.ttf", ["cut.ttf", "font"]),
        ("generate cat.txt -o out --fonts used", ["used", "fonts"]),
        ("generate cat.txt -o out --figures pictures", ["bad.png", "picture"]),
        ("generate cat.txt -o out --figures used", ["used", "picture"]),
        ("render pictured.jsonl -o out.png", ["bad.png", "picture"]),
        ("generate cat.txt -o out --recipe tiny.toml", ["page size"]),
        ("generate cat.txt -o out --recipe vast.toml", ["limit", "pixels"]),
        ("generate cat.txt -o out --recipe typo.toml", ["typo.toml", "font_size"]),
        ("generate cat.txt -o out --recipe backward.toml", ["backward.toml", "font_size"]),
        ("generate cat.txt -o out --recipe syntax.toml", ["syntax.toml", "expected"]),
        ("generate cat.txt -o out --recipe absent.toml", ["absent.toml", "no such"]),
        ("generate cat.txt -o out -n 0", ["pages"]),
        ("generate cat.txt -o out --columns 99", ["columns"]),
        ("generate cat.txt", ["-o"]),
        ("generate cat.txt -o used", ["used", "in use"]),
        ("generate cat.txt -o cat.txt", ["cat.txt", "in use"]),
        ("generate cat.txt -o cat.txt/out", ["cat.txt", "directory"]),
        ("render empty.txt -o page.png", ["empty.txt", "no text"]),
        ("render two.jsonl -o page.png", ["two.jsonl", "2 documents"]),
        ("render one.json -o one.png", ["one.json", "overwrite"]),
        ("render cat.txt -o cat.txt", ["cat.txt", ".png"]),
        ("render cat.txt -o page.png --length 50", ["page size"]),
        ("render cat.txt -o page.png --font junk.ttf", ["junk.ttf", "font"]),
        ("preview used", ["used", "metadata.jsonl"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_is_one_line_and_changes_no_file(tmp_path, contents, line, expected_words):
    for name, data in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(data)
    if "cut.ttf" in line:
        write_truncated(Path("cut.ttf"))
    before = contents(tmp_path)
    result = run_command(f"{line} {FAST_OPTIONS}" if line.startswith("generate") else line, b"")
    message = result.stderr.rpartition("\r")[2]  # after the progress bar has wiped itself
    assert result.exit_code != 0 and result.stdout == ""
    assert message.count("\n") == 1 and all(word in message.lower() for word in expected_words), message
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("generate -o out --layout newpaper", "newspaper"),
        ("generate -o out --image-format jpg", "jpeg"),
        ("generate -o out --recipe synthjdoc", "synth-jdoc"),
        ("generate -o out --fonts 'Noto Serf JP'", "Noto Serif JP"),
        ("export out -o more --format paddle-rec", "paddleocr-rec"),
        ("render cat.txt -o page.png --direction Vertical", "vertical"),
    ],
)
def test_a_mistyped_name_suggests_the_right_one(line, suggestion):
    result = run_command(line)
    assert result.exit_code != 0 and result.stderr.endswith(f"did you mean `{suggestion}`?\n")


def test_a_picture_that_is_truncated_is_named():
    Path("pictures").mkdir()
    Image.effect_noise((200, 200), 50).save("whole.png")
    Path("pictures/cut.png").write_bytes(Path("whole.png").read_bytes()[:5000])
    result = run_command(f"generate cat.txt -o out -n 20 --figures pictures {FAST_OPTIONS}")
    assert result.exit_code != 0 and result.stderr.count("\n") == 1 and "cut.png" in result.stderr


def test_a_record_past_the_limit_is_refused_with_the_limit():
    Path("huge.txt").write_text("a" * 5_000_001)
    result = run_command(f"generate huge.txt -o out {FAST_OPTIONS}")
    assert result.exit_code != 0 and "huge.txt" in result.stderr and "5,000,000" in result.stderr
    assert not Path("out").exists()


def test_a_second_run_into_a_directory_duplicates_no_row(contents):
    run_command(f"generate cat.txt -o out {FAST_OPTIONS}")
    before = contents(Path("out"))
    assert run_command(f"generate cat.txt -o out --seed 1 {FAST_OPTIONS}").exit_code != 0
    assert contents(Path("out")) == before
