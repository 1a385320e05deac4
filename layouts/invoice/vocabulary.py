"""The TOML word lists of this package, and their pattern notation."""

import re
import string
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from numpy.random import Generator

from ..sampling import sample_choice

_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_WILDCARDS = {"#": "123456789", "^": string.ascii_uppercase}


class Product(NamedTuple):
    description: str
    unit: str
    price: int  # in yen or cents
    max_quantity: int
    reduced: bool  # food, which Japan taxes at 8%


class Trade(Struct, frozen=True):
    endings: tuple[str, ...]
    subject: str
    goods: tuple[str, ...]
    shop: bool = False


class Vocabulary(Struct, frozen=True):
    stems: tuple[str, ...]
    forms: tuple[str, ...]  # * stands for the name
    building: str
    bank: str
    branch: str
    department: str
    mailbox: str
    details: tuple[str, ...]  # suffixes that lengthen a product description
    discount: str
    item_note: str
    remarks: tuple[str, ...]
    phrases: tuple[str, ...]
    trades: tuple[Trade, ...]
    districts: tuple[str, ...] = ()
    town: str = ""


@cache
def load_table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


@cache
def load_vocabulary(is_japanese: bool) -> Vocabulary:
    return msgspec.convert(load_table("japanese" if is_japanese else "english"), Vocabulary)


@cache
def parse_products(trade: Trade) -> tuple[Product, ...]:
    rows = (line.split(";") for line in trade.goods)
    return tuple(Product(name, unit, int(price), int(limit), bool(rate)) for name, unit, price, limit, *rate in rows)


def expand_choices(rng: Generator, text: str) -> str:
    """Replace each `{a|b}` with one of its alternatives. Choices may be nested."""
    while (expanded := _CHOICE.sub(lambda choice: sample_choice(rng, choice[1].split("|")), text)) != text:
        text = expanded
    return text


def expand_pattern(rng: Generator, text: str) -> str:
    """Expand the choices, then replace each `#` with a non-zero digit and each `^` with a capital letter."""
    return re.sub("[#^]", lambda match: sample_choice(rng, _WILDCARDS[match[0]]), expand_choices(rng, text))


def sample_digits(rng: Generator, count: int) -> str:
    return "".join([sample_choice(rng, string.digits) for _ in range(count)])
