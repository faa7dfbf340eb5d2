"""The order and the true shape of a document's corners in a photo."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Size

_FOCAL_LENGTH = 0.8  # of a phone's main camera, in long sides of its photo


def proportions(quads: Array, size: Size) -> tuple[Array, Array]:
    """For quads (…, 4, 2) as rectangles that a phone saw: first side over second, and the corner's cosine.

    The cosine is near 0 if the quad can be a rectangle at all.
    """
    flat = (quads - np.array(size) / 2) / (_FOCAL_LENGTH * max(size))
    a, b, c, d = np.moveaxis(np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1), -2, 0)

    def side(towards: Array, other: Array) -> Array:
        # Opposite corners of a parallelogram have equal sums, which fixes each corner's depth along its ray.
        normal = np.cross(other, c)
        depth = (a * normal).sum(-1, keepdims=True) / (towards * normal).sum(-1, keepdims=True)
        return depth * towards - a

    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = side(b, d), side(d, b)
        width, height = np.linalg.norm(first, axis=-1), np.linalg.norm(second, axis=-1)
        return width / height, (first * second).sum(-1) / (width * height)


def ordered(quad: Array, size: Size, *, keep_start: bool = False) -> Array:
    """Clockwise, long side first, from the upper long side.

    With `keep_start`, a quad that is already clockwise with a long side first stays as it is: whoever marked
    it knew where the text's top left was.
    """
    if cv2.contourArea(quad.astype(np.float32), oriented=True) < 0:
        quad, keep_start = quad[::-1], False
    if proportions(quad, size)[0] < 1:
        quad, keep_start = np.roll(quad, 1, axis=0), False
    return quad if keep_start or quad[1, 0] >= quad[0, 0] else np.roll(quad, 2, axis=0)


def side_lengths(quads: Array) -> Array:
    return np.linalg.norm(np.roll(quads, -1, axis=-2) - quads, axis=-1)


def own_size(quad: Array, least: int = 1, most: int = 4096) -> Size:
    """The size at which a quad is rectified without loss or gain of resolution."""
    across, down = side_lengths(quad).clip(least, most).reshape(2, 2).mean(axis=0).tolist()
    return round(across), round(down)
