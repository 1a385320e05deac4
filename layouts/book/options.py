"""The `[book]` table of a recipe."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...engine.enums import Strictness
from ..sampling import Probability, check_ranges

Format = Literal["bunko", "shinsho", "shiroku", "two-tier"]
Points = Annotated[float, Meta(ge=6, le=24)]
LineHeight = Annotated[float, Meta(ge=1.65, le=3)]

_FORMATS: tuple[Format, ...] = ("bunko", "bunko", "shinsho", "shiroku", "two-tier")


class BookOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Book pages."""

    formats: Annotated[tuple[Format, ...], Meta(min_length=1, description="Formats to sample")] = _FORMATS
    vertical_odds: Annotated[Probability, Meta(description="The book is vertical")] = 0.9
    points: Annotated[
        tuple[Points, Points], Meta(description="Body size; 0.25 less in a bunko, 0.5 less in two tiers")
    ] = (8.25, 9.75)
    line_height: Annotated[tuple[LineHeight, LineHeight], Meta(description="In em")] = (1.65, 1.9)
    title_odds: Annotated[Probability, Meta(description="A record starts with a chapter opening")] = 0.6
    running_head_odds: Annotated[Probability, Meta(description="Pages have a running head")] = 0.85
    picture_odds: Annotated[Probability, Meta(description="A record without figures gets a picture")] = 0.1
    cream_odds: Annotated[Probability, Meta(description="The paper is cream")] = 0.7
    strictness: Annotated[tuple[Strictness, ...], Meta(min_length=1, description="Kinsoku levels")] = ("very-strict",)
    hanging_odds: Annotated[Probability, Meta(description="Commas and full stops may hang")] = 0.7

    def __post_init__(self) -> None:
        check_ranges(self)
