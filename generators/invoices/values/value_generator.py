"""Generates a fictional replacement for any field of an invoice."""

import datetime
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from numpy.random import Generator

from ....layouts.invoice.fields import FieldName
from ....layouts.invoice.parties import Address, Company, FakeDataProvider, Name
from ....layouts.sampling import sample_choice, sample_float, sample_int
from . import addresses, names
from .character_width import is_japanese, match_digit_width, match_style, measure_width, to_half_width
from .codes import sample_code, sample_phone, scramble_text
from .dates import parse_date
from .leak_detection import LeakDetector, collect_fingerprints, extract_fingerprints
from .numbers import parse_number
from .products import ProductContext, ProductSampler
from .user_values import UserValues

_WIDTH_DECAY = 0.8  # target width factor per attempt
_MIN_CANDIDATES, _MAX_CANDIDATES = 12, 60  # tried to match the width, and to avoid a leak
_CONSISTENT_CANDIDATES = 3  # the first candidates reuse the current issuer or address
_ISSUER_FIELDS, _ADDRESS_FIELDS = ("issuer", "account_holder", "email", "url"), ("postal_code", "address")


class _Candidate(NamedTuple):
    text: str
    entity: Company | Address | None = None  # later values are consistent with it


class ValueGenerator:
    """Generates the mutually consistent values of one variant.

    Products are of one trade, the account name and e-mail derive from the issuer, and a postcode, city and area code
    match if they are requested in reading order. `language` is the document's; a value in the other script is replaced
    in that script. Replacements avoid the `originals` (all the source's values) if possible, and never fail `detector`.
    """

    def __init__(
        self,
        rng: Generator,
        language: str,
        user_values: UserValues | None = None,
        originals: Iterable[str] = (),
        detector: LeakDetector | None = None,
        context: ProductContext | None = None,
    ) -> None:
        self._rng, self._language, self._user_values = rng, language, user_values or {}
        self._excluded, self._detector = collect_fingerprints(tuple(originals)), detector or LeakDetector()
        locales = {True: "ja", False: "en" if language == "ja" else language}
        self._providers = {japanese: FakeDataProvider(rng, locale) for japanese, locale in locales.items()}
        context = context or ProductContext()
        self._products = {japanese: ProductSampler(provider, context) for japanese, provider in self._providers.items()}
        self._date_shift = datetime.timedelta(sample_choice(rng, (-1, 1)) * sample_int(rng, (400, 700)))
        self._cache: dict[tuple[str, str, int], str] = {}
        self._originals: dict[str, str] = {}  # the original of each replacement
        self._issuer: Company | None = None
        self._addresses = addresses.AddressTracker(postcode_first=language == "ja")

    def replace_value(self, field: FieldName, original: str, attempt: int = 0) -> str:
        """Return a value about as wide as `original`, and narrower for each `attempt` unless its pattern is fixed.

        Results are cached by argument. Text with no letter or digit is returned unchanged.
        """
        key = field, original, attempt
        if key not in self._cache:
            core = original.strip()
            new = self._select_value(field, core, attempt) if any(map(str.isalnum, core)) else core
            self._cache[key] = original.replace(core, new, 1)
        return self._cache[key]

    def _select_value(self, field: FieldName, original: str, attempt: int) -> str:
        anchor = self._issuer if field in _ISSUER_FIELDS else None
        if field in _ADDRESS_FIELDS:
            self._addresses.select_address(field, original)
            anchor = self._addresses.current
        old, max_width = extract_fingerprints(original), measure_width(original) * _WIDTH_DECAY**attempt
        best: tuple[tuple[bool, bool, float], _Candidate] | None = None
        for index, candidate in enumerate(self._iter_candidates(field, original, attempt, max_width)):
            is_user_value = candidate.text in self._user_values.get(field, ())
            new = extract_fingerprints(candidate.text)
            is_leak = not is_user_value and (new & old or self._detector.has_partial_leak(candidate.text))
            if candidate.text == original or not candidate.text or is_leak:
                continue
            excess = (measure_width(candidate.text) - max_width) / max(max_width, 8)
            repeats = self._originals.get(candidate.text, original) != original
            width_error = 3 * excess if excess > 0 else -excess
            if anchor and index < _CONSISTENT_CANDIDATES and excess < (0.1 if attempt else 0.35):
                width_error = 0  # consistency outweighs width
            cost = bool(new & self._excluded) and not is_user_value, repeats, width_error
            if best is None or cost < best[0]:
                best = cost, candidate
            leaks, repeats, width_error = best[0]
            is_close_enough = width_error <= 0.25 or index >= _MIN_CANDIDATES or (is_user_value and not attempt)
            if is_close_enough and not (leaks or repeats):
                break
        text, entity = best[1] if best else _Candidate(scramble_text(self._rng, original))
        self._originals[text] = original
        if isinstance(entity, Company):
            self._issuer = entity
        elif entity:
            self._addresses.record_address(field, original, entity)
        return text

    def _sample_address(self, provider: FakeDataProvider, field: FieldName, index: int) -> Address:
        """Try the current address first, then (in Japan) others in its city, whose postcode may be printed already."""
        current = self._addresses.current
        current = current if current and is_japanese(current.city) == provider.is_japanese else None
        if current and index < _CONSISTENT_CANDIDATES:
            return current
        samples = (provider.sample_address() for _ in range(_MIN_CANDIDATES))
        unseen = (new for new in samples if not extract_fingerprints(new.region + new.city) & self._excluded)
        new = next(unseen, provider.sample_address())  # prefer a city that is not in the source
        if current and provider.is_japanese and field == "address" and index < _MAX_CANDIDATES // 2:
            return current._replace(street=new.street, numbers=new.numbers, building=new.building)
        return new

    def _iter_candidates(self, field: FieldName, original: str, attempt: int, max_width: float) -> Iterator[_Candidate]:
        old, user_values = extract_fingerprints(original), self._user_values.get(field, ())
        if user_values := [value for value in user_values if not extract_fingerprints(value) >= old]:
            for position in self._rng.permutation(len(user_values))[:_MAX_CANDIDATES].tolist():
                yield _Candidate(user_values[position])
            return
        has_letters = re.search(r"[^\W\d_]{2}", original)
        japanese = is_japanese(original) or (self._language == "ja" and (not has_letters or field in ("email", "url")))
        for index in range(_MAX_CANDIDATES):
            # Every third candidate is shorter, in case the original is unusually narrow for its field.
            brevity = min(attempt + (index % 3 == 2), 3)
            yield self._sample_candidate(self._providers[japanese], field, original, max_width, brevity, index)

    def _sample_candidate(
        self, provider: FakeDataProvider, field: FieldName, original: str, max_width: float, brevity: int, index: int
    ) -> _Candidate:
        rng, products = self._rng, self._products[provider.is_japanese]
        consistent, entity = index < _CONSISTENT_CANDIDATES, None
        match field:
            case "issuer" | "recipient" | "organisation" | "person" | "account_holder":
                text, entity = self._sample_party(provider, field, original, brevity, consistent)
            case "postal_code" | "address":
                entity = self._sample_address(provider, field, index)
                if field == "postal_code":
                    text = addresses.replace_postcode(rng, original, entity)
                elif provider.is_japanese:
                    text = addresses.format_japanese_line(original, entity, brevity)
                else:
                    text = addresses.format_western_line(rng, original, entity)
            case "phone":
                near = [self._addresses.current.area_code] if self._addresses.current else []
                count = _MAX_CANDIDATES if provider.is_japanese else 0
                others = (provider.sample_address().area_code for _ in range(count))
                return _Candidate(sample_phone(rng, original, chain(near, others)))
            case "email" | "url":
                issuer = self._issuer if consistent else None
                domain = provider.sample_domain(issuer or provider.sample_company(provider.sample_trade()))
                domain = provider.expand_pattern("example.{com|net|org}") if brevity else domain
                if field == "email":
                    text = names.sample_email(provider, original, domain)
                else:
                    text = names.format_url(original, domain)
            case "bank":
                text = names.sample_bank(provider, original)
            case "item_description":
                text = products.sample_description(original, max_width, strict=index <= _MIN_CANDIDATES)
            case "text" if not _is_code(original):
                text = products.sample_prose(original, max_width)
            case _:
                return _Candidate(self._sample_numeric(field, original, consistent))
        return _Candidate(match_style(original, text), entity)

    def _sample_party(
        self, provider: FakeDataProvider, field: FieldName, original: str, brevity: int, consistent: bool
    ) -> _Candidate:
        has_form = names.has_legal_form(original)
        if not has_form and (field == "person" or names.find_honorific(original).strip() in ("様", "殿")):
            return _Candidate(names.format_person(original, provider.sample_person(), brevity))
        if field == "organisation" and names.is_department(original):
            return _Candidate(provider.expand_pattern(provider.vocabulary.department))
        trade = self._products[provider.is_japanese].trade if field == "issuer" else provider.sample_trade(shop=False)
        company = provider.sample_company(trade)
        if field in ("issuer", "account_holder") and consistent and self._issuer:
            latin = Name(*[self._issuer.stem.latin.capitalize()] * 3)
            same_script = is_japanese(self._issuer.stem.text) == provider.is_japanese
            company = self._issuer if same_script else company if provider.is_japanese else Company(latin, latin, "*")
        if field == "account_holder" and names.is_kana(original):
            return _Candidate(names.format_account_holder(original, company.stem if brevity else company.brand))
        company = names.format_company(provider, original, company, brevity)
        has_japanese_issuer = self._issuer and is_japanese(self._issuer.stem.text)
        is_anchor = field == "issuer" and (provider.is_japanese or not has_japanese_issuer)
        return _Candidate(company.text + names.find_honorific(original), company if is_anchor else None)

    def _sample_numeric(self, field: FieldName, original: str, consistent: bool) -> str:
        """Sample a time, a code, or a date or amount that was not computed elsewhere."""
        rng = self._rng
        if field.endswith("date") and (parsed := parse_date(original, language=self._language)):
            shift = self._date_shift * (1 if consistent else sample_float(rng, (1, 2)))
            return parsed.format_value(parsed.date + shift)
        if field == "time":
            limits = iter((12 if re.search("[AaPp午]", original) else 21, 59, 59))
            return re.sub(r"\d\d?", lambda old: _sample_time_part(rng, old[0], next(limits, 59)), original)
        if not field.endswith(("number", "identifier", "date")) and (number := parse_number(original)):
            scaled = number.value * Decimal(sample_float(rng, (0.5, 1.3)))
            return number.format_value(scaled + Decimal(1).scaleb(-number.decimals) * sample_int(rng, (1, 4)))
        return sample_code(rng, original)


def _sample_time_part(rng: Generator, old: str, maximum: int) -> str:
    minimum = 0 if maximum == 59 else 1 if len(old) == 1 or to_half_width(old)[0] == "0" else 10
    return match_digit_width(old, f"{sample_int(rng, (minimum, maximum if len(old) == 2 else 9)):0{len(old)}}")


def _is_code(text: str) -> bool:
    """Return whether `text` is more like a number than like words."""
    numerals = sum(map(str.isdigit, text))
    return 2 * numerals >= sum(map(str.isalpha, text)) or bool(numerals and text.isascii() and " " not in text)
