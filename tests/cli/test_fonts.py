import subprocess
import sys

import font_server
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from kumihan.cli.fonts import fonts
from kumihan.errors import KumihanError
from kumihan.fonts.catalogue import load_fonts
from kumihan.generators.specimen import draw_specimen, list_fonts


@pytest.fixture
def server(tmp_path, monkeypatch, font_file):
    with font_server.serve_fonts(tmp_path, monkeypatch, font_file) as server:
        yield server


def run_command(*arguments):
    return CliRunner().invoke(fonts, [*map(str, arguments)], catch_exceptions=False)


def test_install_reports_each_family_and_list_then_shows_it(server):
    result = run_command("install", "--cdn", server.url)
    assert result.exit_code == 0
    assert "Kosugi 1.0.0: installed\n" in result.stdout
    assert "Zen Antique 2.1.0: installed (unpinned" in result.stdout
    assert "3 installed, 0 already present and 1 unavailable" in result.stdout
    assert result.stderr.startswith("Yuji Boku: unavailable: ")

    rows = [" ".join(line.split()) for line in run_command("list").stdout.splitlines()]
    assert "Noto Serif JP mincho 100.0% 100.0% emboldened ready" in rows
    assert rows[4].startswith("Zen Antique mincho 0.3% 0.0% real lacks ")
    assert rows[-1].endswith("`): Yuji Boku")


def test_install_fails_only_if_nothing_could_be_installed(server):
    assert run_command("install", "yuji-boku", "--cdn", server.url).exit_code == 1


def test_coverage_counts_ink_and_not_the_character_map(font_file):
    plain, more = (list_fonts([font_file(**variant)])[0] for variant in ({}, {"extra": "亜唖弌", "blank": "娃丐"}))
    assert (more.jis1 - plain.jis1, more.jis2 - plain.jis2) == pytest.approx((2 / 2965, 1 / 3390))


def test_the_missing_vertical_forms_are_named(font_file):
    plain, less = (list_fonts([font_file(no_form=forms)])[0] for forms in ((), ("bar",)))
    assert set(less.missing_forms) - set(plain.missing_forms) == set("ー〜～")
    assert "、" not in less.missing_forms


def test_a_specimen_has_a_card_for_each_font(tmp_path, font_file):
    sheet = tmp_path / "new" / "sheet.png"
    paths = [font_file(family=name) for name in ("Alpha", "Beta", "Gamma")]
    assert run_command("list", *(f"--fonts={path}" for path in paths), "--specimen", sheet).exit_code == 0
    page = draw_specimen(load_fonts(paths))
    assert np.array_equal(Image.open(sheet).convert("RGB"), page.image)
    assert all(f"{name} (" in page.text for name in ("Alpha", "Beta", "Gamma"))
    assert {path.name for path in paths} <= set(page.meta["fonts"])
    assert list(sheet.parent.iterdir()) == [sheet]


def test_a_specimen_is_a_png(tmp_path):
    with pytest.raises(KumihanError, match=r"sheet\.pdf: .* \.png"):
        list_fonts(specimen=tmp_path / "sheet.pdf")


def test_the_commands_import_nothing_heavy():
    code = "import sys, kumihan.cli.fonts; print({'numpy', 'uharfbuzz', 'filelock'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
