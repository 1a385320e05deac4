"""Dataset statistics: page attributes and character coverage."""

import re
from collections import Counter
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import chain, filterfalse
from typing import NamedTuple

from ....engine.labels import Label
from ...sources.coverage import character_list
from ..sample import Row
from .labels import get_meta_table


class CharacterCoverage(NamedTuple):
    seen: int
    of: int


@dataclass
class DatasetStatistics:
    """Every counter counts pages, except `blocks` and `characters`."""

    pages: int = 0
    directions: Counter[str] = field(default_factory=Counter)
    layouts: Counter[str] = field(default_factory=Counter)
    columns: Counter[str] = field(default_factory=Counter)
    fonts: Counter[str] = field(default_factory=Counter)  # body fonts
    noise: Counter[str] = field(default_factory=Counter)
    blocks: Counter[str] = field(default_factory=Counter)
    characters: Counter[str] = field(default_factory=Counter)  # as drawn, with ruby and without spaces

    def add(self, row: Row, label: Label) -> None:
        self.pages += 1
        self.directions["vertical" if row.is_vertical else "horizontal"] += 1
        self.layouts[str(label.meta.get("layout") or "unknown")] += 1
        self.columns[str(row.num_columns)] += 1
        self.fonts[_get_body_font(label)] += 1
        self.noise[row.noise_type] += 1
        self.blocks.update(block.kind for block in label.blocks)
        chars = chain.from_iterable(line.chars for block in label.blocks for line in block.lines)
        self.characters.update(filterfalse(str.isspace, chars))

    def merge(self, other: DatasetStatistics) -> None:
        self.pages += other.pages
        for name in (item.name for item in fields(self) if item.name != "pages"):
            getattr(self, name).update(getattr(other, name))

    def list_distributions(self) -> dict[str, list[tuple[str, int]]]:
        """Return the page counts of each attribute, by title and in display order."""
        return {
            "Directions": self.directions.most_common(),
            "Layouts": self.layouts.most_common(),
            "Columns": sorted(self.columns.items(), key=lambda pair: int(pair[0])),
            "Noise": self.noise.most_common(),
            "Fonts": self.fonts.most_common(),
        }

    def compute_coverage(self) -> dict[str, CharacterCoverage]:
        """Return the coverage of each repertoire. A kanji with a variation selector counts as its base."""
        seen = {char[0] for char in self.characters}
        return {name: CharacterCoverage(len(seen & chars), len(chars)) for name, chars in _build_repertoires().items()}

    def find_rarest(self, count: int) -> list[tuple[str, int]]:
        return sorted(self.characters.items(), key=lambda pair: pair[::-1])[:count]


def _get_body_font(label: Label) -> str:
    """Return the body font, or the first font for a layout without one, such as an invoice."""
    fonts = label.meta.get("fonts")
    font = get_meta_table(label, "style").get("font") or (fonts[0] if isinstance(fonts, list) and fonts else "unknown")
    return re.sub(r"(?i)\.[ot]t[fc]$", "", str(font))


@cache
def _build_repertoires() -> dict[str, set[str]]:
    ranges = {"Hiragana": ("ぁ", "ん"), "Katakana": ("ァ", "ヶ"), "ASCII": ("!", "~")}
    repertoires = {name: set(map(chr, range(ord(first), ord(last) + 1))) for name, (first, last) in ranges.items()}
    return repertoires | {f"JIS level {level} kanji": set(character_list(f"jis{level}")) for level in (1, 2)}
