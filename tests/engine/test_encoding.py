"""Image encoding."""

from isal import isal_zlib

import kumihan
from kumihan.engine.encoding import encode_image
from kumihan.engine.raster import Raster


def test_png_bytes_do_not_depend_on_the_compressor_address():
    pixels = kumihan.render("吾輩は猫である。名前はまだ無い。" * 12, length=400).image
    held, files = [], set()
    for _ in range(6000):
        held.append(isal_zlib.compressobj(1))  # so that the next one gets another address
        files.add(encode_image(Raster(pixels), "png"))
    assert len(files) == 1
