"""Resolves a layout reference: a built-in name, an entry point, `module:Name`, `file.py:Name` or `file.toml`."""

import ast
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import KumihanError, format_suggestion

if TYPE_CHECKING:
    from .job import Layout

BUILTIN_LAYOUTS = ("article", "book", "newspaper", "magazine", "report", "invoice")
ENTRY_POINT_GROUP = "kumihan.layouts"
_MAIN_MODULES = ("__main__", "__mp_main__")


class SourceFiles(NamedTuple):
    """The files that define a user's layout."""

    root: Path  # the directory that its imports are resolved from
    names: tuple[str, ...]  # relative to `root`


@dataclass(frozen=True)
class ResolvedLayout:
    """A layout and its source. It is pickled as its reference, which each worker resolves again."""

    layout: Layout
    reference: Any  # a string with no directory in it, or the object that a Python caller passed
    location: str | None = None  # the file and line of its definition; None for a built-in layout
    files: SourceFiles | None = None  # also None for an object from `__main__`

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_layout, (self.files, self.reference)

    def describe_error(self, error: BaseException) -> str:
        return _describe_error(error, self.location)


def resolve_layout(reference: Any, directory: Path | None = None) -> ResolvedLayout:
    """Load the layout that a string, a `Layout` or a `TreeLayout` subclass refers to.

    Files and local modules are looked up in `directory`, which defaults to the working directory.
    """
    directory = directory or Path.cwd()
    if not isinstance(reference, str):
        return _resolve_object(reference, reference, None)
    if reference in BUILTIN_LAYOUTS:
        module = import_module(f".{reference}.layout", __package__)
        return ResolvedLayout(_to_layout(getattr(module, reference.upper())), reference)
    if reference.endswith(".toml"):
        from .toml_loader import load_toml_layout

        path = _require_file(directory, reference)
        layout = load_toml_layout(path)
        return ResolvedLayout(layout, path.name, path.name, _list_files(path.parent, {path}, layout))
    check_layout_name(reference)
    target, name = split_reference(_get_entry_points().get(reference, reference))
    module = _load_module(target, directory)
    layouts = {key: value for key, value in vars(module).items() if _is_layout(value)}
    if name not in layouts and not _is_layout(getattr(module, name, None)):
        hint = format_suggestion(name, layouts) or f"; it has {', '.join(layouts) or 'none'}"
        problem = f"`{name}` is not" if name else "add `:Name`, the name of"
        raise KumihanError(f"{target}: {problem} a Layout or a TreeLayout subclass{hint}")
    target = Path(target).name if target.endswith(".py") else target
    return _resolve_object(getattr(module, name), f"{target}:{name}", module)


def split_reference(reference: str) -> tuple[str, str]:
    """Return the file or module of `reference`, and the name within it, which may be empty."""
    target, colon, name = reference.rpartition(":")
    return (target, name) if colon and not reference.endswith((".toml", ".py")) else (reference, "")


def check_layout_name(reference: str, setting: str = "`layout`", keywords: tuple[str, ...] = ()) -> None:
    """Raise if `reference` is a bare name that is not built in, an entry point or in `keywords`. Imports no layout."""
    names = [*BUILTIN_LAYOUTS, *keywords]
    if reference in names or ":" in reference or reference.endswith((".toml", ".py")):
        return
    if reference not in (names := [*names, *_get_entry_points()]):
        choices = f"{', '.join(names)}, module:Name, FILE.py:Name or FILE.toml"
        hint = format_suggestion(reference, names)
        raise KumihanError(f"{setting} is one of {choices}, not `{reference[:80]}`{hint}")


def _restore_layout(files: SourceFiles | None, reference: Any) -> ResolvedLayout:
    return resolve_layout(reference, files.root if files else None)


def _get_entry_points() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: f"{point.module}:{point.attr or ''}" for point in entry_points(group=ENTRY_POINT_GROUP)}


def _require_file(directory: Path, name: str) -> Path:
    path = directory / os.path.expanduser(name)  # noqa: PTH111 (Path raises on ~nobody)
    if not path.is_file():
        hint = format_suggestion(path.name, (other.name for other in path.parent.glob(f"*{path.suffix}")))
        raise KumihanError(f"{name}: no such layout file{hint}")
    return path.resolve()


def add_import_root(directory: Path) -> None:
    """Append `directory` to `sys.path`. At the front, a user's `random.py` would shadow the standard library."""
    if str(directory) not in sys.path:
        sys.path.append(str(directory))


