"""Aspect ratios, sizes and encoding of generated images."""

import io
from math import sqrt

from numpy.random import Generator
from PIL.Image import Image

# From 7:3 to 3:7, as in the Synth-JDoc paper.
ASPECTS = (7 / 3, 16 / 9, 3 / 2, 4 / 3, 1, 3 / 4, 2 / 3, 9 / 16, 3 / 7)


def sample_aspect(rng: Generator) -> float:
    return ASPECTS[rng.integers(len(ASPECTS))]


def compute_image_size(aspect: float, side: int, step: int) -> tuple[int, int]:
    """Return (width, height) in multiples of `step`, with an area near `side`² and no more elongated than `aspect`."""
    ratio = max(aspect, 1 / aspect)
    short = max(round(side / sqrt(ratio) / step), 1)
    long = int(short * ratio + 1e-6)
    return (long * step, short * step) if aspect > 1 else (short * step, long * step)


def encode_jpeg(image: Image) -> bytes:
    data = io.BytesIO()
    image.convert("RGB").save(data, "JPEG", quality=92)
    return data.getvalue()
