"""How alike a sample and its twin look, both in the artwork's frame."""

from collections.abc import Iterable

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey

_WINDOW = 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_COLOUR_CELL = 8


def ssim_map(first: Array, second: Array) -> Array:
    """Grey SSIM at each pixel, as scikit-image's defaults define it, in a fifth of its time."""

    def mean(values: Array) -> Array:
        return cv2.blur(values, (_WINDOW, _WINDOW))

    a, b = (grey(pixels).astype(np.float32) - 128 for pixels in (first, second))  # centred, for precision
    mean_a, mean_b, unbiased = mean(a), mean(b), _WINDOW**2 / (_WINDOW**2 - 1)
    variances = mean(a * a + b * b) - mean_a * mean_a - mean_b * mean_b
    covariance = mean(a * b) - mean_a * mean_b
    mean_a += 128
    mean_b += 128
    brightness = (2 * mean_a * mean_b + _C1) / (mean_a * mean_a + mean_b * mean_b + _C1)
    return brightness * (2 * unbiased * covariance + _C2) / (unbiased * variances + _C2)


def ssim_of(similarity: Array, box: Box) -> float | None:
    """What scikit-image gives for the two crops to a box; None if its window does not fit."""
    inner = box.intersection(frame(similarity)).padded(-(_WINDOW // 2))
    return None if inner.empty else float(similarity[inner.slices].mean(dtype=float))


def outside(boxes: Iterable[Box], card: Array) -> Array:
    """A mask of the card, without the boxes."""
    mask = np.full(card.shape[:2], 255, np.uint8)
    for box in boxes:
        mask[box.padded(_WINDOW // 2).intersection(frame(card)).slices] = 0
    return mask


def colour_difference(first: Array, second: Array, mask: Array) -> float:
    """The mean CIE76 ΔE of small cells."""
    size = first.shape[1] // _COLOUR_CELL, first.shape[0] // _COLOUR_CELL
    whole = np.s_[: size[1] * _COLOUR_CELL, : size[0] * _COLOUR_CELL]
    a, b, used = (cv2.resize(p[whole], size, interpolation=cv2.INTER_AREA) for p in (first, second, mask))
    a, b = (cv2.cvtColor(p.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) for p in (a, b))
    return cv2.mean(np.linalg.norm(a - b, axis=2), (used == 255).view(np.uint8))[0]
