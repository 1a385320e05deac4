"""The generated reference is current, links resolve, examples run, and documented imports keep working."""

import glob
import gzip
import re
import runpy
import shlex
from importlib import import_module
from itertools import filterfalse, pairwise
from pathlib import Path
from unittest.mock import create_autospec

import click
import msgspec
import pytest
from click.testing import CliRunner
from model_server import ModelServer

import kumihan
from kumihan.cli.main import main
from kumihan.engine.labels import ROLES
from kumihan.fonts import install
from kumihan.generators.sources.corpus import BUILTIN

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

MAX_PAGES = 2
PLACEHOLDERS = {"$SLURM_ARRAY_TASK_ID": "0"}
MODEL = re.compile(r"http://localhost:\d+/v1|stabilityai/sd-turbo")
NEEDS_NETWORK = re.compile(r"fonts install|models export|--ray ")
NEEDS_OCR = re.compile(r"kumihan[ .]invoice\b|--image-model")

# The import paths in the docs and examples of earlier releases.
RELEASED_IMPORTS = [
    ("kumihan", "KumihanError"),
    ("kumihan", "Label"),
    ("kumihan", "Pages"),
    ("kumihan", "Recipe"),
    ("kumihan", "degrade"),
    ("kumihan", "export"),
    ("kumihan", "export_model"),
    ("kumihan", "generate"),
    ("kumihan", "invoice"),
    ("kumihan", "prepare"),
    ("kumihan", "preview"),
    ("kumihan", "render"),
    ("kumihan", "render_file"),
    ("kumihan", "score"),
    ("kumihan", "verify"),
    ("kumihan.engine.captioned", "Captioned"),
    ("kumihan.engine.charts", "ChartData"),
    ("kumihan.engine.charts", "bar_chart"),
    ("kumihan.engine.charts", "column_chart"),
    ("kumihan.engine.charts", "line_chart"),
    ("kumihan.engine.charts", "pie_chart"),
    ("kumihan.engine.diagrams", "flow_diagram"),
    ("kumihan.engine.diagrams", "organisation_diagram"),
    ("kumihan.engine.document", "HouseRules"),
    ("kumihan.engine.document", "Paragraph"),
    ("kumihan.engine.document", "ParagraphStyle"),
    ("kumihan.engine.document", "TextStyle"),
    ("kumihan.engine.figure", "Figure"),
    ("kumihan.engine.flow", "Story"),
    ("kumihan.engine.forme", "Forme"),
    ("kumihan.engine.geometry", "Box"),
    ("kumihan.engine.geometry", "Frame"),
    ("kumihan.engine.page", "Page"),
    ("kumihan.engine.sketch", "CrowdedError"),
    ("kumihan.engine.sketch", "SketchLook"),
    ("kumihan.engine.sketch", "sketch"),
    ("kumihan.engine.textbox", "TextBox"),
    ("kumihan.fonts.catalogue", "find_font"),
    ("kumihan.fonts.install", "install_fonts"),
    ("kumihan.fonts.roles", "fonts_for"),
    ("kumihan.generators.datasets.exports.chat", "PLACEHOLDER"),
    ("kumihan.generators.datasets.exports.options", "Options"),
    ("kumihan.generators.datasets.reading", "Dataset"),
    ("kumihan.generators.datasets.reading", "Row"),
    ("kumihan.generators.invoices.writer", "ValueWriter"),
    ("kumihan.generators.invoices.writer", "Wanted"),
    ("kumihan.generators.sources.corpus", "open_corpus"),
    ("kumihan.generators.sources.corpus", "read_passages"),
    ("kumihan.generators.sources.coverage", "MOST_PER_UNIT"),
    ("kumihan.generators.sources.coverage", "Coverage"),
    ("kumihan.generators.sources.coverage", "character_list"),
    ("kumihan.generators.sources.parts", "split_record"),
    ("kumihan.generators.specimen", "list_fonts"),
    ("kumihan.layouts.feed", "Feed"),
    ("kumihan.layouts.job", "Job"),
    ("kumihan.layouts.job", "Layout"),
    ("kumihan.layouts.paper", "Ruler"),
    ("kumihan.layouts.typography", "Typography"),
]


def find_code_blocks(page, language):
    return [code for name, code in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.S) if name == language]


def find_commands(code):
    lines = re.split(r"\n|&&", code.replace("\\\n", " "))
    return [match[1] for line in lines if (match := re.match(r"[\s$]*(?:\S*uv run )?kumihan (.*)", line))]


def collect_examples(*languages):
    """OCR is slow, so an example that reads an invoice or screens pictures runs with the tests on real models."""
    return [
        pytest.param(page, code, id=f"{page.stem}-{index}", marks=[pytest.mark.models] * bool(NEEDS_OCR.search(code)))
        for page in PAGES
        for index, code in enumerate(code for language in languages for code in find_code_blocks(page, language))
        if "python" in languages or list(filterfalse(NEEDS_NETWORK.search, find_commands(code)))
    ]


def split_arguments(line):
    for name, value in PLACEHOLDERS.items():
        line = line.replace(name, value)
    return [name for word in shlex.split(line, comments=True) for name in glob.glob(word) or [word]]  # noqa: PTH207


