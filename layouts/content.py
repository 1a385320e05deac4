"""The unstyled text and pictures that a layout receives."""

from typing import Any, NamedTuple

from ..engine.document import Picture
from .passages import Passage


class Illustration(NamedTuple):
    picture: Picture
    caption: str  # without a prefix such as 図1; empty for none
    after_paragraph: int  # an index of the content's passages; -1 is before the first
    metadata: dict[str, Any]  # its source, for the label's `meta`


class Content(NamedTuple):
    """A record, or a part of a long one."""

    passages: tuple[Passage, ...]
    source: str | None = None  # the record's id
    title: str | None = None  # from the record
    author: str | None = None
    illustrations: tuple[Illustration, ...] | None = None  # from the record; None lets the layout decide
    is_start: bool = True  # the first part of its record
    title_source: str = "input"  # of `title`: "input", "text" or a model's name
    text_source: str | None = None  # the model that wrote the text, if one did

    @property
    def length(self) -> int:
        return sum(len(passage.text) for passage in self.passages)
