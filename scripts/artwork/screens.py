"""Patterns that cover a whole sheet, as arrays from 0 to 1, and the colours that print them."""

from collections.abc import Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.parameters import rgb


def ruling(phase: Array, width: Array | float = 0.7) -> Array:
    """Lines, `width` pixels wide, along which `phase` is a whole number."""
    slope = np.hypot(*np.gradient(phase)) + 1e-6
    distance = np.abs(phase - np.round(phase)) / slope
    return np.clip(np.minimum(distance + 0.5, width / 2) - np.maximum(distance - 0.5, -width / 2), 0, 1)


def relief(shape: Array, height: float, softness: float = 2) -> Array:
    """How far to push a ruling's lines aside, for a shape to stand out as on a coin."""
    return height * blurred(shape, softness)


def blurred(shape: Array, softness: float) -> Array:
    return cv2.GaussianBlur(shape.astype(np.float32), (0, 0), softness)


def ramp(values: Array, start: float, end: float) -> Array:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def terrain(x: Array, y: Array, scale: float, seed: int) -> Array:
    """Rolling ground, between about -1 and 1, with hills about `scale` apart."""
    ground = np.zeros_like(x)
    for index in range(1, 10):
        # Multiples of the golden angle never line up, and need no random generator that might change.
        heading, pitch = 2.39996 * (index + seed), 1.26**index * 4 / scale
        along = x * float(np.cos(heading)) + y * float(np.sin(heading))
        ground += np.sin(pitch * along + index * index * seed) / 1.36**index
    return ground


def iris(position: Array, colours: Sequence[str]) -> Array:
    """Rainbow printing: colours that run into each other as `position` goes from 0 to 1."""
    levels = np.array([rgb(colour) for colour in colours]) / 255
    stops = np.linspace(0, 1, len(colours))
    return np.stack([np.interp(position, stops, channel) for channel in levels.T], -1).astype(np.float32)


def cells(values: Array, size: float) -> Array:
    """The signed distance to the nearest multiple of `size`."""
    return (values + size / 2) % size - size / 2


def halftone(x: Array, y: Array, pitch: float, radius: Array | float) -> Array:
    """Round dots on a diagonal grid."""
    reach = np.hypot(cells((x + y) * 0.7071, pitch), cells((x - y) * 0.7071, pitch))
    return np.clip(radius - reach + 0.5, 0, 1) * np.clip(2 * radius, 0, 1)


def honeycomb(x: Array, y: Array, size: float) -> Array:
    """Rises from 0 in the middle of each hexagon to 1 on its walls, which are `size` apart."""
    rise = size * 3**0.5
    lattices = [np.abs([cells(x + size * by, size), cells(y + rise * by, rise)]) for by in (0, 0.5)]
    return np.min([np.maximum(u, u / 2 + v * 0.866) for u, v in lattices], axis=0) * 2 / size


def star_tiles(x: Array, y: Array, size: float) -> Array:
    """Eight-pointed stars with crosses between them: 0 in the middle of a star, and 1 on its outline."""
    u, v = np.abs(cells(x, size)), np.abs(cells(y, size))
    return np.minimum(np.maximum(u, v), (u + v) * 0.7071) / (0.3536 * size)


def scales(x: Array, y: Array, radius: float) -> Array:
    """Overlapping scales: the distance from the middle of the scale on top, as a share of its radius."""
    row = np.floor(y / radius)
    upper, lower = (np.hypot(cells(x + at * radius, 2 * radius), y - at * radius) for at in (row, row + 1))
    return np.where(upper < radius, upper, lower) / radius
