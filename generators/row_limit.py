"""The limit on bad rows, from `--max-bad-rows`."""

import re
from fractions import Fraction
from typing import NamedTuple

from ..errors import KumihanError

DEFAULT_MAX_BAD_ROWS = "1%"


class BadRowLimit(NamedTuple):
    """The value of `max_bad_rows`: a number of rows, or a fraction of all rows."""

    value: Fraction
    is_fraction: bool

    @classmethod
    def parse(cls, argument: int | str) -> BadRowLimit:
        match = re.fullmatch(r"(\d{1,18})|(\d{1,3}(?:\.\d{1,9})?) ?%", str(argument).strip())
        if not match or Fraction(match[2] or 0) > 100:
            raise KumihanError(f"max_bad_rows is a count or a percentage, such as 20 or 0.5%; not {argument!r}")
        return cls(Fraction(match[1]), False) if match[1] else cls(Fraction(match[2]) / 100, True)

    @property
    def is_absolute(self) -> bool:
        """Whether the limit can be applied before the total is known."""
        return not self.is_fraction or not self.value

    def is_exceeded(self, bad_count: int, total_count: int) -> bool:
        return bad_count > (self.value * total_count if self.is_fraction else self.value)

    def __str__(self) -> str:
        return f"{float(self.value) * 100:g}%" if self.is_fraction else str(self.value)
