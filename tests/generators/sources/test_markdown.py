import pytest

from kumihan.engine.text_spans import Emphasis, Ruby
from kumihan.generators.sources.corpus import open_corpus
from kumihan.generators.sources.markdown import read_markdown
from kumihan.generators.sources.markup import read_passages
from kumihan.generators.sources.record import FigureSpec
from kumihan.layouts.passages import Cell, Passage


def parse_markdown(text):
    return read_passages(text, "markdown")


@pytest.fixture
def open_markdown(tmp_path):
    def open_markdown(text, encoding="utf-8", **options):
        (tmp_path / "a.md").write_bytes(text.encode(encoding))
        return open_corpus([tmp_path / "a.md"], **options)

    return open_markdown


INLINE = {
    "これは**「強調」**を**（甲）**と": ("これは「強調」を（甲）と", Emphasis(3, 7, "bold"), Emphasis(8, 11, "bold")),
    "**注意：**A": ("注意：A", Emphasis(0, 3, "bold")),
    '値は**"x"**だ': ('値は"x"だ', Emphasis(2, 5, "bold")),
    "*猫*と *cat*": ("猫と cat", Emphasis(0, 1, "dots"), Emphasis(3, 6, "bold")),
    "甲 * 乙 * 丙、a_b_c、\\*丁\\*": ("甲 * 乙 * 丙、a_b_c、*丁*",),
    "日本\n語と\n**太字**\nand\n*more*": ("日本語と太字and more", Emphasis(4, 6, "bold"), Emphasis(10, 14, "bold")),
    "[猫](https://example.com)と`a<b>*c*`&amp;1<2": ("猫とa<b>*c*&1<2",),
    "<span class='x'>甲</span><!-- 注 --><u>乙</u><script>x</script>": ("甲乙", Emphasis(1, 2, "side-line")),
    "の<ruby>今日<rp>(</rp><rt>きょう</rt><rp>)</rp></ruby>は": ("の今日は", Ruby(1, 3, ("きょう",))),
    "<ruby>漢<rt>かん</rt>字<rt>じ</rt></ruby>": ("漢字", Ruby(0, 2, ("かん", "じ"))),
    "<RUBY><rb>漢<rb>字<rp>(<rt>かん<rt>じ<rp>)</RUBY>だ": ("漢字だ", Ruby(0, 2, ("かん", "じ"))),
    "<ruby>東京<rt>とうきょう</rt>都<rt>と</rt></ruby>": ("東京都", Ruby(0, 2, ("とうきょう",)), Ruby(2, 3, ("と",))),
    "<ruby>振<rt>ふ</rt>り<rt></rt>仮<rt>が</rt></ruby>": ("振り仮", Ruby(0, 1, ("ふ",)), Ruby(2, 3, ("が",))),
    "<ruby>\n  漢<rt>かん</rt>\n  字<rt>じ</rt>\n</ruby>": ("漢字", Ruby(0, 2, ("かん", "じ"))),
    "<ruby>\n  漢 <rt>かん</rt> 字 <rt>じ</rt>\n</ruby>だ": ("漢字だ", Ruby(0, 2, ("かん", "じ"))),
    "絵画《睡蓮》": ("絵画《睡蓮》",),
}


@pytest.mark.parametrize("text", INLINE)
def test_markup_inside_a_paragraph(text):
    (passage,) = parse_markdown(text)
    assert (passage.text, *passage.marks) == INLINE[text]


def test_lists_hang_by_their_markers():
    assert parse_markdown("9. **甲**\n   - 乙\n\n     続き\n10. 丙\n\n後") == (
        Passage("９．甲", "item", 1, (Emphasis(2, 3, "bold"),), indent=2, first_indent=-2),
        Passage("・乙", "item", 2, indent=3, first_indent=-1),
        Passage("続き", indent=3, first_indent=0),
        Passage("10．丙", "item", 1, indent=2, first_indent=-2),
        Passage("後"),
    )


