"""Installs font families into the cache. Each is verified in a staging directory, then renamed atomically."""

import re
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from filelock import FileLock

from ..errors import KumihanError
from ..file_io import hash_file
from .face import Face
from .families import (
    RELEASE_FILE,
    Family,
    Release,
    find_family,
    format_family_suggestion,
    get_fonts_directory,
    load_families,
    select_font_paths,
)
from .handles import FaceId, open_handles
from .packages import JSDELIVR, OpenPackage, ReadFile, open_on_cdn, open_with_npm
from .raster import Outline, rasterise_outline

_MAX_CONCURRENT_DOWNLOADS = 4
_LICENCE_FILE = "LICENSE_FONT"
_REQUIRED_FONT = re.compile(rb"""["']\./((?:\w+/)?\w+\.ttf)["']""")  # in a package's index.js
_TEST_TEXT = "あア十"
_NOTICES = (0, 13, 14)  # in the name table: copyright, licence and its URL


class InstallResult(NamedTuple):
    family: str
    status: Literal["installed", "present", "unavailable"]
    version: str | None
    pinned: bool  # whether its files are verified against checksums shipped with Kumihan
    problem: str = ""


class _Manifest(msgspec.Struct):
    version: str


def install_fonts(
    names: Iterable[str] = (), *, cdn: str | None = None, report: Callable[[InstallResult], object] | None = None
) -> list[InstallResult]:
    """Install the families in `names`, or all 49. An unavailable family is reported in its result, not raised.

    Files come from the base URL `cdn` if given, else through npm if it is on the PATH, else from jsDelivr.
    """
    names = [names] if isinstance(names, str) else names
    families = [*{family.name: family for family in map(_require_family, names)}.values()] or load_families()
    open_package = _select_source(cdn)
    staging = get_fonts_directory() / ".partial"
    staging.parent.mkdir(parents=True, exist_ok=True)
    results = []
    with FileLock(staging.with_name(".lock")):
        shutil.rmtree(staging, ignore_errors=True)  # left by an interrupted run
        pool = ThreadPoolExecutor(_MAX_CONCURRENT_DOWNLOADS)
        try:
            for result in pool.map(partial(_install_family, open_package, staging), families):
                results.append(result)
                if report:
                    report(result)
        finally:
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(staging, ignore_errors=True)
            open_handles.cache_clear()  # it may hold a file that has just been replaced
    return results


def _require_family(name: str) -> Family:
    if family := find_family(name):
        return family
    raise KumihanError(f"{name}: no such family{format_family_suggestion(name) or '; `kumihan fonts list` names them'}")


def _select_source(cdn: str | None) -> OpenPackage:
    if cdn and not re.match("https?://", cdn):
        raise KumihanError(f"{cdn}: the CDN's address must start with https:// or http://")
    npm = None if cdn else shutil.which("npm")
    return partial(open_with_npm, npm) if npm else partial(open_on_cdn, cdn or JSDELIVR)


def _install_family(open_package: OpenPackage, staging: Path, family: Family) -> InstallResult:
    pinned = family.pin is not None
    if release := _find_intact_release(family):
        return InstallResult(family.name, "present", release.version, pinned)
    work_directory = staging / family.slug
    staged = work_directory / "ready"
    staged.mkdir(parents=True, exist_ok=True)
    try:
        spec = f"{family.package}@{family.pin.version if family.pin else 'latest'}"
        read = open_package(spec, work_directory)
        release, files = _fetch_pinned(read, family.pin, spec) if family.pin else _fetch_latest(read, spec)
        _write_family(staged, family, release, files)
        if family.directory.exists():
            family.directory.rename(work_directory / "replaced")
        staged.rename(family.directory)
    except KumihanError as error:
        return InstallResult(family.name, "unavailable", None, pinned, str(error).replace(str(staged), family.slug))
    finally:
        shutil.rmtree(work_directory, ignore_errors=True)
    return InstallResult(family.name, "installed", release.version, pinned)


def _find_intact_release(family: Family) -> Release | None:
    """Return the installed release, if it matches the family's pin and all its checksums are correct."""
    release = family.read_release()
    if not release or not family.list_font_files() or release != (family.pin or release):
        return None
    checksums = {family.get_file_path(path): checksum for path, checksum in release.files.items()}
    return release if all(file.is_file() and hash_file(file) == checksums[file] for file in checksums) else None


def _fetch_pinned(read: ReadFile, pin: Release, spec: str) -> tuple[Release, dict[str, bytes]]:
    files = {path: _read_required(read, path, spec) for path in pin.files}
    for path, data in files.items():
        if sha256(data).hexdigest() != pin.files[path]:
            raise KumihanError(f"{path} of {spec} does not match its pinned SHA-256")
    return pin, files


def _fetch_latest(read: ReadFile, spec: str) -> tuple[Release, dict[str, bytes]]:
    """Fetch an unpinned family, taking the font paths from the package's `index.js`."""
    try:
        version = msgspec.json.decode(_read_required(read, "package.json", spec), type=_Manifest).version
    except msgspec.DecodeError as error:
        raise KumihanError(f"package.json of {spec} is invalid: {error}") from error
    index_js = _read_required(read, "index.js", spec)
    paths = select_font_paths([path.decode() for path in _REQUIRED_FONT.findall(index_js)])
    if not paths:
        raise KumihanError(f"{spec} has no font of regular weight")
    files = {path: _read_required(read, path, spec) for path in paths}
    if licence := read(_LICENCE_FILE):
        files[_LICENCE_FILE] = licence
    return Release(version, {path: sha256(data).hexdigest() for path, data in files.items()}), files


def _read_required(read: ReadFile, path: str, spec: str) -> bytes:
    if (data := read(path)) is None:
        raise KumihanError(f"{path} of {spec} was not found")
    return data


def _write_family(directory: Path, family: Family, release: Release, files: dict[str, bytes]) -> None:
    for path, data in files.items():
        (directory / family.get_file_path(path).name).write_bytes(data)
    fonts = [FaceId(str(directory / family.get_file_path(path).name)) for path in select_font_paths([*files])]
    try:
        for font in fonts:
            _check_face(Face(font))
        if _LICENCE_FILE not in files:  # older packages omit it, but the font's name table states the terms
            notices = filter(None, map(open_handles(fonts[0]).hb.get_name, _NOTICES))
            (directory / _LICENCE_FILE).write_text("\n\n".join(notices) + "\n", "utf-8")
    finally:
        open_handles.cache_clear()  # Windows cannot rename a directory that has open files
    (directory / RELEASE_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(release)))


def _check_face(face: Face) -> None:
    for character in _TEST_TEXT:
        shaped = face.shape(character)
        if not shaped:
            raise face.id.make_error(f"it cannot draw {character}")
        rasterise_outline(Outline(face, shaped.glyphs), 20)
