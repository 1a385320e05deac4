"""The `[magazine]` table of a recipe."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from ..sampling import Probability, check_ranges

Paper = Literal["A4", "B5"]
Design = Literal["banner", "tab", "card", "rule"]
Scheme = Literal["leaf", "sea", "navy", "cherry", "persimmon", "wisteria", "teal", "earth", "grey"]

Points = Annotated[float, Meta(ge=7, le=14)]
LineHeight = Annotated[float, Meta(ge=1.65, le=2.2)]
Margin = Annotated[float, Meta(ge=12, le=25)]
LineLength = Annotated[int, Meta(ge=10, le=40)]
Fraction = Annotated[float, Meta(ge=0, le=2)]


class MagazineOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Municipal bulletins."""

    papers: Annotated[tuple[Paper, ...], Meta(min_length=1, description="Papers to sample")] = ("A4", "A4", "A4", "B5")
    designs: Annotated[tuple[Design, ...], Meta(min_length=1, description="Frames of the section name")] = get_args(
        Design
    )
    schemes: Annotated[tuple[Scheme, ...], Meta(min_length=1, description="Ink pairs to sample")] = get_args(Scheme)
    font_size: Annotated[tuple[Points, Points], Meta(description="Body size, in points")] = (8.5, 9.5)
    line_height: Annotated[tuple[LineHeight, LineHeight], Meta(description="In em")] = (1.65, 1.75)
    margin: Annotated[tuple[Margin, Margin], Meta(description="Side margins, in mm")] = (13, 17)
    tier_measure: Annotated[tuple[LineLength, LineLength], Meta(description="Target vertical line, in em")] = (13, 20)
    column_measure: Annotated[tuple[LineLength, LineLength], Meta(description="The same, horizontal")] = (16, 26)
    picture_share: Annotated[tuple[Fraction, Fraction], Meta(description="Target picture-to-text area")] = (0.15, 0.6)
    vertical_odds: Annotated[Probability, Meta(description="A unit's first article is vertical")] = 0.6
    crosswise_odds: Annotated[Probability, Meta(description="A later article has the other direction")] = 0.5
    sidebar_odds: Annotated[Probability, Meta(description="A later article is boxed")] = 0.45
    questions_odds: Annotated[Probability, Meta(description="An article is set as questions and answers")] = 0.15
    beside_odds: Annotated[Probability, Meta(description="A page's last two articles are side by side")] = 0.5
    lead_odds: Annotated[Probability, Meta(description="A page's first article has a lead")] = 0.7
    subheading_odds: Annotated[Probability, Meta(description="An article has subheadings")] = 0.65
    highlight_odds: Annotated[Probability, Meta(description="A paragraph has a bold or coloured phrase")] = 0.25
    wrap_odds: Annotated[Probability, Meta(description="Pictures may cut into a column; always with one column")] = 0.5

    def __post_init__(self) -> None:
        check_ranges(self)
