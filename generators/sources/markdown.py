"""Markdown parser. Converts markdown-it-py tokens and embedded HTML to one stream of HTML events."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from ...engine.text_spans import Ruby
from .html_parser import DocumentBuilder
from .html_tokeniser import END_OF_BLOCK, Dropped, EndTag, Event, StartTag, tokenise_html
from .markdown_rules import add_block_rules, is_prose
from .paragraphs import JAPANESE
from .passage_builder import ParsedDocument

_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+) *\n((?:#.*\n|\n)*+[\w-]+ *[:=](?s:.*?))\n(?:\1|\.\.\.) *(?:\n|\Z)")
# YAML or TOML: a key, a continuation, an item, a comment, a table's name, a closing bracket or quote, or nothing.
_METADATA_LINE = re.compile(r"""["']?[\w.-][\w .-]{0,60}["']? *[:=]|[ \t#\[\]}"']|- |-?$""")
_FIELD = re.compile(r"^(title|author) *[:=] *([^\s\[{|>].*)", re.MULTILINE | re.IGNORECASE)


def read_markdown(text: str) -> ParsedDocument:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    front = _FRONT_MATTER.match(text)
    if front and not all(map(_METADATA_LINE.match, front[2].split("\n"))):
        front = None  # prose between two horizontal rules, whose first line has a colon
    body = text[front.end() :] if front else text
    tokens = _create_parser().parse(body)
    document = DocumentBuilder().build_document(_convert_tokens(tokens, {}))
    document.dropped.update("table cell beyond the header" for _ in _find_surplus_cells(tokens, body.split("\n")))
    document.dropped += Counter({"unused link definition": _count_unused_definitions(tokens)})
    if front:
        fields = {name.lower(): _strip_quotes(value) for name, value in _FIELD.findall(front[2])}
        document.title, document.author = fields.get("title"), fields.get("author")
        line_count = sum(1 for line in front[2].split("\n") if line.strip())
        document.dropped += Counter({"line of front matter": line_count - len(fields)})
    return document


@cache
def _create_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True, "inline_definitions": True, "store_labels": True})
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.inline.ruler.at("emphasis", _parse_emphasis)
    add_block_rules(parser)
    return parser


def _parse_emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark needs a space outside `**「…」**`, which Japanese lacks, so next to Japanese ignore the outside."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : min(state.pos + 1, state.posMax)]
    if state.src[start] == "*" and JAPANESE.search(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            # An adjacent bracket determines whether the delimiter opens or closes the emphasis.
            delimiter.open = delimiter.open or (bool(after.strip()) and after not in "」』）】、。")
            delimiter.close = delimiter.close or (bool(before.strip()) and before not in "「『（【")
    return True


def _convert_tokens(tokens: Iterable[Token], footnotes: dict[str, int]) -> Iterator[Event]:
    for token in tokens:
        attributes = {name: str(value) for name, value in token.attrs.items()}
        yield from _find_dropped_link_text(token)
        match token.type:
            case "definition":
                pass
            case "inline":
                yield from _convert_tokens(token.children or (), footnotes)
            case "text" | "text_special" | "code_inline":
                yield token.content
            case "softbreak":
                yield "\n"
            case "html_inline" | "html_block":
                yield from tokenise_html(token.content)
                if token.block:
                    yield END_OF_BLOCK
            case "fence" | "code_block":
                yield from _convert_code_block(token)
            case "image":
                alt = DocumentBuilder().build_document(_convert_tokens(token.children or (), footnotes))
                yield StartTag("img", attributes | {"alt": " ".join(passage.text for passage in alt.passages)})
                yield from map(Dropped, alt.dropped.elements())
                if alt.figures or any(isinstance(mark, Ruby) for passage in alt.passages for mark in passage.marks):
                    yield Dropped("markup in a caption")
            case "footnote_ref" | "footnote_reference_open":
                sign = f"※{footnotes.setdefault(token.meta['label'], len(footnotes) + 1)}"
                yield StartTag("footnote", {"sign": sign}) if token.nesting else sign
            case "footnote_reference_close":
                yield EndTag("footnote")
            case _ if token.nesting < 0:
                yield EndTag(token.tag)
            case _:
                yield StartTag(token.tag, attributes | {"delimiter": token.markup})


def _convert_code_block(token: Token) -> Iterator[Event]:
    """An info string is a language and its options, unless it is prose: `~~~お知らせ~~~` also opens a fence."""
    info = token.info.strip()
    is_text = bool(info) and not info[0].isascii()
    if not is_text and not re.fullmatch(r"[\w+#.-]*", info, re.ASCII):
        yield Dropped("info string of a code block")
    yield from (StartTag("pre", {}), f"{info}\n" * is_text + token.content, EndTag("pre"))


def _find_dropped_link_text(token: Token) -> Iterator[Dropped]:
    if token.attrs.get("title"):
        yield Dropped("link title")
    if token.markup != "autolink" and is_prose(unquote(str(token.attrs.get("href", "")))):
        yield Dropped("link destination that is not a URL")


def _count_unused_definitions(tokens: list[Token]) -> int:
    labels = [token.meta["id"] for token in tokens if token.type == "definition"]
    used_labels = {child.meta.get("label") for token in tokens for child in token.children or () if child.attrs}
    return len(labels) - len(used_labels.intersection(labels))


def _find_surplus_cells(tokens: list[Token], lines: list[str]) -> Iterator[str]:
    """Yield the cells beyond the header's width, which the parser discards silently."""
    width = 0
    for token in tokens:
        width = 0 if token.type == "table_open" else width + (token.type == "th_open")
        if token.type == "tr_open" and width and token.map:
            cells = escapedSplit(lines[token.map[0]].lstrip("> \t").removeprefix("|"))
            yield from filter(str.strip, cells[width:])


def _strip_quotes(value: str) -> str | None:
    value = value.strip()
    return (value[1:-1].strip() if value[0] == value[-1] and value[0] in "\"'" else value) or None
