"""What one field puts on the card."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.parameters import rgb
from specimen.core.pixels import blend, blur, reach, scaled, solid
from specimen.template.template import Overlay


@dataclass(frozen=True)
class Layer:
    box: Box
    source: Array | str
    """Pixels of the box's size, or one colour."""
    coverage: Array | None
    """How much of each pixel the source takes, of 255; None for all."""
    applied: dict[str, Any] = field(default_factory=dict)
    """What was used where that is not simply the parameter asked for."""


def inked(coverage: Array, x: float, y: float, ink: str, softness: float) -> Layer:
    """Ink with its top left at (x, y), softened, and trimmed to what it covers."""
    if not coverage.size:
        return Layer(Box(int(x), int(y), 0, 0), ink, coverage)
    left, top = math.floor(x), math.floor(y)
    if (x, y) != (left, top):
        height, width = coverage.shape
        shift = np.array([[1, 0, x - left], [0, 1, y - top]])
        coverage = cv2.warpAffine(coverage, shift, (width + 1, height + 1))
    if spread := reach(softness):
        coverage = blur(
            cv2.copyMakeBorder(coverage, spread, spread, spread, spread, cv2.BORDER_CONSTANT), softness
        )
    used = Box(*cv2.boundingRect(coverage))
    return Layer(used.moved(left - spread, top - spread), ink, coverage[used.slices])


def clipped(layer: Layer, to: Box) -> Layer:
    x, y, width, height = layer.box
    if to.x <= x <= to.x + to.width - width and to.y <= y <= to.y + to.height - height:
        return layer
    box = layer.box.intersection(to)
    part = box.within(layer.box).slices
    source = layer.source if isinstance(layer.source, str) else layer.source[part]
    return replace(
        layer, box=box, source=source, coverage=None if layer.coverage is None else layer.coverage[part]
    )


def paint(pixels: Array, layer: Layer, overlay: Overlay | None = None) -> None:
    """Prints a layer, in place. With an overlay, it is printed under it."""
    layer = clipped(layer, frame(pixels))
    if layer.box.empty:
        return
    area = layer.box.slices
    source = _ink(layer.source, layer.box) if isinstance(layer.source, str) else layer.source
    if overlay and not (crossed := Box(*cv2.boundingRect(overlay.alpha[area]))).empty:
        source = source.copy() if source is layer.source else source
        seen, part = source[crossed.slices], crossed.moved(layer.box.x, layer.box.y).slices
        cv2.add(scaled(seen, overlay.keep[part]), overlay.add[part], dst=seen)
    if layer.coverage is None:
        pixels[area] = source
    else:
        blend(pixels[area], source, layer.coverage)


def _ink(colour: str, box: Box) -> Array:
    return _row(colour, 1 << box.width.bit_length())[:, : box.width].repeat(box.height, axis=0)


@lru_cache(64)
def _row(colour: str, width: int) -> Array:
    return solid(rgb(colour), (width, 1))