def test_headings_quotes_code_and_breaks():
    assert parse_markdown("## 甲<br>乙\n> 引用\n\n```\nif a:\n\n    b  <c>\n```\n上<br>\n下\n\u3000次") == (
        Passage("甲\u3000乙", "heading", 2),
        Passage("引用", indent=2),
        Passage("if a:", indent=1, first_indent=0),
        Passage("b  <c>", indent=3, first_indent=0),
        Passage("上"),
        Passage("下", first_indent=0),
        Passage("\u3000次", first_indent=0),
    )


def test_footnotes():
    assert parse_markdown("猫[^cat]だ。\n\n[^cat]: 獣。") == (
        Passage("猫※1だ。"),
        Passage("※1\u3000獣。", "footnote", indent=2.5, first_indent=-2.5),
    )


def test_a_table():
    (table,) = parse_markdown("|品|値|\n|:-:|-:|\n|**米**<br>麦|1\t2|\n|豆|")
    assert (table.role, table.text) == ("table", "品\t値\n米\u3000麦\t1 2\n豆\t")
    assert table.cells[1:3] == (
        Cell("値", 0, 1, header=True, align="end"),
        Cell("米\u3000麦", 1, 0, align="centre", marks=(Emphasis(0, 1, "bold"),)),
    )


def test_an_html_table_with_spans_and_a_short_row():
    (table,) = parse_markdown('<table>\n<tr><td rowspan="2">甲<td colspan=2>乙\n<tr><td>丙</td></tr>\n</table>')
    assert table.cells == (Cell("甲", 0, 0, 2), Cell("乙", 0, 1, 1, 2), Cell("丙", 1, 1), Cell("", 1, 2))


def test_a_tag_left_open_ends_with_its_paragraph():
    assert parse_markdown("a<b>c<ruby>d<rt>e\n\n次")[1] == Passage("次")


