"""Flow and organisation diagrams, as plots for `sketch`."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice

from .geometry import Box
from .sketch import CrowdedError, Sketch, TextLabel

_PADDING, _GAP = 0.5, 2  # em
_MIN_STEP_WIDTH = 6  # em; with narrower steps, a flow diagram runs downward
_FILL_OPACITY = 0.16


def flow_diagram(steps: Sequence[str], sketch: Sketch) -> None:
    """Draw `steps` as boxes joined by arrows."""
    em, gap = sketch.em, round(sketch.em * _GAP)
    width = (sketch.width - gap * (len(steps) - 1)) // len(steps)
    is_row = width >= _MIN_STEP_WIDTH * em
    width = width if is_row else min(sketch.width, round(16 * em))
    labels = sketch.shape_labels(steps, width - 2 * _PADDING * em)
    height = _measure_node_height(sketch, labels) + round(em) * is_row
    gap = gap if is_row else round(gap * 0.7)
    axis, stride = (1, width + gap) if is_row else (1j, height + gap)
    for index, label in enumerate(labels):
        corner = index * stride * axis + (0 if is_row else (sketch.width - width) // 2)
        box = Box(0, 0, width, height).translate(int(corner.real), int(corner.imag))
        _draw_node(sketch, box, label, _FILL_OPACITY)
        if index:
            tip = corner + (height / 2 * 1j if is_row else width / 2) - axis * gap / 4
            arrowhead = [tip, *(tip + axis * (side * em - gap / 2) for side in (0.6j, -0.6j))]
            sketch.add_polygon(arrowhead, sketch.style.get_colour(0))


def organisation_diagram(root: str, branches: Mapping[str, Sequence[str]], sketch: Sketch) -> None:
    """Draw `root` above a row of `branches`, each with its members below it."""
    em, gap = round(sketch.em), round(sketch.em * 0.8)
    width = min((sketch.width + gap) // len(branches) - gap, 12 * em)
    first = (sketch.width - (width + gap) * len(branches) + gap) // 2
    top = sketch.shape_labels([root], sketch.width * 0.7)[0]
    names = sketch.shape_labels(list(branches), width - 2 * _PADDING * em)
    members = iter(sketch.shape_labels(list(chain(*branches.values())), width - (1 + 2 * _PADDING) * em))
    half, bottom = top.box.width // 2 + 2 * em, _measure_node_height(sketch, [top])
    _draw_node(sketch, Box(sketch.width // 2 - half, 0, sketch.width // 2 + half, bottom), top, 2 * _FILL_OPACITY)
    bus_y = bottom + em
    sketch.add_rule(sketch.width // 2, bottom, sketch.width // 2, bus_y)
    sketch.add_rule(first + width // 2, bus_y, first + (width + gap) * (len(branches) - 1) + width // 2, bus_y)
    for index, (name, children) in enumerate(zip(names, branches.values(), strict=True)):
        box = Box(0, 0, width, _measure_node_height(sketch, names)).translate(first + (width + gap) * index, bus_y + em)
        sketch.add_rule(box.left + width // 2, bus_y, box.left + width // 2, box.top)
        _draw_node(sketch, box, name, _FILL_OPACITY)
        trunk_x, left, start = box.left + em // 2, box.left + em, box.bottom
        for label in islice(members, len(children)):
            y = box.bottom + em // 2
            box = Box(left, y, box.right, y + _measure_node_height(sketch, [label]))
            centre_y = (box.top + box.bottom) // 2
            sketch.add_rule(trunk_x, start, trunk_x, centre_y)
            sketch.add_rule(trunk_x, centre_y, left, centre_y)
            _draw_node(sketch, box, label, 0)


def _measure_node_height(sketch: Sketch, labels: list[TextLabel]) -> int:
    return max(label.box.height for label in labels) + round(1.4 * _PADDING * sketch.em)


def _draw_node(sketch: Sketch, box: Box, label: TextLabel, opacity: float) -> None:
    if box.clip(sketch.width, sketch.height) != box:
        raise CrowdedError(f"a diagram does not fit {sketch.width} x {sketch.height} px")
    sketch.add_rectangle(box, sketch.style.lighten_colour(sketch.style.get_colour(0), opacity), outlined=True)
    sketch.add_label(label.place_at((box.left + box.right) / 2, (box.top + box.bottom) / 2))
