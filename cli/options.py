"""Shared flags. Those of a recipe's fields are generated from `Recipe`, so that each is defined once."""

from collections.abc import Callable
from typing import Any

import click
from msgspec import inspect

from ..errors import format_suggestion
from ..generators.recipe import Recipe

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_RECIPE = inspect.type_info(Recipe)

workers_option = click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes. Default: one for each core."
)


class Choice(click.Choice):
    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        message = super().get_invalid_choice_message(value, ctx)
        return message.removesuffix(".") + format_suggestion(str(value), self.choices)


def add_recipe_options(*names: str) -> Decorator:
    """Add the flags for the fields `names`, or for all. The value of an unset flag is None or empty."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        assert isinstance(_RECIPE, inspect.StructType)
        for field in reversed(_RECIPE.fields):
            if isinstance(field.type, inspect.Metadata) and (not names or field.name in names):
                command = _make_option(field, field.type)(command)
        return command

    return decorate


def _make_option(field: inspect.Field, metadata: inspect.Metadata) -> Decorator:
    extra, kind = metadata.extra or {}, metadata.type
    kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    flag = "--" + field.name.replace("_", "-")
    text = (metadata.extra_json_schema or {})["description"]
    if isinstance(kind, inspect.BoolType):
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)
    if field.default not in (None, ()):
        text += f" Default: {field.default}."
    return click.option(
        *filter(None, (extra["short"], flag)),
        type=_get_click_type(kind),
        multiple=isinstance(kind, inspect.VarTupleType),
        metavar=extra["metavar"],
        help=text,
    )


def _get_click_type(kind: inspect.Type) -> Any:
    if isinstance(kind, inspect.LiteralType):
        return Choice(kind.values)
    return int if isinstance(kind, inspect.IntType) else str


def drop_unset(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}
