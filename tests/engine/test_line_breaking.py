"""Line breaking: kinsoku at each strictness, unbreakable sequences, and lines with no legal break."""

import pytest

LEVELS = ["very-strict", "strict", "loose", "very-loose"]
FIRST_ALLOWED = {"strict": "々ーっャㇰ", "loose": "‐〜゠～・％", "very-loose": "！？：；ゝヾ℃"}  # JLREQ §C.3
NEVER_ALLOWED = "）〕］｝〉》」』】〟。．、，"


@pytest.mark.parametrize("strictness", LEVELS)
def test_line_start_prohibition_depends_on_strictness(typeset, strictness):
    marks = "".join(FIRST_ALLOWED.values()) + NEVER_ALLOWED
    lines = typeset("\n".join(f"国国３{mark}" for mark in marks), 3, strictness=strictness).lines
    allowed = "".join(FIRST_ALLOWED[level] for level in LEVELS[1 : LEVELS.index(strictness) + 1])
    assert lines[1::2] == [mark if mark in allowed else f"３{mark}" for mark in marks]


@pytest.mark.parametrize("strictness", LEVELS)
def test_no_line_ends_with_an_opening_bracket(typeset, strictness):
    brackets = "（〔［｛〈《「『【〝("
    lines = typeset("\n".join(f"国国国{bracket}国" for bracket in brackets), 4, strictness=strictness).lines
    assert lines[1::2] == [f"{bracket}国" for bracket in brackets]


@pytest.mark.parametrize(
    "whole",
    ["――", "——", "……", "‥‥", "〳〵", "〴〵", "1,234.5", "１２３", "１，０００", "３．５", "￥１０", "$10",
     "５０％", "50%", "25℃", "３㎏", "word", "café", "don't", "don’t"],
)  # fmt: skip
def test_unbreakable_sequences_are_not_split_at_any_offset(typeset, whole):
    paragraphs = ["国" * before + whole + "国" for before in range(1, 7)]
    lines = typeset("\n".join(paragraphs), 6).lines
    assert sum(whole in line for line in lines) == len(paragraphs)


@pytest.mark.parametrize(
    ("text", "strictness", "lines"),
    [
        ("国国国……", "strict", ["国国国", "……"]),
        ("国国国……", "loose", ["国国国…", "…"]),
        ("国国国…―", "very-strict", ["国国国…", "―"]),
        ("国国国￥１", "loose", ["国国国", "￥１"]),
        ("国国国￥１", "very-loose", ["国国国￥", "１"]),
        ("国国国word", "very-loose", ["国国国", "word"]),
        ("国国国１２", "very-loose", ["国国国", "１２"]),
    ],
)
def test_looser_levels_allow_more_breaks(typeset, text, strictness, lines):
    assert typeset(text, 4, strictness=strictness).lines == lines


def test_latin_breaks_at_spaces_and_hyphens_and_keeps_them(typeset):
    lines = typeset("abcdef abcd-abcdef ab", 3)
    assert lines.lines == ["abcdef ", "abcd-", "abcdef ", "ab"]
    assert [lines.get_starts(line)[0] for line in range(4)] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("abcdefabcdefab", ["abcdef", "abcdef", "ab"]),
        ("国abcdefab", ["国", "abcdef", "ab"]),
        ("ーーーーーーー", ["ーーー", "ーーー", "ー"]),
        ("「" * 7, ["「" * 6, "「"]),
        ("abcdef。", ["abcde", "f。"]),  # a word is split before kinsoku is violated
        ("(国)abcdefab", ["(国)", "abcdef", "ab"]),  # a break at a bracket is preferred to one in a word
        ("abc(defab)", ["abc", "(defa", "b)"]),
        ("abc,1abcd", ["abc,", "1abcd"]),
        ("ab1,23456", ["ab1,23", "456"]),  # no break at the comma of a number
    ],
)
def test_a_line_with_no_legal_break_still_breaks(typeset, text, lines):
    assert typeset(text, 3).lines == lines
