"""The pixel buffer of a page."""

from typing import NamedTuple

import numpy as np
from PIL import Image

PAPER = 255  # palette index; ink is 0, so a reader that ignores the palette still sees dark text on white
_RUN = 8  # pixels compared with `PAPER` as one integer


class Raster(NamedTuple):
    """RGB pixels, or indices into `palette`. Indices suffice for one ink colour, at a third of the bytes."""

    pixels: np.ndarray
    palette: bytes | None = None

    def to_pil(self) -> Image.Image:
        image = Image.fromarray(self.pixels)
        if self.palette:
            image.putpalette(self.palette)
        return image

    def to_rgb(self) -> np.ndarray:
        """Return RGB pixels. Most of a page is blank, so only runs that have ink are looked up in the palette."""
        if not self.palette:
            return self.pixels
        rgb = np.empty((*self.pixels.shape, 3), np.uint8)
        rgb[:] = np.frombuffer(self.palette[3 * PAPER :] * self.pixels.shape[1], np.uint8).reshape(-1, 3)
        aligned = self.pixels.size // _RUN * _RUN
        flat, flat_rgb = self.pixels.ravel(), rgb.ravel()
        runs = flat[:aligned].view(np.int64)
        inked = (runs != -1).nonzero()[0]
        indices = np.concatenate((runs.take(inked).view(np.uint8), flat[aligned:], flat[:1]))  # never empty
        colours = np.frombuffer(Raster(indices[None], self.palette).to_pil().convert("RGB").tobytes(), np.uint8)
        tail, run = 3 * _RUN * len(inked), np.dtype((np.void, 3 * _RUN))
        flat_rgb[: 3 * aligned].view(run)[inked] = colours[:tail].view(run)
        flat_rgb[3 * aligned :] = colours[tail:-3]
        return rgb
