"""The recipes that come with the package, and the painting out that the paper's ablations need."""

import numpy as np
import pytest

import kumihan

ABLATIONS = {"no-pictures": {"figure"}, "no-captions": {"caption"}, "no-figures": {"figure", "caption"}}


def compare_pages(index, omitted_kinds, full, painted):
    """Checks that a painted page differs from the full one inside the blocks that are gone, and nowhere else."""
    before, after = full[index], painted[index]
    kept = [block for block in before.blocks if block.kind not in omitted_kinds and block.kind != "figure_text"]
    assert [(block.text, block.quad) for block in after.blocks if block.kind != "figure_text"] == [
        (block.text, block.quad) for block in kept
    ]
    changed = (before.image != after.image).any(axis=2)
    for block in before.blocks:
        left, top, _, _, right, bottom, _, _ = map(int, block.quad)
        if block.kind in omitted_kinds:
            assert len(np.unique(after.image[top:bottom, left:right].reshape(-1, 3), axis=0)) == 1
        elif block.kind != "figure_text":
            assert not changed[top:bottom, left:right].any()
    assert all(block.parent is None or after.blocks[block.parent].kind != "paragraph" for block in after.blocks)
    return len(before.blocks) - len(after.blocks)


@pytest.mark.parametrize("name", ABLATIONS)
def test_an_ablation_is_the_papers_page_with_blanks(name):
    full, painted = (kumihan.Pages(recipe=recipe, noise="none") for recipe in ("synth-jdoc", f"synth-jdoc-{name}"))
    assert sum(compare_pages(index, ABLATIONS[name], full, painted) for index in range(6)) > 3


def test_a_chart_is_painted_out_with_its_text():
    full, painted = (
        kumihan.Pages(layout="report", dpi=100, noise="none", painted_out=kinds) for kinds in ([], ["figure"])
    )
    charts = [index for index in range(12) if any(block.kind == "figure_text" for block in full[index].blocks)]
    assert charts and all(compare_pages(index, {"figure"}, full, painted) > 2 for index in charts[:2])
    assert not any(block.kind == "figure_text" for block in painted[charts[0]].blocks)


def test_the_noise_is_the_same_and_captions_leave_the_text():
    full, painted = (kumihan.Pages(recipe=recipe, noise="scan") for recipe in ("synth-jdoc", "synth-jdoc-no-figures"))
    index = next(index for index in range(9) if full[index].meta["figures"])
    before, after = full[index], painted[index]
    captions = "".join(block.text for block in before.blocks if block.kind == "caption")
    assert after.meta["noise"] == before.meta["noise"] and after.image.shape == before.image.shape
    assert len(after.text.replace("\n", "")) == len(before.text.replace("\n", "")) - len(captions)


def test_the_plain_baseline_is_black_on_white():
    for page in kumihan.Pages(count=4, recipe="synth-jdoc-plain"):
        assert {block.kind for block in page.blocks} == {"paragraph"} and page.meta["noise"]["profile"] == "none"
        assert (page.image == page.image[..., :1]).all() and (page.image.min(), page.image[0, 0, 0]) == (0, 255)


def test_a_crop_can_keep_its_ruby_beside_it_unread():
    pages = kumihan.Pages(count=1, recipe="recommended", layout="book", direction="vertical", noise="none")
    apart, beside = pages.crops()[0], pages.crops(ruby_beside=True)[0]
    bases = [crop for crop in apart if crop.kind != "ruby"]
    assert len(bases) < len(apart) and [crop.text for crop in beside] == [crop.text for crop in bases]
    height_gains = [len(wide.image) - len(narrow.image) for wide, narrow in zip(beside, bases, strict=True)]
    assert min(height_gains) == 0 and max(height_gains) > 0.3 * len(bases[-2].image)
