import json

import pytest
from output_hashes import CASES, HASH_DIRECTORY, describe_environment, read_hashes


@pytest.mark.parametrize("case", CASES)
def test_output_matches_the_recorded_hashes(case):
    if describe_environment() != json.loads((HASH_DIRECTORY / "environment.json").read_bytes()):
        pytest.skip("the hashes were recorded with other library versions or on another kind of CPU")
    assert CASES[case]() == read_hashes(case)
