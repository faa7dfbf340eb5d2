"""Takes the old document out of a photo."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.scenes.quads import side_lengths
from specimen.scenes.scene import Slot

_MARGIN = 0.045  # of the short side: for bent paper, loose corners and the document's shadow


def erase(pixels: Array, slot: Slot, rng: np.random.Generator) -> Array:
    """The photo with the slot and a margin filled from their surroundings; no pixel inside them is read.

    The surroundings' colour is spread inwards, and their texture mirrored across the nearest side, so that
    the strip that a new document leaves uncovered continues the surface.
    """
    margin = _MARGIN * side_lengths(slot.quad).min() + 3 * slot.blur + 2
    depth, inward = _depth(slot.quad, frame(pixels))
    depth += margin
    hole = depth > 0
    known = pixels.copy()
    known[hole] = 0
    colour = _spread(known, hole)

    noise = rng.standard_normal(hole.shape, np.float32) * np.float32(slot.noise)
    texture = cv2.subtract(known, colour, dtype=cv2.CV_16S)
    texture[hole] = noise[hole].round()[:, None]  # what the mirror shows where the photo ends
    rows, columns = (np.arange(count, dtype=np.float32) for count in hole.shape)
    reach = 2 * depth + 1.5
    x, y = columns - reach * inward[..., 0], rows[:, None] - reach * inward[..., 1]
    mirrored = cv2.remap(texture, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    return cv2.copyTo(cv2.add(colour, mirrored, dtype=cv2.CV_8U), hole.view(np.uint8), known)


def _depth(quad: Array, region: Box) -> tuple[Array, Array]:
    """How far inside a clockwise quad each pixel lies, and the direction away from the nearest side."""
    runs = (np.roll(quad, -1, axis=0) - quad) / side_lengths(quad)[:, None]
    normals = (runs[:, ::-1] * (-1, 1)).astype(np.float32)
    x, y = (np.arange(count, dtype=np.float32) + 0.5 for count in region.size)
    depth, nearest = np.full(region.size[::-1], np.inf, np.float32), np.zeros(region.size[::-1], np.uint8)
    for side, ((left, top), (dx, dy)) in enumerate(zip(quad.tolist(), normals, strict=True)):
        distance = (x - left) * dx + ((y - top) * dy)[:, None]
        nearest[distance < depth] = side
        np.minimum(depth, distance, out=depth)
    return depth, normals[nearest]


def _spread(known: Array, hole: Array) -> Array:
    """The photo's smooth colour, carried into the hole: each level of a pyramid fills the one below."""
    size = tuple(max(1, count * 96 // max(hole.shape)) for count in hole.shape[::-1])
    weighted = np.dstack([known, (~hole).view(np.uint8) * 255])
    levels = [
        cv2.GaussianBlur(
            cv2.resize(weighted, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 1
        )
    ]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    colour = np.full((1, 1, 3), 128, np.float32)
    for level in reversed(levels):
        weight = level[..., 3:] / 255
        trust = (4 * weight).clip(0, 1)
        colour = trust * level[..., :3] / (weight + 1e-6) + (1 - trust) * cv2.resize(
            colour, level.shape[1::-1]
        )
    return cv2.resize(colour.round().clip(0, 255).astype(np.uint8), hole.shape[::-1])
