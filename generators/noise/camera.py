"""The `camera` profile: a page photographed on a desk. Albumentations provides lighting, blur, noise and JPEG."""

import functools
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from . import compositing
from .deformation import compute_curl_shading, sample_curl
from .geometry import Warp, fit_warp
from .library_loader import load_albumentations
from .stage import DegradedPage, Floats, NoiseLevel, Pixels, Rng, sample_rounded

# (colour, texture amplitude, cell counts along and across the grain)
_SURFACES = {
    "oak": ((186, 146, 100), 0.10, (5, 260)),
    "walnut": ((104, 70, 48), 0.16, (6, 220)),
    "tatami": ((178, 170, 118), 0.10, (40, 320)),
    "felt": ((52, 92, 76), 0.10, (300, 300)),
    "laminate": ((176, 178, 180), 0.03, (200, 200)),
    "slate": ((48, 50, 56), 0.12, (60, 60)),
}
_LIGHT_GRID = 96


def apply_camera(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    params = _sample_parameters(page, level, rng)
    bend, params["curl"] = sample_curl(page.size, level, rng)
    warp = fit_warp(page, params["rotation"], params["corner_moves"], params["margins"], bend)
    page = warp.transform_page(page, _render_surface(params["surface"], warp, rng))

    shading = compute_curl_shading(bend, warp.compute_source_grid(_LIGHT_GRID, _LIGHT_GRID))
    compositing.apply_lighting(page.image, _compute_lighting(params, rng) * shading[..., None])
    image = _apply_lens_blur(page.image, params, rng)
    image = compositing.add_grain(image, _get_sensor_noise(), params["sensor_noise"], rng, black=params["flare"])
    quality = (params["jpeg_quality"],) * 2
    image = _apply_transforms([load_albumentations().ImageCompression(quality_range=quality, p=1)], image, rng)
    return replace(page, image=image, meta=page.meta | params)


def _sample_parameters(page: DegradedPage, level: NoiseLevel, rng: Rng) -> dict[str, Any]:
    strength, side = level.strength, min(page.size)
    # The near edge grows and the far one keeps its size, so perspective never makes small text smaller.
    offsets = np.array([[sample_rounded(rng, -0.005, 0.02, strength * side) for _ in "xy"] for _ in range(4)])
    near = int(rng.integers(4))
    offsets[[near, (near + 1) % 4], near % 2] += sample_rounded(rng, 0.01, 0.06, strength * side)
    return {
        "rotation": sample_rounded(rng, -4, 4, strength),
        "corner_moves": offsets.round(3).tolist(),
        "margins": [sample_rounded(rng, 0.005, 0.05, side) for _ in range(4)],
        "surface": str(rng.choice(list(_SURFACES))),
        "exposure": 1 - sample_rounded(rng, 0, 0.1, strength),
        "uneven_light": sample_rounded(rng, 0.15, 0.35, strength),
        "shadow": sample_rounded(rng, 0.15, 0.35, strength) if rng.random() < 0.5 else 0.0,
        "warmth": sample_rounded(rng, -0.06, 0.14, strength),
        "defocus": sample_rounded(rng, 0.6, 1.0, level.max_blur),
        "shake": bool(rng.random() < 0.25 and level.max_blur > 0.7),
        "flare": sample_rounded(rng, 5, 25, strength),
        "sensor_noise": sample_rounded(rng, 2, 6, strength),
        "jpeg_quality": round(95 - sample_rounded(rng, 10, 35, strength * min(level.text_size / 14, 1))),
    }


def _render_surface(name: str, warp: Warp, rng: Rng) -> Pixels:
    """Render the desk texture and the shadow that the page casts on it."""
    colour, depth, cells = _SURFACES[name]
    side = 384
    fine = cv2.resize(rng.standard_normal(cells, np.float32), (side, side))
    coarse = cv2.resize(rng.standard_normal((3, max(3, cells[1] // 12)), np.float32), (side, side))
    texture = compositing.orient_randomly(compositing.to_pixels(200 * (1 + depth * 0.7 * (fine + coarse))), rng)

    shadow = np.full((side, side), 255, np.uint8)
    outline = warp.outline * side / warp.size + rng.uniform(-3, 3, 2)
    cv2.fillPoly(shadow, [outline.round().astype(np.int32)], 120)
    texture = compositing.multiply_layer(texture, compositing.blur_image(shadow, 2.5))
    gains = np.array(colour) * rng.uniform(0.85, 1.1) / 200
    return cv2.resize(cv2.merge([cv2.convertScaleAbs(texture, alpha=g) for g in gains]), warp.size)


def _compute_lighting(params: dict[str, Any], rng: Rng) -> Floats:
    """Return RGB gains for the lamp's fall-off, an optional shadow and the colour temperature."""
    albumentations = load_albumentations()
    grey = np.full((_LIGHT_GRID, _LIGHT_GRID, 3), 0.5, np.float32)
    mode = str(rng.choice(["linear", "corner", "gaussian"]))
    lamp = _apply_transforms([albumentations.Illumination(mode=mode, intensity_range=(0.2, 0.2), p=1)], grey, rng)
    light = 1 - params["uneven_light"] * (lamp.max() - lamp) / max(np.ptp(lamp), 1e-6)
    if params["shadow"]:
        depth = (params["shadow"],) * 2
        steps = [
            albumentations.RandomShadow((0, 0, 1, 1), (1, 1), 4, shadow_intensity_range=depth, p=1),
            albumentations.CenterCrop(_LIGHT_GRID, _LIGHT_GRID),  # so that the shadow enters from outside the image
            albumentations.GaussianBlur(sigma_limit=(1.5, 5), p=1),
        ]
        shade = _apply_transforms(steps, np.full((3 * _LIGHT_GRID, 3 * _LIGHT_GRID, 3), 255, np.uint8), rng)
        light = light * compositing.orient_randomly(shade, rng) / 255
    tint = 1 + params["warmth"] * np.array([0.4, 0, -0.6])
    return light * params["exposure"] * tint / tint.max()


def _apply_lens_blur(image: Pixels, params: dict[str, Any], rng: Rng) -> Pixels:
    albumentations = load_albumentations()
    if params["shake"]:  # the kernel must be centred, or ink would shift out of its quads
        blur = albumentations.MotionBlur((3, 3), allow_shifted=False, direction_range=(0, 0), p=1)
        return _apply_transforms([blur], compositing.blur_image(image, params["defocus"] * 0.7), rng)
    blur = albumentations.GaussianBlur(sigma_limit=(max(params["defocus"], 0.01),) * 2, p=1)
    return _apply_transforms([blur], image, rng)


@functools.cache
def _get_sensor_noise() -> Pixels:
    """Return shot noise on uniform grey, blurred as by demosaicing. It is too slow to generate per page."""
    noise = load_albumentations().ShotNoise(scale_range=(0.02, 0.02), p=1)
    blur = load_albumentations().GaussianBlur(sigma_limit=(0.6, 0.6), p=1)
    grey = np.full((509, 521, 3), 128, np.uint8)
    return compositing.normalise_grain(_apply_transforms([noise, blur], grey, np.random.default_rng(0)))


def _apply_transforms(transforms: list[Any], image: Any, rng: Rng) -> Any:
    return load_albumentations().Compose(transforms, seed=int(rng.integers(2**32)))(image=image)["image"]
