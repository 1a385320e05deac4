import pytest

from kumihan.generators.sources.paragraphs import split_paragraphs


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n", "\n \t\u3000\n", "\n\u200b\n", "\u2028", "\x0c"])
def test_any_line_end_ends_a_paragraph(end):
    assert split_paragraphs(f"{end}春。{end}夏。{end}") == ("春。", "夏。")


def test_only_the_ideographic_indent_survives_trimming():
    assert split_paragraphs("\u3000春\u3000\n \t夏 \n \u3000\u3000秋") == ("\u3000春", "夏", "\u3000\u3000秋")


def test_code_points_are_kept():
    text = "１２ ｶﾞ\tか\u3099\u200b葛\U000e0100\ufa19 a<b>c"
    assert split_paragraphs(text) == (text,)


@pytest.mark.parametrize(
    ("text", "paragraphs"),
    [
        ("吾輩は\n猫である。\n\n名前は\r\nまだ無い。", ("吾輩は猫である。", "名前はまだ無い。")),
        ("I am\na cat,\ncafé\nété", ("I am a cat, café été",)),
        ("これは\nOCR\nです", ("これはOCRです",)),
        ("葛\U000e0100\nA", ("葛\U000e0100A",)),
        ("そして―\n―ﾈｺ\nｶﾅ", ("そして――ﾈｺｶﾅ",)),
        ("well-\nknown -\nyes", ("well-known - yes",)),
        ("\u3000春は\nあけぼの。\n\u3000夏は\n夜。", ("\u3000春はあけぼの。", "\u3000夏は夜。")),
    ],
)
def test_hard_wrapped_lines_are_joined(text, paragraphs):
    assert split_paragraphs(text, join_lines=True) == paragraphs
