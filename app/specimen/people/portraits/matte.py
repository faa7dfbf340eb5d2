"""Separates a framed head and shoulders from their background."""

from functools import cache

import cv2
import numpy as np

from specimen.core.geometry import Array

_WORKING = (168, 216)
_SKULL = 61  # pixels across the tightest curve of a crown
_BROWS = 0.38
# Right halves of outlines, as shares of the frame: from the midline, and from the top.
_CERTAIN = (
    *((0, 0.17), (0.11, 0.19), (0.19, 0.26), (0.22, 0.36), (0.21, 0.52), (0.17, 0.68), (0.12, 0.8)),
    *((0.17, 0.89), (0.4, 0.98), (0.4, 1)),
)
_USUAL = (
    *((0, 0.08), (0.15, 0.1), (0.26, 0.18), (0.31, 0.32), (0.31, 0.52), (0.27, 0.66), (0.23, 0.75)),
    *((0.32, 0.82), (0.5, 0.89), (0.5, 1)),
)
_POSSIBLE = ((0, 0), (0.2, 0.015), (0.35, 0.11), (0.44, 0.3), (0.47, 0.55), (0.5, 0.68), (0.5, 1))


def cut_out(pixels: Array, reach: Array) -> Array:
    """The alpha of framed RGB pixels. Where `reach` is false, the pixels only carry on the picture's edge."""
    small = cv2.resize(pixels, _WORKING, interpolation=cv2.INTER_AREA)
    real = cv2.resize(reach.astype(np.uint8), _WORKING, interpolation=cv2.INTER_NEAREST) > 0
    certain, usual, possible = _outline(_CERTAIN), _outline(_USUAL), _outline(_POSSIBLE)
    labels = np.full(certain.shape, cv2.GC_BGD, np.uint8)
    labels[possible] = cv2.GC_PR_BGD
    labels[usual] = cv2.GC_PR_FGD
    labels[certain] = cv2.GC_FGD
    # Hair that is carried on above the picture's top edge would be learnt as a colour of the background.
    top = min(int(np.argmax(real[:, _WORKING[0] // 2])), _WORKING[1] // 3)
    cv2.setRNGSeed(0)  # GrabCut starts from k-means, which draws on this thread's generator
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small[top:], labels[top:], None, *models, 2, cv2.GC_INIT_WITH_MASK)  # type: ignore[call-overload]
    labels[:top] = labels[top]
    # Clothes can be carried on past the picture's edge, but hair has to be rounded off.
    low = np.arange(_WORKING[1])[:, None] > 0.6 * _WORKING[1]
    return _feathered(_tidied(((labels & 1) > 0) & (real | low | usual) | certain), pixels)


def _tidied(figure: Array) -> Array:
    """One piece, without holes. What sticks out of the round of a head is background."""
    figure = _opened(figure.astype(np.uint8), 9)
    crown = slice(round(_BROWS * len(figure)))
    figure[crown] = _opened(cv2.morphologyEx(figure, cv2.MORPH_CLOSE, _disc(15)), _SKULL)[crown]
    figure = cv2.medianBlur(figure, 11)
    contours, _ = cv2.findContours(figure, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros_like(figure), [max(contours, key=cv2.contourArea)], 0, 1, cv2.FILLED)


def _opened(figure: Array, diameter: int) -> Array:
    return cv2.morphologyEx(figure, cv2.MORPH_OPEN, _disc(diameter))


def _disc(diameter: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def _feathered(figure: Array, pixels: Array) -> Array:
    size = pixels.shape[1::-1]
    soft = cv2.resize(cv2.GaussianBlur(figure.astype(np.float32), (0, 0), 1.5), size)
    # The edge falls a little inside the figure, so that no rim of the old background stays.
    return np.round(255 * np.clip((soft - 0.5) / 0.38, 0, 1)).astype(np.uint8)


@cache
def _outline(half: tuple[tuple[float, float], ...]) -> Array:
    right = np.array([*half, (0, 1)])
    points = (np.vstack([right, right[::-1] * (-1, 1)]) + np.array([0.5, 0])) * _WORKING
    return cv2.fillPoly(np.zeros(_WORKING[::-1], np.uint8), [points.round().astype(np.int32)], 1) > 0
