"""The style of one page: a design sampled from `designs.toml`, with its paper, fonts and colours."""

from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from numpy.random import Generator

from ...engine.boxes.node import Position
from ...engine.boxes.pagination import PAPER_SIZES
from ...engine.boxes.style import Paint, Theme
from ...engine.colour import Colour, blend_colours, round_colour
from ...engine.document import ParagraphStyle, TextStyle
from ...fonts.font import Font
from ..api import Style
from ..job import Job
from ..paper import Ruler
from ..sampling import sample_bool, sample_choice, sample_float, sample_int
from .options import Kind
from .vocabulary import load_table

Ruling = Literal["grid", "columns", "rows", "header", "none"]

WHITE = (255, 255, 255)
_BRAND_COLOURS = (
    (31, 56, 100), (38, 84, 160), (20, 110, 170), (16, 112, 120), (36, 115, 72), (92, 122, 40),
    (140, 36, 48), (190, 84, 20), (96, 64, 136), (68, 84, 106), (112, 78, 48),
)  # fmt: skip
_INKS = ((0, 0, 0), (0, 0, 0), (28, 28, 30), (48, 48, 52))
_SLIP_PAPERS = (WHITE, WHITE, (255, 252, 238), (240, 248, 240), (240, 246, 253))
_PAPERS = PAPER_SIZES | {"letter": (216, 279), "cheque": (176, 88), "58 mm": (58, 0), "80 mm": (80, 0)}
_TILL_FONTS = ("BIZ UDGothic", "Kosugi", "MotoyaLCedar", "DotGothic16", "M PLUS 1 Code")  # monospaced
_FONT_SCALES = {"A4": 1, "letter": 1, "B6 landscape": 1.1, "58 mm": 0.8}  # 0.88 for other paper sizes
_COLOUR_EXPONENTS = {"sometimes": 1, "mostly": 0.3}  # of `colour_odds`, so that 0 and 1 keep their meaning
_DPI, _TILL_DPI = 150, 203


class Design(Struct, frozen=True, forbid_unknown_fields=True):
    """The field names are keys of `designs.toml` and of `meta.style.design`."""

    family: str
    paper: str
    colour: Literal["never", "sometimes", "mostly"]
    letterhead: bool  # the issuer runs across the top
    bank_in_head: bool
    title: Literal["plain", "underlined", "double", "boxed", "band", "tab", "bar"]
    title_align: Position
    ornament: Literal["none", "head", "foot", "both", "side", "frame"]
    about: Ruling | Literal["lines"]  # the number and date: as "label: value", or as a table with this ruling
    terms: Ruling | Literal["lines"]  # the subject and due date
    grand: Literal["underlined", "boxed", "panel", "summary", "none", "wide", "tall", "large"]  # the amount due
    header: Literal["none", "pale", "solid"]
    ruling: Ruling | Literal["dashes"]  # of the items
    rules: Literal["ink", "grey", "colour"]
    striped: bool
    annotated: bool  # some items have a line of small print under them
    filled: bool  # empty rows run down to the totals
    totals: Ruling
    breakdown: Literal["table", "lines", "totals", "none"]  # where the tax is given by rate
    notes: Literal["plain", "boxed", "labelled", "panel"]
    addressed: bool  # the recipient's address is shown, for a window envelope
    approvals: bool  # boxes for the staff's seals
    account: bool  # the previous invoice and its payment are carried forward
    barcode: bool  # at the end of a till roll
    stamp_box: bool  # for a revenue stamp, even if none is due
    columns: str


