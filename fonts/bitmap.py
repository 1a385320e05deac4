"""Glyph bitmaps, packed so that those of a page join into one buffer without per-glyph Python code."""

import struct
from operator import itemgetter

import numpy as np

_BOX = struct.Struct("4i")
HEADER_SIZE = _BOX.size


class Bitmap(bytes):
    """A packed box, followed by the coverage values inside it in row-major order."""

    __slots__ = ()

    @classmethod
    def from_coverage(cls, coverage: bytes, left: int, top: int, right: int, bottom: int) -> Bitmap:
        return cls(_BOX.pack(left, top, right, bottom) + coverage)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the ink, in pixels from the origin, with y pointing down."""
        return _BOX.unpack_from(self)

    @property
    def pixels(self) -> np.ndarray:
        left, top, right, bottom = _BOX.unpack_from(self)
        return np.ndarray((bottom - top, right - left), np.uint8, self, HEADER_SIZE)


BLANK = Bitmap.from_coverage(b"", 0, 0, 0, 0)


def read_boxes(bitmaps: list[Bitmap]) -> np.ndarray:
    """Return the boxes of `bitmaps` as four rows: left, top, right and bottom."""
    headers = b"".join(map(itemgetter(slice(HEADER_SIZE)), bitmaps))
    return np.frombuffer(headers, np.intc).reshape(-1, 4).T.astype(np.intp, order="C")


def view_byte_windows(buffer: bytes | np.ndarray, length: int) -> np.ndarray:
    """Return a view whose item `i` is the `length` bytes from byte `i`, to copy many short runs in one indexing."""
    return np.ndarray(len(buffer) - length + 1, f"V{length}", buffer, 0, (1,))
