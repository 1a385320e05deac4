"""Measure how well quads follow the ink under noise, by comparing clean and noisy datasets made with one seed.

Each character is cropped by its quad, rectified, and matched against the same character of the clean page. It is
aligned if the best match is good and within 1.5 px. Two controls must fail: the clean page's quads on the pages that
noise moved, and the true quads shifted by 3 px.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from kumihan.errors import KumihanError
from kumihan.generators.datasets.reading import Dataset, Row

TOLERANCE = 1.5  # pixels
MIN_CORRELATION = 0.6
PADDING = 2  # pixels around the ink
SEARCH = 4  # pixels in each direction


def find_aligned_characters(
    clean: np.ndarray, clean_quads: np.ndarray, noisy: np.ndarray, noisy_quads: np.ndarray
) -> np.ndarray:
    """Return whether each character is at its noisy quad. The images are greyscale."""
    pairs = zip(clean_quads.reshape(-1, 4, 2), noisy_quads.reshape(-1, 4, 2), strict=True)
    return np.array([_is_aligned(clean, old, noisy, new) for old, new in pairs], bool)


def _is_aligned(clean: np.ndarray, old: np.ndarray, noisy: np.ndarray, new: np.ndarray) -> bool:
    origin = np.floor(old.min(axis=0)) - PADDING
    size = (np.ceil(old.max(axis=0)) + PADDING - origin).astype(int)
    template = _extract_patch(clean, old, old - origin, size)
    region = _extract_patch(noisy, new, old - origin + SEARCH, size + 2 * SEARCH)
    _, best, _, position = cv2.minMaxLoc(cv2.matchTemplate(region, template, cv2.TM_CCOEFF_NORMED))
    return best >= MIN_CORRELATION and np.hypot(position[0] - SEARCH, position[1] - SEARCH) <= TOLERANCE


def _extract_patch(image: np.ndarray, quad: np.ndarray, position: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return a patch of `size` with `quad` at `position`. OpenCV measures from pixel centres, labels from corners."""
    matrix = np.linalg.lstsq(np.c_[position - 0.5, np.ones(4)], quad - 0.5)[0].T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _load_page(dataset: Dataset, row: Row) -> tuple[np.ndarray, np.ndarray]:
    """Return the greyscale page and the quads of its visible characters."""
    lines = (line for block in dataset.read_label(row).blocks for line in block.lines)
    quads = [quad for line in lines for char, quad in zip(line.chars, line.char_quads, strict=True) if char.strip()]
    return np.asarray(dataset.image(row).convert("L")), np.array(quads, float).reshape(-1, 8)


def measure_alignment(clean: Dataset, noisy: Dataset) -> dict[str, dict[str, list[np.ndarray]]]:
    """Return the per-page alignment masks for each noise profile and check."""
    results = defaultdict(lambda: {"true": [], "unmoved": [], "shifted": []})
    clean_rows = {row.id: row for row in clean}
    for row in noisy:
        if row.id not in clean_rows or clean_rows[row.id].text != row.text:
            raise KumihanError(f"{noisy.directory}: page {row.id} is not in {clean.directory}; use one input and seed")
        (before, old), (after, new) = _load_page(clean, clean_rows[row.id]), _load_page(noisy, row)
        checks = results[row.noise_type]
        checks["true"].append(find_aligned_characters(before, old, after, new))
        checks["shifted"].append(find_aligned_characters(before, old, after, new + np.tile([3, 0], 4)))
        if not np.allclose(old, new):
            checks["unmoved"].append(find_aligned_characters(before, old, after, old))
    return results


def _format_fraction(pages: list[np.ndarray]) -> str:
    return f"{np.concatenate(pages).mean():.2%}" if pages else "–"


def main() -> None:
    from report import print_table

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a dataset made with --noise none")
    parser.add_argument("noisy", type=Path, nargs="+", help="the same input and seed, with noise")
    arguments = parser.parse_args()
    rows = []
    try:
        for directory in arguments.noisy:
            for profile, checks in measure_alignment(Dataset(arguments.clean), Dataset(directory)).items():
                true, unmoved, shifted = checks.values()
                counts = len(true), f"{sum(map(len, true)):,}"
                fractions = list(map(_format_fraction, (true, unmoved, shifted)))
                rows.append([profile, *counts, fractions[0], len(unmoved), *fractions[1:]])
    except KumihanError as error:
        parser.error(str(error))
    print_table(["Profile", "Pages", "Characters", "Aligned", "Pages moved", "Unmoved quads", "Shifted 3 px"], rows)


if __name__ == "__main__":
    main()
