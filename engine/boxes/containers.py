"""Nodes that position other nodes. A child may be a string, which gives a `Text` for each of its lines, or None."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec.structs import force_setattr

from ...errors import KumihanError, NoRoomError
from ..flow import Fragment
from ..forme import Forme
from ..geometry import Frame
from ..panel import RoundedRectangle
from .context import Context
from .leaves import Rule, Spacer, draw_backdrop, draw_rules
from .node import EMPTY, Keys, Node, Position, Space, align_frame
from .style import Edges, Length, Paint, check_choice, get_flex
from .text import Text

type Child = Node | str | None


class _Placed(NamedTuple):
    node: Node
    fragment: Fragment
    frame: Frame


class _Container(Node, frozen=True):
    children: Sequence[Child]

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.children, Node | str):
            raise KumihanError(f"the children of a {type(self).__name__} are given as a list")
        force_setattr(self, "children", [to_node(child) for child in self.children if child is not None])

    @property
    def child_nodes(self) -> Sequence[Node]:
        return self.children  # pyright: ignore[reportReturnType]


class Stack(_Container, frozen=True):
    """Children along the block axis. It splits between them and inside them."""

    gap: Length = 0

    can_split: ClassVar[bool] = True

    @property
    def flex(self) -> float:
        return super().flex or (self.block_size is None and any(child.flex for child in self.child_nodes))

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        """`token` is a child's index and that child's token."""
        (first, child_token), gap = token or (0, 0), context.resolve_length(self.gap)
        parts: list[tuple[Node, Fragment]] = []
        size, next_token = -gap, 0
        for index, child in enumerate(self.child_nodes[first:], first):
            remaining = space._replace(block_size=space.block_size - size - gap, force=space.force and size + gap <= 0)
            fragment = child.measure_box(context, remaining, child_token if index == first else 0)
            if fragment and fragment is not EMPTY:
                parts.append((child, fragment))
                size += gap + fragment.block_size
            if fragment is None or fragment.break_token:
                next_token = index, fragment.break_token if fragment else child_token if index == first else 0
                break
        if not parts:
            return None if next_token else EMPTY
        items = [item for _, fragment in parts for item in fragment.items]
        return Fragment(size, partial(_arrange_stack, parts, gap, size), next_token, items)


class Row(_Container, frozen=True):
    """Children along the inline axis. Each child's `inline_size` is its track, and defaults to "1fr"."""

    gap: Length = 0
    align_items: Position | Literal["stretch"] = "start"  # the default `block_align` of the children

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("align_items", self.align_items, ("start", "centre", "end", "stretch"))

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        sizes = [self._measure_track(context, index, minimum) for index in range(len(self.children))]
        return sum(sizes) + context.resolve_length(self.gap) * max(len(sizes) - 1, 0)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        children, gap = self.child_nodes, context.resolve_length(self.gap)
        available = space.inline_size - gap * (len(children) - 1)
        tracks = [_get_track(context, child, available) for child in children]
        sizes = resolve_tracks(context, tracks, available, partial(self._measure_track, context))
        fragments = [child.measure_whole(context, size, True) for child, size in zip(children, sizes, strict=True)]

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> None:
            starts, placed = accumulate((size + gap for size in sizes), initial=0), []
            for child, fragment, start, size in zip(children, fragments, starts, sizes, strict=False):
                position = child.block_align or (
                    "stretch" if isinstance(child, Rule) or child.flex else self.align_items
                )
                track = frame.make_subframe(start, 0, size, frame.block_size)
                placed.append(_Placed(child, fragment, align_frame(track, fragment.block_size, position)))
            _arrange_in_reading_order(placed, forme, keys)

        heights = [
            fragment.block_size
            for child, fragment in zip(children, fragments, strict=True)
            if not isinstance(child, Spacer)
        ]
        return Fragment(max(heights), arrange) if heights else EMPTY

    def _measure_track(self, context: Context, index: int, minimum: bool) -> int:
        child = self.child_nodes[index]
        if isinstance(child, Rule | Spacer):
            track = _get_track(context, child, 0)
            return 0 if get_flex(track) else context.resolve_length(track)
        return child.measure_inline_size(context, minimum)


class Overlay(_Container, frozen=True):
    """Children on top of each other, positioned by their `align`, `block_align` and `margin`, which may be negative.

    Fills and pictures are always painted under text, so no child hides another's characters.
    """

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        parts = [(child, child.measure_whole(context, space.inline_size)) for child in self.child_nodes]

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> None:
            placed = []
            for child, fragment in parts:
                position = child.block_align or ("stretch" if child.flex else "start")
                placed.append(_Placed(child, fragment, align_frame(frame, fragment.block_size, position)))
            _arrange_in_reading_order(placed, forme, keys)

        return Fragment(max((fragment.block_size for _, fragment in parts), default=0), arrange)


