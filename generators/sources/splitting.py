"""Selects the documents of one split, keeping near-duplicates in the same split."""

from collections.abc import Callable

import numpy as np

from ..spool import Spool
from .near_duplicates import NearDuplicateIndex
from .rows import Row, hash_text

_KEY_SIZE = 16  # bytes of a text's SHA-256: the first half picks its split, and the second ranks it in its group


class SplitSelector:
    """A group of near-duplicates takes the split of one member, chosen by hash, so input order has no effect."""

    def __init__(self, in_split: Callable[[bytes], bool]) -> None:
        self._in_split = in_split
        self._index = NearDuplicateIndex()
        self._hashes = Spool()

    def add_document(self, row: Row) -> None:
        text = row.text or "".join(passage.text for passage in row.passages)
        self._index.add_document(text)
        self._hashes.append(hash_text([text])[:_KEY_SIZE])

    def select_rows(self) -> np.ndarray:
        """Return a mask of the added rows that are in the split."""
        self._hashes.finish()
        hashes, groups = self._hashes.view_array(np.uint64).reshape(-1, 2), self._index.find_groups()
        by_rank = np.argsort(hashes[:, 1])
        _, first_positions, group_indices = np.unique(groups[by_rank], return_index=True, return_inverse=True)
        representatives = np.array(hashes[by_rank[first_positions], 0])
        is_selected = np.zeros(len(groups), bool)
        is_group_selected = np.fromiter((self._in_split(key.tobytes()) for key in representatives), bool)
        is_selected[by_rank] = is_group_selected[group_indices]
        return is_selected
