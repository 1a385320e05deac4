"""A layout of your own, without touching Kumihan: `python examples/postcard.py OUTPUT`."""

import sys
from collections.abc import Iterator

import kumihan
from kumihan.engine.document import HouseRules, Paragraph, ParagraphStyle, TextStyle
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.page import Page
from kumihan.engine.textbox import TextBox
from kumihan.layouts.feed import Feed
from kumihan.layouts.job import Job, Layout
from kumihan.layouts.paper import Ruler
from kumihan.layouts.typography import Typography


def postcards(job: Job) -> Iterator[Page]:
    ruler, direction = Ruler(job.dpi or 150), job.direction or "vertical"
    width, height, margin = ruler.mm(100), ruler.mm(148), ruler.mm(8)
    body = ParagraphStyle(TextStyle(job.font, ruler.pt(job.body_size((9, 11)))), indent=1)
    typography = Typography(direction, body, HouseRules(), heading_font=job.font)
    white = ParagraphStyle(TextStyle(job.font, ruler.pt(10), bold=True, colour=(255, 255, 255)), 1.3, align="centre")
    band = Box(0, 0, width, ruler.mm(18))
    frame = Frame(Box(margin, band.bottom + margin, width - margin, height - margin), direction)

    for content in job.contents:
        title, _ = job.supplies.title(content)
        feed = Feed(typography, iter(typography.items(content)), capacity=500)
        while not feed.done:
            pieces = feed.pour([frame]).pieces
            forme = Forme(width, height)
            forme.add_ground(band, (30, 60, 110))
            TextBox(Paragraph(title, white, "title"), "horizontal").impose(forme, Frame(band.grown(-8), "horizontal"))
            feed.story.impose(forme, pieces)
            yield forme.lock({"style": {"direction": direction, "columns": 1}})


POSTCARD = Layout("postcard", postcards, body_styles=("mincho", "hand"))

if __name__ == "__main__":
    kumihan.generate(output=sys.argv[1], layout=POSTCARD, pages=10)
