import pickle
import subprocess
import sys
import zlib

import numpy as np
import pytest

import kumihan
from kumihan.generators.figures.procedural import KINDS, ProceduralPicture, sample_procedural_picture


def sample_pictures(count):
    rng = np.random.default_rng(0)
    return [sample_procedural_picture(rng) for _ in range(count)]


def test_every_kind_is_sampled_with_aspects_from_7_by_3_to_3_by_7():
    pictures = sample_pictures(1000)
    assert {picture.source for picture in pictures} == {f"drawn:{kind}" for kind in KINDS}
    aspects = [picture.aspect for picture in pictures]
    assert (min(aspects), max(aspects)) == (3 / 7, 7 / 3)


@pytest.mark.parametrize("kind", KINDS)
def test_any_size_can_be_drawn(kind):
    for seed, (width, height) in enumerate([(1, 1), (1, 9), (9, 1), (2, 3), (3000, 2), (2, 3000), (513, 257)] * 3):
        pixels = ProceduralPicture(kind, (7 / 3, 1, 3 / 7)[seed % 3], "sepia", seed).draw(width, height)
        assert (pixels.shape, pixels.dtype) == ((height, width, 3), np.uint8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [(350, 150), (150, 350)])
def test_pictures_differ_have_contrast_and_compress_well(kind, size):
    images = [ProceduralPicture(kind, size[0] / size[1], "colour", seed).draw(*size) for seed in range(6)]
    assert len({pixels.tobytes() for pixels in images}) == 6
    for pixels in images:
        assert pixels.std(axis=(0, 1)).max() > 8
        assert len(zlib.compress(pixels.tobytes(), 1)) < 0.35 * pixels.size


def test_the_scene_is_the_same_at_any_size():
    for picture in sample_pictures(20):
        small = picture.draw(120, 120).reshape(10, 12, 10, 12, 3).mean(axis=(1, 3))
        large = picture.draw(360, 360).reshape(10, 36, 10, 36, 3).mean(axis=(1, 3))
        assert np.abs(small - large).mean() < 10, picture


def test_monochrome_is_grey():
    pixels = ProceduralPicture("flowers", 1.5, "monochrome", 0).draw(90, 60)
    assert np.ptp(pixels, axis=2).max() <= 1


def test_another_process_draws_the_same_bytes_in_another_order():
    pictures = sample_pictures(40)
    script = (
        "import pickle, sys; "
        "sys.stdout.buffer.write(b''.join(p.draw(60, 40).tobytes() for p in pickle.load(sys.stdin.buffer)))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(pictures[::-1]))
    assert output == b"".join([picture.draw(60, 40).tobytes() for picture in pictures][::-1])


def test_a_picture_at_another_aspect_is_not_stretched():
    wide, square = (ProceduralPicture("still-life", aspect, "colour", 1) for aspect in (2, 1))
    assert np.array_equal(wide.draw(120, 120), square.draw(120, 120))


def test_a_newspaper_has_no_unlabelled_chart_in_place_of_a_photograph():
    pages = kumihan.Pages(count=12, layout="newspaper", noise="none", dpi=100)
    sources = {figure["source"] for page in pages for figure in page.meta["figures"]}
    assert len(sources) > 5 and not sources & {"drawn:chart", "drawn:street-map", "drawn:contour-map"}
