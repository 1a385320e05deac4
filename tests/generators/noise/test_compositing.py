import numpy as np
import pytest

from kumihan.generators.noise import compositing
from kumihan.generators.noise.augraphy_loader import use_augraphy


@pytest.mark.parametrize("side, fraction", [(3, 0.2), (3, 0.4), (5, 0.3)])
def test_ink_bleed_matches_augraphy(make_page, side, fraction):
    image = make_page().image
    with use_augraphy(0) as augraphy:
        expected = augraphy.InkBleed((0.6, 0.6), (side, side), (fraction, fraction))(image).astype(float) - image
    actual = compositing.bleed_ink(image, side, fraction, 0.6, np.random.default_rng(0)).astype(float) - image
    assert actual.mean() == pytest.approx(expected.mean(), rel=0.04)
    assert actual.std() == pytest.approx(expected.std(), rel=0.04)
