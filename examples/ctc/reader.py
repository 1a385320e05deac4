"""Run a trained model on ONNX Runtime, and score it on a directory of line images.

    python examples/ctc/reader.py model.onnx DIRECTORY

The directory has `lines.jsonl`, whose rows have `image` (a path) and `text`. Lines are vertical, unless --horizontal.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import kumihan

HEIGHT = 32  # of the model's input, a line running from left to right
STRIDE = 8  # pixels for each of the model's outputs
MARGIN = 0.07  # of the ink's thickness, on either side
HALVES = {"first": (0, 1), "second": (1, 2), "both": (0, 2)}


def extract_ink(image: Image.Image) -> np.ndarray:
    """Return 0 for the background and 255 for the text, whichever of them is darker."""
    grey = np.asarray(ImageOps.autocontrast(image.convert("L")), np.int16)
    background = int(np.median(grey))
    ink = (background - grey) / max(background, 1) if background > 127 else (grey - background) / (255 - background)
    return (ink.clip(0, 1) * 255).astype(np.uint8)


def scale_line(ink: np.ndarray, above: float, below: float, stretch: float = 1) -> np.ndarray:
    """Crop the line to its ink, add the margins `above` and `below`, and scale it to `HEIGHT`."""
    rows = np.flatnonzero(ink.max(axis=1) > 127)
    top, bottom = (rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] > len(ink) / 2 else (0, len(ink))
    size = bottom - top
    part = Image.fromarray(ink).crop((0, round(top - above * size), ink.shape[1], round(bottom + below * size)))
    width = max(round(part.width * HEIGHT / part.height * stretch), 1)
    return np.asarray(part.resize((width, HEIGHT), Image.Resampling.BILINEAR))


class Reader:
    def __init__(self, model: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime loads
        import onnxruntime

        self.session = onnxruntime.InferenceSession(model)
        self.alphabet = json.loads(self.session.get_modelmeta().custom_metadata_map["alphabet"])

    def read_line(self, image: Image.Image) -> str:
        line = np.pad(scale_line(extract_ink(image), MARGIN, MARGIN), ((0, 0), (STRIDE, 2 * STRIDE)))
        best = self.session.run(None, {"lines": line[None, None].astype(np.float32) / 255})[0][0].argmax(axis=1)
        return "".join(self.alphabet[code] for code in best[np.diff(best, prepend=0) != 0])  # code 0 is ""


def load_lines(directory: Path, half: str = "both", *, vertical: bool = True) -> dict[str, tuple[Image.Image, str]]:
    """Return each line's image, running from left to right, and its text."""
    rows = [json.loads(line) for line in (directory / "lines.jsonl").read_bytes().splitlines() if line.strip()]
    start, stop = (len(rows) * end // 2 for end in HALVES[half])
    lines = {}
    for row in rows[start:stop]:
        image = Image.open(directory / row["image"]).convert("RGB")
        lines[row["image"]] = image.rotate(90 * vertical, expand=True), row["text"]
    return lines


def score_model(model: Path, directory: Path, half: str = "both", *, vertical: bool = True) -> kumihan.Score:
    reader, lines = Reader(model), load_lines(directory, half, vertical=vertical)
    truth = {name: text for name, (_, text) in lines.items()}
    return kumihan.score(truth, {name: reader.read_line(image) for name, (image, _) in lines.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--half", choices=HALVES, default="both")
    parser.add_argument("--horizontal", action="store_true")
    arguments = parser.parse_args()
    result = score_model(arguments.model, arguments.directory, arguments.half, vertical=not arguments.horizontal)
    print(f"CER {result.raw.cer:.2f}% on {result.count} lines")
    print(", ".join(f"{pair.truth or '∅'}→{pair.prediction or '∅'} x{pair.count}" for pair in result.confusions))
