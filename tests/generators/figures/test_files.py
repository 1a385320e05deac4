import pickle
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from kumihan.errors import KumihanError
from kumihan.generators.figures import files
from kumihan.generators.figures.directory import PictureDirectory
from kumihan.generators.figures.files import open_picture


def make_noise_image(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def save_image(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = save_image(make_noise_image(12, 8), tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    picture = open_picture(path)
    assert picture.aspect == (1.5 if orientation < 5 else 8 / 12)
    assert np.array_equal(picture.draw(*upright.size), upright)


@pytest.mark.parametrize(
    ("name", "image", "options", "colour"),
    [
        ("grey.png", Image.new("L", (8, 8), 90), {}, (90, 90, 90)),
        ("bilevel.png", Image.new("1", (8, 8), 1), {}, (255, 255, 255)),
        ("palette.gif", Image.new("P", (8, 8), (10, 200, 30)), {}, (10, 200, 30)),
        ("clear.png", Image.new("P", (8, 8), (10, 200, 30)), {"transparency": 0}, (255, 255, 255)),
        ("alpha.png", Image.new("RGBA", (8, 8), (255, 0, 0, 128)), {}, (255, 127, 127)),
        ("grey-alpha.png", Image.new("LA", (8, 8), (0, 0)), {}, (255, 255, 255)),
        ("cmyk.jpg", Image.new("CMYK", (8, 8), (255, 0, 0, 0)), {}, (0, 255, 255)),
        ("deep.png", Image.new("I;16", (8, 8), 0x4000), {}, (64, 64, 64)),
        ("float.tiff", Image.new("F", (8, 8), 0.5), {}, (127, 127, 127)),
    ],
)
def test_every_mode_becomes_rgb_on_white(tmp_path, name, image, options, colour):
    pixels = open_picture(save_image(image, tmp_path / name, **options)).draw(3, 2)
    assert (pixels.shape, pixels.dtype) == ((2, 3, 3), np.uint8)
    assert np.abs(pixels - np.array(colour)).max() <= 1


@pytest.mark.parametrize(("width", "height"), [(50, 50), (20, 50), (200, 50), (400, 400)])
def test_a_square_stays_square_at_any_aspect(tmp_path, width, height):
    image = Image.new("L", (400, 200))
    image.paste(255, (180, 80, 220, 120))
    square = open_picture(save_image(image, tmp_path / "a.jpg")).draw(width, height)[:, :, 0] > 127
    assert square[height // 2].sum() == square[:, width // 2].sum() > 0


def test_pixels_do_not_depend_on_what_was_drawn_before(tmp_path):
    fresh, used = (
        open_picture(save_image(make_noise_image(2048, 480), tmp_path / name)) for name in ("a.jpg", "b.jpg")
    )
    for size in ((600, 450), (1, 1), (130, 90)):
        used.draw(*size)
    assert np.array_equal(fresh.draw(100, 70), used.draw(100, 70))


def test_a_photograph_is_decoded_once_for_figures_of_any_usual_size(tmp_path):
    photograph = make_noise_image(40, 30).resize((4000, 3000))
    picture = open_picture(save_image(photograph, tmp_path / "a.jpg", quality=95))
    picture.draw(40, 30)
    picture.path.unlink()
    for size in (200, 150), (480, 360), (1000, 750):
        assert np.abs(picture.draw(*size) - np.array(photograph.resize(size), int)).mean() < 4


def test_a_replaced_file_is_read_again(tmp_path):
    for size, grey in ((8, 10), (80, 200)):
        path = save_image(Image.new("L", (size, size), grey), tmp_path / "a.bmp")
        assert open_picture(path).draw(80, 80).max() == grey


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CACHE_BYTES", 100_000)
    for i in range(6):
        open_picture(save_image(make_noise_image(100, 100), tmp_path / f"{i}.png")).draw(100, 100)
    assert len(files._thumbnails.files) == 3


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_drawing_a_truncated_picture_reports_its_path(tmp_path, suffix):
    path = save_image(make_noise_image(100, 100), tmp_path / f"truncated.{suffix}")
    path.write_bytes(path.read_bytes()[:2000])
    picture = open_picture(path)
    with pytest.raises(KumihanError, match=rf"truncated\.{suffix}: .*truncated"):
        picture.draw(10, 10)


@pytest.mark.parametrize("side", [13_000, 50_000])
def test_an_oversized_picture_is_rejected_from_its_header(tmp_path, side):
    path = save_image(make_noise_image(4, 4), tmp_path / "huge.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(KumihanError, match=r"huge\.png: .*150 megapixels"):
        open_picture(path)


def test_a_missing_file_is_reported_by_path(tmp_path):
    with pytest.raises(KumihanError, match=r"missing\.png: .*No such file"):
        open_picture(tmp_path / "missing.png")


def test_a_directory_yields_pictures_with_clamped_aspects(tmp_path):
    save_image(make_noise_image(100, 10), tmp_path / "wide.PNG")
    save_image(make_noise_image(10, 100), tmp_path / "旅" / "tall.jpg")
    for name in ("notes.txt", "._wide.png"):
        (tmp_path / name).write_text("not a picture")
    directory, rng = pickle.loads(pickle.dumps(PictureDirectory(tmp_path))), np.random.default_rng(0)
    pictures = [directory.sample_picture(rng, pytest.fail) for _ in range(20)]
    assert {(picture.source, picture.aspect) for picture in pictures} == {("wide.PNG", 7 / 3), ("旅/tall.jpg", 3 / 7)}


def test_a_bad_directory_is_rejected_when_it_is_opened(tmp_path):
    with pytest.raises(KumihanError, match="missing: no such picture directory"):
        PictureDirectory(tmp_path / "missing")
    with pytest.raises(KumihanError, match="did you mean `drawn`"):
        PictureDirectory("draw")
    with pytest.raises(KumihanError, match="no pictures"):
        PictureDirectory(tmp_path)
