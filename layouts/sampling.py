"""Sampling from a recipe's style ranges, each a [minimum, maximum].

Declare a range as a plain pair. A recipe may give one number for it, which `make_recipe` doubles: a union of a
bounded number and a pair would say the same, but msgspec 0.23 crashes the interpreter on one.
"""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

if TYPE_CHECKING:
    from numpy.random import Generator

Probability = Annotated[float, Meta(ge=0, le=1)]


def check_ranges(options: Any) -> None:
    for name in options.__struct_fields__:
        match getattr(options, name):
            case (int() | float() as minimum, int() | float() as maximum) if minimum > maximum:
                raise ValueError(f"{name} runs from {minimum} down to {maximum}; give the smaller first")


def sample_int(rng: Generator, bounds: tuple[int, int]) -> int:
    minimum, maximum = bounds
    return minimum + int(rng.random() * (maximum - minimum + 1))


def sample_float(rng: Generator, bounds: tuple[float, float]) -> float:
    minimum, maximum = bounds
    return round(minimum + rng.random() * (maximum - minimum), 3)


def sample_bool(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def sample_choice(rng: Generator, choices: Any) -> Any:
    return choices[int(rng.random() * len(choices))]
