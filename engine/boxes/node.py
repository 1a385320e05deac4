"""The base class of the box tree: margins, sizes, alignment and the change of writing direction.

Layout has two passes. `measure_box` is pure, and returns a `Fragment`; that fragment's `arrange` adds blocks to a page.
`arrange` may receive a frame of a larger block size than was measured, and each node decides how to use the excess.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...errors import KumihanError, NoRoomError
from ..document import ALIGNMENT_FRACTIONS, ParagraphStyle
from ..flow import UNBOUNDED, Fragment
from ..forme import Forme
from ..geometry import Frame
from ..labels import Direction
from .context import Context, ShapingKey
from .style import Edges, Length, Style, check_choice, get_flex

Position = Literal["start", "centre", "end"]
type Keys = dict[str, Any]

EMPTY = Fragment(0, lambda forme, frame, keys: None)
_STYLE_TYPES = (type(None), str, Style, ParagraphStyle)


class Space(NamedTuple):
    """The constraints that a parent gives a child."""

    inline_size: int
    block_size: int = UNBOUNDED  # what is left in the page or column
    force: bool = False  # the page or column is empty, so deferring to the next one would not help
    container_size: int = UNBOUNDED  # the block size of the whole page or column

    @property
    def is_bounded(self) -> bool:
        return self.block_size < UNBOUNDED // 2


class Node(Struct, frozen=True, eq=False, kw_only=True):
    """A box. Its margin, sizes and alignment are in the axes of its parent; `direction` is that of its content."""

    style: str | Style | ParagraphStyle | None = None
    role: str | None = None
    margin: Edges = 0
    inline_size: Length | None = None  # None fills the parent, and "auto" fits the content
    block_size: Length | None = None  # a minimum; in `fr`, a fraction of the parent's free space
    align: Position | None = None
    block_align: Position | Literal["stretch"] | None = None
    direction: Direction | None = None
    keep_together: bool = False
    reading_order: int = 0  # siblings are read in ascending order of this, then in the order of the tree

    can_split: ClassVar[bool] = False

    def __post_init__(self) -> None:
        # Errors are raised here, and not during layout, so that a traceback ends at the user's line.
        if self.align or self.block_align or self.direction:
            check_choice("align", self.align, (None, "start", "centre", "end"))
            check_choice("block_align", self.block_align, (None, "start", "centre", "end", "stretch"))
            check_choice("direction", self.direction, (None, "horizontal", "vertical"))
        if not isinstance(self.style, _STYLE_TYPES):
            raise KumihanError(f"`style` is a Style or the name of one, not {self.style!r}")

    @property
    def child_nodes(self) -> Sequence[Node]:
        return ()

    @property
    def flex(self) -> float:
        """The node's weight in the distribution of free block space."""
        return get_flex(self.block_size)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        """Return the part of the content from `token` that fits `space`, or None to defer it."""
        raise NotImplementedError

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        return max((child.measure_inline_size(context, minimum) for child in self.child_nodes), default=0)

    def iter_paragraphs(self, context: Context) -> Iterator[ShapingKey]:
        """Yield the paragraphs of the subtree, for `Context.shape_batch`. `context` is from `resolve_context`."""
        for child in self.child_nodes:
            if (child, "prepared") not in context.cache:
                yield from child.iter_paragraphs(child.resolve_context(context))

    def resolve_context(self, context: Context) -> Context:
        """Return the context of the node's content, given that of its parent."""
        context = context.apply_role(self.role) if self.role else context
        context = context.apply_style(self.style) if self.style else context
        return replace(context, direction=self.direction) if self.direction else context

    def shape_subtree(self, context: Context) -> None:
        """Shape all the text of the subtree in one batch. This only saves time."""
        if (self, "prepared") not in context.cache:
            context.shape_batch(self.iter_paragraphs(self.resolve_context(context)))
            context.cache.update({(node, "prepared"): True for node in (self, *self.child_nodes)})

    def measure_block_size(self, context: Context, inline_size: int) -> int:
        self.shape_subtree(context)
        return self.measure_whole(context, inline_size).block_size

    def measure_inline_size(self, parent: Context, minimum: bool = False) -> int:
        """Return the max-content inline size with margins or, with `minimum`, the size that wrapping text needs."""
        context = self.resolve_context(parent)
        _, end, _, start = context.resolve_edges(self.margin)
        size = self.inline_size
        if size is None or (isinstance(size, str) and size.endswith(("auto", "fr", "%"))):
            return start + self._measure_auto_size(parent, context, minimum) + end
        return start + context.resolve_length(size) + end

    def arrange_in(self, forme: Forme, frame: Frame, context: Context, **keys: Any) -> None:
        """Add the whole node to `forme`, filling `frame`, in the frame's direction. `keys` go on every block."""
        self.measure_whole(replace(context, direction=frame.direction), frame.inline_size).arrange(forme, frame, keys)

    def measure_whole(self, parent: Context, inline_size: int, is_track: bool = False) -> Fragment:
        return self.measure_box(parent, Space(inline_size, force=True), is_track=is_track) or EMPTY

    def measure_box(self, parent: Context, space: Space, token: Any = 0, is_track: bool = False) -> Fragment | None:
        """`measure_content` with margins and sizes. With `is_track`, the parent has applied `inline_size` already."""
        context = self.resolve_context(parent)
        margin = before, end, after, start = context.resolve_edges(self.margin) if self.margin else (0, 0, 0, 0)
        inline_size = free_size = space.inline_size - start - end
        if self.inline_size == "auto" and not is_track:
            inline_size = min(self._measure_auto_size(parent, context, False), free_size)
        elif self.inline_size is not None and not (is_track or get_flex(self.inline_size)):
            inline_size = min(context.resolve_length(self.inline_size, free_size), free_size)
        if inline_size < 0:
            raise NoRoomError(f"the margins of a {type(self).__name__} exceed the {space.inline_size} px that it has")
        min_size = 0 if token else self.resolve_block_size(context, space)
        inner = Space(inline_size, space.block_size - before - after, space.force, space.container_size)
        if context.direction == parent.direction:
            fragment = self.measure_content(context, inner, token)
        else:
            fragment = self._measure_orthogonal(context, inner, min_size)
        if fragment is None or (fragment.break_token and self.keep_together and not space.force):
            return None
        if fragment is EMPTY and not (min_size or self.flex):
            return EMPTY
        block_size = before + max(fragment.block_size, min_size) + after
        if block_size > space.block_size and not space.force:
            return None
        if block_size > space.block_size and not self.can_split:
            sizes = f"{block_size} px, and the page or column has {space.block_size} px"
            raise NoRoomError(f"a {type(self).__name__} cannot be split: it needs {sizes}")
        if not self.margin and inline_size == free_size:
            return fragment._replace(block_size=block_size)
        inline = start + align_offset(free_size - inline_size, self.align)
        arrange = partial(_arrange_inset, fragment, inline, inline_size, margin)
        return fragment._replace(block_size=block_size, arrange=arrange)

    def resolve_block_size(self, context: Context, space: Space) -> int:
        if self.block_size in (None, "auto") or get_flex(self.block_size):
            return 0
        return context.resolve_length(self.block_size, space.container_size if space.is_bounded else 0)

    def _measure_auto_size(self, parent: Context, context: Context, minimum: bool) -> int:
        if context.direction == parent.direction:
            return ceil(self.measure_content_inline_size(context, minimum))
        length = self.resolve_block_size(context, Space(0)) or ceil(self.measure_content_inline_size(context, False))
        return (self.measure_content(context, Space(length, force=True), 0) or EMPTY).block_size

    def _measure_orthogonal(self, context: Context, space: Space, fixed_size: int) -> Fragment:
        """The content's lines run along the parent's block axis. They are as long as they need, and never split."""
        # Long lines wrap in the rest of the page, unless less than half of it is left.
        max_length = space.block_size if 2 * space.block_size > space.container_size else space.container_size
        length = fixed_size or min(ceil(self.measure_content_inline_size(context, False)), max_length)
        content = self.measure_content(context, Space(length, force=True), 0) or EMPTY
        if content.block_size > space.inline_size and space.is_bounded:
            sizes = f"{content.block_size} px across its lines, and has {space.inline_size} px"
            raise NoRoomError(f"a {context.direction} {type(self).__name__} needs {sizes}")

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> object:
            frame = align_frame(frame, length, "centre")
            return content.arrange(forme, Frame(frame.box, context.direction), keys)

        return content if content is EMPTY else Fragment(length, arrange)


class BoundNode(NamedTuple):
    """A node with its context, which makes it an item for a `Story`."""

    node: Node
    context: Context

    def measure_fragment(self, start: Any, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        self.node.shape_subtree(self.context)
        return self.node.measure_box(
            self.context, Space(frame.inline_size, available_size, force, frame.block_size), start
        )


def align_offset(free_size: int, position: str | None) -> int:
    return int(free_size * ALIGNMENT_FRACTIONS.get(position or "start", 0) // 1)


def align_frame(frame: Frame, block_size: int, position: str | None) -> Frame:
    """Return the part of `frame` that has `block_size`, at `position` along the block axis."""
    if position == "stretch" or block_size == frame.block_size:
        return frame
    return frame.make_subframe(0, align_offset(frame.block_size - block_size, position), frame.inline_size, block_size)


def _arrange_inset(
    fragment: Fragment, inline: int, inline_size: int, margin: Sequence[int], forme: Forme, frame: Frame, keys: Keys
) -> object:
    before, _, after, _ = margin
    inner = frame.make_subframe(inline, before, inline_size, frame.block_size - before - after)
    return fragment.arrange(forme, inner, keys)
