"""Nodes that hold one paragraph."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import floor
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from ...errors import KumihanError, NoRoomError
from ...fonts.face import open_face
from ..clusters import find_cluster_starts, split_visible_clusters
from ..document import ALIGNMENT_FRACTIONS, Paragraph
from ..flow import Fragment
from ..forme import Forme
from ..geometry import Frame
from ..labels import get_role_kind
from ..line_breaking import LineBox, break_paragraph
from ..shaping import ShapedText
from ..text_spans import Emphasis, Mark
from .context import Context, ShapingKey
from .node import EMPTY, Keys, Node, Space, align_frame
from .style import Length, Paint, Style, check_choice

_CONDENSE_STEPS = 20  # few, so that condensed glyphs come from the cache
_MIN_INLINE_SCALE = 0.3  # narrower glyphs are illegible, so the text wraps
_MIN_SHRUNK_SIZE = 9  # px
MIN_WRAPPED_LENGTH = 7  # em
_ALIGNED_STYLES = {align: Style(align=align) for align in ("start", "centre", "end")}


class FieldValue(NamedTuple):
    """A part of a `Text` that is listed in the label's `fields`."""

    field: str
    text: str


class Text(Node, frozen=True):
    """A paragraph, centred across its frame. Empty text takes no space."""

    text: str | Sequence[str | FieldValue] = ""
    field: str | None = None  # lists the whole text in the label's `fields`
    overflow: Literal["wrap", "condense", "shrink"] = "wrap"
    marks: Sequence[Mark] = ()
    source: str | None = None

    can_split: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("overflow", self.overflow, ("wrap", "condense", "shrink"))
        if not isinstance(self.text, str | list | tuple) or not all(
            isinstance(p, str | FieldValue) for p in self.parts
        ):
            raise KumihanError(f"`text` is a string, or a list of strings and FieldValue, not {self.text!r}")
        if self.marks and not all(isinstance(mark, Mark) for mark in self.marks):
            raise KumihanError(f"`marks` holds Ruby and Emphasis objects, not {self.marks!r}")

    @property
    def parts(self) -> Sequence[str | FieldValue]:
        return (self.text,) if isinstance(self.text, str) else self.text

    def resolve_context(self, context: Context) -> Context:
        context = super().resolve_context(context)
        return context.apply_style(_ALIGNED_STYLES[self.align]) if self.align else context

    def build_paragraph(self, context: Context) -> Paragraph:
        style, (base_size, size) = context.style, context.font_scale
        if size != base_size:
            style = replace(style, text=replace(style.text, size=style.text.size / base_size * size))
        text = "".join([part if isinstance(part, str) else part.text for part in self.parts])
        kind = context.kind or get_role_kind(context.role)
        return Paragraph(text, style, kind, tuple(self.marks), self.source, role=context.role)

    def iter_paragraphs(self, context: Context) -> Iterator[ShapingKey]:
        yield self.build_paragraph(context), context.direction, context.house_rules

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        shaped, index = context.shape_paragraph(self.build_paragraph(context))
        length = shaped.measure_unwrapped_length(index)
        return min(length, MIN_WRAPPED_LENGTH * context.style.text.size) if minimum else length

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        """`token` is the index of a character."""
        shaped, index = self._fit_paragraph(context, space)
        lines = list(break_paragraph(shaped, index, space.inline_size, token))
        advance = shaped.paragraphs[index].line_advance
        if not lines:
            return Fragment(advance, self._arrange_empty) if self.field else EMPTY
        text = shaped.paragraphs[index].style.text
        if space.inline_size < min(text.size * text.inline_scale, shaped.measure_natural_length(index)) - 1:
            preview = shaped.paragraphs[index].text[:20]
            raise NoRoomError(f"the text {preview!r} has {space.inline_size} px, which is narrower than one character")
        count = max(space.block_size // advance, space.force)
        if count < 1:
            return None
        next_token = lines[count].start - shaped.bounds[index] if count < len(lines) else 0
        return Fragment(min(count, len(lines)) * advance, partial(self.add_lines, shaped, lines[:count]), next_token)

    def add_lines(self, shaped: ShapedText, lines: list[LineBox], forme: Forme, frame: Frame, keys: Keys) -> int:
        index = lines[0].paragraph
        frame = align_frame(frame, len(lines) * shaped.paragraphs[index].line_advance, "centre")
        handle = forme.add_text(shaped, lines, frame, **keys)
        if self.field or not isinstance(self.text, str):
            first, count = lines[0].start - shaped.bounds[index], lines[-1].stop - lines[0].start
            for name, start, stop in self._iter_field_spans():
                forme.add_text_field(name, handle, max(start - first, 0), min(stop - first, count))
        return handle

    def _iter_field_spans(self) -> Iterator[tuple[str, int, int]]:
        text = ""
        for part in self.parts:
            previous, text = text, text + (part if isinstance(part, str) else part.text)
            if not isinstance(part, str):
                yield part.field, len(split_visible_clusters(previous)), len(split_visible_clusters(text))
        if self.field:
            yield self.field, 0, len(split_visible_clusters(text))

    def _arrange_empty(self, forme: Forme, frame: Frame, keys: Keys) -> None:
        forme.add_empty_field(self.field or "", frame.box)

    def _fit_paragraph(self, context: Context, space: Space) -> tuple[ShapedText, int]:
        """Condense the text to one line, or shrink it to one line or to `block_size`, as `overflow` says."""
        paragraph = self.build_paragraph(context)
        shaped, index = context.shape_paragraph(paragraph)
        while self.overflow != "wrap" and (length := shaped.measure_unwrapped_length(index)) > space.inline_size:
            text, ratio = paragraph.style.text, space.inline_size / length
            if self.overflow == "condense":
                scale = max(floor(ratio * text.inline_scale * _CONDENSE_STEPS) / _CONDENSE_STEPS, _MIN_INLINE_SCALE)
                smaller = replace(text, inline_scale=min(scale, text.inline_scale))
            else:
                line_count = len(list(break_paragraph(shaped, index, space.inline_size)))
                if line_count * paragraph.line_advance <= self.resolve_block_size(context, space):
                    break
                size = text.size * (0.93 if self.block_size else ratio)
                smaller = replace(text, size=min(max(floor(size), _MIN_SHRUNK_SIZE), text.size))
            if smaller == text:
                break
            paragraph = replace(paragraph, style=replace(paragraph.style, text=smaller))
            shaped, index = context.shape_paragraph(paragraph)
        return shaped, index


class Checkbox(Text, frozen=True, kw_only=True):
    """□ before a text. A checked box is ☑ in a font that has it, and ■ otherwise, as typed forms write it."""

    checked: bool = False
    role: str | None = "checkbox"

    @property
    def parts(self) -> Sequence[str | FieldValue]:
        return ("■" if self.checked else "□", *super().parts)

    def build_paragraph(self, context: Context) -> Paragraph:
        paragraph = super().build_paragraph(context)
        if self.checked and open_face(context.style.text.font.regular).shape("☑"):
            paragraph = replace(paragraph, text="☑" + paragraph.text[1:])
        marks = tuple(replace(mark, start=mark.start + 1, stop=mark.stop + 1) for mark in self.marks)
        return replace(paragraph, marks=marks)

    def add_lines(self, shaped: ShapedText, lines: list[LineBox], forme: Forme, frame: Frame, keys: Keys) -> int:
        return super().add_lines(shaped, lines, forme, frame, keys | {"checked": self.checked})


class Comb(Text, frozen=True, kw_only=True):
    """A line of boxes with one upright character in each, as for a postal code. It is one block of the label."""

    cell_count: int | None = None  # None for as many as the text has characters
    cell_size: Length = "1.5em"
    paint: Paint = 1.0

    can_split: ClassVar[bool] = False

    def build_paragraph(self, context: Context) -> Paragraph:
        paragraph = super().build_paragraph(context)
        clusters = split_visible_clusters(paragraph.text)
        spans = zip(find_cluster_starts(paragraph.text, clusters), clusters, strict=True)
        marks = [Emphasis(start, start + 1, "tate-chu-yoko") for start, cluster in spans if " " < cluster < "\x7f"]
        return replace(paragraph, marks=tuple(marks))

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        count = self.cell_count or len(split_visible_clusters(self.build_paragraph(context).text))
        return count * context.resolve_length(self.cell_size)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        shaped, index = context.shape_paragraph(self.build_paragraph(context))
        (start, stop), size = shaped.bounds[index : index + 2], context.resolve_length(self.cell_size)
        count = self.cell_count or stop - start
        if stop - start > count:
            raise KumihanError(f"a Comb has {count} cells, and its text {self.text!r} has {stop - start} characters")
        if count * size > space.inline_size or size < shaped.paragraphs[index].style.text.size:
            raise NoRoomError(f"a Comb of {count} cells of {size} px does not fit {space.inline_size} px or its text")
        starts = shaped.starts.copy()
        starts[start:stop] = (np.arange(stop - start) + 0.5) * size - (shaped.ends - starts[:-1])[start:stop] / 2
        line = LineBox(index, start, stop, stop, starts.item(start), 0)

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> int | None:
            frame = align_frame(frame, size, "centre")
            offset = (frame.inline_size - count * size) * ALIGNMENT_FRACTIONS.get(self.align or "", 0)
            frame = frame.make_subframe(offset, 0, count * size, size)
            width, paint = context.theme.rule_width, context.resolve_paint(self.paint)
            dividers = [frame.make_subframe(cell * size, 0, width, size).box for cell in range(1, count)]
            forme.add_fills(paint, *frame.box.get_edges(width), *dividers)
            if start < stop:
                return self.add_lines(replace(shaped, starts=starts), [line], forme, frame, keys)
            return self._arrange_empty(forme, frame, keys) if self.field else None

        return Fragment(size, arrange) if count else EMPTY
