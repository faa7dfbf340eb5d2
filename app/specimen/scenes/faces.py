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
        grey = cv2.cvtColor(rectified(pixels, turned, _PATCH.size, _MARGIN), cv2.COLOR_RGB2GRAY)
        faces = _cascade().detect_multi_scale(grey, 1.12, 1, (24, 24), (72, 72), min_neighbor_number=4)
        for face in faces:
            middle = np.array([face["c"] + face["width"] / 2, face["r"] + face["height"] / 2]) - _MARGIN
            if abs(middle[0] / _PATCH.width - 0.5) > 0.12:  # beside the text; a picture's is in its middle
                return project(between(_PATCH.quad, turned), middle)
    return None
