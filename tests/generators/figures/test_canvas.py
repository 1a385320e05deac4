import numpy as np

from kumihan.generators.figures.canvas import Canvas

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
IDENTITY = np.eye(3, dtype=np.float32)


def test_a_half_covered_pixel_is_half_way_between_its_paints():
    canvas = Canvas(4, 4, 1)
    canvas.add_paint(BLACK)
    canvas.draw_box(0, 0, 0.3, 1, canvas.add_paint((200, 100, 40)))
    assert canvas.render_pixels(IDENTITY)[1].tolist() == [[200, 100, 40], [100, 50, 20], [0, 0, 0], [0, 0, 0]]


def test_a_gradient_is_clamped_beyond_its_ends():
    canvas = Canvas(1, 8, 1)
    canvas.add_gradient(0.25, 0.75, BLACK, (200, 200, 200))
    assert canvas.render_pixels(IDENTITY)[:, 0, 0].tolist() == [0, 0, 0, 50, 100, 150, 200, 200]


def test_grain_on_white_never_overflows_to_black():
    canvas = Canvas(600, 600, 1)
    canvas.add_paint(WHITE, grain=8)
    assert np.unique(canvas.render_pixels(IDENTITY)).tolist() == [231, 239, 247, 255]


def test_water_reflects_the_rows_above_it():
    canvas = Canvas(8, 8, 1)
    canvas.add_paint(BLACK)
    canvas.draw_box(0, 0.25, 1, 0.49, canvas.add_paint(WHITE))
    canvas.draw_reflection(0.5, BLACK, np.zeros(4))
    assert (canvas.render_pixels(IDENTITY)[:, 0, 0] > 100).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
