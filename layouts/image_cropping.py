"""Selecting pictures that are cropped to fill a box."""

from collections.abc import Iterable
from math import log

from ..engine.geometry import Box
from .content import Content, Illustration
from .job import Job

_ASPECT_TOLERANCE = 0.15


def get_aspect_error(aspect: float, target: float) -> float:
    """Return 0 for equal aspect ratios, and 0.7 if one is twice the other."""
    return abs(log(aspect / target))


def select_photo(job: Job, content: Content, box: Box, passages: Iterable[int]) -> Illustration | None:
    """Sample a picture per index in `passages`. Return the first that suits `box`, or else the least cropped."""
    candidates: list[tuple[float, Illustration]] = []
    for passage in passages:
        if not (candidate := job.supplies.sample_illustration(content, passage)):
            return None
        if (error := get_aspect_error(candidate.picture.aspect, box.width / box.height)) < _ASPECT_TOLERANCE:
            return candidate
        candidates.append((error, candidate))
    return min(candidates, key=lambda pair: pair[0])[1]
