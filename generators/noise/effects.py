"""Effects that combine with any profile: show-through, binarisation and low resolution."""

from dataclasses import replace

import cv2
import numpy as np

from . import compositing
from .geometry import flatten_quads
from .stage import DegradedPage, NoiseLevel, Pixels, Rng, sample_rounded

_DARKEST_SHOW_THROUGH = 232  # so that a bold headline on the back is no darker than its body text


def apply_show_through(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    """Blend in the page's mirror image, too blurred and faint to be read as unlabelled text."""
    opacity = sample_rounded(rng, 0.18, 0.3, level.strength)
    shift = [round(sample_rounded(rng, -2, 2, level.text_size)) for _ in "xy"]
    back = np.roll(cv2.flip(page.image, 1), shift, axis=(1, 0))
    back = compositing.fade_layer(compositing.blur_image(back, level.text_size / 10), opacity)
    image = compositing.multiply_layer(page.image, np.maximum(back, _DARKEST_SHOW_THROUGH))
    return replace(page, image=image, meta=page.meta | {"show_through": {"opacity": opacity, "shift": shift}})


def apply_fax(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    """Binarise with ragged edges, coarse scan lines and sensor streaks."""
    width, height = page.size
    line_height = round(max(1.0, min(level.strength, 1) * level.text_size / 14), 3)
    lines = cv2.resize(page.image, (width, max(1, round(height / line_height))), interpolation=cv2.INTER_AREA)
    threshold, grain = sample_rounded(rng, 0.68, 0.76), sample_rounded(rng, 6, 12, level.strength)
    params = {"threshold": threshold, "grain": grain, "line_height": line_height}
    image = _binarise_image(lines, threshold, grain, level.text_size, rng)
    image = cv2.resize(image, page.size, interpolation=cv2.INTER_NEAREST_EXACT)
    for x in rng.integers(width, size=rng.integers(3)):
        image[rng.random(height) < 0.3 * level.strength, x] = 0
    return replace(page, image=compositing.to_rgb(image), meta=page.meta | {"fax": params})


def apply_photocopy(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    """Binarise with thickened strokes and toner specks."""
    width, height = page.size
    params = {"threshold": sample_rounded(rng, 0.7, 0.77), "grain": sample_rounded(rng, 4, 9, level.strength)}
    image = _binarise_image(page.image, params["threshold"], params["grain"], level.text_size, rng)
    params["specks"] = round(sample_rounded(rng, 0.02, 0.12, level.strength) * width * height / level.text_size**2)
    for x, y in rng.integers(page.size, size=(int(params["specks"]), 2)).tolist():
        # Specks are smaller than any full stop, so that they do not resemble punctuation.
        image[y : y + 1 + int(level.text_size / 24), x : x + 1 + int(level.text_size / 24)] = 0
    image = compositing.to_rgb(compositing.blur_image(image, 0.5))
    return replace(page, image=image, meta=page.meta | {"photocopy": params})


def apply_low_resolution(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    """Downscale the image until the smallest text is 10 to 12 pixels."""
    min_scale = min(sample_rounded(rng, 10, 12) / level.text_size, 0.9)
    scale = round(min_scale ** min(level.strength, 1), 3)
    width, height = (max(1, round(side * scale)) for side in page.size)
    factors = np.divide((width, height), page.size)
    return replace(
        page,
        image=cv2.resize(page.image, (width, height), interpolation=cv2.INTER_AREA),
        char_quads=flatten_quads(page.char_quads.reshape(-1, 4, 2) * factors, (width, height)),
        region_quads=flatten_quads(page.region_quads.reshape(-1, 4, 2) * factors, (width, height)),
        meta=page.meta | {"low_resolution": {"scale": scale}},
    )


EFFECT_STAGES = {
    "show_through": apply_show_through,
    "fax": apply_fax,
    "photocopy": apply_photocopy,
    "low_resolution": apply_low_resolution,
}


def _binarise_image(image: Pixels, threshold: float, grain: float, text_size: float, rng: Rng) -> Pixels:
    """Apply an adaptive threshold between the paper level and the local mean.

    The paper level keeps shadows white. The local mean preserves hairlines and light text on a dark background.
    """
    grey = compositing.to_grey(image)
    size = grey.shape[1], grey.shape[0]
    coarse = cv2.resize(grey, (128, 128), interpolation=cv2.INTER_AREA)
    coarse = np.maximum(coarse, round(0.65 * int(grey.max())))  # darker areas are never paper, whatever their size
    paper = cv2.resize(cv2.blur(cv2.dilate(coarse, np.ones((15, 15), np.uint8)), (15, 15)), size)
    local_mean = compositing.blur_image(grey, text_size / 8)
    level = cv2.addWeighted(paper, 0.4 * threshold, local_mean, 0.6 * (threshold + 0.14), 0)
    grey = compositing.add_grain(grey, compositing.get_gaussian_grain(), grain, rng)
    return cv2.compare(grey, level, cv2.CMP_GT)
