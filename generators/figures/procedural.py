"""The default pictures: procedural scenes, maps and charts, which need no model."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from random import Random

import numpy as np

from ...engine.colour import LUMA_WEIGHTS
from . import buildings, closeups, landscapes, maps
from .scene import Scene

# The drawing function and sampling weight of each kind. The weights favour the fast kinds.
# No picture may contain anything that resembles a letter, which would be unlabelled text.
KINDS: dict[str, tuple[Callable[[Scene, Random], None], float]] = {
    "mountains": (landscapes.draw_mountains, 4),
    "sea": (landscapes.draw_sea, 3),
    "farmland": (landscapes.draw_farmland, 2.5),
    "forest": (landscapes.draw_forest, 1),
    "grove": (landscapes.draw_grove, 0.8),
    "skyline": (buildings.draw_skyline, 2),
    "street": (buildings.draw_street, 1),
    "village": (buildings.draw_village, 1.2),
    "temple": (buildings.draw_temple, 1.5),
    "still-life": (closeups.draw_still_life, 1.5),
    "flowers": (closeups.draw_flowers, 1.2),
    "branch": (closeups.draw_branch, 1.3),
    "street-map": (maps.draw_street_map, 1),
    "contour-map": (maps.draw_contour_map, 1),
    "chart": (maps.draw_chart, 4.5),
}
# The kinds that can replace a photograph: there, a chart or map without text would look like an error.
SCENES = tuple(kind for kind, (draw, _) in KINDS.items() if draw.__module__ != maps.__name__)
_ASPECTS = {7 / 3: 1, 2: 1, 16 / 9: 3, 3 / 2: 6, 4 / 3: 6, 1: 2, 3 / 4: 3, 2 / 3: 2, 9 / 16: 1, 1 / 2: 0.5, 3 / 7: 0.5}
_MAX_STRETCH = 0.05

_LUMA = np.array(LUMA_WEIGHTS, np.float32)
# RGB colour matrices and their sampling weights.
_TONES: dict[str, tuple[np.ndarray, float]] = {
    "colour": (np.eye(3, dtype=np.float32), 11),
    "faded": (np.eye(3, dtype=np.float32) * 0.7 + _LUMA * 0.3, 5),
    "monochrome": (np.outer(np.ones(3, np.float32), _LUMA), 3),
    "sepia": (np.outer(np.array([1.13, 1, 0.8], np.float32), _LUMA), 1),
}


@dataclass(frozen=True, slots=True)
class ProceduralPicture:
    kind: str
    aspect: float
    tone: str
    seed: int

    @property
    def source(self) -> str:
        return f"drawn:{self.kind}"

    def draw(self, width: int, height: int) -> np.ndarray:
        """Return height × width × 3 bytes. The scene is the same at any size, and is redrawn for another aspect."""
        requested = min(max(width / height, min(_ASPECTS)), max(_ASPECTS))
        aspect = self.aspect if abs(requested / self.aspect - 1) < _MAX_STRETCH else requested
        rng = Random(self.seed)  # several times faster than NumPy for the hundreds of scalars that a scene samples
        scene = Scene(width, height, aspect, rng)
        KINDS[self.kind][0](scene, rng)
        return scene.render_pixels(_TONES[self.tone][0])


def sample_procedural_picture(rng: np.random.Generator, kinds: Collection[str] = KINDS) -> ProceduralPicture:
    """Sample the parameters of a picture. Nothing is rendered until `draw` is called."""
    random = Random(int(rng.integers(1 << 63)))
    (kind,) = random.choices(list(kinds), [KINDS[kind][1] for kind in kinds])
    (aspect,) = random.choices(list(_ASPECTS), list(_ASPECTS.values()))
    (tone,) = random.choices(list(_TONES), [weight for _, weight in _TONES.values()])
    return ProceduralPicture(kind, float(aspect), tone, random.getrandbits(63))
