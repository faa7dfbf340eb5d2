"""Measures the light, blur and noise on the document in a photo, so that another can be given the same."""

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyvander2d

from specimen.core.alignment import rectify_quad
from specimen.core.geometry import Array, bounds, frame
from specimen.scenes.quads import side_lengths
from specimen.scenes.scene import Slot

_LIGHT_SIZE = (12, 8)
_CELLS = (24, 16)
_CELL = 10  # pixels of the rectified document
_PAPER = 0.9  # how bright a document's palest paper is, beside a white card
_TERMS = (np.add.outer(np.arange(4), np.arange(4)) <= 3).ravel()  # a cubic cannot follow a portrait


def measure(pixels: Array, quad: Array) -> Slot:
    around = bounds(quad).padded(int(0.1 * side_lengths(quad).min())).intersection(frame(pixels))
    grey = cv2.cvtColor(pixels[around.slices].astype(np.float32), cv2.COLOR_RGB2GRAY)
    inside = np.zeros(grey.shape, np.uint8)
    shrunk = quad + 0.05 * (quad.mean(axis=0) - quad) - (around.x, around.y)
    cv2.fillConvexPoly(inside, shrunk.astype(np.int32), 1)
    return Slot(quad, _light(pixels, quad), _blur(grey, inside > 0), _noise(grey))


def _light(pixels: Array, quad: Array) -> Array:
    """A smooth surface over the brightest paper: print only ever darkens it."""
    (columns, rows), ring = _CELLS, 2
    patch = rectify_quad(pixels, quad, (columns * _CELL * 2, rows * _CELL * 2), ring * _CELL * 2)
    patch = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    cells = patch.reshape(rows + 2 * ring, _CELL, columns + 2 * ring, _CELL, 3)
    paper = np.log(np.percentile(cells, 85, axis=(1, 3)) / 255 + 1e-3)
    own = paper[ring:-ring, ring:-ring].reshape(-1, 3)

    basis, weights = _basis(_CELLS), np.ones(len(own))
    # Where a dark band leaves no paper to go by, the light is taken to bend little.
    stiffness = np.diag([0.0] + [0.4] * (basis.shape[1] - 1))
    for tolerance in (0.4, 0.2, 0.1, 0.06, 0.04, 0.04, 0.04):
        fit = np.linalg.solve(basis.T * weights @ basis + stiffness, basis.T * weights @ own)
        above = (own - basis @ fit).mean(axis=1)
        weights = np.where(above > 0, 1, 0.6 / (1 + (above / tolerance) ** 4))

    # Paler paper around the document is a better white than the document, which may be tinted.
    edge = np.pad((basis @ fit).reshape(rows, columns, 3), ((ring, ring), (ring, ring), (0, 0)), "edge")
    outermost = np.pad(np.zeros(np.array(paper.shape[:2]) - 2, bool), 1, constant_values=True)
    around = np.median((paper - edge)[outermost], axis=0)
    to_white = np.exp(around.clip(None, 0.35)) if around.min() > -0.02 and around.max() > 0.05 else 1
    light = np.exp(_basis(_LIGHT_SIZE) @ fit) * to_white / _PAPER
    return light.clip(0.01, 1).reshape(*_LIGHT_SIZE[::-1], 3).astype(np.float32)


def _basis(size: tuple[int, int]) -> Array:
    x, y = np.meshgrid(*((np.arange(count) + 0.5) / count * 2 - 1 for count in size))
    return polyvander2d(x.ravel(), y.ravel(), (3, 3))[:, _TERMS]


def _blur(grey: Array, inside: Array) -> float:
    """A sharp edge loses much of its slope when it is blurred again, and a soft one little."""
    sigma = 1.0
    for _ in range(2):  # the second time at the scale of the first answer, where noise matters less
        first, second = max(0.7, 0.6 * sigma), max(1.2, sigma)
        steep, gentle = _slope(grey, first), _slope(grey, second)
        crests = inside & (steep >= 0.98 * cv2.dilate(steep, np.ones((3, 3))))
        crests &= steep > 0.4 * np.percentile(steep[inside], 99.5) + 0.2
        if not crests.any():
            break
        # Thin strokes lose more than the step that the formula is for, so those that lose least are taken.
        ratio = max(1.01, np.percentile(steep[crests] / (gentle[crests] + 1e-6), 8) ** 2)
        variance = (second**2 - ratio * first**2) / (ratio - 1) - 0.5  # less the spread of Sobel's kernel
        sigma = float(np.sqrt(np.clip(variance, 0.16, 100)))
    return sigma


def _slope(grey: Array, sigma: float) -> Array:
    smooth = cv2.GaussianBlur(grey, (0, 0), sigma)
    return cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8))


def _noise(grey: Array) -> float:
    """The fine detail in the flattest places that are not burnt out."""
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 1.2)
    level, power = (cv2.blur(values, (9, 9))[4::9, 4::9] for values in (grey, detail**2))
    usable = power[(level > 20) & (level < 248)]
    # The factor makes up for what the filter takes from white noise, and for picking the quietest blocks.
    return 1.2 * float(np.sqrt(max(0, np.percentile(usable, 10)))) if usable.size else 0.0
