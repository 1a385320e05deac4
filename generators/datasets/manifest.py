"""The manifest records what determines a dataset's bytes. A run resumes only a dataset with an equal manifest."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from ...file_io import hash_file
from ...fonts.catalogue import list_font_files, read_licence
from ...fonts.font import Font
from ..recipe import Recipe
from .sample import decode_json

MANIFEST = "manifest.json"
_MAX_LISTED = 5


class Digest(Struct, frozen=True):
    """An input of a run. `name` is for messages; only `sha256` is compared."""

    name: str
    sha256: str


class FontDigest(Digest, frozen=True):
    family: str
    licence: str
    in_pool: bool = True  # False for a bundled font that is only a fallback


class LayoutDigest(Digest, frozen=True):
    """A user's layout. The hash covers its source files."""

    reference: str | None  # with no directory; None for an object that a Python caller passed


class Provenance(Struct, frozen=True):
    """A generator's part of the manifest. It holds no paths, so that a run can move to another machine."""

    recipe: dict[str, Any]
    inputs: list[Digest]
    fonts: list[FontDigest]
    character_count: int | None = None  # of the input as it was parsed, which also depends on its file names
    layout_sources: list[LayoutDigest] | UnsetType = UNSET
    generator: str = "pages"  # or "invoice", for variants of real invoices


class Manifest(Provenance, frozen=True, kw_only=True):
    format: Literal[1]
    version: str  # of Kumihan
    seed: int
    units: int


def make_manifest(provenance: Provenance, recipe: Recipe, unit_count: int) -> Manifest:
    stored = {"format": recipe.format, "image_format": recipe.image_format, "units_per_file": recipe.units_per_file}
    settings = msgspec.json.decode(msgspec.json.encode(provenance.recipe | stored))  # as it will be read back
    fields = msgspec.structs.asdict(provenance) | {"recipe": settings}
    return Manifest(**fields, format=1, version=version("kumihan"), seed=recipe.seed, units=unit_count)


def encode_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n"


def decode_manifest(data: bytes, origin: object) -> Manifest:
    manifest = decode_json(data, Manifest, origin)
    # In a manifest from before the `generator` key, only a run of pages records a layout.
    return replace(manifest, generator="invoice") if "layout" not in manifest.recipe else manifest


def hash_fonts(fonts: Sequence[Font]) -> list[FontDigest]:
    """Hash the font pool and its bundled fallbacks."""
    files = list_font_files(fonts)
    pool_paths = {face.path for font in fonts for face in (font.regular, font.bold) if face}
    with ThreadPoolExecutor() as pool:  # the fonts are hundreds of megabytes, and the first page waits for this
        hashes = pool.map(hash_file, [face.path for _, face in files])
        return [
            FontDigest(Path(face.path).name, sha256, family, read_licence(face), face.path in pool_paths)
            for (family, face), sha256 in zip(files, hashes, strict=True)
        ]


def describe_differences(old: Manifest, new: Manifest) -> str:
    """Return a description of what changed, or an empty string."""
    settings = ({"version": manifest.version, "seed": manifest.seed} | manifest.recipe for manifest in (old, new))
    changes = list(_diff_settings(next(settings), next(settings)))
    changes += _diff_files("layout", old.layout_sources or [], new.layout_sources or [])
    changes += _diff_files("input", old.inputs, new.inputs)
    pools = ([font for font in manifest.fonts if font.in_pool] for manifest in (old, new))
    changes += _diff_files("font", old.fonts, new.fonts) or _diff_files("pool font", *pools)
    if not changes and old.character_count != new.character_count:
        changes.append("the input gives other text, as when a file's suffix has changed")
    more = f"; and {len(changes) - _MAX_LISTED} more" * (len(changes) > _MAX_LISTED)
    return "; ".join(changes[:_MAX_LISTED]) + more


def _diff_settings(old: dict[str, Any], new: dict[str, Any], table: str = "") -> Iterator[str]:
    for name in old | new:
        old_value, new_value = old.get(name), new.get(name)
        if isinstance(old_value, dict) and isinstance(new_value, dict):
            yield from _diff_settings(old_value, new_value, f"{table}{name}.")
        elif old_value != new_value:
            yield f"`{table}{name}` was {_format_value(old_value)} and is now {_format_value(new_value)}"


def _format_value(value: Any) -> str:
    return "not set" if value is None else msgspec.json.encode(value).decode()[:80]


def _diff_files(kind: str, old: Sequence[Digest], new: Sequence[Digest]) -> list[str]:
    before, after = ({digest.sha256: digest.name for digest in digests} for digests in (old, new))
    if [digest.sha256 for digest in old] == [digest.sha256 for digest in new]:
        return []
    removed = [name for sha256, name in before.items() if sha256 not in after]
    added = [name for sha256, name in after.items() if sha256 not in before]
    changes = [f"the {kind} {name} {'has changed' if name in removed else 'is new'}" for name in added]
    changes += [f"the {kind} {name} is gone" for name in removed if name not in added]
    return changes or [f"the {kind}s are in another order, or some are repeated"]
