"""A fictional person with a consistent address and employer, as strings that a user's layout can print."""

from typing import NamedTuple

from numpy.random import Generator

from .sampling import sample_choice

_JOB_TITLES = ("課長", "課長代理", "係長", "主任", "主査", "マネージャー")
_DIVISION_TITLES = ("部長", "次長")  # only in a 部
_KANJI_NUMERALS = str.maketrans("0123456789-", "〇一二三四五六七八九―")


class Person(NamedTuple):
    name: str
    family_name: str
    given_name: str
    kana: str
    latin_name: str
    postal_code: str  # such as 100-0012
    postal_digits: str  # without the hyphen, for a `Comb`
    address: str
    building: str
    phone: str
    fax: str
    mobile: str
    email: str  # under a domain that RFC 2606 reserves
    url: str
    company: str
    department: str
    job_title: str


def sample_person(rng: Generator, use_kanji_numerals: bool) -> Person:
    from .invoice.parties import FakeDataProvider, make_slug  # Faker is slow to import, and most layouts never need it

    provider = FakeDataProvider(rng, "ja")
    (family, given, name), address = provider.sample_person(), provider.sample_address()
    company = provider.sample_company(provider.sample_trade(shop=False))
    domain = provider.sample_domain(company)
    department = provider.expand_pattern(provider.vocabulary.department)
    numerals = _KANJI_NUMERALS if use_kanji_numerals else {}
    return Person(
        name=name,
        family_name=family.text,
        given_name=given.text,
        kana=f"{family.kana} {given.kana}",
        latin_name=f"{given.latin} {family.latin}",
        postal_code=address.postcode.translate(numerals),
        postal_digits=address.postcode.replace("-", ""),
        address=address.region + address.city + address.format_block(spelled=False).translate(numerals),
        building=address.building,
        phone=provider.sample_phone(address).translate(numerals),
        fax=provider.sample_phone(address).translate(numerals),
        mobile=provider.expand_pattern("0{7|8|9}0-####-####").translate(numerals),
        email=f"{make_slug(family.latin)}@{domain}",
        url=f"https://{domain}/",
        company=company.text,
        department=department,
        job_title=sample_choice(rng, _JOB_TITLES + _DIVISION_TITLES * department.endswith("部")),
    )
