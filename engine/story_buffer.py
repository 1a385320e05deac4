"""A story that is shaped a few pages at a time, so that a long text yields its first page quickly."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import tee
from math import inf

from .document import Paragraph
from .flow import BreakToken, FlowResult, Item, Story
from .geometry import Frame

_LOOKAHEAD_PAGES = 8


class StoryBuffer:
    """`capacity` is about what a page holds, in characters; None shapes all items at once. A copy is independent."""

    def __init__(
        self, build_story: Callable[[Sequence[Item]], Story], items: Iterable[Item], capacity: int | None
    ) -> None:
        self._build_story, self._capacity = build_story, capacity or inf
        (self._items,) = tee(items, 1)
        self._next_item = next(self._items, None)
        self.break_token = BreakToken()
        self.story = build_story(self._read_items())

    def __copy__(self) -> StoryBuffer:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _items=copy(self._items))
        return other

    @property
    def done(self) -> bool:
        token = self.break_token
        return self._next_item is None and token.item == len(self.story.items) and not token.deferred

    def pour(self, frames: Sequence[Frame], balance_last: bool = False) -> FlowResult:
        """Flow the next page through `frames` and advance. The result's `pieces` are for `story.impose`."""
        result = self.try_pour(frames, balance_last)
        self.break_token = result.break_token
        return result

    def try_pour(self, frames: Sequence[Frame], balance_last: bool = False, force: bool = True) -> FlowResult:
        """`pour` without advancing. To keep the result, assign its `break_token`."""
        result = self.story.pour(frames, self.break_token, force=force)
        while result.break_token.item == len(self.story.items) and self._next_item:
            self._refill_story()
            result = self.story.pour(frames, self.break_token, force=force)
        if balance_last and result.done and len(frames) > 1:
            balanced = self.story.balance(frames, self.break_token)
            result = balanced if max(balanced.used_sizes) <= frames[0].block_size else result
        return result

    def balance(self, columns: Sequence[Frame]) -> FlowResult:
        """Flow all remaining items into `columns` of equal, unlimited block size."""
        while self._next_item:
            self._refill_story()
        return self.story.balance(columns, self.break_token)

    def _refill_story(self) -> None:
        item, offset, deferred, _ = self.break_token
        first = deferred[0][0] if deferred else item
        self.story = self._build_story([*self.story.items[first:], *self._read_items()])
        self.break_token = BreakToken(item - first, offset, tuple((index - first, start) for index, start in deferred))

    def _read_items(self) -> list[Item]:
        # The first page reads no more than it holds: it may be the only page that is used.
        items, remaining = [], self._capacity * (1 if self.break_token == BreakToken() else _LOOKAHEAD_PAGES)
        while self._next_item and remaining > 0:
            items.append(self._next_item)
            remaining -= len(self._next_item.text) + 1 if isinstance(self._next_item, Paragraph) else 1
            self._next_item = next(self._items, None)
        return items
