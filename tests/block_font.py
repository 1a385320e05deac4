"""A test font of rectangles, in which every position is predictable, and helpers to measure text set in it.

Shapes are left, top, right and bottom in tenths of an em, with the baseline 9 below the top.
At 10 px, a tenth is a pixel.
"""

import numpy as np
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection
from fontTools.ttLib.tables.TupleVariation import TupleVariation

import kumihan

KANA = "".join(map(chr, [*range(0x3041, 0x3097), *range(0x30A1, 0x30FB)]))
SELECTOR = "\U000e0100"

# name: (characters, advance, rectangles). A later glyph takes a character from an earlier one.
GLYPHS = {
    ".notdef": ("", 10, [(0, 0, 10, 10)]),
    "space": (" ", 3, []),
    "square": (KANA + "国日本語図田葛鬱々ゝ￥％℃〓０１２３４５６７８９", 10, [(1, 1, 9, 9)]),
    "variant": ("", 10, [(3, 3, 7, 7)]),
    "cross": ("十", 10, [(1, 4, 9, 5), (4, 1, 5, 9)]),
    "one": ("一", 10, [(1, 4, 9, 5)]),
    "corner": ("上→", 10, [(1, 1, 3, 9), (3, 7, 7, 9)]),
    "small": ("ぁっゃァッャ", 10, [(2, 4, 7, 9)]),
    "small.vert": ("", 10, [(4, 2, 9, 7)]),
    "bar": ("ー〜～", 10, [(1, 4, 9, 5)]),
    "bar.vert": ("", 10, [(4, 2, 6, 8)]),
    "leader": ("…‥", 10, [(1, 4, 3, 6), (7, 4, 9, 6)]),
    "leader.vert": ("", 10, [(4, 1, 6, 3), (4, 7, 6, 9)]),
    "dash": ("―", 10, [(0, 4, 10, 5)]),
    "dash.vert": ("", 10, [(4, 0, 5, 10)]),
    "dash.fused": ("", 20, [(0, 4, 20, 5)]),
    "stop": ("、。，．", 10, [(1, 7, 3, 9)]),
    "stop.vert": ("", 10, [(7, 1, 9, 3)]),
    "opening": ("「『（", 10, [(6, 1, 7, 7), (7, 1, 9, 2)]),
    "opening.vert": ("", 10, [(3, 6, 9, 7), (8, 7, 9, 9)]),
    "closing": ("」』）", 10, [(3, 3, 4, 9), (1, 8, 3, 9)]),
    "closing.vert": ("", 10, [(1, 3, 7, 4), (1, 1, 2, 3)]),
    "dot": ("・", 10, [(4, 4, 6, 6)]),
    "colon": ("：", 10, [(4, 2, 6, 4), (4, 6, 6, 8)]),
    "colon.vert": ("", 10, [(2, 4, 4, 6), (6, 4, 8, 6)]),
    "divider": ("！？", 10, [(4, 1, 6, 9)]),
    "letter": ("".join(map(chr, range(0x21, 0x7F))) + "²µ", 5, [(1, 2, 4, 9)]),
    "ell": ("L1", 5, [(1, 2, 2, 9), (2, 8, 4, 9)]),
    "descender": ("gjpqy", 5, [(-1, 4, 4, 13)]),
    "low": ("＿", 10, [(0, 11, 10, 12)]),
}
# How far a shape grows on each side, in font units, for each step of 300 in weight.
GROWTH = 40


def write_font(path, **variant):
    """Write a font to `path`. `variant` has the keywords of `build_font`."""
    build_font(**variant).save(path)
    return path


def write_collection(path, *families):
    collection = TTCollection()
    collection.fonts = [build_font(**variant) for variant in families]
    collection.save(path)
    return path


