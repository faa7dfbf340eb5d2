"""Takes a device's light out of a sample and measures its blur, so that the print can be fitted alone."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from specimen.core.alignment import Design
from specimen.core.geometry import Array, frame
from specimen.core.pixels import as_uint8, grey

_CELL = 8
_KERNEL = 9
_PLACES = 12_000


@dataclass(frozen=True)
class Developed:
    pixels: Array
    """The card in the artwork's own tones."""
    kernel: Array | None
    """All that blurred, sharpened or moved the artwork; None where nothing did."""

    def seen(self, values: Array) -> Array:
        """Float values in the artwork's frame, as the device would show them."""
        return values if self.kernel is None else cv2.filter2D(values, -1, self.kernel)


def develop(card: Array, artwork: Design) -> Developed:
    even = card / _light(card, artwork)
    ours, theirs = artwork.grey.astype(np.float32), grey(even)
    half = _KERNEL // 2
    y, x = np.nonzero(cv2.erode(artwork.static, np.ones((_KERNEL, _KERNEL), np.uint8)))
    # Edges tell most, and are too few to be met by chance.
    edges = cv2.blur(np.abs(cv2.Laplacian(ours, -1)), (7, 7))[y, x]
    chosen = np.argsort(-edges)[: 4 * _PLACES : 4]
    y, x = y[chosen], x[chosen]
    if len(y) < 10 * _KERNEL**2:
        return Developed(as_uint8(even), None)
    windows = sliding_window_view(ours, (_KERNEL, _KERNEL))[y - half, x - half].reshape(len(y), -1)
    level = float(windows.mean())
    terms = np.column_stack([windows - level, np.full(len(y), 100)]).astype(float)
    change, weights = theirs[y, x] - ours[y, x], np.ones(len(y))
    for _ in range(2):  # the second time without glare, fingers and wear
        found = np.linalg.solve(
            terms.T * weights @ terms + 0.2 * len(y) * np.eye(terms.shape[1]), terms.T * weights @ change
        )
        missed = change - terms @ found
        weights = 1 / (1 + (missed / (4 * np.median(np.abs(missed)) + 1)) ** 2)
    kernel = found[:-1].reshape(_KERNEL, _KERNEL)
    unchanged = np.abs(kernel).max() < 0.04
    kernel[half, half] += 1
    contrast = max(float(kernel.sum()), 0.2)
    pixels = as_uint8((even - level - 100 * found[-1]) / contrast + level)
    return Developed(pixels, None if unchanged else (kernel / contrast).astype(np.float32))


def _light(card: Array, artwork: Design) -> Array:
    """The gain on each channel, carried smoothly over the fields from the artwork around them."""
    size = card.shape[1] // _CELL, card.shape[0] // _CELL
    theirs, ours, static = (
        cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        for pixels in (card, artwork.pixels, artwork.static)
    )

    def spread(values: Array) -> Array:
        values = (values + 1) * (static[..., None] > 250)
        return cv2.GaussianBlur(values, (0, 0), 3) + 0.02 * cv2.GaussianBlur(values, (0, 0), 14) + 1e-9

    return cv2.resize(spread(theirs) / spread(ours), frame(card).size)
