"""Noise settings of a recipe. This module must not import OpenCV, which clean runs do not need."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...errors import KumihanError

Profile = Literal["none", "scan", "augraphy", "camera", "mix"]

MAX_STRENGTH = 2.0
EFFECTS = ("show_through", "fax", "photocopy", "low_resolution")  # each has a probability field


class NoiseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Noise strength, the weights of `noise = "mix"`, and effects that apply on top of any profile."""

    strength: Annotated[
        float, Meta(ge=0, le=MAX_STRENGTH, description="Scales every effect; small text lowers it page by page")
    ] = 1.0
    none: Annotated[float, Meta(ge=0, description="Weight of clean pages in the mix")] = 40
    scan: Annotated[float, Meta(ge=0, description="Weight of scanned pages in the mix")] = 30
    augraphy: Annotated[float, Meta(ge=0, description="Weight of Augraphy's worn pages in the mix")] = 30
    camera: Annotated[float, Meta(ge=0, description="Weight of photographed pages in the mix")] = 0
    fax: Annotated[float, Meta(ge=0, le=1, description="Probability that a page is binarised as by a fax")] = 0
    photocopy: Annotated[float, Meta(ge=0, le=1, description="Probability that a page is binarised as by a copier")] = 0
    low_resolution: Annotated[float, Meta(ge=0, le=1, description="Probability that a page loses resolution")] = 0
    show_through: Annotated[float, Meta(ge=0, le=1, description="Probability that a mirrored page shows through")] = 0

    def __post_init__(self) -> None:
        # msgspec checks bounds when it reads a recipe, but not when Python calls the class.
        limits = {"strength": MAX_STRENGTH} | dict.fromkeys(EFFECTS, 1)
        for name, limit in limits.items():
            if not 0 <= getattr(self, name) <= limit:
                raise KumihanError(f"degradation.{name} must be between 0 and {limit:g}, not {getattr(self, name)}")
        weights = self.weights.values()
        if min(weights) < 0 or not 0 < sum(weights) < float("inf"):
            raise KumihanError("degradation: the weights of the mix must be finite, not negative and not all 0")

    @property
    def weights(self) -> dict[str, float]:
        """Each profile's weight in `mix`."""
        return {"none": self.none, "scan": self.scan, "augraphy": self.augraphy, "camera": self.camera}
