"""Each node's geometry. A line is 20 px across, so a character cell starts 5 px into it."""

from dataclasses import dataclass

import numpy as np
import pytest

from kumihan.errors import KumihanError, NoRoomError
from kumihan.layouts import Checkbox, Comb, FieldValue, Image, Overlay, Panel, Row, Rule, Spacer, Stack, Style, Text

BLACK, WHITE, RED = (0, 0, 0), (255, 255, 255), (200, 0, 0)


@dataclass(frozen=True)
class RedPicture:
    aspect: float = 1
    source: str = "red"

    def draw(self, width, height):
        return np.full((height, width, 3), RED, np.uint8)


def test_a_stack_applies_gaps_and_margins_and_skips_empty_children(render):
    [page] = render(Stack(["あ", None, Text("", margin=9), Text("い", margin=(3, 0, 4, "2em")), "う"], gap="1mm"))
    assert render.locate_lines(page) == [(0, 5), (20, 38), (0, 72)]


def test_flexible_spacers_divide_the_free_space(render):
    [page] = render(Stack(["あ", Spacer(), "い", Spacer("3fr"), Stack(["う"])], block_size="1fr"), block_size=260)
    assert render.locate_lines(page) == [(0, 5), (0, 75), (0, 245)]


def test_a_row_resolves_fixed_automatic_and_flexible_tracks(render):
    tracks = [Text("あ", inline_size="25%"), Text("いう", inline_size="auto"), "え", Text("お", inline_size="3fr")]
    [page] = render(Row(tracks, gap=10), inline_size=230)
    assert render.locate_lines(page) == [(0, 5), (60, 5), (90, 5), (133, 5)]


def test_a_track_keeps_its_size_when_its_edges_are_on_half_pixels(render):
    [page] = render(Row([Spacer(), Text("あいう", style=Style(size=11), inline_size="auto"), Spacer()]))
    assert len(page.lines) == 1


@pytest.mark.parametrize(("alignment", "offset"), [("start", 5), ("centre", 25), ("end", 45)])
def test_a_row_aligns_its_children_and_stretches_its_rules(render, alignment, offset):
    [page] = render(Row([Text("あ" * 9, inline_size=30), Rule(2), "い"], gap=4, align_items=alignment))
    assert render.locate_lines(page)[-1] == (40, offset)
    assert [render.get_pixel(page, 35, block) for block in (0, 59, 60)] == [BLACK, BLACK, WHITE]


def test_an_overlay_anchors_its_children_and_follows_reading_order(render):
    corner = Text("い", inline_size="auto", align="end", block_align="end", reading_order=-1)
    [page] = render(Overlay([Text("あ", margin=(30, 0, 0, 50)), corner], block_size="1fr"))
    assert page.text == "い\n\nあ"
    assert render.locate_lines(page) == [(190, 185), (50, 35)]


def test_a_panel_fits_its_content_and_paints_only_the_borders_that_it_has(render):
    [page] = render(Panel("あい", padding=(5, 10), border=(0, 0, 2, 1), inline_size="auto", align="centre"))
    assert render.locate_lines(page) == [(90, 10)]
    pixels = [render.get_pixel(page, *point) for point in ((80, 3), (119, 3), (100, 0), (119, 28), (120, 28))]
    assert pixels == [BLACK, WHITE, WHITE, BLACK, WHITE]


@pytest.mark.parametrize("background", [1.0, "#101040"])
@pytest.mark.parametrize("radius", [0, 4])
def test_inherited_text_stays_legible_on_a_dark_panel(render, background, radius):
    [page] = render(Panel(Stack(["あ", Panel("い", background="paper")]), 5, background, radius=radius))
    assert (render.get_pixel(page, 10, 15), render.get_pixel(page, 10, 35)) == (WHITE, BLACK)


def test_styles_are_inherited_and_em_is_the_size_of_the_node(render):
    [page] = render(Stack([Text("あ", style=Style(size="1.5em"), margin=(0, "1em"))], style=Style(size=20)))
    assert render.locate_quad(page.lines[0].char_quads[0]) == (30, 15, 30, 30)


def test_orthogonal_text_takes_its_length_from_the_block_axis(render, direction):
    other = "vertical" if direction == "horizontal" else "horizontal"
    [page] = render(Stack([Row([Text("あいう", direction=other, inline_size="auto"), "え"]), "お"]))
    assert [block.direction for block in page.blocks] == [other, direction, direction]
    assert render.locate_lines(page)[1:] == [(20, 5), (0, 35)]


@pytest.mark.parametrize(("overflow", "line_count", "size"), [("wrap", 2, 20), ("condense", 1, 20), ("shrink", 1, 10)])
def test_overflow(render, overflow, line_count, size):
    [page] = render(Text("あ" * 20, overflow=overflow, style=Style(size=20)))
    assert (len(page.lines), render.locate_quad(page.lines[0].char_quads[0])[3]) == (line_count, size)


