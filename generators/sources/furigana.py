"""Automatic furigana: Sudachi finds the words and their readings. Okurigana get no ruby."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

import regex
from msgspec.structs import replace
from numpy.random import Generator

from ...engine.clusters import split_graphemes
from ...engine.text_spans import Emphasis, Mark, Ruby
from ...errors import KumihanError, require_extra
from ...layouts.passages import Passage

if TYPE_CHECKING:
    from sudachipy import Dictionary, Morpheme

_KANJI = regex.compile(
    r"[\p{Unified_Ideograph}々〆〇]+(?:[ヶヵケ](?=\p{Unified_Ideograph})[\p{Unified_Ideograph}々]+)*"
)
_READING = regex.compile(r"[ぁ-ゖー]+")
# Sudachi accepts at most 49,149 bytes per call, and no lone surrogates.
_SENTENCE = regex.compile(r"[^。\p{Cs}]{1,2000}。?")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_NO_RUBY_KINDS = ("warichu", "tate-chu-yoko")
# Words whose first dictionary reading is not the one that is usually printed.
_READING_OVERRIDES = {"私": "わたし", "言う": "いう", "云う": "いう", "日本": "にほん", "時々": "ときどき"}
_NAN_BEFORE = tuple("だでとのなて")  # 何 is なん before these, and otherwise なに

Word = tuple[int, int, str]  # start, stop, reading


def require_analyser() -> None:
    """Raise KumihanError now if `add_furigana` would."""
    _load_dictionary()


def add_furigana(passage: Passage, rng: Generator, fraction: float = 1) -> Passage:
    """Add ruby to about `fraction` of the words with kanji, including those in table cells. Existing ruby is kept."""
    if not 0 <= fraction <= 1:
        raise KumihanError(f"the fraction of words with furigana must be from 0 to 1, not {fraction}")
    if passage.cells:
        cells = tuple(replace(cell, marks=_add_rubies(cell.text, cell.marks, rng, fraction)) for cell in passage.cells)
        return replace(passage, cells=cells)
    return replace(passage, marks=_add_rubies(passage.text, passage.marks, rng, fraction))


@cache
def _load_dictionary() -> Dictionary:
    with require_extra("furigana"):
        from sudachipy import Dictionary

        return Dictionary(dict="core")  # imports the dictionary package


def _add_rubies(text: str, marks: tuple[Mark, ...], rng: Generator, fraction: float) -> tuple[Mark, ...]:
    # The analyser gets one code point per cluster, so a variation selector stays with its kanji and splits no word.
    clusters = split_graphemes(text)
    plain = "".join([unicodedata.normalize("NFC", cluster)[0] for cluster in clusters])
    offsets = [0, *accumulate(map(len, clusters))]
    blocking = (m for m in marks if isinstance(m, Ruby) or (isinstance(m, Emphasis) and m.kind in _NO_RUBY_KINDS))
    occupied = {offset for mark in blocking for offset in range(mark.start, mark.stop)}
    added = []
    for start, stop, reading in _iter_words(plain):
        if occupied.isdisjoint(range(offsets[start], offsets[stop])) and rng.random() < fraction:
            runs = _align_reading(plain[start:stop], reading)
            added += [Ruby(offsets[start + first], offsets[start + last], (kana,)) for first, last, kana in runs]
    return (*marks, *added)


def _iter_words(text: str) -> Iterator[Word]:
    """Yield the words with kanji whose readings are reliable."""
    tokenizer = _load_dictionary().tokenizer()  # not thread-safe
    for sentence in _SENTENCE.finditer(text):
        is_unreliable = False
        for morpheme in tokenizer.tokenize(sentence[0]):
            start, stop = sentence.start() + morpheme.begin(), sentence.start() + morpheme.end()
            word, tags = text[start:stop], morpheme.part_of_speech()
            # The dictionary does not model sound changes between numerals and counters (一本, 二十日).
            # The morpheme after an unknown kanji is usually the rest of the same word.
            has_kanji, is_numeral = bool(_KANJI.search(word)), "数詞" in tags
            is_unknown = has_kanji and morpheme.is_oov()
            if has_kanji and not (is_unreliable or is_numeral or is_unknown):
                if word == "何":
                    yield start, stop, "なん" if text.startswith(_NAN_BEFORE, stop) else "なに"
                else:
                    yield from _split_compound(morpheme, word, start)
            is_unreliable = is_numeral or is_unknown


def _split_compound(morpheme: Morpheme, word: str, start: int) -> Iterator[Word]:
    """Yield the components of a compound, so that a line can break between them, if their readings match its own."""
    reading, parts = morpheme.reading_form(), list(morpheme.split("A"))
    surfaces, readings = [part.raw_surface() for part in parts], [part.reading_form() for part in parts]
    if "".join(readings) != reading or "".join(surfaces) != word or not all(surfaces):
        surfaces, readings = [word], [reading]
    for surface, katakana in zip(surfaces, readings, strict=True):
        kana = _READING_OVERRIDES.get(word) or katakana.translate(_HIRAGANA)
        if _KANJI.search(surface) and _READING.fullmatch(kana):
            yield start, start + len(surface), kana
        start += len(surface)


def _align_reading(word: str, reading: str) -> list[Word]:
    """Return each kanji run of `word` with its part of `reading`, or nothing if the kana do not match."""
    runs = [match.span() for match in _KANJI.finditer(word)]
    shortest, longest = (_match_runs(word, reading, runs, wildcard) for wildcard in ("(.+?)", "(.+)"))
    if shortest != longest:  # 物の怪 could be も-のけ or もの-け, so one ruby spans it all
        return _match_runs(word, reading, [(runs[0][0], runs[-1][1])], "(.+)")
    return shortest


def _match_runs(word: str, reading: str, runs: list[tuple[int, int]], wildcard: str) -> list[Word]:
    edges = [0, *(edge for run in runs for edge in run), len(word)]
    kana = (word[start:stop].translate(_HIRAGANA) for start, stop in zip(edges[::2], edges[1::2], strict=True))
    match = regex.fullmatch(wildcard.join(map(regex.escape, kana)), reading)
    return [(*run, part) for run, part in zip(runs, match.groups(), strict=True)] if match else []
