"""Finds the face in a picture, and brings it to the passport framing."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, Size, rotation, scaling, translation, warp
from specimen.core.pixels import zoomed
from specimen.people.portraits.cascade import clearest_face
from specimen.people.portraits.illustrated import Illustrated
from specimen.people.portraits.model import EYE_LINE, Wish

_WORKING = 448  # pixels along the picture's longer side
_ROUNDS = (
    *((zoom, (28, _WORKING), turn) for zoom in (0.5, -0.5) for turn in (0, -14, 14)),
    (0.9, (28, 56), 0),
    (-0.9, (28, 56), 0),
)
# For a face in hard light or under a brim: with its shadows lifted, and only at a portrait's size.
_HARD_LIGHT = tuple((zoom, (36, _WORKING), turn) for zoom in (0.4, -0.4) for turn in (0, 7, -7, 14, -14))
_LEAST, _LEAST_IN_HARD_LIGHT = 17, 12

# The cascade's box wanders and knows no tilt, so it is adjusted, in a small frame, to match an average face.
_SMALL = (84, 108)
_FEATURES = Box(22, 37, 40, 42)  # brows to below the mouth
_LEEWAY = 4


@dataclass(frozen=True)
class Face:
    to_frame: Array  # the homography from the picture to the small frame
    votes: int


def find_face(pixels: Array) -> Face | None:
    """The clearest face in RGB pixels."""
    shrink = _WORKING / max(pixels.shape[:2])
    grey = zoomed(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), shrink)
    window, votes = clearest_face(grey, _ROUNDS)
    if votes < _LEAST:
        window, votes = clearest_face(cv2.createCLAHE(3, (4, 4)).apply(grey), _HARD_LIGHT)
        if votes < _LEAST_IN_HARD_LIGHT:
            return None
    return Face(_adjusted(grey, _from_box(*window)) @ scaling(shrink, shrink), votes)


def to_frame(face: Face, size: Size) -> Array:
    """The homography from the picture to the passport framing at this size."""
    return scaling(size[0] / _SMALL[0], size[1] / _SMALL[1]) @ face.to_frame


def framed(pixels: Array, face: Face, size: Size) -> tuple[Array, Array]:
    """The picture in the passport framing with its edges carried on, and a mask of its real reach."""
    shrink = min(1.0, _zoom(to_frame(face, size)))
    pixels, homography = zoomed(pixels, shrink), to_frame(face, size) @ scaling(1 / shrink, 1 / shrink)
    region = Box(0, 0, *size)
    reach = warp(np.full(pixels.shape[:2], 255, np.uint8), homography, region) == 255
    return warp(pixels, homography, region, cv2.BORDER_REPLICATE, cv2.INTER_CUBIC), reach


def _from_box(x: float, y: float, side: float, turn: float) -> Array:
    zoom = 0.62 * _SMALL[0] / side
    eyes = translation(0, 0.11 * side) @ rotation(turn) @ translation(-x, -y)
    return translation(_SMALL[0] / 2, EYE_LINE * _SMALL[1]) @ scaling(zoom, zoom) @ eyes


def _adjusted(grey: Array, to_frame: Array) -> Array:
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.4 / _zoom(to_frame))
    x, y = _SMALL[0] / 2, EYE_LINE * _SMALL[1]
    tries = []
    for zoom, turn in product((0.92, 0.96, 1, 1.04, 1.08), range(-12, 13, 3)):
        moved = translation(x, y) @ rotation(turn) @ scaling(zoom, zoom) @ translation(-x, -y) @ to_frame
        detail = _detail(warp(smooth, moved, Box(0, 0, *_SMALL), cv2.BORDER_REPLICATE))
        scores = cv2.matchTemplate(
            detail[_FEATURES.padded(_LEEWAY).slices], _average_face(), cv2.TM_CCOEFF_NORMED
        )
        _, likeness, _, (right, down) = cv2.minMaxLoc(scores)
        doubt = 4 * (zoom - 1) ** 2 + (turn / 70) ** 2  # a large change has to earn its place
        tries.append((likeness - doubt, translation(_LEEWAY - right, _LEEWAY - down) @ moved))
    return max(tries, key=lambda tried: tried[0])[1]


def _detail(grey: Array) -> Array:
    """Local contrast, which is much the same for any skin tone and light."""
    level = np.log(grey.astype(np.float32) + 12)
    detail = cv2.GaussianBlur(level, (0, 0), 1.2) - cv2.GaussianBlur(level, (0, 0), 4)
    return np.tanh(detail / (1.5 * cv2.blur(np.abs(detail), (25, 25)) + 0.02))


@cache
def _average_face() -> Array:
    faces = Illustrated()
    drawn = [faces.image(faces.choose(Wish(), seed, "").id, _SMALL) for seed in range(48)]
    mean = np.mean([_detail(cv2.cvtColor(face, cv2.COLOR_RGBA2GRAY)) for face in drawn], axis=0)
    return (mean + mean[:, ::-1])[_FEATURES.slices] / 2


def _zoom(homography: Array) -> float:
    return float(np.hypot(*homography[:2, 0]))
