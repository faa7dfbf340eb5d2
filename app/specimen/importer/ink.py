"""Tells what is written in a box from the artwork under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from specimen.core.geometry import Array, Box, frame
from specimen.core.pixels import grey

LEAST_CONTRAST = 24


@dataclass(frozen=True)
class Writing:
    """One field of one sample. The arrays cover `window`."""

    window: Box
    depth: Array
    """How far each pixel stands out from the paper, towards the ink."""
    contrast: float
    """The depth of solid ink."""
    own: Array
    """The strokes that belong to the value."""
    foreign: Array
    """The strokes that belong to something else, such as a label."""
    box: Box
    """The bounds of the value's strokes, on the card."""
    reach: Box
    """The same, with the letters that run on past the marked box."""


def grown(mask: Array, by: int) -> Array:
    """Shrunk, if `by` is negative."""
    kernel = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE if abs(by) < 6 else cv2.MORPH_RECT, (2 * abs(by) + 1,) * 2
    )
    return (cv2.dilate if by > 0 else cv2.erode)(mask.astype(np.uint8), kernel) > 0


def closed(mask: Array, width: int, height: int) -> Array:
    kernel = np.ones((height | 1, width | 1), np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, kernel) > 0


def pieces(mask: Array) -> tuple[Array, list[Box]]:
    """The connected parts of a mask: their numbers from 1 as an image, and their bounds."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return labels, [Box(*row[:4]) for row in stats[1:].tolist()]


def extent(mask: Array) -> Box:
    return Box(*cv2.boundingRect(mask.astype(np.uint8)))


def depth_of(pixels: Array, stroke: int, light: bool = False) -> Array:
    """The contrast of all that is thinner than `stroke`, and darker (or lighter) than its surroundings."""
    kernel = np.ones((max(stroke, 3) | 1,) * 2, np.uint8)
    return cv2.morphologyEx(grey(pixels), cv2.MORPH_TOPHAT if light else cv2.MORPH_BLACKHAT, kernel)


def is_light(pictures: Sequence[Array], boxes: Sequence[Box]) -> bool:
    """Whether the ink is lighter than the paper, which is taken from just around the boxes."""
    lean = 0.0
    for pixels, box in zip(pictures, boxes, strict=True):
        around = np.median(
            grey(pixels[box.padded(max(3, box.height // 3)).intersection(frame(pixels)).slices])
        )
        low, high = np.percentile(grey(pixels[box.slices]), (3, 97))
        lean += (high - around) - (around - low)
    return lean > 0


def writing_in(pixels: Array, box: Box, line_height: int, light: bool, *, runs_on: bool) -> Writing:
    """With `runs_on`, letters that continue the line past the box belong to the value too."""
    line = Box(box.x - 4 * line_height, box.y, box.width + 8 * line_height, box.height)
    window = line.padded(line_height // 2).intersection(frame(pixels))
    depth, inner = depth_of(pixels[window.slices], line_height // 2, light), box.within(window)
    contrast = max(float(np.percentile(depth[inner.slices], 98)), LEAST_CONTRAST)
    strokes = depth > contrast / 2
    labels, parts = pieces(strokes)
    inside = np.bincount(labels[inner.slices].ravel(), minlength=len(parts) + 1)
    # A label's letter that reaches into a loose box lies mostly outside it.
    mine = inside > 0.5 * np.bincount(labels.ravel())
    mine[0] = False
    if not mine.any():
        return Writing(window, depth, contrast, mine[labels], strokes, box, box)
    found = extent(mine[labels])
    if runs_on:
        mine[1:] |= along_line(parts, found, line_height)
    own = mine[labels]
    found, reach = (one.moved(window.x, window.y) for one in (found, extent(own)))
    return Writing(window, depth, contrast, own, strokes & ~own, found, reach)


def along_line(parts: Sequence[Box], line: Box, height: int, gap: float = 0.4) -> Array:
    """Which parts continue a line of writing, each within `gap` line heights of the last."""
    joined = np.zeros(len(parts), bool)
    level = [
        index
        for index, part in enumerate(parts)
        if part.y >= line.y - 0.35 * height
        and part.bottom <= line.bottom + 0.35 * height
        and line.y <= part.y + part.height / 2 <= line.bottom + 0.1 * height
        and part.width < 3 * height
    ]
    left, right = line.x, line.right
    for index in sorted(
        level, key=lambda index: max(line.x - parts[index].right, parts[index].x - line.right)
    ):
        part = parts[index]
        if max(left - part.right, part.x - right) <= gap * height:
            joined[index], left, right = True, min(left, part.x), max(right, part.right)
    return joined
