"""Enumerations used by recipes and commands. This module imports nothing heavy, to keep `--help` fast."""

from typing import Literal

Strictness = Literal["very-strict", "strict", "loose", "very-loose"]
CharBoxes = Literal["ink", "cell"]
ImageFormat = Literal["png", "jpeg", "webp"]
# Table borders: all; all but the two sides; between rows only; around the header and at the end; none.
Ruling = Literal["grid", "open", "rows", "header", "none"]
