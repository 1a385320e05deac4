"""The label format. `label.schema.json` is generated from these types."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT = 1

Direction = Literal["vertical", "horizontal"]
BlockKind = Literal[
    "title", "heading", "paragraph", "caption", "footnote", "header", "footer",
    "figure", "figure_text", "table", "cell", "ruby",
]  # fmt: skip
Quad = Annotated[
    list[float],
    Meta(
        min_length=8,
        max_length=8,
        description="x and y of four corners in pixels, clockwise from the one that was top left on the clean page",
    ),
]
Index = Annotated[int, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1)]

# The roles of each kind, with its default first. Any other role has the kind "paragraph".
ROLES: dict[BlockKind, tuple[str, ...]] = {
    "title": ("title", "subtitle", "author"),
    "heading": ("section_heading", "deck", "standfirst", "pull_quote", "badge"),
    "paragraph": ("paragraph", "lead", "list_item", "quote", "form_key", "form_value", "checkbox"),
    "caption": ("caption",),
    "footnote": ("footnote",),
    "header": ("page_header", "document_info"),
    "footer": ("page_footer", "page_number"),
    "figure": ("figure", "stamp", "logo", "barcode"),
    "figure_text": ("figure_text",),
    "table": ("table",),
    "cell": ("cell", "header_cell"),
    "ruby": ("ruby",),
}
_TEXT_KINDS: dict[str, BlockKind] = {
    role: kind for kind, roles in ROLES.items() if kind not in ("figure", "table", "ruby") for role in roles
}


def get_role_kind(role: str) -> BlockKind:
    """Return the kind of a text block that has `role`."""
    return _TEXT_KINDS.get(role, "paragraph")


class Line(Struct, gc=False):
    """One drawn line. `chars` holds its grapheme clusters, spaces included, and joins to `text`."""

    text: str
    quad: Quad
    chars: list[Annotated[str, Meta(min_length=1)]]
    char_quads: list[Quad]


class Block(Struct, omit_defaults=True, gc=False):
    """A region of the page. A paragraph that crosses columns has one in each."""

    id: Index
    kind: BlockKind
    direction: Direction
    text: str
    quad: Quad
    lines: list[Line]
    continues: Annotated[bool, Meta(description="Carries on the paragraph of an earlier column or page")] = False
    parent: Annotated[Index, Meta(description="The id of the table, figure or base that it belongs to")] | None = None
    base: (
        Annotated[tuple[Index, Index], Meta(description="Start and end of what a ruby reads in its parent's text")]
        | None
    ) = None
    row: Index | None = None
    column: Index | None = None
    row_span: Count | None = None
    column_span: Count | None = None
    html: Annotated[str, Meta(description="A table's structure and text")] | None = None
    article: Annotated[Index, Meta(description="Which article, on a page with several")] | None = None
    role: Annotated[str, Meta(description="What the block is, in finer terms than `kind`")] | None = None
    level: Annotated[Count, Meta(description="The depth of a section heading or a list item")] | None = None
    checked: Annotated[bool, Meta(description="The state of a checkbox")] | None = None


class Field(Struct):
    """A named value on an invoice or a form."""

    name: str
    text: str
    quad: Quad


class InvoiceItem(Struct):
    """A row of an invoice."""

    description: str | None
    quantity: float | None
    unit_price: float | None
    amount: float | None


class Tax(Struct):
    """The tax at one rate."""

    rate: float | None
    amount: float | None


class InvoiceRecord(Struct):
    """What an invoice says. What the page lacks is null."""

    issuer: str | dict[str, Any] | None
    recipient: str | dict[str, Any] | None
    items: list[InvoiceItem] | None
    subtotal: float | None
    taxes: list[Tax] | None
    total: float | None


class Label(Struct, omit_defaults=True):
    """The label file of one page. `blocks` are in reading order, and `text` is what a reader should transcribe."""

    format: Literal[1]
    id: str
    width: Count
    height: Count
    text: str
    blocks: list[Block]
    meta: Annotated[dict[str, Any], Meta(description="How the page was made")]
    fields: list[Field] | None = None
    record: InvoiceRecord | None = None
