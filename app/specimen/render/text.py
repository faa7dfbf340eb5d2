"""Sets text in a box, and machine-readable zones on their grid."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from specimen.core.geometry import Box
from specimen.render.layer import Layer, inked
from specimen.template.fonts import Fonts
from specimen.template.glyphs import EM, Line, font_of, rasterise, shape
from specimen.template.parameters import TextParameters
from specimen.template.spec import LineField

_UNJOINED = re.compile("[ -\\u02af\\u0370-\\u0482\\u048a-\\u052f\\u1e00-\\u1fff\\u2019]")
"""Latin, Greek and Cyrillic letters, whose forms do not depend on their neighbours."""
_KERNING = 1.25
"""More than kerning widens any line by."""


@dataclass(frozen=True)
class LineFit:
    shrink: float
    """Of size and spacing."""
    squeeze: float
    """Of width and spacing."""
    allowed: bool
    """Whether that is within the field's limits."""


class Room:
    """Tells without shaping that a value fits a field, from the widths of its letters alone."""

    def __init__(self, field: LineField, style: TextParameters, fonts: Fonts) -> None:
        self._room = (
            (field.box.width - 2 * max(style.stroke, 0)) / field.min_width / field.min_size / _KERNING
        )

        @cache
        def width(char: str) -> float:
            if not _UNJOINED.match(char):
                return math.inf
            line = line_of(char, style, fonts)
            units = max(line.advance, line.right) - min(line.left, 0)
            return units * style.size / EM * style.width + max(style.spacing, 0)

        self._width = width

    def surely_takes(self, text: str) -> bool:
        """Raises ValueError for a character that no font has."""
        return sum(map(self._width, text)) <= self._room


def line_of(text: str, style: TextParameters, fonts: Fonts) -> Line:
    return shape(text, fonts, style.font, style.weight, style.slant == "italic", style.advances)


def baseline_of(field: LineField) -> float:
    return field.box.y + 0.74 * field.box.height if field.baseline is None else field.baseline


def fit(line: Line, style: TextParameters, field: LineField) -> LineFit:
    """How a line's ink gets into its box: narrowed first, then shrunk."""
    box, baseline, scale, edge = field.box, baseline_of(field), style.size / EM, max(style.stroke, 0)
    tall = min(
        1,
        max(baseline - box.y - edge, 1) / max(line.top * scale, 1e-9),
        max(box.bottom - baseline - edge, 1) / max(-line.bottom * scale, 1e-9),
    )
    width = ((line.right - min(line.left, 0)) * scale * style.width + line.gaps * style.spacing) * tall
    room = min(1, (box.width - 2 * edge) / max(width, 1e-9))
    squeeze = max(room, field.min_width)
    return LineFit(tall * room / squeeze, squeeze, room / squeeze >= field.min_size)


def draw_text(text: str, field: LineField, style: TextParameters, fonts: Fonts) -> Layer:
    line = line_of(text, style, fonts)
    fitted = fit(line, style, field)
    size, width = style.size * fitted.shrink, style.width * fitted.squeeze
    spacing = style.spacing * fitted.shrink * fitted.squeeze
    across, down, edge = size / EM * width, size / EM, max(style.stroke, 0)
    start, end = min(line.left, 0) * across - edge, line.right * across + line.gaps * spacing + edge
    free = field.box.width - (end - start)
    x = field.box.x - start + free * {"left": 0, "centre": 0.5, "right": 1}[field.align] + style.offset_x
    y = baseline_of(field) + style.offset_y
    stroke = _in_ems(style.stroke, size)
    coverage, box = rasterise(
        (
            font_of(face, line.italic, stroke),
            glyph,
            (across, 0, 0, -down, x + gx * across + gaps * spacing, y - gy * down),
        )
        for face, glyph, gx, gy, gaps in line.glyphs
    )
    layer = inked(coverage, box.x, box.y, style.ink, style.softness)
    place = Box(field.box.x, field.box.y, 0, 0) if layer.box.empty else layer.box
    applied = {"size": size, "width": width, "spacing": spacing, "x": x, "baseline": y}
    return Layer(place, layer.source, layer.coverage, _described(line, applied))


def draw_mrz(text: str, box: Box, style: TextParameters, fonts: Fonts) -> Layer:
    """Each character is centred in its cell, whatever the font."""
    rows = text.split("\n")
    pitch, leading = box.width / len(rows[0]), box.height / len(rows)
    letters = {char: line_of(char, style, fonts) for char in sorted(set(text) - {"\n"})}
    tallest = max(line.top for line in letters.values())
    size = min(style.size, (leading - 2 * max(style.stroke, 0)) * 0.92 * EM / tallest)
    down = size / EM
    across = min(down * style.width, 1.1 * pitch / max(line.right - line.left for line in letters.values()))
    # Spacing cannot widen the grid past its box, so it narrows the letters in their cells instead.
    across *= pitch / (pitch + style.spacing)
    stroke = _in_ems(style.stroke, size)
    cells = {
        char: (font_of(g.face, line.italic, stroke), g.id, (pitch - (line.left + line.right) * across) / 2)
        for char, line in letters.items()
        for g in line.glyphs[:1]
    }
    x, y = box.x + style.offset_x, box.y + style.offset_y + (leading + tallest * down) / 2
    coverage, place = rasterise(
        (font, glyph, (across, 0, 0, -down, x + column * pitch + inset, y + number * leading))
        for number, row in enumerate(rows)
        for column, (font, glyph, inset) in enumerate(map(cells.__getitem__, row))
    )
    layer = inked(coverage, place.x, place.y, style.ink, style.softness)
    return replace(layer, applied=_described(letters[text[0]], {"size": size, "width": across / down}))


def _in_ems(stroke: float, size: float) -> float:
    return round(stroke / size, 4)


def _described(line: Line, lengths: dict[str, float]) -> dict[str, Any]:
    described: dict[str, Any] = {name: round(value, 3) for name, value in lengths.items()}
    described |= {"font": line.face.family, "weight": line.face.weight}
    if stand_ins := {glyph.face.family for glyph in line.glyphs if glyph.face is not line.face}:
        described["fallback_fonts"] = sorted(stand_ins)
    return described
