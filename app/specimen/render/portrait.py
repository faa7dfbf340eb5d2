"""Prints a face in its box."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box
from specimen.core.parameters import rgb
from specimen.core.pixels import LEVELS, as_uint8, blend, blur, grey, resized, solid, three
from specimen.render.layer import Layer
from specimen.template.parameters import PortraitParameters

_EYE_LINE = 0.43


def draw_portrait(face: Array, box: Box, style: PortraitParameters) -> Layer:
    """`face` is RGBA, of any size. The box moves by whole pixels, and the face in it by the remainder."""
    dx, dy = round(style.offset_x), round(style.offset_y)
    face = blur(_framed(face, box, style.zoom, style.offset_x - dx, style.offset_y - dy), style.softness)
    alpha = cv2.extractChannel(face, 3)
    # Black and white needs a third of the work, until the last step.
    pixels = cv2.cvtColor(face, cv2.COLOR_RGBA2RGB if style.saturation else cv2.COLOR_RGBA2GRAY)
    if style.background_opacity:
        colour = np.array([[rgb(style.background)]], np.uint8)
        ground = (
            solid(colour[0, 0], box.size) if style.saturation else np.full_like(pixels, grey(colour)[0, 0])
        )
        blend(ground, pixels, alpha)
        pixels = ground
    if style.saturation not in (0, 1):
        pixels = cv2.addWeighted(pixels, style.saturation, three(grey(pixels)), 1 - style.saturation, 0)
    if (style.brightness, style.contrast) != (1, 1):
        pixels = cv2.LUT(pixels, as_uint8(((LEVELS - 128) * style.contrast + 128) * style.brightness))
    coverage = None
    if (style.opacity, style.background_opacity) != (1, 1):
        behind = style.background_opacity
        coverage = cv2.convertScaleAbs(
            alpha, alpha=style.opacity * (1 - behind), beta=255 * style.opacity * behind
        )
    return Layer(box.moved(dx, dy), pixels if style.saturation else three(pixels), coverage)


def _framed(face: Array, box: Box, zoom: float, dx: float, dy: float) -> Array:
    height, width = face.shape[:2]
    cover = max(box.width / width, box.height / height)
    face = resized(face, (round(width * cover), round(height * cover)))
    height, width = face.shape[:2]
    if (zoom, dx, dy) == (1, 0, 0):
        return face[Box((width - box.width) // 2, (height - box.height) // 2, *box.size).slices]
    x = (box.width - width * zoom) / 2 + dx
    y = (box.height - height * zoom) * _EYE_LINE + dy
    return cv2.warpAffine(
        face, np.array([[zoom, 0, x], [0, zoom, y]]), box.size, borderMode=cv2.BORDER_REPLICATE
    )
