"""Tells which way up a card is, from the values that it is known to show."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array, Box
from specimen.importer.ink import is_light, writing_in
from specimen.template.fonts import bundled_fonts
from specimen.template.glyphs import EM, font_of, rasterise, shape

_HEIGHT = 12
_PLAINLY = 0.08
"""How much better the lines must read when turned: an annotator's first corner is usually the right one."""


def upside_down(pixels: Array, lines: Sequence[tuple[Box, str]]) -> bool:
    gains = []
    for box, value in lines:
        if 3 < len(value) < 30 and (drawn := _drawn(value)) is not None:
            writing = writing_in(pixels, box, box.height, is_light([pixels], [box]), runs_on=False)
            size = max(_HEIGHT, _HEIGHT * writing.box.width // writing.box.height), _HEIGHT
            seen, wanted = (
                cv2.resize(one.astype(np.float32), size, interpolation=cv2.INTER_AREA)
                for one in (writing.depth[writing.box.within(writing.window).slices], drawn)
            )
            upright, turned = (
                cv2.matchTemplate(np.pad(one, ((0, 0), (1, 1))), wanted, cv2.TM_CCOEFF_NORMED).max()
                for one in (seen, seen[::-1, ::-1])
            )
            gains.append(turned - upright)
    return bool(gains) and float(np.mean(gains)) > _PLAINLY * max(1, 3 / len(gains))


def _drawn(value: str) -> Array | None:
    try:
        line = shape(value, bundled_fonts(), "Noto Sans", 400, False)
    except ValueError:  # no font has one of its letters
        return None
    scale = 32 / EM
    placed = ((font_of(g.face, False), g.id, (scale, 0, 0, -scale, g.x * scale, 0)) for g in line.glyphs)
    return rasterise(placed)[0] if line.glyphs else None
