"""Measure the recall and false positive rate of the filter that detects text in pictures."""

import argparse
import time
from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kumihan.fonts.catalogue import load_fonts
from kumihan.generators.figures.procedural import sample_procedural_picture
from kumihan.generators.models.image_sizes import compute_image_size
from kumihan.generators.models.text_detection import has_text

WORDS = ("営業中", "OPEN", "東京駅", "2024", "ラーメン", "Café Rouge", "出口", "酒", "山\n田\n商\n店", "SALE")


def draw_word(picture: Image.Image, word: str, font: str, rng: np.random.Generator) -> Image.Image:
    picture, position = picture.copy(), (int(rng.integers(picture.width // 2)), int(rng.integers(picture.height // 2)))
    ink = "black" if np.asarray(picture)[position[::-1]].mean() > 128 else "white"
    ImageDraw.Draw(picture).text(position, word, ink, ImageFont.truetype(font, int(rng.integers(14, 41))), spacing=0)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, fonts = np.random.default_rng(arguments.seed), load_fonts(())
    missed, false_positives, seconds = Counter(), Counter(), 0.0
    for index in range(arguments.pictures):
        scene, word = sample_procedural_picture(rng), WORDS[index % len(WORDS)]
        plain = Image.fromarray(scene.draw(*compute_image_size(scene.aspect, 512, 8)))
        start = time.process_time()
        false_positives[scene.kind] += has_text(plain)
        seconds += time.process_time() - start
        missed[word] += not has_text(draw_word(plain, word, fonts[rng.integers(len(fonts))].regular.path, rng))
    print(f"Found {arguments.pictures - missed.total()} of {arguments.pictures} words; missed {dict(+missed)}")
    print(f"Rejected {false_positives.total()} of {arguments.pictures} pictures with no word: {dict(+false_positives)}")
    print(f"{seconds / arguments.pictures:.2f} s of CPU for a picture with no word")


if __name__ == "__main__":
    main()
