"""Replacement of names, addresses, codes and free text. All occurrences of a value share one replacement."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ...layouts.invoice.fields import FieldName
from .extraction.parties import make_company_key
from .extraction.vocabulary import make_key
from .user_record import Span
from .values.character_width import match_case
from .values.leak_detection import LeakDetector, collect_fingerprints, extract_fingerprints
from .values.names import strip_legal_form
from .values.value_generator import ValueGenerator
from .writer import WRITTEN_FIELDS, Wanted, to_pattern

_MAX_ATTEMPTS = 4
_PARTIES = ("issuer", "recipient", "organisation")
_FUZZY_FIELDS = (*_PARTIES, "person", "address")  # occurrences may differ by an OCR error
_PUBLIC_FIELDS = ("item_description", "text", "time", "amount", "item_quantity", "item_unit_price", "item_amount")


class Phrase(NamedTuple):
    """The text of a segment, or a part of it that the user record refers to. It is copied if `field` is None."""

    field: FieldName | None
    text: str


class Replacer:
    def __init__(self, values: Mapping[int, Phrase], breaks: Mapping[str, Collection[int]]) -> None:
        """Group `values` by spelling. `breaks` maps a text to the offsets that split it into separate phrases."""
        self.originals = tuple(value.text for value in values.values())
        self.segments = {index: _split_phrase(value, breaks.get(value.text, ())) for index, value in values.items()}
        phrases = [phrase for parts in self.segments.values() for phrase in parts if phrase.field]
        # The issuer comes first, as other values derive from its name. A full company name precedes its short form.
        parties = [phrase for phrase in phrases if phrase.field in _PARTIES]
        parties.sort(key=lambda phrase: (phrase.field != "issuer", -len(phrase.text)))
        self.canonical: dict[Phrase, Phrase] = {}  # maps each spelling of a value to its primary one
        for phrase in dict.fromkeys(parties + sorted(phrases, key=lambda phrase: phrase.field == "text")):
            self.canonical[phrase] = next((seen for seen in self.canonical.values() if _is_same(seen, phrase)), phrase)
        private = [value for value in values.values() if value.field not in _PUBLIC_FIELDS]
        cores = [make_company_key(text) for field, text in private if field in _PARTIES]
        texts = [text for field, text in private if field not in _PARTIES or make_company_key(text)]
        self.detector = LeakDetector(texts + cores)

    def list_requests(self, with_originals: bool) -> list[Wanted]:
        return [
            Wanted(str(index), field, to_pattern(text), len(text) * 5 // 4 + 2, text if with_originals else None)
            for index, (field, text) in enumerate(dict.fromkeys(self.canonical.values()))
            if field in WRITTEN_FIELDS
        ]

    def filter_values(self, values: Mapping[str, str]) -> dict[Phrase, str]:
        """Return a model's valid `values`, excluding any that shares a word or a digit run with the source."""
        private = collect_fingerprints(self.originals)
        canonical, accepted = list(dict.fromkeys(self.canonical.values())), {}
        for request in self.list_requests(with_originals=False):
            text = " ".join(str(values.get(request.id) or "").split())
            is_valid = make_key(text) and text.isprintable() and len(text) <= request.most_characters
            if is_valid and not (extract_fingerprints(text) & private or self.detector.has_partial_leak(text)):
                accepted[canonical[int(request.id)]] = text
        return accepted

    def get_span_text(self, texts: Mapping[int, str], new: Mapping[Phrase, str], span: Span) -> str:
        """Return the replacement of `span`: its phrases from `new`, or a computed segment from `texts`."""
        if not (phrases := self.segments.get(span.segment)):
            return texts[span.segment]
        starts = zip(phrases, accumulate((len(phrase.text) for phrase in phrases), initial=0), strict=False)
        return join_phrases([phrase for phrase, start in starts if span.start <= start < span.stop], new)

    def sample_values(
        self, generator: ValueGenerator, model_values: Mapping[Phrase, str], can_fit: Callable[[int, str], bool]
    ) -> dict[Phrase, str]:
        """Return a replacement for each phrase. One that overflows any of its segments is shortened in all."""
        attempts = {primary: -(primary in model_values) for primary in self.canonical.values()}
        new: dict[Phrase, str] = {}
        segments = self.segments
        for _ in range(_MAX_ATTEMPTS):
            for phrase, primary in self.canonical.items():
                assert primary.field
                if attempts[primary] < 0:
                    text = model_values[primary]
                else:
                    text = generator.replace_value(primary.field, primary.text, attempts[primary])
                new[phrase] = text if phrase.text == primary.text else _match_spelling(text, primary.text, phrase.text)
            texts = {index: join_phrases(phrases, new) for index, phrases in segments.items()}
            segments = {
                index: segments[index]
                for index, text in texts.items()
                if not can_fit(index, text) or self.detector.has_exact_leak(text)
            }
            rejected = {self.canonical[phrase] for phrases in segments.values() for phrase in phrases if phrase.field}
            for primary in rejected:
                attempts[primary] += 1
            if not segments:
                break
        return new


def join_phrases(phrases: Sequence[Phrase], new: Mapping[Phrase, str]) -> str:
    return "".join(new[phrase] if phrase.field else phrase.text for phrase in phrases)


def _split_phrase(value: Phrase, breaks: Collection[int]) -> tuple[Phrase, ...]:
    if not breaks:
        return (value,)
    edges, parts = sorted({0, *breaks, len(value.text)}), []
    for text in (value.text[start:stop] for start, stop in pairwise(edges)):
        before, core, after = re.fullmatch(r"(\W*)(.*?)(\W*)", text, re.DOTALL).groups()  # pyright: ignore[reportOptionalMemberAccess]
        is_code = bool(re.fullmatch(r"[A-Z\d_-]+( [A-Z]{2})?", core))
        field = "postal_code" if value.field == "address" and core[:4].isdigit() and is_code else value.field
        field = "identifier" if is_code and field in ("item_description", "text") else field
        field = field if make_company_key(f"x {core}") != "x" else None  # a legal form alone is copied
        parts += [Phrase(None, before), Phrase(field, core), Phrase(None, after)]
    return tuple(part for part in parts if part.text)


def _is_same(primary: Phrase, other: Phrase) -> bool:
    a, b = make_key(primary.text), make_key(other.text)
    if a == b:
        return bool(a) and (primary.field == other.field or len(a) > 2)
    is_party = primary.field in _PARTIES and other.field in (*_PARTIES, "text", "account_holder")
    if is_party and make_company_key(primary.text) == b:
        return True
    digits = [re.sub(r"\D", "", key) for key in (a, b)]
    is_comparable = primary.field == other.field and primary.field in _FUZZY_FIELDS and digits[0] == digits[1]
    return is_comparable and min(len(a), len(b)) > 8 and Levenshtein.distance(a, b) <= 1


def _match_spelling(new: str, primary: str, other: str) -> str:
    """Adapt `new`, the replacement of `primary`, to the case, hyphens and legal form of the spelling `other`."""
    if make_key(other) == make_company_key(primary) != make_key(primary):
        new = strip_legal_form(new)
    old_chars, new_chars = ([char for char in text if char.isalnum()] for text in (other, new))
    if len(old_chars) == len(new_chars) and sum(map(str.isdigit, old_chars)) * 2 >= len(old_chars):
        chars = iter(new_chars)
        return "".join(next(chars) if char.isalnum() else char for char in other)
    return match_case(other, new)
