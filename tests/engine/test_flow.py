"""Flow layout, on the block font at 10 px with a line advance of 20 px."""

import numpy as np
import pytest
from msgspec.structs import replace

from kumihan.engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from kumihan.engine.flow import Fragment, Story
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.rendered import render_page
from kumihan.engine.text_spans import Coloured
from kumihan.engine.textbox import TextBox
from kumihan.fonts.catalogue import find_font


@pytest.fixture
def body(font_file):
    return ParagraphStyle(TextStyle(find_font(font_file()), 10), line_height=2)


@pytest.fixture
def page_frame(direction):
    return Frame.from_size(200, 200, direction)


class FixedNode:
    """A node whose block size is `lines` lines."""

    def __init__(self, lines):
        self.block_size = lines * 20

    def measure_fragment(self, start, frame, available_size, force):
        if self.block_size <= available_size or force:
            return Fragment(self.block_size, lambda forme, frame, keys: forme.add_block("figure", frame, **keys))


def render_story(items, frames, **settings):
    story = Story(items, frames[0].direction, 20, HouseRules(), **settings)
    result, forme = story.pour(frames), Forme(200, 200)
    story.impose(forme, result.pieces)
    return story, result, render_page(forme.lock({}))


def make_columns(page_frame, lines, count=2):
    return [page_frame.make_subframe(60 * index, 0, 40, 20 * lines) for index in range(count)]


def test_linked_frames_may_differ_in_inline_size(body, page_frame):
    frames = [page_frame.make_subframe(0, 0, 30, 40), page_frame.make_subframe(50, 0, 50, 100)]
    _, result, page = render_story([Paragraph("あいうえおかきくけこさし", body)], frames)
    assert [line.text for line in page.lines] == ["あいう", "えおか", "きくけこさ", "し"]
    assert [block.continues for block in page.blocks] == [False, True]
    assert (page.text, result.done, result.used_sizes) == ("あいうえおかきくけこさし", True, [40, 40])


def test_a_break_token_resumes_on_the_next_page(body, page_frame):
    story, first, _ = render_story([Paragraph("あいうえおかきくけこ", body)], make_columns(page_frame, 1))
    second = story.pour(make_columns(page_frame, 1), first.break_token)
    assert (first.done, second.done) == (False, True)
    assert [(line.start, line.stop) for piece in second.pieces for line in piece.content] == [(8, 10)]


def test_a_heading_takes_whole_lines_and_never_ends_a_frame(body, page_frame):
    heading = Paragraph("国", replace(body, grid_lines=3, keep_with_next=True), "heading")
    _, result, page = render_story([Paragraph("あ", body), heading, Paragraph("い", body)], make_columns(page_frame, 4))
    assert result.used_sizes == [20, 80]
    rects = [page_frame.to_logical(Box(*block.quad[:2], *block.quad[4:6]))[1] for block in page.blocks]
    assert rects == [5, 25, 65]


def test_text_flows_past_a_deferred_node(body, page_frame):
    items = [Paragraph("あ", body), FixedNode(3), Paragraph("かきくけこさしすせそ", body)]
    _, _, page = render_story(items, make_columns(page_frame, 3, 3))
    assert [block.text or block.kind for block in page.blocks] == ["あ", "かきくけこさしす", "figure", "せそ"]
    assert page.text == "あ\n\nかきくけこさしすせそ"
    assert render_story(items, make_columns(page_frame, 3, 3), floats=False)[1].used_sizes == [20, 60, 60]


def test_a_node_too_large_for_any_frame_is_still_placed(body, page_frame):
    assert render_story([Paragraph("あ", body), FixedNode(5)], make_columns(page_frame, 2))[1].done


def test_new_page_forces_a_page_break(body, page_frame):
    items = [Paragraph("あ", body, new_page=True), Paragraph("い", body, new_page=True)]
    story, result, page = render_story(items, make_columns(page_frame, 3))
    assert (page.text, result.done) == ("あ", False)
    assert story.pour(make_columns(page_frame, 3), result.break_token).done


def test_lines_wrap_around_an_obstacle(page_frame):
    frame = page_frame.make_subframe(0, 0, 120, 100)
    frames = frame.around([frame.make_subframe(0, 30, 45, 25).box], line_advance=20, em=10)
    assert [frame.to_logical(part.box) for part in frames] == [(0, 0, 120, 20), (50, 20, 70, 40), (0, 60, 120, 40)]
    central = frame.make_subframe(30, 30, 60, 25).box
    assert len(frame.around([central], line_advance=20, em=10)) == 2  # too narrow on both sides


def test_indents_hanging_lists_and_end_alignment(body, page_frame):
    hanging, ended = replace(body, start_indent=3, indent=-2), replace(body, align="end", end_indent=1)
    _, _, page = render_story(
        [Paragraph("あいうえおかきくけこさ", hanging), Paragraph("あい", ended)],
        [page_frame.make_subframe(0, 0, 100, 99)],
    )
    starts = [page_frame.to_logical(Box(*line.quad[:2], *line.quad[4:6]))[0] - 1 for line in page.lines]
    assert starts == [10, 30, 70]


def test_balance_leaves_no_column_empty(body, page_frame):
    story = Story([Paragraph("あ", body)] * 9, page_frame.direction, 20, HouseRules())
    assert story.balance(page_frame.columns(4, 10)).used_sizes == [60, 40, 40, 40]


def test_light_and_coloured_text_on_a_dark_band(body, page_frame):
    white, red, navy = (255, 255, 255), (200, 0, 0), (0, 0, 80)
    forme, band = Forme(200, 200, paper=(250, 250, 240)), page_frame.make_subframe(0, 0, 30, 20)
    forme.add_ground(band.box, navy)
    light = replace(body, text=replace(body.text, colour=white))
    TextBox(Paragraph("国国", light, marks=(Coloured(1, 2, red),)), page_frame.direction).impose(forme, band)
    page = render_page(forme.lock({}))
    for quad, colour in zip(page.char_quads.astype(int), (white, red), strict=True):
        assert (page.image[quad[1] : quad[5], quad[0] : quad[4]] == colour).all()
    assert (page.image == np.array(navy)).all(axis=2).sum() == 30 * 20 - 2 * 64


def test_inline_scale_affects_only_the_inline_axis(body, page_frame):
    condensed = replace(body, text=replace(body.text, size=50, inline_scale=0.8))
    _, _, page = render_story([Paragraph("国国", condensed)], [page_frame])
    rects = [page_frame.to_logical(Box(*quad[[0, 1, 4, 5]])) for quad in page.char_quads]
    assert [rect[2:] for rect in rects] == [(32, 40), (32, 40)]
    assert rects[1][0] - rects[0][0] == 40