def reduce_workload(words):
    if words[0] == "generate" and "--coverage" in words:  # a smaller -n is rejected
        return [*words, "--shard", "0/100", "--workers", "1"]
    words = [str(min(int(word), MAX_PAGES)) if flag == "-n" else word for flag, word in pairwise(["", *words])]
    return words + ["--workers", "1"] * (words[0] in ("generate", "export", "invoice", "verify"))


@pytest.fixture
def prepare_example(tmp_path, monkeypatch):
    """Change to an empty directory and serve models. Yields a function that creates the files an example names."""
    monkeypatch.chdir(tmp_path)
    server = ModelServer()

    def write_invoice(name):
        kumihan.Pages(count=1, layout="invoice", noise="none", invoice={"items": 2})[0].pil.save(name)

    def write_dataset(name, **fields):
        kumihan.generate(output=name, pages=12, workers=1, noise="none", figures="none", **fields)

    def write_shards(name):
        Path(name).mkdir()
        Path(name, "0.jsonl.gz").write_bytes(gzip.compress(BUILTIN.read_bytes()))

    def create_inputs(page, code):
        corpus = BUILTIN.read_text("utf-8")
        if "text_column=" in code:
            corpus = corpus.replace('"text"', '"passage"')
        writers = {
            "corpus.jsonl": lambda name: Path(name).write_text(corpus, "utf-8"),
            "novel.txt": lambda name: Path(name).write_text("吾輩は猫である。名前はまだ無い。\n" * 9, "utf-8"),
            "recipe.toml": lambda name: Path(name).write_text(
                find_code_blocks(page, "toml")[0].replace("= 20", "= 2"), "utf-8"
            ),
            "predictions.jsonl": lambda name: Path(name).write_text('{"id": "00000000-000", "pred": "a"}'),
            "nouns.txt": lambda name: Path(name).write_text("茶", "utf-8"),
            "a.pdf": write_invoice,
            "b.jpg": write_invoice,
            "shards/": write_shards,
            "parquet/train": lambda name: write_dataset("parquet", format="parquet"),
            "tar/train": lambda name: write_dataset("tar", format="webdataset"),
            "data/test": write_dataset,
        }
        for name, write in writers.items():
            if re.search(rf"[ \"]{name}(?!\w)", code) and f"-o {name}" not in code:
                write(name)
        return MODEL.sub(server.url, code).replace("s3://bucket", f"memory://{tmp_path.name}")

    yield create_inputs
    server.stop()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", re.sub(r"`[^`\n]*`", "", page.read_text("utf-8")))
    for name, anchor in targets:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], name


def test_generated_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs/generate_reference.py"))["build_pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "run `python docs/generate_reference.py`"


def test_every_recipe_field_is_in_the_generated_reference():
    text = "".join((ROOT / "docs/reference" / name).read_text("utf-8") for name in ("cli.md", "recipe-fields.md"))
    fields = msgspec.structs.fields(kumihan.Recipe)
    names = [name for field in fields for name in getattr(field.type, "__struct_fields__", [field.name])]
    undocumented = {name for name in names if f"`{name}`" not in text and f"--{name.replace('_', '-')} " not in text}
    assert undocumented == {"layouts", "mix", "prompts"}  # free-form tables, which the prose describes


def test_every_role_is_documented():
    text = (ROOT / "docs/reference/dataset.md").read_text("utf-8")
    assert [role for roles in ROLES.values() for role in roles if f"`{role}`" not in text] == []


def test_released_import_paths_resolve():
    assert [pair for pair in RELEASED_IMPORTS if not hasattr(import_module(pair[0]), pair[1])] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_commands(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_documented_flags_exist(page):
    for line in find_commands("\n".join(find_code_blocks(page, "sh") + find_code_blocks(page, ""))):
        command, words = main, split_arguments(line)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


@pytest.mark.parametrize(("page", "code"), collect_examples("sh", ""))
def test_commands_run(page, code, prepare_example):
    for line in filterfalse(NEEDS_NETWORK.search, find_commands(prepare_example(page, code))):
        result = CliRunner().invoke(main, reduce_workload(split_arguments(line)), catch_exceptions=False)
        assert result.exit_code == 0 and result.stdout, f"{line}: {result.output}"


@pytest.mark.parametrize(("page", "code"), collect_examples("python"))
def test_python_examples_run(page, code, prepare_example, monkeypatch, request):
    if "import datasets" in code:
        request.getfixturevalue("load_dataset")  # which keeps the library offline

    def raise_offline(spec, directory):
        raise kumihan.KumihanError("no network")

    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    monkeypatch.setattr(install, "_select_source", lambda cdn: raise_offline)
    monkeypatch.setattr(kumihan, "export_model", create_autospec(kumihan.export_model))
    code = re.sub(r"\b(pages|variants)=\d+", rf"\1={MAX_PAGES}", prepare_example(page, code))
    Path("example.py").write_text(code, "utf-8")
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize("recipe", [recipe for page in PAGES for recipe in find_code_blocks(page, "toml")])
def test_recipes_generate_pages(recipe, tmp_path):
    (tmp_path / "recipe.toml").write_text(recipe, "utf-8")
    assert kumihan.Pages(count=1, recipe=tmp_path / "recipe.toml")[0].chars