class InvoiceStyle(NamedTuple):
    design: Design
    width: int  # px, as are all lengths
    height: int  # 0 for a till roll
    margin_x: int
    margin_y: int
    font_size: int
    rule_width: int
    row_height: int
    font: Font
    title_font: Font
    title_scale: float
    tracking: float  # of a Japanese title
    bold: bool  # headings and totals
    paper: Colour
    ink: Colour
    colour: Colour | None  # the brand colour

    @property
    def body_width(self) -> int:
        return self.width - 2 * self.margin_x

    @property
    def solid_paint(self) -> Paint:
        """The background of white text."""
        return self.colour or 0.8

    @property
    def header_paint(self) -> Paint:
        return {"solid": self.solid_paint, "pale": self.get_tint(0.16), "none": 0}[self.design.header]

    @property
    def rule_paint(self) -> Paint:
        return {"ink": 1, "grey": 0.35, "colour": self.colour or 1}[self.design.rules]

    def to_pixels(self, ems: float) -> int:
        return round(ems * self.font_size)

    def get_tint(self, opacity: float) -> Paint:
        return round_colour(blend_colours(self.paper, self.colour, opacity)) if self.colour else opacity

    def build_theme(self) -> Theme:
        body = ParagraphStyle(TextStyle(self.font, self.font_size), 1.5, align="start")
        cell, heading = Style(line_height=1), Style(size="0.9em", bold=True, colour=self.colour)
        styles = {"cell": cell, "header_cell": cell, "heading": heading}
        theme = Theme(body, paper=self.paper, ink=self.ink, rule_width=self.rule_width, styles=styles)
        return replace(theme, palette={"brand": self.colour or self.ink})

    def build_metadata(self) -> dict[str, Any]:
        design = msgspec.structs.asdict(self.design)
        return {"direction": "horizontal", "columns": 1, "font_size": self.font_size, "design": design}


def sample_style(job: Job, kind: Kind, is_japanese: bool) -> InvoiceStyle:
    rng, options = job.rng, job.options
    design = _sample_design(rng, kind, is_japanese)
    roll, slip = design.family == "roll", design.family == "slip"
    ruler, name = Ruler(job.dpi or (_TILL_DPI if roll else _DPI)), design.paper.removesuffix(" landscape")
    width, height = map(ruler.mm, _PAPERS[name][:: 1 if name == design.paper else -1])
    margin_x = ruler.mm(sample_float(rng, (3.5, 5) if roll else (8, 10) if slip else (13, 20)))
    bounds = (7, 11) if roll else (11, 14) if width > height else (14, 22)
    margin_y = margin_x if slip else ruler.mm(sample_float(rng, bounds))
    font_size = ruler.pt(job.body_size(options.points, 0.5) * _FONT_SCALES.get(design.paper, 0.88))
    font = sample_choice(rng, [font for font in job.font_pool if roll and font.name in _TILL_FONTS] or [job.font])
    coloured = design.colour != "never" and sample_bool(rng, options.colour_odds ** _COLOUR_EXPONENTS[design.colour])
    return InvoiceStyle(
        design,
        width,
        height,
        margin_x,
        margin_y,
        font_size,
        rule_width=max(ruler.mm(0.17), 1),
        row_height=round(font_size * sample_float(rng, (1.75, 2 if width > height else 2.4))),
        font=font,
        title_font=job.sample_font("mincho", "gothic") if sample_bool(rng, 0.25) and not roll else font,
        title_scale=sample_int(rng, (9, 13)) / 5,
        tracking=sample_choice(rng, (0, 0.25, 0.5, 0.5, 1)) * is_japanese,
        bold=sample_bool(rng, 0.6),
        paper=sample_choice(rng, _SLIP_PAPERS) if slip and coloured else WHITE,
        ink=sample_choice(rng, _INKS),
        colour=sample_choice(rng, _BRAND_COLOURS) if coloured else None,
    )


def _sample_design(rng: Generator, kind: Kind, is_japanese: bool) -> Design:
    designs = load_table("designs")
    is_small = kind == "till_receipt" or (kind == "receipt" and is_japanese and sample_bool(rng, 0.75))
    families = designs[kind if is_small else "japanese" if is_japanese else "english"]
    family = sample_choice(rng, [name for name, lists in families.items() for _ in range(lists.get("weight", 1))])
    lists = designs["any"] | families[family]
    keys = {key: sample_choice(rng, choices) for key, choices in lists.items() if key != "weight"}
    if kind == "quotation":  # nothing has been delivered yet
        keys["columns"] = keys["columns"].removeprefix("day ")
    return msgspec.convert(keys | {"family": family}, Design)
