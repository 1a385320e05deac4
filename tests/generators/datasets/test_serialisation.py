"""What reaches a node of a cluster, with no cluster started."""

import os

import pytest
from PIL import Image

from kumihan.generators.datasets.page_generator import PageGenerator
from kumihan.generators.recipes.loader import make_recipe

serialisation = pytest.importorskip("kumihan.generators.datasets.serialisation")


@pytest.fixture
def bundle_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/shipped"


def round_trip(generator):
    return serialisation.deserialise_generator(serialisation.serialise_generator(generator, bytes), bytes)


@pytest.mark.parametrize(("working_directory", "figures"), [("work", "."), ("work/sub", ".."), ("", "work")])
def test_only_the_pictures_of_a_directory_are_sent(
    bundle_cache, tmp_path, monkeypatch, font_file, working_directory, figures
):
    (tmp_path / "work/sub").mkdir(parents=True)
    Image.new("RGB", (40, 30), "red").save(tmp_path / "work/a.png")
    for name in (".env", "notes.txt"):
        (tmp_path / "work" / name).write_text("private")
    monkeypatch.chdir(tmp_path / working_directory)
    recipe = make_recipe(pages=1, layout="book", book={"picture_odds": 1}, figures=figures, fonts=[font_file()])
    generator = PageGenerator(recipe)
    label = next(generator.generate_pages(0)).label_json()
    copy = round_trip(generator)
    (tmp_path / "work/a.png").unlink()
    assert b"a.png" in label and next(copy.generate_pages(0)).label_json() == label
    assert [path.name for path in bundle_cache.glob("*/work/**/*")] == ["a.png"]


def test_copies_that_no_run_has_used_for_a_month_are_removed(bundle_cache, font_file):
    generator = PageGenerator(make_recipe(pages=1, fonts=[font_file()]))
    round_trip(generator)
    used = set(filter(os.path.isdir, bundle_cache.iterdir()))
    (bundle_cache / "stale").mkdir()
    for directory in bundle_cache.iterdir():
        os.utime(directory, (0, 0))
    round_trip(generator)
    assert set(filter(os.path.isdir, bundle_cache.iterdir())) == used
