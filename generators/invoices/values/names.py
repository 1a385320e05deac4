"""Generates names of companies, people, banks and mailboxes in the format of the originals."""

import re
from functools import partial

import regex

from ....layouts.invoice.parties import Company, FakeDataProvider, Name, Person, make_slug, to_bank_kana
from ....layouts.sampling import sample_bool
from .character_width import is_japanese, to_half_width
from .codes import sample_code

_JAPANESE_FORM = (
    r"(?:株式|有限|合同|合資|合名)会社|[(（][株有同][)）]|[㈱㈲]"
    r"|(?:(?:一般|公益)?[社財]団|医療|学校|社会福祉|税理士|弁護士|NPO)法人"
)
_WESTERN_FORM = (
    r"(?:(?i:inc|llc|llp|ltd|limited|corp|corporation|co|plc|pty|gmbh|sarl)"
    r"|AG|KG|UG|SAS|[BN]\.?V|S\.?[AL]|K\.K)\b\.?"
)
_FORM_BEFORE = re.compile(rf"(?:{_JAPANESE_FORM})\s*")
_FORM_AFTER = re.compile(rf"\s*(?:{_JAPANESE_FORM})|(?:[,& ]+(?:{_WESTERN_FORM}))+")
_HONORIFIC = r"\s*(?:御中|様|殿|さま)\s*$"
_TITLE = r"^(?:(?:Mrs?|Ms|Miss|Dr|Prof|Herrn?|Frau|Mme|Dhr|Mevr)\b\.? *|代表取締役(?:社長)?\s*|代表\s*)*"
_DEPARTMENT = re.compile(
    r"\S(?<!号)[部課室係]$|\w (?:department|dept\.?)$"
    r"|^(?:accounts (?:payable|receivable)|accounting|purchasing|procurement|operations|finance|human resources)$",
    re.IGNORECASE,
)
_BANK = re.compile(
    r"(?P<bank>\S.*?(?:銀行|信用金庫|信金|信用組合|農協|金庫))|(?P<branch>[^\s(（/]\S*?(?:支店|出張所|営業部)|本店(?:営業部)?)"
    r"|(?P<kind>普通|当座|預金|口座|番号|店番|[普当](?=[)）]))|(?P<number>\d+)|(?P<other>(?:(?!普通|当座)[^\W\d])+)"
)
_KANA = regex.compile(r"[\p{Katakana}\p{P}\sーｰﾞﾟ]+")


def is_kana(text: str) -> bool:
    return bool(_KANA.fullmatch(text)) and is_japanese(text)


def has_legal_form(text: str) -> bool:
    return bool(_FORM_AFTER.search(text))


def strip_legal_form(name: str) -> str:
    return _FORM_AFTER.sub("", name).strip() or name


def split_at_legal_form(name: str) -> list[str]:
    """Split a Japanese company name around its legal form, which is included."""
    return list(filter(None, re.split(f"({_JAPANESE_FORM})", name)))


def format_company(provider: FakeDataProvider, original: str, company: Company, brevity: int) -> Company:
    """Copy the legal form of `original`. `brevity` 1 favours a name without its trade, and 3 omits the form."""
    before, after = _FORM_BEFORE.match(original), _FORM_AFTER.search(original)
    form = "*" if brevity >= 3 else before[0] + "*" if before else "*" + after[0] if after else "*"
    name = company.stem if sample_bool(provider.rng, 0.7 if brevity else 0.25) else company.brand
    return Company(company.stem, name, form)


def find_honorific(original: str) -> str:
    return _search_text(_HONORIFIC, original)


def is_department(original: str) -> bool:
    return bool(_DEPARTMENT.search(original)) and not has_legal_form(original)


def format_person(original: str, person: Person, brevity: int) -> str:
    title = _search_text(_TITLE, original)
    name = re.sub(_HONORIFIC, "", original[len(title) :])
    if is_japanese(original):
        family, given = (part.kana if is_kana(name) else part.text for part in person[:2])
        gap = _search_text(r"\s+", name)
        new = family if brevity > 1 or (not gap and len(name) <= 2 + is_kana(name)) else family + gap + given
    elif len(name.split()) < 2 or brevity > 2:
        new = (person.family if title else person.given).text
    elif "," in name:
        new = f"{person.family.text}, {person.given.text}"
    else:
        new = f"{person.given.text[0]}. {person.family.text}" if brevity or re.match(r"\w\.", name) else person.text
    return title + new + find_honorific(original)


def format_account_holder(original: str, name: Name) -> str:
    """Return `name` in katakana, preserving the abbreviated legal form, such as カ) or (カ, of `original`."""
    return _search_text(r"^\w{1,2}[)）] ?", original) + to_bank_kana(name) + _search_text(r"[(（]\w{1,2}$", original)


def sample_bank(provider: FakeDataProvider, original: str) -> str:
    words = provider.vocabulary
    if re.fullmatch(r"[A-Z]{6}[A-Z\d]{2}([A-Z\d]{3})?", original) and "BANK" not in original[4:]:  # a BIC
        return sample_code(provider.rng, original)
    if not provider.is_japanese:
        return provider.expand_pattern(words.branch if "branch" in original.lower() else words.bank)

    def replace_part(part: re.Match[str]) -> str:
        match part.lastgroup:
            case "kind":
                return part[0]
            case "number":
                return sample_code(provider.rng, part[0])
            case "other":
                return provider.expand_pattern(words.town if part.start() else words.bank)
            case _:
                samples = iter(partial(provider.expand_pattern, words.bank if part["bank"] else words.branch), None)
                return next(name for name in samples if name and name != part[0])

    return _BANK.sub(replace_part, original)


def sample_email(provider: FakeDataProvider, original: str, domain: str) -> str:
    old, person = original.partition("@")[0], provider.sample_person()
    given, family = make_slug(person.given.latin), make_slug(person.family.latin)
    if mark := re.search("[._-]", old):
        name = given + mark[0] + family
    else:
        name = provider.expand_pattern(f"{{{provider.vocabulary.mailbox}|{family}|{given[0]}{family}}}")
    return f"{name}{provider.expand_pattern('#' * min(len(re.findall(r'[0-9]', old)), 4))}@{domain}"


def format_url(original: str, domain: str) -> str:
    prefix = _search_text(r"(?i)^(?:https?://)?(?:www\.)?", to_half_width(original))
    return prefix + domain + "/" * original.endswith("/")


def _search_text(pattern: str, text: str) -> str:
    return match[0] if (match := re.search(pattern, text)) else ""
