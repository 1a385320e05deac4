"""Detects leaks: words and digit runs that a replacement shares with a source value."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

# These words identify the kind of a value, not its owner.
_COMMON = frozenset(
    """inc llc llp ltd limited corp corporation company plc gmbh sarl sas pty the and for you your our with are this
    bank branch street road avenue ave lane drive suite unit floor building box apt straße strasse straat weg rue
    www http https com net org example info mail tel fax phone ext mrs miss prof herr frau
    t x no nr id po so q r inv invoice number order ord ref est quo qt rec rcp dn re rg cust acc sku""".split()  # noqa: SIM905
)
_COMMON_JAPANESE = regex.compile(
    r"(?:株式|有限|合同|合資|合名)会社|\p{Han}{2,6}法人|銀行|信用金庫|信用組合|支店|本店|営業部|普通|当座|預金|口座|丁目|番地|号室"
    r"|令和|平成|昭和|ビル|御中|として|ください|ます|です|ござい|いたし|ありがとう|内線|代表|直通|[第号番様殿]"
)
_MIN_WORD_LENGTH = 4  # a shorter word occurs inside other words by coincidence
_MIN_VALUE_LENGTH = 5  # likewise for a whole ASCII value; other values need 3 characters


class LeakDetector:
    """The parts of a source's private values that no replacement may contain."""

    def __init__(self, private_values: Iterable[str] = ()) -> None:
        texts = tuple(text for text in private_values if not _is_generic(text))
        compacted = map(_compact_text, texts)
        self._values = {text for text in compacted if len(text) >= (_MIN_VALUE_LENGTH if text.isascii() else 3)}
        self._words = {word for text in texts for word in _find_long_words(text)}
        self._fingerprints = collect_fingerprints(texts)

    def has_exact_leak(self, text: str) -> bool:
        """Return whether `text` contains a whole private value."""
        compact = _compact_text(text)
        return any(value in compact for value in self._values)

    def has_partial_leak(self, text: str) -> bool:
        """Return whether `text` contains a private value or part of one: Bluewater leaks Blue, and Blue Coolblue."""
        if self._fingerprints & {*extract_fingerprints(text), *regex.findall(r"\b\d{3}\b", text)}:
            return True
        pairs = ((new, old) for new in _find_long_words(text) for old in self._words)
        return self.has_exact_leak(text) or any(new in old or old in new for new, old in pairs)


def _is_generic(text: str) -> bool:
    """Return whether `text` is ASCII and has only common words, as https://www. does."""
    return text.isascii() and all(map(is_common, regex.findall(r"[^\W_]+", text)))


def is_common(word: str) -> bool:
    return word.lower() in _COMMON or bool(_COMMON_JAPANESE.fullmatch(word))


@lru_cache(maxsize=4096)
def extract_fingerprints(text: str) -> frozenset[str]:
    """Return the compacted `text`, its Latin words, kanji bigrams, kana trigrams and digit 4-grams."""
    text = _normalise_text(text)
    fingerprints = {_compact_text(text), *_find_words(text)}
    if not text.isascii():
        runs = r"\p{Han}{2}|[ぁ-ヶー]{3}|(?<![ァ-ー])[ァ-ー]{2}(?![ァ-ー])"
        fingerprints.update(regex.findall(runs, _COMMON_JAPANESE.sub(" ", text), overlapped=True))
    digits = regex.sub(r"\D", "", regex.sub(r"^\D*0(?:120|570|800)", "", text))
    fingerprints.update(regex.findall(r"\d{4}", digits, overlapped=True))
    return frozenset(fingerprints - {""})


@lru_cache(maxsize=8)
def collect_fingerprints(texts: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(extract_fingerprints, texts))


def _normalise_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _compact_text(text: str) -> str:
    return "".join(filter(str.isalnum, _normalise_text(text)))


def _find_words(text: str) -> list[str]:
    return [word for word in regex.findall(r"\p{Latin}{3,}", _normalise_text(text)) if word not in _COMMON]


def _find_long_words(text: str) -> list[str]:
    return [word for word in _find_words(text) if len(word) >= _MIN_WORD_LENGTH]
