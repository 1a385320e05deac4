"""Fictional companies, people, addresses and accounts, for synthetic invoices and copies of real ones."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from faker import Faker
from faker.providers.person.ja_JP import Provider as JapaneseNames
from numpy.random import Generator
from stdnum.gb import vat
from stdnum.jp import cn

from ..sampling import sample_bool, sample_choice, sample_int
from .vocabulary import Trade, expand_pattern, load_vocabulary, sample_digits

# it_IT is excluded, because the order of its city list differs between processes.
LOCALES = {"en": "en_US", "en-GB": "en_GB", "de": "de_DE", "nl": "nl_NL", "fr": "fr_FR", "es": "es_ES"}

_SURNAMES = tuple(JapaneseNames.last_name_pairs)
_BANK_FORMS = {"株式会社": "カ", "有限会社": "ユ", "合同会社": "ド"}
_LARGE_KANA = str.maketrans("ァィゥェォッャュョ", "アイウエオツヤユヨ")


class Name(NamedTuple):
    text: str
    kana: str
    latin: str


class Person(NamedTuple):
    family: Name
    given: Name
    text: str


class Company(NamedTuple):
    stem: Name
    brand: Name  # the stem followed by a suffix for the trade
    form: str  # such as 株式会社*, where * is the brand

    @property
    def text(self) -> str:
        return self.form.replace("*", self.brand.text)

    @property
    def account_holder(self) -> str:
        """The bank account name, in katakana, with 株式会社 abbreviated to カ) or (カ."""
        kana, short = to_bank_kana(self.brand), _BANK_FORMS.get(self.form.strip("* "))
        if not short:
            return self.text
        return f"{kana}({short}" if self.form.startswith("*") else f"{short}){kana}"


class Address(NamedTuple):
    postcode: str
    region: str
    city: str
    street: str  # in Japan, the town
    numbers: tuple[int, ...]
    building: str
    area_code: str

    def format_block(self, spelled: bool) -> str:
        """Return a Japanese town and block number: 本町1-2-3, or 本町1丁目2番3号 if `spelled`."""
        return self.street + ("{}丁目{}番{}号" if spelled else "{}-{}-{}").format(*self.numbers)


class FakeDataProvider:
    """All randomness comes from `rng`. A `language` that is not in `LOCALES` is treated as English, except `ja`."""

    def __init__(self, rng: Generator, language: str) -> None:
        self.rng, self.language, self.is_japanese = rng, language, language == "ja"
        self.vocabulary = load_vocabulary(self.is_japanese)

    @property
    def faker(self) -> Faker:
        """A shared Faker, reseeded on each access, because constructing one takes 30 ms."""
        faker = _get_faker(LOCALES.get(self.language, "en_US"))
        faker.seed_instance(int(self.rng.random() * 2**53))
        return faker

    def expand_pattern(self, text: str) -> str:
        return expand_pattern(self.rng, text)

    def sample_trade(self, shop: bool | None = None) -> Trade:
        return sample_choice(self.rng, [trade for trade in self.vocabulary.trades if shop in (None, trade.shop)])

    def sample_person(self) -> Person:
        if self.is_japanese:
            family = Name(*sample_choice(self.rng, _SURNAMES))
            given = Name(*sample_choice(self.rng, JapaneseNames.first_name_pairs))
            return Person(family, given, f"{family.text} {given.text}")
        faker = self.faker
        family, given = _make_latin_name(faker.last_name()), _make_latin_name(faker.first_name())
        return Person(family, given, f"{given.text} {family.text}")

    def sample_company(self, trade: Trade) -> Company:
        rng, stems = self.rng, self.vocabulary.stems
        stem = self.sample_person().family if sample_bool(rng, 0.4) else self._parse_name(sample_choice(rng, stems))
        suffix = self._parse_name(sample_choice(rng, trade.endings))
        space = "" if self.is_japanese else " "
        brand = Name(stem.text + space + suffix.text, stem.kana + space + suffix.kana, stem.latin)
        return Company(stem, brand, "* Ltd" if self.language == "en-GB" else sample_choice(rng, self.vocabulary.forms))

    def sample_address(self) -> Address:
        rng, building = self.rng, self.expand_pattern(self.vocabulary.building)
        if self.is_japanese:
            region, city, zone, area_code = sample_choice(rng, self.vocabulary.districts).split()
            numbers = sample_int(rng, (1, 7)), sample_int(rng, (1, 28)), sample_int(rng, (1, 20))
            postcode, town = f"{zone}-00{sample_digits(rng, 2)}", self.expand_pattern(self.vocabulary.town)
            return Address(postcode, region, city, town, numbers, building, area_code)
        faker, american = self.faker, LOCALES.get(self.language, "en_US") == "en_US"
        region = faker.state_abbr(False, False) if american else ""
        postcode = faker.zipcode_in_state(region) if american else faker.postcode()
        numbers = (sample_int(rng, (10, 4999) if american else (1, 180)),)
        area_code = str(sample_int(rng, (201, 989))) if american else self.expand_pattern("01##")
        return Address(postcode, region, faker.city(), faker.street_name(), numbers, building, area_code)

    def sample_phone(self, address: Address) -> str:
        code, rng = address.area_code, self.rng
        exchange = str(sample_int(rng, (2, 9))) + sample_digits(rng, 5 - len(code) if self.is_japanese else 2)
        return f"{code}-{exchange}-{sample_digits(rng, 4)}".replace("-", " " if self.language == "en-GB" else "-")

    def sample_domain(self, company: Company) -> str:
        """Return a domain under a name that RFC 2606 reserves, so that nobody owns it."""
        return make_slug(company.stem.latin) + self.expand_pattern(".example{.com|.com|.net|.org|}")

    def sample_registration_number(self) -> str:
        """Return a qualified invoice issuer number: T and a corporate number, which starts with its check digit."""
        number = f"{sample_int(self.rng, (1, 50)):02}{sample_digits(self.rng, 2)}01{sample_digits(self.rng, 6)}"
        return f"T{cn.calc_check_digit(number)}{number}"

    def sample_vat_number(self) -> str:
        """Return a British VAT number, whose last two digits make its checksum 0."""
        number = self.expand_pattern("#######")
        return f"GB{number}{-vat.checksum(number + '00') % 97:02}"

    def _parse_name(self, entry: str) -> Name:
        return Name(*[*entry.split(), ""][:3]) if self.is_japanese else _make_latin_name(entry)


def to_bank_kana(name: Name) -> str:
    """Return the reading of `name` without small kana, which banks do not use."""
    return name.kana.translate(_LARGE_KANA)


def make_slug(text: str) -> str:
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", text.lower()))


def _make_latin_name(text: str) -> Name:
    return Name(text, text, text)


@cache
def _get_faker(locale: str) -> Faker:
    return Faker(locale, ["faker.providers.person", "faker.providers.address"], use_weighting=False)
