"""A user's layout, by each kind of reference: alone, in a mix, in workers, resumed, and with mistakes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from custom_layouts import CARD, REFERENCES, TOML, TREE, write_layouts
from stored_datasets import read_labels, read_rows

import kumihan
from kumihan.cli.main import main

QUICK = {"noise": "none", "figures": "none", "workers": 1, "dpi": 100}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    module_names = set(sys.modules)
    write_layouts(tmp_path)
    yield
    for name in set(sys.modules) - module_names:
        if name.startswith(("card_", "stationery")):
            del sys.modules[name]


def run_generate(arguments, start_method=None):
    """Run the command as the console script does, with the working directory off `sys.path`."""
    prelude = f"import multiprocessing; multiprocessing.set_start_method({start_method!r}); " * bool(start_method)
    prelude += "import sys; sys.path.append('site-packages'); "
    command = [sys.executable, "-P", "-c", f"{prelude}from kumihan.cli.main import main; main()", "generate"]
    options = ["--noise", "none", "--figures", "none", "--dpi", "100"]
    result = subprocess.run([*command, *options, *arguments.split()], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def get_error(arguments):
    result = CliRunner().invoke(main, f"generate -o out -n 2 --workers 2 {arguments}", catch_exceptions=False)
    assert result.exit_code == 1 and result.stderr.count("\n") == 1 and not Path("out").exists()
    return result.stderr


def get_layout_names(directory):
    return [label["meta"]["layout"] for label in read_labels(Path(directory))]


@pytest.mark.parametrize("reference", REFERENCES)
def test_each_kind_of_reference_runs_in_two_workers(reference):
    run_generate(f"--layout {reference} -o out -n 4 --workers 2")
    assert get_layout_names("out") == [REFERENCES[reference]] * 4
    (source,) = json.loads(Path("out/manifest.json").read_bytes())["layout_sources"]
    assert source["name"] == REFERENCES[reference] and len(source["sha256"]) == 64 and "/" not in source["reference"]


def test_a_mix_of_all_kinds_has_the_same_bytes_when_spawned_sharded_and_resumed(contents):
    weights = dict.fromkeys(["article", "book", "newspaper", "magazine", "report"], 0) | {"invoice": 1}
    lines = [f'"{reference}" = {weight}' for reference, weight in (weights | dict.fromkeys(REFERENCES, 2)).items()]
    for name, order in (("mix", 1), ("reversed", -1)):
        header = 'layout = "mix"\npages = 48\n[layouts.file]\ngreeting = "謹賀新年"\n[mix]\n'
        Path(f"{name}.toml").write_text(header + "\n".join(lines[::order]), "utf-8")
    run_generate("--recipe mix.toml -o whole --workers 1")
    run_generate("--recipe reversed.toml -o parts --workers 2 --shard 1/2", "spawn")
    run_generate("--recipe mix.toml -o parts --workers 2 --resume", "fork")
    assert contents(Path("parts")) == contents(Path("whole"))
    assert set(get_layout_names("whole")) == {"invoice", *REFERENCES.values()}
    assert any(row["text"] == "謹賀新年" for row in read_rows(Path("whole")))
    assert str(Path.cwd()) not in Path("whole/manifest.json").read_text("utf-8")


def test_reading_a_dataset_imports_no_layout():
    kumihan.generate(output="out", pages=1, layout="cards/card.py:CARD", **QUICK)
    Path("cards/card.py").write_text("raise SystemExit")
    assert kumihan.verify("out", workers=1).ok


@pytest.mark.parametrize("reference", ["card.py:CARD", "card:CARD"])
def test_a_recipes_references_are_relative_to_it(reference):
    Path("cards/recipe.toml").write_text(f'layout = "{reference}"')
    assert kumihan.Pages(count=1, recipe="cards/recipe.toml", **QUICK)[0].text == "こんにちは"


def test_a_toml_layout_is_relative_to_its_recipe_and_may_be_a_path():
    Path("cards/recipe.toml").write_text('layout = "mix"\n[mix]\n"form.toml" = 1e9')
    for fields in ({"recipe": "cards/recipe.toml"}, {"layout": Path("cards/form.toml")}):
        assert kumihan.Pages(count=1, **fields, **QUICK)[0].text.startswith("宛先")


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_tree_layout_class_runs_in_two_workers(start_method):
    script = TREE + (
        "if __name__ == '__main__':\n"
        f"    import kumihan, multiprocessing; multiprocessing.set_start_method({start_method!r})\n"
        f"    kumihan.generate(output='out', pages=4, layout=Card, **{QUICK | {'workers': 2}})"
    )
    Path("script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], check=True)
    assert get_layout_names("out") == ["tree"] * 4


def test_a_module_may_have_the_name_of_a_standard_one():
    Path("calendar.py").write_text(CARD, "utf-8")
    assert kumihan.Pages(count=1, layout="calendar:CARD", **QUICK)[0].text == "こんにちは"
    assert hasattr(__import__("calendar"), "isleap")


@pytest.mark.parametrize("name", ["stationery/cards.py", "stationery/base.py", "stationery/greeting.txt"])
def test_resume_refuses_a_layout_whose_source_has_changed(name):
    fields = {"output": "out", "pages": 2, "layout": "stationery.cards:CARD", **QUICK}
    kumihan.generate(shard="0/2", **fields)
    Path(name).write_bytes(Path(name).read_bytes() + b"\n")
    with pytest.raises(kumihan.KumihanError, match="the layout package has changed"):
        kumihan.generate(resume=True, **fields)


def test_a_manifest_of_built_in_layouts_has_the_released_keys():
    kumihan.generate(output="out", pages=1, mix={"book": 1, "invoice": 0}, **QUICK)
    manifest = json.loads(Path("out/manifest.json").read_bytes())
    assert manifest["recipe"]["mix"] == {"article": 30, "book": 1, "newspaper": 10, "magazine": 15, "report": 20}
    assert "layouts" not in manifest["recipe"] and "layout_sources" not in manifest


def test_a_layout_that_generates_its_text_takes_no_record_from_the_input(jsonl):
    source = jsonl(*({"id": str(index), "text": "国"} for index in range(6)))
    mix = {"article": 1, "book": 0, "newspaper": 0, "magazine": 0, "report": 0, "cards/card.py:CARD": 1}
    kumihan.generate(source, "out", layout="mix", mix=mix, **QUICK)
    assert [name for row in read_rows(Path("out")) for name in row["source_ids"]] == list("012345")
    assert "file" in get_layout_names("out")


def test_generated_text_differs_between_splits():
    fields = {"count": 1, "layout": "mix", "mix": {"invoice": 1e6}, "splits": {"train": 1, "test": 1, "validation": 0}}
    train, test = (kumihan.Pages(split=split, **fields, **QUICK)[0] for split in ("train", "test"))
    assert train.meta["layout"] == test.meta["layout"] == "invoice" and train.text != test.text


def find_line(text):
    return next(number for number, line in enumerate(CARD.splitlines(), 1) if text in line)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def generate_pages(job):", "def generate_pages(job)", "SyntaxError"),
        ("import msgspec", "import msgspek", "ModuleNotFoundError: No module named 'msgspek'"),
        ("job.options.greeting", "job.options.greting", "AttributeError"),
        ("Forme(300, 100)", "open('absent')", "FileNotFoundError"),
        ('{"style": STYLE}', "{}", "the page needs `meta.style`"),
        ('yield forme.lock({"style": STYLE})', "yield forme", "`pages` must yield the result of `Forme.lock`"),
    ],
)
def test_a_mistake_is_reported_with_its_line_before_any_output(old, new, expected):
    Path("broken.py").write_text(CARD.replace(old, new), "utf-8")
    assert f"broken.py, line {find_line(old)}: {expected}" in get_error("--layout broken:CARD")


@pytest.mark.parametrize(
    ("new", "expected"),
    [("return []", "it yielded no page"), ('return forme.lock({"style": STYLE})', "`pages` must yield each page")],
)
def test_a_function_that_yields_nothing_is_reported_at_its_definition(new, expected):
    Path("broken.py").write_text(CARD.replace('yield forme.lock({"style": STYLE})', new), "utf-8")
    assert f"broken.py, line {find_line('def generate_pages')}: {expected}" in get_error("--layout broken:CARD")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("broken.py:Card", TREE.replace("context.title", "context.titel"), "broken.py, line 8: AttributeError"),
        ("broken.py:Card", TREE.replace("Text(context.title)", "None"), "broken.py, line 4: `build_tree` must return"),
        ("broken.toml", TOML.replace("text = ", "txet = "), "broken.toml: unknown key `body.txet`"),
        ("broken.toml", TOML + "\nname = card", "line 2"),
    ],
    ids=["exception", "no-node", "key", "syntax"],
)
def test_a_mistake_in_a_tree_layout_is_reported_with_its_line_or_key(name, text, expected):
    Path(name.partition(":")[0]).write_text(text, "utf-8")
    assert expected in get_error(f"--layout {name}")


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ('layout = "cards/card.py:Card"', "did you mean `CARD`?"),
        ('layout = "cards/card.py"', "; it has CARD"),
        ('layout = "cards/crad.py:CARD"', "no such layout file; did you mean `card.py`?"),
        ('layout = "absent:CARD"', "No module named 'absent'"),
        ("[mix]\ninvoise = 1", "did you mean `invoice`?"),
        ("[mix]\nform.toml = 1", 'as in "form.toml" = 10'),
        ("[mix]\nseed = 1", "above the first table"),
        ("[mix]\nbook = -1", "`mix`: expected `float` >= 0"),
        ('layout = "mix"\n[mix]\n"cards/card.py:CARD" = 1\n"stationery.base:CARD" = 1', "have the name `file`"),
        ('layout = "mix"\ncoverage = "jis1"\n[mix]\ninvoice = 1', "takes no `coverage`"),
        ('layout = "cards/card.py:CARD"\n[layouts.file]\ngreting = "a"', "did you mean `greeting`?"),
        ('layout = "cards/card.py:CARD"\n[layouts.file]\ngreeting = 1', "`greeting`: expected `str`"),
        ('layout = "cards/card.py:CARD"\n[layouts.fiel]\ngreeting = "a"', "did you mean `file`?"),
        ("[layouts.book]\npoints = 9", "go under `[book]`"),
    ],
)
def test_a_bad_reference_or_option_is_reported_before_any_output(recipe, expected):
    Path("recipe.toml").write_text(recipe)
    assert expected in get_error("--recipe recipe.toml")
