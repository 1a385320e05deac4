"""Page templates, and the loop that distributes a tree over pages."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...errors import NoRoomError
from ..flow import UNBOUNDED, Item
from ..forme import Forme
from ..geometry import Box, Frame
from ..labels import BlockKind, Direction
from .containers import Stack
from .context import Context
from .node import EMPTY, Node, Space, align_frame
from .style import Edges, Length, look_up

# Width and height in millimetres. The B sizes are Japan's.
PAPER_SIZES = {
    "A3": (297, 420), "A4": (210, 297), "A5": (148, 210), "A6": (105, 148),
    "B4": (257, 364), "B5": (182, 257), "B6": (128, 182),
    "bunko": (105, 148), "shinsho": (103, 182), "shiroku": (127, 188), "tabloid": (273, 406), "blanket": (406, 545),
    "postcard": (100, 148), "business_card": (55, 91),
}  # fmt: skip
_MARGIN_KINDS: dict[str, BlockKind] = {"page_header": "header", "page_footer": "footer"}


class PageInfo(NamedTuple):
    number: int  # the printed page number
    is_first: bool
    is_left: bool
    is_last: bool = False  # known only after the body is measured, as is `items`
    items: Sequence[Item] = ()  # the items of a `Flow` that are on this page


type PerPage = Node | Callable[[PageInfo], Node | None] | None


class PageTemplate(Struct, frozen=True, kw_only=True):
    """The paper, and what surrounds the body. The header, footer and background are horizontal on any page."""

    paper: str | tuple[Length, Length] = "A4"  # a name, or width and height, or a line length and "auto"
    landscape: bool = False
    margin: Edges = "15mm"  # top, right, bottom, left
    gutter: Length = 0  # moves the body away from the binding, so that facing pages mirror each other
    header: PerPage = None  # ends at the top of the body
    footer: PerPage = None  # starts at the bottom of the body
    background: PerPage = None  # fills the paper
    first_page_number: int = 1


def is_left_page(page_number: int, direction: Direction) -> bool:
    """Vertical text is bound on the right, so its odd pages are on the left."""
    return page_number % 2 == (direction == "vertical")


def paginate_tree(body: PerPage, template: PageTemplate, context: Context) -> Iterator[tuple[Forme, PageInfo]]:
    """Yield each page, ready for `Forme.lock`, as soon as it is laid out.

    A node is split over as many pages as it needs. A function is called for a new node whenever the last one is
    finished, until it returns None. Reading order is background, header, body, footer.
    """
    top, right, bottom, left = context.resolve_edges(template.margin)
    root, token = None, 0
    for number in count(template.first_page_number):
        page = PageInfo(number, number == template.first_page_number, is_left_page(number, context.direction))
        if not token:
            if (node := _get_page_node(body, page)) is None:
                return
            root = Stack([node])
            root.shape_subtree(context)
        assert root
        width, height = _resolve_paper(template, context)
        area = Frame(Box(left, top, width - right, height - bottom), context.direction)
        if min(area.inline_size, area.block_size) < 1:
            raise NoRoomError(f"impossible page size: the margins leave no room on a page of {width} x {height} px")
        space = Space(area.inline_size, area.block_size, True, area.block_size)
        fragment = root.measure_box(context, space, token) or EMPTY
        if not space.is_bounded:
            excess = area.block_size - fragment.block_size
            width, height = (width - excess, height) if area.direction == "vertical" else (width, height - excess)
        shift = context.resolve_length(template.gutter) * (-1 if page.is_left else 1)
        box, token = Box(left, top, width - right, height - bottom).translate(shift, 0), fragment.break_token
        page = page._replace(is_last=not token and isinstance(body, Node), items=fragment.items)

        forme = Forme(width, height, context.theme.paper, context.theme.ink)
        _add_margin_box(forme, context, page, template.background, Box(0, 0, width, height), "", "stretch")
        _add_margin_box(forme, context, page, template.header, box._replace(top=0, bottom=top), "page_header", "end")
        fragment.arrange(forme, Frame(box, context.direction), {})
        footer_box = box._replace(top=box.bottom, bottom=height)
        _add_margin_box(forme, context, page, template.footer, footer_box, "page_footer", "start")
        if page.is_last:
            context.cache.clear()  # its tables refer to `context`, and such a cycle would wait for the collector
        yield forme, page
        if page.is_last:
            return


def _get_page_node(node: PerPage, page: PageInfo) -> Node | None:
    return node if node is None or isinstance(node, Node) else node(page)


def _resolve_paper(template: PageTemplate, context: Context) -> tuple[int, int]:
    paper = template.paper
    sides = [f"{side}mm" for side in look_up(PAPER_SIZES, paper, "paper")] if isinstance(paper, str) else paper
    if "auto" in sides:  # the other side is the line length, whichever way the lines run
        length = context.resolve_length(sides[sides[0] == "auto"])
        return (UNBOUNDED, length) if context.direction == "vertical" else (length, UNBOUNDED)
    width, height = map(context.resolve_length, sides)
    return (height, width) if template.landscape else (width, height)


def _add_margin_box(
    forme: Forme, context: Context, page: PageInfo, content: PerPage, box: Box, role: str, position: str
) -> None:
    if node := _get_page_node(content, page):
        context = replace(context, direction="horizontal", kind=_MARGIN_KINDS.get(role)).apply_role(role)
        node.shape_subtree(context)
        fragment = node.measure_whole(context, box.width)
        frame = align_frame(Frame(box, "horizontal"), fragment.block_size, node.block_align or position)
        fragment.arrange(forme, frame, {})
