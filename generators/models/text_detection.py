"""Detection of text in a generated image, which would be unlabelled text on a page."""

from math import inf, sqrt
from threading import Lock

import numpy as np
import regex
from PIL.Image import Image

from .runtime import guard_model_imports

DETECTOR_VERSION = 1  # part of the cache key: increment it when a result could change

# The detector misses a single word that is much too large or small, so each image is searched at two areas.
_AREAS = (100_000, 600_000)
_MAX_SCALE = 2  # beyond this, blurred stripes read as letters
# Indexed by character count. A sail is read as A and a twig as 木, but false positives are seldom whole words.
_MIN_CONFIDENCE = (inf, 0.995, 0.85, 0.6)
_LETTER = regex.compile(r"[\p{L}\p{N}]")

_engine_lock = Lock()  # RapidOCR stores the settings of a call on the engine


def has_text(image: Image) -> bool:
    scales = (min(sqrt(area / (image.width * image.height)), _MAX_SCALE) for area in _AREAS)
    return any(_has_text_at_scale(image, scale) for scale in dict.fromkeys(scales))


def _has_text_at_scale(image: Image, scale: float) -> bool:
    size = [max(round(side * scale / 32), 1) * 32 for side in image.size]
    with _engine_lock, guard_model_imports():
        from ..ocr.recogniser import load_engine, recognise_quads

        boxes = getattr(load_engine()(image.resize(size), use_cls=False, use_rec=False), "boxes", None)
        quads = [] if boxes is None else [tuple((box * image.size / size).ravel().tolist()) for box in boxes]
        lines = recognise_quads(np.asarray(image), quads)
    return any(line.confidence >= _MIN_CONFIDENCE[min(len(_LETTER.findall(line.text)), 3)] for line in lines)
