"""Scores a model's predictions against the ground truth."""
