"""Operations on RGB colours with float channels from 0 to 255."""

from random import Random

Colour = tuple[float, float, float]

WHITE: Colour = (255, 255, 255)


def scale_colour(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


def jitter_colour(rng: Random, colour: Colour, amount: float = 0.1) -> Colour:
    """Return a similar colour, which differs more in brightness than in hue."""
    gain = 1 + amount * (2 * rng.random() - 1.5)
    red, green, blue = colour
    return red * (gain + amount * rng.random()), green * (gain + amount / 2), blue * (gain + amount * rng.random())
