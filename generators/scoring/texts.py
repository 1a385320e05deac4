"""The Synth-JDoc paper's transcription metrics: CER and character-level BLEU, raw and without repetition."""

import math
import unicodedata
from collections import Counter

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Levenshtein

BLEU_ORDER = 4

# The paper does not publish its repetition rule, so these thresholds are Kumihan's.
MIN_REPEATS = 3
MIN_REPEATED_CHARACTERS = 10


class TextScore(Struct):
    cer: float  # percent: total edits over total ground-truth characters
    bleu: float
    mean_cer: float  # percent: mean of the per-text CERs


def normalise_text(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def trim_repetition(text: str) -> str:
    """Reduce a repeating suffix of `text` to its first occurrence. The last repeat may be incomplete."""
    backward, borders, trim_length = text[::-1], [0] * len(text), 0
    for end in range(1, len(text)):  # the Knuth-Morris-Pratt table gives the period of every suffix
        border = borders[end - 1]
        while border and backward[end] != backward[border]:
            border = borders[border - 1]
        border = borders[end] = border + (backward[end] == backward[border])
        if end + 1 >= max(MIN_REPEATS * (end + 1 - border), MIN_REPEATED_CHARACTERS):
            trim_length = max(trim_length, border)
    return text[: len(text) - trim_length]


def count_errors(truth: str, prediction: str) -> np.ndarray:
    """Return the counts for one pair of normalised texts. They are additive over pairs."""
    edits, orders = Levenshtein.distance(truth, prediction), range(1, BLEU_ORDER + 1)
    matches = [(_count_ngrams(truth, order) & _count_ngrams(prediction, order)).total() for order in orders]
    totals = [max(len(prediction) - order + 1, 0) for order in orders]
    return np.array([edits / max(len(truth), 1), 1, edits, len(truth), len(prediction), *matches, *totals], float)


def compute_text_score(counts: np.ndarray) -> TextScore:
    rates, (texts, edits, true_length, predicted_length, *grams) = counts.item(0), map(int, counts[1:])
    bleu = _compute_bleu(grams[:BLEU_ORDER], grams[BLEU_ORDER:], predicted_length, true_length)
    return TextScore(100 * edits / max(true_length, 1), bleu, 100 * rates / texts)


def _count_ngrams(text: str, order: int) -> Counter[str]:
    return Counter([text[start : start + order] for start in range(len(text) - order + 1)])


def _compute_bleu(matches: list[int], totals: list[int], predicted_length: int, true_length: int) -> float:
    """Return corpus BLEU from 0 to 100, with SacreBLEU's default smoothing."""
    if not any(matches) or not all(totals):
        return 0.0
    # The first order with no match counts as half a match, the next as a quarter, and so on.
    smoothed = [match or 0.5 ** matches[:order].count(0) for order, match in enumerate(matches, 1)]
    brevity_penalty = math.exp(min(1 - true_length / predicted_length, 0))
    return 100 * brevity_penalty * math.prod(np.divide(smoothed, totals).tolist()) ** (1 / BLEU_ORDER)


def count_confusions(truth: str, prediction: str) -> Counter[tuple[str, str]]:
    """Count (expected, predicted) character pairs. One side is empty for an insertion or a deletion."""
    return Counter(
        ("" if edit.tag == "insert" else truth[edit.src_pos], "" if edit.tag == "delete" else prediction[edit.dest_pos])
        for edit in Levenshtein.editops(truth, prediction)
    )