class Panel(Node, frozen=True):
    """A background and a border around an optional child. The border is drawn inside the padding."""

    child: Child = None
    padding: Edges = 0
    background: Paint | None = None
    border: Edges = 0  # widths
    border_paint: Paint = 1.0
    dashed: bool = False
    radius: Length = 0

    can_split: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        force_setattr(self, "child", None if self.child is None else to_node(self.child))

    @property
    def child_nodes(self) -> Sequence[Node]:
        return [self.child] if isinstance(self.child, Node) else []

    @property
    def flex(self) -> float:
        return super().flex or (self.block_size is None and any(child.flex for child in self.child_nodes))

    def iter_paragraphs(self, context: Context) -> Any:
        return super().iter_paragraphs(context.apply_background(self.background))

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        _, end, _, start = self._resolve_padding(context)
        return start + super().measure_content_inline_size(context.apply_background(self.background), minimum) + end

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        before, end, after, start = self._resolve_padding(context)
        inner = space._replace(
            inline_size=space.inline_size - start - end, block_size=space.block_size - before - after
        )
        child = self.child if isinstance(self.child, Node) else None
        content = child.measure_box(context.apply_background(self.background), inner, token) if child else EMPTY
        if content is None:
            return None

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> object:
            self._draw_background_and_border(forme, frame, context)
            frame = frame.make_subframe(start, before, inner.inline_size, frame.block_size - before - after)
            return content.arrange(
                forme, align_frame(frame, content.block_size, (child and child.block_align) or "stretch"), keys
            )

        return content._replace(block_size=before + content.block_size + after, arrange=arrange)

    def _resolve_padding(self, context: Context) -> list[int]:
        return list(map(max, context.resolve_edges(self.padding), context.resolve_edges(self.border), strict=True))

    def _draw_background_and_border(self, forme: Forme, frame: Frame, context: Context) -> None:
        before, end, after, start = widths = context.resolve_edges(self.border)
        if radius := context.resolve_length(self.radius):
            fill, border = (
                context.apply_background(paint).background for paint in (self.background, self.border_paint)
            )
            border = border if any(widths) else None
            RoundedRectangle(frame.box, fill, context.background, radius, border, max(widths)).add_to_forme(forme)
            return
        if self.background:
            draw_backdrop(forme, context, self.background, frame.box)
        length, size = frame.inline_size, frame.block_size
        sides = (
            (0, 0, length, before),
            (0, size - after, length, after),
            (0, 0, start, size),
            (length - end, 0, end, size),
        )
        boxes = [frame.make_subframe(*side).box for side in sides if side[2] and side[3]]
        draw_rules(forme, context, self.border_paint, boxes, self.dashed)


def to_node(child: Node | str) -> Node:
    if not isinstance(child, Node | str):
        raise KumihanError(f"a child is a node or a string, not {type(child).__name__}: {child!r}")
    if isinstance(child, Node):
        return child
    return Stack(child.splitlines()) if "\n" in child else Text(child)


def resolve_tracks(
    context: Context, tracks: Sequence[Length], available: int, measure_track: Callable[[int, bool], float]
) -> list[int]:
    """Return the sizes of fixed, "auto" and `fr` tracks. `measure_track(index, minimum)` is a content's size."""
    weights = list(map(get_flex, tracks))
    auto = {index: measure_track(index, False) for index, track in enumerate(tracks) if track == "auto"}
    sizes: list[float] = [
        0 if weight or track == "auto" else context.resolve_length(track, available)
        for track, weight in zip(tracks, weights, strict=True)
    ]
    free = available - sum(sizes)
    if free < -len(tracks):  # percentages may each round up
        raise NoRoomError(f"the tracks {list(tracks)} need {sum(sizes)} px, and there are {available} px")
    if auto_size := sum(auto.values()):
        reserved = sum(measure_track(index, True) for index, weight in enumerate(weights) if weight)
        scale = min(max(free - reserved, free / 2, 0) / auto_size, 1)
        for index, size in auto.items():
            sizes[index] = size * scale
    free = max(available - sum(sizes), 0)
    sizes = [size + (weight and free * weight / sum(weights)) for size, weight in zip(sizes, weights, strict=True)]
    # Rounding edges accumulates no error. Halves round up, so that a track of whole pixels keeps its size.
    edges = [round(edge + 1e-6) for edge in accumulate(sizes, initial=0)]
    return [stop - start for start, stop in pairwise(edges)]


def _get_track(context: Context, child: Node, available: int) -> Length:
    size = child.size if isinstance(child, Spacer) else child.inline_size
    context = child.resolve_context(context)
    if isinstance(child, Rule):
        size = child.resolve_width(context)
    if size is None or size == "auto" or get_flex(size):
        return size or "1fr"
    _, end, _, start = context.resolve_edges(child.margin)
    return start + context.resolve_length(size, available) + end


def _arrange_stack(
    parts: Sequence[tuple[Node, Fragment]], gap: int, size: int, forme: Forme, frame: Frame, keys: Keys
) -> None:
    weights = [child.flex for child, _ in parts]
    unit, offset, placed = max(frame.block_size - size, 0) / (sum(weights) or 1), 0.0, []
    for (child, fragment), weight in zip(parts, weights, strict=True):
        start, offset = round(offset), offset + fragment.block_size + weight * unit
        placed.append(_Placed(child, fragment, frame.make_subframe(0, start, frame.inline_size, round(offset) - start)))
        offset += gap
    _arrange_in_reading_order(placed, forme, keys)


def _arrange_in_reading_order(placed: list[_Placed], forme: Forme, keys: Keys) -> None:
    for _, fragment, frame in sorted(placed, key=lambda part: part.node.reading_order):
        fragment.arrange(forme, frame, keys)
