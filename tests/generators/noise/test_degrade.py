import json
from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from kumihan.errors import KumihanError
from kumihan.generators.noise import scan, texture_cache
from kumihan.generators.noise.degrade import degrade_image
from kumihan.generators.noise.legibility import count_illegible_characters
from kumihan.generators.noise.settings import NoiseSettings
from kumihan.generators.noise.stage import DegradedPage

PROFILES = ["scan", "augraphy", "camera"]
EFFECTS = ["fax", "photocopy", "low_resolution", "show_through"]
NO_QUADS = np.empty((0, 8), np.float32)


@pytest.mark.parametrize("profile", PROFILES)
def test_quads_follow_the_ink_and_unmoved_ones_do_not(make_page, profile):
    page = make_page()
    results = [page.degrade(profile, seed) for seed in range(10)]
    assert min(page.measure_alignment(result) for result in results) >= 0.98
    moved = [result for result in results if not np.array_equal(result.char_quads, page.chars)]
    assert moved
    assert np.mean([page.measure_alignment(result, page.chars) for result in moved]) < 0.5


@pytest.mark.parametrize("profile", PROFILES)
def test_text_at_the_edge_survives_the_strongest_noise(make_page, profile):
    page = make_page(size=20, margin=0)
    for seed in range(12):
        result = page.degrade(profile, seed, strength=2)
        page.check_quads(result)
    assert page.measure_alignment(result) >= 0.9  # the outermost characters are cut out with some of the desk


@pytest.mark.parametrize("profile", PROFILES)
def test_small_text_limits_the_strength(make_page, profile):
    page = make_page(size=12)
    result = page.degrade(profile, strength=2)
    assert result.meta["strength"] <= 1.2
    assert page.measure_alignment(result) >= 0.98


@pytest.mark.parametrize("profile", PROFILES)
def test_output_is_determined_by_the_seed(make_page, profile):
    first, repeated, other = (make_page().degrade(profile, seed) for seed in (0, 0, 1))
    assert first.profile == profile
    assert np.array_equal(first.image, repeated.image) and first.meta == repeated.meta
    assert not np.array_equal(first.image, other.image)
    assert msgspec.json.decode(msgspec.json.encode(first.meta)) == json.loads(json.dumps(first.meta)) == first.meta


def test_the_mix_follows_its_weights(make_page):
    page = replace(make_page(), image=make_page().image[:24, :24], chars=NO_QUADS, regions=NO_QUADS)
    counts = Counter(getattr(page.degrade("mix", seed), "profile", "none") for seed in range(200))
    assert counts.keys() == {"none", "scan", "augraphy"}
    assert 60 < counts["none"] < 100 and 42 < counts["scan"] < 78
    assert page.degrade("mix", none=0, scan=0, augraphy=0, camera=1).profile == "camera"


@pytest.mark.parametrize(("noise", "strength"), [("none", 1), ("scan", 0)])
def test_a_clean_page_is_never_converted(noise, strength):
    arguments = {"settings": NoiseSettings(strength=strength), "rng": np.random.default_rng(0)}
    assert degrade_image(pytest.fail, NO_QUADS, NO_QUADS, smallest_text=16, noise=noise, **arguments) is None


@pytest.mark.parametrize("shape", [(16, 16), (16, 16, 4), (1, 1, 3), (3, 900, 3)])
@pytest.mark.parametrize("profile", PROFILES)
def test_any_image_shape_is_accepted(make_page, shape, profile):
    page = replace(make_page(), image=np.full(shape, 200, np.uint8), chars=NO_QUADS, regions=NO_QUADS, size=0)
    for seed in range(8):
        result = page.degrade(profile, seed, **dict.fromkeys(EFFECTS, 0.5))
        assert result.image.dtype == np.uint8 and result.image.shape[2] == 3 and result.char_quads.shape == (0, 8)


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("profile", ["none", "scan"])
@pytest.mark.parametrize(("ink", "paper"), [(20, 250), (250, 40)])
def test_effects_combine_with_any_profile(make_page, effect, profile, ink, paper):
    page = make_page(ink=ink, paper=paper)
    result = page.degrade(profile, **{effect: 1})
    assert effect in result.meta and result.profile == (effect if profile == "none" else profile)
    assert page.measure_alignment(result) >= 0.98
    page.check_quads(result)


def test_effects_change_levels_size_and_darkness(make_page):
    page = make_page()
    assert set(np.unique(page.degrade("camera", fax=1).image)) == {0, 255}
    assert page.degrade("none", low_resolution=1).size[0] < 0.8 * page.image.shape[1]
    darkening = page.image.astype(int) - page.degrade("none", show_through=1).image
    assert darkening.min() >= 0 and 8 < darkening.max() < 25


def test_binarisation_is_skipped_if_it_would_erase_pale_text(make_page):
    result = make_page(ink=225).degrade("scan", fax=1)
    assert result.profile == "scan" and "fax" not in result.meta


@pytest.mark.parametrize("level", [0, 250])
def test_an_occluded_character_is_detected(make_page, level):
    page = make_page()
    clean = DegradedPage(page.image, page.chars, page.regions)
    covered = page.image.copy()
    left, top, _, _, right, bottom, _, _ = page.chars[0].astype(int)
    covered[top - 2 : bottom + 2, left - 2 : right] = level
    assert count_illegible_characters(clean, clean) == 0
    assert count_illegible_characters(clean, replace(clean, image=covered)) == 1


def test_an_illegible_page_is_retried_at_lower_strength(make_page, monkeypatch):
    def apply_shadow(page, level, rng):
        return replace(page, image=(page.image * (1 - level.strength)).astype(np.uint8))

    monkeypatch.setattr(scan, "apply_scan", apply_shadow)
    result = make_page().degrade("scan")
    assert result.meta["redraws"] > 0 and result.meta["strength"] < 1 and np.ptp(result.image) > 40


def test_a_corrupt_cache_entry_is_regenerated(tmp_path, monkeypatch):
    monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path))
    expected = texture_cache.get_texture.__wrapped__("Scribbles", 0)
    (entry,) = tmp_path.rglob("Scribbles*")
    data = entry.read_bytes()
    for damaged in b"", data[:500], data[:500] + bytes(500) + data[1000:]:
        entry.write_bytes(damaged)
        assert np.array_equal(texture_cache.get_texture.__wrapped__("Scribbles", 0), expected)
        assert entry.read_bytes() == data


@pytest.mark.parametrize(
    "settings", [{"strength": 3}, {"strength": float("nan")}, {"fax": 2}, {"none": 0, "scan": 0, "augraphy": 0}]
)
def test_invalid_settings_are_rejected(settings):
    with pytest.raises(KumihanError, match="degradation"):
        NoiseSettings(**settings)


def test_an_unknown_profile_is_rejected(make_page):
    with pytest.raises(KumihanError, match="'sacn' is not one of"):
        make_page().degrade("sacn")
