"""Draws what a spec prints on every card: a background, fixed texts and the fields' captions."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from specimen.core.geometry import Array, Box, Size, frame
from specimen.core.parameters import rgb
from specimen.core.pixels import blend, solid
from specimen.template.fonts import bundled_fonts
from specimen.template.glyphs import EM, Line, font_of, rasterise, shape
from specimen.template.spec import FieldSpec, FixedText, Lettering, LineField, Side, Spec

_LINE_HEIGHT, _BASELINE = 1.25, 0.36  # in ems; the baseline is below the middle of the box
_ALONG = {"left": 0, "centre": 0.5, "right": 1}
_WHITE = "#ffffff"


@dataclass(frozen=True)
class Placed:
    key: str
    """Its place in the spec."""
    text: FixedText


def texts_on(spec: Spec, side: Side) -> Iterator[Placed]:
    for place, text in enumerate(spec.sides[side].texts):
        yield Placed(f"sides.{side}.texts.{place}", text)
    for name, field in spec.fields.items():
        if field.side == side and field.caption:
            yield Placed(f"fields.{name}.caption", _caption(field.caption, field, spec.captions))


def line_of(text: str, style: Lettering) -> Line:
    """Raises ValueError. Only bundled fonts serve, so that a template's version decides its pixels."""
    return shape(text, bundled_fonts(), style.font, style.weight, False)


def paper(spec: Spec, side: Side, size: Size) -> Array:
    """For a side without an artwork file."""
    return solid(rgb(spec.sides[side].background or _WHITE), size)


def draw_on(pixels: Array, spec: Spec, side: Side) -> None:
    """In place."""
    if ink := spec.sides[side].pattern:
        size = frame(pixels).size
        blend(pixels, solid(rgb(ink), size), _waves(size))
    for placed in texts_on(spec, side):
        _print(pixels, placed.text)


def _caption(text: str, field: FieldSpec, style: Lettering) -> FixedText:
    """Just above the field, and aligned as its value is."""
    width, height = ceil(line_of(text, style).advance * style.size / EM) + 1, ceil(_LINE_HEIGHT * style.size)
    along = _ALONG[field.align] if isinstance(field, LineField) else 0
    box = Box(field.box.x + round(along * (field.box.width - width)), field.box.y - height, width, height)
    return FixedText(text=text, box=box, **dict(style))


def _print(pixels: Array, text: FixedText) -> None:
    box, line = text.box, line_of(text.text, text)
    if text.fill:
        pixels[box.slices] = rgb(text.fill)
    if not line.glyphs:
        return
    scale = min(text.size / EM, box.height / _LINE_HEIGHT / EM, box.width / max(line.advance, 1))
    x = box.x + _ALONG[text.align] * (box.width - line.advance * scale)
    y = box.y + box.height / 2 + _BASELINE * EM * scale
    coverage, inked = rasterise(
        (font_of(g.face, False), g.id, (scale, 0, 0, -scale, x + g.x * scale, y - g.y * scale))
        for g in line.glyphs
    )
    if not (shown := inked.intersection(frame(pixels))).empty:
        blend(pixels[shown.slices], solid(rgb(text.ink), shown.size), coverage[shown.within(inked).slices])


def _waves(size: Size) -> Array:
    """Two crossing sets of fine lines. On a plain card, erasing a value would leave nothing to find."""
    x, y = (np.arange(length, dtype=np.float32) / size[1] for length in size)
    coverage = np.zeros(size[::-1], np.float32)
    for lines, swing, turns in ((46, 1.6, 9), (31, -2.2, 6)):
        phase = lines * y[:, None] + swing * np.sin(turns * x + 3 * y[:, None])
        distance = np.abs(phase % 1 - 0.5) * size[1] / lines
        coverage = np.maximum(coverage, np.clip(1.2 - distance, 0, 1))
    return (coverage * 255).astype(np.uint8)
