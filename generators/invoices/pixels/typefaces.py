"""The candidate fonts for replacement values."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ....fonts.font import BUNDLED, Font
from ....fonts.handles import FaceId
from ....fonts.roles import TEXT_STYLES, classify_font


def _find_package_path(package: str, *parts: str) -> Path:
    """Locate `package` without importing it, because importing matplotlib is slow and writes a cache."""
    spec = find_spec(package)
    assert spec and spec.origin, f"{package} is not installed"
    return Path(spec.origin).parent.joinpath(*parts)


def _get_matplotlib_font(name: str, regular: str, bold: str) -> Font:
    directory = _find_package_path("matplotlib", "mpl-data", "fonts", "ttf")
    return Font(name, FaceId(str(directory / f"{regular}.ttf")), FaceId(str(directory / f"{bold}.ttf")))


_ARIMO = str(_find_package_path("fontpkg_arimo", "files", "Arimo[wght].ttf"))

# Substitutes for Arial, Verdana, Times and monospaced fonts, which most Latin invoices use.
ARIMO = Font("Arimo", FaceId(_ARIMO, 0, 400), FaceId(_ARIMO, 0, 700))
ITALIC = _get_matplotlib_font("STIX Italic", "STIXGeneralItalic", "STIXGeneralBolIta")
LATIN = (
    ARIMO,
    _get_matplotlib_font("DejaVu Sans", "DejaVuSans", "DejaVuSans-Bold"),
    _get_matplotlib_font("DejaVu Sans Mono", "DejaVuSansMono", "DejaVuSansMono-Bold"),
    _get_matplotlib_font("STIX", "STIXGeneral", "STIXGeneralBol"),
)


def list_candidate_fonts(pool: Sequence[Font]) -> tuple[Font, ...]:
    """Return the text and handwriting fonts of `pool`, plus the bundled and Latin fonts."""
    text_fonts = {font.name: font for font in reversed(pool) if classify_font(font) in (*TEXT_STYLES, "hand")}
    return tuple(({font.name: font for font in (*BUNDLED[::-1], *LATIN)} | text_fonts).values())
