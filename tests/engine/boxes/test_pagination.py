import re
from itertools import count

from hypothesis import given, reject, settings
from hypothesis import strategies as st

from kumihan.engine.boxes.context import Context
from kumihan.engine.boxes.pagination import paginate_tree
from kumihan.engine.document import Footnote, Paragraph
from kumihan.errors import NoRoomError
from kumihan.layouts import Flow, PageTemplate, Panel, Row, Rule, Spacer, Stack, Table, Text


def test_pages_have_a_header_a_footer_and_mirrored_margins(render, direction):
    pages = render(
        Stack(["あ", "い"]),
        block_size=20,
        header=lambda page: None if page.is_first else Stack(["か"]),
        footer=lambda page: Text(str(page.number), role="page_number"),
        first_page_number=7,
        gutter=3,
    )
    assert [[(block.text, block.kind, block.role) for block in page.blocks] for page in pages] == [
        [("あ", "paragraph", "paragraph"), ("7", "footer", "page_number")],
        [("か", "header", "page_header"), ("い", "paragraph", "paragraph"), ("8", "footer", "page_number")],
    ]
    assert [page.blocks[-1].lines[0].char_quads[0][0] for page in pages] == (
        [37, 43] if direction == "vertical" else [43, 37]
    )


def test_a_page_of_automatic_size_fits_its_body(render):
    [page] = render(Stack(["あ", Flow(["い" * 36], columns=2)]), paper=(280, "auto"))
    assert sorted((page.width, page.height)) == [80 + 20 + 40, 280]


def test_keep_together_defers_a_node_to_the_next_page(render):
    pages = render(Stack(["あ", Panel(Stack(["い", "う"]), keep_together=True)]), block_size=45)
    assert [page.text for page in pages] == ["あ", "い\n\nう"]


def test_a_node_after_a_flow_follows_its_last_line(render):
    pages = render(Stack([Flow(["あ" * 70]), "い"]), block_size=60)
    assert render.locate_lines(pages[1]) == [(0, 5), (0, 25)]


def test_a_flow_reads_only_what_the_page_needs(render):
    numbers = count()
    flow = Flow("あ" * 20 for _ in numbers)
    next(paginate_tree(flow, PageTemplate(paper=(280, 280), margin=40), Context.from_theme(render.theme)))
    assert next(numbers) < 30


def test_a_footnote_is_at_the_foot_of_the_page_that_holds_its_mark(render):
    style = render.theme.body
    note = Footnote(150, (Paragraph("い", style, "footnote"),))
    first, second, *_ = render(Flow([Paragraph("あ" * 220, style, notes=(note,))]), block_size=120)
    assert [[block.kind for block in page.blocks] for page in (first, second)] == [
        ["paragraph"],
        ["paragraph", "footnote"],
    ]
    assert render.locate_lines(second)[-1] == (0, 105)


def test_a_function_gives_the_body_of_each_page(render):
    bodies = iter([Text("あ"), Stack(["い", "う"])])
    assert [page.text for page in render(lambda page: next(bodies, None), block_size=20)] == ["あ", "い", "う"]


def build_containers(children):
    nodes = st.lists(children, min_size=1, max_size=3)
    spacing = st.sampled_from([0, 4, "1em"])
    return st.one_of(
        st.tuples(st.just(Stack), nodes, st.fixed_dictionaries({"gap": spacing, "margin": spacing})),
        st.tuples(
            st.just(Row), nodes, st.fixed_dictionaries({"gap": spacing, "inline_size": st.sampled_from([None, "auto"])})
        ),
        st.tuples(
            st.just(Panel), nodes, st.fixed_dictionaries({"padding": spacing, "background": st.sampled_from([0, 0.9])})
        ),
        st.tuples(
            st.just(Flow), nodes, st.fixed_dictionaries({"columns": st.integers(1, 2), "floats": st.just(False)})
        ),
        st.tuples(st.just(Table), nodes, st.fixed_dictionaries({"columns": st.sampled_from([(), ("auto", "1fr")])})),
    )


def build_node(spec, texts):
    """`spec` is a text length, None for a rule, or a class with its children and fields."""
    if spec is None:
        return Stack([Rule(), Spacer(3)])
    if isinstance(spec, int):
        texts.append("あいうえおかきくけこさしすせそたちつてと"[len(texts) % 20] * spec)
        return Text(texts[-1])
    cls, children, fields = spec
    nodes = [build_node(child, texts) for child in children]
    if cls is Table:
        return Table([nodes[:2], nodes[2:]], **fields)
    return Panel(Stack(nodes), **fields) if cls is Panel else cls(nodes, **fields)


@settings(max_examples=150)
@given(spec=st.recursive(st.none() | st.integers(0, 90), build_containers, max_leaves=12), size=st.integers(60, 300))
def test_any_tree_sets_all_of_its_text_once_in_order_and_without_overlap(render, spec, size):
    texts = []
    tree = build_node(spec, texts)
    try:
        pages = render(tree, 300, size, footer=Text("1"))
    except NoRoomError:
        reject()
    assert re.sub(r"[\s1]", "", "".join(page.text for page in pages)) == "".join(texts)
