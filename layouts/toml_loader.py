"""Layouts in TOML. A file is checked once, and compiled to functions that build its nodes for each document."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ..engine.document import Alignment
from ..errors import KumihanError
from ..fonts.roles import FontStyle
from ..text_files import read_toml
from .api import (
    Cell,
    Checkbox,
    Comb,
    FieldValue,
    Flow,
    Image,
    Node,
    Overlay,
    PageInfo,
    PageTemplate,
    Panel,
    Row,
    Rule,
    Spacer,
    Stack,
    Style,
    Table,
    TableStyle,
    Text,
)
from .dates import format_era_year
from .fake_data import Person
from .job import Layout
from .theme import DEFAULT_STYLES, ThemeRanges, merge_styles
from .toml_values import (
    KEY_TYPES,
    MAX_REPEAT,
    Builder,
    Count,
    Fraction,
    check_keys,
    compile_value,
    compile_variants,
    convert_value,
)
from .tree import LayoutContext, TreeLayout

_NODE_TYPES = {
    cls.__name__.lower(): cls
    for cls in (Text, Checkbox, Comb, Stack, Row, Overlay, Panel, Rule, Spacer, Image, Table, Flow)
}
_OVERRIDES = {(Flow, "columns"): Count, (Style, "align"): Alignment, (TableStyle, "padding"): "length"}
_REQUIRED_KEYS = {Stack: "children", Row: "children", Overlay: "children", Table: "rows"}
_RepeatCount = Annotated[int, Meta(ge=0, le=MAX_REPEAT)]
_BINDINGS: dict[str, Builder] = {
    **{f"person.{name}": lambda context, name=name: getattr(context.person, name) for name in Person._fields},
    "date": lambda context: f"{(day := context.sample_date()).year}年{day.month}月{day.day}日",
    "era_date": lambda context: f"{format_era_year(day := context.sample_date())}{day.month}月{day.day}日",
    "title": lambda context: context.title,
    "phrase": lambda context: context.sample_phrase(),
    "sentence": lambda context: context.sample_phrase(long=True),
    "page_number": lambda context: str(context.page_number),
}


class _File(msgspec.Struct, forbid_unknown_fields=True):
    body: dict[str, Any]
    name: str = ""
    uses_corpus: bool | None = None  # None for whether any node takes text from it
    body_styles: tuple[FontStyle, ...] = TreeLayout.body_styles
    can_split: bool = True
    template: dict[str, Any] = {}
    theme: dict[str, Any] = {}


class _TomlLayout(TreeLayout):
    def __init__(self, data: dict[str, Any]) -> None:
        check_keys(data, _File.__struct_fields__, "")
        self.file = convert_value(data, _File, "")
        self.can_split, theme = self.file.can_split, dict(self.file.theme)
        styles = convert_value(theme.pop("styles", {}), dict[str, Any], "theme.styles")
        compiler = _Compiler([*DEFAULT_STYLES, *styles])
        self._styles = {k: compiler.compile_struct(Style, v, f"theme.styles.{k}") for k, v in styles.items()}
        check_keys(theme, ThemeRanges.__struct_fields__, "theme.")
        if isinstance(accents := theme.get("accents"), list):
            theme["accents"] = [
                list(bytes.fromhex(c[1:])) if re.fullmatch("#[0-9a-fA-F]{6}", str(c)) else c for c in accents
            ]
        self.theme = convert_value(theme, ThemeRanges, "theme")
        self._template = compiler.compile_struct(PageTemplate, self.file.template, "template")
        self._body = compiler.compile_nodes([self.file.body], "body", is_list=False)
        self.uses_corpus = bool(compiler.corpus_key) if self.file.uses_corpus is None else self.file.uses_corpus
        if compiler.corpus_key and not self.uses_corpus:
            raise KumihanError(f"`{compiler.corpus_key}` takes text from the corpus, but `uses_corpus` is false")

    def build_template(self, context: LayoutContext) -> PageTemplate:
        styles = {name: build_style(context) for name, build_style in self._styles.items()}
        context.theme = msgspec.structs.replace(context.theme, styles=merge_styles(styles))
        return self._template(context)

    def build_tree(self, context: LayoutContext) -> Node:
        return Stack(self._body(context))


def load_toml_layout(path: Path) -> Layout:
    """Read and check the layout at `path`. An error names the key at fault."""
    data = read_toml(path)
    try:
        layout = _TomlLayout(data)
    except KumihanError as error:
        raise KumihanError(f"{path.name}: {error}") from None
    file = layout.file
    return Layout(file.name or path.stem, layout.generate_pages, file.body_styles, uses_corpus=layout.uses_corpus)


class _Compiler:
    """Each `compile_` method checks a value at the dotted `path`, and returns a function that builds it."""

    def __init__(self, style_names: list[str]) -> None:
        self._style_names = style_names
        self.corpus_key = ""  # the first key that takes text from the corpus

    def compile_nodes(self, values: Any, path: str, is_list: bool = True) -> Builder:
        """The builder returns a list: `repeat` and `probability` decide how often each node occurs."""
        entries = enumerate(convert_value(values, list, path))
        builders = [
            self._compile_repeated(v, f"{path}[{i}]" if is_list else path, self._compile_node) for i, v in entries
        ]
        return lambda context: [node for build in builders for node in build(context)]

    def compile_struct(self, cls: Any, table: Any, path: str) -> Builder:
        fields = getattr(cls, "_fields", None) or cls.__struct_fields__
        nested = {"text", "children", "child", "caption", "overlay", "rows", "table_style", "footer"}
        check_keys(
            convert_value(table, dict, path), [key for key in fields if key in KEY_TYPES or key in nested], f"{path}."
        )
        builders = {
            k: compile_variants(v, f"{path}.{k}", partial(self._compile_field, cls, k)) for k, v in table.items()
        }
        constructors = {Image: LayoutContext.sample_image, Flow: LayoutContext.build_flow}

        def build_struct(context: LayoutContext) -> Any:
            values = {key: build_value(context) for key, build_value in builders.items()}
            return constructors[cls](context, **values) if cls in constructors else cls(**values)

        return build_struct

    def _compile_field(self, cls: Any, key: str, value: Any, path: str) -> Builder:
        if key == "text":
            return self._compile_text(value, path)
        if key == "children":
            return self.compile_nodes(value, path)
        if key in ("child", "caption", "overlay"):
            build_nodes = self.compile_nodes([value], path, is_list=False)
            return lambda context: Stack(build_nodes(context))
        if cls is PageTemplate and key in ("header", "footer", "background"):
            build_node = self._compile_field(Panel, "child", value, path)
            return lambda context: lambda page: build_node(_enter_page(context, page))
        if key == "rows":
            entries = enumerate(convert_value(value, list, path))
            builders = [self._compile_repeated(row, f"{path}[{index}]", self._compile_row) for index, row in entries]
            return lambda context: [row for build in builders for row in build(context)]
        if key == "table_style" or (key == "style" and isinstance(value, dict)):
            return self.compile_struct(Style if key == "style" else TableStyle, value, path)
        return compile_value(_OVERRIDES.get((cls, key), KEY_TYPES[key]), value, path, self._style_names)

    def _compile_node(self, value: Any, path: str) -> Builder:
        if isinstance(value, str):
            return lambda context: value
        table = dict(convert_value(value, dict, path))
        name = table.pop("type", "text")
        if not isinstance(name, str) or name not in _NODE_TYPES:
            raise KumihanError(f"`{path}.type` is one of {', '.join(_NODE_TYPES)}, not {name!r}")
        cls = _NODE_TYPES[name]
        if "bind" in table and issubclass(cls, Text):
            if "text" in table:
                raise KumihanError(f"`{path}` has both `text` and `bind`; to join them, give `text` as a list")
            table["text"] = {"bind": convert_value(table.pop("bind"), str, f"{path}.bind")}
        if (required := _REQUIRED_KEYS.get(cls)) and required not in table:
            check_keys(table, cls.__struct_fields__, f"{path}.")
            raise KumihanError(f"`{path}` is a {name}, which needs `{required}`")
        self.corpus_key = self.corpus_key or (path if cls is Flow else "")
        return self.compile_struct(cls, table, path)

    def _compile_row(self, value: Any, path: str) -> Builder:
        if isinstance(value, dict):
            check_keys(value, ["cells"], f"{path}.")
            value, path = value.get("cells"), f"{path}.cells"
        cells = [
            self._compile_cell(cell, f"{path}[{index}]") for index, cell in enumerate(convert_value(value, list, path))
        ]
        return lambda context: [build(context) for build in cells]

    def _compile_cell(self, value: Any, path: str) -> Builder:
        """A cell is a node, with the keys of `Cell` beside its own. A panel keeps its `background`."""
        table = {"text": value} if isinstance(value, str) else dict(convert_value(value, dict, path))
        keys = [key for key in Cell._fields[1:] if key in table and (key, table.get("type")) != ("background", "panel")]
        build_cell = self.compile_struct(Cell, {key: table.pop(key) for key in keys}, path)
        build_nodes = self._compile_repeated(table, path, self._compile_node)

        def build_whole_cell(context: LayoutContext) -> Cell:
            nodes = build_nodes(context)
            return build_cell(context)._replace(content=nodes[0] if len(nodes) == 1 else Stack(nodes))

        return build_whole_cell

    def _compile_repeated(self, value: Any, path: str, compile_item: Callable[[Any, str], Builder]) -> Builder:
        table = value if isinstance(value, dict) else {}
        probability = convert_value(table.get("probability", 1), Fraction, f"{path}.probability")
        build_count = compile_variants(table.get("repeat", 1), f"{path}.repeat", partial(compile_value, _RepeatCount))
        item = {key: table[key] for key in table if key not in ("probability", "repeat")} if table else value
        build_item = compile_variants(item, path, compile_item)

        def build_items(context: LayoutContext) -> list[Any]:
            count = build_count(context) if probability == 1 or context.sample_bool(probability) else 0
            if "repeat" not in table:
                return [build_item(context) for _ in range(count)]
            person, items = context.person, []
            for _ in range(count):
                context.person = context.sample_person()  # each repetition describes another person
                items.append(build_item(context))
            context.person = person
            return items

        return build_items

    def _compile_text(self, value: Any, path: str) -> Builder:
        """The builder returns a list of strings and field values."""
        match value:
            case list():
                parts = [compile_variants(part, f"{path}[{i}]", self._compile_text) for i, part in enumerate(value)]
                return lambda context: [part for build in parts for part in build(context)]
            case {"field": field, **table}:
                name, build = (
                    convert_value(field, str, f"{path}.field"),
                    compile_variants(table, path, self._compile_text),
                )
                return lambda context: [FieldValue(name, "".join(getattr(p, "text", p) for p in build(context)))]
            case {"bind": str(name)} if len(value) == 1:
                if name not in _BINDINGS:
                    raise KumihanError(f"`{path}` binds the unknown name `{name}`; choose from: {', '.join(_BINDINGS)}")
                self.corpus_key = self.corpus_key or (path if name in ("title", "phrase", "sentence") else "")
                build = _BINDINGS[name]
            case dict():
                check_keys(value, ("bind", "choice", "range", "horizontal", "vertical"), f"{path}.")
                build = compile_value(int, value, path)
            case str() if "\n" in value.strip("\n"):
                raise KumihanError(f"`{path}` has a line break, but a text is one paragraph; use a stack of texts")
            case _:
                build = compile_value(str, value, path)
        return lambda context: [str(build(context))]


def _enter_page(context: LayoutContext, page: PageInfo) -> LayoutContext:
    context.page_number = page.number
    return context
