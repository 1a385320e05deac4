"""Tokenises HTML into tags and text."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

HIDDEN = frozenset({"script", "style", "head"})

# A comment that reaches another `<!--` before its `-->` was left unclosed, and is text.
COMMENT = re.compile(r"<!--(?:-?>|(?:(?!<!--|-->).)*+-->)", re.DOTALL)

# Anything but a well-formed tag is text. `html.parser` recovers as a browser does instead: without a callback, it
# discards the text after the `<` of `a<b の場合` or after an unclosed quote. It also raises ValueError on a
# character reference of over 4,300 digits.
_ATTRIBUTE = re.compile(r"""([\w:@.-]++)(?:\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([^\s"'<>]++)))?""", re.ASCII)
_TAG = re.compile(
    rf"(?P<comment>{COMMENT.pattern})"
    r"|(?P<declaration><(?:![a-zA-Z\[]|\?)[^<>]*+>)"
    rf"|<(?P<slash>/?)(?P<name>[a-zA-Z][\w:.-]*+)(?P<attributes>(?:[\s/]++|{_ATTRIBUTE.pattern})*+)>",
    re.ASCII | re.DOTALL,
)
_ENTITY = re.compile(r"&#?\w{1,32};")


class StartTag(NamedTuple):
    tag: str
    attributes: dict[str, str]


class EndTag(NamedTuple):
    tag: str


class Dropped(NamedTuple):
    """Source text that is omitted, and counted under `kind`."""

    kind: str


Event = StartTag | EndTag | Dropped | str
END_OF_BLOCK = EndTag("")


def tokenise_html(source: str) -> Iterator[Event]:
    position = 0
    for tag in _TAG.finditer(source):
        yield _unescape_text(source[position : tag.start()])
        position = tag.end()
        if not tag["name"]:
            yield Dropped("comment" if tag["comment"] else "declaration")
            continue
        attributes = {
            name.lower(): _unescape_text("".join(value)) for name, *value in _ATTRIBUTE.findall(tag["attributes"])
        }
        yield EndTag(tag["name"].lower()) if tag["slash"] else StartTag(tag["name"].lower(), attributes)
        if any("=" not in attribute[0] for attribute in _ATTRIBUTE.finditer(tag["attributes"])):
            yield Dropped("attribute without a value")  # possibly prose, as in `a<b and b>c`
    yield _unescape_text(source[position:])


def filter_hidden(events: Iterable[Event], hidden: frozenset[str] = HIDDEN) -> Iterator[Event]:
    """Drop the contents of `hidden` elements. An unclosed one drops nothing, since prose may just mention the tag."""
    open_tag, buffered = None, []
    for event in events:
        if open_tag is None and isinstance(event, StartTag) and event.tag in hidden:
            open_tag = event.tag
        if open_tag is None:
            yield event
        elif isinstance(event, EndTag) and event.tag == open_tag:
            yield Dropped(f"contents of <{open_tag}>")
            open_tag, buffered = None, []
        else:
            buffered.append(event)
    if open_tag:
        yield from filter_hidden(buffered, hidden - {open_tag})


def _unescape_text(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
