"""Groups of near-duplicate texts, by MinHash with locality-sensitive hashing."""

from collections.abc import Iterator

import numpy as np
from rensa import RMinHash  # pyright: ignore[reportAttributeAccessIssue] (it ships no type information)

from ..spool import Spool

SHINGLE_LENGTH = 5  # characters; Japanese has no spaces to split words at
MIN_SIMILARITY = 0.6  # the Jaccard index of two texts' shingles

# A signature keeps 16 bits of each hash, so that a band of four is one 64-bit key. Two texts at MIN_SIMILARITY share
# one of the 32 bands with a probability of 0.99.
_HASH_COUNT, _BAND_COUNT = 128, 32
_BATCH_CHARACTERS = 1 << 16
_BATCH_PAIRS = 1 << 15
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class NearDuplicateIndex:
    """Spools a 256-byte signature per text. Grouping sorts each band, so there is no pairwise comparison loop."""

    def __init__(self) -> None:
        self._signatures = Spool()
        self._batch: list[str] = []
        self._batch_characters = 0

    def add_document(self, text: str) -> None:
        text = "".join(text.split()).ljust(SHINGLE_LENGTH)
        self._batch.append(text)
        self._batch_characters += len(text)
        if self._batch_characters >= _BATCH_CHARACTERS:
            self._flush_batch()

    def find_groups(self) -> np.ndarray:
        """Return a group number for each text. Grouping is transitive and independent of the order of the texts."""
        from scipy.sparse import coo_array, csgraph  # slow to import

        self._flush_batch()
        self._signatures.finish()
        signatures = self._signatures.view_array(np.uint16).reshape(-1, _HASH_COUNT)
        count = len(signatures)
        groups = np.arange(count)
        for first, second in _find_similar_pairs(signatures):
            graph = coo_array((np.ones(len(first), bool), (groups[first], groups[second])), shape=(count, count))
            groups = csgraph.connected_components(graph, directed=False)[1][groups]
        return groups

    def _flush_batch(self) -> None:
        if self._batch:
            self._signatures.append(_compute_signatures(self._batch).tobytes())
        self._batch, self._batch_characters = [], 0


def _compute_signatures(texts: list[str]) -> np.ndarray:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    # Full-width ASCII is folded, which is most of NFKC's effect on Japanese at a fraction of its cost.
    is_full_width = (codes >= ord("！")) & (codes <= ord("～"))
    codes = np.where(is_full_width, codes - (ord("！") - ord("!")), codes).astype(np.uint64)
    hashes = np.zeros(len(codes) - SHINGLE_LENGTH + 1, np.uint64)
    for shift in range(SHINGLE_LENGTH):
        hashes += codes[shift : shift + len(hashes)]
        hashes *= _MULTIPLIER
    ends = np.cumsum([len(text) for text in texts])
    hashes = np.delete(hashes, (ends[:-1, None] - np.arange(1, SHINGLE_LENGTH)).ravel())  # those that span two texts
    offsets = np.append(0, ends - (SHINGLE_LENGTH - 1) * np.arange(1, len(texts) + 1)).astype(np.uint64)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(hashes, offsets, _HASH_COUNT, 0)
    return np.array(matrix.to_rows(), np.uint32).astype(np.uint16)


def _find_similar_pairs(signatures: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each band, the pairs that are adjacent in a bucket and whose signatures reach `MIN_SIMILARITY`."""
    keys = signatures.view(np.uint64)
    tie_breakers = keys.sum(axis=1)  # orders a bucket by content, and keeps exact copies adjacent
    for band in range(_BAND_COUNT):
        band_keys = np.array(keys[:, band])
        order = np.lexsort((tie_breakers, band_keys))
        positions = np.flatnonzero(np.diff(band_keys[order]) == 0)
        first, second = order[positions], order[positions + 1]
        is_similar = np.zeros(len(first), bool)
        for start in range(0, len(first), _BATCH_PAIRS):
            batch = slice(start, start + _BATCH_PAIRS)
            is_similar[batch] = (signatures[first[batch]] == signatures[second[batch]]).mean(axis=1) >= MIN_SIMILARITY
        if is_similar.any():
            yield first[is_similar], second[is_similar]
