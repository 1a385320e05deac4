"""The `[article]` table of a recipe. Its defaults are the parameters of the Synth-JDoc paper."""

from typing import Annotated

from msgspec import Meta, Struct

from ...engine.enums import Strictness
from ..sampling import Probability, check_ranges

FontSize = Annotated[int, Meta(ge=6, le=1000)]
ColumnCount = Annotated[int, Meta(ge=1, le=12)]
LineHeight = Annotated[float, Meta(ge=1.2, le=10)]
Length = Annotated[int, Meta(ge=0, le=60_000)]
Extent = Annotated[int, Meta(ge=16, le=60_000)]
Level = Annotated[int, Meta(ge=0, le=255)]
Scale = Annotated[float, Meta(ge=0.5, le=5)]
Indent = Annotated[float, Meta(ge=0, le=8)]
DigitCount = Annotated[int, Meta(ge=0, le=4)]
Tint = Annotated[float, Meta(ge=0, le=0.3)]

CAPTION_PREFIXES = (
    "図{n} ", "図{n}　", "図{n}：", "図{n}: ", "図{n}. ", "図 {n}　", "【図{n}】", "〈図{n}〉", "図-{n}　",
    "図{w}　", "図{w}：", "図{w}．", "［図{w}］",
    "図{k}　", "図{k}：", "第{k}図　",
    "Figure {n}: ", "Fig. {n}: ", "{t}", "{t} ",
)  # fmt: skip


class ArticleOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """The Synth-JDoc paper's page. Lengths are in pixels, and scales are relative to the body size."""

    vertical_odds: Annotated[Probability, Meta(description="The page is vertical")] = 0.5
    columns: Annotated[tuple[ColumnCount, ColumnCount], Meta(description="Column count")] = (1, 4)
    length: Annotated[tuple[Extent, Extent], Meta(description="Inline size of a one-column page")] = (800, 800)
    length_per_column: Annotated[Length, Meta(description="Inline size added by each further column")] = 200
    font_size: Annotated[tuple[FontSize, FontSize], Meta(description="Body size")] = (16, 22)
    line_height: Annotated[tuple[LineHeight, LineHeight], Meta(description="In em")] = (1.6, 2.0)
    indent: Annotated[Indent, Meta(description="First-line indent, in em")] = 1
    margin: Annotated[tuple[Length, Length], Meta(description="Adjusted so a line is whole characters")] = (30, 60)
    column_gap: Annotated[tuple[Length, Length], Meta(description="Adjusted like `margin`")] = (30, 60)
    column_rule: Annotated[tuple[Probability, Probability], Meta(description="Fraction of the ink")] = (0.1, 0.25)
    paper: Annotated[tuple[Level, Level], Meta(description="Grey level of the paper")] = (245, 255)
    ink: Annotated[tuple[Level, Level], Meta(description="Grey level of the ink")] = (0, 35)
    colour_cast: Annotated[int, Meta(ge=0, le=40, description="Maximum deviation from grey")] = 5
    title_odds: Annotated[Probability, Meta(description="The page has a title")] = 0.25
    title_scale: Annotated[Scale, Meta(description="Title size")] = 1.6
    figure_depth: Annotated[
        tuple[Extent, Extent], Meta(description="Maximum block size of a picture; 1.5 times that if it spans")
    ] = (200, 360)
    span_odds: Annotated[Probability, Meta(description="A picture elongated along the lines spans all columns")] = 0.5
    caption_scale: Annotated[Scale, Meta(description="Caption size")] = 0.8
    caption_tint_odds: Annotated[Probability, Meta(description="Captions have a tinted background")] = 0.3
    caption_tint: Annotated[tuple[Tint, Tint], Meta(description="Strength of that tint")] = (0.05, 0.12)
    caption_prefixes: Annotated[
        tuple[str, ...],
        Meta(min_length=1, description="`{n}`: number; `{w}`: full-width; `{k}`: kanji; `{t}`: triangle"),
    ] = CAPTION_PREFIXES
    strictness: Annotated[tuple[Strictness, ...], Meta(min_length=1, description="Kinsoku levels")] = ("very-strict",)
    hanging_odds: Annotated[Probability, Meta(description="Commas and full stops may hang")] = 0.25
    combined_digits: Annotated[DigitCount, Meta(description="Longest isolated number set as tate-chu-yoko")] = 3
    upright_capitals_odds: Annotated[Probability, Meta(description="Acronyms of up to 4 letters are upright")] = 0.5

    def __post_init__(self) -> None:
        check_ranges(self)
