"""Splits plain text into paragraphs. Only white space at line ends changes; the text is not normalised."""

import regex

INDENT = "\u3000"

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]")
_LAST_BASE = regex.compile(r"(?r)\P{M}")
JAPANESE = regex.compile(r"[\p{ea=W}\p{ea=F}\p{ea=H}―—…‥]")


def is_blank(text: str) -> bool:
    """Return whether `text` has no visible character."""
    return _VISIBLE.search(text) is None


def split_paragraphs(text: str, join_lines: bool = False) -> tuple[str, ...]:
    """Return one paragraph per line. With `join_lines`, a paragraph continues until a blank or indented line."""
    lines = ["" if is_blank(line) else trim_line(line) for line in text.splitlines()]
    if not join_lines:
        return tuple(filter(None, lines))

    paragraphs: list[list[str]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if not line:
            continue
        if not before or line.startswith(INDENT):
            paragraphs.append([line])
        else:
            paragraphs[-1] += (get_line_separator(before, line), line)
    return tuple("".join(segments) for segments in paragraphs)


def trim_line(line: str) -> str:
    """Strip white space, except leading ideographic spaces, which are an explicit indent."""
    body = line.lstrip()
    return INDENT * line.count(INDENT, 0, len(line) - len(body)) + body.rstrip()


def get_line_separator(before: str, after: str) -> str:
    """Return the replacement for a hard wrap: a space between Latin words, nothing beside Japanese or a hyphen."""
    last = _LAST_BASE.search(before)
    beside_japanese = (last and JAPANESE.match(last[0])) or JAPANESE.match(after)
    hyphenated = before.endswith("-") and before[-2:-1].isalnum()
    return "" if beside_japanese or hyphenated else " "
