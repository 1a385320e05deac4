"""Tables with automatic columns: labels, column widths, and shrinking in small frames."""

import json
from itertools import pairwise

import pytest
from block_font import quads_to_boxes
from layout_checks import find_page_errors

from kumihan.engine.boxes.table_grid import TableStyle
from kumihan.engine.document import HouseRules, ParagraphStyle, TextStyle
from kumihan.engine.flow import BreakToken
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.rendered import render_page
from kumihan.engine.text_spans import Ruby
from kumihan.errors import KumihanError
from kumihan.fonts.catalogue import load_fonts
from kumihan.layouts.passages import Cell
from kumihan.layouts.typography import Typography

MERGED = [
    Cell("国", 0, 0, 2, 1, header=True),
    Cell("日本", 0, 1, 1, 2, header=True),
    Cell("あ", 1, 1, header=True),
    Cell("い", 1, 2, header=True),
    Cell("a<b>&", 2, 0),
    Cell("", 2, 1),
    Cell("日本語", 2, 2, marks=(Ruby(0, 3, ("にほんご",)),)),
]


def make_cells(rows):
    return [Cell(text, row, column) for row, texts in enumerate(rows) for column, text in enumerate(texts)]


@pytest.fixture
def render_table(font_file, direction):
    """A function that lays out a table in columns of the given sizes, on as many pages as it needs."""
    font = load_fonts([str(font_file())])[0]

    def render_pages(cells, inline_size=600, block_size=600, columns=1, **table_style):
        body = ParagraphStyle(TextStyle(font, 22))
        typography = Typography(
            direction, body, HouseRules(), font, table_style=TableStyle(min_width_fraction=0.7, **table_style)
        )
        story, token, pages = typography.story([typography.make_table(cells, "source")]), BreakToken(), []
        paper = Frame.from_size(inline_size * columns + 20, block_size + 20, direction)
        frames = paper.make_subframe(10, 10, inline_size * columns, block_size).columns(columns, 0)
        while token.item == 0 or token.deferred:
            forme, result = Forme(paper.box.right, paper.box.bottom), story.pour(frames, token)
            story.impose(forme, result.pieces)
            pages.append(page := render_page(forme.lock({}), "0", "ink"))
            assert page.image.shape[:2] == (paper.box.bottom, paper.box.right)
            assert not find_page_errors(page.image, json.loads(page.label_json()))
            for cell in get_cells(page):
                for line in cell.lines:
                    ink, (rect,) = quads_to_boxes(line.char_quads), quads_to_boxes(cell.quad)
                    assert (ink[:, :2] > rect[:2]).all() and (ink[:, 2:] < rect[2:]).all()
            token = result.break_token
        return pages

    return render_pages


def get_cells(page):
    return [block for block in page.blocks if block.kind == "cell"]


def get_box(block):
    return Box(*quads_to_boxes(block.quad)[0].astype(int).tolist())


def test_a_table_is_labelled_with_its_html_and_every_cell(render_table):
    (page,) = render_table(MERGED)
    table = page.blocks[0]
    assert (table.kind, table.lines) == ("table", [])
    assert table.html == (
        '<table><tr><th rowspan="2">国</th><th colspan="2">日本</th></tr><tr><th>あ</th><th>い</th></tr>'
        "<tr><td>a&lt;b&gt;&amp;</td><td></td><td>日本語</td></tr></table>"
    )
    actual = [(c.text, c.parent, c.row, c.column, c.row_span, c.column_span) for c in get_cells(page)]
    assert actual == [(c.text, 0, c.row, c.column, c.row_span, c.column_span) for c in MERGED]
    assert page.text == "国\t日本\nあ\tい\na<b>&\t\t日本語"


def test_cells_tile_the_table_in_reading_order(render_table, direction):
    (page,) = render_table(MERGED)
    table_frame = Frame(get_box(page.blocks[0]), direction)
    rects = [table_frame.to_logical(get_box(cell)) for cell in get_cells(page)]
    assert (
        sum(inline_size * block_size for *_, inline_size, block_size in rects)
        == table_frame.inline_size * table_frame.block_size
    )
    assert rects == sorted(rects, key=lambda rect: (rect[1], rect[0]))


@pytest.mark.parametrize(("ruling", "ruled"), [("grid", True), ("none", False)])
def test_a_ruled_table_has_ink_along_its_cells_edges(render_table, ruling, ruled):
    (page,) = render_table(MERGED, ruling=ruling, header_tint=0)
    left, top, right, _ = get_box(get_cells(page)[5])
    assert set(page.image[top, left:right, 0].tolist()) == {0 if ruled else 255}


def test_a_long_cell_wraps_and_short_ones_do_not(render_table):
    (page,) = render_table(make_cells([["あいうえお", "12,345", "かきくけこ" * 12]]))
    assert [len(cell.lines) for cell in get_cells(page)] == [1, 1, 4]


def test_a_table_splits_between_rows_but_not_inside_a_span(render_table):
    cells = []
    for row in range(30):
        cells += [Cell("国", row, 0, 3)] * (row % 3 == 0) + [Cell(str(row), row, 1)]
    pages = render_table(cells, block_size=330, columns=2)
    parts = [block for page in pages for block in page.blocks if block.kind == "table"]
    assert len(pages) > 1 and [part.continues for part in parts] == [False] + [True] * (len(parts) - 1)
    assert all(part.html.count("<tr>") == 3 * part.html.count('rowspan="3"') for part in parts)
    assert [cell.text for page in pages for cell in get_cells(page)] == [cell.text for cell in cells]
    assert "\n\n" not in pages[0].text


def test_text_shrinks_as_the_frame_narrows_and_no_text_is_lost(render_table):
    rows, sizes = [["あいうえおかき", "1,234", "日本語", "abcdef", "さしす"]] * 2, []
    for inline_size in (700, 300, 200, 100, 60):
        (page,) = render_table(make_cells(rows), inline_size)
        assert page.text == "\n".join(map("\t".join, rows))
        sizes.append(page.label.meta["smallest_text"])
    assert sizes[0] == 20 and sizes[-1] < 9 and all(a >= b for a, b in pairwise(sizes))


def test_a_row_larger_than_the_frame_is_set_smaller(render_table):
    (page,) = render_table(make_cells([["あ" * 200]]), 300, 150)
    assert page.text == "あ" * 200


@pytest.mark.parametrize(("rows", "inline_size"), [([["あ"] * 30], 100), ([["あ" * 3000]], 100)])
def test_a_table_that_cannot_fit_is_refused(render_table, rows, inline_size):
    with pytest.raises(KumihanError, match=r"row 1 of a table .* does not fit"):
        render_table(make_cells(rows), inline_size, 200)
