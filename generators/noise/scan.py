"""The `scan` profile: a slightly skewed page on a scanner, with the parameters of Synth-JDoc."""

from dataclasses import replace
from typing import Any

import numpy as np

from .compositing import add_grain, apply_lighting, blur_image, get_gaussian_grain
from .geometry import fit_warp
from .stage import DegradedPage, Floats, NoiseLevel, Rng, sample_rounded

_LIGHT_GRID = 32
_WARM_TINT = np.array([0.0, 0.35, 1.0])  # attenuation of each RGB channel


def apply_scan(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    params = _sample_parameters(page, level, rng)
    warp = fit_warp(page, params["rotation"], params["corner_moves"])
    page = warp.transform_page(page, (params["surround"],) * 3)
    apply_lighting(page.image, _compute_lighting(params))
    image = blur_image(page.image, params["blur"])
    image = add_grain(image, get_gaussian_grain(), params["grain"], rng, black=params["black"])
    return replace(page, image=image, meta=page.meta | params)


def _sample_parameters(page: DegradedPage, level: NoiseLevel, rng: Rng) -> dict[str, Any]:
    strength = level.strength
    offset_scale = strength * min(page.size) / 800  # the published offsets are for an 800 px page

    def sample_shading() -> float:
        return sample_rounded(rng, 0.1, 0.3, strength * rng.choice([-1, 1])) if rng.random() < 0.7 else 0.0

    return {
        "rotation": sample_rounded(rng, -1.5, 1.5, strength),
        "corner_moves": [[sample_rounded(rng, -5, 10, offset_scale) for _ in "xy"] for _ in range(4)],
        "surround": int(rng.integers(235, 256) if rng.random() < 0.5 else rng.integers(5, 40)),
        "tint": sample_rounded(rng, 0.01, 0.08, strength),
        "shading": [sample_shading(), sample_shading()],
        "vignette": sample_rounded(rng, 0.2, 0.5, strength) if rng.random() < 1 / 3 else 0.0,
        "blur": sample_rounded(rng, 0.8, 1.0, level.max_blur) if rng.random() < 0.5 else 0.0,
        "grain": sample_rounded(rng, 4, 6, strength),
        "black": sample_rounded(rng, 0, 20, strength),
    }


def _compute_lighting(params: dict[str, Any]) -> Floats:
    """Return RGB gains for the vignette, tint and (x, y) shading. The sign of a shading selects the dark side."""
    ramp = np.linspace(0, 1, _LIGHT_GRID)
    across, down = (1 - abs(depth) * (ramp if depth > 0 else 1 - ramp) for depth in params["shading"])
    off_centre = 2 * (ramp - 0.5) ** 2
    light = np.outer(down, across) * (1 - min(params["vignette"], 0.6) * np.add.outer(off_centre, off_centre))
    return light[..., None] * (1 - params["tint"] * _WARM_TINT)
