import cv2
import numpy as np
import pytest

from kumihan.generators.noise import deformation
from kumihan.generators.noise.geometry import fit_warp
from kumihan.generators.noise.stage import DegradedPage, NoiseLevel


def make_page(left, top, right, bottom):
    image = np.zeros((400, 600, 3), np.uint8)
    image[top:bottom, left:right] = 255
    quad = np.array([[left, top, right, top, right, bottom, left, bottom]], np.float32)
    return DegradedPage(image, quad, quad)


def test_rotation_preserves_the_size_of_a_line_quad():
    page = make_page(50, 190, 550, 210)
    corners = fit_warp(page, degrees=10).transform_page(page, (0, 0, 0)).region_quads.reshape(4, 2)
    sides = np.roll(corners, -1, axis=0) - corners
    assert np.linalg.norm(sides, axis=1) == pytest.approx([500, 20, 500, 20], abs=0.01)
    assert np.degrees(np.arctan2(sides[0, 1], sides[0, 0])) == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("sample_bend", [None, deformation.sample_fold, deformation.sample_curl])
@pytest.mark.parametrize("seed", range(4))
def test_ink_and_quad_agree_to_a_fraction_of_a_pixel(sample_bend, seed):
    rng = np.random.default_rng(seed)
    page = make_page(540, 30, 548, 38)
    bend = sample_bend and sample_bend(page.size, NoiseLevel(2, 20), rng)[0]
    warp = fit_warp(page, degrees=170, offsets=rng.uniform(0, 40, (4, 2)), bend=bend)
    result = warp.transform_page(page, (0, 0, 0))
    ink = cv2.moments(result.image[..., 0])
    centre = np.array([ink["m10"], ink["m01"]]) / ink["m00"] + 0.5
    assert centre == pytest.approx(result.char_quads.reshape(4, 2).mean(axis=0), abs=0.15)


@pytest.mark.parametrize("sample_bend", [deformation.sample_fold, deformation.sample_curl])
@pytest.mark.parametrize("seed", range(6))
def test_a_region_quad_tightly_encloses_its_bent_ink(sample_bend, seed):
    page = make_page(20, 30, 580, 370)
    bend, _ = sample_bend(page.size, NoiseLevel(2, 20), np.random.default_rng(seed))
    result = fit_warp(page, degrees=3, bend=bend).transform_page(page, (0, 0, 0))
    ink, quad = result.image[..., 0] > 127, result.region_quads.reshape(4, 2)
    hull = cv2.convexHull(cv2.findNonZero(ink.astype(np.uint8))).reshape(-1, 2) + 0.5
    assert min(cv2.pointPolygonTest(quad, tuple(point), True) for point in hull) > -0.6
    assert cv2.contourArea(quad) < 1.15 * ink.sum()
