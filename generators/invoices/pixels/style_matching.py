"""Estimation of each segment's font and style. Segments that fit one style share it, so columns stay uniform."""

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ....fonts.face import open_face
from ....fonts.font import BUNDLED, Font, measure_strokes
from .rectification import compute_weighted_median
from .reference_patch import ReferencePatch
from .text_rendering import LineStyle, Spacing

_SHORTLIST = 7  # fonts tried for each new style, chosen by their fit to the longest segments
_SAMPLE_COUNT = 8
_REFINE_COUNT = 3  # members of a group that refine its style
_USED_FONT, _NEW_FONT = 1.35, 2.0  # cost factors for fonts other than the page's main font
_SERIF_PENALTY = 1.12  # when no font fits, a serif font scores better only because it has more strokes
_WEIGHT_TOLERANCE = 0.08  # log ratio of ink area above which the weight differs
_MISMATCH_ERROR = 0.35
_ITALICS = (0.12, 0.22)
_STEPS = {"blur": (0.2, -0.4, 3), "weight": (0.012, -0.048, 0.072), "slant": (0.06, -0.3, 0.36)}  # step, min, max


class StyleMatch(NamedTuple):
    style: LineStyle
    spacing: Spacing
    colour: tuple[float, ...]
    centre_y: float  # of the centre line, in the segment's rectangle


class _Group(NamedTuple):
    style: LineStyle
    # Of the group's first segment:
    initial: LineStyle  # from `estimate_size`, for comparison with the estimates of other segments
    error: float
    members: list[int]


def match_styles(
    patches: Mapping[int, ReferencePatch], columns: Mapping[int, str], fonts: Sequence[Font]
) -> dict[int, StyleMatch]:
    """Return a match for each of `patches`. `columns` names the table columns, each of which usually has one style."""
    order = sorted(patches, key=lambda index: -min(len(patches[index].indexes), 30))
    if not order:
        return {}
    longest = [patches[index] for index in order[:_SAMPLE_COUNT]]
    initial = LineStyle(fonts[0], blur=0.2)
    blur = float(np.median([_refine_style([patch], patch.estimate_size(initial)).blur for patch in longest[:3]]))
    fonts = _shortlist_fonts(longest, fonts, blur)
    groups: list[_Group] = []
    for index in order:
        peers = {other for other in columns if columns[other] == columns.get(index)}
        _assign_group(patches[index], peers, groups, fonts, blur).members.append(index)
    matches = {}
    for style, _, _, members in groups:
        matches |= _match_members({index: patches[index] for index in members}, style)
    return matches


def _shortlist_fonts(patches: list[ReferencePatch], fonts: Sequence[Font], blur: float) -> list[Font]:
    """Select the font that best fits `patches`, then greedily those that most reduce the remaining error."""
    errors = np.array([[min(_try_weights(patch, font, 0, blur))[0] for patch in patches] for font in fonts])
    selected = [int(errors.sum(axis=1).argmin())]
    while len(selected) < min(_SHORTLIST, len(fonts)):
        totals = np.minimum(errors, errors[selected].min(axis=0)).sum(axis=1) + 0.05 * errors.sum(axis=1)
        totals[selected] = np.inf
        selected.append(int(totals.argmin()))
    return list(dict.fromkeys([*(fonts[index] for index in selected), *BUNDLED]))


def _try_weights(patch: ReferencePatch, font: Font, slant: float, blur: float) -> list[tuple[float, bool, LineStyle]]:
    """Return the cost and the initial style of the regular and the bold face of `font`."""
    styles = [patch.estimate_size(LineStyle(font, bold, slant=slant, blur=blur)) for bold in (False, True)]
    return [(_compute_cost(patch, style), style.bold, style) for style in styles]


def _compute_cost(patch: ReferencePatch, style: LineStyle) -> float:
    error = patch.compare_style(style).error + patch.measure_gap_error(style)
    error += _penalise_distortion(style) / math.sqrt(patch.count)
    return error * (_SERIF_PENALTY if measure_strokes(open_face(style.font.regular)).serif else 1)


def _penalise_distortion(style: LineStyle) -> float:
    """Return a prior that favours the least distorted of styles that fit equally well."""
    return 0.5 * math.log(style.x_scale) ** 2 + 0.3 * abs(style.weight) + 0.3 * abs(style.slant)


def _assign_group(
    patch: ReferencePatch, peers: set[int], groups: list[_Group], fonts: list[Font], blur: float
) -> _Group:
    """Return the group whose style fits `patch`, appending a new one to `groups` if none does."""
    uncertainty = 1 / math.sqrt(patch.count)  # a short segment favours an existing group
    related = (group for group in groups if peers.intersection(group.members))
    column = max(related, key=lambda group: len(peers.intersection(group.members)), default=None)
    tolerance = 2 * uncertainty if patch.count > 1 else 8  # a single digit is easily mismeasured
    if column and _is_similar(patch, column, tolerance):
        return column
    near = [(_compute_cost(patch, group.style), group) for group in groups if _is_similar(patch, group, uncertainty)]
    exponent = -0.4 * uncertainty
    error, group = min(near, key=lambda pair: pair[0] * len(pair[1].members) ** exponent, default=(math.inf, None))
    if not group or (patch.count > 2 and error > min(group.error, 0.3) + 0.02 + 0.04 * uncertainty):
        used = {group.style.font for group in groups}
        best_error, style = _search_style(patch, fonts if patch.count > 2 else fonts[:1], used, blur)
        if column and best_error > max(2 * column.error, _MISMATCH_ERROR):  # OCR dropped a character, so no style fits
            return column
        if not group or error > best_error * (1.2 + 0.8 * uncertainty) + 0.02 + 0.1 * uncertainty:
            group = _Group(style, patch.estimate_size(style), best_error, [])
            groups.append(group)
    return group


