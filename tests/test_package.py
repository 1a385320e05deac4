"""What importing costs, and what the wheel holds."""

import shutil
import subprocess
import sys
import zipfile

import pytest

import kumihan

NEVER_FOR_CLEAN_PAGES = {"cv2", "augraphy", "albumentations", "numba", "onnxruntime", "torch", "playwright"}
HEAVY = NEVER_FOR_CLEAN_PAGES | {"numpy", "scipy", "PIL", "pyarrow", "uharfbuzz", "freetype"}
FOLDERS = ("cli", "engine", "fonts", "generators", "layouts")


def list_imported_modules(*arguments, cwd):
    result = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, check=True, cwd=cwd)
    names = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.decode().splitlines()}
    assert "kumihan" in names
    return names


@pytest.mark.parametrize(
    "arguments",
    [["-c", "import kumihan"], ["-m", "kumihan", "--help"], ["-m", "kumihan", "generate", "--help"]],
    ids=" ".join,
)
def test_import_and_help_load_nothing_heavy(arguments, tmp_path):
    assert list_imported_modules(*arguments, cwd=tmp_path) & HEAVY == set()


def test_rendering_loads_no_noise_or_model_library(tmp_path):
    assert (
        list_imported_modules("-c", "import kumihan; kumihan.render('猫')", cwd=tmp_path) & NEVER_FOR_CLEAN_PAGES
        == set()
    )


def test_every_public_name_resolves():
    assert {"render", "Pages", "generate"} <= set(kumihan.__all__)
    assert all(getattr(kumihan, name) for name in kumihan.__all__)
    assert not hasattr(kumihan, "nonesuch")


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(checkout, tmp_path):
    source = tmp_path / "kumihan-main"  # a copy, since building leaves files behind
    for name in (*FOLDERS, "tests", "benchmarks"):
        shutil.copytree(checkout / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for path in filter(lambda path: path.is_file(), checkout.iterdir()):
        shutil.copy(path, source)
    files = [*source.glob("*.py"), source / "py.typed", *(path for f in FOLDERS for path in (source / f).rglob("*"))]
    expected = {f"kumihan/{path.relative_to(source).as_posix()}" for path in files if path.is_file()}

    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert "kumihan/engine/label.schema.json" in expected
