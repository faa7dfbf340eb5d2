"""Turns text into positioned glyphs with HarfBuzz: direction, joining, kerning and fallback fonts."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import uharfbuzz as hb
from bidi import get_base_level, get_display

from specimen.core.geometry import Array, Box
from specimen.template.fonts import Face, Fonts
from specimen.template.parameters import OWN_ADVANCES, read_advances

EM = 4096
"""Units of every length in this module, to the em."""
_SLANT = 0.2
_NO_LIGATURES = {"liga": False, "clig": False}  # they would not open up with letter spacing
_RIGHT_TO_LEFT = ("R", "AL")
Transform = tuple[float, float, float, float, float, float]
"""HarfBuzz's order: xx, yx, xy, yy, dx, dy."""


class Glyph(NamedTuple):
    face: Face
    id: int
    x: int
    y: int
    gaps: int
    """How many times letter spacing is added before this glyph."""


@dataclass(frozen=True)
class Line:
    glyphs: tuple[Glyph, ...]
    face: Face
    """The face that was asked for."""
    italic: bool
    advance: int
    gaps: int
    # The ink, without letter spacing; y runs up from the baseline.
    left: int
    right: int
    top: int
    bottom: int


@lru_cache(512)
def font_of(face: Face, italic: bool, stroke: float = 0) -> Any:
    """`stroke` is in ems."""
    font = hb.Font(face.face)
    font.scale = (EM, EM)
    if italic and not face.italic:
        font.synthetic_slant = _SLANT
    if stroke:
        font.synthetic_bold = (2 * stroke, 2 * stroke, True)
    return font


@lru_cache(1024)
def shape(
    text: str, fonts: Fonts, family: str, weight: int, italic: bool, advances: str = OWN_ADVANCES
) -> Line:
    """One line. Raises ValueError for an unknown family, or a character that no font has."""
    own = fonts.family(family).nearest(weight, italic)
    glyphs: list[Glyph] = []
    room = _room(advances)
    pen, gaps = 0, -1
    inks: list[tuple[int, int, int, int]] = []
    for run, face, backwards in _runs(text, fonts, own, italic):
        buffer = hb.Buffer()
        buffer.add_str(run)
        buffer.guess_segment_properties()
        buffer.direction = "rtl" if backwards else "ltr"
        buffer.language = "und"  # not the machine's locale
        hb.shape(font_of(face, italic), buffer, None if backwards else _NO_LIGATURES)
        cluster = -1
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            if info.cluster != cluster and not (backwards and cluster >= 0):
                gaps += 1
            cluster, half = info.cluster, 0
            if room and position.x_advance:
                half = room.get(base_letter(run[cluster]), 0)
            x, y = pen + half + position.x_offset, position.y_offset
            pen += position.x_advance + 2 * half
            if ink := _ink(face, italic, info.codepoint):
                glyphs.append(Glyph(face, info.codepoint, x, y, gaps))
                inks.append((x + ink[0], x + ink[1], y + ink[2], y + ink[3]))
    if not glyphs:
        return Line((), own, italic, pen, 0, 0, 0, 0, 0)
    lefts, rights, tops, bottoms = zip(*inks, strict=True)
    return Line(tuple(glyphs), own, italic, pen, gaps, min(lefts), max(rights), max(tops), min(bottoms))


def rasterise(glyphs: Iterable[tuple[Any, int, Transform]]) -> tuple[Array, Box]:
    """The coverage of glyphs, each at its exact place, and where that lies."""
    raster = hb.RasterDraw()
    for font, glyph, transform in glyphs:
        raster.transform = transform
        raster.draw_glyph(font, glyph)
    image = raster.render()
    extents = image.extents
    rows = np.frombuffer(image.buffer or b"", np.uint8).reshape(extents.height, extents.stride)
    return rows[:, : extents.width], Box(extents.x_origin, extents.y_origin, extents.width, extents.height)


def base_letter(char: str) -> str:
    return unicodedata.normalize("NFD", char)[0]


@lru_cache(64)
def _room(advances: str) -> dict[str, int]:
    """On each side of a character."""
    return {char: round(ems * EM / 2) for char, ems in read_advances(advances).items()}


@lru_cache(16384)
def _ink(face: Face, italic: bool, glyph: int) -> tuple[int, int, int, int] | None:
    extents = font_of(face, italic).get_glyph_extents(glyph)
    if not extents or not extents.width:
        return None
    x, y = extents.x_bearing, extents.y_bearing
    return x, x + extents.width, y, y + extents.height


def _runs(text: str, fonts: Fonts, own: Face, italic: bool) -> Iterator[tuple[str, Face, bool]]:
    """Stretches of one face and direction, from left to right, each in reading order."""
    if text.isascii() and own.characters.issuperset(text):
        if text:
            yield text, own, False
        return
    for stretch, backwards in _directions(text):
        # A joined script keeps to one face, or its letters would not join.
        units = [stretch] if backwards and _face_for(stretch, fonts, own, italic) else _clusters(stretch)
        faces = [_face_for(unit, fonts, own, italic) or _refuse(unit, fonts) for unit in units]
        runs = [
            ("".join(unit for unit, _ in group), face, backwards)
            for face, group in groupby(zip(units, faces, strict=True), lambda pair: pair[1])
        ]
        yield from reversed(runs) if backwards else runs


def _directions(text: str) -> Iterator[tuple[str, bool]]:
    if not any(unicodedata.bidirectional(char) in (*_RIGHT_TO_LEFT, "AN") for char in text):
        yield text, False
        return
    neutral_backwards = get_base_level(text) == 1

    def backwards(char: str) -> bool:
        kind = unicodedata.bidirectional(char)
        if kind in ("NSM", "BN"):
            return char >= "\u0590"
        return kind in _RIGHT_TO_LEFT or (neutral_backwards and kind not in ("L", "EN", "AN"))

    for reverse, chars in groupby(str(get_display(text)), backwards):
        stretch = "".join(chars)
        yield stretch[::-1] if reverse else stretch, reverse


def _clusters(text: str) -> list[str]:
    """Letters, each with its combining marks."""
    clusters: list[str] = []
    for char in text:
        if clusters and unicodedata.category(char) in ("Mn", "Mc", "Cf"):
            clusters[-1] += char
        else:
            clusters.append(char)
    return clusters


def _face_for(text: str, fonts: Fonts, own: Face, italic: bool) -> Face | None:
    needed = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return own if own.characters.issuperset(needed) else fonts.fallback(needed, own.weight, italic)


def _refuse(cluster: str, fonts: Fonts) -> Face:
    char = next((c for c in cluster if not fonts.fallback(c, 400, False)), cluster[-1])
    raise ValueError(
        f"no font has '{char}' (U+{ord(char):04X} {unicodedata.name(char, 'unnamed')}); "
        "add one with `specimen fonts add`"
    )
