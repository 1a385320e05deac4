"""A disk cache with one file per model response, so that no request is sent twice."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from weakref import WeakValueDictionary

import msgspec
from filelock import FileLock

from ...cache import get_cache_directory
from ...file_io import write_atomically

_key_locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()
_key_locks_guard = Lock()


def compute_digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()


def derive_seed(*parts: object) -> int:
    """Return a 31-bit seed, which every server and runtime accepts."""
    return int(compute_digest(*parts)[:8], 16) >> 1


def get_cache_path(name: str) -> Path:
    return get_cache_directory().absolute() / "models" / name


def get_or_create_entry(key: str, suffix: str, create: Callable[[], bytes]) -> Path:
    """Return the path for `key`, calling `create` on a miss. If processes race, all use the first entry written."""
    path = get_cache_path("answers") / key[:2] / f"{key[2:40]}{suffix}"
    with _key_locks_guard:
        key_lock = _key_locks.setdefault(key, Lock())
    with key_lock:
        if not is_valid_entry(path):
            write_entry(path, create())
    return path


def write_entry(path: Path, data: bytes, *, replace: bool = False) -> None:
    """Write under a file lock, since other processes may be writing the same `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(".lock")):
        if replace or not is_valid_entry(path):
            with write_atomically(path) as file:
                file.write(data)


def is_valid_entry(path: Path) -> bool:
    """An empty file is invalid: a power failure can leave one."""
    return path.is_file() and path.stat().st_size > 0
