import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import block_font
import font_server
import pytest

from kumihan.errors import KumihanError
from kumihan.fonts import install
from kumihan.fonts.catalogue import find_font, load_fonts
from kumihan.fonts.families import get_fonts_directory, load_families, select_font_paths
from kumihan.fonts.font import BUNDLED, SERIF
from kumihan.fonts.install import install_fonts

KOSUGI = "/@expo-google-fonts/kosugi@1.0.0/K_400Regular.ttf"
ZEN = "/@expo-google-fonts/zen-antique@latest/400Regular/Z_400Regular.ttf"
FIRST_RUN = [
    ("Noto Sans JP", "installed", "1.0.0", True),
    ("Kosugi", "installed", "1.0.0", True),
    ("Zen Antique", "installed", "2.1.0", False),
    ("Yuji Boku", "unavailable", None, False),
]
FILES = {
    "noto-sans-jp": ["LICENSE_FONT", "N_400Regular.ttf", "N_700Bold.ttf", "release.json"],
    "kosugi": ["K_400Regular.ttf", "LICENSE_FONT", "release.json"],
    "zen-antique": ["LICENSE_FONT", "Z_400Regular.ttf", "Z_600SemiBold.ttf", "release.json"],
}


@pytest.fixture
def server(tmp_path, monkeypatch, font_file):
    with font_server.serve_fonts(tmp_path, monkeypatch, font_file) as server:
        yield server


def list_installed_files():
    directories = (path for path in get_fonts_directory().iterdir() if path.is_dir())
    return {directory.name: sorted(path.name for path in directory.iterdir()) for directory in directories}


def test_the_catalogue_has_49_families_with_valid_pins():
    assert len({family.slug for family in load_families()}) == 49
    for pin in filter(None, (family.pin for family in load_families())):
        assert re.fullmatch(r"\d+\.\d+\.\d+", pin.version)
        assert select_font_paths([*pin.files])
        assert all(re.fullmatch("[0-9a-f]{64}", checksum) for checksum in pin.files.values())


def test_without_npm_the_files_come_from_the_cdn(server, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert [result[:4] for result in install_fonts()] == FIRST_RUN
    assert list_installed_files() == FILES
    assert KOSUGI in server.requests


@pytest.mark.skipif(not shutil.which("npm"), reason="there is no npm")
def test_npm_installs_the_same_files_and_writes_only_in_the_cache(server, monkeypatch, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    for name in ("HOME", "TMPDIR", "NPM_CONFIG_CACHE"):
        monkeypatch.setenv(name, str(outside))
    monkeypatch.chdir(outside)
    results = install_fonts()
    assert [result[:4] for result in results] == FIRST_RUN
    assert results[-1].problem.startswith("npm: ")
    assert list_installed_files() == FILES
    assert "/kosugi.tgz" in server.requests
    assert not list(outside.iterdir())


def test_a_second_run_downloads_nothing(server):
    install_fonts(["kosugi", "ZEN antique"], cdn=server.url)
    server.requests.clear()
    assert [result.status for result in install_fonts(["kosugi", "zen-antique"], cdn=server.url)] == ["present"] * 2
    assert not server.requests


def test_a_file_with_the_wrong_checksum_is_rejected(server, font_file):
    server.files[KOSUGI] = font_file(weight=700).read_bytes()
    kosugi, zen = install_fonts(["Kosugi", "Zen Antique"], cdn=server.url)
    assert "SHA-256" in kosugi.problem
    assert (zen.status, set(list_installed_files())) == ("installed", {"zen-antique"})


@pytest.mark.parametrize("message", ["download was truncated", "file is truncated", "not a TrueType", "cannot draw"])
def test_an_unpinned_download_must_be_a_valid_font(server, message, tmp_path, font_file):
    if message == "download was truncated":
        server.truncated_paths.add(ZEN)
    else:
        server.files[ZEN] = {
            "file is truncated": block_font.write_truncated(tmp_path / "half.ttf").read_bytes(),
            "not a TrueType": b"<html>Please sign in</html>",
            "cannot draw": font_file(blank="あ").read_bytes(),
        }[message]
    (result,) = install_fonts(["Zen Antique"], cdn=server.url)
    assert (result.status, list_installed_files()) == ("unavailable", {})
    assert message in result.problem
    assert load_fonts() == BUNDLED


def test_an_interrupted_install_leaves_nothing_and_the_next_one_finishes(server, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(install, "_check_face", interrupt)
        install_fonts(cdn=server.url)
    assert list_installed_files() == {}

    stale_file = get_fonts_directory() / ".partial" / "kosugi" / "ready" / "half.ttf"
    stale_file.parent.mkdir(parents=True)
    stale_file.write_bytes(b"\0\1")
    assert load_fonts() == BUNDLED
    install_fonts(cdn=server.url)
    assert list_installed_files() == FILES


def test_concurrent_installs_download_each_file_once(server):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: install_fonts(cdn=server.url), range(3)))
    assert sorted(run[1].status for run in runs) == ["installed", "present", "present"]
    assert (server.requests.count(KOSUGI), list_installed_files()) == (1, FILES)


def test_a_corrupt_font_is_repaired_by_the_suggested_command(server):
    install_fonts(["Kosugi"], cdn=server.url)
    (get_fonts_directory() / "kosugi" / "K_400Regular.ttf").write_bytes(b"spoilt")
    with pytest.raises(KumihanError, match="kumihan fonts install kosugi"):
        load_fonts()
    assert install_fonts(["Kosugi"], cdn=server.url)[0].status == "installed"
    assert load_fonts()[0].name == "Kosugi"


def test_the_default_pool_is_installed_and_bundled_fonts_by_name(server):
    install_fonts(cdn=server.url)
    kosugi, sans, serif, zen = pool = load_fonts()
    assert [font.name for font in pool] == ["Kosugi", "Noto Sans JP", "Noto Serif JP", "Zen Antique"]
    assert [Path(font.bold.path).name for font in (sans, zen)] == ["N_700Bold.ttf", "Z_600SemiBold.ttf"]
    assert (kosugi.bold, serif.regular) == (None, SERIF.regular)


def test_a_family_is_found_by_name(server):
    install_fonts(["Zen Antique"], cdn=server.url)
    assert find_font("zen antique").name == "Zen Antique"
    assert [font.name for font in load_fonts(["zen-antique", "Noto Sans JP"])] == ["Noto Sans JP", "Zen Antique"]
    with pytest.raises(KumihanError, match="did you mean `Zen Antique`"):
        find_font("Zen Antiqe")
    with pytest.raises(KumihanError, match=r"Kosugi is not installed.*install kosugi"):
        find_font("Kosugi")


def test_invalid_arguments_fail_before_any_download(server):
    with pytest.raises(KumihanError, match="Kosugo: no such family; did you mean `Kosugi`"):
        install_fonts(["Zen Antique", "Kosugo"], cdn=server.url)
    with pytest.raises(KumihanError, match="must start with https://"):
        install_fonts(cdn=server.url.removeprefix("http://"))
    assert not server.requests


def test_a_weight_in_the_family_name_does_not_split_the_family(font_file):
    bold = font_file(family="Block Bold", weight=700)
    (font,) = load_fonts([font_file(), bold])
    assert (font.name, Path(font.bold.path)) == ("Block", bold.resolve())
