"""The `[report]` table of a recipe."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...engine.enums import Ruling, Strictness
from ..sampling import Probability, check_ranges

Opening = Literal["notice", "handout", "paper"]
Points = Annotated[float, Meta(ge=7, le=16)]
LineHeight = Annotated[float, Meta(ge=1.65, le=2.5)]
Margin = Annotated[float, Meta(ge=18, le=40)]
Columns = Annotated[int, Meta(ge=1, le=4)]
Characters = Annotated[int, Meta(ge=50, le=100_000)]

_RULINGS: tuple[Ruling, ...] = ("grid", "grid", "grid", "open", "rows", "header", "none")
_OPENINGS: tuple[Opening, ...] = ("notice", "handout", "paper")


class ReportOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Office documents. The probabilities from `subheading_odds` to `footnote_odds` apply to each section."""

    vertical_odds: Annotated[Probability, Meta(description="The report is vertical")] = 0.12
    two_column_odds: Annotated[Probability, Meta(description="Two columns, if horizontal and not a notice")] = 0.4
    tiers: Annotated[tuple[Columns, Columns], Meta(description="Tier count of a vertical report")] = (3, 4)
    points: Annotated[tuple[Points, Points], Meta(description="Body size with one column")] = (10, 11.5)
    column_points: Annotated[tuple[Points, Points], Meta(description="Body size with several columns")] = (8.5, 9.5)
    line_height: Annotated[tuple[LineHeight, LineHeight], Meta(description="In em")] = (1.65, 1.85)
    margin: Annotated[tuple[Margin, Margin], Meta(description="Side margins, in mm")] = (20, 27)
    openings: Annotated[tuple[Opening, ...], Meta(min_length=1, description="Title blocks to sample")] = _OPENINGS
    title_odds: Annotated[Probability, Meta(description="The first page has a title block")] = 0.6
    running_head_odds: Annotated[Probability, Meta(description="Pages have a running head")] = 0.5
    colour_odds: Annotated[Probability, Meta(description="A horizontal report uses colour")] = 0.45
    section_characters: Annotated[
        tuple[Characters, Characters], Meta(description="A section ends with the paragraph that exceeds this")
    ] = (150, 400)
    subheading_odds: Annotated[Probability, Meta(description="Each paragraph has a heading")] = 0.2
    chart_odds: Annotated[Probability, Meta(description="It has a chart, even with `--figures none`")] = 0.25
    diagram_odds: Annotated[Probability, Meta(description="It has a diagram, even with `--figures none`")] = 0.07
    table_odds: Annotated[Probability, Meta(description="It has a table")] = 0.22
    picture_odds: Annotated[Probability, Meta(description="It has a picture")] = 0.04
    list_odds: Annotated[Probability, Meta(description="It has a list")] = 0.12
    footnote_odds: Annotated[Probability, Meta(description="It has a footnote")] = 0.15
    rulings: Annotated[tuple[Ruling, ...], Meta(min_length=1, description="Table rulings")] = _RULINGS
    strictness: Annotated[tuple[Strictness, ...], Meta(min_length=1, description="Kinsoku levels")] = ("very-strict",)
    hanging_odds: Annotated[Probability, Meta(description="Commas and full stops may hang")] = 0.4

    def __post_init__(self) -> None:
        check_ranges(self)
