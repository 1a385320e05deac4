"""The `[newspaper]` table of a recipe."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..sampling import Probability, check_ranges

Paper = Literal["tabloid", "blanket", "A3", "B4", "A4"]
Points = Annotated[float, Meta(ge=6, le=16)]
Characters = Annotated[int, Meta(ge=8, le=30)]
LineHeight = Annotated[float, Meta(ge=1.25, le=2.2)]
Millimetres = Annotated[float, Meta(ge=5, le=30)]
Name = Annotated[str, Meta(min_length=1, max_length=12, pattern=r"\S")]

NAMES = (
    "汐見野新聞", "風待日報", "星見台新報", "朝凪新聞", "みなも新報", "青葉野日報", "水鏡タイムス", "灯台守新聞",
    "千草野新報", "月見坂新聞", "七瀬川日報", "あかね野新聞",
)  # fmt: skip

_PAPERS: tuple[Paper, ...] = ("tabloid", "tabloid", "blanket")


class NewspaperOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Newspaper pages. The planner treats the probabilities as preferences, so actual rates differ."""

    papers: Annotated[tuple[Paper, ...], Meta(min_length=1, description="Papers to sample")] = _PAPERS
    vertical_odds: Annotated[Probability, Meta(description="The page is vertical")] = 0.9
    font_size: Annotated[tuple[Points, Points], Meta(description="Body size, in points")] = (8.5, 9.5)
    squash: Annotated[float, Meta(ge=0.7, le=1, description="Height over width of vertical body type")] = 0.85
    characters: Annotated[
        tuple[Characters, Characters], Meta(description="Per vertical line; `columns` overrides it")
    ] = (11, 13)
    horizontal_characters: Annotated[tuple[Characters, Characters], Meta(description="Per horizontal line")] = (14, 18)
    line_height: Annotated[
        tuple[LineHeight, LineHeight],
        Meta(description="In em; at least 1.65 if a unit's first 3 articles have ruby or marks"),
    ] = (1.36, 1.52)
    margin: Annotated[tuple[Millimetres, Millimetres], Meta(description="In mm")] = (10, 14)
    front_page_odds: Annotated[Probability, Meta(description="A unit starts at page 1, with the masthead")] = 0.6
    colour_odds: Annotated[Probability, Meta(description="Bands, boxes and masthead have a spot colour")] = 0.5
    photo_odds: Annotated[Probability, Meta(description="An article has a photo; doubled for the lead story")] = 0.55
    lead_odds: Annotated[Probability, Meta(description="The lead story has a lead; halved for the second")] = 0.8
    banner_odds: Annotated[Probability, Meta(description="A vertical page has a horizontal banner headline")] = 0.5
    crosswise_odds: Annotated[
        Probability, Meta(description="Another headline is orthogonal; halved on horizontal pages")
    ] = 0.25
    band_odds: Annotated[Probability, Meta(description="A headline is reversed; doubled for a page's first")] = 0.25
    box_odds: Annotated[Probability, Meta(description="An article after the second is boxed")] = 0.25
    names: Annotated[tuple[Name, ...], Meta(min_length=1, description="Names of the newspaper")] = NAMES

    def __post_init__(self) -> None:
        check_ranges(self)
