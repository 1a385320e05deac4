"""Sample and apply a page's noise, and check that every character stays legible."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from ...engine.raster import Raster
from ...engine.rendered import RenderedPage
from ...errors import KumihanError
from .library_loader import require_opencv
from .settings import EFFECTS, NoiseSettings, Profile
from .stage import DegradedPage, Floats, NoiseLevel, Pixels, Rng

Stage = Callable[[DegradedPage, NoiseLevel, Rng], DegradedPage]

MAX_PAGE_SIDE = 30_000  # OpenCV cannot warp past 32,767 px, so a longer page gets no profile
_RETRY_STRENGTHS = (1.0, 0.8, 0.55, 0.3)  # strength factors, tried in order until all characters are legible
_TEXT_SIZE_PER_STRENGTH = 10  # pixels of the smallest text per unit of strength


def degrade_page(page: RenderedPage, noise: Any, settings: NoiseSettings, make_rng: Callable[[], Rng]) -> RenderedPage:
    """Apply `degrade_image` to a rendered page, and move its labels to match."""
    regions, result = page.regions, None
    if noise != "none" or any(getattr(settings, name) for name in EFFECTS):
        result = degrade_image(
            page.raster.to_rgb,
            page.char_quads,
            np.vstack((regions.line_quads, regions.block_quads, regions.field_quads), dtype=np.float32),
            smallest_text=page.meta["smallest_text"],
            noise=noise if max(page.width, page.height) <= MAX_PAGE_SIDE else "none",
            settings=settings,
            rng=make_rng(),
        )
    if result is None:
        return RenderedPage(page.id, page.raster, regions, page.meta | {"noise": {"profile": "none"}})
    chars, region_quads = (quads.astype(float).round(1) for quads in (result.char_quads, result.region_quads))
    lines, blocks, fields = np.split(region_quads, np.cumsum([len(regions.line_quads), len(regions.block_quads)]))
    moved = replace(regions, char_quads=chars, line_quads=lines, block_quads=blocks, field_quads=fields)
    meta = page.meta | {"noise": result.meta | {"profile": result.profile}}
    return RenderedPage(page.id, Raster(result.image), moved, meta)


def degrade_image(
    get_image: Callable[[], Pixels],
    char_quads: Floats,
    region_quads: Floats,
    *,
    smallest_text: float,
    noise: Any,
    settings: NoiseSettings,
    rng: Rng,
) -> DegradedPage | None:
    """Return the degraded page with transformed quads, or None if it stays clean.

    `get_image` returns the clean RGB page. If no noise is sampled, it is not called and OpenCV is not imported.
    `smallest_text` is a font size in pixels. `noise` is a profile name or an Albumentations `Compose`.
    """
    profile = _choose_profile(noise, settings, rng)
    effects = _choose_effects(settings, rng)
    if profile != "custom" and (settings.strength == 0 or (profile == "none" and not effects)):
        return None
    require_opencv()
    from .compositing import to_rgb

    page = DegradedPage(to_rgb(get_image()), char_quads.reshape(-1, 8), region_quads.reshape(-1, 8))
    text_size = float(np.clip(smallest_text, 4, 64)) if len(char_quads) else 16.0
    level = NoiseLevel(min(settings.strength, text_size / _TEXT_SIZE_PER_STRENGTH), text_size)

    if profile == "custom":  # a Compose has no strength parameter, so `apply_compose` does the retries
        from .custom import apply_compose

        page = replace(apply_compose(page, noise, rng), profile=profile)

    # Binarisation can erase pale text at any strength, so it is the first effect to be dropped.
    plans = [effects, [name for name in effects if name not in ("fax", "photocopy")], []]
    for plan in dict.fromkeys(map(tuple, plans)):
        stages = _list_stages(profile, plan)
        if stages and (result := _apply_until_legible(page, stages, level, rng)):
            return replace(result, profile=profile if profile != "none" else "+".join(plan))
    return page if profile == "custom" else None


def _choose_profile(noise: Any, settings: NoiseSettings, rng: Rng) -> str:
    if hasattr(noise, "transforms"):
        return "custom"
    if noise not in get_args(Profile):
        raise KumihanError(f"noise: {noise!r} is not one of {', '.join(get_args(Profile))} or a Compose")
    if noise != "mix":
        return str(noise)
    weights = np.array(list(settings.weights.values()), float)
    return list(settings.weights)[rng.choice(len(weights), p=weights / weights.sum())]


def _choose_effects(settings: NoiseSettings, rng: Rng) -> list[str]:
    effects = [name for name in EFFECTS if rng.random() < getattr(settings, name) and settings.strength > 0]
    if "fax" in effects and "photocopy" in effects:
        effects.remove("fax" if rng.random() < 0.5 else "photocopy")
    return effects


def _list_stages(profile: str, effect_names: tuple[str, ...]) -> list[Stage]:
    from .augraphy_profile import apply_augraphy
    from .camera import apply_camera
    from .effects import EFFECT_STAGES
    from .scan import apply_scan

    main = {"scan": [apply_scan], "augraphy": [apply_augraphy], "camera": [apply_camera]}.get(profile, [])
    # Show-through is a property of the paper; the other effects apply to the captured image.
    before = [EFFECT_STAGES["show_through"]] if "show_through" in effect_names else []
    return before + main + [EFFECT_STAGES[name] for name in effect_names if name != "show_through"]


def _apply_until_legible(clean: DegradedPage, stages: list[Stage], level: NoiseLevel, rng: Rng) -> DegradedPage | None:
    from .legibility import count_illegible_characters

    for redraws, factor in enumerate(_RETRY_STRENGTHS):
        reduced = replace(level, strength=round(level.strength * factor, 3))
        page = replace(clean, meta=clean.meta | {"strength": reduced.strength, "redraws": redraws})
        for stage in stages:
            page = stage(page, reduced, rng)
        if not count_illegible_characters(clean, page):
            return page
    return None
