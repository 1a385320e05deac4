import json

import pytest

import kumihan
from kumihan.errors import KumihanError
from kumihan.layouts.toml_loader import load_toml_layout


@pytest.fixture
def write_layout(tmp_path):
    def write_file(text, encoding="utf-8"):
        (tmp_path / "card.toml").write_bytes(text.encode(encoding))
        return tmp_path / "card.toml"

    return write_file


def generate_pages(path, count=1):
    return list(kumihan.Pages(count=count, layout=str(path), direction="horizontal", noise="none", dpi=100))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
def test_text_is_literal_in_any_encoding(write_layout, encoding):
    [page] = generate_pages(write_layout('[body]\r\ntext = "申込書の{person.name}と<b>"\r\n', encoding))
    assert (page.text, page.meta["layout"]) == ("申込書の{person.name}と<b>", "card")


def test_choice_range_probability_and_repeat(write_layout):
    path = write_layout("""
        [body]
        type = "stack"
        children = [
            {text = [{choice = ["甲", "乙"]}, {range = [1, 2], field = "number"}]},
            {text = "丙", probability = 0.5},
            {text = "丁", repeat = {range = [1, 2]}},
        ]
    """)
    pages = generate_pages(path, 100)
    assert {page.text.replace("\n", "") for page in pages} == {
        a + b + c + d for a in "甲乙" for b in "12" for c in ("", "丙") for d in ("丁", "丁丁")
    }
    assert all(page.fields[0].text == page.text[1] for page in pages)


def test_bindings_describe_one_person_except_in_a_repetition(write_layout):
    children = '[{bind = "person.email"}, {bind = "person.email", repeat = 2}, {bind = "person.email"}]'
    [page] = generate_pages(write_layout(f'body = {{type = "stack", children = {children}}}'))
    first, second, third, last = page.text.split("\n\n")
    assert first == last and len({first, second, third}) == 3


def test_a_flow_sets_the_whole_record_on_numbered_pages(write_layout, tmp_path):
    path = write_layout('template = {paper = "A6", footer = {bind = "page_number"}}\nbody = {type = "flow"}')
    (tmp_path / "text.txt").write_text("あいうえお。" * 200, "utf-8")
    kumihan.generate(tmp_path / "text.txt", tmp_path / "out", layout=str(path), noise="none", workers=1)
    labels = [json.loads(file.read_bytes()) for file in sorted(tmp_path.glob("out/labels/*/*"))]
    assert [label["blocks"][-1]["text"] for label in labels] == [str(number + 1) for number in range(len(labels))]
    assert "".join(label["blocks"][0]["text"] for label in labels) == "あいうえお。" * 200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = 'a'", "missing required field `body`"),
        ("body = {type = 'stak'}", "`body.type` is one of text, "),
        ("body = {type = 'stack', childern = []}", "unknown key `body.childern`; did you mean `children`?"),
        ("body = {type = 'table'}", "`body` is a table, which needs `rows`"),
        (
            "body = {type = 'stack', children = ['a', {text = 'b', margin = '3cm'}]}",
            r"`body.children\[1\].margin` is a length",
        ),
        (
            "body = {type = 'table', rows = [['a', {bind = 'person.nmae'}]]}",
            r"`body.rows\[0\]\[1\].text`.*person.name, ",
        ),
        ("body = {text = 'a', style = {choice = ['small', 'big']}}", r"`body.style.choice\[1\]` is one of"),
        ("body = {text = 'a', style = {colour = 'red'}}", '`body.style.colour` is "#rrggbb"'),
        ("body = {text = 'a', align = 'center'}", "`body.align` is one of start, centre, end, not 'center'"),
        ('body = {text = "a\\nb"}', "`body.text` has a line break"),
        ("body = {text = 'a', probability = 2}", "`body.probability`: Expected `float` <= 1"),
        ("body = {text = 'a', repeat = {range = [3, 1]}}", "`body.repeat` is a constant, "),
        ("body = {text = 'a', bind = 'date'}", "both `text` and `bind`"),
        ("body = {text = 'a'}\ntemplate = {paper = 'A9'}", "`template.paper` is one of A3, "),
        ("body = {text = 'a'}\ntheme = {points = [12, 9]}", "`theme`: points runs from 12"),
        ("body = {bind = 'title'}\nuses_corpus = false", "`body.text` takes text from the corpus"),
        ("body = {text = 申込書}", "line 1.*put quotes"),
    ],
)
def test_a_mistake_is_reported_with_its_key(write_layout, text, message):
    with pytest.raises(KumihanError, match=rf"card\.toml: .*{message}"):
        load_toml_layout(write_layout(text))


def test_values_texts_and_nodes_can_vary_by_direction_or_at_random(write_layout, direction):
    path = write_layout("""
        template = {paper = "business_card", margin = "3mm", landscape = {horizontal = true, vertical = false}}
        body = {choice = [
            {text = {choice = [{horizontal = "横", vertical = "縦"}, "甲"], field = "word"}},
            {type = "stack", children = [{bind = "person.postal_code", field = "code"}]},
        ]}
    """)
    pages = list(kumihan.Pages(count=30, layout=str(path), direction=direction, noise="none"))
    assert {page.width > page.height for page in pages} == {direction == "horizontal"}
    words, codes = ({page.text for page in pages if page.fields[0].name == name} for name in ("word", "code"))
    assert words == {"甲", "横" if direction == "horizontal" else "縦"}
    assert {code[3:6] for code in codes} == {"-00" if direction == "horizontal" else "―〇〇"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("can_split = false\nbody = {text = '申', repeat = 100}", "does not fit one page"),
        ("body = {type = 'overlay', children = ['山田太郎', '鈴木花子']}", "'山田太郎' overlaps '鈴木花子'"),
        ("template = {paper = [91, 55]}\nbody = {text = '申'}", "a page of 91 x 55 px"),
    ],
)
def test_a_page_that_would_mislead_is_refused(write_layout, text, message):
    with pytest.raises(KumihanError, match=message):
        generate_pages(write_layout(text))


@pytest.mark.parametrize("paint", ["0.95", "'#101010'"])
def test_invisible_text_is_refused(write_layout, paint):
    background = f"template = {{background = {{type = 'panel', background = {paint}, block_size = '1fr'}}}}\n"
    with pytest.raises(KumihanError, match="'申込書' is too close to the colour of its background"):
        generate_pages(write_layout(background + "body = {text = '申込書'}"))
    [page] = generate_pages(write_layout(background + "body = {text = '申込書', style = {colour = 'paper'}}"))
    assert page.text == "申込書"


def test_a_last_page_without_text_is_left_out(write_layout, tmp_path):
    path = write_layout("body = {type = 'stack', children = [{text = '申', block_size = '100%'}, {type = 'rule'}]}")
    summary = kumihan.generate(
        output=tmp_path / "out", layout=str(path), noise="none", dpi=100, workers=1, shard="0/20"
    )
    assert summary.pages > 0 and not (tmp_path / "out/skipped.jsonl").exists()


def test_empty_fields_verify_and_export(write_layout, tmp_path):
    cells = "['氏名', {field = 'name'}, {type = 'comb', cell_count = 3, field = 'code'}]"
    path = write_layout(f"body = {{type = 'table', rows = [{cells}]}}")
    kumihan.generate(output=tmp_path / "out", layout=str(path), pages=2, noise="scan", workers=1)
    assert kumihan.verify(tmp_path / "out", workers=1).faults == []
    assert kumihan.export(tmp_path / "out", tmp_path / "funsd", "funsd", workers=1).pages == 2
