"""Shared XML output: one document per page, next to its image and with the same stem.

Markup is built as strings, since a tree with a node for each character takes five times as long to write.
"""

import re
from html import escape
from importlib.metadata import version
from typing import NewType

from ..storage import write_file
from .exporter import ExportPage, Target, UnsupportedPageError

Xml = NewType("Xml", str)  # so that the type checker rejects unescaped text

CREATOR = f"Kumihan {version('kumihan')}"
NEW_LINE = Xml("\n")
_WHITE_SPACE = {ord(space): f"&#{ord(space)};" for space in "\t\n\r"}  # a parser would change these
_FORBIDDEN = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


def escape_xml(text: str) -> Xml:
    """Escape `text` for element content or an attribute value."""
    return Xml(text if text.isalnum() else escape(text).translate(_WHITE_SPACE))


def make_element(tag: str, /, *content: Xml, **attributes: object) -> Xml:
    """Build an element. An attribute whose value is None is omitted, and `class_` becomes `class`."""
    present = ((name.rstrip("_"), str(value)) for name, value in attributes.items() if value is not None)
    opening = tag + "".join([f' {name}="{escape_xml(value)}"' for name, value in present])
    return Xml(f"<{opening}>{''.join(content)}</{tag}>" if content else f"<{opening}/>")


def make_schema_attributes(namespace: str, location: str) -> dict[str, str]:
    instance = "http://www.w3.org/2001/XMLSchema-instance"
    return {"xmlns": namespace, "xmlns:xsi": instance, "xsi:schemaLocation": f"{namespace} {location}"}


def write_document(document: Xml, page: ExportPage, target: Target, suffix: str) -> None:
    if _FORBIDDEN.search(document):
        raise UnsupportedPageError("have control characters in their text, which XML cannot hold")
    directory = target.directory / "pages"
    write_file(directory / (page.stem + suffix), f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'.encode())
    write_file(directory / page.image_name, page.sample.image)
