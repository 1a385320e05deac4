"""`Pages` as a trainer uses it. The tests with PyTorch skip where it is not installed."""

import subprocess
import sys
from multiprocessing import get_all_start_methods

import numpy as np
import pytest

import kumihan

SETTINGS = {"count": 6, "noise": "scan", "figures": "none"}


def test_crops_are_the_lines_of_their_page_and_need_no_pytorch():
    pages = kumihan.Pages(direction="vertical", **SETTINGS)
    crops = pages.crops()[2]
    assert len(pages.crops()) == 6
    assert [crop.text for crop in crops] == [line.text.strip() for line in pages[2].lines]
    assert all(crop.image.shape[1] > 5 * crop.image.shape[0] for crop in crops if len(crop.text) > 10)
    script = "import sys, kumihan; kumihan.Pages(count=1).crops()[0]; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.models
@pytest.mark.parametrize("method", sorted({"fork", "forkserver", "spawn"} & set(get_all_start_methods())))
def test_a_data_loader_gives_each_page_and_its_lines_once(method):
    data = pytest.importorskip("torch.utils.data")
    pages = kumihan.Pages(**SETTINGS)
    expected = list(pages)  # so OpenCV's threads have run before the fork

    def load_items(dataset):
        options = {"num_workers": 2, "multiprocessing_context": method, "timeout": 60, "collate_fn": list}
        return [item for batch in data.DataLoader(dataset, batch_size=2, **options) for item in batch]

    actual = load_items(pages)
    assert [page.id for page in actual] == [page.id for page in expected]
    assert all(np.array_equal(page.image, other.image) for page, other in zip(actual, expected, strict=True))
    assert [[crop.text for crop in crops] for crops in load_items(pages.crops())] == [
        [line.text.strip() for line in page.lines] for page in expected
    ]
