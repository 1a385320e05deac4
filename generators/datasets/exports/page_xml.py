"""PAGE XML in the 2019 schema, which OCR-D and Kraken read."""

from collections.abc import Sequence

from ....engine.labels import Block, Line
from .exporter import ExportPage, Target
from .shapes import Quad, group_cells, round_quad, split_words
from .xml_writer import CREATOR, NEW_LINE, Xml, escape_xml, make_element, make_schema_attributes, write_document

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_SCHEMA = make_schema_attributes(_NAMESPACE, f"{_NAMESPACE}/pagecontent.xsd")
_TIME = "1970-01-01T00:00:00Z"  # required; a constant keeps exports reproducible
# Other kinds keep their names.
_TYPES = {"title": "heading", "figure_text": "floating", "cell": "paragraph", "ruby": "other"}
_DIRECTIONS = {
    "horizontal": {"readingDirection": "left-to-right", "textLineOrder": "top-to-bottom"},
    "vertical": {"readingDirection": "top-to-bottom", "textLineOrder": "right-to-left"},
}


def convert_page(page: ExportPage, target: Target) -> None:
    label, properties = page.label, {"Creator": CREATOR, "Created": _TIME, "LastChange": _TIME}
    order = enumerate(page.list_reading_order())
    references = [make_element("RegionRefIndexed", index=index, regionRef=f"b{id}") for index, id in order]
    links = [_build_relation(block) for block in label.blocks if block.parent is not None and block.kind != "cell"]
    page_element = make_element(
        "Page",
        *([make_element("ReadingOrder", make_element("OrderedGroup", *references, id="order"))] if references else []),
        *([make_element("Relations", *links)] if links else []),
        *(_build_region(block, cells) for block, cells in group_cells(label.blocks)),
        imageFilename=page.image_name,
        imageWidth=label.width,
        imageHeight=label.height,
        primaryLanguage=page.language and "Japanese",
    )
    metadata = make_element("Metadata", *(make_element(tag, escape_xml(value)) for tag, value in properties.items()))
    write_document(make_element("PcGts", metadata, page_element, **_SCHEMA), page, target, ".xml")


def _build_relation(block: Block) -> Xml:
    source = make_element("SourceRegionRef", regionRef=f"b{block.id}")
    target = make_element("TargetRegionRef", regionRef=f"b{block.parent}")
    return make_element("Relation", source, target, id=f"r{block.id}", type="link")


def _build_region(block: Block, cells: Sequence[Block] = ()) -> Xml:
    name, coords = f"b{block.id}", _build_coords(block.quad)
    continuation = "true" if block.continues else None
    shared = {"id": name, "custom": f"structure {{type:{block.kind};}}", "continuation": continuation}
    if block.kind in ("figure", "table"):
        tag = "ImageRegion" if block.kind == "figure" else "TableRegion"
        return make_element(tag, coords, *map(_build_region, cells), **shared)
    content = [coords]
    if block.row is not None and block.column is not None:
        spans = {"rowSpan": block.row_span, "colSpan": block.column_span}
        role = make_element("TableCellRole", rowIndex=block.row, columnIndex=block.column, **spans)
        content.append(make_element("Roles", role))
    content += [_build_line(line, f"{name}l{index}") for index, line in enumerate(block.lines)]
    content += [_build_text_equiv("\n".join(line.text for line in block.lines))]
    kind = _TYPES.get(block.kind, block.kind)
    return make_element("TextRegion", *content, type=kind, **shared, **_DIRECTIONS[block.direction])


def _build_line(line: Line, name: str) -> Xml:
    content = (_build_word(word, f"{name}w{index}") for index, word in enumerate(split_words(line)))
    element = make_element("TextLine", _build_coords(line.quad), *content, _build_text_equiv(line.text), id=name)
    return Xml(element + NEW_LINE)


def _build_word(word: Line, name: str) -> Xml:
    pairs = zip(map(_build_coords, word.char_quads), map(_build_text_equiv, word.chars), strict=True)
    glyphs = [f'<Glyph id="{name}g{index}">{coords}{text}</Glyph>' for index, (coords, text) in enumerate(pairs)]
    return make_element("Word", _build_coords(word.quad), Xml("".join(glyphs)), _build_text_equiv(word.text), id=name)


def _build_coords(quad: Quad) -> Xml:
    return Xml('<Coords points="{},{} {},{} {},{} {},{}"/>'.format(*round_quad(quad)))


def _build_text_equiv(text: str) -> Xml:
    return Xml(f"<TextEquiv><Unicode>{escape_xml(text)}</Unicode></TextEquiv>")
