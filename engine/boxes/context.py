"""The inherited state of a node, and the caches that the nodes of one document share."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from ...errors import KumihanError
from ..colour import Colour, blend_colours, has_contrast, round_colour
from ..document import HouseRules, Paragraph, ParagraphStyle
from ..labels import BlockKind, Direction
from ..shaping import ShapedText, shape_paragraphs
from .style import Edges, Length, Paint, Style, Theme, look_up, override_fields, parse_length

type ShapingKey = tuple[Paragraph, Direction, HouseRules]

_HEX_COLOUR = re.compile("#[0-9a-fA-F]{6}")
_UNITS_PER_INCH = {"mm": 25.4, "pt": 72}


class Context(Struct, frozen=True):
    theme: Theme
    direction: Direction
    style: ParagraphStyle
    house_rules: HouseRules
    background: Colour
    role: str = ""  # empty for the default, "paragraph"
    kind: BlockKind | None = None  # overrides the kind of `role`: any text in a page header is a "header"
    font_scale: tuple[float, float] = (1, 1)  # a table shrinks its text from the first size to the second
    cache: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def from_theme(cls, theme: Theme) -> Context:
        return cls(theme, theme.direction, theme.body, theme.house_rules, theme.paper)

    def apply_role(self, role: str) -> Context:
        context = replace(self, role=role)
        return context.apply_style(role) if role in self.theme.styles and role != self.role else context

    def apply_style(self, style: str | Style | ParagraphStyle) -> Context:
        if isinstance(style, ParagraphStyle):
            return replace(self, style=style)
        if (key := (self.style, style)) not in self.cache:
            changes = look_up(self.theme.styles, style, "style") if isinstance(style, str) else style
            self.cache[key] = self._merge_style(changes)
        return replace(self, style=self.cache[key])

    def apply_background(self, paint: Paint | None) -> Context:
        """Return the context on top of `paint`. Inherited text that would be illegible there changes colour."""
        if not paint:
            return self
        colour, theme = self.resolve_paint(paint), self.theme
        background = colour if isinstance(colour, tuple) else blend_colours(self.background, theme.ink, colour)
        context = replace(self, background=round_colour(background))
        if has_contrast(self.style.text.colour or theme.ink, background):
            return context
        return context.apply_style(Style(colour=theme.ink if has_contrast(theme.ink, background) else theme.paper))

    def resolve_length(self, length: Length, reference: float = 0) -> int:
        """Return `length` in pixels. A percentage is of `reference`."""
        if not isinstance(length, str):
            return round(length)
        number, unit = parse_length(length)
        if unit in _UNITS_PER_INCH:
            return round(number * self.theme.dpi / _UNITS_PER_INCH[unit])
        if unit == "fr":
            raise KumihanError(f"{length!r}: only a node's size or a table's column can be given in fr")
        return round(number * {"px": 1, "em": self.style.text.size, "%": reference / 100}[unit])

    def resolve_edges(self, edges: Edges) -> list[int]:
        """Return the block start, inline end, block end and inline start of `edges`, in pixels."""
        lengths = list(map(self.resolve_length, edges if isinstance(edges, tuple | list) else (edges,)))
        if len(lengths) not in (1, 2, 4):
            raise KumihanError(f"a margin, padding or border has 1, 2 or 4 lengths, not {edges!r}")
        return lengths * (4 // len(lengths))

    def resolve_colour(self, colour: Colour | str) -> Colour:
        if not isinstance(colour, str):
            return round_colour(colour)
        if _HEX_COLOUR.fullmatch(colour):
            return round_colour(bytes.fromhex(colour[1:]))
        return look_up({"paper": self.theme.paper, "ink": self.theme.ink, **self.theme.palette}, colour, "colour")

    def resolve_paint(self, paint: Paint) -> Colour | float:
        return paint if isinstance(paint, int | float) else self.resolve_colour(paint)

    def shape_batch(self, keys: Iterable[ShapingKey]) -> None:
        """Shape the new paragraphs of `keys` in one call per direction, which costs far less than a call each."""
        batches: defaultdict[tuple[Direction, HouseRules], list[Paragraph]] = defaultdict(list)
        for key in dict.fromkeys(keys):
            if key not in self.cache:
                batches[key[1:]].append(key[0])
        for settings, paragraphs in batches.items():
            shaped = shape_paragraphs(paragraphs, *settings)
            self.cache.update({(paragraph, *settings): (shaped, index) for index, paragraph in enumerate(paragraphs)})

    def shape_paragraph(self, paragraph: Paragraph) -> tuple[ShapedText, int]:
        """Return the shaped text that holds `paragraph`, and its index there."""
        if (key := (paragraph, self.direction, self.house_rules)) not in self.cache:
            self.shape_batch([key])
        return self.cache[key]

    def _merge_style(self, style: Style) -> ParagraphStyle:
        text = self.style.text
        font = look_up(self.theme.fonts, style.font, "font") if isinstance(style.font, str) else style.font
        size = None if style.size is None else self.resolve_length(style.size, text.size)
        if size is not None and size < 1:
            raise KumihanError(f"the text size {style.size!r} is under 1 px")
        colour = style.colour and self.resolve_colour(style.colour)
        text = override_fields(
            text, font=font, size=size, bold=style.bold, colour=colour, inline_scale=style.inline_scale
        )
        spacing = {"line_height": style.line_height, "indent": style.indent, "tracking": style.tracking}
        return override_fields(self.style, text=text, align=style.align, **spacing)
