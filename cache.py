"""The cache directory, and the eviction of entries that a run can rebuild."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

_MAX_AGE_DAYS = 30


def get_cache_directory() -> Path:
    """Return `$KUMIHAN_CACHE`, or else the platform's user cache directory. It may not exist yet."""
    return Path(os.environ.get("KUMIHAN_CACHE") or platformdirs.user_cache_dir("kumihan"))


def evict_stale_entries(directory: Path) -> None:
    """Remove the subdirectories of `directory` that are unmodified for 30 days. A run touches those that it uses."""
    cutoff = time.time() - _MAX_AGE_DAYS * 86_400
    for entry in directory.glob("*"):
        with suppress(OSError):  # another run may be removing it too
            if entry.is_dir() and entry.stat().st_mtime < cutoff:
                shutil.rmtree(entry)
