"""The log of input that a run skips."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

import msgspec

from ..errors import escape_controls
from .spool import Spool

SkipKind = Literal["row", "file", "picture", "unit"]

EXAMPLE_COUNT = 3  # of each kind, in a summary

_DESCRIPTIONS: dict[SkipKind, str] = {
    "row": "Skipped {count:,} row{s} that could not be read",
    "file": "Skipped {count:,} other file{s} in the input directories",
    "picture": "Skipped {count:,} damaged picture{s}",
    "unit": "Skipped {count:,} unit{s} that could not be made",
}


class Skip(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of `skipped.jsonl`. `file` is relative to the input argument, so it has no machine-specific path."""

    kind: SkipKind
    file: str
    line: int | None  # the row number, in Parquet and in a JSON array
    cause: str
    unit: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"

    def encode(self) -> bytes:
        # A file name may hold bytes that are not UTF-8, which Python represents as lone surrogates.
        file, cause = (text.encode(errors="backslashreplace").decode() for text in (self.file, self.cause))
        return msgspec.json.encode(msgspec.structs.replace(self, file=file, cause=cause)) + b"\n"


class SkipLog:
    """Keeps counts and the first `EXAMPLE_COUNT` skips of each kind in memory, and every skip in a spool."""

    def __init__(self) -> None:
        self.counts: Counter[SkipKind] = Counter()
        self.examples: defaultdict[SkipKind, list[Skip]] = defaultdict(list)
        self._lines = Spool()

    def add_skip(self, skip: Skip) -> None:
        self.counts[skip.kind] += 1
        if self.counts[skip.kind] <= EXAMPLE_COUNT:
            self.examples[skip.kind].append(skip)
        self._lines.append(skip.encode())

    def copy(self) -> SkipLog:
        log = SkipLog()
        for skip in self:
            log.add_skip(skip)
        return log

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __iter__(self) -> Iterator[Skip]:
        self._lines.finish()
        with self._lines.open() as file:
            yield from (msgspec.json.decode(line, type=Skip) for line in file)

    def format_summary(self) -> list[str]:
        """Return the lines of a run summary."""
        lines = []
        for kind, description in _DESCRIPTIONS.items():
            if count := self.counts[kind]:
                lines.append(description.format(count=count, s="s" * (count > 1)) + ":")
                lines += [f"  {escape_controls(str(skip))}" for skip in self.examples[kind]]
                lines += [f"  and {count - EXAMPLE_COUNT:,} more"] * (count > EXAMPLE_COUNT)
        return lines
