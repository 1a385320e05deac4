"""Inline annotations of a paragraph. `start` and `stop` count code points of the paragraph's text."""

from typing import Literal

from msgspec import Struct

from .colour import Colour

EmphasisKind = Literal["bold", "dots", "side-line", "warichu", "tate-chu-yoko"]


class Ruby(Struct, frozen=True, tag=True):
    """A single reading is mono or group ruby; one reading per base character is jukugo ruby."""

    start: int
    stop: int
    readings: tuple[str, ...]


class Emphasis(Struct, frozen=True, tag=True):
    start: int
    stop: int
    kind: EmphasisKind


class Coloured(Struct, frozen=True, tag=True):
    start: int
    stop: int
    colour: Colour


# Marks may overlap, except that two rubies may not.
Mark = Ruby | Emphasis | Coloured