def _load_module(target: str, directory: Path) -> ModuleType:
    """A file is run under a private name, so `calendar.py` loads although the standard library has that name."""
    file_name = target if target.endswith(".py") else f"{target}.py"
    path = _require_file(directory, file_name) if file_name == target or (directory / file_name).is_file() else None
    add_import_root(path.parent if path else directory)
    try:
        if not path:
            return import_module(target)
        module = ModuleType(f"_kumihan_layout_{path.stem.replace('.', '_')}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return module
    except Exception as error:
        raise KumihanError(_describe_error(error, target)) from error


def _is_layout(value: Any) -> bool:
    from .job import Layout

    return isinstance(value, Layout) or (hasattr(value, "to_layout") and value.__module__ != f"{__package__}.tree")


def _to_layout(value: Any) -> Layout:
    return value.to_layout() if hasattr(value, "to_layout") else value


def _resolve_object(value: Any, reference: Any, module: ModuleType | None) -> ResolvedLayout:
    if not _is_layout(value):
        raise KumihanError(f"`layout` is a string, a Layout or a TreeLayout subclass, not {type(value).__name__}")
    definition = value if isinstance(value, type) else getattr(value, "pages", None)
    location = _locate_definition(definition, module)
    try:
        layout = _to_layout(value)
    except Exception as error:
        raise KumihanError(_describe_error(error, location)) from error
    module = module or inspect.getmodule(definition)
    # Editing a script, for example to add `resume=True`, must not make its run a different one.
    if not module or not getattr(module, "__file__", None) or not _is_user_module(module.__name__):
        return ResolvedLayout(layout, reference, location)
    path = Path(module.__file__ or "").absolute()
    root = path.parents[min(module.__name__.count(".") + (path.stem == "__init__"), len(path.parents) - 1)]
    paths: set[Path] = set()
    _collect_sources(root, path, paths)
    return ResolvedLayout(layout, reference, location, _list_files(root, paths, layout))


def _is_user_module(name: str) -> bool:
    return name.partition(".")[0] not in {"kumihan", *_MAIN_MODULES, *sys.stdlib_module_names}


def _locate_definition(definition: Any, module: ModuleType | None) -> str:
    code = getattr(definition, "__code__", None)
    path = code.co_filename if code else getattr(module or inspect.getmodule(definition), "__file__", None)
    line = code.co_firstlineno if code else getattr(definition, "__firstlineno__", None)
    return Path(path or "the layout").name + f", line {line}" * bool(line)


def _list_files(root: Path, paths: set[Path], layout: Layout) -> SourceFiles:
    """Return `paths` and `layout.files`. A data file outside `root` has no relative name, and is left out."""
    paths = paths | {Path(os.path.normpath(root / path)) for path in layout.files}
    return SourceFiles(root, tuple(sorted(p.relative_to(root).as_posix() for p in paths if p.is_relative_to(root))))


def _collect_sources(root: Path, path: Path, paths: set[Path]) -> None:
    """Add `path` to `paths`, with the modules under `root` that it imports. Installed dependencies are left out."""
    paths.add(path)
    parts = path.relative_to(root).parts
    for name in (".".join(parts[:-1]), *_iter_imports(path, ".".join(parts[:-1]))):
        segments = name.split(".")
        if name and _is_user_module(name) and (segments[0] == parts[0] or not _is_installed(root)):
            prefixes = ["/".join(segments[: depth + 1]) for depth in range(len(segments))]
            for candidate in (root / f"{prefix}{end}" for prefix in prefixes for end in (".py", "/__init__.py")):
                if candidate not in paths and candidate.is_file():
                    _collect_sources(root, candidate, paths)


def _iter_imports(path: Path, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ImportError, OSError):  # importing the module reports these
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parent = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _describe_error(error: BaseException, default_location: str | None) -> str:
    """Return the message of `error`, after the innermost line of user code that led to it.

    Without `default_location` the layout is built in, and there is no user code to name.
    """
    message = str(error) if isinstance(error, KumihanError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        return f"{Path(error.filename).name}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    if not default_location:
        return message
    location = default_location
    for frame, line in walk_tb(error.__traceback__):
        path, module_name = Path(frame.f_code.co_filename), frame.f_globals.get("__name__", "")
        is_local = not _is_installed(path) and (_is_user_module(module_name) or module_name in _MAIN_MODULES)
        if is_local or (_is_user_module(module_name) and default_location.startswith(f"{path.name},")):
            location = f"{path.name}, line {line}"
    return f"{location}: {message}"
