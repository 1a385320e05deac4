"""Decoding of a PDF or image file into pages of pixels, with the characters of any PDF text layer."""

import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageOps, UnidentifiedImageError

from ...errors import KumihanError
from ..figures.files import flatten_image

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pdf", ".png", ".tif", ".tiff", ".webp")
MAX_PAGES = 50
MAX_PIXELS = 64_000_000  # per page; A4 at 600 dpi has 35 million
MAX_TOTAL_PIXELS = 250_000_000
MAX_SIDE = 30_000  # the limit of OpenCV's warp functions
PDF_DPI = 200

_MAX_PDF_SIDE = 3500  # pixels; some scanners write one point per pixel, which gives pages over a metre long
_TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE:,} px a side"


class PdfChar(NamedTuple):
    text: str
    corners: np.ndarray  # two opposite corners of its ink, in pixels
    after_space: bool


class PageImage(NamedTuple):
    pixels: np.ndarray  # RGB
    pdf_chars: tuple[PdfChar, ...] = ()


def open_pages(path: Path) -> list[PageImage]:
    """Decode `path`, detecting the format from its bytes. Errors omit the file name, which may be private."""
    try:
        with path.open("rb") as file:
            is_pdf = b"%PDF-" in file.read(1024)
    except OSError as error:
        raise KumihanError(f"cannot be read ({error.strerror})") from None
    images: list[PageImage] = []
    for image in _read_pdf(path) if is_pdf else _read_image(path):
        images.append(image)
        if sum(image.pixels.size // 3 for image in images) > MAX_TOTAL_PIXELS:
            raise KumihanError(f"its pages are over the limit of {MAX_TOTAL_PIXELS // 10**6} megapixels in all")
    return images


def _check_page_count(page_count: int) -> None:
    if page_count > MAX_PAGES:
        raise KumihanError(f"it has {page_count:,} pages, and the limit is {MAX_PAGES}")


def _read_image(path: Path) -> Iterator[PageImage]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("PNG", "JPEG", "TIFF", "WEBP", "BMP")) as image,
        ):
            page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1  # JPEG's frame 2 is a preview
            _check_page_count(page_count)
            for page in range(page_count):
                image.seek(page)
                if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                    raise KumihanError(_TOO_LARGE)
                upright = flatten_image(ImageOps.exif_transpose(image)).convert("RGB")
                yield PageImage(np.array(_correct_aspect(upright, image.info.get("dpi"))))
    except KumihanError:
        raise
    except Image.DecompressionBombError:
        raise KumihanError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise KumihanError("damaged, or not a PDF, PNG, JPEG, TIFF, WebP or BMP") from None
    except Exception:  # Pillow's decoders raise many exception types
        raise KumihanError("the image is damaged or truncated") from None


def _correct_aspect(image: Image.Image, dpi: tuple[float, float] | None) -> Image.Image:
    """Resample a fax, whose vertical resolution is half the horizontal, to square pixels."""
    if dpi and dpi[1] and 1.5 < dpi[0] / dpi[1] < 2.5:
        return image.resize((image.width, round(image.height * float(dpi[0] / dpi[1]))))
    return image


def _read_pdf(path: Path) -> Iterator[PageImage]:
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            document.init_forms()  # required to render the values of a filled form
            _check_page_count(len(document))
            for page in document:
                scale = min(PDF_DPI / 72, _MAX_PDF_SIDE / max(page.get_size()))
                bitmap = page.render(scale=scale, rev_byteorder=True)  # pyright: ignore[reportArgumentType]
                yield PageImage(np.array(bitmap.to_pil().convert("RGB")), tuple(_iter_pdf_chars(page, bitmap)))
    except pdfium.PdfiumError as error:
        is_encrypted = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        cause = "the PDF is encrypted; save a copy with no password" if is_encrypted else "the PDF is damaged"
        raise KumihanError(cause) from None


def _iter_pdf_chars(page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> Iterator[PdfChar]:
    text_page, to_pixels, after_space = page.get_textpage(), bitmap.get_posconv(page).to_bitmap, False
    for index in range(text_page.count_chars()):
        char = chr(pdfium.raw.FPDFText_GetUnicode(text_page, index))
        if "\u2f00" <= char <= "\u2fdf" or "\ufb00" <= char <= "\ufb06":  # Kangxi radicals, and ligatures
            char = unicodedata.normalize("NFKC", char)
        is_text = char.isprintable() and not char.isspace() and not "\u2e80" <= char <= "\u2eff"
        if is_text and _is_visible(text_page, index):
            left, bottom, right, top = text_page.get_charbox(index)
            yield PdfChar(char, np.array([to_pixels(left, top), to_pixels(right, bottom)], float), after_space)
        after_space = char in " \u3000\xa0"


def _is_visible(text_page: pdfium.PdfTextPage, index: int) -> bool:
    """Return False for invisible text, which is a scanner's OCR and no more accurate than RapidOCR."""
    text_object = pdfium.raw.FPDFText_GetTextObject(text_page, index)
    return pdfium.raw.FPDFTextObj_GetTextRenderMode(text_object) != pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
