import pytest

from kumihan.errors import KumihanError
from kumihan.layouts import Cell, Checkbox, Row, Stack, Table, TableStyle


def get_cells(page):
    return [block for block in page.blocks if block.kind == "cell"]


def test_column_tracks_row_sizes_and_spans(render):
    rows = [[Cell("あ", row_span=2), Cell("い", column_span=2)], ["う"]]
    [page] = render(Table(rows, columns=["4em", "1fr", "3fr"], row_sizes=[30, 40]))
    assert [(cell.text, cell.row, cell.column, render.locate_quad(cell.quad)) for cell in get_cells(page)] == [
        ("あ", 0, 0, (0, 0, 40, 70)),
        ("い", 0, 1, (40, 0, 160, 30)),
        ("う", 1, 1, (40, 30, 40, 40)),
        ("", 1, 2, (80, 30, 120, 40)),
    ]
    assert page.blocks[0].html == (
        '<table><tr><td rowspan="2">あ</td><td colspan="2">い</td></tr><tr><td>う</td><td></td></tr></table>'
    )


def test_header_rows_repeat_after_a_split(render):
    rows = [["あ", "い"], *([text, "<"] for text in "かきくけこ")]
    pages = render(Table(rows, ["1fr", "1fr"], row_sizes=[20], header_rows=1), block_size=85)
    assert [page.text for page in pages] == ["あ\tい\nか\t<\nき\t<\nく\t<", "あ\tい\nけ\t<\nこ\t<"]
    assert [cell.role for cell in get_cells(pages[1])] == ["header_cell"] * 2 + ["cell"] * 4
    assert pages[1].blocks[0].continues
    assert pages[1].blocks[0].html.startswith("<table><tr><th>あ</th><th>い</th></tr><tr><td>け</td><td>&lt;</td>")


@pytest.mark.parametrize("columns", [(), ("1fr", "3fr")])
def test_nodes_in_a_cell_are_its_children_and_are_transcribed_in_its_row(render, columns):
    nested = Table([["う", "え"], ["お", "か"]])
    [page] = render(Stack([Table([["あ", Row([Checkbox("い"), "き"])], ["く", nested]], columns), "け"]))
    assert page.text == "あ\t□い き\nく\tう え お か\n\nけ"
    assert (
        page.blocks[0].html
        == "<table><tr><td>あ</td><td>□い き</td></tr><tr><td>く</td><td>う え お か</td></tr></table>"
    )
    assert [(block.kind, block.parent) for block in page.blocks[2:5]] == [
        ("cell", 0),
        ("paragraph", 2),
        ("paragraph", 2),
    ]


def test_the_border_encloses_the_end_space(render):
    [page] = render(Table([["あ", "い"]], ["1fr", "1fr"], row_sizes=[20], end_space=50))
    assert [render.locate_quad(block.quad)[3] for block in page.blocks] == [70, 20, 20]
    assert render.get_pixel(page, 100, 60) == render.get_pixel(page, 50, 69) == (0, 0, 0)


@pytest.mark.parametrize("has_top_rule", [False, True])
def test_the_top_rule_is_optional(render, has_top_rule):
    style = TableStyle("rows", has_top_rule=has_top_rule)
    [page] = render(Table([["あ"], ["い"]], ["1fr"], row_sizes=[20], table_style=style))
    assert [offset for offset in range(45) if render.get_pixel(page, 150, offset) == (0, 0, 0)] == [
        0
    ] * has_top_rule + [20, 39]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (Table([[Cell("あ", row_span=2)]]), "row 1, column 1"),
        (Table([["あ", Cell("い", row_span=2)], [Cell("う", column_span=2)]]), "row 2, column 1"),
        (Table([["あ", "い"]], ["1fr"]), "1 column widths, and a row with 2"),
        (Table(["あ"]), "row 1 of a Table is not a list"),
    ],
)
def test_an_invalid_grid_is_refused(render, table, message):
    with pytest.raises(KumihanError, match=message):
        render(table)
