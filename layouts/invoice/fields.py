"""Invoice field names, shared by synthetic invoices and copies of real ones."""

from typing import Literal

FieldName = Literal[
    "issuer", "recipient", "organisation", "person",
    "postal_code", "address", "phone", "email", "url",
    "bank", "account_number", "account_holder", "registration_number", "document_number", "identifier",
    "issue_date", "due_date", "date", "time",
    "item_description", "item_quantity", "item_unit_price", "item_amount",
    "subtotal", "taxable_amount", "tax", "total", "amount",
    "text",
]  # fmt: skip
