"""From an image to the card that the network sees, and from the network's maps to a score.

The network gives two maps of log odds, with a cell for each 16×16 pixels. One is for tampering, which is
local, so its worst cells count. The other is for a print or a screen, which shows everywhere, so its
mean does.
"""

import cv2
import numpy as np

from specimen.core import images
from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, Size, frame
from specimen.detectors.record import Calibration, Preprocessing
from specimen.detectors.transforms import seen
from specimen.scenes.quads import own_size

CELL = 16
MEAN, STD = 0.5, 0.25
_GAIN = 14
_WORST = 3  # cells; one letter covers about that many


def card_of(pixels: Array, steps: Preprocessing) -> tuple[Array, Array]:
    """The card, upright, and its corners in the image."""
    corners = seen(pixels, steps)
    if steps.resave_quality:
        pixels = images.decode(images.encode_jpeg(pixels, steps.resave_quality))
    size = own_size(corners)
    if (shrink := steps.size[0] / max(size)) < 1:
        size = max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))
    return cut_out(pixels, corners, size), corners


def cut_out(pixels: Array, corners: Array, size: Size) -> Array:
    whole = frame(pixels)
    return (
        pixels
        if size == whole.size and np.array_equal(corners, whole.quad)
        else rectify_quad(pixels, corners, size)
    )


def with_detail(pixels: Array) -> Array:
    """The network's six channels: the colours, and their fine detail, amplified and clipped.

    Beside black print, a wiped pattern, the edge of a cut-out or a halftone is so faint that a small network
    would take very long to notice it.
    """
    detail = cv2.addWeighted(pixels, _GAIN, cv2.GaussianBlur(pixels, (5, 5), 0), -_GAIN, 128)
    return cv2.merge([pixels, detail])


def network_input(card: Array) -> Array:
    """A whole card, in whole cells."""
    height, width = card.shape[:2]
    return with_detail(cv2.copyMakeBorder(card, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REFLECT))


def evidence(maps: Array) -> Array:
    """For tampering, and for a print or a screen."""
    return np.array([np.sort(maps[0], axis=None)[-_WORST:].mean(), maps[1].mean()])


def log_odds(found: Array, calibration: Calibration) -> Array:
    """Of each of the two causes; `found` is evidence, in its last axis."""
    return found * calibration.slopes + calibration.offsets
