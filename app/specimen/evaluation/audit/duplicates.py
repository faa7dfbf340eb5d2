"""Finds repeated images, and copies that were saved again, resized or brightened.

Documents of one template look alike in a thumbnail. So thumbnails only propose a neighbour for each image,
and a pair counts if no spot of the two differs at a size where the text can be read.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from specimen.core.geometry import Array
from specimen.core.images import open_image
from specimen.core.randomness import stream
from specimen.evaluation.audit.pixels import SIDE, reduced
from specimen.evaluation.audit.separation import numbered
from specimen.evaluation.audit.survey import Reading

_DIMENSIONS, _TREES, _LEAF = 64, 6, 48
_CHUNK = 4096
_LONG_SIDE = 800
# In grey levels.
_LEAST_CONTRAST, _THUMBNAIL_GAP, _SPOT_GAP = 8, 16, 24


def repeats(readings: Sequence[Reading]) -> list[tuple[int, int]]:
    """Each file whose bytes an earlier one has, after that one."""
    first: dict[bytes, int] = {}
    pairs = ((first.setdefault(reading.digest, at), at) for at, reading in enumerate(readings))
    return [(earlier, at) for earlier, at in pairs if earlier != at]


def near_copies(readings: Sequence[Reading], people: Array) -> list[tuple[int, int]]:
    """Between different people. Where people are not named, a forgery beside its source is let be."""
    items = [reading.item for reading in readings]
    unnamed = np.array([not item.columns.get("subject") and not item.columns.get("pair") for item in items])
    labels, splits = numbered(item.label for item in items)[0], numbered(item.split for item in items)[0]
    points = _points(readings)
    nearest, distance = np.arange(len(readings)), np.full(len(readings), np.inf)
    for rows in _leaves(points):
        near = points[rows] - points[rows[0]]
        lengths = (near**2).sum(axis=1)
        gaps = lengths[:, None] + lengths - 2 * near @ near.T
        counterparts = unnamed[rows, None] & ~_same(labels[rows]) & _same(splits[rows])
        gaps[_same(people[rows]) | counterparts] = np.inf
        closer = gaps.min(axis=1) < distance[rows]
        nearest[rows[closer]] = rows[gaps.argmin(axis=1)[closer]]
        distance[rows[closer]] = gaps.min(axis=1)[closer]
    proposed = sorted({(min(pair), max(pair)) for pair in enumerate(nearest.tolist()) if pair[0] != pair[1]})
    return [(one, other) for one, other in proposed if _alike(readings[one], readings[other])]


def _points(readings: Sequence[Reading]) -> Array:
    """A random projection of the thumbnails, which keeps their distances."""
    axes = stream(0, "audit axes").standard_normal((SIDE * SIDE, _DIMENSIONS), np.float32)
    points = []
    for start in range(0, len(readings), _CHUNK):
        flat = np.array([r.thumbnail.ravel() for r in readings[start : start + _CHUNK]], np.float32)
        flat -= flat.mean(axis=1, keepdims=True)
        points.append(flat / np.maximum(flat.std(axis=1, keepdims=True), _LEAST_CONTRAST) @ axes)
    return np.concatenate(points)


def _leaves(points: Array) -> Iterator[Array]:
    """Small sets of neighbours: the points are halved again and again, along the line between two of them."""
    rng = stream(0, "audit trees")
    waiting = [np.arange(len(points))] * _TREES
    while waiting:
        rows = waiting.pop()
        if len(rows) <= _LEAF:
            yield rows
        else:
            one, other = points[rng.choice(rows, 2, replace=False)]
            waiting += np.array_split(rows[(points[rows] @ (one - other)).argsort()], 2)


def _same(values: Array) -> Array:
    return values[:, None] == values


def _alike(one: Reading, other: Reading) -> bool:
    if np.abs(_difference(one.thumbnail, other.thumbnail)).max() > _THUMBNAIL_GAP:
        return False
    # Square, so that it does not matter whether a file is stored on its side.
    side = min(_LONG_SIDE, *(min(reading.header.width, reading.header.height) for reading in (one, other)))
    first, second = (
        cv2.cvtColor(reduced(open_image(path), path, (side, side)), cv2.COLOR_RGB2GRAY)
        for path in (one.item.path, other.item.path)
    )
    return bool(np.abs(cv2.GaussianBlur(_difference(first, second), (0, 0), 1.5)).max() <= _SPOT_GAP)


def _difference(first: Array, second: Array) -> Array:
    """What is left once their brightness and contrast are nearly matched."""
    (mean, spread), (other_mean, other_spread) = (np.ravel(cv2.meanStdDev(grey)) for grey in (first, second))
    gain = np.clip(max(spread, _LEAST_CONTRAST) / max(other_spread, _LEAST_CONTRAST), 0.75, 1.33)
    offset = np.clip(mean - gain * other_mean, -32, 32)
    return cv2.addWeighted(first, 1, second, -float(gain), -float(offset), dtype=cv2.CV_32F)
