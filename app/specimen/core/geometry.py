"""Boxes, quads and homographies.

Coordinates are pixels from the top left corner of the image, so the centre of the first pixel is (0.5, 0.5).
A quad is a 4×2 array that runs clockwise from its text's top left. A homography is a 3×3 array.
"""

from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]  # width, height


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    @property
    def quad(self) -> Array:
        x, y, right, bottom = self.x, self.y, self.right, self.bottom
        return np.array([[x, y], [right, y], [right, bottom], [x, bottom]], float)

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.x + dx, self.y + dy, self.width, self.height)

    def padded(self, by: int) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def intersection(self, other: "Box") -> "Box":
        (x, y, width, height), (u, v, across, down) = self, other
        left, top = max(x, u), max(y, v)
        return Box(
            left, top, max(0, min(x + width, u + across) - left), max(0, min(y + height, v + down) - top)
        )

    def union(self, other: "Box") -> "Box":
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Box(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def within(self, other: "Box") -> "Box":
        """This box in the coordinates of a crop to `other`."""
        return self.moved(-other.x, -other.y)


def frame(pixels: Array) -> Box:
    """The box of a whole image."""
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def bounds(points: Array) -> Box:
    """The smallest box that holds the points."""
    x, y = np.floor(points.min(axis=0)).astype(int).tolist()
    right, bottom = np.ceil(points.max(axis=0)).astype(int).tolist()
    return Box(x, y, right - x, bottom - y)


def project(homography: Array, points: Array) -> Array:
    """Points of any shape (…, 2) through a homography."""
    return cv2.perspectiveTransform(np.asarray(points, float).reshape(-1, 1, 2), homography).reshape(
        np.shape(points)
    )


def between(source: Array, target: Array) -> Array:
    """The homography that takes one quad to another."""
    return cv2.getPerspectiveTransform(np.asarray(source, np.float32), np.asarray(target, np.float32))


def translation(dx: float, dy: float) -> Array:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]], float)


def scaling(x: float, y: float) -> Array:
    return np.diag([x, y, 1.0])


def rotation(degrees: float) -> Array:
    """Clockwise on the screen, about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def warp(
    pixels: Array,
    homography: Array,
    region: Box,
    border: int = cv2.BORDER_CONSTANT,
    interpolation: int = cv2.INTER_LINEAR,
) -> Array:
    """The part `region` of the image that the homography makes of `pixels`."""
    # OpenCV puts whole coordinates at pixel centres.
    matrix = translation(-region.x - 0.5, -region.y - 0.5) @ homography @ translation(0.5, 0.5)
    if matrix[2, 0] == 0 and matrix[2, 1] == 0:
        affine = matrix[:2] / matrix[2, 2]
        return cv2.warpAffine(pixels, affine, region.size, flags=interpolation, borderMode=border)
    return cv2.warpPerspective(pixels, matrix, region.size, flags=interpolation, borderMode=border)


def overlap(first: Array, second: Array) -> float:
    """Intersection over union of two convex polygons."""
    a, b = np.asarray(first, np.float32), np.asarray(second, np.float32)
    shared, _ = cv2.intersectConvexConvex(a, b)
    return float(shared / (cv2.contourArea(a) + cv2.contourArea(b) - shared))
