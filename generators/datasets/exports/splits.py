"""Splits a dataset by source document, so that no text is in two splits."""

import math
from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ....errors import KumihanError
from ...sources.near_duplicates import NearDuplicateIndex
from ..parallel_scan import hash_text
from ..reading import SPLITS
from ..sample import Row

_MIN_SHARED_LENGTH = 40  # characters: two documents do not share a paragraph this long by chance
_MIN_FILL = 0.25  # minimum fraction of a split's target page count
_LARGE_GROUP = 0.05  # fraction of the smallest split above which a group is assigned first


class SplitAssignment(NamedTuple):
    """Maps pages to splits. Pages with identical text share a split, so the text is the key."""

    names: list[str]
    texts: np.ndarray  # sorted hashes
    split_indices: np.ndarray  # index into `names` for each hash

    def get_split(self, row: Row) -> str:
        return self.names[self.split_indices[self.texts.searchsorted(_get_page_key(row))]]


def parse_fractions(split: str | Sequence[float]) -> dict[str, float]:
    try:
        weights = [float(weight) for weight in (split.split(",") if isinstance(split, str) else split)]
    except TypeError, ValueError:
        weights = []
    is_in_range = all(0 <= weight < math.inf for weight in weights)
    if len(weights) > len(SPLITS) or np.count_nonzero(weights) < 2 or not is_in_range:
        raise KumihanError(f"`split` must be weights for train, validation and test, such as 80,10,10; not {split!r}")
    return {name: weight / sum(weights) for name, weight in zip(SPLITS, weights, strict=False) if weight}


def assign_splits(rows: Iterable[Row], fractions: dict[str, float]) -> SplitAssignment:
    from scipy.sparse import coo_array, csgraph  # slow to import, and most exports are not split

    pages, starts, ends = array("q"), array("q"), array("q")
    similar_texts, similar_pages = NearDuplicateIndex(), array("q")
    for row in rows:
        pages.append(_get_page_key(row))
        if row.source_ids and len(row.text) >= _MIN_SHARED_LENGTH:
            similar_texts.add_document(row.text)
            similar_pages.append(pages[-1])
        for link in _list_links(row):
            starts.append(pages[-1])
            ends.append(link)
    # Link each page to the first in its group of near-duplicates.
    _, first_indices, similar_groups = np.unique(similar_texts.find_groups(), return_index=True, return_inverse=True)
    starts.extend(similar_pages)
    ends.extend(np.array(similar_pages, np.int64)[first_indices[similar_groups]].tolist())
    keys, nodes = np.unique(np.concatenate((pages, starts, ends)), return_inverse=True)
    page_nodes, *edges = np.split(nodes, [len(pages), len(pages) + len(starts)])
    graph = coo_array((np.ones(len(starts), bool), tuple(edges)), shape=(len(keys), len(keys)))
    # Groups are numbered in hash order, which is a shuffle that is identical on every machine.
    groups = csgraph.connected_components(graph, directed=False)[1]
    return SplitAssignment(list(fractions), keys, _allocate_groups(np.bincount(groups[page_nodes]), fractions)[groups])


def _get_page_key(row: Row) -> int:
    return hash_text(f"text {row.text}" if row.text else f"page {row.id}")


def _list_links(row: Row) -> list[int]:
    """Return hashes of the row's source ids and longest paragraph, which links a document that has two ids."""
    longest = max(row.text.split("\n"), key=len)
    copied = [f"paragraph {longest}"] if row.source_ids and len(longest) >= _MIN_SHARED_LENGTH else []
    return list(map(hash_text, [f"source {source}" for source in row.source_ids] + copied))


def _allocate_groups(sizes: np.ndarray, fractions: dict[str, float]) -> np.ndarray:
    """Assign each group to the split with the largest deficit. Large groups go first, while they still fit."""
    targets = np.array(list(fractions.values())) * sizes.sum()
    order = np.argsort(-np.where(sizes > _LARGE_GROUP * targets.min(), sizes, 0), kind="stable")
    split_indices, deficits, empty = np.zeros(len(sizes), np.int8), targets.tolist(), set(range(len(fractions)))
    for remaining, group in zip(range(len(sizes), 0, -1), order.tolist(), strict=True):
        index = max(sorted(empty) if remaining <= len(empty) else range(len(fractions)), key=deficits.__getitem__)
        split_indices[group] = index
        deficits[index] -= int(sizes[group])
        empty.discard(index)
    if (targets - deficits < _MIN_FILL * targets).any():
        raise KumihanError(
            f"no such split keeps each text on one side: shared documents join the {sizes.sum():,} pages into "
            f"{len(sizes):,} group{'s' * (len(sizes) != 1)}, the largest of {sizes.max():,}; "
            "make each split from its own documents, with `kumihan generate --split train` and so on"
        )
    return split_indices
