"""Scribbles, highlights and underlines: Augraphy's strokes, aligned to horizontal or vertical lines."""

from typing import Any

import cv2
import numpy as np

from .compositing import fade_layer, multiply_layer, orient_randomly
from .stage import Floats, NoiseLevel, Pixels, Rng, sample_rounded
from .texture_cache import get_texture, sample_texture_index

_PEN_COLOURS = [(205, 40, 40), (30, 60, 190), (30, 130, 80), (110, 110, 115)]
_HIGHLIGHTER_COLOURS = [(255, 240, 60), (255, 160, 200), (150, 245, 130), (140, 215, 255), (255, 190, 90)]
_MIN_RUN_LENGTH = 5  # characters; a shorter stroke could be mistaken for a dash


def draw_scribbles(image: Pixels, level: NoiseLevel, rng: Rng) -> dict[str, Any]:
    """Draw long random curves on `image` in place, and return their parameters."""
    colour = _PEN_COLOURS[rng.integers(len(_PEN_COLOURS))]
    opacity = min(sample_rounded(rng, 0.45, 0.7, level.strength), 0.8)
    indices = [sample_texture_index("Scribbles", rng) for _ in range(rng.integers(1, 4))]
    for index in indices:
        side = round(rng.uniform(20, 30) * max(level.text_size, 13))
        strokes = cv2.resize(orient_randomly(get_texture("Scribbles", index), rng), (side, side))
        x, y = (int(rng.integers(extent)) - side // 2 for extent in image.shape[1::-1])
        _composite_stroke(image, strokes, x, y, colour, opacity)
    return {"sheets": indices, "colour": list(colour), "opacity": opacity}


def draw_markup(image: Pixels, char_quads: Floats, level: NoiseLevel, rng: Rng) -> dict[str, Any]:
    """Highlight or underline runs of text in place, never striking through, and return the parameters."""
    kind, colours = ("Highlight", _HIGHLIGHTER_COLOURS) if rng.random() < 0.5 else ("Underline", _PEN_COLOURS)
    colour, opacity = colours[rng.integers(len(colours))], min(sample_rounded(rng, 0.6, 0.9, level.strength), 1.0)
    starts = rng.integers(len(char_quads), size=rng.integers(3, 9)) if len(char_quads) else []
    runs = [run for start in starts if (run := _find_run_box(char_quads[start : start + rng.integers(8, 30)]))]
    for x, y, width, height in runs:
        stroke = get_texture(kind, sample_texture_index(kind, rng))
        vertical, em = height > width, min(width, height)
        if kind == "Highlight":
            offset, thickness = -round(0.15 * em), round(1.3 * em)
        else:  # under a horizontal line, and to the right of a vertical one
            offset, thickness = em + 1, max(3, round(0.4 * em))
        stroke = cv2.resize(stroke, (max(width, height), thickness))
        if vertical:
            _composite_stroke(image, np.ascontiguousarray(stroke.T), x + offset, y, colour, opacity)
        else:
            _composite_stroke(image, stroke, x, y + offset, colour, opacity)
    return {"kind": kind.lower(), "count": len(runs), "colour": list(colour), "opacity": opacity}


def _find_run_box(quads: Floats) -> tuple[int, int, int, int] | None:
    """Return (x, y, width, height) of the leading `quads` on one line, or None if there are too few."""
    corners = quads.reshape(-1, 4, 2)
    em = np.ptp(corners, axis=1).max()
    low, high = np.minimum.accumulate(corners.min(axis=1)), np.maximum.accumulate(corners.max(axis=1))
    steps = np.abs(np.diff(corners.mean(axis=1), axis=0, prepend=corners[:1].mean(axis=1))).max(axis=1)
    in_line = ((high - low).min(axis=1) < 1.3 * em) & (steps < 2 * em)
    count = int(np.logical_and.accumulate(in_line).sum())
    if count < _MIN_RUN_LENGTH:
        return None
    (x, y), (width, height) = low[count - 1], high[count - 1] - low[count - 1]
    return round(x), round(y), max(1, round(width)), max(1, round(height))


def _composite_stroke(image: Pixels, stroke: Pixels, x: int, y: int, colour: tuple[int, ...], opacity: float) -> None:
    """Multiply a black stroke into the image in a colour, with its top left at (x, y)."""
    area = image[max(y, 0) : max(y + stroke.shape[0], 0), max(x, 0) : max(x + stroke.shape[1], 0)]
    if area.size:
        stroke = stroke[max(-y, 0) :, max(-x, 0) :][: area.shape[0], : area.shape[1]]
        ink = cv2.merge([fade_layer(stroke, opacity * (1 - channel / 255)) for channel in colour])
        area[:] = multiply_layer(area, ink)
