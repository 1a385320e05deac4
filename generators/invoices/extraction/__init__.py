"""Splits OCR lines into labels and values, and assigns each value a field. All but known form text is a value."""
