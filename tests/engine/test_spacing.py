"""Spacing and justification, in em on the block font. Sections (§) are those of JLREQ."""

import pytest

PIXEL = 1 / 120


def approx_em(expected):
    return pytest.approx(expected, abs=PIXEL * 1.01)


@pytest.mark.parametrize(
    ("text", "gaps"),
    [
        ("国あアー々", [0, 0, 0, 0]),
        ("国、国。国", [0, 1 / 2, 0, 1 / 2]),
        ("国「国」国", [1 / 2, 0, 0, 1 / 2]),
        ("国・国：国", [1 / 4, 1 / 4, 1 / 4, 1 / 4]),
        *((f"国{pair}", [0, 0]) for pair in ("。」", "、」", "」。", "」、", "」」")),  # §3.1.4
        ("「「国", [0, 0]),
        *((f"国{pair}国", [0, 1 / 2, 0]) for pair in ("」「", "、「", "。「")),
        ("国」・「国", [0, 1 / 4, 1 / 4, 0]),
        ("国！国？国", [0, 1, 0, 1]),  # §3.1.6
        ("国！」", [0, 0]),
        ("国！　国", [0, 0, 0]),
        ("三・一四", [0, 0, 0]),  # §3.1.3
        ("二、三日", [0, 0, 0]),
        ("国abc国", [1 / 4, 0, 0, 1 / 4]),  # §3.2.6
        ("あ2024ア", [1 / 4, 0, 0, 0, 1 / 4]),
        ("「ab」", [0, 0, 0]),
        ("国１２Ａ国", [0, 0, 0, 0]),
    ],
)
def test_natural_gaps(typeset, text, gaps):
    assert typeset(text, 10).get_gaps() == approx_em(gaps)


def test_punctuation_with_its_space_fills_a_square(typeset):
    assert typeset("国、国「国」国・国", 10).get_starts() == [0, 1, 2, 3.5, 4, 5, 6, 7.25, 8]


def test_a_word_space_is_a_third_and_an_ideographic_one_a_square(typeset):
    starts = typeset("ab c　国", 10).get_starts()
    assert [starts[3], starts[5]] == approx_em([1 + 1 / 3, 2.5 + 1 / 3])


@pytest.mark.parametrize("text", ["国国国国「国国", "「国国国「国国"])
def test_a_paragraph_starts_at_one_em_and_a_wrapped_line_at_none(typeset, text):
    lines = typeset(text, 5 - text.startswith("「") / 2, indent=1)
    assert lines.lines[1] == "「国国"
    assert (lines.get_starts(0)[0], lines.get_starts(1)) == (1, [0, 0.5, 1.5])


def test_a_typed_indent_is_not_doubled(typeset):
    assert typeset("　国国", 5, indent=1).get_starts() == [0, 1, 2]


def test_latin_has_no_quarter_em_space_at_line_edges(typeset):
    lines = typeset("国国国ab国国国国ab", 4.25)
    assert lines.lines == ["国国国ab", "国国国国", "ab"]
    assert (lines.get_end(0), lines.get_starts(1)[0], lines.get_starts(2)[0]) == (4.25, 0, 0)


@pytest.mark.parametrize(("inline_size", "end"), [(5, 4.5), (4.5, 4.5), (4.75, 4.75)])
def test_the_half_em_after_a_final_stop_is_kept_or_removed_entirely(typeset, inline_size, end):
    lines = typeset("国国国国。国国", inline_size)
    assert lines.lines[0] == "国国国国。"
    assert lines.get_end() == approx_em(end)


# The word space can shrink by 1/12, the dot by 1/2, the comma by 1/2 and the Latin by 1/4. っ cannot start a line.
OVERFULL, OVERFULL_LENGTH = "ab cd・国、国a国。国っっ", 12 + 1 / 3


@pytest.mark.parametrize(
    ("excess", "word", "dot", "comma", "latin"),
    [
        (0, 1 / 3, 1 / 4, 1 / 2, 1 / 4),
        (1 / 12, 1 / 4, 1 / 4, 1 / 2, 1 / 4),
        (1 / 3, 1 / 4, 1 / 8, 1 / 2, 1 / 4),
        (5 / 6, 1 / 4, 0, 1 / 4, 1 / 4),
        (13 / 12, 1 / 4, 0, 0, 1 / 4),
        (4 / 3, 1 / 4, 0, 0, 1 / 8),
    ],
)
def test_compression_uses_ranks_in_order_and_skips_the_full_stop(typeset, excess, word, dot, comma, latin):
    lines = typeset(OVERFULL + "国国", OVERFULL_LENGTH - excess)
    assert lines.lines == [OVERFULL, "国国"]
    assert lines.get_starts()[3] - 1 == approx_em(word)
    assert lines.get_gaps()[3:] == approx_em([0, dot, dot, 0, comma, latin, latin, 0, 1 / 2, 0, 0])
    assert lines.get_end() == approx_em(OVERFULL_LENGTH - excess)


def test_a_line_is_stretched_only_if_compression_is_insufficient(typeset):
    assert typeset(OVERFULL + "国国", OVERFULL_LENGTH - 1.4).lines == [OVERFULL[:-3], "国っっ国国"]


@pytest.mark.parametrize(
    ("slack", "word", "latin", "other"),
    [
        (1 / 12, 5 / 12, 1 / 4, 0),
        (1 / 6 + 1 / 8, 1 / 2, 3 / 8, 0),
        (1 / 6 + 1 / 4 + 1 / 4, 1 / 2, 1 / 2, 1 / 8),
        (1 / 6 + 1 / 4 + 1 / 2 + 0.4, 0.6, 0.6, 0.35),
    ],
)
def test_stretching_uses_ranks_in_order_and_then_all_gaps_equally(typeset, slack, word, latin, other):
    lines = typeset("ab cd国国国abcdef", 5 + 1 / 3 + 1 / 4 + slack)
    assert lines.lines == ["ab cd国国国", "abcdef"]
    assert lines.get_starts()[3] - 1 == approx_em(word)
    assert lines.get_gaps()[3:] == approx_em([0, latin, other, other])


@pytest.mark.parametrize(
    ("line", "length", "gaps"),
    [
        ("国「国」国国", 6, [1 / 2, 0, 0, 1 / 2]),
        ("国、国　国国", 6, [0, 1 / 2, 0, 0]),
        ("国〜国国", 4, [0, 0]),
        ("１２３％国", 5, [0, 0, 0]),
    ],
)
def test_nothing_stretches_beside_punctuation_or_inside_a_number(typeset, line, length, gaps):
    assert typeset(line + "abcdef", length + 0.25).get_gaps() == approx_em([*gaps, 0.25])


def test_the_last_line_is_not_stretched(typeset):
    lines = typeset("国" * 8, 5.4)
    assert lines.get_starts(0) == approx_em([0, 1.1, 2.2, 3.3, 4.4])
    assert lines.get_starts(1) == [0, 1, 2]


@pytest.mark.parametrize("mark", "、。，．")
def test_a_comma_or_stop_hangs_past_the_line_end(typeset, mark):
    text = f"国国国国国{mark}国国"
    assert typeset(text, 5, hanging=True).get_starts() == [0, 1, 2, 3, 4, 5]
    assert typeset(text, 5, hanging=False).lines == ["国国国国", f"国{mark}国国"]


@pytest.mark.parametrize("marks", ["」", "！", "・", "ー", "。」"])
def test_nothing_else_hangs(typeset, marks):
    assert typeset(f"国国国国国{marks}国", 5, hanging=True).lines == ["国国国国", f"国{marks}国"]
