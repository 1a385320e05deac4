"""The page generator's manifest entries: the settings that affect pages, and hashes instead of paths."""

import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec

from ...file_io import hash_file
from ..figures.directory import PictureDirectory
from ..recipe import DEFAULT_MIX, Recipe
from ..sources.coverage import character_list
from .layout_mix import LayoutMix
from .manifest import Digest, LayoutDigest

_RUNTIME_SETTINGS = {"output", "workers", "resume", "shard", "ray", "inputs", "fonts", "models", "max_bad_rows"}
_PATH_SETTINGS = ("coverage", "figures")


def get_page_settings(recipe: Recipe, mix: LayoutMix, noise: Any) -> dict[str, Any]:
    """Return the settings that affect pages. Layouts are given by name. `noise` overrides `recipe.noise`."""
    settings = {name: value for name, value in msgspec.to_builtins(recipe).items() if name not in _RUNTIME_SETTINGS}
    settings |= {name: Path(settings[name]).name for name in _PATH_SETTINGS if settings[name]}
    settings["mix"] = {name: recipe.mix.get(name, weight) for name, weight in DEFAULT_MIX.items()}
    if mix.is_from_table:
        settings["mix"] |= {layout.name: weight for layout, weight in zip(mix.layouts, mix.weights, strict=True)}
    else:
        settings["layout"] = mix.layouts[0].name
    if not recipe.layouts:
        del settings["layouts"]
    if noise is not None:
        settings["noise"] = re.sub(r" at 0x\w+", "", repr(noise))
    return settings


def hash_layouts(mix: LayoutMix) -> list[LayoutDigest] | msgspec.UnsetType:
    digests = []
    for source in mix.sources:
        if files := source.files:
            sha256 = _hash_value(sorted(hash_file(files.root / name) for name in files.names))
            reference = source.reference if isinstance(source.reference, str) else None
            digests.append(LayoutDigest(source.layout.name, sha256, reference))
    return digests or msgspec.UNSET


def hash_other_inputs(recipe: Recipe, pictures: PictureDirectory | None) -> list[Digest]:
    digests = []
    if pictures:  # by names and sizes: reading a large directory would delay the start by minutes
        sizes = [(name, (pictures.directory / name).stat().st_size) for name in pictures.names]
        digests.append(Digest(pictures.directory.name, _hash_value(sizes)))
    if recipe.coverage:
        digests.append(Digest(Path(recipe.coverage).name, _hash_value(character_list(recipe.coverage))))
    return digests


def _hash_value(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
