"""Generates, stores, reads and previews datasets."""
