"""The `augraphy` profile: Augraphy's ink, paper and post phases, with the probabilities of Synth-JDoc."""

from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from . import compositing
from .deformation import compute_fold_shading, sample_fold
from .geometry import fit_warp
from .pen_strokes import draw_markup, draw_scribbles
from .stage import DegradedPage, NoiseLevel, Pixels, Rng, sample_rounded
from .texture_cache import get_texture, sample_texture_index

Parameters = dict[str, Any]


class Layer(NamedTuple):
    """With `probability`, one of the texture kinds in `opacities` is applied, at an opacity from its range."""

    probability: float
    opacities: dict[str, tuple[float, float]]


_PAPER_LAYERS = [
    Layer(2 / 3, {"ColorPaper": (0.7, 1.1)}),
    Layer(
        1 / 2,
        {"DelaunayTessellation": (0.04, 0.1), "VoronoiTessellation": (0.04, 0.09), "PatternGenerator": (0.04, 0.1)},
    ),
    Layer(2 / 3, {"NoiseTexturize": (0.06, 0.16)}),
    Layer(2 / 3, {"BrightnessTexturize": (0.03, 0.09)}),
]
_POST_LAYERS = [
    Layer(1 / 3, {"Stains": (0.15, 0.35)}),
    Layer(1 / 3, {"DirtyDrum": (0.3, 0.55), "DirtyRollers": (0.1, 0.2)}),
    Layer(2 / 3, {"ShadowCast": (0.2, 0.45), "LightingGradient": (0.15, 0.35)}),
]
_PAPER_TILE = (512, 512)


def apply_augraphy(page: DegradedPage, level: NoiseLevel, rng: Rng) -> DegradedPage:
    params: Parameters = {}
    image = _apply_bleed(page.image, level, rng, params) if rng.random() < 1 / 3 else page.image
    if rng.random() < 1 / 3:
        image = _apply_mottling(image, level, rng, params)

    image = compositing.multiply_layer(image, _make_paper(page.size, level, rng, params))

    if rng.random() < 1 / 2:
        if rng.random() < 1 / 2:
            params["Markup"] = draw_markup(image, page.char_quads, level, rng)
        else:
            params["Scribbles"] = draw_scribbles(image, level, rng)
    for layer in _POST_LAYERS:
        if (texture := _sample_texture(layer, level, rng, params)) is not None:
            compositing.multiply_in_place(image, texture)
    page = replace(page, image=image)
    if rng.random() < 1 / 3:
        page = _apply_fold(page, level, rng, params)
    if rng.random() < 0.9:
        index, sigma = sample_texture_index("SubtleNoise", rng), sample_rounded(rng, 3, 6, level.strength)
        params["SubtleNoise"] = {"sheet": index, "sigma": sigma}
        page = replace(page, image=compositing.add_grain(page.image, get_texture("SubtleNoise", index), sigma, rng))
    return replace(page, meta=page.meta | params)


def _apply_bleed(image: Pixels, level: NoiseLevel, rng: Rng, params: Parameters) -> Pixels:
    """Apply a uint8 version of Augraphy's InkBleed, which in floats is slower than all other effects together."""
    side = 3 if level.text_size < 40 else 5  # an even kernel would shift the ink
    intensity = min(sample_rounded(rng, 0.4, 0.7, level.strength * min(level.text_size / 16, 1)), 0.9)
    severity = sample_rounded(rng, 0.2, 0.4)
    params["InkBleed"] = {"intensity": intensity, "kernel": side, "severity": severity}
    return compositing.bleed_ink(image, side, severity, intensity, rng)


def _apply_mottling(image: Pixels, level: NoiseLevel, rng: Rng, params: Parameters) -> Pixels:
    """Lighten the ink in patches."""
    index = sample_texture_index("InkMottling", rng)
    opacity = min(sample_rounded(rng, 0.25, 0.45, level.strength), 0.55)
    params["InkMottling"] = {"sheet": index, "opacity": opacity}
    texture = compositing.fade_layer(get_texture("InkMottling", index), opacity)
    coverage = compositing.tile_texture(texture, image.shape[1::-1], rng)
    return cv2.bitwise_not(compositing.multiply_layer(cv2.bitwise_not(image), coverage))


def _make_paper(size: tuple[int, int], level: NoiseLevel, rng: Rng, params: Parameters) -> Pixels:
    """Combine the paper colour and textures on one tile, and repeat it over `size`."""
    paper = np.full((*_PAPER_TILE, 3), 255, np.uint8)
    for layer in _PAPER_LAYERS:
        if (texture := _sample_texture(layer, level, rng, params)) is not None:
            paper = compositing.multiply_layer(paper, compositing.tile_texture(texture, _PAPER_TILE, rng, mirror=True))
    zoom = max(1.0, level.text_size / 20)  # scales the texture with the resolution
    tiled = compositing.tile_texture(paper, (round(size[0] / zoom) or 1, round(size[1] / zoom) or 1), rng, mirror=True)
    return tiled if zoom == 1 else cv2.resize(tiled, size)


def _sample_texture(layer: Layer, level: NoiseLevel, rng: Rng, params: Parameters) -> Pixels | None:
    if rng.random() >= layer.probability:
        return None
    kind = list(layer.opacities)[rng.integers(len(layer.opacities))]
    index, opacity = sample_texture_index(kind, rng), sample_rounded(rng, *layer.opacities[kind], level.strength)
    params[kind] = {"sheet": index, "opacity": opacity}
    return compositing.fade_layer(compositing.orient_randomly(get_texture(kind, index), rng), opacity)


def _apply_fold(page: DegradedPage, level: NoiseLevel, rng: Rng, params: Parameters) -> DegradedPage:
    bend, params["Folding"] = sample_fold(page.size, level, rng)
    warp = fit_warp(page, bend=bend)
    page = warp.transform_page(page, (int(rng.integers(200, 250)),) * 3)
    compositing.apply_lighting(page.image, compute_fold_shading(bend, warp.compute_source_grid(256, 256)))
    return page
