"""Tables, charts and pictures with their numbered captions, as items of a flow."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from numpy.random import Generator

from ...engine.captioned import Captioned
from ...engine.document import Alignment
from ...engine.figure import Figure
from ...engine.flow import Item
from ...engine.sketch import CrowdedError, sketch
from ...engine.textbox import TextBox
from ..content import Illustration
from ..sampling import sample_bool, sample_choice, sample_float
from . import vocabulary
from .counters import Counters
from .style import ReportStyle
from .synthetic_data import ChartSpec, DataContext, TableSpec

_MIN_INLINE_EMS = 18  # of small text; a narrower column gets no synthetic figures
_MAX_BLOCK_FRACTION = 0.55  # of a column, for a synthetic figure


class FigureBuilder:
    def __init__(self, rng: Generator, style: ReportStyle, counters: Counters) -> None:
        self._rng, self._style, self._typography, self._counters = rng, style, style.typography, counters

    def build_synthetic(
        self, kinds: Sequence[Callable[[DataContext], TableSpec | ChartSpec]], terms: list[str]
    ) -> list[Item]:
        """Return a figure of one of `kinds` about `terms[0]`, or nothing if it does not fit a column well."""
        style, column = self._style, self._style.column
        quantity, unit = sample_choice(self._rng, vocabulary.QUANTITIES)
        if (ems := int(column.inline_size / style.small.size)) < _MIN_INLINE_EMS:
            return []
        spec = sample_choice(self._rng, kinds)(DataContext(self._rng, style, terms[0], terms[1:], quantity, unit, ems))
        name = style.table_pattern if isinstance(spec, TableSpec) else style.figure_pattern
        number = self._counters.peek_label(name)
        try:
            node = self._build_table(spec, number) if isinstance(spec, TableSpec) else self._build_chart(spec, number)
        except CrowdedError:
            return []
        if not node.measure_fragment(0, column, round(column.block_size * _MAX_BLOCK_FRACTION), force=False):
            return []
        self._counters.allocate_label(name)
        return [node]

    def _build_table(self, spec: TableSpec, number: str) -> Captioned:
        style, small, line_advance = self._style, self._style.small, self._typography.body.line_advance
        fields = {"table_style": self._typography.table_style._replace(min_width_fraction=1), "keep_together": True}
        table = self._typography.make_table(spec.cells, None, small, margin=(line_advance // 8, 0), **fields)
        columns = max(cell.column for cell in spec.cells) + 1
        inline_size = min(style.column.inline_size, round(style.small.size * (12 + 7 * columns if spec.unit else 48)))
        before = [self._build_caption(number + spec.title)]
        before += [self._build_caption(spec.unit, "end")] if spec.unit else []
        return Captioned(table, inline_size, line_advance // 3, before, self._sample_source_note() if spec.unit else ())

    def _build_chart(self, spec: ChartSpec, number: str) -> Captioned:
        style, column, em = self._style, self._style.column, self._style.small.size
        if style.vertical:
            width, height = round(em * (14 if spec.kind == "flow" else 23)), min(column.inline_size, round(em * 26))
        else:
            width = min(column.inline_size, round(em * sample_float(self._rng, (32, 42))))
            height = round(em * sample_float(self._rng, (14, 18)))
        figure = sketch(spec.draw, style.sketch_style, width, height, {"chart": spec.kind})
        after = [self._build_caption(number + spec.title)]
        if spec.kind in ("bar", "line", "pie") and not style.vertical:
            after = [*self._sample_source_note(), *after]
        inline_size, clearance = height if style.vertical else width, self._typography.body.line_advance // 3
        return Captioned(figure, inline_size, clearance, after=after, is_figure=True, gap=round(em / 2))

    def build_picture(self, illustration: Illustration) -> Figure:
        picture, text, _, metadata = illustration
        caption = (
            self._build_caption(self._counters.allocate_label(self._style.figure_pattern) + text) if text else None
        )
        block_size = round(self._style.column.block_size * (0.4 if self._style.vertical else 0.24))
        return Figure(picture, block_size, self._typography.body.line_advance // 2, caption, meta=metadata)

    def _sample_source_note(self) -> list[TextBox]:
        department, _ = self._style.department
        text = sample_choice(self._rng, vocabulary.SOURCES).format(department)
        return [self._build_caption(text, "start")] if sample_bool(self._rng, 0.5) else []

    def _build_caption(self, text: str, align: Alignment | None = None) -> TextBox:
        style = self._style
        fits = len(text) * style.small.size < style.column.inline_size and not style.vertical
        caption_style = style.get_small_style(align or ("centre" if fits else "start"))
        if align:  # a unit or a source has the body font
            caption_style = replace(caption_style, text=replace(self._typography.body.text, size=style.small.size))
        return self._typography.build_caption(text, caption_style)
