"""Synthetic tables, charts and diagrams. Their labels are nouns from the text, and their numbers add up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...engine.charts import ChartData, bar_chart, column_chart, line_chart, pie_chart
from ...engine.diagrams import flow_diagram, organisation_diagram
from ...engine.sketch import Sketch
from ..passages import Cell
from ..sampling import sample_bool, sample_choice, sample_int
from . import vocabulary
from .style import ReportStyle


class DataContext(NamedTuple):
    """The subject of a table or chart."""

    rng: Generator
    style: ReportStyle
    topic: str
    terms: list[str]  # at least eight, all different
    quantity: str
    unit: str
    inline_ems: int  # the line length, in small text


class ChartSpec(NamedTuple):
    kind: str
    title: str
    draw: Callable[[Sketch], None]


class TableSpec(NamedTuple):
    title: str
    cells: list[Cell]
    unit: str = ""


def _make_column_chart(context: DataContext) -> ChartSpec:
    rng, count = context.rng, sample_int(context.rng, (1, 3))
    stacked = count > 1 and sample_bool(rng, 0.65)
    values = stacked or (count == 1 and sample_bool(rng, 0.8))
    return ChartSpec(
        "bar",
        _format_trend_title(context),
        partial(column_chart, _sample_trend(context, count), stacked=stacked, values=values),
    )


def _make_line_chart(context: DataContext) -> ChartSpec:
    data = _sample_trend(context, sample_int(context.rng, (1, 3)))
    values = len(data.series) < 3 and sample_bool(context.rng, 0.7)
    return ChartSpec("line", _format_trend_title(context), partial(line_chart, data, values=values))


def _make_bar_chart(context: DataContext) -> ChartSpec:
    names, amounts = _sample_breakdown(context, sample_int(context.rng, (4, 7)))
    data = ChartData(names, {"": amounts}, f"（単位：{context.unit}）")
    return ChartSpec("bar", f"{context.topic}に関する項目別の{context.quantity}", partial(bar_chart, data))


def _make_pie_chart(context: DataContext) -> ChartSpec:
    names, amounts = _sample_breakdown(context, sample_int(context.rng, (3, 6)))
    data = ChartData(names, {"": compute_percentages(amounts)}, "%", 1)
    return ChartSpec("pie", f"{context.topic}に関する{context.quantity}の構成比", partial(pie_chart, data))


def _make_flow_diagram(context: DataContext) -> ChartSpec:
    chosen = sorted(context.rng.choice(len(vocabulary.STEPS), sample_int(context.rng, (3, 4)), replace=False).tolist())
    steps = [vocabulary.STEPS[index].format(term) for index, term in zip(chosen, context.terms, strict=False)]
    return ChartSpec("flow", f"{context.topic}に関する検討の流れ", partial(flow_diagram, steps))


def _make_organisation_diagram(context: DataContext) -> ChartSpec:
    terms, count = context.terms, sample_int(context.rng, (2, 3))
    branches = {
        f"{terms[index]}部会": [f"{term}班" for term in terms[count + index :: count][:2]] for index in range(count)
    }
    head = f"{context.topic}検討会議"
    return ChartSpec("organisation", f"{context.topic}に関する検討体制", partial(organisation_diagram, head, branches))


def _make_yearly_table(context: DataContext) -> TableSpec:
    """Terms by years, with a total row; and in a wide frame, terms in groups."""
    rng, grouped = context.rng, context.inline_ems >= 28 and sample_bool(context.rng, 0.5)
    first = 1 + grouped
    years = _format_years(context, min(max((context.inline_ems - 8 * first) // 6, 2), 5))
    values = _sample_series(rng, sample_int(rng, (4, 6)), len(years))
    cells = [Cell("区分", 0, 0, 1, first, True), *_make_row(years, 0, first, header=True)]
    half = len(values) // 2
    for row, (term, numbers) in enumerate(zip(context.terms, values.tolist(), strict=False)):
        if grouped and row in (0, half):
            cells.append(
                Cell("継続" if row == 0 else "新規", row + 1, 0, len(values) - half if row else half, align="centre")
            )
        cells += [Cell(term, row + 1, first - 1), *_make_row(_format_numbers(context, numbers), row + 1, first)]
    cells.append(Cell("合計", len(values) + 1, 0, 1, first, align="centre"))
    cells += _make_row(_format_numbers(context, values.sum(axis=0).tolist()), len(values) + 1, first)
    return TableSpec(_format_trend_title(context), cells, f"（単位：{context.unit}）")


def _make_percentage_table(context: DataContext) -> TableSpec:
    """Amounts and their shares, under a header of two rows."""
    years = _format_years(context, 2 if context.inline_ems >= 32 else 1)
    names, amounts = _sample_breakdown(context, sample_int(context.rng, (3, 6)))
    cells = [
        Cell("項目", 0, 0, 2, 1, True),
        *(Cell(year, 0, 1 + 2 * index, 1, 2, True) for index, year in enumerate(years)),
    ]
    cells += _make_row([context.quantity, "構成比"] * len(years), 1, 1, header=True)
    columns = []
    for _ in years:
        amounts = [round(amount * context.rng.uniform(0.85, 1.2)) for amount in amounts]
        columns += [
            _format_numbers(context, [*amounts, sum(amounts)]),
            _format_numbers(context, [*compute_percentages(amounts), 100], 1),
        ]
    for row, (name, *figures) in enumerate(zip([*names, "計"], *columns, strict=True), 2):
        cells += [Cell(name, row, 0, align="centre" if name == "計" else None), *_make_row(figures, row, 1)]
    return TableSpec(f"{context.topic}に関する{context.quantity}の内訳", cells, f"（単位：{context.unit}、％）")


def _make_action_table(context: DataContext) -> TableSpec:
    """Cells of prose, which wrap."""
    headers = ["項目", "内容", "時期"][: 2 + (context.inline_ems >= 26)]
    cells = _make_row(headers, 0, 0, header=True)
    for row, sentence in enumerate(sample_actions(context.rng, context.terms), 1):
        texts = [
            context.terms[row - 1],
            sentence.removesuffix("こと。") + "。",
            sample_choice(context.rng, vocabulary.TIMES),
        ]
        cells += [
            Cell(text, row, index, align="centre" if index == 2 else None)
            for index, text in enumerate(texts[: len(headers)])
        ]
    return TableSpec(f"{context.topic}に関する主な取組", cells)


CHARTS = (_make_column_chart, _make_column_chart, _make_line_chart, _make_bar_chart, _make_pie_chart)
DIAGRAMS = (_make_flow_diagram, _make_organisation_diagram)
TABLES = (_make_yearly_table, _make_yearly_table, _make_percentage_table, _make_action_table)


def sample_actions(rng: Generator, terms: list[str]) -> list[str]:
    """A few things to be done, one about each of the first terms."""
    chosen = rng.choice(len(vocabulary.ACTIONS), sample_int(rng, (2, 4)), replace=False).tolist()
    return [vocabulary.ACTIONS[pattern].format(*terms[index:]) for index, pattern in enumerate(chosen)]


def compute_percentages(amounts: Sequence[int]) -> list[float]:
    """To one decimal, by largest remainders, so that they make exactly 100."""
    tenths, remainders = np.divmod(np.array(amounts) * 1000, sum(amounts))
    tenths[np.argsort(-remainders, kind="stable")[: 1000 - tenths.sum()]] += 1
    return (tenths / 10).tolist()


def _sample_series(rng: Generator, count: int, length: int) -> np.ndarray:
    """Rows of whole numbers that drift from year to year."""
    levels = 10 ** rng.uniform(1.8, 3.4) * np.sort(rng.uniform(0.25, 1, (count, 1)), axis=0)[::-1]
    drift = rng.normal(rng.normal(0.02, 0.05, (count, 1)), 0.06, (count, length))
    return np.ceil(levels * np.exp(drift.cumsum(axis=1))).astype(int)


def _sample_trend(context: DataContext, count: int) -> ChartData:
    rng = context.rng
    length = sample_int(rng, (4, min(max(context.inline_ems // 5, 5), 8)))
    form = sample_choice(
        rng, ("western", "short", "long") if min(context.inline_ems, 34) > 7 * length else ("western", "short")
    )
    series = dict(zip(context.terms, _sample_series(rng, count, length).tolist(), strict=False))
    return ChartData(
        vocabulary.format_fiscal_years(context.style.issue_date, length, form), series, f"（{context.unit}）"
    )


def _format_trend_title(context: DataContext) -> str:
    return f"{context.topic}に関する{context.quantity}の推移"


def _sample_breakdown(context: DataContext, count: int) -> tuple[list[str], list[int]]:
    weights = np.sort(context.rng.uniform(0.4, 1.2, count) ** 2)[::-1]
    amounts = np.ceil(weights * 10 ** context.rng.uniform(2, 3.5)).astype(int).tolist()
    return [*context.terms[: count - 1], "その他"], amounts


def _format_years(context: DataContext, count: int) -> list[str]:
    return vocabulary.format_fiscal_years(
        context.style.issue_date, count, "kanji" if context.style.vertical else "long"
    )


def _format_numbers(context: DataContext, numbers: Sequence[float], decimals: int = 0) -> list[str]:
    texts = [f"{number:,.{decimals}f}" for number in numbers]
    return list(map(vocabulary.convert_to_kanji, texts)) if context.style.vertical else texts


def _make_row(texts: Sequence[str], row: int, first: int, header: bool = False) -> list[Cell]:
    return [
        Cell(text, row, index, header=header, align=None if header else "end")
        for index, text in enumerate(texts, first)
    ]