def test_text_that_cannot_be_condensed_legibly_wraps(render):
    [page] = render(Text("あ" * 100, overflow="condense"))
    assert (page.text, len(page.lines)) == ("あ" * 100, 2)


def test_fields_cover_their_own_characters(render):
    parts = ["あ\u200b", FieldValue("first", "いう"), FieldValue("absent", ""), "え", FieldValue("second", "お")]
    [page] = render(Stack([Text(parts), Text("か", field="whole"), Text(field="blank", inline_size=50)]))
    assert [(field.name, field.text, render.locate_quad(field.quad)) for field in page.fields] == [
        ("first", "いう", (11, 6, 18, 8)),
        ("second", "お", (41, 6, 8, 8)),
        ("whole", "か", (1, 26, 8, 8)),
        ("blank", "", (0, 40, 50, 20)),
    ]


def test_a_field_that_crosses_a_page_is_listed_on_both(render):
    pages = render(Text(["あ", FieldValue("long", "い" * 30)]), block_size=20)
    assert [field.text for page in pages for field in page.fields] == ["い" * 19, "い" * 11]
    assert [page.blocks[0].continues for page in pages] == [False, True]


def test_each_line_of_a_string_is_a_paragraph(render):
    assert render(Panel("あ\nい"))[0].text == "あ\n\nい"


def test_long_orthogonal_text_wraps_in_the_rest_of_the_page(render, direction):
    [page] = render(Stack(["あ", Text("い" * 30, direction="vertical" if direction == "horizontal" else "horizontal")]))
    assert [len(line.chars) for line in page.lines] == [1, 18, 12]


def test_equal_texts_stay_separate_paragraphs(render):
    assert render(Stack(["あ", "あ"]))[0].text == "あ\n\nあ"


def test_a_checkbox_labels_its_state(render):
    [page] = render(Stack([Checkbox("あ", checked=True, field="a"), Checkbox("い", field="b")]))
    assert [(block.text, block.role, block.checked) for block in page.blocks] == [
        ("■あ", "checkbox", True),
        ("□い", "checkbox", False),
    ]
    assert [field.text for field in page.fields] == ["■あ", "□い"]


def test_a_comb_centres_each_character_in_its_cell(render):
    [page] = render(Comb("あ1、い", cell_count=5, cell_size=20))
    centres = [start + size / 2 for start, _, size, _ in map(render.locate_quad, page.lines[0].char_quads)]
    assert page.text == "あ1、い"
    assert [centre // 20 for centre in centres] == [0, 1, 2, 3]
    assert [centres[0], centres[1], centres[3]] == pytest.approx([10, 30, 70], abs=1)
    assert [render.get_pixel(page, inline, 2) for inline in (80, 90, 99, 100)] == [BLACK, WHITE, BLACK, WHITE]


def test_an_image_is_the_parent_of_its_caption(render):
    [page] = render(Image(RedPicture(), "あ", inline_size=60, align="end"))
    figure, caption = page.blocks
    assert (render.locate_quad(figure.quad), caption.kind, caption.parent) == ((140, 0, 60, 60), "caption", 0)
    assert (render.locate_lines(page), page.meta["figures"]) == ([(140, 65)], [{"source": "red"}])


@pytest.mark.parametrize(
    ("build_tree", "error", "message"),
    [
        (lambda: Text("あ", margin="3cm"), KumihanError, "'3cm' is not a length"),
        (lambda: Text("あ", style="loud"), KumihanError, "unknown style 'loud'"),
        (lambda: Panel("あ", background="blue"), KumihanError, "unknown colour 'blue'"),
        (lambda: Text("あ", align="center"), KumihanError, "`align` is one of start, centre, end, not 'center'"),
        (lambda: Text("あ", style={"size": 9}), KumihanError, "`style` is a Style"),
        (lambda: Text("あ", marks=[(0, 1, "い")]), KumihanError, "`marks` holds Ruby"),
        (lambda: Text(3), KumihanError, "`text` is a string"),
        (lambda: Style(tracking="0.2em"), KumihanError, "`tracking` is a number without a unit"),
        (lambda: Image("logo.png"), KumihanError, "'logo.png' does not"),
        (lambda: Stack([3]), KumihanError, "a child is a node or a string, not int"),
        (lambda: Comb("あいう", cell_count=2), KumihanError, "has 2 cells"),
        (lambda: Row([Text("あ", inline_size=150)] * 2), NoRoomError, "need 300 px"),
        (lambda: Row(["あ" * 300]), NoRoomError, "a Row cannot be split"),
        (lambda: Row([Text("あ", inline_size=196), "い"]), NoRoomError, "narrower than one character"),
    ],
)
def test_errors_name_their_cause(render, build_tree, error, message):
    with pytest.raises(error, match=message):
        render(build_tree())
