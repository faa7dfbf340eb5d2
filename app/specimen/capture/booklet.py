"""The rest of a passport that lies open: its cover, its spine and the page that faces the data page."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.pixels import as_uint8, resized
from specimen.core.randomness import stream
from specimen.template.spec import Side
from specimen.template.template import Template

_PAGE_MM = (125, 88)
"""ID-3, the size of every passport."""
_PER_MM = 5
_COVERS = ((92, 24, 36), (24, 34, 72), (22, 58, 42), (30, 28, 30))


@dataclass(frozen=True)
class Booklet:
    facing: Array
    """The page above the data page, and as large. It bears no text, so it needs no legend."""
    cover: tuple[float, float, float] | None
    """None on a copy."""


@lru_cache(16)
def booklet_of(template: Template, side: Side) -> Booklet | None:
    """None for a document that is no passport."""
    if np.abs(np.subtract(template.spec.size_mm, _PAGE_MM)).max() > 4:
        return None
    rng, size = stream(0, "booklet", template.name), (_PAGE_MM[0] * _PER_MM, _PAGE_MM[1] * _PER_MM)
    ground = cv2.medianBlur(resized(template.blank(side).pixels, (40, 28)), 13)[::-1]
    paper = cv2.resize(resized(ground, (5, 3)), size, interpolation=cv2.INTER_CUBIC)
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32) / _PER_MM
    middle = np.hypot(x - _PAGE_MM[0] / 2, y - _PAGE_MM[1] / 2)
    petals = np.sin(rng.integers(8, 15) * np.arctan2(y - _PAGE_MM[1] / 2, x - _PAGE_MM[0] / 2))
    lines = np.where(middle < 24 + 1.5 * petals, middle - 1.5 * petals, y + 2 * np.sin(x / rng.uniform(4, 8)))
    ink = 0.07 * np.sin(lines * np.pi).clip(0) ** 4
    spine = _PAGE_MM[1] - y
    light = 0.98 - 0.3 * np.exp(-spine / 3.5) - 0.4 * np.exp(-((spine / 0.5) ** 2)) - 0.06 * (spine / 88) ** 2
    light += 0.25 * (np.abs(spine - 0.7) < 0.25) * (x % 5 < 3.6)  # the thread
    facing = as_uint8(paper * (light - ink)[..., None])
    facing.flags.writeable = False
    return Booklet(facing, _COVERS[rng.integers(len(_COVERS))])
