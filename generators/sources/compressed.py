"""Streaming decompression of input files."""

import io
import re
from collections.abc import Buffer
from importlib import import_module
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from ...errors import KumihanError

_BUFFER_SIZE = 1 << 18


class Codec(NamedTuple):
    name: str
    module: str  # with an `open` like gzip's
    suffixes: tuple[str, ...]
    magic: bytes  # a pattern for the first bytes of a file


CODECS = (
    Codec("gzip", "isal.igzip", (".gz", ".gzip"), rb"\x1f\x8b\x08"),
    Codec("Zstandard", "compression.zstd", (".zst", ".zstd"), rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    Codec("xz", "compression.lzma", (".xz",), rb"\xfd7zXZ\x00"),
    Codec("bzip2", "compression.bz2", (".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
)
COMPRESSED_SUFFIXES = tuple(suffix for codec in CODECS for suffix in codec.suffixes)


def get_format_suffix(name: str) -> str:
    """Return the format suffix of `name`: `.jsonl` for both `a.jsonl` and `a.JSONL.gz`."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix


def open_decompressed(file: IO[bytes], name: str) -> IO[bytes]:
    """Return a decompressed stream, or `file` if it is uncompressed. Uses magic bytes, as stdin has no suffix."""
    start = file.read(10)
    file.seek(0)
    codec = next((codec for codec in CODECS if re.match(codec.magic, start)), None)
    return io.BufferedReader(_Decompressor(file, codec, name), _BUFFER_SIZE) if codec else file


class _Decompressor(io.RawIOBase):
    """Unifies the codecs' errors. Seeking backward restarts the stream, so readers only seek back to 0."""

    def __init__(self, file: IO[bytes], codec: Codec, name: str) -> None:
        self._file, self._codec, self._name = file, codec, name
        self._stream, self._position = self._open_stream(), 0

    def _open_stream(self) -> Any:
        module = import_module(self._codec.module)
        self._file.seek(0)
        if hasattr(module, "DecompressionParameter"):  # large corpora use `zstd --long=31`, over the default limit
            return module.open(self._file, options={module.DecompressionParameter.window_log_max: 31})
        return module.open(self._file)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        try:
            size = self._stream.readinto(buffer)
        except Exception as error:  # each codec has its own exception type
            # Not a bad row: the number of lost rows is unknown, and a failed checksum invalidates those already read.
            cause = f"the {self._codec.name} data is truncated or damaged ({error}); download or pack the file again"
            raise KumihanError(f"{self._name}: {cause}") from error
        self._position += size
        return size

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            raise io.UnsupportedOperation("it must be decompressed first")
        target = offset + self._position * (whence == io.SEEK_CUR)
        if target < self._position:
            self._stream, self._position = self._open_stream(), 0
        while self._position < target and self.read(min(target - self._position, _BUFFER_SIZE)):
            pass
        return self._position
