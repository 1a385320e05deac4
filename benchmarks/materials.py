"""The inputs of `breadth.py`. Each is created on first use, outside the timed section."""

import os
import shutil
import subprocess
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import msgspec
import numpy as np
from cost import KUMIHAN
from PIL import Image

from kumihan.generators.datasets.reading import METADATA, Dataset
from kumihan.generators.sources.aozora_file import split_file
from kumihan.text_files import read_text

PHOTOGRAPHS, PHOTOGRAPH_SIZE = 100, (6000, 4000)
FONTS = 100
REPEATED_PAGES = 1000


class Inputs:
    def __init__(self, texts: Path, fonts: Path, novel: Path, directory: Path) -> None:
        self.texts, self.fonts, self.novel, self._directory = (
            texts.resolve(),
            fonts.resolve(),
            novel.resolve(),
            directory,
        )

    @cached_property
    def cache(self) -> Path:
        """A warm cache directory."""
        cache = self._directory / "cache"
        _run_kumihan(cache, "generate", "-n", "100", "--noise", "augraphy", "-o", self._directory / "warming")
        return cache

    @cached_property
    def photographs(self) -> Path:
        """One 7 MB JPEG under many names, which Kumihan treats as distinct photographs."""
        rng, directory = np.random.default_rng(0), self._make_directory("photographs")
        scene = Image.fromarray(rng.integers(20, 236, (40, 60, 3), np.uint8)).resize(PHOTOGRAPH_SIZE)
        grain = rng.integers(0, 15, (*PHOTOGRAPH_SIZE[::-1], 1), np.uint8)
        Image.fromarray(np.asarray(scene).clip(0, 240) + grain).save(directory / "0.jpg", quality=92)
        for index in range(1, PHOTOGRAPHS):
            (directory / f"{index}.jpg").hardlink_to(directory / "0.jpg")
        return directory

    @cached_property
    def many_fonts(self) -> Path:
        """Copies of `fonts`, which Kumihan opens and rasterises as distinct fonts."""
        directory = self._make_directory("fonts")
        for index, path in enumerate(islice(cycle(sorted(self.fonts.rglob("*.[ot]tf"))), FONTS)):
            shutil.copyfile(path, directory / f"{index}-{path.name}")
        return directory

    @cached_property
    def effects(self) -> Path:
        recipe = self._directory / "effects.toml"
        recipe.write_text("[degradation]\nshow_through = 1\nfax = 0.5\nphotocopy = 1\nlow_resolution = 1\n", "utf-8")
        return recipe

    @cached_property
    def invoice(self) -> Path:
        dataset = Dataset(self.get_dataset(1, "invoice", "none"))
        return dataset.resolve_path(next(iter(dataset)).file_name)

    def get_paragraphs(self, length: int, count: int) -> list[str]:
        """Return up to `count` paragraphs of `length` characters from the texts."""
        rows = msgspec.json.Decoder().decode_lines(self.texts.read_bytes())
        text = "".join("".join(row["text"].splitlines()) for row in rows)
        return [text[start : start + length] for start in range(0, len(text) - length + 1, length)][:count]

    def write_long_novel(self, repeat_count: int) -> Path:
        path = self._directory / f"novel-{repeat_count}.txt"
        path.write_text(split_file(read_text(self.novel), is_guess=False).body * repeat_count, "utf-8")
        return path

    def get_dataset(self, pages: int, layout: str = "article", noise: str = "mix") -> Path:
        directory = self._directory / f"{layout}-{noise}-{pages}"
        if not directory.exists():
            flags = ["-n", str(pages), "--layout", layout, "--noise", noise, "--fonts", self.fonts]
            _run_kumihan(self.cache, "generate", self.texts, *flags, "-o", directory)
        return directory

    def build_large_dataset(self, pages: int, dataset_format: str) -> Path:
        """Build a dataset that repeats the same pages, which only `verify` and `export` would reject."""
        source, repeat_count = self.get_dataset(min(pages, REPEATED_PAGES)), max(pages // REPEATED_PAGES, 1)
        directory = self._make_directory(f"{dataset_format}-{pages}")
        if dataset_format == "imagefolder":
            for name in "images", "labels":
                shutil.copytree(source / name, directory / name, copy_function=os.link)
            with (directory / METADATA).open("wb") as file:
                file.writelines([(source / METADATA).read_bytes()] * repeat_count)
            return directory
        packed = source.with_name(f"{source.name}-{dataset_format}")
        if not packed.exists():
            _run_kumihan(self.cache, "export", source, "--format", dataset_format, "-o", packed)
        (archive,) = packed.glob("train-*")
        for index in range(repeat_count):
            (directory / f"train-{index:06d}{archive.suffix}").hardlink_to(archive)
        return directory

    def _make_directory(self, name: str) -> Path:
        (self._directory / name).mkdir()
        return self._directory / name


def _run_kumihan(cache: Path, *arguments: str | Path) -> None:
    environment = os.environ | {"KUMIHAN_CACHE": str(cache)}
    subprocess.run([KUMIHAN, *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
