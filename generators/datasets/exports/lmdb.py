"""Line crops in LMDB, as deep-text-recognition-benchmark, PARSeq and PaddleOCR read them."""

from collections.abc import Iterator
from itertools import batched, chain
from typing import Any

import lmdb

from ....errors import KumihanError
from .exporter import Crop, ExportPage, Target

_CROPS_PER_TRANSACTION = 2000
_INITIAL_MAP_SIZE = 1 << 20


def convert_page(page: ExportPage, target: Target) -> list[Crop]:
    return page.crop_lines()


def write_database(pages: Iterator[list[Crop]], target: Target) -> None:
    target.directory.mkdir(parents=True, exist_ok=True)
    crops, count = enumerate(chain.from_iterable(pages), 1), 0
    try:
        with lmdb.open(str(target.directory), map_size=_INITIAL_MAP_SIZE, lock=False, sync=False) as database:
            for batch in batched(crops, _CROPS_PER_TRANSACTION, strict=False):
                images = [(b"image-%09d" % index, crop.image) for index, crop in batch]
                _put_items(database, images + [(b"label-%09d" % index, crop.text.encode()) for index, crop in batch])
                count += len(batch)
            _put_items(database, [(b"num-samples", b"%d" % count)])
    except lmdb.Error as error:
        raise KumihanError(f"cannot write the LMDB: {error}") from error


def _put_items(database: Any, items: list[tuple[bytes, bytes]]) -> None:
    """Store `items`, doubling the map when it is full: some file systems allocate a large map in full."""
    while True:
        try:
            with database.begin(write=True) as transaction:
                transaction.cursor().putmulti(items)
            return
        except lmdb.MapFullError:
            database.set_mapsize(2 * database.info()["map_size"])
