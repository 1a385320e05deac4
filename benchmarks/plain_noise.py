"""A direct implementation of the Synth-JDoc paper's noise: a float scan with two warps, and Augraphy per page.

Boxes are not transformed. Augraphy writes to the working directory, so each worker needs a temporary one.
"""

import random
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

JPEG_QUALITY = 85

# The phases of the Augraphy profile. A step is a probability and the effects from which one is chosen.
Phase = list[tuple[float, list[str]]]
INK: Phase = [(1 / 3, ["InkBleed"]), (1 / 3, ["InkMottling"])]
PAPER: Phase = [
    (2 / 3, ["ColorPaper"]),
    (1 / 2, ["DelaunayTessellation", "PatternGenerator", "VoronoiTessellation"]),
    (2 / 3, ["NoiseTexturize"]),
    (2 / 3, ["BrightnessTexturize"]),
]
POST: Phase = [
    (1 / 3, ["DirtyDrum", "DirtyRollers"]),
    (0.9, ["SubtleNoise"]),
    (1 / 2, ["Markup", "Scribbles"]),
    (2 / 3, ["ShadowCast", "LightingGradient"]),
    (1 / 3, ["Folding"]),
]
# In any other mode, Scribbles downloads fonts and may delete ./fonts.
SETTINGS = {"Scribbles": {"scribbles_type": "lines"}}

cv2.setNumThreads(1)
# Augraphy passes floats to `randint`, which Python refuses from 3.12 on.
random.randint = lambda a, b: random.randrange(int(a), int(b) + 1)


def degrade_page(png: bytes, profile: str, seed: int) -> bytes:
    """Return the page as JPEG after the `scan` or `augraphy` profile."""
    page = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
    noisy = {"scan": apply_scan, "augraphy": apply_augraphy}[profile](page, np.random.default_rng(seed))
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def apply_scan(page: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    height, width = page.shape[:2]
    image = page * np.array([0.96, 0.99, 1.0], np.float32)
    image += 5 * rng.standard_normal(image.shape, np.float32)

    border = [rng.uniform(235, 255) if rng.random() < 0.5 else rng.uniform(0, 30)] * 3
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-1.5, 1.5), 1)
    image = cv2.warpAffine(image, rotation, (width, height), borderValue=border)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    inward = rng.uniform(-5, 10, (4, 2)) * [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    perspective = cv2.getPerspectiveTransform(corners, corners + inward.astype(np.float32))
    image = cv2.warpPerspective(image, perspective, (width, height), borderValue=border)

    x = np.linspace(-1, 1, width, dtype=np.float32)[None, :, None]
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None, None]
    for axis in x, y:
        if rng.random() < 0.7:
            image *= 1 - rng.uniform(0.1, 0.3) * (1 + (axis if rng.random() < 0.5 else -axis)) / 2
    if rng.random() < 1 / 3:
        image *= 1 - rng.uniform(0.2, 0.5) * (x * x + y * y) / 2
    if rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (3, 3), 0)
    return image.clip(0, 255).astype(np.uint8)


def apply_augraphy(page: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    seed = int(rng.integers(2**32))
    random.seed(seed)  # Augraphy draws from the global generators
    np.random.seed(seed)
    ink = apply_phase(INK, page, rng)
    paper = apply_phase(PAPER, np.full_like(page, 255), rng)
    return apply_phase(POST, cv2.multiply(ink, paper, scale=1 / 255), rng)


def apply_phase(phase: Phase, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for probability, names in phase:
        if rng.random() < probability:
            image = load_effect(names[rng.integers(len(names))])(image, force=True).astype(np.uint8, copy=False)
    return image


@cache
def load_effect(name: str) -> Callable[..., np.ndarray]:
    import augraphy

    return getattr(augraphy, name)(**SETTINGS.get(name, {}))
