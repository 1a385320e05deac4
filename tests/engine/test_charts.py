"""Charts and diagrams: shapes match the printed values, and all text is labelled and free of overlaps."""

import json
from functools import partial

import numpy as np
import pytest
from block_font import quads_to_boxes
from hypothesis import given
from hypothesis import strategies as st
from layout_checks import find_page_errors

from kumihan.engine.charts import ChartData, bar_chart, column_chart, line_chart, pie_chart
from kumihan.engine.diagrams import flow_diagram, organisation_diagram
from kumihan.engine.document import TextStyle
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.rendered import render_page
from kumihan.engine.sketch import CrowdedError, SketchLook, sketch
from kumihan.fonts.catalogue import load_fonts

PALETTE = ((200, 0, 0), (0, 250, 0), (0, 0, 200), (250, 250, 0))
DATA = ChartData(["あ", "い", "う"], {"か": [1250, 430, 2900]}, "（国）")
TWO_SERIES = DATA._replace(series=DATA.series | {"き": [800, 950, 700]})


@pytest.fixture(scope="module")
def render_plot(font_file):
    look = SketchLook(TextStyle(load_fonts([str(font_file())])[0], 20), PALETTE)

    def render_plot(plot, width=600, height=400):
        forme, frame = Forme(width + 20, height + 20), Frame(Box(10, 10, width + 10, height + 10), "horizontal")
        sketch(plot, look, width, height).measure_fragment(0, frame, height, True).arrange(forme, frame, {})
        page = render_page(forme.lock({}), "0", "ink")
        figure, *labels = page.blocks
        assert figure.kind == "figure" and {(block.kind, block.parent) for block in labels} == {("figure_text", 0)}
        ink, (figure_box,) = quads_to_boxes(page.char_quads), quads_to_boxes(figure.quad)
        assert (ink[:, :2] >= figure_box[:2] - 2).all() and (ink[:, 2:] <= figure_box[2:] + 2).all()
        assert not find_page_errors(page.image, json.loads(page.label_json()))
        return page

    return render_plot


def get_centres(page):
    return {block.text: quads_to_boxes(block.quad).reshape(2, 2).mean(axis=0) for block in page.blocks[1:]}


def get_colour_mask(page, index):
    return (page.image == PALETTE[index]).all(axis=2)


def read_axis_value(page, y):
    """Return the value at height `y`, from the axis labels."""
    centres = get_centres(page)
    return 3000 * (centres["0"][1] - y) / (centres["0"][1] - centres["3,000"][1])


def test_columns_reach_their_printed_values(render_plot):
    page = render_plot(partial(column_chart, DATA))
    for name, value in zip(DATA.categories, DATA.series["か"], strict=True):
        x = get_centres(page)[name][0]
        assert read_axis_value(page, get_colour_mask(page, 0)[:, int(x)].argmax()) == pytest.approx(value, abs=40)
        assert get_centres(page)[f"{value:,}"][0] == pytest.approx(x, abs=2)


def test_a_stack_reaches_its_printed_total(render_plot):
    page = render_plot(partial(column_chart, TWO_SERIES, stacked=True))
    for total in (2050, 1380, 3600):
        x, y = get_centres(page)[f"{total:,}"].astype(int)
        assert read_axis_value(page, y + get_colour_mask(page, 1)[y:, x].argmax()) == pytest.approx(total, abs=50)


def test_a_line_passes_through_its_values(render_plot):
    page = render_plot(partial(line_chart, DATA))
    for name, value in zip(DATA.categories, DATA.series["か"], strict=True):
        rows = np.flatnonzero(get_colour_mask(page, 0)[:, int(get_centres(page)[name][0])])
        assert read_axis_value(page, rows.mean()) == pytest.approx(value, abs=40)


def test_bars_are_in_proportion(render_plot):
    page = render_plot(partial(bar_chart, DATA))
    lengths = np.array(
        [get_colour_mask(page, 0)[int(get_centres(page)[name][1])].sum() + 2 for name in DATA.categories]
    )
    assert lengths / lengths[-1] * 2900 == pytest.approx(DATA.series["か"], abs=10)


def test_wedges_are_in_proportion_and_antialiased(render_plot):
    page = render_plot(partial(pie_chart, ChartData(DATA.categories, {"": [62.5, 30, 7.5]}, "%", 1)))
    areas = np.array([get_colour_mask(page, index).sum() for index in range(3)])
    assert areas / areas.sum() * 100 == pytest.approx([62.5, 30, 7.5], abs=1)
    assert {"62.5%", "30.0%", "7.5%"} < set(get_centres(page))
    red, green, blue = page.image.transpose(2, 0, 1)
    assert ((red > 210) & (red < 245) & (green == blue) & (green > 60) & (green < 200)).sum() > 100


@pytest.mark.parametrize(("width", "axis"), [(600, 0), (250, 1)])
def test_a_narrow_flow_diagram_is_vertical(render_plot, width, axis):
    centres = get_centres(render_plot(partial(flow_diagram, ["あ", "い", "う"]), width))
    assert (
        centres["あ"][axis] < centres["い"][axis] < centres["う"][axis]
        and centres["あ"][1 - axis] == centres["う"][1 - axis]
    )


def test_an_organisation_is_read_branch_by_branch(render_plot):
    page = render_plot(partial(organisation_diagram, "国", {"あ": ["か", "き" * 14], "い": ["さ"]}))
    assert [block.text for block in page.blocks[1:]] == ["国", "あ", "か", "き" * 14, "い", "さ"]


def test_labels_that_do_not_fit_raise_an_error(render_plot):
    with pytest.raises(CrowdedError):
        render_plot(partial(column_chart, DATA), 120, 60)


@given(
    st.sampled_from([column_chart, partial(column_chart, stacked=True), line_chart, bar_chart, pie_chart]),
    st.lists(st.lists(st.integers(0, 10**6), min_size=4, max_size=4), min_size=1, max_size=3),
    st.integers(1, 9),
    st.integers(200, 600),
    st.integers(150, 350),
)
def test_any_chart_is_valid_or_raises_crowded_error(render_plot, plot, rows, length, width, height):
    data = ChartData([kana * length for kana in "あいうえ"], dict(zip("かきく", rows, strict=False)), "%")
    try:
        page = render_plot(partial(plot, data), width, height)
    except CrowdedError:
        assert width < 450 or height < 300 or plot is pie_chart
    else:
        assert set(data.categories) < set(get_centres(page))
