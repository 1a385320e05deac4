"""A small page rendered by Pillow, so that the noise tests do not depend on the engine."""

import functools
import runpy
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pylopdf_fonts_jp
import pytest
from PIL import Image, ImageDraw, ImageFont

from kumihan.generators.noise.degrade import degrade_image
from kumihan.generators.noise.settings import NoiseSettings

TEXT = "鬱ぱば、吾輩は猫である。名前はまだ無い一ー「見当」がつかぬ"
find_aligned_characters = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/noise_alignment.py"))[
    "find_aligned_characters"
]


@dataclass
class SamplePage:
    image: np.ndarray
    chars: np.ndarray
    regions: np.ndarray  # the lines, followed by the whole page
    line_indices: np.ndarray
    size: int

    def degrade(self, noise, seed=0, **settings):
        rng, settings = np.random.default_rng(seed), NoiseSettings(**settings)
        arguments = {"smallest_text": self.size, "noise": noise, "settings": settings, "rng": rng}
        return degrade_image(lambda: self.image, self.chars, self.regions, **arguments)

    def measure_alignment(self, result, quads=None):
        before, after = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (self.image, result.image))
        return find_aligned_characters(before, self.chars, after, result.char_quads if quads is None else quads).mean()

    def check_quads(self, result):
        """Check that quads are clockwise, convex and inside the image, and that each is inside its parent."""
        chars, regions = result.char_quads.reshape(-1, 4, 2), result.region_quads.reshape(-1, 4, 2)
        for quads in chars, regions:
            assert (quads >= 0).all() and (quads <= result.size).all()
            assert (compute_inward_distances(quads, np.roll(quads, 2, axis=1)) > -0.01).all()
        assert compute_inward_distances(regions[self.line_indices], chars).min() > -0.5
        assert compute_inward_distances(regions[[-1] * len(regions)], regions).min() > -0.5


def compute_inward_distances(quads, points):
    """Return the signed distance of `points` from each side of their quad; inside is positive."""
    sides = np.roll(quads, -1, axis=1) - quads
    inward = sides[..., ::-1] * (-1, 1) / np.linalg.norm(sides, axis=-1, keepdims=True)
    return np.einsum("nspk,nsk->nsp", points[:, None] - quads[:, :, None], inward)


def make_quad(left, top, right, bottom):
    return [left, top, right, top, right, bottom, left, bottom]


@functools.cache
def render_sample_page(size=16, margin=30, ink=20, paper=250):
    width, height = 30 * size + 2 * margin, 18 * size + 2 * margin
    image = Image.new("RGB", (width, height), (paper,) * 3)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(pylopdf_fonts_jp.serif_path(), size)
    chars, lines, line_indices = [], [], []
    for row, y in enumerate(np.linspace(margin, height - margin - size, 10).astype(int)):
        boxes = []
        for column in range(30):
            char, x = TEXT[(row * 7 + column) % len(TEXT)], margin + column * size
            draw.text((x, y + size // 2), char, font=font, fill=(ink,) * 3, anchor="lm")
            mask, offset = font.getmask2(char, anchor="lm")
            boxes.append(np.add(mask.getbbox(), np.tile(np.add(offset, (x, y + size // 2)), 2)))
        boxes = np.clip(boxes, 0, (width, height) * 2)
        chars += [make_quad(*bounds) for bounds in boxes]
        lines.append(make_quad(*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)))
        line_indices += [row] * len(boxes)
    regions = np.array([*lines, make_quad(0, 0, width, height)], np.float32)
    pixels = np.array(image)
    pixels.flags.writeable = False
    return SamplePage(pixels, np.array(chars, np.float32), regions, np.array(line_indices), size)


@pytest.fixture
def make_page():
    return render_sample_page


@pytest.fixture(autouse=True)
def noise_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path_factory.getbasetemp() / "noise-cache"))
