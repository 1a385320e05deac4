"""The `[invoice]` table of a recipe."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ...errors import KumihanError
from ..sampling import Probability, check_ranges

Kind = Literal["invoice", "quotation", "delivery_note", "receipt", "till_receipt"]
Points = Annotated[float, Meta(ge=8, le=11)]
Items = Annotated[int, Meta(ge=1, le=40)]

_KINDS: tuple[Kind, ...] = ("invoice", "invoice", "invoice", "quotation", "delivery_note", "receipt", "till_receipt")


class InvoiceOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Generated invoices, quotations, delivery notes and receipts."""

    kinds: Annotated[tuple[Kind, ...], Meta(min_length=1, description="Document kinds to sample")] = _KINDS
    english_odds: Annotated[Probability, Meta(description="The document is in English")] = 0.15
    items: Annotated[tuple[Items, Items], Meta(description="Item count; items that do not fit are dropped")] = (2, 12)
    points: Annotated[tuple[Points, Points], Meta(description="Body size on portrait A4; scaled elsewhere")] = (9, 10.5)
    tax_included_odds: Annotated[Probability, Meta(description="Prices include tax; more in shops, US never")] = 0.25
    colour_odds: Annotated[
        Probability,
        Meta(description="An accent colour is used; higher in some designs, 0 in typed sheets and till receipts"),
    ] = 0.55
    logo_odds: Annotated[Probability, Meta(description="The issuer has a logo")] = 0.4
    seal_odds: Annotated[Probability, Meta(description="A Japanese sheet or form has a seal")] = 0.7
    seal_overlap_odds: Annotated[
        Probability, Meta(description="The seal partly hides the issuer's name; both stay labelled")
    ] = 0.0

    def __post_init__(self) -> None:
        check_ranges(self)


def validate_recipe(recipe: Any) -> None:
    if recipe.direction == "vertical":
        raise KumihanError("the layout invoice is always horizontal, so it takes no `direction = vertical`")
