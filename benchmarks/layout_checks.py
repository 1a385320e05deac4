"""Checks for a clean page of any layout, using only its pixels and its label."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import regex
from scipy.ndimage import maximum_filter, minimum_filter

Label = dict[str, Any]

_OVERLAP_TOLERANCE = 2  # px by which neighbouring ink may overlap
_MIN_CONTRAST = 40  # grey levels around a character
_CELL = 8  # px; the grid for finding blank areas


def _to_boxes(quads: Iterable[list[float]]) -> np.ndarray:
    corners = np.array(list(quads), float).reshape(-1, 4, 2)
    return np.hstack((corners.min(axis=1), corners.max(axis=1))).round().astype(int)


def _find_overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    extent = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return (extent > _OVERLAP_TOLERANCE).all(axis=2)


def _get_visible_characters(line: Label) -> tuple[list[str], np.ndarray]:
    pairs = [pair for pair in zip(line["chars"], line["char_quads"], strict=True) if not pair[0].isspace()]
    return [char for char, _ in pairs], _to_boxes(quad for _, quad in pairs)


def find_page_errors(image: np.ndarray, label: Label) -> list[str]:
    """Report overlapping lines, text on a picture or off the page, invisible characters and invalid parents."""
    blocks = label["blocks"]
    lines = [(block, line) for block in blocks for line in block["lines"]]
    inked = [_get_visible_characters(line) for _, line in lines]
    errors = []
    boxes = _to_boxes(line["quad"] for _, line in lines)
    for a, b in np.argwhere(np.triu(_find_overlaps(boxes, boxes), 1)):
        if _find_overlaps(inked[a][1], inked[b][1]).any():
            errors.append(f"overlap: {lines[a][1]['text']} and {lines[b][1]['text']}")
    for figure in (block for block in blocks if block["kind"] == "figure"):
        for index in np.flatnonzero(_find_overlaps(boxes, _to_boxes([figure["quad"]]))):
            block, line = lines[index]
            if block["kind"] != "figure_text" and _find_overlaps(inked[index][1], _to_boxes([figure["quad"]])).any():
                errors.append(f"text on a figure: {line['text']}")
    all_boxes = np.vstack((boxes, _to_boxes(block["quad"] for block in blocks)))
    if all_boxes.min() < 1 or (all_boxes[:, 2:] >= (label["width"], label["height"])).any():
        errors.append("off the page: a quad reaches its edge")
    grey = image @ np.array([0.3, 0.59, 0.11], np.float32)
    for chars, char_boxes in inked:
        for char, (left, top, right, bottom) in zip(chars, char_boxes.tolist(), strict=True):
            if np.ptp(grey[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]) < _MIN_CONTRAST:
                errors.append(f"invisible: {char} at {left}, {top}")
    parents = {"ruby": None, "cell": "table", "figure_text": "figure"}
    for block in (block for block in blocks if block["kind"] in parents):
        expected = parents[block["kind"]]
        if "parent" not in block or (expected and blocks[block["parent"]]["kind"] != expected):
            errors.append(f"no parent: {block['kind']} {block['text']}")
    return errors


def measure_largest_blank(label: Label) -> float:
    """Return the area of the largest empty rectangle, as a fraction of the bounding box of the page's blocks."""
    blocks = label["blocks"]
    quads = [line["quad"] for block in blocks for line in block["lines"]]
    quads += [block["quad"] for block in blocks if block["kind"] in ("figure", "table")]
    used = np.zeros((label["height"] // _CELL + 1, label["width"] // _CELL + 1), bool)
    boxes = _to_boxes(quads) // _CELL
    for left, top, right, bottom in boxes.tolist():
        used[top : bottom + 1, left : right + 1] = True
    used = minimum_filter(maximum_filter(used, 3), 3)
    used = used[boxes[:, 1].min() : boxes[:, 3].max() + 1, boxes[:, 0].min() : boxes[:, 2].max() + 1]
    best, heights = 0, np.zeros(used.shape[1], int)
    for row in used:
        heights = np.where(row, 0, heights + 1)
        for height in np.unique(heights[heights > 0]):
            edges = np.flatnonzero(np.diff(heights >= height, prepend=False, append=False))
            best = max(best, height * (edges[1::2] - edges[::2]).max())
    return best / used.size


def _normalise_text(text: str, missing: Iterable[str] = ()) -> str:
    for cluster in missing:
        text = text.replace(cluster, "〓")
    return regex.sub(r"[\s\p{Cf}\p{Cc}]", "", text)


def find_text_errors(paragraphs: Iterable[str], labels: list[Label]) -> list[str]:
    """Report each of `paragraphs` that is lost or duplicated across frames and pages. Additional text is allowed."""
    actual: list[str] = []
    latest: dict[tuple[str, int | None], int] = {}
    for label in labels:
        for block in label["blocks"]:
            key = (block["kind"], block.get("article"))
            previous = latest.get(key, latest.get((block["kind"], -1)))
            if block.get("continues") and previous is not None and block["kind"] != "table":
                actual[previous] += block["text"]
                latest[key] = latest[block["kind"], -1] = previous
            elif block["kind"] in ("paragraph", "heading", "footnote", "cell"):
                latest[key] = latest[block["kind"], -1] = len(actual)
                actual.append(block["text"] if block["kind"] == "paragraph" else "\0" + block["text"])
        latest = {key: index for key, index in latest.items() if key[1] in (None, -1)}  # article indices restart
    missing = sorted({cluster for label in labels for cluster in label["meta"]["missing"]}, key=len, reverse=True)
    expected, anywhere, in_body = (defaultdict(int) for _ in range(3))
    for text in paragraphs:
        expected[_normalise_text(text, missing)] += 1
    for text in actual:
        anywhere[_normalise_text(text)] += 1
        in_body[_normalise_text(text)] += not text.startswith("\0")
    return [
        f"{'lost' if anywhere[text] < count else 'doubled'}: {text[:40]}"
        for text, count in expected.items()
        if text and (anywhere[text] < count or in_body[text] > count)
    ]
