"""A table or a sketch with captions before and after it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .flow import Fragment, Fragmentable
from .forme import Forme
from .geometry import Frame
from .textbox import TextBox


class Captioned(NamedTuple):
    """With `is_figure`, the captions in `after` have the figure as their parent."""

    node: Fragmentable
    inline_size: int  # a maximum; the node is centred in a wider frame
    margin: int
    before: Sequence[TextBox] = ()
    after: Sequence[TextBox] = ()
    is_figure: bool = False
    gap: int = 0  # between the node and `after`

    def measure_fragment(self, start: int, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        inline_size = min(self.inline_size, frame.inline_size)
        before = () if start else self.before
        extra = 2 * self.margin + self.gap + sum(box.measure_block_size(inline_size) for box in (*before, *self.after))
        inner = frame.make_subframe(0, 0, inline_size, frame.block_size)
        if not (fragment := self.node.measure_fragment(start, inner, available_size - extra, force)):
            return None

        def arrange(forme: Forme, frame: Frame, keys: dict[str, Any]) -> None:
            inline = (frame.inline_size - inline_size) // 2
            block = (frame.block_size - fragment.block_size - extra) // 2 + self.margin
            for part in (*before, fragment, *(() if fragment.break_token else self.after)):
                size = part.block_size if isinstance(part, Fragment) else part.measure_block_size(inline_size)
                subframe = frame.make_subframe(inline, block, inline_size, size)
                if isinstance(part, Fragment):
                    handle, size = part.arrange(forme, subframe, keys), size + self.gap
                    keys = keys | {"parent": handle} if self.is_figure else keys
                else:
                    part.impose(forme, subframe, **keys)
                block += size

        return fragment._replace(block_size=fragment.block_size + extra, arrange=arrange)
