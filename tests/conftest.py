import json
import os
import sys
import tempfile
from functools import cache, partial
from itertools import count
from pathlib import Path

import block_font
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "benchmarks"))  # for label_checks and layout_checks

# Set on import, so that subprocesses and fixtures of every scope see it. The directory is removed at exit.
_cache = tempfile.TemporaryDirectory(prefix="kumihan-tests-")
os.environ["KUMIHAN_CACHE"] = str(Path(_cache.name, "cache"))
os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(Path(_cache.name, "hypothesis"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def checkout():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("there is no ../shared/data beside the checkout")
    return directory


@pytest.fixture(scope="session")
def font_file(tmp_path_factory):
    """A function that writes a variant of the block font: `font_file(vert=False)`."""
    directory, counter = tmp_path_factory.mktemp("fonts"), count()

    @cache
    def make_font(**variant):
        suffix = ".otf" if variant.get("cff") else ".ttf"
        return block_font.write_font(directory / f"block-{next(counter)}{suffix}", **variant)

    return make_font


@pytest.fixture(params=["horizontal", "vertical"])
def direction(request):
    return request.param


@pytest.fixture
def typeset(font_file, direction):
    """`typeset(text, inline_size)` in the block font. A test that uses it runs in both directions."""
    return partial(block_font.TypesetText, font=font_file(), direction=direction)


@pytest.fixture
def jsonl(tmp_path):
    """A function that writes rows as JSON Lines and returns the path."""

    def write_rows(*rows, name="rows.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
        return tmp_path / name

    return write_rows


@pytest.fixture(scope="session")
def contents():
    """A function that reads every file under a directory, keyed by relative path."""
    return lambda directory: {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in sorted(directory.rglob("*"))
        if path.is_file()
    }


@pytest.fixture(scope="session")
def load_dataset(tmp_path_factory):
    """Hugging Face's `load_dataset`, offline and with a temporary cache."""
    home = tmp_path_factory.mktemp("hugging-face")
    with pytest.MonkeyPatch.context() as patch:
        datasets = pytest.importorskip("datasets")
        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        patch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", home)
        yield lambda path, **options: datasets.load_dataset(str(path), cache_dir=str(home), **options)
