"""Grapheme clusters (UAX #29), the units that are drawn and labelled."""

from collections.abc import Sequence
from itertools import accumulate

import regex

# Invisible characters cannot be transcribed. Joiners and variation selectors are kept after a base character.
_INVISIBLE = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\p{Cc}]--[\t\u200d\p{Variation_Selector}\U000e0020-\U000e007f]]+"
    r"|(?<!\S)\p{Default_Ignorable_Code_Point}+",
    regex.V1,
)
_CLUSTER = regex.compile(r"\X")
# Anything but printable ASCII, kana, kanji and common symbols, each of which is a visible cluster by itself.
_COMPLEX_CHARACTER = regex.compile(
    r"[^ -~\u2010-\u2027\u2030-\u205e\u2100-\u27bf\u3000-\u3029\u3030-\u3096\u309b-\u30ff\u3400-\u9fff\uff01-\uff9d]"
)


def split_graphemes(text: str) -> list[str]:
    return _CLUSTER.findall(text)


def split_visible_clusters(text: str) -> list[str]:
    """Return the clusters of `text`, without control and zero-width characters."""
    if not _COMPLEX_CHARACTER.search(text):
        return list(text)
    return split_graphemes(_INVISIBLE.sub("", text))


def find_cluster_starts(text: str, clusters: list[str]) -> Sequence[int]:
    """Return the offset in `text` of each of `clusters`, which come from `split_visible_clusters`."""
    if len(clusters) == len(text):
        return range(len(text))
    dropped = {index for match in _INVISIBLE.finditer(text) for index in range(*match.span())}
    kept = [index for index in range(len(text)) if index not in dropped]
    return [kept[start] for start in accumulate(map(len, clusters[:-1]), initial=0)] if clusters else []


def truncate_text(text: str, max_length: int) -> str:
    """Return at most `max_length` clusters of `text`, ending in an ellipsis if it was truncated."""
    clusters = split_graphemes(text)
    return text if len(clusters) <= max_length else "".join(clusters[: max_length - 1]) + "…"
