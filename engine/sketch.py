"""A vector canvas for charts and diagrams. The engine typesets its text, so that the text is labelled."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image, ImageDraw

from ..errors import KumihanError
from .colour import LUMA_WEIGHTS, Colour, blend_colours, round_colour
from .document import Paragraph, ParagraphStyle, TextStyle
from .flow import Fragment
from .forme import Forme
from .geometry import Box, Frame
from .line_breaking import LineBox, break_paragraph
from .shaping import ShapedText, shape_paragraphs

Points = Sequence[complex] | np.ndarray  # x + yj

_LINE_HEIGHT = 1.25
_SUPERSAMPLING = 3  # samples along each side of a pixel
_DARK_LUMA = 140  # text on a darker background is white
_MIN_READABLE_SIZE = 9  # px


class CrowdedError(KumihanError):
    """The text of a figure does not fit without overlapping."""


class SketchLook(NamedTuple):
    text: TextStyle
    palette: tuple[Colour, ...]  # cycled through for series and pie slices
    paper: Colour = (255, 255, 255)
    ink: Colour = (0, 0, 0)
    rule_width: int = 1  # px

    def get_colour(self, index: int) -> Colour:
        return self.palette[index % len(self.palette)]

    def lighten_colour(self, colour: Colour, opacity: float) -> Colour:
        return round_colour(blend_colours(self.paper, colour, opacity))


class TextLabel(NamedTuple):
    """A short text broken into centred lines, and its box."""

    shaped_text: ShapedText
    lines: list[LineBox]
    box: Box

    def place_at(self, x: float, y: float, anchor_x: float = 0.5, anchor_y: float = 0.5) -> TextLabel:
        """Return the label with its anchor, a fraction of its width and height, at (`x`, `y`)."""
        width, height = self.box.width, self.box.height
        left, top = round(x - width * anchor_x), round(y - height * anchor_y)
        return self._replace(box=Box(left, top, left + width, top + height))


class Sketch:
    """A canvas in pixels from its top left. It is both a `Picture` and a `Node` of fixed size."""

    source = "chart"

    def __init__(self, style: SketchLook, width: int, height: int, meta: dict[str, Any] | None = None) -> None:
        self.style, self.width, self.height, self.meta = style, width, height, meta
        self.em, self.line_advance = style.text.size, round(style.text.size * _LINE_HEIGHT)
        self.labels: list[TextLabel] = []
        self._shapes: list[tuple[Box | np.ndarray, Colour]] = []  # an array has one row per polygon
        self._line_points = np.empty(0, complex)  # points along every polyline, which labels must avoid

    @property
    def aspect(self) -> float:
        return self.width / self.height

    def shape_labels(
        self, texts: Sequence[str], max_width: float | None = None, backgrounds: Sequence[Colour] = ()
    ) -> list[TextLabel]:
        """Return a label for each of `texts`, wrapped at `max_width`, and white if its background is dark."""
        plain = ParagraphStyle(self.style.text, _LINE_HEIGHT, align="centre")
        white = replace(plain, text=replace(plain.text, colour=(255, 255, 255)))
        styles = [white if np.dot(background, LUMA_WEIGHTS) < _DARK_LUMA else plain for background in backgrounds]
        pairs = zip(texts, styles or [plain] * len(texts), strict=True)
        shaped = shape_paragraphs([Paragraph(text, style, "figure_text") for text, style in pairs], "horizontal")
        labels = []
        for index in range(len(texts)):
            length = ceil(shaped.measure_natural_length(index))
            if max_width is not None and length > max_width:
                if max_width < 2 * self.em:
                    raise CrowdedError(f"the label “{texts[index]}” does not fit {max_width:.0f} px of a figure")
                # Balance the lines, so that the last one is not a single character.
                length = int(min(max_width, length / ceil(length / max_width) + self.em))
            lines = list(break_paragraph(shaped, index, length))
            labels.append(TextLabel(shaped, lines, Box(0, 0, length, len(lines) * self.line_advance)))
        return labels

    def is_free(self, label: TextLabel) -> bool:
        box, x, y = label.box, np.real(self._line_points), np.imag(self._line_points)
        others = (other.box for other in self.labels)
        return (
            box.clip(self.width, self.height) == box
            and not any(a < box.right and c > box.left and b < box.bottom and d > box.top for a, b, c, d in others)
            and not ((x > box.left - 2) & (x < box.right + 2) & (y > box.top - 1) & (y < box.bottom + 1)).any()
        )

    def try_add_label(self, *candidates: TextLabel) -> bool:
        """Add the first of `candidates` that is free, and return whether there was one."""
        free = next(filter(self.is_free, candidates), None)
        self.labels += [free] if free else []
        return free is not None

    def add_label(self, label: TextLabel) -> None:
        if label.lines and not self.try_add_label(label):
            raise CrowdedError(f"the labels of a figure do not fit {self.width} x {self.height} px")

    def add_rectangle(self, box: Box, colour: Colour, outlined: bool = False) -> None:
        if outlined:
            self.add_rectangle(box, self.style.ink)
            box = box.grown(-self.style.rule_width)
        if box.width > 0 and box.height > 0:
            self._shapes.append((box, colour))

    def add_rule(self, left: float, top: float, right: float, bottom: float, opacity: float = 1) -> None:
        """Add a horizontal or vertical line between two points."""
        box = Box(*map(round, (left, top, right + self.style.rule_width, bottom + self.style.rule_width)))
        self.add_rectangle(box, self.style.lighten_colour(self.style.ink, opacity))

    def add_polygon(self, points: Points, colour: Colour) -> None:
        self._shapes.append((np.array([points], complex), colour))

    def add_polyline(self, points: Points, thickness: float, colour: Colour) -> None:
        steps = [(a, b, (b - a) / abs(b - a) * 0.5j * thickness) for a, b in pairwise(points) if a != b]
        quads = np.array([(a + side, b + side, b - side, a - side) for a, b, side in steps])
        self._shapes += [(quads, colour)] if steps else []
        samples = (np.linspace(a, b, int(abs(b - a) / 3) + 2) for a, b, _ in steps)
        self._line_points = np.hstack([self._line_points, *samples])

    def crop_to_content(self) -> None:
        """Remove blank margins, so that the figure's quad is tight."""
        boxes = [label.box for label in self.labels]
        boxes += [shape if isinstance(shape, Box) else _enclose_polygons(shape) for shape, _ in self._shapes]
        left, top = np.maximum(np.min(boxes, axis=0)[:2], 0).tolist()
        right, bottom = np.minimum(np.max(boxes, axis=0)[2:], (self.width, self.height)).tolist()
        self.width, self.height = right - left, bottom - top
        self.labels = [label._replace(box=label.box.translate(-left, -top)) for label in self.labels]
        self._shapes = [
            (shape.translate(-left, -top) if isinstance(shape, Box) else shape - complex(left, top), colour)
            for shape, colour in self._shapes
        ]

    def draw(self, width: int, height: int) -> np.ndarray:
        image = Image.new("RGB", (self.width, self.height), self.style.paper)
        for shape, colour in self._shapes:
            if isinstance(shape, Box):
                image.paste(colour, shape)
            else:
                image.paste(colour, *_rasterise_polygons(shape))
        return np.asarray(image.resize((width, height)))

    def measure_fragment(self, start: int, frame: Frame, available_size: int, force: bool) -> Fragment | None:
        *_, inline_size, block_size = frame.to_logical(Box(0, 0, self.width, self.height))
        if inline_size <= frame.inline_size and block_size <= available_size:
            return Fragment(block_size, self._arrange_figure)
        if force:
            raise CrowdedError(f"a figure of {self.width} x {self.height} px does not fit its frame")
        return None

    def _arrange_figure(self, forme: Forme, frame: Frame, keys: dict[str, Any]) -> int:
        x = frame.box.left + (frame.box.width - self.width) // 2
        y = frame.box.top + (frame.box.height - self.height) // 2
        figure_frame = Frame(Box(0, 0, self.width, self.height).translate(x, y), "horizontal")
        figure = forme.add_picture(self, figure_frame, self.meta, **keys)
        for shaped, lines, box in self.labels:
            forme.add_text(shaped, lines, Frame(box.translate(x, y), "horizontal"), parent=figure, **keys)
        return figure


