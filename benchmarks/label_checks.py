"""Checks of a clean page that use only its pixels and label file, and share no code or table with the engine."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any

import numpy as np
import regex
from scipy.ndimage import grey_opening

Label = dict[str, Any]

TOLERANCE = 1.5  # px
VISIBLE = 0.25  # coverage, from 0 for paper to 1 for ink
_RULE_LENGTH = 4  # em: longer than any stroke of a character, even in a title
_MIN_STROKE_COVERAGE = 0.3


def get_characters(label: Label) -> tuple[list[str], np.ndarray]:
    """Return the characters other than spaces, and their quads."""
    lines = [line for block in label["blocks"] for line in block["lines"]]
    pairs = [pair for line in lines for pair in zip(line["chars"], line["char_quads"], strict=True)]
    pairs = [(char, quad) for char, quad in pairs if not char.isspace()]
    return [char for char, _ in pairs], np.array([quad for _, quad in pairs], float).reshape(-1, 8)


def extract_text_ink(image: np.ndarray, label: Label) -> np.ndarray:
    """Return the text coverage of each pixel, from 0 to 1.

    Figures are excluded by their quads. Rules and tints are detected as straight runs of 4 em; a labelled dark run is
    a row of dashes, and is kept. A shorter rule is treated as text, and counts as an error.
    """
    style = label["meta"]["style"]
    paper, ink = style["paper"][1], style["ink"][1]  # green
    coverage = ((image[..., 1].astype(np.float32) - paper) / (ink - paper)).clip(0, 1)
    coverage[_build_mask([b["quad"] for b in label["blocks"] if b["kind"] == "figure"], coverage.shape)] = 0
    run = _RULE_LENGTH * style["font_size"] | 1
    background = np.maximum(*(grey_opening(coverage, size, mode="constant") for size in ((1, run), (run, 1))))
    background[_build_mask(get_characters(label)[1], coverage.shape) & (background > _MIN_STROKE_COVERAGE)] = 0
    return np.where(coverage > background, coverage, 0)


def check_quads(ink: np.ndarray, quads: np.ndarray, visible: float = VISIBLE) -> Counter[str]:
    """A quad is tight when each of its four edges has visible ink within the tolerance, on its inner side."""
    sums = np.pad((ink >= visible).cumsum(0, np.int32).cumsum(1), ((1, 0), (1, 0)))
    height, width = ink.shape

    def has_ink(left: np.ndarray, top: np.ndarray, right: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        x0, x1 = (x.clip(0, width).astype(int) for x in (np.floor(left), np.ceil(right)))
        y0, y1 = (y.clip(0, height).astype(int) for y in (np.floor(top), np.ceil(bottom)))
        return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0

    left, top, right, bottom = _to_boxes(quads).T
    tight = (
        has_ink(left, top, np.minimum(left + TOLERANCE, right), bottom)
        & has_ink(np.maximum(right - TOLERANCE, left), top, right, bottom)
        & has_ink(left, top, right, np.minimum(top + TOLERANCE, bottom))
        & has_ink(left, np.maximum(bottom - TOLERANCE, top), right, bottom)
    )
    levels = (ink * 255).round().astype(np.int64)
    return Counter(
        ink=int(levels.sum()),
        ink_outside=int(levels[~_build_mask(quads, ink.shape)].sum()),
        quads=len(quads),
        loose=int((~tight).sum()),
        blank=int((~has_ink(left, top, right, bottom)).sum()),
    )


def _to_boxes(quads: Any) -> np.ndarray:
    corners = np.asarray(quads, float).reshape(-1, 4, 2)
    return np.hstack((corners.min(axis=1), corners.max(axis=1)))


def _build_mask(quads: Any, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for left, top, right, bottom in _to_boxes(quads).round().clip(0).astype(int).tolist():
        mask[top:bottom, left:right] = True
    return mask


def collect_passages(labels: Iterable[Label], kind: str) -> list[list[str]]:
    """Return the lines of each paragraph, caption or title, joined across columns and pages."""
    collected: list[list[str]] = []
    for block in (block for label in labels for block in label["blocks"] if block["kind"] == kind):
        if not (collected and block.get("continues")):
            collected.append([])
        collected[-1] += ["".join(line["chars"]) for line in block["lines"]]
    return collected


def check_text(source: str, labels: list[Label]) -> Counter[str]:
    """Compare `source` with the paragraphs of `labels`, ignoring invisible characters and surrounding spaces."""
    expected = _split_clusters(re.split(r"\r\n?|\n", source))
    actual = _split_clusters(map("".join, collect_passages(labels, "paragraph")))
    missing = {cluster for label in labels for cluster in label["meta"]["missing"]}
    counts = Counter(source=len(expected), geta=sum(cluster in missing for cluster in expected))
    expected = ["〓" if cluster in missing else cluster for cluster in expected]
    if expected != actual:
        matcher = SequenceMatcher(None, expected, actual, autojunk=False)
        kept = sum(match.size for match in matcher.get_matching_blocks())
        counts.update(lost=len(expected) - kept, added=len(actual) - kept)
    return counts


def _split_clusters(paragraphs: Iterable[str]) -> list[str]:
    visible = (regex.sub(r"[[\p{Cf}\p{Cc}]--[\t\u200d]]", "", text, flags=regex.V1).strip() for text in paragraphs)
    return regex.findall(r"\X", "\n".join(filter(None, visible)))


# JLREQ Appendix A, §3.1.7, §3.1.8, §3.1.10 and §C.3.
_OPENING = "‘“（〔［｛〈《「『【｟〘〖«〝([{"
_CLOSING = "’”）〕］｝〉》」』】｠〙〗»〟)]}。．、，.,"
_SMALL = "ぁぃぅぇぉっゃゅょゎゕゖァィゥェォッャュョヮヵヶ" + "".join(map(chr, range(0x31F0, 0x3200)))
_NO_START = {
    "very-loose": _CLOSING,
    "loose": _CLOSING + "！？‼⁇⁈⁉：；ヽヾゝゞ〻",
    "strict": _CLOSING + "！？‼⁇⁈⁉：；ヽヾゝゞ〻‐〜゠–～・",
    "very-strict": _CLOSING + "！？‼⁇⁈⁉：；ヽヾゝゞ〻‐〜゠–～・々ー" + _SMALL,
}
_LATIN = "[A-Za-zÀ-ÖØ-öø-ɏ0-9]"
_DIGIT = "[0-9０-９]"
_WORDS = [f"{_LATIN}['’]?{_LATIN}", "[0-9][,.]?[0-9]|[０-９][，．]?[０-９]"]
_PAIRS = ["――|——|[〳〴]〵", f"[￥＄￡＃€№$¥]{_DIGIT}", f"{_DIGIT}[°′″℃￠‰ℓ㌀-㍗㎀-㏟]"]
_UNBREAKABLE = {
    "very-loose": _WORDS,
    "loose": _WORDS + _PAIRS,
    **{level: [*_WORDS, *_PAIRS, f"……|‥‥|{_DIGIT}[％%]"] for level in ("strict", "very-strict")},
}


def classify_line_breaks(label: Label) -> Iterator[tuple[str, str]]:
    """Yield the status and context of each line break. It is `forced` if its line had no legal break."""
    strictness = label["meta"]["style"]["strictness"]
    for lines in (lines for kind in ("title", "paragraph", "caption") for lines in collect_passages([label], kind)):
        text = "".join(lines)
        prohibited = {i for i in range(1, len(text)) if text[i] in _NO_START[strictness] or text[i - 1] in _OPENING}
        for pattern in _UNBREAKABLE[strictness]:
            for match in regex.finditer(pattern, text, overlapped=True):
                prohibited.update(range(match.start() + 1, match.end()))
        for line, index in zip(lines[:-1], accumulate(map(len, lines)), strict=False):
            forced = prohibited.issuperset(range(index - len(line) + 1, index))
            status = "legal" if index not in prohibited else "forced" if forced else "illegal"
            yield status, f"{line}⏎{text[index : index + 5]}"