def _is_similar(patch: ReferencePatch, group: _Group, uncertainty: float) -> bool:
    sized = patch.estimate_size(group.style)
    if abs(sized.size / group.initial.size - 1) > 0.03 + 0.06 * uncertainty + 0.3 / sized.size:
        return False
    return patch.count < 3 or (
        abs(sized.x_scale / group.initial.x_scale - 1) < 0.1 + 0.25 * uncertainty
        and abs(patch.compare_style(group.style).log_area_ratio) < _WEIGHT_TOLERANCE + 0.12 * uncertainty
    )


def _search_style(patch: ReferencePatch, fonts: list[Font], used: set[Font], blur: float) -> tuple[float, LineStyle]:
    def apply_prior(cost: float, style: LineStyle) -> tuple[float, LineStyle]:
        if style.font == fonts[0]:
            return cost, style
        return cost * (_USED_FONT if style.font in used else _NEW_FONT) + 0.03 / math.sqrt(patch.count), style

    def score_slant(slant: float) -> float:
        return min(_try_weights(patch, fonts[0], slant, blur))[0] * (1.1 + 1.5 / patch.count if slant else 1)

    slant = min((0, *_ITALICS), key=score_slant) if patch.count > 3 else 0
    trials = [apply_prior(cost, style) for font in fonts for cost, _, style in _try_weights(patch, font, slant, blur)]
    # Refine both weights of the main font, and the two best of the other trials.
    refined = [_refine_style([patch], style) for _, style in (*trials[:2], *sorted(trials[2:], key=itemgetter(0))[:2])]
    return min((apply_prior(_compute_cost(patch, style), style) for style in refined), key=itemgetter(0))


def _refine_style(patches: list[ReferencePatch], style: LineStyle) -> LineStyle:
    """Run coordinate descent over `_STEPS`, first with full and then with half steps."""
    counts = [patch.count for patch in patches]

    def compute_error(style: LineStyle) -> float:
        errors = [patch.compare_style(style).error for patch in patches]
        return float(np.average(errors, weights=counts)) + _penalise_distortion(style) / math.sqrt(sum(counts))

    for fraction in (1, 0.5):
        best = compute_error(style)
        for name, (step, low, high) in _STEPS.items():
            if name == "slant" and not style.slant and not patches[0].is_skewed:
                continue  # only perspective slants upright text
            for change in (step * fraction, -step * fraction):
                start = style
                while low - 1e-9 <= (value := round(getattr(style, name) + change, 3)) <= high:
                    if (error := compute_error(trial := style._replace(**{name: value}))) >= best:
                        break
                    style, best = trial, error
                if style is not start:
                    break
        style = _refit_size(patches, style)
    return style


def _refit_size(patches: list[ReferencePatch], style: LineStyle) -> LineStyle:
    styles, counts = [patch.refine_size(style) for patch in patches], [patch.count for patch in patches]
    size = compute_weighted_median([sized.size for sized in styles], counts)
    x_scale = compute_weighted_median([sized.x_scale for sized in styles], counts)
    return style._replace(size=round(size, 2), x_scale=1 if abs(x_scale - 1) < 0.025 else round(x_scale, 2))


def _match_members(members: Mapping[int, ReferencePatch], style: LineStyle) -> dict[int, StyleMatch]:
    patches = list(members.values())
    if len(patches) > 1:
        style = _refit_size(patches, _refine_style(patches[:_REFINE_COUNT], style))
    gaps = [patch.measure_gaps(style) for patch in patches]
    kinds, lengths = map(np.concatenate, zip(*gaps, strict=True))
    shared = _fit_spacing(kinds, lengths, Spacing(), 0)
    colours = np.array([patch.measure_colour(style) for patch in patches])
    matches = {}
    for (index, patch), patch_gaps, colour in zip(members.items(), gaps, colours, strict=True):
        similar = np.abs(colours - colour).max(axis=1) < 0.2 * np.abs(colour - patch.background).max() + 1
        colour = tuple(np.median(colours[similar], axis=0).tolist())
        spacing = _fit_spacing(*patch_gaps, shared, 0.08)
        matches[index] = StyleMatch(style, spacing, colour, patch.measure_centre_y(style))
    return matches


def _fit_spacing(kinds: np.ndarray, gaps: np.ndarray, default: Spacing, tolerance: float) -> Spacing:
    """Estimate spacing from `gaps`, keeping `default` where they are few or within `tolerance` of it."""

    def estimate_gap(mask: np.ndarray, default: float, offset: float, min_count: int, low: float, high: float) -> float:
        if len(values := gaps[mask] - offset) < min_count:
            return default
        lower, median, upper = np.percentile(values, [25, 50, 75])
        value = np.clip(values, lower - 0.05, upper + 0.05).mean() if upper - lower < 0.2 else median
        is_noisy = tolerance and upper - lower > 0.12  # as when OCR dropped a character
        return default if is_noisy or abs(value - default) <= tolerance else float(np.clip(value, low, high))

    _, spaced, mixed = kinds.T
    tracking = estimate_gap((spaced == 0) & (mixed == 0), default.tracking, 0, 3 if tolerance else 2, -0.15, 1.5)
    space = estimate_gap(spaced == 1, default.space, 2 * tracking, 1, -0.15, 0.7)
    space = space if abs(space - default.space) > 3 * tolerance else default.space
    return Spacing(tracking, space, estimate_gap((spaced == 0) & (mixed == 1), default.mixed, tracking, 1, -0.05, 0.4))