def sketch(
    plot: Callable[[Sketch], None], look: SketchLook, width: int, height: int, meta: dict[str, Any] | None = None
) -> Sketch:
    """Run `plot`, and retry in a smaller font if its text does not fit. The result is at most `width` x `height`."""
    reduced_size = max(round(look.text.size * 0.8), min(_MIN_READABLE_SIZE, look.text.size))
    try:
        plot(result := Sketch(look, width, height, meta))
    except CrowdedError:
        plot(result := Sketch(look._replace(text=replace(look.text, size=reduced_size)), width, height, meta))
    result.crop_to_content()
    return result


def _enclose_polygons(polygons: np.ndarray) -> Box:
    x, y = np.real(polygons), np.imag(polygons)
    return Box(floor(x.min()), floor(y.min()), floor(x.max()) + 1, floor(y.max()) + 1)


def _rasterise_polygons(polygons: np.ndarray) -> tuple[Box, Image.Image]:
    """Return the bounding box of `polygons`, and their antialiased coverage in it."""
    box = _enclose_polygons(polygons)
    mask = Image.new("L", (box.width * _SUPERSAMPLING, box.height * _SUPERSAMPLING))
    draw = ImageDraw.Draw(mask)
    for points in ((polygons - complex(box.left, box.top)) * _SUPERSAMPLING).view(float).tolist():
        draw.polygon(points, 255)
    return box, mask.reduce(_SUPERSAMPLING)
