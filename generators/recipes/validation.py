"""Converts plain data to typed settings. An error names the invalid setting and suggests a correction."""

import re
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
from msgspec import inspect

from ...errors import KumihanError, format_suggestion
from ...name_matching import find_closest_name

# msgspec describes an error only in its message.
_ERROR = re.compile(r"(?P<cause>.*?)(?: - at `\$\.(?P<path>[^`]*)`)?", re.DOTALL)
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_UNKNOWN_VALUE = re.compile(r"Invalid enum value '?(.*?)'?", re.DOTALL)
_KEY_ALIASES = {"n": "pages", "count": "pages"}  # as the command and `Pages` call it


def convert_settings[T](data: dict[str, Any], kind: type[T], origin: str) -> T:
    """Return `data` as a `kind`. An error message starts with `origin`."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise KumihanError(f"{origin}: {_explain_error(str(error), inspect.type_info(kind))}") from None


def decode_options(data: dict[str, Any], kind: type, origin: str) -> Any:
    """`convert_settings` for a user's type, which refuses unknown keys even where `kind` would ignore them."""
    try:
        names = [field.encode_name for field in getattr(inspect.type_info(kind), "fields", ())]
        data = expand_scalars(data, kind)
    except (TypeError, NameError) as error:
        raise KumihanError(f"{origin}: `options_type` cannot be decoded: {error}") from error
    if names and (key := next((key for key in data if key not in names), None)):
        hint = format_suggestion(key, names) or f"; there are {', '.join(names)}"
        raise KumihanError(f"{origin}: there is no setting `{key[:80]}`{hint}")
    return convert_settings(data, kind, origin)


_get_type_hints = cache(get_type_hints)


def expand_scalars(data: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Replace a scalar by a list of one value, or by a range with that value at both ends, where `kind` has a tuple."""
    data = dict(data)
    for name, hint in _get_type_hints(kind).items():
        value = data.get(name)
        if isinstance(value, dict) and hasattr(hint, "__struct_fields__"):
            data[name] = expand_scalars(value, hint)
        elif isinstance(value, str | int | float) and get_origin(hint) is tuple:
            data[name] = [value] * (1 if ... in get_args(hint) else 2)
    return data


def _explain_error(message: str, root: inspect.Type) -> str:
    match = _ERROR.fullmatch(message)
    assert match
    cause, path = match["cause"], re.sub(r"\[[\w.]+\]", "", match["path"] or "")
    settings = _list_settings(root)
    if key := _UNKNOWN_KEY.fullmatch(cause):
        table = f" under `[{path}]`" if path else ""
        hint = _suggest_key(_KEY_ALIASES.get(key[1], key[1]), path, list(settings))
        return f"there is no setting `{key[1][:80]}`{table}{hint}"
    if (value := _UNKNOWN_VALUE.fullmatch(cause)) and isinstance(kind := settings.get(path), inspect.LiteralType):
        choices = [str(choice) for choice in kind.values]
        return f"`{path}` is one of {', '.join(choices)}, not `{value[1][:80]}`{format_suggestion(value[1], choices)}"
    cause = cause[:1].lower() + cause[1:].replace(" | null", "").replace("`object`", "a table")
    return f"`{path}`: {cause}" if path else cause


def _list_settings(kind: inspect.Type, table: str = "") -> dict[str, inspect.Type]:
    """Return the element type of every setting, by its dotted path."""
    settings = {}
    for field in kind.fields if isinstance(kind, inspect.StructType) else ():
        settings[table + field.name] = inner = _unwrap_type(field.type)
        settings |= _list_settings(inner, f"{table}{field.name}.")
    return settings


def _unwrap_type(kind: inspect.Type) -> inspect.Type:
    match kind:
        case inspect.Metadata(type=inner) | inspect.VarTupleType(item_type=inner) | inspect.UnionType([inner, *_]):
            return _unwrap_type(inner)
    return kind


def _suggest_key(key: str, table: str, paths: list[str]) -> str:
    """A key is often right but misplaced: in TOML, all that follows a table's heading belongs to that table."""
    pairs = [path.rpartition(".")[::2] for path in paths]
    table_keys = [name for parent, name in pairs if parent == table]
    names = [name for _, name in pairs]
    suggestion = find_closest_name(key, table_keys) if key not in names else None
    if not (suggestion := suggestion or find_closest_name(key, names)):
        return f"; there are {', '.join(table_keys)}" if table else ""
    if suggestion in table_keys:
        return f"; did you mean `{suggestion}`?"
    parents = [parent for parent, name in pairs if name == suggestion]
    tables = " or ".join(f"`[{parent}]`" for parent in parents)
    return f"; did you mean `{suggestion}` {'above the first table' if '' in parents else f'under {tables}'}?"
