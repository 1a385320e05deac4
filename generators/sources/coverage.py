"""Character coverage: distributes a character list over the units of a run, as template sentences."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...engine.clusters import split_graphemes, split_visible_clusters
from ...errors import KumihanError
from ...layouts.passages import Passage
from ...text_files import read_text

# Rows of JIS X 0208.
_JIS_ROWS = {"jis1": range(16, 48), "jis2": range(48, 85), "jis": range(16, 85)}
LIST_NAMES = tuple(_JIS_ROWS)

_SLOT = "□"
# No pattern is more than 2.5 times as long as its slots, so a paragraph has at most 150 characters.
MOST_PER_UNIT = 60
_START_PATTERNS = "□□は、 □□も、 □□の□は、 □□と□□は □□が □□には □□では、 □□から、 □□の□□が、 その□□は □の□□は"
_MIDDLE_PATTERNS = "□□の □の □□や □□と □□に □□で □□な □□の□に □□を□み、 □□が□り、 □□を□□し、 □□に□えて □□への"
_END_PATTERNS = "□□した。 □□する。 □□を□□した。 □□を□った。 □□が□い。 □□の□□である。 □□に□□された。 □□を□む。"
_SINGLE_SLOT_PATTERN = "□である。"
_MAX_MIDDLE_COUNT = 3
_ORDER, _ROUND, _TEMPLATE = range(3)
_STREAM = 0x636F76  # separates these RNG streams from those of the pages


def character_list(spec: str | Path) -> tuple[str, ...]:
    """Return the kanji of "jis1", "jis2" or "jis" (both levels), or the distinct characters of the file `spec`."""
    if spec in _JIS_ROWS:
        codes = (bytes((0xA0 + row, 0xA0 + cell)) for row in _JIS_ROWS[str(spec)] for cell in range(1, 95))
        decoded = (code.decode("euc_jp", "replace") for code in codes)
        return tuple(char for char in decoded if "\ufffd" not in char)  # each level's last row has unassigned cells
    if not Path(spec).exists():
        raise KumihanError(f"{spec}: no such file; a character list is a file, jis1, jis2 or jis")
    text = read_text(spec)
    clusters = dict.fromkeys(cluster for word in text.split() for cluster in split_visible_clusters(word))
    if characters := tuple(filter(_is_standalone, clusters)):
        return characters
    raise KumihanError(f"{spec}: this character list has no visible characters")


def _is_standalone(cluster: str) -> bool:
    """Return False for a cluster, such as a lone combining mark, that would merge with its neighbours."""
    row = ["あ", cluster, cluster, "あ"]
    return split_graphemes("".join(row)) == row


@dataclass(frozen=True)
class Coverage:
    """Repeats `characters` `times` times, reshuffled each round, and divides the sequence evenly among `units`."""

    characters: tuple[str, ...]
    times: int
    units: int
    seed: int

    def __post_init__(self) -> None:
        if self.times < 1 or not self.characters:
            raise KumihanError("coverage needs at least one character, to appear at least once")
        required = -(-self._total // MOST_PER_UNIT)
        if self.units < required:
            raise KumihanError(
                f"showing {len(self.characters):,} characters {self.times:,} time(s) each takes at least "
                f"{required:,} pages, and this run has {self.units:,}; ask for more with -n {required}"
            )

    @property
    def _total(self) -> int:
        return len(self.characters) * self.times

    def passage(self, unit: int) -> Passage | None:
        """Return the characters of `unit` as a paragraph, or None if the unit has none."""
        if unit not in range(self.units):
            raise IndexError(f"unit {unit} is not among the run's {self.units}")
        start, stop = (edge * self._total // self.units for edge in (unit, unit + 1))
        if start == stop:
            return None
        size = len(self.characters)
        rounds = range(start // size, (stop - 1) // size + 1)
        indices = np.concatenate([self._shuffle_round(index) for index in rounds])[start % size :][: stop - start]
        rng = self._create_rng(_TEMPLATE, unit)
        characters = iter([self.characters[index] for index in rng.permutation(indices)])
        template = _sample_template(len(indices), rng)
        return Passage("".join(next(characters) if part == _SLOT else part for part in template))

    def _shuffle_round(self, index: int) -> np.ndarray:
        """Return the order of round `index`. Shuffling is windowed, so that no unit gets a character twice."""
        size, unit_size = len(self.characters), -(-self._total // self.units)
        order, rng = self._create_rng(_ORDER, 0).permutation(size), self._create_rng(_ROUND, index)
        window = max(size - unit_size + 1, 1)
        for start in range(0, size, window):
            rng.shuffle(order[start : start + window])
        return order

    def _create_rng(self, purpose: int, index: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(_STREAM, purpose, index)))


def _sample_template(slot_count: int, rng: np.random.Generator) -> str:
    """Return sentences with exactly `slot_count` slots. Each is built from its end, so none is truncated."""
    if slot_count == 1:
        return _SINGLE_SLOT_PATTERN
    text = ""
    while slot_count:
        sentence = ""
        middles = [_MIDDLE_PATTERNS] * int(rng.integers(_MAX_MIDDLE_COUNT + 1))
        for patterns in map(str.split, (_END_PATTERNS, *middles, _START_PATTERNS)):
            # Never leave exactly one slot, which cannot form another sentence.
            candidates = [item for item in patterns if (rest := slot_count - item.count(_SLOT)) == 0 or rest > 1]
            if candidates:
                pattern = candidates[rng.integers(len(candidates))]
                sentence, slot_count = pattern + sentence, slot_count - pattern.count(_SLOT)
        text += sentence
    return text
