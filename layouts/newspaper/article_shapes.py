"""Article shapes. A shape is one slot in each of several columns; the last line of a slot is reserved for a rule.

The free area of a page is one slot per column, each within the line range of the next. An article takes some full
slots and then one end of some more, which preserves that invariant. Articles therefore interlock without enclosing a
hole, and the last one can always take the whole free area.
"""

from itertools import pairwise

from numpy.random import Generator

from ..sampling import sample_bool, sample_choice, sample_int
from .grid import Slot, count_lines

type Shape = list[Slot]

# Lengths and areas are in lines.
MIN_SLOT_LINES = 7
_MIN_FREE_LINES = 10  # in the slot where the next article starts
_MIN_FREE_AREA = 30  # for one more article
_MIN_STEP = 4  # between the edges of adjacent slots; a smaller step looks like a mistake
_FULL_SLOT_COUNTS = (0, 0, 0, 1, 2, 3, 99)


def sample_shape(rng: Generator, free: Shape, area: float, span: int) -> Shape | None:
    """Sample a shape of about `area` lines, possibly stepped, for a headline of about `span` columns."""
    shape, full_count = [], sample_choice(rng, _FULL_SLOT_COUNTS)
    for slot in free:
        can_split = slot.lines >= MIN_SLOT_LINES + _MIN_FREE_LINES
        if can_split and (len(shape) >= full_count or area <= slot.lines - _MIN_FREE_LINES):
            break
        shape.append(slot)
        area -= slot.lines - 1
        if len(shape) == len(free) or area < MIN_SLOT_LINES:
            return shape
    partial_count = min(sample_int(rng, (1, 3) if shape else (span, span + 2)), max(int(area / _MIN_FREE_LINES), 1))
    slots = free[len(shape) :][:partial_count]
    stepped_count, step = sample_int(rng, (0, len(slots) - 1)) * sample_bool(rng, 0.5), sample_int(rng, (6, 22))
    steps = [0] * (len(slots) - stepped_count) + [step] * stepped_count
    area += sum(steps) + len(slots)
    boundary = round((sum(slot.start for slot in slots) + area) / len(slots))
    sides = [[Slot(slot.column, slot.start, boundary - step) for slot, step in zip(slots, steps, strict=True)]]
    if shape or free[0].column:  # an article at the top of the page never starts at the far end
        boundary = round((sum(slot.stop for slot in slots) - area) / len(slots))
        far = [Slot(slot.column, boundary + step, slot.stop) for slot, step in zip(slots, steps, strict=True)]
        sides.insert(not sample_bool(rng, 0.2), far)
    for side in sides:
        fits = min(slot.lines for slot in side) >= MIN_SLOT_LINES and slots[0].lines - side[0].lines >= _MIN_FREE_LINES
        if fits and is_connected(shape[-1:] + side, _MIN_STEP):
            return shape + side
    return None


def is_connected(shape: Shape, overlap: int = 0) -> bool:
    """Whether each slot is in the column after the previous slot, and shares more than `overlap` lines with it."""
    return all(
        lower.column == upper.column + 1 and min(upper.stop, lower.stop) - max(upper.start, lower.start) > overlap
        for upper, lower in pairwise(shape)
    )


def subtract_slots(shape: Shape, slots: list[Slot]) -> Shape:
    """Remove `slots`, each from one end of the columns that it spans. The result is empty if one does not fit."""
    remaining = []
    for column, start, stop, _ in shape:
        for slot in slots:
            if slot.column <= column < slot.column + slot.span:
                if slot.start < start or slot.stop > stop:
                    return []
                start, stop = (slot.stop, stop) if slot.start == start else (start, slot.start)
        if stop > start:
            remaining.append(Slot(column, start, stop))
    return remaining


def get_shape_cost(free: Shape, shape: Shape) -> float:
    """Return the penalties for `shape` and for the free area that it leaves."""
    if not (remaining := subtract_slots(free[: len(shape)], shape) + free[len(shape) :]):
        return 0
    cost = 30 * (count_lines(remaining) < _MIN_FREE_AREA)
    cost += 1.5 * (remaining[0].lines == free[-1].lines)  # a rule across the whole page, which editors avoid
    cost += 2.5 * (count_aligned(remaining, "start") == 1)  # the next headline could span only one column
    for upper, lower in (*pairwise(shape), *pairwise(remaining)):
        cost += 2 * (0 < abs(upper.start - lower.start) < _MIN_STEP or 0 < abs(upper.stop - lower.stop) < _MIN_STEP)
    return cost


def count_aligned(shape: Shape, edge: str) -> int:
    """Count the leading slots whose `edge`, "start" or "stop", equals that of the first."""
    first = getattr(shape[0], edge)
    for count, slot in enumerate(shape):
        if getattr(slot, edge) != first:
            return count
    return len(shape)
