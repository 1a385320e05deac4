"""Figure counts, positions and subjects, as specified in the Synth-JDoc paper."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.generators.figures.placement import match_paragraphs, plan_figures


@pytest.mark.parametrize(
    ("positions", "paragraph_count", "subjects"),
    [([], 3, []), ([-1], 3, [0]), ([2], 3, [2]), ([1, 1], 4, [1, 2]), ([-1, -1], 4, [0, 1]), ([3, 3], 4, [2, 3])],
)
def test_a_figure_illustrates_the_nearest_free_paragraph(positions, paragraph_count, subjects):
    assert match_paragraphs(positions, paragraph_count) == subjects


@given(st.data(), st.integers(2, 8))
def test_no_other_match_has_less_squared_distance(data, paragraph_count):
    positions = sorted(
        data.draw(st.lists(st.integers(-1, paragraph_count - 1), min_size=1, max_size=paragraph_count // 2))
    )
    figures = [(position + 0.5, n) for n, position in enumerate(positions)]
    merged = sorted([(index, None) for index in range(paragraph_count)] + figures)

    def get_cost(subjects):
        pairs = enumerate(subjects)
        return sum((merged.index(figures[n]) - merged.index((subject, None))) ** 2 for n, subject in pairs)

    subjects = match_paragraphs(positions, paragraph_count)
    assert len(set(subjects)) == len(positions)
    assert get_cost(subjects) == min(map(get_cost, permutations(range(paragraph_count), len(positions))))


@pytest.mark.parametrize("paragraph_count", [1, 2, 7])
def test_the_count_is_uniform_up_to_half_the_paragraphs(paragraph_count):
    rng = np.random.default_rng(0)
    counts = Counter(len(plan_figures(rng, paragraph_count, 99)) for _ in range(1200))
    assert counts == pytest.approx(
        dict.fromkeys(range(paragraph_count // 2 + 1), 1200 / (paragraph_count // 2 + 1)), rel=0.15
    )


def test_every_gap_is_equally_likely_and_can_hold_two_figures():
    rng = np.random.default_rng(0)
    plans = [[slot.after_paragraph for slot in plan_figures(rng, 4, 99)] for _ in range(2000)]
    assert Counter(position for plan in plans for position in plan) == pytest.approx(
        dict.fromkeys(range(-1, 4), 400), rel=0.15
    )
    assert np.mean([plan[0] == plan[1] for plan in plans if len(plan) == 2]) == pytest.approx(1 / 5, abs=0.05)


def test_the_recipe_caps_the_count():
    rng = np.random.default_rng(0)
    assert {len(plan_figures(rng, 100, 2)) for _ in range(50)} == {0, 1, 2}
