"""Takes the old document out of a photo."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.scenes.quads import side_lengths
from specimen.scenes.scene import Slot

_MARGIN = 0.045  # of the short side: for bent paper, loose corners and the document's shadow
_RING = 0.02  # of the short side: the surroundings whose colour is spread inwards
_OTHER_COLOUR = 90  # a distance in RGB


def erase(pixels: Array, slot: Slot, rng: np.random.Generator) -> Array:
    """The photo with the slot and a margin filled from their surroundings; no pixel inside them is read.

    The surroundings' colour is spread inwards, and their texture mirrored across the nearest side, so that
    the strip that a new document leaves uncovered continues the surface.
    """
    short = side_lengths(slot.quad).min()
    depth, nearest, normals = _depth(slot.quad, frame(pixels))
    margin = _MARGIN * short + 3 * slot.blur + 2
    depth += margin
    hole = depth > 0
    known = pixels.copy()
    known[hole] = 0
    colour, smooth = _spread(known, ~hole & (depth > -_RING * short - 2)), _spread(known, ~hole)

    # Only the hole's own box is worked on, which matters at 12 megapixels.
    box = Box(*cv2.boundingRect(hole.view(np.uint8)))
    rows, columns = (np.arange(part.start, part.stop, dtype=np.float32) for part in box.slices)
    shift = (2 * depth[box.slices] + 1.5)[..., None] * normals[nearest[box.slices]]
    x, y = columns - shift[..., 0], rows[:, None] - shift[..., 1]
    there, there_colour, missing = (
        cv2.remap(image, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
        for image in (known, smooth, hole.view(np.uint8))
    )
    # Texture of another colour belongs to another thing, such as the table beyond a sheet's edge.
    unlike = np.linalg.norm(there_colour - colour[box.slices], axis=2)
    unlike = cv2.dilate(unlike, np.ones((int(_RING * short) * 2 + 1,) * 2, np.uint8))
    share = (np.exp(-((unlike / _OTHER_COLOUR) ** 4)) * (1 - missing))[..., None]
    noise = rng.standard_normal(share.shape, np.float32) * slot.noise
    # Further in, only the detail is mirrored: the light's slopes would meet in creases.
    inner, ground = (depth[box.slices] / (3 * margin)).clip(0, 1)[..., None], colour[box.slices]
    filled = share * (there + inner * (ground - there_colour)) + (1 - share) * (ground + noise)
    np.copyto(
        known[box.slices], filled.round().clip(0, 255).astype(np.uint8), where=hole[box.slices][..., None]
    )
    return known


def _depth(quad: Array, region: Box) -> tuple[Array, Array, Array]:
    """How far inside a clockwise quad each pixel lies, which side is nearest, and the sides' normals."""
    runs = (np.roll(quad, -1, axis=0) - quad) / side_lengths(quad)[:, None]
    normals = (runs[:, ::-1] * (-1, 1)).astype(np.float32)
    x, y = (np.arange(count, dtype=np.float32) + 0.5 for count in region.size)
    depth, nearest = np.full(region.size[::-1], np.inf, np.float32), np.zeros(region.size[::-1], np.uint8)
    for side, ((left, top), (dx, dy)) in enumerate(zip(quad.tolist(), normals, strict=True)):
        distance = (x - left) * dx + ((y - top) * dy)[:, None]
        nearest[distance < depth] = side
        np.minimum(depth, distance, out=depth)
    return depth, nearest, normals


def _spread(pixels: Array, used: Array) -> Array:
    """The smooth colour of the pixels `used`, carried everywhere: each level of a pyramid fills the next."""
    size = tuple(max(1, count * 192 // max(used.shape)) for count in used.shape[::-1])
    weighted = np.dstack([pixels * used[..., None], used.view(np.uint8) * 255])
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
        trust = (2 * weight / (weight.max() + 1e-6)).clip(0, 1)
        colour = trust * level[..., :3] / (weight + 1e-6) + (1 - trust) * cv2.resize(
            colour, level.shape[1::-1]
        )
    return cv2.resize(colour.round().clip(0, 255).astype(np.uint8), used.shape[::-1])
