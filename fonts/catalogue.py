"""Builds a pool of fonts from files, directories and installed families, pairing each with its bold face."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import KumihanError
from .face import open_face
from .families import Family, find_family, format_family_suggestion, load_families
from .font import BUNDLED, SANS, SERIF, Font
from .handles import FaceId, hb, open_handles

_BY_KIND = {"serif": SERIF, "sans": SANS}
_SUFFIXES = {".ttf", ".otf", ".ttc", ".otc"}
_REGULAR, _SEMIBOLD, _BOLD = 400, 600, 700
# A pan-CJK collection repeats its design for each region, with that region's forms of the kanji.
_OTHER_REGION = re.compile(r"\b(KR|SC|TC|HK|HC|K)\b")

# Some families put the weight in the name of each member, as in "Rounded Mplus 1c Bold".
_WEIGHT_NAME = re.compile(r" (Regular|Thin|Medium|Black|Heavy|(Extra|Ultra|Semi|Demi)? ?(Light|Bold))$")
_OPEN_FONT_LICENCE = re.compile(r"Open Font Licen[cs]e,? (Version |v)1\.1", re.I)
_MAX_LICENCE_LENGTH = 300  # characters


class _FamilyMember(NamedTuple):
    family: str
    weight: float
    face_id: FaceId


def load_fonts(sources: Iterable[str | Path] = ()) -> tuple[Font, ...]:
    """Load the fonts in `sources`: files, directories or installed families. The default is every available font.

    Each weight below semibold is a body font, and a heavier weight of its family is its bold.
    """
    members = [member for source in sources for member in _load_source(source)]
    return _build_pool(members) if members else _load_default_pool()


def find_font(name: str | os.PathLike[str]) -> Font:
    """Return the font for `name`: "serif", "sans", an installed family, or the most regular font at a path."""
    if name in _BY_KIND:
        return _BY_KIND[str(name)]
    return _find_regular_font(Path(name).absolute()) if Path(name).exists() else load_fonts([os.fspath(name)])[0]


@lru_cache(maxsize=256)
def _find_regular_font(path: Path) -> Font:
    return min(load_fonts([path]), key=lambda font: abs(_read_weight(font.regular) - _REGULAR))


def _load_default_pool() -> tuple[Font, ...]:
    """Load the installed and bundled fonts. An installed Noto replaces the bundled one, since it has a bold face."""
    members = [member for family in load_families() for member in _load_installed(family)]
    if not members:
        return BUNDLED
    installed = {member.family for member in members}
    return _build_pool(members + [_describe_bundled(font) for font in BUNDLED if font.name not in installed])


def _build_pool(members: list[_FamilyMember]) -> tuple[Font, ...]:
    families: defaultdict[str, list[_FamilyMember]] = defaultdict(list)
    for member in {member.face_id: member for member in members}.values():
        families[member.family].append(member)
    pairs = [pair for _, members in sorted(families.items()) for pair in _pair_weights(members)]
    regulars = tuple(body.face_id for body, _ in pairs)
    return tuple(Font(body.family, body.face_id, bold, regulars) for body, bold in pairs)


def _load_source(source: str | Path) -> list[_FamilyMember]:
    if Path(source).exists():
        return [member for file in _find_font_files(Path(source)) for member in _load_file(file)]
    if source in _BY_KIND:
        return [_describe_bundled(_BY_KIND[str(source)])]
    family = find_family(str(source))
    if not family:
        suggestion = format_family_suggestion(str(source), *_BY_KIND)
        raise KumihanError(f"{source}: no such font file or directory{suggestion}")
    if members := _load_installed(family) or [_describe_bundled(font) for font in BUNDLED if font.name == family.name]:
        return members
    raise KumihanError(f"{family.name} is not installed; {_format_install_hint(family)}")


def _load_installed(family: Family) -> list[_FamilyMember]:
    """Load an installed family under its name in `families.json`, which may differ from the name in its files."""
    faces = [FaceId(str(file.resolve())) for file in family.list_font_files()]
    try:
        for face_id in faces:
            open_face(face_id)
    except KumihanError as error:
        raise KumihanError(f"{error}; to repair it, {_format_install_hint(family)}") from error
    return [_FamilyMember(family.name, weight, face) for weight, face in zip((_REGULAR, _BOLD), faces, strict=False)]


def _describe_bundled(font: Font) -> _FamilyMember:
    return _FamilyMember(font.name, _REGULAR, font.regular)


def _format_install_hint(family: Family) -> str:
    return f"run `kumihan fonts install {family.slug}`"


def _read_weight(face_id: FaceId) -> float:
    return face_id.weight or open_handles(face_id).font.get_style_value(hb.StyleTag.WEIGHT)


def _find_font_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path.resolve()]
    matches = (path for path in path.rglob("[!.]*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    if files := [path.resolve() for path in sorted(matches)]:
        return files
    raise KumihanError(f"{path}: this directory has no TTF, OTF or TTC fonts")


def _load_file(file: Path) -> list[_FamilyMember]:
    count = open_handles(FaceId(str(file))).ft.num_faces
    members = [member for index in range(count) for member in _iter_weights(FaceId(str(file), index))]
    return [member for member in members if not _OTHER_REGION.search(member.family)] or members


def _iter_weights(face_id: FaceId) -> Iterator[_FamilyMember]:
    face = open_handles(open_face(face_id).id)  # `open_face` validates the file
    names = map(face.hb.get_name, (hb.OTNameIdPredefined.TYPOGRAPHIC_FAMILY, hb.OTNameIdPredefined.FONT_FAMILY))
    family = _WEIGHT_NAME.sub("", next(filter(None, names), Path(face_id.path).stem))
    if face.font.get_style_value(hb.StyleTag.ITALIC):
        family += " Italic"
    axis = next((axis for axis in face.hb.axis_infos if axis.tag == "wght"), None)
    if axis is None:
        yield _FamilyMember(family, _read_weight(face_id), face_id)
        return
    # The default instance of a variable font is often its thinnest.
    for weight in sorted({min(max(requested, axis.min_value), axis.max_value) for requested in (_REGULAR, _BOLD)}):
        yield _FamilyMember(family, weight, FaceId(face_id.path, face_id.index, weight))


def _pair_weights(members: list[_FamilyMember]) -> Iterator[tuple[_FamilyMember, FaceId | None]]:
    members = sorted(members, key=lambda member: member.weight)
    for body in [member for member in members if member.weight < _SEMIBOLD] or members[:1]:
        heavier = [member for member in members if member.weight >= max(_SEMIBOLD, body.weight + 100)]
        bold = min(heavier, key=lambda member: abs(member.weight - _BOLD), default=None)
        yield body, bold.face_id if bold else None


def list_font_files(fonts: Iterable[Font]) -> list[tuple[str, FaceId]]:
    """Return a family name and a face for each file that `fonts` may use."""
    faces = ((font.name, face) for font in (*fonts, *BUNDLED) for face in (font.regular, font.bold) if face)
    return list({face.path: (family, face) for family, face in faces}.values())


def read_licence(face_id: FaceId) -> str:
    """Return the licence from the font's name table."""
    names = (hb.OTNameIdPredefined.LICENSE, hb.OTNameIdPredefined.LICENSE_URL)
    stated = " ".join(" ".join(open_handles(face_id).hb.get_name(name) or "" for name in names).split())
    return "OFL-1.1" if _OPEN_FONT_LICENCE.search(stated) else stated[:_MAX_LICENCE_LENGTH] or "not stated in the font"
