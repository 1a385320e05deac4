"""Small forms drawn with Pillow, whose text and background are known exactly."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from kumihan.fonts.font import BUNDLED, SANS
from kumihan.generators.invoices.pixels.erased_page import erase_page
from kumihan.generators.invoices.pixels.fill import fill_page
from kumihan.generators.invoices.source_page import MarkNames, SourcePage, TextSegment


class Form:
    """A form as `page`, and as `expected` without the content that must be erased."""

    def __init__(self, width=520, height=200, paper=(255, 255, 255)):
        self.page, self.expected = (Image.new("RGB", (width, height), paper) for _ in range(2))
        self.segments, self.boxes, self.marks = [], [], []

    def draw_kept(self, shape, *arguments, **options):
        for image in (self.page, self.expected):
            getattr(ImageDraw.Draw(image), shape)(*arguments, **options)

    def draw_erased(self, shape, *arguments, **options):
        getattr(ImageDraw.Draw(self.page), shape)(*arguments, **options)

    def add_text(
        self, text, x, y, field="text", size=20, colour=0, font=SANS, anchor="ls", pad=4, tracking=0, recognised=True
    ):
        """Draw `text` on the baseline `y` and return its segment index. `pad` is the margin of its quad."""
        face = ImageFont.truetype(font.regular.path, size)
        positions = np.cumsum([0, *(face.getlength(char) + tracking for char in text)])
        positions = positions + x - (positions[-1] - tracking) * {"ls": 0, "ms": 0.5, "rs": 1}[anchor]
        ink = Image.new("L", self.page.size)
        for char, x_position in zip(text, positions.tolist(), strict=False):
            ImageDraw.Draw(ink).text((x_position, y), char, 255, face, "ls")
        for image in (self.page,) if field else (self.page, self.expected):
            image.paste(colour or (0, 0, 0), mask=ink)
        if recognised:
            self.boxes.append(ink.getbbox())
            left, top, right, bottom = np.add(ink.getbbox(), (-pad, -pad, pad, pad)).tolist()
            cuts = (0, *((positions[1:-1] - left) / (right - left)).clip(0, 1).tolist(), 1)
            self.segments.append(TextSegment(text, (left, top, right, top, right, bottom, left, bottom), cuts, field))
        return len(self.segments) - 1

    def simulate_scan(self, angle=0, blur=0, noise=0, quality=None):
        """Apply the same rotation and noise to `page` and `expected`, and rotate the quads."""
        matrix = cv2.getRotationMatrix2D((self.page.width / 2, self.page.height / 2), -angle, 1)
        noise = np.random.default_rng(0).normal(0, noise, (self.page.height, self.page.width, 1))
        for name in ("page", "expected"):
            pixels = np.array(getattr(self, name))
            pixels = cv2.warpAffine(pixels, matrix, self.page.size, borderMode=cv2.BORDER_REPLICATE)
            pixels = cv2.GaussianBlur(pixels, (0, 0), blur) if blur else pixels
            image, file = Image.fromarray((pixels + noise).round().clip(0, 255).astype(np.uint8)), io.BytesIO()
            image.save(file, "JPEG" if quality else "PNG", quality=quality)
            setattr(self, name, Image.open(file))
        moved = (np.c_[np.reshape(segment.quad, (4, 2)), np.ones(4)] @ matrix.T for segment in self.segments)
        self.segments = [
            segment._replace(quad=tuple(quad.ravel())) for segment, quad in zip(self.segments, moved, strict=True)
        ]
        return self

    @property
    def source_page(self):
        return SourcePage(np.array(self.page), tuple(self.segments), tuple(self.marks))

    def erase(self):
        return erase_page(self.source_page, BUNDLED)

    def measure_error(self, erased, smoothing=0):
        """Return the per-pixel difference between `erased` and `expected`, in grey levels."""
        difference = erased.pixels.astype(np.float32) - np.array(self.expected)
        return np.abs(cv2.GaussianBlur(difference, (0, 0), smoothing) if smoothing else difference).max(axis=2)


@pytest.fixture(scope="session")
def make_form():
    return Form


@pytest.fixture
def form():
    return Form()


@pytest.fixture(scope="session")
def fill_form():
    def fill_erased(erased, values=None, issuer="株式会社山川商事", person="山田 太郎", seed=0):
        return fill_page(erased, values or {}, MarkNames(issuer, person, ("川口",)), np.random.default_rng(seed))

    return fill_erased
