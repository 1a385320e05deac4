"""Fuzzy matching of the names of settings, columns and fonts."""

import unicodedata
from collections.abc import Iterable


def normalise_name(name: str) -> str:
    """Return a key under which `Is Vertical`, ` isVertical` and `is_vertical` are equal."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())


def find_closest_name(name: str, known_names: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {normalise_name(known_name): known_name for known_name in known_names}
    return next((spellings[key] for key in get_close_matches(normalise_name(name), spellings, n=1, cutoff=0.65)), None)
