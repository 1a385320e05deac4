import cv2
import numpy as np
import pytest

from kumihan.errors import KumihanError
from kumihan.generators.noise.library_loader import load_albumentations

A = load_albumentations()


def get_name(value):
    return value if isinstance(value, str) else type(value).__name__


@pytest.mark.parametrize(
    "transform",
    [
        A.Affine(rotate=(10, 10), fit_output=True, p=1),
        A.Rotate((15, 15), p=1),  # which needs a wider margin
        A.Perspective(p=1),
        A.ElasticTransform(alpha=150, sigma=25, p=1),
        A.GridDistortion(distort_limit=(-0.2, 0.2), p=1),
        A.Resize(900, 1100),
        A.Pad(20),
    ],
    ids=get_name,
)
def test_quads_follow_a_compose(make_page, transform):
    page = make_page(size=20)
    result = page.degrade(A.Compose([transform]))
    assert result.profile == "custom" and result.meta["transforms"] == [get_name(transform)]
    assert page.measure_alignment(result) >= 0.98
    assert page.measure_alignment(result, page.chars) < 0.6
    page.check_quads(result)


@pytest.mark.parametrize("transform", [A.Blur((3, 3), p=1), A.Morphological((3, 3), "erosion", p=1)], ids=get_name)
def test_pixel_transforms_leave_quads_unchanged(make_page, transform):
    page = make_page(size=32)
    assert page.degrade(A.Compose([transform])).char_quads == pytest.approx(page.chars, abs=0.05)


def test_a_compose_is_seeded_by_the_run_and_not_by_itself(make_page):
    boxes = A.BboxParams("coco", label_fields=["kinds"])
    compose = A.Compose([A.Rotate((-3, 3), p=1), A.GaussNoise((0.02, 0.04), p=1)], bbox_params=boxes, seed=5)
    first, repeated, other = (make_page().degrade(compose, seed).image for seed in (0, 0, 1))
    assert np.array_equal(first, repeated) and not np.array_equal(first, other)
    assert compose.seed == 5


@pytest.mark.parametrize(
    ("transform", "reason"),
    [
        (A.CenterCrop(100, 100), "pushed text off the image"),
        (A.CoarseDropout((9, 9), (40, 40), (40, 40), p=1), "hid characters"),
        (A.HorizontalFlip(p=1), "mirrored text"),
        (A.Affine(scale=(0.6, 0.6), border_mode=cv2.BORDER_REFLECT, p=1), "repeated the page"),
        (A.Normalize(), "8-bit RGB"),
    ],
    ids=get_name,
)
def test_a_compose_that_invalidates_labels_is_rejected(make_page, transform, reason):
    with pytest.raises(KumihanError, match=reason):
        make_page(size=10).degrade(A.Compose([transform]))


def test_effects_apply_after_a_compose(make_page):
    result = make_page().degrade(A.Compose([A.Rotate((2, 2), p=1)]), fax=1)
    assert result.meta["transforms"] == ["Rotate"] and set(np.unique(result.image)) == {0, 255}
