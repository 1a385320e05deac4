"""ALTO 4.3, the first version with `ReadingOrder` and `BASEDIRECTION`. A block's kind is its layout tag."""

from collections.abc import Sequence

from ....engine.labels import Block, Line
from .exporter import ExportPage, Target
from .shapes import Quad, get_bbox, group_cells, iter_code_points, split_words, to_points
from .xml_writer import CREATOR, NEW_LINE, Xml, escape_xml, make_element, make_schema_attributes, write_document

_NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_SCHEMA = make_schema_attributes(_NAMESPACE, "http://www.loc.gov/standards/alto/v4/alto-4-3.xsd")
_DIRECTIONS = {"horizontal": "ltr", "vertical": "ttb"}


def convert_page(page: ExportPage, target: Target) -> None:
    label = page.label
    software = make_element("processingSoftware", make_element("softwareName", escape_xml(CREATOR)))
    description = make_element(
        "Description",
        make_element("MeasurementUnit", escape_xml("pixel")),
        make_element("sourceImageInformation", make_element("fileName", escape_xml(page.image_name))),
        make_element("Processing", software, ID="made"),
    )
    kinds = dict.fromkeys(block.kind for block in label.blocks)
    tags = make_element("Tags", *(make_element("LayoutTag", ID=kind, LABEL=kind) for kind in kinds))
    references = [make_element("ElementRef", ID=f"r{id}", REF=f"b{id}") for id in page.list_reading_order()]
    order = [make_element("ReadingOrder", make_element("OrderedGroup", *references, ID="order"))] if references else []
    size = {"WIDTH": label.width, "HEIGHT": label.height}
    blocks = (_build_block(block, page.language, cells) for block, cells in group_cells(label.blocks))
    space = make_element("PrintSpace", *blocks, HPOS=0, VPOS=0, **size)
    layout = make_element("Layout", make_element("Page", space, ID="page", PHYSICAL_IMG_NR=1, **size))
    root = make_element("alto", description, tags, *order, layout, **_SCHEMA, SCHEMAVERSION="4.3")
    write_document(root, page, target, ".xml")


def _build_block(block: Block, language: str | None, cells: Sequence[Block] = ()) -> Xml:
    names = {"ID": f"b{block.id}", "TAGREFS": block.kind}
    if block.kind in ("figure", "table"):
        tag = "Illustration" if block.kind == "figure" else "ComposedBlock"
        children = (_build_block(cell, language) for cell in cells)
        return _build_shape(tag, block.quad, *children, TYPE=block.kind, **names)
    direction = _DIRECTIONS[block.direction]
    lines = (
        _build_shape("TextLine", line.quad, _build_strings(line), ID=f"b{block.id}l{index}", BASEDIRECTION=direction)
        for index, line in enumerate(block.lines)
    )
    return _build_shape("TextBlock", block.quad, *lines, LANG=language, BASEDIRECTION=direction, **names)


def _build_strings(line: Line) -> Xml:
    return Xml(make_element("SP").join(map(_build_string, split_words(line))))


def _build_string(word: Line) -> Xml:
    """The schema allows one code point per glyph."""
    glyph = '<Glyph CONTENT="{}" HPOS="{HPOS}" VPOS="{VPOS}" WIDTH="{WIDTH}" HEIGHT="{HEIGHT}"/>'
    glyphs = [glyph.format(escape_xml(point), **_get_position(quad)) for point, quad in iter_code_points(word)]
    return make_element("String", Xml("".join(glyphs)), CONTENT=word.text, **_get_position(word.quad))


def _build_shape(tag: str, quad: Quad, *content: Xml, **attributes: object) -> Xml:
    polygon = make_element("Polygon", POINTS=" ".join(f"{x:g},{y:g}" for x, y in to_points(quad)))
    element = make_element(tag, make_element("Shape", polygon), *content, **attributes, **_get_position(quad))
    return Xml(element + NEW_LINE)


def _get_position(quad: Quad) -> dict[str, int]:
    left, top, right, bottom = get_bbox(quad)
    return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
