import json

import pytest
from layout_checks import find_page_errors

from kumihan.engine.boxes.context import Context
from kumihan.engine.boxes.pagination import PageTemplate, paginate_tree
from kumihan.engine.boxes.style import Theme
from kumihan.engine.document import ParagraphStyle, TextStyle
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.rendered import render_page
from kumihan.fonts.catalogue import load_fonts

MARGIN = 40


class TreeRenderer:
    """Renders a tree in the block font at 10 px, with lines 20 px apart, and checks that each page's label is true."""

    def __init__(self, font, direction):
        self.direction = direction
        self.theme = Theme(ParagraphStyle(TextStyle(font, 10), 2, align="start"), direction, dpi=254)

    def __call__(self, tree, inline_size=200, block_size=200, **template):
        size = (inline_size + 2 * MARGIN, block_size + 2 * MARGIN)[:: -1 if self.direction == "vertical" else 1]
        self.area = Frame(Box(0, 0, *size).grown(-MARGIN), self.direction)
        template = PageTemplate(**{"paper": size, "margin": MARGIN} | template)
        formes = paginate_tree(tree, template, Context.from_theme(self.theme))
        pages = [render_page(forme.lock({}), "0", "cell") for forme, _ in formes]
        for page in pages:
            assert (page.width, page.height) == size or "auto" in template.paper
            assert not find_page_errors(page.image, json.loads(page.label_json()))
        return pages

    def locate_quad(self, quad):
        """Return the inline start, block start, inline size and block size of `quad` in the text area."""
        return self.area.to_logical(Box(*(round(quad[index]) for index in (0, 1, 4, 5))))

    def locate_lines(self, page):
        """Return the inline and block start of the first character cell of each line."""
        return [self.locate_quad(line.char_quads[0])[:2] for line in page.lines]

    def get_pixel(self, page, inline, block):
        left, top, _, _ = self.area.make_subframe(inline, block, 1, 1).box
        return tuple(page.image[top, left].tolist())


@pytest.fixture
def render(font_file, direction):
    return TreeRenderer(load_fonts([str(font_file())])[0], direction)