def write_truncated(path):
    """Write a font that is truncated in its `glyf` table, with an intact header and table directory."""
    data = write_font(path).read_bytes()
    entry = data.index(b"glyf")
    offset, length = (int.from_bytes(data[position : position + 4]) for position in (entry + 8, entry + 12))
    path.write_bytes(data[: offset + length // 2])
    return path


def build_font(
    family="Block", weight=400, vert=True, vmtx=True, blank="", extra="", no_form=(), cff=False, variable=False
):
    """`blank` characters are mapped to an empty outline, `extra` ones to the square; `no_form` glyphs lack `vert`.

    The variable font's default instance is its thinnest, as in Noto Sans JP.
    """
    weight = 100 if variable else weight
    shapes = {name: [_build_contour(box, (weight - 400) // 300 * GROWTH) for box in GLYPHS[name][2]] for name in GLYPHS}
    advances = {name: advance * 100 for name, (_, advance, _) in GLYPHS.items()} | {"blank": 1000}
    shapes["blank"] = []
    cmap = {ord(character): name for name, (characters, _, _) in GLYPHS.items() for character in characters}
    cmap |= dict.fromkeys(map(ord, extra), "square") | dict.fromkeys(map(ord, blank), "blank")

    font = FontBuilder(1000, isTTF=not cff)
    font.setupGlyphOrder(list(shapes))
    font.setupCharacterMap(cmap, uvs=[(ord("葛"), ord(SELECTOR), "variant")])
    if cff:
        strings = {
            name: _draw_contours(T2CharStringPen(advances[name], None), shapes[name]).getCharString() for name in shapes
        }
        font.setupCFF(family.replace(" ", ""), {}, strings, {})
    else:
        font.setupGlyf({name: _draw_contours(TTGlyphPen(None), shape).glyph() for name, shape in shapes.items()})
    points = {name: np.array(shape or [[(0, 0)]]).reshape(-1, 2) for name, shape in shapes.items()}
    font.setupHorizontalMetrics({name: (advances[name], int(points[name][:, 0].min())) for name in shapes})
    font.setupHorizontalHeader(ascent=1060, descent=-320)  # 1.38 em, as in Sawarabi Gothic
    font.setupNameTable({"familyName": family, "styleName": "Bold" if weight >= 700 else "Regular"})
    font.setupOS2(usWeightClass=weight)
    font.setupPost()
    if vmtx:
        font.setupVerticalMetrics({name: (1000, 880 - int(points[name][:, 1].max())) for name in shapes})
        font.setupVerticalHeader(ascent=500, descent=-500)
    if vmtx and cff:
        font.setupVerticalOrigins({}, 880)
    if variable:
        font.setupFvar([("wght", 100, 100, 700, "Weight")], [])
        font.setupGvar({name: _build_weight_variation(len(shape)) for name, shape in shapes.items()})
    forms = [name for name in GLYPHS if f"{name}.vert" in GLYPHS and name not in no_form]
    features = "feature ccmp { sub dash dash by dash.fused; } ccmp;"
    if vert:
        features += f"feature vert {{ {' '.join(f'sub {name} by {name}.vert;' for name in forms)} }} vert;"
    addOpenTypeFeaturesFromString(font.font, features)
    return font.font


def _build_contour(box, growth):
    left, right = box[0] * 100 - growth, box[2] * 100 + growth
    top, bottom = 900 - box[1] * 100 + growth, 900 - box[3] * 100 - growth
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


def _draw_contours(pen, shape):
    for first, *others in shape:
        pen.moveTo(first)
        for point in others:
            pen.lineTo(point)
        pen.closePath()
    return pen


def _build_weight_variation(rectangles):
    step = 2 * GROWTH
    deltas = [(-step, -step), (-step, step), (step, step), (step, -step)] * rectangles + [(0, 0)] * 4
    return [TupleVariation({"wght": (0, 1, 1)}, deltas)]


def quads_to_boxes(quads):
    """Convert axis-aligned quads to rows of left, top, right and bottom."""
    return np.array(quads).reshape(-1, 8)[:, [0, 1, 4, 5]]


class TypesetText:
    """Text typeset at `inline_size` em and measured in em on the inline axis, the same in both directions."""

    EM = 120  # px: thirds and eighths of it are whole
    MARGIN = 150

    def __init__(self, text, inline_size, *, font, direction, **style):
        style = {"indent": 0, "combined_digits": 0, "line_height": 1.5, "char_boxes": "cell"} | style
        length = round(inline_size * self.EM) + 2 * self.MARGIN
        self.page = kumihan.render(
            text, font=font, direction=direction, font_size=self.EM, margin=self.MARGIN, length=length, **style
        )
        self.lines = [line.text for line in self.page.lines]
        self._axis = int(direction == "vertical")

    def get_spans(self, line=0):
        """Return the start and end of each character of `line`."""
        return (quads_to_boxes(self.page.lines[line].char_quads)[:, self._axis :: 2] - self.MARGIN) / self.EM

    def get_starts(self, line=0):
        return self.get_spans(line)[:, 0].tolist()

    def get_end(self, line=0):
        return self.get_spans(line)[-1, 1]

    def get_gaps(self, line=0):
        spans = self.get_spans(line)
        return (spans[1:, 0] - spans[:-1, 1]).tolist()
