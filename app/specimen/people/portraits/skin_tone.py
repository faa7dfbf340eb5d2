"""Skin tone as the individual typology angle (ITA), in the bands of Del Bino and colleagues."""

from bisect import bisect

import cv2
import numpy as np

from specimen.core.geometry import Array

SKIN_TONES = ("dark", "brown", "tan", "intermediate", "light", "very light")
_LIMITS = (-30, 10, 28, 41, 55)  # degrees
# Below each eye, and between the brows: left, top, right and bottom, as shares of the passport framing.
_PATCHES = ((0.33, 0.49, 0.42, 0.56), (0.58, 0.49, 0.67, 0.56), (0.46, 0.33, 0.54, 0.42))


def skin_of(face: Array) -> Array:
    """The colour of a framed face. The median leaves out highlights, hair and the frame of glasses."""
    boxes = np.round(np.array(_PATCHES) * np.tile(face.shape[1::-1], 2)).astype(int)
    return np.median(
        np.vstack([face[y:low, x:right, :3].reshape(-1, 3) for x, y, right, low in boxes]), axis=0
    )


def skin_tone(colour: Array) -> str:
    lightness, _, yellow = cv2.cvtColor(colour.astype(np.float32)[None, None] / 255, cv2.COLOR_RGB2Lab)[0, 0]
    if np.ptp(colour) < 4:  # a grey picture has no angle
        return ""
    return SKIN_TONES[bisect(_LIMITS, np.degrees(np.arctan2(lightness - 50, max(yellow, 1))))]
