"""Bar, line and pie charts, as plots for `sketch`: `sketch(partial(pie_chart, data), look, width, height)`."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil, floor, log10, pi
from typing import NamedTuple

import numpy as np

from .geometry import Box
from .sketch import CrowdedError, Sketch

_MAX_TICK_COUNT = 6
_GRID_OPACITY = 0.2
_MARKERS = (np.exp(np.linspace(0, 2j * pi, 16)), 1.15 * 1j ** np.arange(0.5, 4), -1.35j * 1j ** (np.arange(3) * 4 / 3))


class ChartData(NamedTuple):
    categories: Sequence[str]
    series: dict[str, Sequence[float]]  # one non-negative value per category
    unit: str = ""  # as printed, such as （件）
    decimals: int = 0

    def format_values(self, values: Sequence[float], suffix: str = "") -> list[str]:
        return [f"{value:,.{self.decimals}f}{suffix}" for value in values]


class _Axes(NamedTuple):
    centres: list[float]  # of the categories
    step: float  # px between categories
    baseline: int
    scale: float  # px for a value of 1

    def to_y(self, value: float) -> int:
        return self.baseline - round(value * self.scale)


def column_chart(data: ChartData, sketch: Sketch, *, stacked: bool = False, values: bool = True) -> None:
    """Draw vertical bars. With `values`, print the values that fit; otherwise draw grid lines."""
    table = np.array(list(data.series.values()), float)
    tops = table.cumsum(axis=0) if stacked else table
    axes = _draw_axes(data, sketch, tops.max(), grid=not values)
    width = int(axes.step * (0.6 if stacked or len(table) == 1 else 0.8 / len(table)))
    bars, colours = [], []
    for column, centre in enumerate(axes.centres):
        for row, (value, top) in enumerate(zip(table[:, column], tops[:, column], strict=True)):
            left = round(centre + width * (-0.5 if stacked else row - len(table) / 2))
            bars.append(Box(left, axes.to_y(top), left + width, axes.to_y(top - value) + sketch.style.rule_width))
            colours.append(sketch.style.get_colour(row))
            sketch.add_rectangle(bars[-1], colours[-1], outlined=True)
    if not values:
        return
    labels = sketch.shape_labels(data.format_values(table.T.ravel().tolist()), backgrounds=colours if stacked else ())
    # In a group, a label wider than its bar would overlap the next bar.
    max_width = axes.step if len(table) == 1 and not stacked else width - 2 * stacked
    for bar, label in zip(bars, labels, strict=True) if all(label.box.width <= max_width for label in labels) else ():
        if not stacked:
            sketch.try_add_label(label.place_at((bar.left + bar.right) / 2, bar.top - 1, anchor_y=1))
        elif label.box.height < bar.height:
            sketch.try_add_label(label.place_at((bar.left + bar.right) / 2, (bar.top + bar.bottom) / 2))
    if stacked:
        totals = sketch.shape_labels(data.format_values(tops[-1].tolist()))
        for centre, total, label in zip(axes.centres, tops[-1], totals, strict=True):
            sketch.try_add_label(label.place_at(centre, axes.to_y(total) - 1, anchor_y=1))


def line_chart(data: ChartData, sketch: Sketch, *, values: bool = True) -> None:
    axes = _draw_axes(data, sketch, max(map(max, data.series.values())), grid=not values, has_markers=True)
    lines = [[complex(x, axes.to_y(v)) for x, v in zip(axes.centres, row, strict=True)] for row in data.series.values()]
    for index, points in enumerate(lines):
        _draw_marked_line(sketch, points, points, index)
    numbers = [value for row in data.series.values() for value in row]
    points, offset = [point for line in lines for point in line], sketch.em * 0.45
    for point, label in zip(points, sketch.shape_labels(data.format_values(numbers)), strict=True) if values else ():
        above = label.place_at(point.real, point.imag - offset, anchor_y=1)
        below = label.place_at(point.real, point.imag + offset, anchor_y=0)
        # A label must be nearer to its own point than to any other, and above the axis.
        candidates = (option for option in (above, below) if _find_nearest_point(option.box, points) == point)
        sketch.try_add_label(*(candidate for candidate in candidates if candidate.box.bottom < axes.baseline))


def bar_chart(data: ChartData, sketch: Sketch) -> None:
    """Draw the first series as horizontal bars, each between its category name and its value."""
    values, em = next(iter(data.series.values())), sketch.em
    names = sketch.shape_labels(data.categories, sketch.width * 0.4)
    labels = sketch.shape_labels(data.format_values(values))
    unit = sketch.shape_labels([data.unit])[0].place_at(sketch.width, 0, 1, 0)
    left, top = round(max(name.box.width for name in names) + em / 2), unit.box.bottom
    step = min((sketch.height - top) // len(values), round(em * 2.6))
    scale = (sketch.width - left - max(label.box.width for label in labels) - em) / (max(values) or 1)
    sketch.add_label(unit)
    sketch.add_rule(left, top, left, top + step * len(values))
    for row, (name, value, label) in enumerate(zip(names, values, labels, strict=True)):
        centre, half = round(top + step * (row + 0.5)), round(step * 0.3)
        bar = Box(left, centre - half, left + round(value * scale), centre + half)
        sketch.add_rectangle(bar, sketch.style.get_colour(0), outlined=True)
        sketch.add_label(name.place_at(left - em / 2 + 1, centre, anchor_x=1))
        sketch.add_label(label.place_at(bar.right + em / 3, centre, anchor_x=0))


def pie_chart(data: ChartData, sketch: Sketch) -> None:
    """Draw the first series clockwise from the top, with a legend. `data.unit` follows each value."""
    values, style, em = next(iter(data.series.values())), sketch.style, sketch.em
    colours = [style.get_colour(index) for index in range(len(values))]
    names, texts = sketch.shape_labels(data.categories, sketch.width * 0.35), data.format_values(values, data.unit)
    inside, outside = sketch.shape_labels(texts, backgrounds=colours), sketch.shape_labels(texts)
    legend, margin = max(name.box.width for name in names) + 1.3 * em, max(label.box.width for label in outside)
    radius = min(sketch.height / 2 - sketch.line_advance - em / 3, (sketch.width - legend - margin - 2 * em) / 2)
    if radius < 2 * em:
        raise CrowdedError(f"a pie chart does not fit {sketch.width} x {sketch.height} px")
    centre = complex((sketch.width - legend + margin - em) / 2, sketch.height / 2)
    angles = list(pairwise(2 * pi * subtotal / (sum(values) or 1) for subtotal in accumulate(values, initial=0)))
    for (first, last), colour in zip(angles, colours, strict=True):
        arc = np.linspace(first, last, ceil((last - first) * 16) + 1)
        sketch.add_polygon([centre, *(centre - 1j * radius * np.exp(1j * arc))], colour)
    for first, _ in angles:
        sketch.add_polyline([centre, centre - 1j * radius * np.exp(1j * first)], 1.5 * style.rule_width, style.paper)
    for (first, last), inner, outer in zip(angles, inside, outside, strict=True):
        unit_vector = -1j * np.exp(0.5j * (first + last))
        middle, edge = centre + unit_vector * radius * 0.62, centre + unit_vector * (radius + em / 4)
        inner = inner.place_at(middle.real, middle.imag)
        anchor = unit_vector / max(abs(unit_vector.real), abs(unit_vector.imag))
        if not (np.abs(_get_corners(inner.box) - centre).max() < radius and sketch.try_add_label(inner)):
            sketch.add_label(outer.place_at(edge.real, edge.imag, (1 - anchor.real) / 2, (1 - anchor.imag) / 2))
    x, y = centre.real + radius + em, (sketch.height - sum(name.box.height + em / 3 for name in names)) / 2
    for name, colour in zip(names, colours, strict=True):
        sketch.add_rectangle(_make_swatch_box(x, y + name.box.height / 2, em), colour, outlined=True)
        sketch.add_label(name.place_at(x + 1.2 * em, y, 0, 0))
        y += name.box.height + em / 3


def _draw_axes(data: ChartData, sketch: Sketch, maximum: float, grid: bool, has_markers: bool = False) -> _Axes:
    """Draw the unit and legend at the top, the value axis on the left and the categories at the bottom."""
    em, line_advance, ticks = sketch.em, sketch.line_advance, _compute_ticks(maximum * 1.08, data.decimals)
    unit, *tick_labels = sketch.shape_labels([data.unit, *data.format_values(ticks)])
    sketch.add_label(unit.place_at(0, 0, 0, 0))
    top = max(_draw_legend(list(data.series), sketch, unit.box.width + em, has_markers), line_advance) + line_advance
    left = round(max(label.box.width for label in tick_labels) + em / 2)
    step = (sketch.width - left) / len(data.categories)
    names = sketch.shape_labels(data.categories, step - em / 2)
    baseline = sketch.height - max(name.box.height for name in names) - round(em * 0.4)
    centres = [left + step * (index + 0.5) for index in range(len(names))]
    axes = _Axes(centres, step, baseline, (baseline - top) / ticks[-1])
    for y, label in zip(map(axes.to_y, ticks[::-1]), tick_labels[::-1], strict=True):
        sketch.add_label(label.place_at(left - em / 2 + 1, y, anchor_x=1))
        sketch.add_rule(left, y, sketch.width if grid else left + em / 4, y, _GRID_OPACITY if grid else 1)
    sketch.add_rule(left, top, left, baseline)
    sketch.add_rule(left, baseline, sketch.width, baseline)
    for centre, name in zip(axes.centres, names, strict=True):
        sketch.add_label(name.place_at(centre, baseline + round(em * 0.4), anchor_y=0))
    return axes


def _compute_ticks(maximum: float, decimals: int) -> list[float]:
    """Return ticks from 0 to at least `maximum`, in round steps that `decimals` places can show."""
    maximum = max(maximum, 10**-decimals)
    power = max(10 ** floor(log10(maximum / _MAX_TICK_COUNT)), 10**-decimals)
    step = next(power * factor for factor in (1, 2, 5, 10) if maximum <= power * factor * _MAX_TICK_COUNT)
    return [step * index for index in range(ceil(maximum / step) + 1)]


def _draw_legend(names: list[str], sketch: Sketch, start: float, has_markers: bool) -> int:
    """Draw the legend in rows from x = `start` and return its height, which is 0 for a single series."""
    if len(names) < 2:
        return 0
    em, entries = sketch.em, sketch.shape_labels(names)
    symbol_width = em * (2.3 if has_markers else 1.1)
    total_width = sum(symbol_width + label.box.width + em for label in entries)
    x, y = max(start, (sketch.width - total_width) / 2), sketch.line_advance / 2
    for index, label in enumerate(entries):
        if x + symbol_width + label.box.width > sketch.width:
            x, y = start, y + sketch.line_advance
        if has_markers:
            _draw_marked_line(sketch, [complex(x, y), complex(x + 1.8 * em, y)], [complex(x + 0.9 * em, y)], index)
        else:
            sketch.add_rectangle(_make_swatch_box(x, y, em), sketch.style.get_colour(index), outlined=True)
        sketch.add_label(label.place_at(x + symbol_width, y, anchor_x=0))
        x += symbol_width + label.box.width + em
    return round(y + sketch.line_advance / 2)


def _draw_marked_line(sketch: Sketch, points: list[complex], markers: list[complex], index: int) -> None:
    colour = sketch.style.get_colour(index)
    sketch.add_polyline(points, sketch.em / 8, colour)
    for marker in markers:
        sketch.add_polygon(marker + _MARKERS[index % len(_MARKERS)] * sketch.em * 0.27, colour)


def _make_swatch_box(left: float, centre: float, em: float) -> Box:
    return Box(0, 0, round(em * 0.8), round(em * 0.8)).translate(round(left), round(centre - em * 0.4))


def _get_corners(box: Box) -> np.ndarray:
    return np.array([complex(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)])


def _find_nearest_point(box: Box, points: list[complex]) -> complex:
    centre = complex(box.left + box.right, box.top + box.bottom) / 2
    return min(points, key=lambda point: abs(point - centre))
