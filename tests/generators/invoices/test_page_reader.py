"""Decoding of source files, and OCR."""

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

import kumihan
from kumihan.errors import KumihanError
from kumihan.generators.invoices import files, page_reader
from kumihan.generators.invoices.files import PageImage, PdfChar, open_pages
from kumihan.generators.invoices.missed_text import read_missed_text
from kumihan.generators.invoices.page_reader import read_pages
from kumihan.generators.invoices.pdf_text import apply_pdf_text
from kumihan.generators.invoices.source_page import TextSegment
from kumihan.generators.ocr import recogniser
from kumihan.generators.ocr.recogniser import TextLine


@pytest.fixture(scope="module")
def page():
    return kumihan.render("請求書番号 A-20417\n合計金額 ¥42,820", font="sans", font_size=28, length=420, margin=20)


@pytest.fixture(autouse=True)
def small_detection_area(monkeypatch):
    monkeypatch.setattr(recogniser, "_DETECTION_AREA", 100_000)


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 4])
def test_quarter_turns_are_corrected_and_skew_is_preserved(page, tmp_path, angle):
    image = page.pil.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    image.save(tmp_path / "a.png")
    (source_page,) = read_pages(open_pages(tmp_path / "a.png"))
    assert (
        "".join(segment.text for segment in source_page.segments).replace(" ", "") == "請求書番号A-20417合計金額¥42,820"
    )
    assert np.array_equal(source_page.pixels, image if angle == 4 else page.image)


def test_cuts_fall_between_the_characters(page):
    segment = TextSegment.from_line(min(recogniser.recognise_page(page.image), key=lambda line: line.quad[1]))
    index, expected = segment.text.index("A"), page.chars.index("A")
    assert (
        page.char_quads[expected - 2][2]
        <= segment.slice_text(index, index + 1).quad[0]
        <= page.char_quads[expected][0] + 1
    )


def test_a_digit_that_the_detector_missed_is_recognised():
    page = kumihan.render("数量　　　1", font="sans", font_size=28, length=300, margin=20)
    known = TextLine("数量", (16, 16, 80, 16, 80, 56, 16, 56), (0, 0.5, 1), 1)
    assert [segment.text for segment in read_missed_text(page.image, [known])] == ["1"]


def test_exif_orientation_and_all_tiff_pages_are_read(page, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    page.pil.rotate(90, expand=True).save(tmp_path / "a.png", exif=exif)
    page.pil.save(tmp_path / "b.tif", save_all=True, append_images=[page.pil.convert("1")], dpi=(200, 100))
    assert np.array_equal(open_pages(tmp_path / "a.png")[0].pixels, page.image)
    assert [image.pixels.shape for image in open_pages(tmp_path / "b.tif")] == [(2 * page.height, page.width, 3)] * 2


def make_pdf_chars(text, first=0):
    return tuple(
        PdfChar(char, np.array([[10 * index + 1, 2], [10 * index + 9, 18]], float), False)
        for index, char in enumerate(text, first)
    )


@pytest.mark.parametrize(
    ("chars", "expected"),
    [
        (make_pdf_chars("No.1O4"), "No.1O4"),
        (make_pdf_chars("1O4", 3), "No.1O4"),
        (make_pdf_chars("1O4", 3) * 2, "No.1O4"),
        (make_pdf_chars("#$%&@!"), "No.104"),
    ],
    ids=["whole", "values only", "printed twice", "hidden or garbled"],
)
def test_similar_pdf_text_overrides_ocr(chars, expected):
    line = TextLine("No.104", (0, 0, 60, 0, 60, 20, 0, 20), tuple(np.linspace(0, 1, 7)), 1)
    assert apply_pdf_text([line], chars)[0].text == expected


def test_a_real_text_layer_is_in_pixels_and_has_no_radicals(shared_data):
    (image,) = open_pages(shared_data / "invoices" / "pdfme_invoice.pdf")
    assert "株式会社listmake.jp" in "".join(char.text for char in image.pdf_chars)
    (left, top), (right, bottom) = image.pdf_chars[0].corners.astype(int)
    assert image.pixels[top:bottom, left:right].min() < 100


def test_invalid_files_raise_errors_without_the_file_name(page, tmp_path, monkeypatch):
    def get_error(name, data=None):
        if data is not None:
            (tmp_path / name).write_bytes(data)
        with pytest.raises(KumihanError) as caught:
            read_pages(open_pages(tmp_path / name))
        assert name not in str(caught.value)
        return str(caught.value)

    page.save(tmp_path / "good.png")
    Image.new("RGB", (200, 200), "white").save(tmp_path / "blank.png")
    document = pdfium.PdfDocument.new()
    for _ in range(files.MAX_PAGES + 1):
        document.new_page(10, 10)
    document.save(tmp_path / "long.pdf")
    encrypted = (
        (tmp_path / "long.pdf")
        .read_bytes()
        .replace(b"/Root", b"/Encrypt<</Filter/Standard/V 1/R 2/O(x)/U(y)/P -4>>/Root")
    )
    assert "encrypted" in get_error("locked.pdf", encrypted)
    assert "51 pages" in get_error("long.pdf")
    assert get_error("blank.png") == "no text was found in it"
    assert get_error("torn.pdf", b"%PDF-1.7\nnothing") == "the PDF is damaged"
    assert "truncated" in get_error("half.png", (tmp_path / "good.png").read_bytes()[:900])
    assert "not a PDF" in get_error("empty.png", b"")
    assert "No such file" in get_error("absent.png")
    monkeypatch.setattr(files, "MAX_PIXELS", 1000)
    assert "over the limit" in get_error("good.png")


def test_cells_detected_as_one_line_are_recognised_separately(monkeypatch):
    page = kumihan.render(
        "鉛筆の数量　　　2\n定規の数量　　　7\n封筒の数量　　　4", font="sans", font_size=24, length=300, margin=20
    )
    first, *_, last = (quad for char, quad in zip(page.chars, page.char_quads, strict=True) if char.isdigit())
    left, top, right, bottom = first[0] - 6, first[1] - 6, last[4] + 6, last[5] + 6
    lines = [quad for quad in recogniser.detect_lines(page.image[:, :160]) if quad[0] < 100]
    monkeypatch.setattr(
        page_reader, "detect_lines", lambda _: [*lines, (left, top, right, top, right, bottom, left, bottom)]
    )
    (source_page,) = read_pages([PageImage(page.image)])
    assert [segment.text for segment in source_page.segments[1::2]] == ["2", "7", "4"]
