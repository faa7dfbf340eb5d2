"""Draws illustrated faces."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Size
from specimen.people.portraits.model import Portrait

_SKIN = {"light": (236, 196, 172), "medium": (214, 164, 128), "tan": (170, 116, 80), "dark": (104, 68, 48)}


def draw(portrait: Portrait, seed: int, size: Size) -> Array:
    pixels = np.zeros((360, 280, 4), np.uint8)
    cv2.ellipse(pixels, (140, 380), (150, 90), 0, 0, 360, (seed & 127, seed >> 8 & 127, 90, 255), -1)
    cv2.ellipse(pixels, (140, 135), (88, 100), 0, 0, 360, (50, 35, 25, 255), -1)
    cv2.ellipse(pixels, (140, 175), (76, 106), 0, 0, 360, (*_SKIN[portrait.group], 255), -1)
    for x, y, half in ((106, 155, 12), (174, 155, 12), (140, 230, 26)):
        cv2.ellipse(pixels, (x, y), (half, 5), 0, 0, 360, (70, 35, 30, 255), -1)
    return cv2.resize(pixels, size)
