"""Pictures from image files. Opening one reads only its header, and decoded pixels are cached."""

import io
import os
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ...errors import KumihanError

MAX_PIXELS = 150_000_000
CACHE_BYTES = 128 << 20
MIN_THUMBNAIL_SIZE = 1000  # px; large enough that one thumbnail serves figures of most sizes
SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# For each EXIF orientation, the transposition that makes the stored pixels upright.
_EXIF_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
_LOSSLESS: dict[str, Any] = {"format": "PPM"}
_NEAR_LOSSLESS: dict[str, Any] = {"format": "JPEG", "quality": 92, "subsampling": "4:4:4"}


@dataclass(frozen=True, slots=True)
class FilePicture:
    path: Path
    source: str
    aspect: float
    size: tuple[int, int]  # when upright
    orientation: int
    version: tuple[int, int]  # mtime and file size, so that a replaced file is not served from the cache

    def draw(self, width: int, height: int) -> np.ndarray:
        """Return the picture centre-cropped and scaled, as height × width × 3 bytes."""
        # The reduction depends only on the requested size, so the pixels never depend on the state of the cache.
        reduction = min(self.size[0] // width, self.size[1] // height)
        reduction = min(reduction, max(self.size) // MIN_THUMBNAIL_SIZE)
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(_thumbnails.get_thumbnail(self, _floor_power_of_two(reduction))))
        image.draft(None, (width, height))
        scale = min(image.width / width, image.height / height)
        left, top = max(image.width - width * scale, 0) / 2, max(image.height - height * scale, 0) / 2
        box = (left, top, image.width - left, image.height - top)
        return np.array(image.resize((width, height), Image.Resampling.BICUBIC, box))


def open_picture(path: str | os.PathLike[str]) -> FilePicture:
    """Open the picture at `path`, reading only its header."""
    path = Path(path)
    with _open_image(path) as image:
        # The PNG override of `getexif` decodes every pixel, and the TIFF reader applies the orientation itself.
        orientation = 1 if image.format == "TIFF" else Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        width, height = (image.height, image.width) if orientation in _TRANSPOSED_ORIENTATIONS else image.size
        stat = path.stat()
    return FilePicture(path, path.name, width / height, (width, height), orientation, (stat.st_mtime_ns, stat.st_size))


def load_upright_image(picture: FilePicture, max_side: int) -> Image.Image:
    """Return the uncropped picture in RGB, with no side longer than `max_side`."""
    image = _decode_picture(picture, max(max(picture.size) // max_side, 1))
    image.thumbnail((max_side, max_side))
    return image


class DamagedPictureError(KumihanError):
    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.cause = cause

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)


@lru_cache(maxsize=1 << 16)
def _find_pixel_damage(picture: FilePicture) -> str | None:
    try:  # the thumbnail that most figures use, so that a valid picture is decoded only once
        _thumbnails.get_thumbnail(picture, _floor_power_of_two(max(picture.size) // MIN_THUMBNAIL_SIZE))
    except DamagedPictureError as error:
        return error.cause
    return None


def find_damage(path: str | os.PathLike[str], *, decode: bool = True) -> str | None:
    """Return the reason that a picture cannot be drawn, or None. If `decode` is false, read only the header."""
    try:
        picture = open_picture(path)
    except DamagedPictureError as error:
        return error.cause
    return _find_pixel_damage(picture) if decode else None


def _floor_power_of_two(value: int) -> int:
    return 1 << max(value.bit_length() - 1, 0)


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    """Open `path`, and convert any error raised while it is open into a `DamagedPictureError`."""
    try:
        # Pillow warns about sizes below `MAX_PIXELS`, and about errors in metadata that is not needed.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise DamagedPictureError(path, f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        cause = f"corrupt, or not a picture in a known format ({', '.join(_FORMATS)})"
        raise DamagedPictureError(path, cause) from None
    except Exception as error:  # Pillow's decoders raise many exception types
        cause = getattr(error, "strerror", None) or f"corrupt or truncated ({error})"
        raise DamagedPictureError(path, f"cannot read the picture: {cause}") from error


def _decode_picture(picture: FilePicture, reduction: int) -> Image.Image:
    """Return the upright RGB picture, with its size divided by `reduction`."""
    with _open_image(picture.path) as image:
        full_width = image.width
        image.draft("RGB", (max(image.width // reduction, 1), max(image.height // reduction, 1)))
        remaining = max(reduction // round(full_width / image.width), 1)
        image = flatten_image(image).reduce(remaining).convert("RGB")
    return image.transpose(_EXIF_TRANSPOSES[picture.orientation]) if picture.orientation in _EXIF_TRANSPOSES else image


def flatten_image(image: Image.Image) -> Image.Image:
    """Return `image` as 8-bit grey or RGB, composited on white."""
    if image.mode.startswith("I"):  # `convert` would clip 16-bit and float greys
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    elif image.mode == "F":
        image = Image.fromarray((np.nan_to_num(np.asarray(image)).clip(0, 1) * 255).astype(np.uint8))
    if not image.has_transparency_data:
        return image if image.mode in ("RGB", "L") else image.convert("RGB")
    background, image = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    background.paste(image, mask=image)
    return background


class _ThumbnailCache:
    """An LRU cache of encoded thumbnails, limited to `CACHE_BYTES`.

    A photograph is slow to decode at any size. Reduced thumbnails are stored as JPEG, so that hundreds fit.
    """

    def __init__(self) -> None:
        self.files: OrderedDict[tuple[Path, tuple[int, int], int], bytes] = OrderedDict()
        self.bytes = 0
        self.lock = Lock()

    def get_thumbnail(self, picture: FilePicture, reduction: int) -> bytes:
        key = (picture.path, picture.version, reduction)
        with self.lock:
            if key in self.files:
                self.files.move_to_end(key)
                return self.files[key]
            file = io.BytesIO()
            _decode_picture(picture, reduction).save(file, **(_NEAR_LOSSLESS if reduction > 1 else _LOSSLESS))
            thumbnail = self.files[key] = file.getvalue()
            self.bytes += len(thumbnail)
            while self.bytes > CACHE_BYTES:
                self.bytes -= len(self.files.popitem(last=False)[1])
            return thumbnail


_thumbnails = _ThumbnailCache()
