"""Tells whether a quad holds a portrait, which few other oblongs in a photo do."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, between, project
from specimen.scenes.quads import rectified

_PATCH = Box(0, 0, 180, 120)
_MARGIN = 12


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())


def face_in(pixels: Array, quad: Array) -> Array | None:
    """The middle of a face of a portrait's size, in a quad that is clockwise with a long side first."""
    for turned in (quad, np.roll(quad, 2, axis=0)):
        faces = _cascade().detect_multi_scale(_patch(pixels, turned), 1.12, 1, (24, 24), (72, 72), 4)
        if (middle := _beside_the_text(faces)) is not None:
            return project(between(_PATCH.quad, turned), middle)
    return None


def upright(pixels: Array, quad: Array) -> Array:
    """The quad, from its opposite corner if the portrait is clearly more like a face that way up."""
    patch = _patch(pixels, quad)
    # An inverted face gets a few votes too, so the way up that gets more wins.
    for votes, inverted in ((7, False), (7, True), (4, False), (4, True), (2, False), (2, True)):
        grey = patch[::-1, ::-1] if inverted else patch
        faces = _cascade().detect_multi_scale(grey, 1.15, 1.5, (26, 26), (60, 60), votes)
        if _beside_the_text(faces) is not None:
            return np.roll(quad, 2 * inverted, axis=0)
    return quad


def _patch(pixels: Array, quad: Array) -> Array:
    return cv2.cvtColor(rectified(pixels, quad, _PATCH.size, _MARGIN), cv2.COLOR_RGB2GRAY)


def _beside_the_text(faces: list[dict[str, int]]) -> Array | None:
    """The middle of the first face that is: a picture has its face in the middle."""
    middles = (np.array([f["c"] + f["width"] / 2, f["r"] + f["height"] / 2]) - _MARGIN for f in faces)
    return next((middle for middle in middles if abs(middle[0] / _PATCH.width - 0.5) > 0.12), None)
