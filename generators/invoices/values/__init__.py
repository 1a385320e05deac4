"""Generates fictional values in the format of the values that they replace."""
