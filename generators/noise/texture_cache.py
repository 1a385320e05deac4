"""Cache of Augraphy textures. Each is a pure function of its kind and index, so caching does not affect output."""

import functools
import hashlib
import importlib.metadata
import io
import zlib
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from ...cache import get_cache_directory
from ...file_io import write_atomically
from .augraphy_loader import use_augraphy
from .stage import Pixels, Rng
from .textures import TEXTURE_KINDS


def sample_texture_index(kind: str, rng: Rng) -> int:
    return int(rng.integers(TEXTURE_KINDS[kind].variant_count))


@functools.cache
def get_texture(kind: str, index: int) -> Pixels:
    """Return a read-only texture from the memory cache or the disk cache, generating it on a miss."""
    path = get_cache_directory() / "noise" / _compute_cache_version() / f"{kind}-{index}.z"
    try:
        pixels = np.load(io.BytesIO(zlib.decompress(path.read_bytes())))
    except OSError, ValueError, zlib.error:
        seed = zlib.crc32(f"{kind}-{index}".encode())
        with use_augraphy(seed) as augraphy:
            pixels = TEXTURE_KINDS[kind].generate(augraphy, np.random.default_rng(seed))
        np.save(buffer := io.BytesIO(), pixels)
        with suppress(OSError):  # an unwritable cache only makes the next run start more slowly
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                file.write(zlib.compress(buffer.getvalue(), 0))  # level 0 adds only a checksum, to detect corruption
    pixels.flags.writeable = False
    return pixels


@functools.cache
def _compute_cache_version() -> str:
    """Hash the source files and library versions that affect the textures."""
    versions = [np.__version__, cv2.__version__, importlib.metadata.version("augraphy")]
    digest = hashlib.sha256(" ".join(versions).encode())
    for name in ("augraphy_loader.py", "augraphy_patches.py", "texture_cache.py", "compositing.py", "textures.py"):
        digest.update(Path(__file__).with_name(name).read_bytes())
    return digest.hexdigest()[:12]
