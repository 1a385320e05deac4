"""The interface to a language model or any other provider of replacement values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import regex

from ...layouts.invoice.fields import FieldName

# Codes, dates and amounts are always generated locally, so that sums and check digits hold.
WRITTEN_FIELDS = ("issuer", "recipient", "organisation", "person", "address", "bank", "item_description", "text")

_CLASSES = {
    r"\d": "9",
    r"\p{Han}": "漢",
    r"\p{Hiragana}": "あ",
    r"[\p{Katakana}ー]": "ア",
    r"[\p{Lu}]": "A",
    r"[\p{L}--[漢あアA]]": "a",
}


class Wanted(NamedTuple):
    """A request for one value. A value that recurs in the source is requested once."""

    id: str
    field: FieldName
    pattern: str  # the original with each letter and digit replaced by its class: Aaaaa 99, 漢漢アアア
    most_characters: int
    original: str | None  # None unless the writer's `reads_originals` is true


class ValueWriter(Protocol):
    @property
    def name(self) -> str:
        """The name stored in labels and the manifest. It must contain no path or key."""
        ...

    @property
    def reads_originals(self) -> bool:
        """True only if the model runs locally, or the user has allowed the originals to be sent."""
        ...

    @property
    def threads(self) -> int:
        """The maximum number of concurrent `write` calls."""
        ...

    def finish(self) -> list[str]:
        """Return lines for the summary. Called after the last `write`."""
        ...

    def write(self, requests: Sequence[Wanted], language: str, seed: int) -> Mapping[str, str]:
        """Return one variant's values by id. A missing, overlong or leaking value is generated locally instead."""
        ...


def to_pattern(text: str) -> str:
    for chars, symbol in _CLASSES.items():
        text = regex.sub(chars, symbol, text, flags=regex.V1)
    return text
