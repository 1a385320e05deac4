from itertools import accumulate, pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumihan.engine.quad_json import encode_line_quads


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 2000), (131_060, 131_072), (-5, 5), (0, 10**6)])
@pytest.mark.parametrize("divisor", [None, 1, 10, 7])
@given(st.lists(st.integers(1, 4), max_size=4) | st.just([2, 0, 1]))
def test_quads_are_encoded_as_their_lists_would_be(low, high, divisor, line_lengths):
    bounds = [0, *accumulate(line_lengths)]
    quads = np.random.default_rng(0).integers(low, high, (bounds[-1], 8))
    quads = quads / divisor if divisor else quads
    expected = [quads[start:stop].tolist() for start, stop in pairwise(bounds)]
    assert msgspec.json.encode(encode_line_quads(quads, bounds)) == msgspec.json.encode(expected)
