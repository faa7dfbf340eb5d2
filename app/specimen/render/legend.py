"""Prints the legends. They go on last, on opaque plates, so that nothing done to a card hides them."""

from dataclasses import dataclass
from functools import lru_cache

from specimen.core.geometry import Array, Box, Size, frame
from specimen.core.pixels import solid
from specimen.render.layer import inked, paint
from specimen.template.fonts import bundled_fonts
from specimen.template.glyphs import EM, font_of, rasterise, shape

_PLATE = (250, 247, 240)
_INK = "#5c0a14"
_CAPITALS = 0.62
"""Of the plate's height."""
_NARROWEST = 0.8


@dataclass(frozen=True)
class Legend:
    text: str
    box: Box
    capitals: float
    """Their height in pixels."""


def print_legend(pixels: Array, text: str, box: Box) -> Legend:
    """In place. A box that has slid over the card's edge is moved back inside."""
    card = frame(pixels)
    box = box._replace(
        x=min(max(box.x, 0), card.width - box.width), y=min(max(box.y, 0), card.height - box.height)
    )
    plate, capitals = _plate(text, box.size)
    pixels[box.slices] = plate
    return Legend(text, box, capitals)


@lru_cache(64)
def _plate(text: str, size: Size) -> tuple[Array, float]:
    width, height = size
    line, capital = (shape(part, bundled_fonts(), "Roboto Condensed", 700, False) for part in (text, "H"))
    room, length = width - 0.4 * height, line.right - line.left
    down = min(_CAPITALS * height / capital.top, room / length / _NARROWEST)
    across = min(down * 1.08, room / length)
    spacing = min((room - length * across) / line.gaps, 0.12 * EM * down)
    x = (width - length * across - spacing * line.gaps) / 2 - line.left * across
    y = (height + capital.top * down) / 2
    coverage, box = rasterise(
        (font_of(g.face, False), g.id, (across, 0, 0, -down, x + g.x * across + g.gaps * spacing, y))
        for g in line.glyphs
    )
    plate = solid(_PLATE, size)
    paint(plate, inked(coverage, box.x, box.y, _INK, 0))
    return plate, capital.top * down
