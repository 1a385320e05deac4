"""Infers the formulas between a source invoice's amounts, and samples new amounts that satisfy them."""
