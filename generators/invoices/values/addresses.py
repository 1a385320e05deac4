"""Formats address lines with the same components as the lines that they replace."""

import re

from numpy.random import Generator

from ....layouts.invoice.parties import Address
from ....layouts.sampling import sample_choice
from .character_width import to_half_width
from .codes import sample_code

_BUILDING = r"ビル|マンション|ハイツ|コーポ|タワー|プラザ|アパート|レジデンス|会館|号室|[階棟荘]|\dF"
_JAPANESE = re.compile(
    r"""(?P<mark>〒?\ *)(?P<postcode>\d{3}[-−ー‐]\d{4}(?!\d))?(?P<gap>\ *)
    (?P<region>東京都|北海道|(?:京都|大阪)府|\w{2,3}県)?(?P<gap2>\ *)
    (?P<city>[^\W\d]{1,7}?[市区郡](?:[^\W\d]{1,4}区)?)?(?P<gap3>\ *)
    (?P<block>\D*?[\d一二三四五六七八九]+(?:(?:[-−ー‐の]|丁目|番地?)\ ?\d*)+号?)?(?P<gap4>\ *)
    (?P<rest>.*)""",
    re.VERBOSE | re.DOTALL,
)

_COUNTRIES = [
    names.split("/")
    for names in (
        "United States/USA/U.S.A./United States of America/US", "United Kingdom/UK/Great Britain", "Canada/CAN",
        "Deutschland/Germany", "Nederland/Holland/Netherlands/The Netherlands", "France/FR", "España/Spain",
        "Italia/Italy", "Japan/JPN", "Australia/AUS",
    )
]  # fmt: skip
_STREET = re.compile(
    r"\b(?:st|street|rd|road|ave?|avenue|blvd|boulevard|lane|ln|dr|drive|way|court|ct|place|square|hwy|highway|parkway"
    r"|rue|calle|via)\b|(?:stra(?:ß|ss)e|str\b|straat|weg|laan|gasse|platz|plein|allee|gracht)",
    re.IGNORECASE,
)
_WESTERN = re.compile(
    r"""(?P<unit>(?i:suite|ste|unit|apt|floor|room|level|building|p\.?\ ?o\.?\ box|postfach|postbus)\b\.?\ ?\#?\w*)
    |(?P<postcode>\b(?:\d{5}(?:-\d{4})?|\d{3}-\d{4}|\d{4}\ ?[A-Z]{2}|[A-Z]{1,2}\d[A-Z\d]?\ ?\d[A-Z][A-Z\d])\b)
    |(?P<number>\d\w*)
    |(?P<region>\b[A-Z]{2}\b(?=[-\ ]+\d|$))
    |(?P<words>[^\W\d_]+(?:[-.'’\ ]+(?![A-Z]{2}\b(?:\ +\d|$)|(?i:suite|ste|unit|apt|floor)\b)[^\W\d_]+\b)*)""",
    re.VERBOSE,
)


class AddressTracker:
    """Tracks which generated address each postcode and line belongs to, in reading order."""

    def __init__(self, postcode_first: bool) -> None:
        self.current: Address | None = None
        self._postcode_first = postcode_first
        self._parts: set[str] = set()  # those of `current` that have been generated
        self._by_original: dict[str, Address] = {}
        self._without_city: list[Address] = []  # side by side, both postcodes precede both cities

    def select_address(self, field: str, original: str) -> None:
        """Set `current`. A second postcode, city or street starts a new address, as does any Japanese postcode."""
        part = "city" if field == "address" and _has_city(original) else field
        if original in self._by_original:
            self.current = self._by_original[original]
            return
        if part == "city" and self._without_city:
            self.current, self._parts = self._without_city.pop(0), set()
        elif part in self._parts or (part == "postal_code" and self._postcode_first):
            self.current, self._parts = None, set()
        if part == "address":
            self._without_city.clear()
        self._parts.add(part)

    def record_address(self, field: str, original: str, address: Address) -> None:
        if field == "postal_code" and self._postcode_first and original not in self._by_original:
            self._without_city.append(address)
        self.current = self._by_original[original] = address


def _has_city(original: str) -> bool:
    """Return whether the line has a region, a city or a postcode."""
    text = to_half_width(original)
    japanese = _JAPANESE.fullmatch(text)
    return bool(japanese and (japanese["region"] or japanese["city"])) or "postcode" in _list_components(text)


def format_japanese_line(original: str, new: Address, brevity: int) -> str:
    """`brevity` 1 omits the building, 2 also the prefecture, and 3 also the city."""
    old = _JAPANESE.fullmatch(to_half_width(original))
    assert old  # every part is optional
    has_locality = bool(old["region"] or old["city"])
    building = bool(old["rest"]) and (bool(old["block"] or re.search(_BUILDING, old["rest"])) or not has_locality)
    if old["block"] and not has_locality and re.search(_BUILDING, old["block"]):
        return old["mark"] + new.building
    block = bool(old["block"] or (old["rest"] and not building))
    parts = (
        (old["postcode"], new.postcode, old["gap"]),
        (old["region"] and (brevity < 2 or not block), new.region, old["gap2"]),
        ((old["city"] or (old["region"] and block)) and (brevity < 3 or not block), new.city, old["gap3"]),
        (block, new.format_block(bool(re.search("丁目|番", original)) and not brevity), old["gap4"]),
        (building and not (brevity and block), new.building, ""),
    )
    return old["mark"] + "".join(text + gap for is_included, text, gap in parts if is_included).rstrip()


def format_western_line(rng: Generator, original: str, new: Address) -> str:
    return ",".join(_format_western_part(rng, part, new) for part in to_half_width(original).split(","))


def replace_postcode(rng: Generator, original: str, new: Address) -> str:
    """Use the postcode of `new` if it has the pattern of `original`, and otherwise a random code."""
    match = re.search(r"[0-9A-Z].*[0-9A-Z]", to_half_width(original))
    if match and _to_pattern(match[0]) == _to_pattern(new.postcode):
        return original[: match.start()] + new.postcode + original[match.end() :]
    return sample_code(rng, original)


def _format_western_part(rng: Generator, part: str, new: Address) -> str:
    name = part.strip()
    for names in _COUNTRIES:  # keep the country, under another of its names
        if len(others := [other for other in names if other.lower() != name.lower()]) < len(names):
            return part.replace(name, sample_choice(rng, others))
    is_street = _STREET.search(part) or _list_components(part) & {"number", "postcode"} == {"number"}
    localities = iter((new.street, new.city) if is_street else (new.city,))

    def replace_token(token: re.Match[str]) -> str:
        match token.lastgroup:
            case "postcode":
                return replace_postcode(rng, token[0], new)
            case "region":
                return token[0] if token.start() == 0 and not new.region else new.region or sample_code(rng, token[0])
            case "words":
                return next(localities, "")
            case _:
                return re.sub(r"\d+|\b[A-Z]$", lambda number: sample_code(rng, number[0]), token[0])

    return _WESTERN.sub(replace_token, part).rstrip()


def _list_components(text: str) -> set[str | None]:
    return {token.lastgroup for token in _WESTERN.finditer(text)}


def _to_pattern(text: str) -> str:
    return re.sub("[A-Z]", "A", re.sub(r"\d", "0", text))
