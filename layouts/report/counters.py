"""The numbers of a report's headings, figures and notes."""

from collections import Counter

from .vocabulary import format_number


class Counters:
    def __init__(self, first_chapter: int) -> None:
        self.headings = [first_chapter - 1, 0, 0]  # the current number at each level
        self._counts: Counter[str] = Counter()  # of figures and notes, by pattern

    def allocate_heading(self, level: int, pattern: str) -> str:
        """Return the next label at `level`. Deeper levels restart, as do the counters that number by chapter."""
        self.headings[level - 1 :] = [self.headings[level - 1] + 1, 0, 0][: 4 - level]
        if level == 1:
            self._counts = Counter({name: count for name, count in self._counts.items() if "{chapter}" not in name})
        return self.format_label(pattern, self.headings[level - 1])

    def peek_label(self, pattern: str) -> str:
        return self.format_label(pattern, self._counts[pattern] + 1)

    def allocate_label(self, pattern: str) -> str:
        self._counts[pattern] += 1
        return self.format_label(pattern, self._counts[pattern])

    def format_label(self, pattern: str, number: int) -> str:
        return format_number(pattern, number, max(self.headings[0], 1))