@pytest.mark.parametrize(
    ("text", "title", "author", "paragraphs"),
    [
        ("# 題\n本文\n# 章", "題", None, ("本文", "章")),
        ("# 題", None, None, ("題",)),
        ("## 節\n本文", None, None, ("節", "本文")),
        ('---\ntitle: "題: 副"\nauthor: 作者名\ntags: [a]\n---\n# 章\n本文', "題: 副", "作者名", ("章", "本文")),
        ("+++\ntitle = '題'\n+++\n# 題\n本文", "題", None, ("本文",)),
        ("---\n\n本文\n\n---\n", None, None, ("本文",)),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp932", "\r")])
def test_titles_and_front_matter(open_markdown, text, title, author, paragraphs, encoding, end):
    (record,) = open_markdown(text.replace("\n", end), encoding)
    assert (record.title, record.author, record.paragraphs) == (title, author, paragraphs)


def test_pictures(open_markdown, tmp_path):
    path = tmp_path / "図 1.png"
    path.touch()
    text = '# 題\n![三毛*猫*](<図 1.png>)\n\n甲\n\n乙<img src="図 1.png">\n\n![](https://example.com/a.png)![](b.png)![](c.svg)'
    corpus = open_markdown(text)
    assert corpus[0].paragraphs == ("甲", "乙")
    assert corpus[0].figures == (FigureSpec(str(path), "三毛猫", -1), FigureSpec(str(path), None, 1))
    assert corpus.dropped_notes == {"picture at a URL": 1, "missing picture": 1, "picture in an unknown format": 1}
    assert open_markdown(text, read_figures=False)[0].figures is None


@pytest.mark.parametrize("tag", ["head", "script", "style"])
def test_prose_that_names_a_hidden_tag_keeps_its_text(open_markdown, tag):
    corpus = open_markdown(f"甲<{tag}>見えない</{tag}>乙\n\n丙は<{tag}>に書く。\n\n丁")
    assert corpus[0].paragraphs == ("甲乙", "丙はに書く。", "丁")
    assert corpus.dropped_notes == {f"<{tag}>": 1, f"contents of <{tag}>": 1}


def test_text_that_markdown_itself_drops_is_counted(open_markdown):
    table = "> | 甲 | 乙 |\n> |-|-|\n> | 1\\|2 | 3 | |\n> | 4 | 5 | 余り |\n\n丙|丁\n-|-\n6|7\n"
    assert open_markdown(table).dropped_notes == {"table cell beyond the header": 1}


@pytest.mark.parametrize(
    ("source", "expected", "dropped"),
    [
        ("甲\n\n<!-- 閉じ忘れ\n\n**乙**", ["甲", "<!-- 閉じ忘れ", "乙"], {}),
        ("<!-- 閉じ忘れ\n\n**乙**\n\n<!-- 済み -->", ["<!-- 閉じ忘れ", "乙"], {"comment": 1}),
        ("> <!-- 甲\n\n乙 -->", ["<!-- 甲", "乙 -->"], {}),
        ("<?甲\n\n**乙**", ["<?甲", "乙"], {}),
        ("<script>\n\n**乙**\n\n丙", ["乙", "丙"], {"<script>": 1}),
        ("<!DOCTYPE html>\n\n甲", ["甲"], {"declaration": 1}),
        ("<div>a<b かつ b>c</div>", ["a<b かつ b>c"], {}),
        ('<div><p title="x>甲</p><p>乙</p>', ['<p title="x>甲', "乙"], {}),
        ("<div>&#" + "1" * 5000 + ";", ["&#" + "1" * 5000 + ";"], {}),
        ("a<b and b>c", ["ac"], {"attribute without a value": 1}),
        ("[太郎]: こんにちは", ["[太郎]: こんにちは"], {}),
        ("[甲][a]\n\n[a]: 図.html\n[b]: hello", ["甲"], {"unused link definition": 1}),
        ('[甲](補足) [乙](/a "題")', ["甲 乙"], {"link destination that is not a URL": 1, "link title": 1}),
        ("~~~お知らせ~~~\n甲", ["お知らせ~~~", "甲"], {}),
        ("```c 例\n甲\n```\n```c++\n乙", ["甲", "乙"], {"info string of a code block": 1}),
        ("2020.\n\n甲", ["甲"], {"number of an empty item": 1}),
        ("<ruby><rt>よみ</rt>甲<rp>乙</rp></ruby>", ["甲"], {"<rt> without a base": 1, "text in <rp>": 1}),
        ("![<ruby>甲<rt>こう</rt></ruby><!--乙-->](a.png)", [], {"markup in a caption": 1, "comment": 1}),
        ("---\ntitle: 題\ntags:\n- a\n---\n甲", ["甲"], {"line of front matter": 2}),
        ("---\n注意: 甲\n\n本文である。\n\n---\n乙", ["注意: 甲", "本文である。", "乙"], {}),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_text_is_kept_or_counted(source, expected, dropped):
    document = read_markdown(source)
    assert ([passage.text for passage in document.passages], document.dropped) == (expected, dropped)


@pytest.mark.parametrize("depth", [50, 300])
def test_a_deep_list_keeps_every_item(depth):
    passages = parse_markdown("".join(f"{'  ' * index}- 項{index}\n" for index in range(depth)) + "\n後")
    assert [passage.text for passage in passages] == [*(f"・項{index}" for index in range(depth)), "後"]
    assert (passages[-2].role, passages[-2].indent, passages[-1].indent) == ("item", 12, 0)


@pytest.mark.parametrize("depth", [100, 5000])
def test_a_deep_quotation_keeps_its_text(depth):
    assert parse_markdown("> " * depth + "**奥**\n\n後") == (
        Passage("奥", marks=(Emphasis(0, 1, "bold"),), indent=12),
        Passage("後"),
    )
