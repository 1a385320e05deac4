"""Lays out a few units before a run starts, so that a mistake is reported before any output exists."""

from collections import Counter

from ...engine.rendered import render_page
from ...errors import FatalError, KumihanError, NoRoomError
from .batches import UnitReport
from .page_generator import PageGenerator

_PROBE_COUNT = 8  # units of each layout


def probe_user_layouts(generator: PageGenerator) -> None:
    """Raise the first error of a user's layout if all of its first units fail. One failure may be the input's."""
    unit_count = min(generator.unit_count, _PROBE_COUNT)
    for index, source in enumerate(generator.mix.sources):
        if not source.location:
            continue
        errors = (_probe_unit(generator, unit, index, render=True) for unit in range(unit_count))
        if (error := next(errors)) and all(errors):
            raise KumihanError(f"the layout {source.layout.name}: {source.describe_error(error)}") from error


def probe_columns(generator: PageGenerator) -> None:
    """Refuse a `columns` setting that does not fit a layout's paper. The run itself lists any other failure."""
    layouts, counts = generator.mix.layouts, Counter()
    for unit in range(min(generator.unit_count, _PROBE_COUNT * len(layouts) ** 2) if generator.recipe.columns else 0):
        index = generator.sample_parameters(unit).layout_index
        counts[index] += 1
        if counts[index] <= _PROBE_COUNT and isinstance(error := _probe_unit(generator, unit, index), NoRoomError):
            raise NoRoomError(f"the layout {layouts[index].name}: {error}") from error


def _probe_unit(generator: PageGenerator, unit: int, layout_index: int, *, render: bool = False) -> Exception | None:
    """Return the error that the first page of `unit` raises in that layout, if any."""
    report, parameters = UnitReport(), generator.sample_parameters(unit, layout_index)
    try:
        record = generator.load_first_record(unit, parameters, report)
        if not (page := next(generator.lay_out_unit(unit, parameters, record, report), None)):
            return KumihanError("it yielded no page")
        if render:
            render_page(page).label_json()
    except FatalError:
        raise
    except Exception as error:
        return error
    return None
