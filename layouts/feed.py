"""A long text that a function layout flows through its frames, one page at a time."""

from collections.abc import Iterable

from ..engine.flow import Item
from ..engine.story_buffer import StoryBuffer
from .typography import Typography


class Feed(StoryBuffer):
    """`capacity` is about what a page holds, in characters."""

    def __init__(self, typography: Typography, items: Iterable[Item], capacity: int) -> None:
        super().__init__(typography.story, items, capacity)
