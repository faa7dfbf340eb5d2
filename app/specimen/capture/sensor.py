"""From the light that reaches a phone to its pixels: gain, blur, noise and sharpening."""

import cv2
import numpy as np

from specimen.capture.noise import grain, random_bytes
from specimen.core.geometry import Array, frame
from specimen.core.pixels import LEVELS, as_uint8, blur, grey, three

_UNIT = 160
"""What stands for a gain of 1 in a uint8 map."""
_BLOTCH = 6
"""Pixels across a blotch of colour noise."""
_READ_NOISE = 0.2
"""Its share of the variance at mid grey; the rest is shot noise."""


def expose(pixels: Array, gain: Array, colour_noise: float, rng: np.random.Generator) -> None:
    """Multiplies by a small gain map, in place. Colour noise rides on the map, since it is coarse too."""
    size = frame(pixels).size
    coarse = max(2, size[0] // _BLOTCH), max(2, size[1] // _BLOTCH)
    smooth = cv2.resize(gain * _UNIT, coarse)
    # Even without colour noise, a little of it dithers the steps of the map away.
    spread = max(colour_noise * _UNIT / 128 * 12**0.5, 1) / 256
    rough = cv2.addWeighted(
        smooth, 1, random_bytes(rng, *smooth.shape), spread, -127.5 * spread, dtype=cv2.CV_8U
    )
    cv2.multiply(pixels, cv2.resize(rough, size), dst=pixels, scale=1 / _UNIT)


def smear(pixels: Array, defocus: float, length: float, angle: float) -> Array:
    pixels = blur(pixels, defocus)
    if length < 0.5:
        return pixels
    half = int(length / 2) + 1
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    kernel = np.clip(1 - np.abs(y * cos - x * sin), 0, 1) * np.clip(
        length / 2 + 0.5 - np.abs(x * cos + y * sin), 0, 1
    )
    return cv2.filter2D(
        pixels, -1, (kernel / kernel.sum()).astype(np.float32), borderType=cv2.BORDER_REPLICATE
    )


def develop(pixels: Array, noise: float, sharpening: float, rng: np.random.Generator) -> None:
    """Adds noise, then sharpens, in place. Like a phone, it does both to brightness alone."""
    clean = grey(pixels)
    sd = np.sqrt(_READ_NOISE + (1 - _READ_NOISE) * LEVELS / 128)
    speckle = cv2.multiply(
        grain(rng, frame(pixels).size, 32),
        cv2.LUT(clean, as_uint8(sd * 64).view(np.int8)),
        scale=noise / (32 * 64),
    )
    change: Array = speckle.view(np.uint8) ^ 128  # signed, about 128
    if sharpening:
        noisy = cv2.addWeighted(clean, 1, change, 1, -128)
        detail = cv2.addWeighted(noisy, sharpening, cv2.GaussianBlur(noisy, (5, 5), 0), -sharpening, 128)
        change = cv2.addWeighted(change, 1, detail, 1, -128)
    cv2.addWeighted(pixels, 1, three(change), 1, -128, dst=pixels)
