"""Augraphy effects on blank images. They do not depend on the text, so each is generated once for many pages.

Each generator takes the Augraphy module and an RNG, and returns a grey or RGB layer in which white is transparent.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from .compositing import fade_layer, normalise_grain, to_grey
from .stage import Pixels, Rng


class TextureKind(NamedTuple):
    """An Augraphy effect and its number of distinct textures."""

    variant_count: int
    generate: Callable[[Any, Rng], Pixels]


def _make_blank(side: int, level: int = 255) -> Pixels:
    return np.full((side, side, 3), level, np.uint8)


def _normalise_range(layer: Pixels) -> Pixels:
    """Convert `layer` to grey over the full range, so that its opacity alone determines how much it darkens a page."""
    grey = to_grey(layer)
    grey = cv2.convertScaleAbs(grey, alpha=255 / max(float(np.percentile(grey, 99)), 1))  # 99th percentile to white
    return fade_layer(grey, 255 / max(255 - int(grey.min()), 1))


def _make_colour_paper(augraphy: Any, rng: Rng) -> Pixels:
    # Mostly cream and newsprint, sometimes pastel office paper. The hue range is 0 to 180.
    hue, saturation = rng.integers((12, 10), (28, 45)) if rng.random() < 0.65 else rng.integers((0, 6), (170, 22))
    effect = augraphy.ColorPaper(hue_range=(hue, hue + 6), saturation_range=(saturation, saturation + 6))
    return np.ascontiguousarray(effect(_make_blank(128))[..., ::-1])  # Augraphy works in BGR


def _make_delaunay(augraphy: Any, rng: Rng) -> Pixels:
    points = int(rng.integers(60, 400))
    effect = augraphy.DelaunayTessellation((points, points), (1, 1), (1, 1), noise_type="normal")
    return _normalise_range(effect(_make_blank(512)))


def _make_noise_texture(augraphy: Any, rng: Rng) -> Pixels:
    effect = augraphy.NoiseTexturize(texture_width_range=(30, 300), texture_height_range=(30, 300))
    return _normalise_range(effect(_make_blank(512, 128)[..., 0]))


def _make_stains(augraphy: Any, rng: Rng) -> Pixels:
    kind = str(rng.choice(["rough_stains", "light_stains", "severe_stains"], p=[0.5, 0.25, 0.25]))
    stains = _normalise_range(augraphy.Stains(stains_type=kind)(_make_blank(512)))
    browning = rng.uniform(0, 0.5)  # from grey to brown
    return cv2.merge([fade_layer(stains, 1 - browning), fade_layer(stains, 1 - 0.6 * browning), stains])


def _make_dirty_drum(augraphy: Any, rng: Rng) -> Pixels:
    effect = augraphy.DirtyDrum(line_concentration=0.12, direction=1, noise_intensity=rng.uniform(0.2, 0.5))
    return to_grey(effect(_make_blank(1024)[:512]))


def _make_scribbles(augraphy: Any, rng: Rng) -> Pixels:
    # Lines only: in its text mode, Scribbles adds letters, downloads fonts and deletes ./fonts.
    effect = augraphy.Scribbles(
        scribbles_type="lines",
        scribbles_ink=str(rng.choice(["pen", "pencil"])),
        scribbles_size_range=(250, 384),
        scribbles_count_range=(1, 1),
        scribbles_thickness_range=(1, 2),
        scribbles_brightness_change=[0],
        scribbles_color=(0, 0, 0),
        scribbles_lines_stroke_count_range=(2, 4),
    )
    strokes = _normalise_range(cv2.GaussianBlur(effect(_make_blank(384)), (3, 3), 0.6))
    # An isolated short stroke could be mistaken for ノ or ー.
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(255 - strokes, np.ones((5, 5), np.uint8)))
    strokes[np.take(boxes[:, 2:4].max(axis=1) < 64, np.asarray(labels, int))] = 255
    return strokes


def _make_markup(augraphy: Any, rng: Rng, style: str) -> Pixels:
    """Return one cropped stroke. `Markup` detects only horizontal text, so it gets a synthetic line mask."""
    line = np.zeros((512, 512), np.uint8)
    line[240:260, 56:456] = 255
    effect = augraphy.Markup((1, 1), (1, 1), (2, 3), style, "pen", (0, 0, 0), large_word_mode=True)
    effect._preprocess = lambda _: line
    stroke = _normalise_range(cv2.GaussianBlur(effect(_make_blank(512)), (3, 3), 0.6))
    x, y, width, height = cv2.boundingRect(255 - stroke)
    return stroke[y : y + height, x : x + width].copy()


def _make_subtle_noise(augraphy: Any, rng: Rng) -> Pixels:
    return normalise_grain(augraphy.SubtleNoise()(_make_blank(521, 128)))


def _define_kind(name: str, variant_count: int, side: int, level: int = 255, **options: Any) -> dict[str, TextureKind]:
    """Return the entry for Augraphy's effect `name` with fixed `options`, on a blank image of grey `level`."""

    def make_texture(augraphy: Any, rng: Rng) -> Pixels:
        return _normalise_range(getattr(augraphy, name)(**options)(_make_blank(side, level)))

    return {name: TextureKind(variant_count, make_texture)}


_SHADOW = {"shadow_vertices_range": (2, 5), "shadow_width_range": (0.5, 1.0), "shadow_blur_kernel_range": (11, 61)}
_MOTTLING = {"ink_mottling_alpha_range": (1, 1), "ink_mottling_noise_scale_range": (1, 2)}

TEXTURE_KINDS = {
    "ColorPaper": TextureKind(32, _make_colour_paper),
    "DelaunayTessellation": TextureKind(6, _make_delaunay),
    "NoiseTexturize": TextureKind(8, _make_noise_texture),
    "Stains": TextureKind(8, _make_stains),
    "DirtyDrum": TextureKind(8, _make_dirty_drum),
    "Scribbles": TextureKind(16, _make_scribbles),
    "Underline": TextureKind(8, partial(_make_markup, style="underline")),
    "Highlight": TextureKind(8, partial(_make_markup, style="highlight")),
    "SubtleNoise": TextureKind(2, _make_subtle_noise),
    **_define_kind("VoronoiTessellation", 6, side=512, num_cells_range=(40, 160), noise_type="normal"),
    **_define_kind("PatternGenerator", 6, side=512, imgx=256, imgy=256, color=(255, 255, 255)),
    **_define_kind("BrightnessTexturize", 2, side=512),
    **_define_kind("DirtyRollers", 12, side=256, line_width_range=(2, 10)),
    **_define_kind("ShadowCast", 12, side=256, **_SHADOW),
    **_define_kind("LightingGradient", 12, side=256),
    **_define_kind("InkMottling", 4, side=384, level=0, **_MOTTLING),  # all ink
}
