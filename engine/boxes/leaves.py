"""Nodes that draw something other than a paragraph."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from ...errors import KumihanError
from ..document import Picture
from ..flow import Fragment, Fragmentable
from ..forme import Forme
from ..geometry import Box, Frame
from .context import Context, ShapingKey
from .node import EMPTY, Keys, Node, Space, align_frame
from .style import Length, Paint, get_flex
from .text import Text


class Spacer(Node, frozen=True):
    """Blank space along the main axis of a `Stack` or a `Row`."""

    size: Length = "1fr"

    @property
    def flex(self) -> float:
        return get_flex(self.size)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        return Fragment(0 if self.flex else context.resolve_length(self.size), EMPTY.arrange)


class Rule(Node, frozen=True):
    """A line across a `Stack`, or between the children of a `Row`. It fills its frame."""

    width: Length | None = None  # None for the theme's `rule_width`
    paint: Paint = 1.0
    dashed: bool = False

    def resolve_width(self, context: Context) -> int:
        return context.theme.rule_width if self.width is None else max(context.resolve_length(self.width), 1)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        def arrange(forme: Forme, frame: Frame, keys: Keys) -> None:
            draw_rules(forme, context, self.paint, [frame.box], self.dashed)

        return Fragment(self.resolve_width(context), arrange)


class Image(Node, frozen=True):
    """A figure. The picture is cropped to `block_size` if that is given, and keeps its aspect ratio if not.

    `overlay` is laid out over the picture, and `caption` after it. Their blocks have the figure as `parent`.
    """

    picture: Picture
    caption: Node | str | None = None
    overlay: Node | None = None
    meta: dict[str, Any] | None = None  # for the label's `meta.figures`

    def __post_init__(self) -> None:
        super().__post_init__()
        if not hasattr(self.picture, "draw"):
            raise KumihanError(f"`picture` has `aspect`, `source` and `draw(width, height)`; {self.picture!r} does not")

    def iter_paragraphs(self, context: Context) -> Iterator[ShapingKey]:
        for node, role in self._get_parts():
            yield from node.iter_paragraphs(node.resolve_context(context.apply_role(role))) if node else ()

    def measure_content_inline_size(self, context: Context, minimum: bool) -> float:
        return self.resolve_block_size(context, Space(0)) * self._get_ratio(context)

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        size = self.resolve_block_size(context, space) or round(space.inline_size / self._get_ratio(context))
        overlay, caption = (
            node.measure_whole(context.apply_role(role), space.inline_size) if node else EMPTY
            for node, role in self._get_parts()
        )

        def arrange(forme: Forme, frame: Frame, keys: Keys) -> int:
            picture_frame = align_frame(frame, max(frame.block_size - caption.block_size, 1), "start")
            role = {"role": self.role} if self.role else {}
            figure = forme.add_picture(self.picture, picture_frame, self.meta, **keys | role)
            overlay.arrange(forme, picture_frame, keys | {"parent": figure})
            caption.arrange(forme, align_frame(frame, caption.block_size, "end"), keys | {"parent": figure})
            return figure

        return Fragment((0 if self.flex else size) + caption.block_size, arrange)

    def _get_parts(self) -> list[tuple[Node | None, str]]:
        caption = Text(self.caption) if isinstance(self.caption, str) else self.caption
        return [(self.overlay, "figure_text"), (caption, "caption")]

    def _get_ratio(self, context: Context) -> float:
        return 1 / self.picture.aspect if context.direction == "vertical" else self.picture.aspect


class Embed(Node, frozen=True):
    """An item of a story, such as a chart from `sketch` or a `Figure`, as a node."""

    item: Fragmentable

    can_split: ClassVar[bool] = True

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment | None:
        frame = Frame.from_size(space.inline_size, space.container_size, context.direction)
        return self.item.measure_fragment(token, frame, space.block_size, space.force)


class CustomBox(Node, frozen=True):
    """A box whose content `draw(forme, frame)` adds. It takes all free space unless it has a `block_size`."""

    draw: Callable[[Forme, Frame], object]

    @property
    def flex(self) -> float:
        return 1 if self.block_size is None else super().flex

    def measure_content(self, context: Context, space: Space, token: Any) -> Fragment:
        return Fragment(0, lambda forme, frame, keys: self.draw(forme, frame))


def draw_backdrop(forme: Forme, context: Context, paint: Paint, box: Box) -> None:
    """Fill `box` with a background that later colours and pictures can cover."""
    if isinstance(resolved := context.resolve_paint(paint), tuple):
        forme.add_ground(box, resolved)
    else:
        forme.add_backdrop(box, resolved, context.apply_background(paint).background)


def draw_rules(forme: Forme, context: Context, paint: Paint, boxes: Sequence[Box], dashed: bool = False) -> None:
    step = max(round(context.style.text.size / 4), 2)
    dashes = [dash for box in boxes for dash in _split_into_dashes(box, step)] if dashed else boxes
    forme.add_fills(context.resolve_paint(paint), *dashes)


def _split_into_dashes(box: Box, step: int) -> list[Box]:
    frame = Frame(box, "horizontal" if box.width > box.height else "vertical")
    starts = range(0, frame.inline_size, 2 * step)
    return [frame.make_subframe(x, 0, min(step, frame.inline_size - x), frame.block_size).box for x in starts]
