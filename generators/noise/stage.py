"""Types shared by the noise stages."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs have no element types, so these aliases document them.
Pixels = NDArray[Any]  # uint8, grey or RGB
Floats = NDArray[Any]
Rng = np.random.Generator


@dataclass(frozen=True)
class DegradedPage:
    """An RGB image, its (n, 8) quads and the parameters of the noise applied so far."""

    image: Pixels
    char_quads: Floats
    region_quads: Floats
    profile: str = "none"
    meta: dict[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.shape[1], self.image.shape[0]


@dataclass(frozen=True)
class NoiseLevel:
    """The noise strength for a page whose smallest text is `text_size` pixels."""

    strength: float
    text_size: float

    @property
    def max_blur(self) -> float:
        """The maximum Gaussian σ. The strokes of a dense kanji are an eighth of an em apart."""
        size = min(self.text_size, 10 + self.text_size / 2)  # large text keeps thin hairlines, so σ grows more slowly
        return size * min(0.045 * self.strength, 0.06)


def sample_rounded(rng: Rng, low: float, high: float, scale: float = 1.0) -> float:
    """Sample a uniform value times `scale`, rounded so that `meta` stores exactly the value used."""
    return round(float(rng.uniform(low, high) * scale), 3)
