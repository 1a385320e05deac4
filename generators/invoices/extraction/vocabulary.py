"""Recognises static form text, label cues and column headings, using `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_EQUIVALENT_CHARS = dict.fromkeys("‐‑‒–—―−─", "-") | dict(zip("·•’〜◯〇\\", "・・'~○○¥", strict=True))
_RUN = re.compile(r"[a-zß]+|[^\W\d_a-zß]+")
_MAX_WORD_LENGTH = 20
JAPANESE = re.compile(r"[ぁ-ヿ一-鿿]")

# A label's cue is the kind of value that it introduces.
SUM_CUES = {"subtotal", "taxable_amount", "tax", "total"}
MONEY_CUES = {*SUM_CUES, "amount", "discount", "charge", "tendered", "change", "count"}
DATE_CUES = {"issue_date", "due_date", "date"}
_NUMBER_CUES = {"account_number", "customer_number", "document_number", "registration_number"}
CODE_CUES = {*_NUMBER_CUES, "identifier", "phone", "postal_code"}
_PARTY_CUES = {"issuer", "recipient", "consignee", "person", "account_holder"}
TEXT_CUES = {*_PARTY_CUES, "bank", "address", "email", "url", "terms", "subject"}


@cache
def _fold_char(char: str) -> str:
    normalised = unicodedata.normalize("NFKC", char).lower()
    if normalised[0] < "\u0250":
        normalised = unicodedata.normalize("NFD", normalised)[0] if len(normalised) == 1 else char
    return _EQUIVALENT_CHARS.get(normalised, normalised) if len(normalised) == 1 else char


def fold_text(text: str) -> str:
    """Remove case, width and accents. The length is unchanged, so offsets apply to both strings."""
    return "".join(map(_fold_char, text))


@lru_cache(maxsize=4096)
def make_key(text: str) -> str:
    """Return a comparison key that is equal for different spellings of one value."""
    return "".join(filter(str.isalnum, fold_text(unicodedata.normalize("NFKC", text))))


_LANGUAGES = {language: set(fold_text(words).split()) for language, words in _TABLES["words"].items()}
_SHORT_WORDS = {kind: set(fold_text(words).split()) for kind, words in _TABLES["short_words"].items()}
_CONNECTORS, UNITS = _SHORT_WORDS["connectors"], _SHORT_WORDS["units"]
_STANDALONE_WORDS = _SHORT_WORDS["standalone"] | UNITS
_WORDS = set().union(*_LANGUAGES.values(), {"hours", "hrs", "e", "s", "c"})


def _list_wildcards(word: str) -> list[str]:
    return [word[:index] + "?" + word[index + 1 :] for index in range(len(word))]


def _remove_voicing(word: str) -> str:
    """Remove voicing marks: で and て, or ペ and ベ, differ by only a few pixels."""
    return re.sub("[\u3099\u309a]", "", unicodedata.normalize("NFD", word))


_WILDCARDS = {key for word in _LANGUAGES["ja"] if re.fullmatch("[一-鿿]{3,}", word) for key in _list_wildcards(word)}
_UNVOICED = {_remove_voicing(word) for word in _LANGUAGES["ja"] if len(word) > 3} | {"まて", "ヘーシ"}
_CUES = {cue: re.compile(pattern) for cue, pattern in _TABLES["cues"].items()}
_COLUMNS = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _TABLES["columns"].items()))


def _remove_letter_spacing(text: str) -> str:
    """Fold `text`, and join letter-spaced labels such as 合 計, T O T A L and P.O."""
    text = re.sub(r"(?<=[^\x00-\x7f]) +| +(?=[^\x00-\x7f])", "", fold_text(text))
    if re.search(r"\b(p\.o|f\.o\.b|v\.a\.t)\.", text):
        text = re.sub(r"\b(\w)\.(\w)\.(?:(\w)\.)?", r"\1\2\3 ", text)
    return text.replace(" ", "") if re.fullmatch(r"(\w ){2,}\w\W*", text) else text


def is_form_text(text: str, *, fuzzy: bool = False) -> bool:
    """Return whether `text` has only form words and punctuation. `fuzzy` allows one error in a long kanji word."""
    text = _remove_letter_spacing(text)
    if any(map(str.isdigit, text)) or "○" in text:
        return text.strip() in UNITS
    runs = _RUN.findall(text)
    if "".join(runs) in _STANDALONE_WORDS or re.fullmatch(r"\([a-z]\)", text):
        return True
    counts = [_count_latin_words(run) if run[0] < "\u0250" else _count_japanese_words(run, fuzzy) for run in runs]
    return not runs or (min(counts) >= 0 and max(counts) > 0)


def _count_latin_words(run: str) -> int:
    """Return 1 for a form word or a long compound of them, else -1. Short compounds are often brand names."""
    if run in _WORDS or run in UNITS:
        return int(len(run) > 1)
    ends = {0}
    for stop in range(3, len(run) + 1):
        words = (run[start:stop] for start in ends if stop - start > 2 or run[start:] == "nr")
        if any(word in _WORDS or word.removesuffix("s") in _WORDS for word in words):
            ends.add(stop)
    return 1 if len(run) in ends and len(run) > 7 else -1


def _count_japanese_words(run: str, fuzzy: bool) -> int:
    """Return the maximum word count over the splits of `run` into form words and connectors, or -1 if none exists."""
    best = [0] + [-1] * len(run)
    for stop in range(1, len(run) + 1):
        for start in (start for start in range(max(stop - _MAX_WORD_LENGTH, 0), stop) if best[start] >= 0):
            word = run[start:stop]
            is_known = word in _WORDS or _remove_voicing(word) in _UNVOICED
            if is_known or (fuzzy and not _WILDCARDS.isdisjoint(_list_wildcards(word))):
                best[stop] = max(best[stop], best[start] + 1)
            elif word in _CONNECTORS:
                best[stop] = max(best[stop], best[start])
    return max(best[-1], 1) if run in _STANDALONE_WORDS else best[-1]


@lru_cache(maxsize=4096)
def match_cue(label: str) -> str | None:
    """Return the kind of value that `label` introduces: a field name or another key of `[cues]`."""
    letters = re.sub(r"[\W\d_]", " ", _remove_letter_spacing(label).replace("#", " no "))
    words = _remove_letter_spacing(" ".join(letters.split()))
    return next((cue.strip() for cue, pattern in _CUES.items() if pattern.search(words)), None)


def iter_headings(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield (role, start, stop) for each column heading in `text`."""
    folded = fold_text(text)
    offsets = [index for index, char in enumerate(folded) if char != " " or not JAPANESE.search(folded)]
    compact = "".join(folded[index] for index in offsets).replace("#", "no", 1)
    for match in _COLUMNS.finditer(compact):
        first, last = (offsets[min(index, len(offsets) - 1)] for index in (match.start(), match.end() - 1))
        yield str(match.lastgroup), first, last + 1


def detect_language(texts: Iterable[str]) -> str:
    text = fold_text(" ".join(texts))
    if len(JAPANESE.findall(text)) > len(re.findall("[a-z]", text)) / 8:
        return "ja"
    runs = [run for run in _RUN.findall(text) if len(run) > 2]
    votes = Counter({"en": 0.5})
    votes.update(language for run in runs for language, words in _LANGUAGES.items() if run in words)
    return votes.most_common(1)[0][0]
