"""Sends a generator to a machine that cannot read its fonts, input, pictures or layout files.

The generator is pickled with a token in place of each path in its `list_files()`, and of each `SourceFiles`. The other
machine copies the files into its cache, and unpickles the generator with the paths of those copies.
"""

import hashlib
import io
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from ray.cloudpickle import cloudpickle

from ...cache import evict_stale_entries, get_cache_directory
from ...file_io import write_atomically
from ...layouts.registry import SourceFiles, add_import_root
from ..figures.directory import PictureDirectory
from .batches import UnitGenerator

_CHUNK_SIZE = 32 << 20


class FileBundle(NamedTuple):
    """A file or a directory. A copy keeps its name, which labels show."""

    key: str  # a hash of the contents, so that a node keeps one copy for many runs
    name: str
    files: dict[str, list[Any]]  # the chunks of each file, by its path from the bundle's parent


class SerialisedGenerator(NamedTuple):
    pickled: bytes
    bundles: list[FileBundle]


def serialise_generator(generator: UnitGenerator, put: Callable[[bytes], Any]) -> SerialisedGenerator:
    indices = {path: index for index, path in enumerate(dict.fromkeys(map(str, generator.list_files())))}
    bundles = [_bundle_path(Path(path), put) for path in indices]

    class Pickler(cloudpickle.Pickler):  # a user's layout may be defined in their script
        def persistent_id(self, obj: Any) -> tuple[int, type] | None:
            """Return the index of the bundle, and the type to restore `obj` with."""
            if isinstance(obj, SourceFiles):
                bundles.append(_bundle_files("source", {f"source/{name}": obj.root / name for name in obj.names}, put))
                return len(bundles) - 1, SourceFiles
            if isinstance(obj, str | Path) and os.fspath(obj) in indices:
                return indices[os.fspath(obj)], Path if isinstance(obj, Path) else str
            return None

    file = io.BytesIO()
    Pickler(file).dump(generator)
    return SerialisedGenerator(file.getvalue(), bundles)


def deserialise_generator(serialised: SerialisedGenerator, get: Callable[[Any], bytes]) -> UnitGenerator:
    copies = [_extract_bundle(bundle, get) for bundle in serialised.bundles]
    evict_stale_entries(_get_bundle_cache())

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: tuple[int, type]) -> Any:
            path = copies[pid[0]]
            if pid[1] is not SourceFiles:
                return pid[1](path)
            add_import_root(path)  # a layout that is pickled as an object is imported next
            return SourceFiles(path, ())

    return Unpickler(io.BytesIO(serialised.pickled)).load()


def _bundle_path(path: Path, put: Callable[[bytes], Any]) -> FileBundle:
    """Only the pictures of a directory are sent: it may be the user's working directory, and hold credentials."""
    if not path.is_dir():
        return _bundle_files(path.name, {path.name: path}, put)
    path = path.resolve()  # a copy cannot be named . or ..
    return _bundle_files(path.name, {f"{path.name}/{name}": path / name for name in PictureDirectory(path).names}, put)


def _bundle_files(bundle_name: str, paths: dict[str, Path], put: Callable[[bytes], Any]) -> FileBundle:
    digest, files = hashlib.sha256(), {name: [] for name in paths}
    for name, path in paths.items():
        digest.update(os.fsencode(f"{name}\0{path.stat().st_size}\0"))
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_SIZE):
                digest.update(chunk)
                files[name].append(put(chunk))
    return FileBundle(digest.hexdigest(), bundle_name, files)


def _get_bundle_cache() -> Path:
    return get_cache_directory().absolute() / "shipped"


def _extract_bundle(bundle: FileBundle, get: Callable[[Any], bytes]) -> Path:
    directory = _get_bundle_cache() / bundle.key
    directory.mkdir(parents=True, exist_ok=True)
    directory.touch()
    with FileLock(directory.with_suffix(".lock")):
        for name, chunks in bundle.files.items():
            if not (path := directory / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with write_atomically(path) as file:
                    file.writelines(map(get, chunks))
    return directory / bundle.name
