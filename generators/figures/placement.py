"""The number, positions and subjects of a page's figures, as in section 3.1 of the Synth-JDoc paper."""

from typing import NamedTuple

import numpy as np


class FigureSlot(NamedTuple):
    after_paragraph: int  # -1 is before the first
    subject: int  # index of the paragraph that the figure illustrates


def plan_figures(rng: np.random.Generator, paragraph_count: int, max_figures: int) -> list[FigureSlot]:
    count = int(rng.integers(min(paragraph_count // 2, max_figures) + 1))
    positions = np.sort(rng.integers(-1, paragraph_count, count)).tolist()
    return [FigureSlot(*slot) for slot in zip(positions, match_paragraphs(positions, paragraph_count), strict=True)]


def match_paragraphs(positions: list[int], paragraph_count: int) -> list[int]:
    """Assign a distinct paragraph to each of the sorted `positions`, minimising squared distance in reading order."""
    if not positions:
        return []
    from scipy.optimize import linear_sum_assignment  # slow to import, and many runs have no figures

    figure_positions = np.array(positions) + 1 + np.arange(len(positions))
    paragraph_positions = np.arange(paragraph_count) + np.searchsorted(positions, np.arange(paragraph_count))
    _, subjects = linear_sum_assignment((figure_positions[:, None] - paragraph_positions) ** 2)
    return subjects.tolist()
