"""Export format names and options. This module has no heavy imports, so that `--help` is fast."""

from typing import Literal, NamedTuple

Format = Literal[
    "imagefolder", "parquet", "webdataset",
    "chat", "qwen", "donut",
    "paddleocr-det", "paddleocr-rec", "doctr-det", "doctr-rec", "lmdb",
    "coco", "hocr", "alto", "page", "funsd",
]  # fmt: skip
Level = Literal["block", "line", "char"]


class Options(NamedTuple):
    prompt: str = "この画像に書かれている文字を、日本語の標準的な読み順ですべて書き出してください。"
    level: Level = "line"
    pages_per_file: int = 2000


FORMATS_OF_OPTION = {"prompt": ("chat", "qwen"), "level": ("coco",), "pages_per_file": ("parquet", "webdataset")}
