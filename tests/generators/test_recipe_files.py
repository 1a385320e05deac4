"""Recipes as people type and save them."""

import tomllib

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan import KumihanError
from kumihan.generators.recipes.loader import make_recipe

RECIPE = '# 縦書きの本\nlayout = "book"\ninputs = ["本/猫.txt"]\n\n[book]\npoints = [9, 10]\n'


@pytest.fixture(scope="module")
def load_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "my.toml"

    def load_recipe(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return make_recipe(path)

    return load_recipe


def flatten_tables(data, table=""):
    for name, value in data.items():
        yield from flatten_tables(value, f"{table}{name}.") if isinstance(value, dict) else [(table + name, value)]


def test_a_recipe_of_the_first_release_is_read_whole(checkout):
    path = checkout / "tests" / "format-1" / "recipe.toml"
    stored = dict(flatten_tables(tomllib.loads(path.read_text("utf-8"))))
    stored |= {name: str(path.parent / stored[name]) for name in ("output", "topics", "models.blocked_words")}
    stored["inputs"] = [str(path.parent / "texts.jsonl")]
    actual = dict(flatten_tables(msgspec.json.decode(msgspec.json.encode(make_recipe(path)))))
    assert len(stored) > 150 and {name: actual[name] for name in stored} == stored


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_recipe_from_windows(load_recipe, encoding):
    windows = RECIPE.replace("\n", "\r\n").replace('"本/猫.txt"', r"'本\猫.txt'")
    assert load_recipe(windows, encoding) == load_recipe(RECIPE) and load_recipe(RECIPE).inputs[0].endswith("本/猫.txt")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("layot = 'book'", "there is no setting `layot`; did you mean `layout`?"),
        ("text-column = 'body'", "did you mean `text_column`?"),
        ("count = 1", "did you mean `pages`?"),
        ("Seed = 1", "did you mean `seed`?"),
        ("[artical]", "did you mean `article`?"),
        ("[article]\nfont_sise = 20", "no setting `font_sise` under `[article]`; did you mean `font_size`?"),
        ("[book]\nline_hieght = 2", "did you mean `line_height`?"),
        ("strength = 2", "did you mean `strength` under `[degradation]`?"),
        ("[article]\nnoise = 'scan'", "did you mean `noise` above the first table?"),
        ("[models.prompts]\ntitel = '{text}'", "did you mean `title`?"),
        ("[splits]\ndev = 5", "; there are train, validation, test"),
        ("layout = 'newpaper'", "not `newpaper`; did you mean `newspaper`?"),
        ("direction = '縦'", "`direction` is one of horizontal, vertical, not `縦`"),
        ("[book]\nformats = ['bunko', 'sinsho']", "did you mean `shinsho`?"),
        ("[article]\nstrictness = 'very_strict'", "did you mean `very-strict`?"),
        ("pages = '20'", "`pages`: expected `int`, got `str`"),
        ("pages = " + "9" * 20, "<= 9223372036854775807"),
        ("[noise]\nstrength = 1", "`noise`: expected `str`, got a table"),
        (r'output = "C:\Users\me"', "write a path with / or in single quotes"),
        (r'inputs = ["data\texts.csv"]', "write a path with / or in single quotes"),
        ("layout = “book”", "use straight quotes"),
        ("pages = ２０", "use ASCII spaces, digits and signs outside quotes"),
        ("pages\u3000= 20", "use ASCII spaces, digits and signs outside quotes"),
        ("furigana = True", "write true or false, in lower case"),
        ("layout: book", "write `name = value`"),
        ("// pages = 1", "a comment starts with #"),
        ("pages = 1,000", "write a number as 1000 or 1.5, and a range as [14, 28]"),
        ("seed = 1\nlayout = book\n", "(at line 2, column 10); put quotes round a word"),
        ("seed = " + "9" * 5000, "too deep, to read"),
        ("fonts = " + "[" * 5000, "too deep, to read"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_reported_with_a_hint(load_recipe, text, advice):
    with pytest.raises(KumihanError, match=r"my\.toml: ") as caught:
        load_recipe(text)
    assert str(caught.value).endswith(advice)


def test_a_name_that_is_near_none_lists_the_recipes():
    with pytest.raises(KumihanError, match="recommended, synth-jdoc"):
        make_recipe("mine.toml")


def test_a_table_given_as_a_keyword_may_hold_paths(tmp_path):
    assert make_recipe(models={"blocked_words": tmp_path}).models.blocked_words == str(tmp_path)


KEYS = st.sampled_from(["inputs", "output", "fonts", "shard", "layout", "text_model", "article.ink", "mix", "x", '""'])
VALUES = st.sampled_from(
    ["1", "-1", "nan", "true", "[]", "[1, 2]", "{}", "2024-01-01", '""', '"~nobody/a"', r'"\u0000"', f'"{"a" * 5000}"']
)


@given(st.lists(st.tuples(KEYS, VALUES).map(" = ".join), max_size=2))
def test_any_recipe_is_read_or_refused(load_recipe, lines):
    try:
        recipe = load_recipe("\n".join(lines))
    except KumihanError as error:
        assert "my.toml: " in str(error)
    else:
        assert make_recipe(recipe) == recipe
