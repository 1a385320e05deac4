"""Storage paths: a local directory, or any URL that fsspec supports."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from traceback import walk_tb
from typing import TYPE_CHECKING, BinaryIO, cast

from ...errors import KumihanError
from ...file_io import StrPath, is_url

if TYPE_CHECKING:
    from upath import UPath

type StoragePath = Path | UPath

# Readers fetch a few pages at a time, and s3fs would read 50 MB ahead of each.
_READ_BLOCK_SIZE = 2 << 20


def resolve_storage_path(name: StrPath) -> StoragePath:
    """For a URL this contacts the store, so that a wrong bucket, endpoint or credential fails before any work."""
    name = os.fspath(name)
    if not is_url(name):
        return Path(name)
    from upath import UPath

    protocol = f"{name.partition('://')[0]}://"  # the rest may hold a password
    with translate_storage_errors(protocol):
        try:
            path = UPath(name)
            if getattr(path.fs, "local_file", False):
                return Path(path.path)
        except (ImportError, ValueError) as error:  # fsspec names the package that the protocol needs
            raise KumihanError(f"{protocol}: {error}") from error
    with translate_storage_errors(path):
        path.fs.invalidate_cache()  # fsspec keeps listings for the life of the process
        if is_object_store(path):
            _require_bucket(path)
    return path


def _require_bucket(path: UPath) -> None:
    if not (bucket := path.drive):
        raise KumihanError(f"{path.protocol}://: the URL names no bucket")
    if path.is_dir():
        return
    try:
        with suppress(PermissionError):  # credentials that are limited to a prefix cannot query the bucket
            path.fs.info(bucket)
    except FileNotFoundError as error:
        raise KumihanError(f"{path}: the bucket {bucket!r} does not exist; check its name, or create it") from error


@contextmanager
def translate_storage_errors(path: object) -> Iterator[None]:
    """Raise any exception from an fsspec call as an `OSError` that names `path`.

    Backends such as botocore have exception types of their own, so the traceback identifies them.
    """
    try:
        yield
    except Exception as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__))
        if not any(module.partition(".")[0] == "fsspec" for module in modules):
            raise
        message = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise OSError(errno.EIO, " ".join(message.split()), str(path)) from error


def is_object_store(path: StoragePath) -> bool:
    """Whether `path` is a key in a bucket, as on S3, GCS and Azure."""
    if isinstance(path, Path):
        return False
    from upath.implementations.cloud import AzurePath, GCSPath, S3Path

    return isinstance(path, S3Path | GCSPath | AzurePath)


def make_directory(path: StoragePath, *, exist_ok: bool = True) -> None:
    """`mkdir` with parents. An object store has no directories, and its `mkdir` would create a missing bucket."""
    if not is_object_store(path):
        path.mkdir(parents=True, exist_ok=exist_ok)


def write_file(path: StoragePath, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except FileNotFoundError:  # checking for the directory first would cost as much as writing a small file
        make_directory(path.parent)
        path.write_bytes(data)


def open_binary(path: StoragePath) -> BinaryIO:
    """Open `path` for reading at arbitrary offsets."""
    return cast(BinaryIO, path.open("rb", buffering=_READ_BLOCK_SIZE) if is_object_store(path) else path.open("rb"))


def move_file(source: StoragePath, destination: StoragePath) -> None:
    """Replace `destination`. Only a local `source` may be a directory."""
    if isinstance(source, Path):
        source.replace(str(destination))
    elif is_object_store(source):  # `mv` would expand `[`, `*` and `?` in a key as a glob
        source.fs.cp_file(source.path, cast("UPath", destination).path)
        source.fs.rm_file(source.path)
    else:
        source.fs.mv(source.path, cast("UPath", destination).path)


def remove_file(path: StoragePath) -> None:
    if isinstance(path, Path):
        path.unlink()
    else:
        path.fs.rm_file(path.path)  # `unlink` would expand a glob


@contextmanager
def open_atomically(path: StoragePath) -> Iterator[BinaryIO]:
    """Like `write_atomically`, for URLs too. The temporary name is fixed, so a resumed run overwrites a leftover."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with translate_storage_errors(path):
            with partial.open("wb") as file:
                yield cast(BinaryIO, file)
            move_file(partial, path)
    except BaseException:
        with suppress(OSError), translate_storage_errors(partial):
            remove_file(partial)
        raise
