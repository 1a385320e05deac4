"""Loads a recipe from a TOML file, a built-in name or keywords."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ...errors import KumihanError, format_suggestion
from ...file_io import StrPath, is_url
from ...layouts.registry import BUILTIN_LAYOUTS, check_layout_name, split_reference
from ...text_files import PATH_HINT, read_toml
from ..recipe import Recipe
from .validation import convert_settings, expand_scalars

_ESCAPED = re.compile("[\b\t\n\f\r]")  # what "data\texts" and "C:\new" hold, once TOML has read them


def make_recipe(recipe: Recipe | StrPath | None = None, /, **fields: Any) -> Recipe:
    """Return `recipe`, or the one in that TOML file, overridden by `fields`. Tables are given as dictionaries."""
    if recipe is not None and not isinstance(recipe, Recipe):
        recipe = _read_recipe(_find_recipe_file(recipe))
    overrides = {name: value for name, value in fields.items() if value is not None}
    overrides = msgspec.to_builtins(overrides, enc_hook=_encode_value)
    return _decode_recipe(_merge_tables(msgspec.to_builtins(recipe or Recipe()), overrides), "recipe")


def _merge_tables(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merge_tables(base.get(key), value) for key, value in override.items()}


def _decode_recipe(data: dict[str, Any], origin: str) -> Recipe:
    """Convert `data` to a recipe, and check its layout names. No layout is imported."""
    for key, value in data["mix"].items() if isinstance(data.get("mix"), dict) else ():
        if isinstance(value, dict):
            raise KumihanError(f'{origin}: under `[mix]`, put quotes round a key with a dot, as in "{key}.toml" = 10')
        if key in Recipe.__struct_fields__ and key not in BUILTIN_LAYOUTS:
            raise KumihanError(f"{origin}: `{key}` is not a layout of `[mix]`; did you mean it above the first table?")
        check_layout_name(str(key), f"{origin}: a key of `[mix]`")
    recipe = convert_settings(expand_scalars(data, Recipe), Recipe, origin)
    check_layout_name(recipe.layout, f"{origin}: `layout`", ("mix",))
    if name := next((name for name in BUILTIN_LAYOUTS if name in recipe.layouts), None):
        raise KumihanError(f"{origin}: the options of a built-in layout go under `[{name}]`, not `[layouts.{name}]`")
    return recipe


def _find_recipe_file(name: StrPath) -> Path:
    """Return the file `name`, or the built-in recipe of that name."""
    path = Path(name)
    if path.exists() and not path.is_dir():
        return path
    packaged = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}
    if os.fspath(name) in packaged:
        return packaged[os.fspath(name)]
    hint = format_suggestion(path.stem, packaged) or f"; those built in are {', '.join(packaged)}"
    raise KumihanError(f"{name or repr(name)}: no such recipe file{hint}")


def _read_recipe(path: Path) -> Recipe:
    return _resolve_paths(_decode_recipe(read_toml(path), str(path)), path)


def _resolve_paths(recipe: Recipe, path: Path) -> Recipe:
    """Return `recipe` with its relative paths resolved against the directory of `path`."""
    from ..sources.coverage import LIST_NAMES

    def resolve_path(name: Any, *keywords: str) -> Any:
        if name in (None, *keywords):
            return name
        if _ESCAPED.search(name) or "\0" in name:
            raise KumihanError(f"{path}: the \\ in {name!r} was read as an escape; {PATH_HINT}")
        return str(path.parent / os.path.expanduser(name.replace("\\", "/")))  # noqa: PTH111 (Path raises on ~nobody)

    def resolve_if_exists(name: Any) -> Any:
        """For a setting that may also be a font family, a model's name or a URL."""
        exists = name and os.path.exists(resolve_path(name))  # noqa: PTH110 (Path raises if it is too long)
        return resolve_path(name) if exists else name

    def resolve_reference(reference: str) -> str:
        target, name = split_reference(reference)
        if name and os.path.exists(resolve_path(f"{target}.py")):  # noqa: PTH110 (a module beside the recipe)
            target += ".py"
        return resolve_path(target) + f":{name}" * bool(name) if target.endswith((".toml", ".py")) else reference

    classifier, blocked_words = resolve_if_exists(recipe.models.classifier), resolve_path(recipe.models.blocked_words)
    return replace(
        recipe,
        **{role: resolve_if_exists(getattr(recipe, role)) for role in ("text_model", "image_model", "caption_model")},
        models=replace(recipe.models, classifier=classifier, blocked_words=blocked_words),
        layout=resolve_reference(recipe.layout),
        mix={resolve_reference(reference): weight for reference, weight in recipe.mix.items()},
        inputs=tuple(resolve_path(name, "-") for name in recipe.inputs),
        fonts=tuple(map(resolve_if_exists, recipe.fonts)),
        output=recipe.output if is_url(recipe.output or "") else resolve_path(recipe.output),
        topics=resolve_path(recipe.topics),
        figures=resolve_path(recipe.figures, "none", "drawn"),
        coverage=resolve_path(recipe.coverage, *LIST_NAMES),
    )


def _encode_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's numbers
        return value.tolist()
    raise KumihanError(f"a recipe cannot hold a value of type {type(value).__name__}")
