"""Takes the old document out of a photo."""

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import as_uint8, three
from specimen.scenes.quads import side_lengths
from specimen.scenes.scene import Slot

_MARGIN = 0.045  # of the short side: for bent paper, loose corners and the document's shadow
_RING = 0.02  # of the short side: the surroundings whose colour is spread inwards
_TILES = 12  # along the short side
_TILE = 8  # pixels across a tile, in the reduced photo where matches are sought
_SEARCH = 5  # tiles in each direction
_LETTER = 0.07  # of the document's shorter side


def erase(pixels: Array, slot: Slot, rng: np.random.Generator) -> Array:
    """The photo with the slot and a margin filled from their surroundings; no pixel inside them is read.

    The surroundings' colour is spread inwards. The strip that a new document can leave uncovered is then
    tiled with the pieces that continue the surface best. They are only ever shifted, so print stays the right
    way round. The slot's fingers keep their shape and shading.
    """
    short = side_lengths(slot.quad).min()
    depth = _depth(slot.quad, frame(pixels)) + _MARGIN * short + 3 * slot.blur + 2
    fingers = np.zeros(depth.shape, np.uint8)
    for outline in slot.fingers:
        cv2.fillPoly(fingers, [outline.astype(np.int32)], 1)
    hole, taboo = depth > 0, cv2.dilate(fingers, np.ones((9, 9), np.uint8)).view(bool) | (depth > 0)
    known = pixels * ~hole[..., None]
    ground = _spread(known, ~taboo & (depth > -_RING * short - 2))
    box = Box(*cv2.boundingRect(hole.view(np.uint8)))
    noise = rng.standard_normal((box.height, box.width, 1), np.float32) * slot.noise
    np.copyto(known[box.slices], as_uint8(ground[box.slices] + noise), where=hole[box.slices][..., None])
    _tile(known, depth, taboo, max(1, round(short / _TILES / _TILE)))
    if slot.fingers:
        # What passed for a finger may hold some print. A median wider than a letter leaves none of it.
        held = Box(*cv2.boundingRect(fingers)).padded(round(_LETTER * short)).intersection(frame(pixels))
        smooth = cv2.medianBlur(pixels[held.slices], min(255, round(_LETTER * short) | 1))
        grain = rng.standard_normal((held.height, held.width, 1), np.float32) * slot.noise
        over = (fingers.view(bool) & hole)[held.slices][..., None]
        np.copyto(known[held.slices], as_uint8(smooth + grain), where=over)
    return known


def _tile(pixels: Array, depth: Array, taboo: Array, step: int) -> None:
    """In place, from the outside in. `step` pixels are one in the reduced photo."""
    whole = Box(0, 0, pixels.shape[1] // step, pixels.shape[0] // step)

    def full(box: Box) -> tuple[slice, slice]:
        return Box(*(step * value for value in box)).slices

    def reduced(image: Array, box: Box) -> Array:
        return cv2.resize(image[full(box)], box.size, interpolation=cv2.INTER_AREA).astype(np.float32)

    source, barred = reduced(pixels, whole), reduced(taboo.view(np.uint8) * 255, whole)
    filled, ground = (depth <= 0).astype(np.float32), pixels.copy()
    middles = depth[full(whole)][_TILE * step // 2 :: _TILE * step, _TILE * step // 2 :: _TILE * step]
    wanted = np.argwhere(np.abs(middles / (_TILE * step) - 0.7) < 1.4)
    for row, column in sorted(wanted.tolist(), key=lambda place: middles[tuple(place)]):
        tile = Box(column * _TILE, row * _TILE, _TILE, _TILE).padded(_TILE // 2).intersection(whole)
        near = tile.padded(_SEARCH * _TILE).intersection(whole)
        there, weight = reduced(pixels, tile), three(0.15 + reduced(filled, tile))
        cost = cv2.matchTemplate(source[near.slices], there, cv2.TM_SQDIFF, mask=weight)
        free = (
            cv2.matchTemplate(barred[near.slices], np.ones(there.shape[:2], np.float32), cv2.TM_CCORR) < 100
        )
        if not free.any():
            continue
        y, x = np.unravel_index(np.where(free, cost, np.inf).argmin(), cost.shape)
        match = Box(near.x + int(x), near.y + int(y), *tile.size)
        shade = np.average(there - source[match.slices], (0, 1), weight).clip(-20, 20)
        fade = np.outer(*(np.hanning(side * step) for side in tile.size[::-1]))
        share = ((3 * fade).clip(0, 1) * (1 - filled[full(tile)]))[..., None]
        area = pixels[full(tile)]
        area[:] = as_uint8(area + share * (pixels[full(match)] + shade - ground[full(tile)]))
        filled[full(tile)] += share[..., 0]


def _depth(quad: Array, region: Box) -> Array:
    """How far inside a clockwise quad each pixel lies."""
    runs = (np.roll(quad, -1, axis=0) - quad) / side_lengths(quad)[:, None]
    x, y = (np.arange(count, dtype=np.float32) + 0.5 for count in region.size)
    depth = np.full(region.size[::-1], np.inf, np.float32)
    for (left, top), (dx, dy) in zip(quad.tolist(), runs.tolist(), strict=True):
        np.minimum(depth, ((y - top) * dx)[:, None] - (x - left) * dy, out=depth)
    return depth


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
