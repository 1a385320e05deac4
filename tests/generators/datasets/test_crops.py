import cv2
import numpy as np
import pytest

import kumihan
from kumihan.engine.labels import Block, Line
from kumihan.generators.datasets.crops import crop_line, crop_lines


def crop_to_ink(image):
    dark = image[..., 1] < 128
    rows, columns = np.flatnonzero(dark.any(axis=1)), np.flatnonzero(dark.any(axis=0))
    return dark[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def test_a_clean_crop_is_the_pages_own_pixels(direction):
    page = kumihan.render("吾輩は猫である。", direction=direction)
    (crop,) = crop_lines(page.image, page.blocks)
    assert (crop.text, crop.direction, crop.kind) == ("吾輩は猫である。", direction, "paragraph")
    assert np.array_equal(crop_to_ink(crop.image), np.rot90(crop_to_ink(page.image), direction == "vertical"))
    assert (np.diff(crop.char_boxes[:, 0]) > 0).all()


def test_one_vertical_character_is_rotated_by_its_direction_and_not_its_shape():
    page = kumihan.render("一", direction="vertical")
    height, width = crop_to_ink(crop_lines(page.image, page.blocks)[0].image).shape
    assert height > 3 * width


@pytest.mark.parametrize(
    "corners", [[[20, 0], [900, 150], [880, 300], [0, 150]], [[30, 9], [870, 60], [900, 190], [0, 280]]]
)
def test_a_rotated_or_foreshortened_line_is_rectified(corners):
    page = kumihan.render("吾輩は猫である。名前はまだ無い。", font="sans", font_size=32)
    flat = np.float32([[0, 0], [page.width, 0], [page.width, page.height], [0, page.height]])
    warp, half = cv2.getPerspectiveTransform(flat, np.float32(corners)), np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    image = cv2.warpPerspective(page.image, np.linalg.inv(half) @ warp @ half, (900, 300), borderValue=(255,) * 3)

    def warp_quad(quad):
        return cv2.perspectiveTransform(np.float32(quad).reshape(1, 4, 2), warp).ravel().tolist()

    (line,) = page.lines
    line = Line(line.text, warp_quad(line.quad), line.chars, list(map(warp_quad, line.char_quads)))
    (actual,), (expected,) = (
        crop_lines(image, [Block(0, "title", "horizontal", "", line.quad, [line])]),
        crop_lines(page.image, page.blocks),
    )

    def extract_text_pixels(crop, size=(500, 32)):
        (left, top), (right, bottom) = np.rint([crop.char_boxes.min(0)[:2], crop.char_boxes.max(0)[2:]]).astype(int)
        return cv2.blur(cv2.resize(crop.image[top:bottom, left:right, 1], size), (3, 3)).ravel()

    assert np.corrcoef(extract_text_pixels(actual), extract_text_pixels(expected))[0, 1] > 0.9


def test_spaces_at_the_ends_go_and_the_pages_edge_is_no_limit():
    page = kumihan.render("猫と犬", margin=0, indent=0)
    line = page.lines[0]
    spaced = Line(" と犬", line.quad, [" ", "と", "犬"], line.char_quads)
    whole, trimmed = (crop_line(page.image, page.blocks[0], candidate) for candidate in (line, spaced))
    assert np.array_equal(crop_to_ink(whole.image), crop_to_ink(page.image))
    assert trimmed.text == "と犬"
    assert trimmed.image.shape[1] < whole.image.shape[1] - 15


def test_a_flat_quad_is_refused():
    page = kumihan.render("猫")
    with pytest.raises(kumihan.KumihanError, match="block 0: a line's quad is flat"):
        crop_line(page.image, page.blocks[0], Line("猫", [5] * 8, ["猫"], [[5] * 8]))
