"""A printing plate: the line work of one ink, drawn supersampled. Lengths are pixels of the artwork."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from specimen.core.geometry import Array, Box, Size
from specimen.template.fonts import bundled_fonts
from specimen.template.glyphs import EM, Line, font_of, rasterise, shape

FONTS = Path(__file__).parents[2] / "fonts"
SCALE = 4
_SHIFT = 4  # OpenCV takes sub-pixel points as fixed-point integers

Point = tuple[float, float]
Align = Literal["left", "centre", "right"]


class Type(NamedTuple):
    """A bundled face at one size."""

    family: str
    size: float
    weight: int = 400
    italic: bool = False
    spacing: float = 0

    def advance(self, text: str) -> float:
        if joined(text):
            return _shaped(text, self).advance * self.size / EM
        return _font(self).getlength(text) / SCALE + self.spacing * len(text)


def joined(text: str) -> bool:
    """Whether it is Arabic, which runs from the right and is set a word at a time."""
    return any(unicodedata.bidirectional(letter) == "AL" for letter in text)


class Plate:
    def __init__(self, size: Size) -> None:
        self.size = size
        self._levels = np.zeros((size[1] * SCALE, size[0] * SCALE), np.uint8)

    def coverage(self) -> Array:
        """The share of each pixel that takes ink."""
        return cv2.resize(self._levels, self.size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255

    def stroke(self, curves: Iterable[Array], width: float = 0.5, *, erase: bool = False) -> "Plate":
        # OpenCV's anti-aliasing adds about one sample to a line's width.
        thickness = max(1, round(width * SCALE) - 1)
        points = [_fixed(curve) for curve in curves]
        cv2.polylines(self._levels, points, False, 0 if erase else 255, thickness, cv2.LINE_AA, _SHIFT)
        return self

    def fill(self, outline: Array, *, erase: bool = False) -> "Plate":
        cv2.fillPoly(self._levels, [_fixed(outline)], 0 if erase else 255, cv2.LINE_8, _SHIFT)
        return self

    def text(self, text: str, at: Point, face: Type, align: Align = "left") -> Box:
        """Sets a line on the baseline through `at`, and returns the box of its ink."""
        width = face.advance(text) - face.spacing
        x = at[0] - width * {"left": 0, "centre": 0.5, "right": 1}[align]
        if joined(text):
            left = x
            for word in _pieces(text):
                self._stamp(word, face, (left, at[1]), 0)
                left += face.advance(word)
            line, scale = _shaped(text, face), SCALE * face.size / EM
            top, bottom = -line.top * scale, -line.bottom * scale
        else:
            for index, letter in enumerate(text):
                left = x + face.advance(text[: index + 1]) - face.advance(letter)
                self._stamp(letter, face, (left, at[1]), 0)
            _, top, _, bottom = _font(face).getbbox(text, anchor="ls")
        return Box(int(x), int(at[1] + top / SCALE), int(width + 1), int((bottom - top) / SCALE + 1))

    def text_along(self, text: str, curve: Array, face: Type, *, whole: bool = False) -> "Plate":
        """Repeats a text along a baseline; `whole` spaces it to end where a repeat ends, as on a seal."""
        travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(curve, axis=0).T))])
        length, repeat = travelled[-1], sum(face.advance(letter) for letter in _pieces(text))
        stretch = length / (max(1, length // repeat) * repeat) if whole else 1
        start = 0.0
        for letter in cycle(_pieces(text)):
            end = start + face.advance(letter) * stretch
            if end > length + 1e-3:
                break
            x, y = (np.interp([start, end], travelled, curve[:, axis]) for axis in (0, 1))
            self._stamp(letter, face, (x[0], y[0]), np.arctan2(y[1] - y[0], x[1] - x[0]))
            start = end
        return self

    def _stamp(self, letter: str, face: Type, at: Point, angle: float) -> None:
        glyph = _glyph(letter, face)
        reach = len(glyph) // 2
        x, y = at[0] * SCALE, at[1] * SCALE
        window = Box(int(x) - reach, int(y) - reach, 2 * reach, 2 * reach)
        window = window.intersection(Box(0, 0, *self._levels.shape[::-1]))
        if window.empty:
            return
        matrix = cv2.getRotationMatrix2D((reach, reach), -float(np.degrees(angle)), 1)
        matrix[:, 2] += np.array([x - window.x - reach, y - window.y - reach])
        levels = self._levels[window.slices]
        np.maximum(levels, cv2.warpAffine(glyph, matrix, window.size), out=levels)


def _pieces(text: str) -> list[str]:
    """What can be placed on its own, from left to right."""
    return re.split("( )", text)[::-1] if joined(text) else list(text)


def _shaped(text: str, face: Type) -> Line:
    return shape(text, bundled_fonts(), face.family, face.weight, face.italic)


def _fixed(points: Array) -> Array:
    return np.round((points * SCALE - 0.5) * 2**_SHIFT).astype(np.int32)


@cache
def _font(face: Type) -> ImageFont.FreeTypeFont:
    faces = tomllib.loads((FONTS / "fonts.toml").read_text("utf-8"))[face.family]["faces"]
    files = {(entry["weight"], entry["italic"]): entry["file"] for entry in faces}
    # The basic layout gives the same pixels whether or not the machine has raqm.
    path = FONTS / files[face.weight, face.italic]
    return ImageFont.truetype(path, face.size * SCALE, layout_engine=ImageFont.Layout.BASIC)


@cache
def _glyph(letter: str, face: Type) -> Array:
    """A square tile with the letter's origin at its centre, and room to turn it."""
    if joined(letter):
        return _word(letter, face)
    reach = round(1.3 * face.size * SCALE)
    tile = Image.new("L", (2 * reach, 2 * reach))
    ImageDraw.Draw(tile).text((reach, reach), letter, 255, _font(face), anchor="ls")
    return np.asarray(tile)


def _word(word: str, face: Type) -> Array:
    reach, scale = round((face.advance(word) + 1.3 * face.size) * SCALE), SCALE * face.size / EM
    coverage, box = rasterise(
        (font_of(g.face, False), g.id, (scale, 0, 0, -scale, reach + g.x * scale, reach - g.y * scale))
        for g in _shaped(word, face).glyphs
    )
    tile = np.zeros((2 * reach, 2 * reach), np.uint8)
    tile[box.slices] = coverage
    return tile
