"""Analysing the text of a title or heading, without shaping it."""

import re

_BREAK = re.compile(
    r"(?:(?<=[、。！？　 ・：])"  # after punctuation,
    r"|(?<=[^ぁ-ん「『（(、。　 ][はがをにでとのへも])(?![はものらりるれ])"  # after a particle that follows a noun,
    r"|(?<=[ぁ-ん]{2})(?=[一-鿿ァ-ヺ])"  # after an inflection; a single kana may be inside a word, as in 出し方
    r"|(?<=[」』）])(?![ぁ-ん])|(?=[「『（(])"  # outside brackets,
    r"|(?<=[ァ-ー])(?=[一-鿿]{2})|(?<=[一-鿿])(?=[ァ-ヺ]))"  # and where katakana meets kanji
    r"(?![、。！？」』）ーっゃゅょ])"
)
_SPEECH = re.compile("[、。！？　]|[ぁ-ん]」?$")


def find_word_breaks(title: str) -> list[int]:
    """Return the offsets where `title` may wrap. Unlike body text, a title should not wrap inside a word."""
    return [match.start() for match in _BREAK.finditer(title) if 0 < match.start() < len(title)]


def estimate_em_length(text: str, ascii_width: float) -> float:
    """Count `ascii_width` em for an ASCII character, and 1 em for any other."""
    return sum(ascii_width if character.isascii() else 1 for character in text)


def is_topic(phrase: str) -> bool:
    """Whether `phrase` is a noun phrase. A text with few nouns yields speech or a sentence fragment instead."""
    return bool(phrase) and not _SPEECH.search(phrase)
