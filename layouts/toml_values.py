"""The values of a TOML layout: their types, their checks, and the forms that sample them at random."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta

from ..engine.boxes.node import Position
from ..engine.boxes.pagination import PAPER_SIZES
from ..engine.labels import Direction
from ..errors import KumihanError, format_suggestion
from ..fonts.roles import FontStyle
from .tree import LayoutContext

type Builder = Callable[[LayoutContext], Any]

MAX_REPEAT = 1000
_Number = Annotated[float, Meta(ge=-1e5, le=1e5)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=MAX_REPEAT)]
_LENGTH = re.compile(r"auto|-?[0-9]{1,6}(\.[0-9]+)?(px|mm|pt|em|%|fr)")
_COLOUR = re.compile("#[0-9a-fA-F]{6}|accent|paper|ink")

# The type of each key, in whichever table it occurs. The strings name the kinds of value that `_check_value` knows.
KEY_TYPES: dict[str, Any] = {
    **dict.fromkeys(("inline_size", "block_size", "gap", "size", "width", "radius", "cell_size"), "length"),
    **dict.fromkeys(("end_space", "gutter"), "length"),
    **dict.fromkeys(("margin", "padding", "border"), "edges"),
    **dict.fromkeys(("paint", "background", "border_paint", "column_rule", "rule_paint"), "paint"),
    **dict.fromkeys(("header_tint", "stripe_tint"), "paint"),
    **dict.fromkeys(("keep_together", "checked", "dashed", "balance", "bold", "header", "landscape"), bool),
    **dict.fromkeys(("cell_count", "row_span", "column_span", "rule_width", "border_width"), Count),
    **dict.fromkeys(("role", "field"), Annotated[str, Meta(min_length=1)]),
    **dict.fromkeys(("line_height", "inline_scale"), Annotated[float, Meta(ge=0.3, le=10)]),
    **dict.fromkeys(("indent", "tracking"), Annotated[float, Meta(ge=0, le=20)]),
    **dict.fromkeys(("block_align", "align_items"), Literal[Position, "stretch"]),
    "reading_order": int,
    "first_page_number": Count,
    "header_rows": Annotated[int, Meta(ge=0)],
    "min_width_fraction": Fraction,
    "row_sizes": "lengths",
    "columns": "lengths",
    "colour": "colour",
    "paper": "paper",
    "style": "style",
    "align": Position,
    "direction": Direction,
    "overflow": Literal["wrap", "condense", "shrink"],
    "ruling": Literal["grid", "open", "rows", "columns", "header", "none"],
    "font": Literal[FontStyle, "body", "heading"],
}


def compile_variants(value: Any, path: str, compile_item: Callable[[Any, str], Builder]) -> Builder:
    """Compile `{choice = [a, b]}`, `{horizontal = a, vertical = b}` or a single item."""
    match value:
        case {"choice": [_, *_] as items} if len(value) == 1:
            choices = [compile_variants(item, f"{path}.choice[{i}]", compile_item) for i, item in enumerate(items)]
            return lambda context: context.sample_choice(choices)(context)
        case {"horizontal": _, "vertical": _} if len(value) == 2:
            builders = {key: compile_variants(item, f"{path}.{key}", compile_item) for key, item in value.items()}
            return lambda context: builders[context.direction](context)
    return compile_item(value, path)


def compile_value(kind: Any, value: Any, path: str, style_names: Sequence[str] = ()) -> Builder:
    """Compile a constant, `{range = [minimum, maximum]}` or `{probability = p}`."""
    match value:
        case {"range": [int(low), int(high)]} if len(value) == 1 and low <= high:
            for bound in (low, high):
                _check_value(kind, bound, path)
            return lambda context: context.sample_int(low, high)
        case {"probability": probability} if len(value) == 1 and kind is bool:
            probability = convert_value(probability, Fraction, f"{path}.probability")
            return lambda context: context.sample_bool(probability)
        case dict():
            raise KumihanError(
                f"`{path}` is a constant, {{choice = [...]}}, {{horizontal = a, vertical = b}}, "
                "{range = [minimum, maximum]} of integers or, for a boolean, {probability = p}"
            )
    constant = _check_value(kind, value, path, style_names)
    return lambda context: constant


def _check_value(kind: Any, value: Any, path: str, style_names: Sequence[str] = ()) -> Any:
    is_number = isinstance(value, int | float)
    match kind:
        case "length" | "edges" if is_number:
            return convert_value(value, _Number, path)
        case "paint" if is_number:
            return convert_value(value, Fraction, path)
        case "lengths" | "edges" | "paper" if isinstance(value, list):
            if len(value) not in {"lengths": [len(value)], "edges": [1, 2, 4], "paper": [2]}[kind]:
                raise KumihanError(f"`{path}` has {'2' if kind == 'paper' else '1, 2 or 4'} lengths, not {len(value)}")
            return tuple(_check_value("length", item, f"{path}[{i}]") for i, item in enumerate(value))
        case "length" | "edges":
            is_valid, expected = _LENGTH.fullmatch(str(value)), 'a length, such as "12mm", "9pt", "3em" or "1fr"'
        case "paint" | "colour":
            is_valid, expected = _COLOUR.fullmatch(str(value)), '"#rrggbb", "accent", "paper" or "ink"'
        case "lengths":
            is_valid, expected = False, "a list of lengths"
        case "paper" | "style":
            names = list(PAPER_SIZES) if kind == "paper" else style_names
            is_valid, expected = value in names, f"one of {', '.join(names)}"
        case _ if get_origin(kind) is Literal:
            is_valid, expected = value in get_args(kind), f"one of {', '.join(get_args(kind))}"
        case _:
            return convert_value(value, kind, path)
    if not is_valid:
        raise KumihanError(f"`{path}` is {expected}, not {value!r}")
    return value


def convert_value(value: Any, kind: Any, path: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise KumihanError(f"`{path}`: {error}" if path else str(error)) from None


def check_keys(table: dict[str, Any], allowed: Iterable[str], prefix: str) -> None:
    allowed = list(allowed)
    if (key := next((key for key in table if key not in allowed), None)) is not None:
        hint = format_suggestion(key, allowed) or f"; choose from: {', '.join(allowed)}"
        raise KumihanError(f"unknown key `{prefix}{key}`{hint}")
