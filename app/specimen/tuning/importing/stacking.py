"""Combines aligned pictures, each with the parts that it hides."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.pixels import three
from specimen.tuning.importing.inpainting import spread

_BAND = 24  # rows that are sorted at once stay in the processor's cache
_SAME_LIGHT = 1.5
_LIGHT_WIDTH = 160


def median_of(pictures: Sequence[Array], hidden: Sequence[Array]) -> tuple[Array, Array]:
    """Each pixel's median over the pictures that show it, and how many do."""
    count = sum((~mask for mask in hidden), np.zeros(hidden[0].shape, np.int16))
    median = np.empty_like(pictures[0])
    for top in range(0, len(median), _BAND):
        rows = slice(top, top + _BAND)
        layers = [
            cv2.max(pixels[rows], three(mask[rows].view(np.uint8) * 255))
            for pixels, mask in zip(pictures, hidden, strict=True)
        ]
        # An odd-even sort of whole layers is ten times as quick as NumPy's sort along a short axis.
        for turn in range(len(layers)):
            for i in range(turn % 2, len(layers) - 1, 2):
                layers[i], layers[i + 1] = (
                    cv2.min(layers[i], layers[i + 1]),
                    cv2.max(layers[i], layers[i + 1]),
                )
        shown, ordered = count[rows].ravel(), np.stack(layers).reshape(len(layers), -1, 3)
        low, high = (ordered[rank, np.arange(len(shown))] for rank in ((shown - 1) // 2, shown // 2))
        median[rows] = cv2.addWeighted(low, 0.5, high, 0.5, 0).reshape(median[rows].shape)
    return median, count


def evenly_lit(pictures: Sequence[Array], hidden: Sequence[Array]) -> list[Array]:
    """The pictures under their median light. One that is lit so already comes back untouched."""
    height, width = hidden[0].shape
    size = _LIGHT_WIDTH, round(_LIGHT_WIDTH * height / width)
    small = [cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) for pixels in pictures]
    holes = [cv2.resize(mask.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) > 0 for mask in hidden]
    shown = ~np.any(holes, axis=0)
    usual = np.median(small, axis=0).astype(np.float32) + 8
    lit = []
    for pixels, own in zip(pictures, small, strict=True):
        if not shown.any() or np.percentile(np.abs(usual - 8 - own)[shown], 80) < _SAME_LIGHT:
            lit.append(pixels)
            continue
        ratio, trusted = usual / (own + np.float32(8)), shown
        for sigma in (8, 5, 3):  # what differs in one place only is a thing, and not the light
            gain = spread(ratio, trusted, sigma)
            misfit = np.abs(ratio - gain).max(axis=2)
            trusted = shown & (misfit <= 3 * np.median(misfit[shown]) + 0.005)
        lit.append(
            np.clip((pixels + np.float32(8)) * cv2.resize(gain, (width, height)) - 7.5, 0, 255).astype(
                np.uint8
            )
        )
    return lit
