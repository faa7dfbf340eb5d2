"""Combines aligned pictures, each with the parts that it hides."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.pixels import LEVELS, as_uint8, three
from specimen.importer.inpaint import spread

_BAND = 24  # rows that are sorted at once stay in the processor's cache
_SAME_LIGHT = 1.5
_LIGHT_WIDTH = 160
_FLAT = 12.0**2  # a variance of tones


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
    if not shown.any():
        return list(pictures)
    usual = np.median(small, axis=0).astype(np.float32)
    return [
        pixels
        if np.percentile(np.abs(usual - own)[shown], 80) < _SAME_LIGHT
        else _relit(pixels, own, usual, shown)
        for pixels, own in zip(pictures, small, strict=True)
    ]


def _relit(pixels: Array, small: Array, usual: Array, shown: Array) -> Array:
    """A tone curve, a smooth gain and a smooth veil of glare, from the `small` picture to the `usual`."""
    gain, veil, trusted = np.ones_like(usual), np.zeros_like(usual), shown
    for sigma in (10, 7, 5):
        wanted = (usual - veil) / gain
        curves = np.dstack([_curve(small[..., c][trusted], wanted[..., c][trusted]) for c in range(3)])
        own = cv2.LUT(small, curves)
        x, y, xx, xy = (spread(one, trusted, sigma) for one in (own, usual, own * own, own * usual))
        # A straight line through each neighbourhood's tones; where they are all one, it is gain alone.
        gain = ((xy - x * y + _FLAT * (y + 1) / (x + 1)) / (xx - x * x + _FLAT)).clip(0.25, 4)
        gain, veil = (cv2.GaussianBlur(one, (0, 0), sigma / 2) for one in (gain, y - gain * x))
        # What differs in one place only is a thing, and not the light.
        misfit = np.abs(own * gain + veil - usual).max(axis=2)
        trusted = shown & (misfit <= 4 * np.median(misfit[shown]) + 2 * sigma - 8)
    gain, veil = (cv2.resize(one, pixels.shape[1::-1]) for one in (gain, veil))
    return as_uint8(cv2.LUT(pixels, curves) * gain + veil)


def _curve(levels: Array, wanted: Array) -> Array:
    """A parabola, drawn towards no change where the picture has too few tones to say otherwise."""
    x = np.concatenate([levels, LEVELS[::32]]) / 255
    y = np.concatenate([wanted, LEVELS[::32] * wanted.mean() / (levels.mean() + 1e-6)])
    return np.polyval(np.polyfit(x, y, 2), LEVELS / 255).clip(0, None).astype(np.float32)
