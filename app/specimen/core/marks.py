"""A region of an image as an annotation tool saves it, whichever tool that was."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from specimen.core.geometry import Array

DOCUMENT_NAMES = ("doc_quad", "document", "document_quad", "card")
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
"""What reading JSON of an unexpected shape raises."""
_FARTHEST = 1e7


@dataclass(frozen=True)
class Mark:
    name: str
    points: Array
    """The outline, each point once."""
    attributes: Mapping[str, Any] = field(repr=False)

    @property
    def is_document(self) -> bool:
        return self.name.lower() in DOCUMENT_NAMES

    def quad(self) -> Array:
        """Clockwise. Four points keep their start; any other outline gets the tightest quad around it."""
        points = self.points.astype(np.float32)
        if len(points) == 4:
            return self.points[[0, 3, 2, 1] if cv2.contourArea(points, oriented=True) < 0 else [0, 1, 2, 3]]
        hull = cv2.convexHull(points)
        if len(hull) < 4:
            return rectangle(*points.min(axis=0), *np.ptp(points, axis=0))
        quad = cv2.approxPolyN(hull, 4).reshape(4, 2).astype(float)
        return Mark(self.name, np.roll(quad, -quad.sum(axis=1).argmin(), axis=0), {}).quad()


def outline(given: Any) -> Array:
    """Pairs of x and y, without the repeats that a double click or a closed ring leaves."""
    points = np.array(given, float).reshape(-1, 2)
    if not len(points) or not (np.abs(points) < _FARTHEST).all():
        raise ValueError("not coordinates")
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


def rectangle(*box: Any) -> Array:
    """The corners of x, y, width, height."""
    x, y, width, height = map(float, box)
    return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
