"""Small operations on uint8 images, through OpenCV's vectorised paths."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array, Size

LEVELS = np.arange(256, dtype=np.float32)


def three(grey: Array) -> Array:
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def solid(colour: Sequence[float], size: Size) -> Array:
    """An image of one colour."""
    row = np.empty((1, size[0], len(colour)), np.uint8)
    row[:] = colour
    return np.repeat(row, size[1], axis=0)


def scaled(pixels: Array, factor: Array) -> Array:
    """Pixels times a uint8 image of the same shape, in which 255 stands for 1."""
    return cv2.multiply(pixels, factor, scale=1 / 255)


def blend(under: Array, over: Array, coverage: Array) -> None:
    """Lays `over` on `under`, in place. Where `coverage` is 0, `under` keeps its exact values."""
    if coverage.ndim < under.ndim:
        coverage = three(coverage)
    cv2.add(scaled(under, cv2.bitwise_not(coverage)), scaled(over, coverage), dst=under)


def blur(pixels: Array, sigma: float) -> Array:
    if sigma < 0.05:
        return pixels
    side = 2 * reach(sigma) + 1
    return cv2.GaussianBlur(pixels, (side, side), sigma, borderType=cv2.BORDER_REPLICATE)


def reach(sigma: float) -> int:
    """How many pixels `blur` spreads."""
    return 0 if sigma < 0.05 else max(1, round(2.6 * sigma))


def resized(pixels: Array, size: Size) -> Array:
    """Averaged when shrinking by half or more, else interpolated."""
    if pixels.shape[1::-1] == size:
        return pixels
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # averaging is quick only for an exact half
            pixels = cv2.resize(pixels, (width + width % 2, height + height % 2))
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def zoomed(pixels: Array, by: float) -> Array:
    size = max(1, round(pixels.shape[1] * by)), max(1, round(pixels.shape[0] * by))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if by < 1 else cv2.INTER_LINEAR)


def as_uint8(values: Array) -> Array:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)
