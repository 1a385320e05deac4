"""Block rules for markdown-it-py that keep text which the default rules discard, and keep parsing time linear."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, html_block, reference

from .html_tokeniser import COMMENT

# At its `maxNesting` of 100, the parser skips the rest of the container. A list takes two levels, a quotation one.
MAX_BLOCK_LEVEL = 64
MAX_LAZY_LINES = 20  # lines of one quotation that have no `>`

_CONTAINER_MARKERS = re.compile(r"(?:>[ \t]*+|([-+*])[ \t]++)*+")
_RAW_HTML_OPENER = re.compile(r"<(?:(script|style|textarea)(?![^\s>])|(\?)|(!\[CDATA\[)|![a-z])", re.I | re.ASCII)
_DEFINITION = re.compile(r"\[[^\[\]]{1,999}+\]:\s*+(\S++)")


def add_block_rules(parser: MarkdownIt) -> None:
    ruler = parser.block.ruler
    ruler.before("table", "deep_line", _parse_deep_line)
    ruler.at("blockquote", _parse_blockquote, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    ruler.before("paragraph", "lazy_line_limit", _exceeds_lazy_line_limit, {"alt": ["blockquote"]})
    ruler.at("reference", _parse_definition)
    ruler.at("html_block", _parse_closed_html, {"alt": ["paragraph", "reference", "blockquote"]})


def is_prose(destination: str) -> bool:
    """Return whether a link destination is prose, such as `こんにちは`, and not a URL, a path or a fragment."""
    return not destination.isascii() and not re.search(r"[/#]|\.[a-zA-Z]", destination)


def _parse_deep_line(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """From `MAX_BLOCK_LEVEL` on, a line is a paragraph or an item. The indent reached its maximum long before."""
    if state.level < MAX_BLOCK_LEVEL:
        return False
    line = state.src[state.bMarks[start_line] + state.tShift[start_line] : state.eMarks[start_line]]
    markers = _CONTAINER_MARKERS.match(line)
    assert markers
    tag = "li" if markers[1] else "p"
    state.push("deep_line_open", tag, 1)
    inline = state.push("inline", "", 0)
    inline.content, inline.children = line[markers.end() :].strip(" \t"), []
    state.push("deep_line_close", tag, -1)
    state.line = start_line + 1
    return True


def _parse_blockquote(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    if not silent:
        state.env["lazy_line_count"] = 0
    return blockquote(state, start_line, end_line, silent)


def _exceeds_lazy_line_limit(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """End a block quote after `MAX_LAZY_LINES`. Each scans to the next blank line, which would be quadratic."""
    if not silent or state.parentType != "blockquote":
        return False
    state.env["lazy_line_count"] += 1
    return state.env["lazy_line_count"] > MAX_LAZY_LINES


def _parse_definition(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """CommonMark reads `[太郎]: こんにちは` as a link definition, which is invisible."""
    definition = _DEFINITION.match(state.src, state.bMarks[start_line] + state.tShift[start_line])
    return not (definition and is_prose(definition[1])) and reference(state, start_line, end_line, silent)


def _parse_closed_html(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """An unclosed `<!--` or `<script>` would make raw HTML of the rest of the document."""
    start = state.bMarks[start_line] + state.tShift[start_line]
    if state.src.startswith("<!--", start) and not COMMENT.match(state.src, start):
        return False
    if (opener := _RAW_HTML_OPENER.match(state.src, start)) and _find_last_terminator(state, opener) < start:
        return False
    return html_block(state, start_line, end_line, silent)


def _find_last_terminator(state: StateBlock, opener: re.Match[str]) -> int:
    """Return the offset of the last terminator, or -1. Cached, as a search per opener would be quadratic."""
    terminator = f"</{opener[1].lower()}>" if opener[1] else "?>" if opener[2] else "]]>" if opener[3] else ">"
    offsets = state.env.setdefault("terminator_offsets", {})
    if terminator not in offsets:
        matches = re.finditer(re.escape(terminator), state.src, re.I | re.ASCII)
        offsets[terminator] = max((match.start() for match in matches), default=-1)
    return offsets[terminator]
