"""hOCR 1.2. Reading order is the order of the elements, and vertical writing is CSS."""

from collections.abc import Iterable, Sequence
from itertools import chain

from ....engine.labels import Block, Line
from .exporter import ExportPage, Target
from .shapes import Quad, get_bbox, group_cells, is_upright, iter_code_points, round_quad, split_words
from .xml_writer import CREATOR, NEW_LINE, Xml, escape_xml, make_element, write_document

_AREAS = {"figure": "ocr_image", "table": "ocr_table", "header": "ocr_header", "footer": "ocr_footer"}
_CAPABILITIES = ["ocr_page", "ocr_carea", *_AREAS.values(), "ocr_par", "ocr_line", "ocrx_word", "ocr_cinfo"]
_PROPERTIES = ["ocrp_lang", "ocrp_poly"]


def convert_page(page: ExportPage, target: Target) -> None:
    metadata = {
        "system": CREATOR,
        "capabilities": " ".join(_CAPABILITIES + _PROPERTIES),
        "langs": page.language or "unknown",
        "scripts": "Jpan" if page.language else "unknown",
        "number-of-pages": 1,
    }
    head = make_element(
        "head",
        make_element("meta", **{"http-equiv": "Content-Type", "content": "text/html; charset=utf-8"}),
        make_element("title", escape_xml(page.stem)),
        *(make_element("meta", name=f"ocr-{name}", content=value) for name, value in metadata.items()),
    )
    title = f'image "{page.image_name}"; bbox 0 0 {page.label.width} {page.label.height}; ppageno 0'
    areas = (_build_area(block, page.language, cells) for block, cells in group_cells(page.label.blocks))
    body = make_element("body", _build_div(areas, class_="ocr_page", id="page", title=title))
    html = make_element("html", head, body, xmlns="http://www.w3.org/1999/xhtml")
    write_document(Xml(f"<!DOCTYPE html>\n{html}"), page, target, ".hocr")


def _build_area(block: Block, language: str | None, cells: Sequence[Block] = ()) -> Xml:
    position = _format_position(block.quad)
    style = "writing-mode:vertical-rl" if block.direction == "vertical" else None
    lines = [_build_line(line, style) for line in block.lines]
    content = [make_element("p", *lines, class_="ocr_par", lang=language, style=style, title=position)] if lines else []
    content += [_build_area(cell, language) for cell in cells]
    names = {"class": _AREAS.get(block.kind, "ocr_carea"), "id": f"b{block.id}", "data-kind": block.kind}
    return _build_div(content, **names, title=position)


def _build_div(content: Iterable[Xml], **attributes: object) -> Xml:
    """Build a div that is never empty, since an HTML parser reads <div/> as an opening tag."""
    return make_element("div", NEW_LINE, *content, **attributes)


def _build_line(line: Line, style: str | None) -> Xml:
    spans = Xml(" ".join(map(_build_word, split_words(line))))
    element = make_element("span", spans, class_="ocr_line", style=style, title=_format_position(line.quad))
    return Xml(element + NEW_LINE)


def _build_word(word: Line) -> Xml:
    boxes = _join_numbers(chain.from_iterable([get_bbox(quad) for _, quad in iter_code_points(word)]))
    characters = make_element("span", escape_xml(word.text), class_="ocr_cinfo", title=f"x_bboxes {boxes}")
    return make_element("span", characters, class_="ocrx_word", title=_format_position(word.quad))


def _format_position(quad: Quad) -> str:
    polygon = "" if is_upright(quad) else f"; poly {_join_numbers(round_quad(quad))}"
    return f"bbox {_join_numbers(get_bbox(quad))}{polygon}"


def _join_numbers(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))
