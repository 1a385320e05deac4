"""Image encoding to PNG, JPEG and WebP."""

import io
import struct

import numpy as np
from isal import isal_zlib

from ..errors import KumihanError
from .enums import ImageFormat
from .raster import Raster

SUFFIXES: dict[ImageFormat, str] = {"png": ".png", "jpeg": ".jpg", "webp": ".webp"}
_MAX_SIDE = {"jpeg": 65_500, "webp": 16_383}
_OPTIONS = {"jpeg": {"quality": 90}, "webp": {"quality": 90, "method": 0}}
_RGB, _PALETTE = 2, 3  # PNG colour types
_FIRST_BLOCK_SIZE = 16  # bytes


def encode_image(raster: Raster, image_format: ImageFormat) -> bytes:
    height, width = raster.pixels.shape[:2]
    if image_format == "png":
        return _encode_png(raster, width, height)
    if max(width, height) > _MAX_SIDE[image_format]:
        raise KumihanError(
            f"a page of {width} x {height} px is too long for {image_format}, "
            f"whose limit is {_MAX_SIDE[image_format]} px; use png"
        )
    file, image = io.BytesIO(), raster.to_pil()
    (image.convert("RGB") if raster.palette else image).save(file, image_format, **_OPTIONS[image_format])
    return file.getvalue()


def _encode_png(raster: Raster, width: int, height: int) -> bytes:
    """Compress unfiltered rows with ISA-L: 20 times faster than Pillow, and filters gain little on text."""
    rows = np.empty((height, 1 + raster.pixels.size // height), np.uint8)
    rows[:, 0], rows[:, 1:] = 0, raster.pixels.reshape(height, -1)
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 8, _PALETTE if raster.palette else _RGB, 0, 0, 0)),
        *([(b"PLTE", raster.palette)] if raster.palette else []),
        (b"IDAT", _deflate_data(rows.reshape(-1).data)),
        (b"IEND", b""),
    ]
    parts = [b"\x89PNG\r\n\x1a\n"]
    for tag, data in chunks:
        parts += [len(data).to_bytes(4), tag, data, isal_zlib.crc32(data, isal_zlib.crc32(tag)).to_bytes(4)]
    return b"".join(parts)


def _deflate_data(data: memoryview) -> bytes:
    """Compress `data`. A short first block stops ISA-L's output from varying with the address of its state."""
    stream = isal_zlib.compressobj(1)
    first_block = stream.compress(data[:_FIRST_BLOCK_SIZE]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return b"".join((first_block, stream.compress(data[_FIRST_BLOCK_SIZE:]), stream.flush()))
