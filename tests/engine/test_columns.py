"""Balanced columns, figures and captions, on a grid of 20 px type with 40 px lines and 10 characters to a column."""

from itertools import pairwise

import numpy as np
import pytest
from block_font import quads_to_boxes
from PIL import Image

import kumihan

MARGIN, COLUMN_SIZE, GAP, LINE_ADVANCE = 30, 200, 40, 40
RED = (200, 30, 30)


class ColumnPage:
    def __init__(self, page, direction):
        self.page, self.vertical = page, direction == "vertical"
        self.block_size = page.image.shape[self.vertical] - 2 * MARGIN

    def get_extent(self, item):
        """Return the inline start and end, then the block start and end, relative to the content area."""
        left, top, right, bottom = (quads_to_boxes(item.quad)[0] - MARGIN).tolist()
        size = self.block_size
        return (top, bottom, size - right, size - left) if self.vertical else (left, right, top, bottom)

    def get_column(self, item):
        return int(self.get_extent(item)[0] // (COLUMN_SIZE + GAP))

    def get_row(self, line):
        return int(self.get_extent(line)[2] // LINE_ADVANCE)

    def find_blocks(self, kind):
        return [block for block in self.page.blocks if block.kind == kind]


@pytest.fixture
def render_columns(font_file, direction, jsonl, tmp_path):
    def render_text(text, columns, figures=(), **style):
        """Each of `figures` is a ratio of inline to block size, a caption, and the index of the paragraph before it."""
        specs = []
        for index, (ratio, caption, after) in enumerate(figures):
            size = (round(60 * ratio), 60)
            Image.new("RGB", size[::-1] if direction == "vertical" else size, RED).save(tmp_path / f"{index}.png")
            specs.append({"path": f"{index}.png", "caption": caption, "after_paragraph": after})
        length = 2 * MARGIN + columns * (COLUMN_SIZE + GAP) - GAP
        grid = {"font_size": 20, "line_height": 2, "margin": MARGIN, "column_gap": GAP, "length": length, "indent": 0}
        source = jsonl({"text": text, "figures": specs})
        page = kumihan.render_file(source, font=font_file(), direction=direction, columns=columns, **grid | style)
        return ColumnPage(page, direction)

    return render_text


@pytest.mark.parametrize(
    ("lines", "columns", "line_counts"),
    [(5, 1, [5]), (6, 2, [3, 3]), (7, 2, [4, 3]), (8, 3, [3, 3, 2]), (12, 4, [3] * 4), (2, 4, [1, 1])],
)
def test_columns_balance_and_the_page_grows_to_fit(render_columns, lines, columns, line_counts):
    page = render_columns("国" * 10 * lines, columns)
    expected = [(column, row) for column, line_count in enumerate(line_counts) for row in range(line_count)]
    assert [(page.get_column(line), page.get_row(line)) for line in page.page.lines] == expected
    assert page.block_size == line_counts[0] * LINE_ADVANCE
    side_bearings = {page.get_extent(line)[0] % (COLUMN_SIZE + GAP) for line in page.page.lines}
    assert side_bearings == {2}


def test_a_paragraph_that_crosses_columns_is_two_blocks_and_one_text(render_columns):
    page = render_columns("日" * 25 + "\n" + "本" * 5, 2, indent=1).page
    assert [(block.text, block.continues) for block in page.blocks] == [
        ("日" * 19, False),
        ("日" * 6, True),
        ("本" * 5, False),
    ]
    assert page.text == "日" * 25 + "\n\n" + "本" * 5


@pytest.mark.parametrize("opacity", [0, 0.2])
def test_a_faint_rule_runs_down_the_middle_of_the_gap(render_columns, opacity):
    page = render_columns("国" * 40, 2, column_rule=opacity)
    image = page.page.image[..., 1]
    gap = (image.T if page.vertical else image)[MARGIN:-MARGIN, MARGIN + COLUMN_SIZE :][:, :GAP]
    assert (gap == gap[0]).all()
    assert gap[0].min() == round(255 * (1 - opacity))
    assert set(np.flatnonzero(gap[0] < 255)) <= {GAP // 2 - 1, GAP // 2}


def test_a_title_comes_first_larger_and_bolder_over_a_rule(render_columns):
    page = render_columns("国" * 40, 2, title="十" * 10)
    title, *body = page.page.blocks
    assert (title.kind, len(title.lines), page.page.text) == ("title", 1, "十" * 10 + "\n\n" + "国" * 40)
    first, second = quads_to_boxes(title.lines[0].char_quads)[:2]
    assert np.abs(second - first).max() == 32
    image = page.page.image[..., 1]
    between = (image.T[::-1] if page.vertical else image)[MARGIN:, MARGIN:-MARGIN]
    assert (between[int(page.get_extent(title)[3]) : int(page.get_extent(body[0])[2])] < 128).all(axis=1).any()
    left, top, right, bottom = first.astype(int)
    assert (1 - image[top:bottom, left:right] / 255).sum() > 1.15 * 0.15 * 32**2  # the regular cross inks 0.15 em²


@pytest.mark.parametrize("ratio", [7 / 3, 1, 3 / 7])
def test_a_figure_keeps_its_shape_in_its_column_and_its_quad_is_its_pixels(render_columns, ratio):
    page = render_columns("国" * 80 + "\n" + "本" * 80, 2, [(ratio, "日本", 0)], figure_depth=160)
    (figure,) = page.find_blocks("figure")
    start, end, first, last = page.get_extent(figure)
    assert (end - start) / (last - first) == pytest.approx(ratio, rel=0.04)
    assert end <= page.get_column(figure) * (COLUMN_SIZE + GAP) + COLUMN_SIZE
    rows, columns = np.nonzero((page.page.image == RED).all(axis=2))
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == quads_to_boxes(figure.quad)[0].tolist()


@pytest.mark.parametrize("before", range(1, 12, 2))
def test_a_caption_follows_its_figure_unsplit_and_nothing_overlaps(render_columns, before):
    text = "国" * 10 * before + "\n" + "本" * 10 * (12 - before)
    page = render_columns(text, 3, [(1.5, "日" * 30, 0)], caption_prefix="図{n}　")
    (figure,), (caption,) = page.find_blocks("figure"), page.find_blocks("caption")
    assert (caption.id, caption.parent, caption.text) == (figure.id + 1, figure.id, "図1　" + "日" * 30)
    assert page.get_column(caption) == page.get_column(figure)
    assert 0 < page.get_extent(caption)[2] - page.get_extent(figure)[3] < LINE_ADVANCE
    assert page.page.text == text.replace("\n", f"\n\n{caption.text}\n\n")
    order = [(page.get_column(block), *page.get_extent(block)[2:]) for block in page.page.blocks]
    assert all((a[0], a[2]) <= (b[0], b[1]) for a, b in pairwise(order))
    assert max(last for _, _, last in order) <= page.block_size


def test_text_fills_every_column_before_a_spanning_figure_and_resumes_after_it(render_columns):
    page = render_columns("国" * 40 + "\n" + "本" * 40, 2, [(7 / 3, "日本", 0)], spanning_figures=[0])
    kinds = [block.kind for block in page.page.blocks]
    assert kinds == ["paragraph", "paragraph", "figure", "caption", "paragraph", "paragraph"]
    first, second, figure, caption, third, fourth = map(page.get_extent, page.page.blocks)
    assert figure[:2] == (0, 2 * COLUMN_SIZE + GAP)
    assert first[2:] == second[2:] and third[2:] == fourth[2:]
    assert first[3] < figure[2] and caption[3] < third[2]


def test_figures_may_come_first_last_and_together(render_columns):
    figures = [(2, "あ", -1), (2, "い", 1), (2, "", 1), (2, "う", 1)]
    page = render_columns("国\n本", 1, figures, caption_prefix="{k}").page
    assert page.text.split("\n\n") == ["一あ", "国", "本", "二い", "三う"]
    assert [block.kind for block in page.blocks].count("figure") == 4


def test_a_caption_is_smaller_and_may_have_a_tinted_background(render_columns):
    page = render_columns("国", 1, [(2, "日本", 0)], caption_tint=0.1)
    first, second = quads_to_boxes(page.find_blocks("caption")[0].lines[0].char_quads).astype(int)
    assert np.abs(second - first).max() == 16
    assert page.page.image[first[1] - 2, first[0] - 2, 1] == pytest.approx(255 * 0.9, abs=1)
