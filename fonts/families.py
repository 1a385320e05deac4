"""The 49 Google Fonts families of the Synth-JDoc paper, and their installation paths."""

from functools import cache
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from ..cache import get_cache_directory
from ..errors import format_suggestion
from ..name_matching import normalise_name

TABLE = Path(__file__).with_name("families.json")
RELEASE_FILE = "release.json"
REGULAR = "_400Regular.ttf"
BOLDS = ("_700Bold.ttf", "_600SemiBold.ttf")  # in order of preference


class Release(Struct, frozen=True):
    """One version of a family's package."""

    version: str
    files: dict[str, str]  # the SHA-256 of each required file, by its path in the package


class Family(Struct, frozen=True):
    name: str
    pin: Release | None  # None where no checksums have been computed

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")

    @property
    def package(self) -> str:
        return f"@expo-google-fonts/{self.slug}"

    @property
    def directory(self) -> Path:
        return get_fonts_directory() / self.slug

    def get_file_path(self, path: str) -> Path:
        """Return the installed location of the package file `path`."""
        return self.directory / PurePosixPath(path).name

    def read_release(self) -> Release | None:
        try:
            return msgspec.json.decode((self.directory / RELEASE_FILE).read_bytes(), type=Release)
        except FileNotFoundError, NotADirectoryError, msgspec.DecodeError:
            return None

    def list_font_files(self) -> list[Path]:
        """Return the regular font file, then the bold one if any. Empty if the family is not installed."""
        release = self.read_release()
        return [self.get_file_path(path) for path in select_font_paths([*release.files] if release else [])]


def get_fonts_directory() -> Path:
    return get_cache_directory().absolute() / "fonts"


def select_font_paths(paths: list[str]) -> list[str]:
    """Return the regular and the preferred bold font among `paths`. Empty if there is no regular."""
    regular = [path for path in paths if path.endswith(REGULAR)]
    bolds = [path for suffix in BOLDS for path in paths if path.endswith(suffix)]
    return regular and regular[:1] + bolds[:1]


@cache
def load_families() -> tuple[Family, ...]:
    return msgspec.json.decode(TABLE.read_bytes(), type=tuple[Family, ...])


def find_family(name: str) -> Family | None:
    """Return the family called `name`, ignoring case, spaces and hyphens."""
    return next((family for family in load_families() if normalise_name(family.name) == normalise_name(name)), None)


def format_family_suggestion(name: str, *others: str) -> str:
    """Return a "did you mean" suffix for `name`, from the family names and `others`."""
    return format_suggestion(name, (*others, *(family.name for family in load_families())))
