"""Lengths, paints, text styles and the theme that names them."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...errors import KumihanError
from ...fonts.font import Font
from ..colour import Colour
from ..document import Alignment, HouseRules, ParagraphStyle
from ..labels import Direction

Length = int | float | str  # pixels, or a string such as "12mm", "9pt", "3em", "50%", "1fr" or "auto"
Edges = Length | tuple[Length, Length] | tuple[Length, Length, Length, Length]  # in the order of CSS
Paint = Colour | float | str  # RGB, an opacity of the page's ink, "#rrggbb", or a name in the theme's palette

_LENGTH = re.compile(r"(-?[0-9]+(?:\.[0-9]+)?)(px|mm|pt|em|%|fr)")


class Style(Struct, frozen=True, cache_hash=True, forbid_unknown_fields=True):
    """Changes to the inherited text style. A field that is None is inherited."""

    font: Font | str | None = None  # a font, or a name in the theme's `fonts`
    size: Length | None = None
    bold: bool | None = None
    colour: Colour | str | None = None
    inline_scale: float | None = None
    line_height: float | None = None  # em, as are `indent` and `tracking`
    align: Alignment | None = None
    indent: float | None = None
    tracking: float | None = None

    def __post_init__(self) -> None:
        check_choice("align", self.align, (None, "justify", "start", "centre", "end"))
        for name in ("inline_scale", "line_height", "indent", "tracking"):
            if isinstance(value := getattr(self, name), str):
                raise KumihanError(f"a Style's `{name}` is a number without a unit, not {value!r}")


class Theme(Struct, frozen=True):
    """What a tree inherits. A style that is named after a role applies to every node with that role."""

    body: ParagraphStyle
    direction: Direction = "horizontal"
    dpi: int = 150
    house_rules: HouseRules = HouseRules()
    paper: Colour = (255, 255, 255)
    ink: Colour = (0, 0, 0)
    rule_width: int = 1  # px
    styles: Mapping[str, Style] = {}
    fonts: Mapping[str, Font] = {}
    palette: Mapping[str, Colour] = {}


@lru_cache(maxsize=1024)
def parse_length(length: str) -> tuple[float, str]:
    """Return the number and the unit of `length`."""
    if not (match := _LENGTH.fullmatch(length)):
        raise KumihanError(f"{length!r} is not a length; give a number with a unit: px, mm, pt, em, % or fr")
    return float(match[1]), match[2]


def get_flex(length: Length | None) -> float:
    """Return the weight of a length in `fr`, and 0 for any other."""
    return parse_length(length)[0] if isinstance(length, str) and length.endswith("fr") else 0


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise KumihanError(f"`{name}` is one of {', '.join(filter(None, choices))}, not {value!r}")


def look_up[T](table: Mapping[str, T], name: str, noun: str) -> T:
    if name not in table:
        raise KumihanError(f"unknown {noun} {name!r}; choose from: {', '.join(table)}")
    return table[name]


def override_fields[T: Struct](struct: T, **changes: Any) -> T:
    """Return `struct` with those of `changes` that are not None."""
    return replace(struct, **{name: value for name, value in changes.items() if value is not None})
