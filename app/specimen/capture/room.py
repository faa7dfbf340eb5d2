"""What is out of focus: the room behind a card that is held up, and things that come before the lens."""

import colorsys

import cv2
import numpy as np

from specimen.capture.noise import clouds
from specimen.capture.pose import Pose
from specimen.capture.subject import Subject, fill, plain, rounded, silhouette
from specimen.core.geometry import Array, Box, bounds, frame, overlap, project, rotation, translation
from specimen.core.pixels import as_uint8, blend, blur, three

SHRINK = 6
"""What is this blurred needs few pixels."""
_TRIES = 24


def room(floor: Array, rng: np.random.Generator) -> Array:
    """A wall with a window, and furniture, over a small picture of a floor."""
    pixels, (width, height) = floor.copy(), frame(floor).size
    unit, lean, foot = max(width, height), rng.uniform(-14, 14), rng.uniform(0.15, 0.7)
    level = translation(width / 2, foot * height) @ rotation(lean)

    def box(x: float, y: float, across: float, down: float, colour: tuple[float, ...], round_: float) -> None:
        outline = rounded((across, down), round_ * min(across, down) / 2, (x, y - down / 2))
        fill(pixels, project(level, unit * outline), colour)

    wall = _colour(rng, 0.3, 0.6)
    box(0, 0, 3, 2, wall, 0)
    box(0, 0, 3, 0.025, tuple(0.6 * channel for channel in wall), 0)
    x, y = rng.uniform(-0.4, 0.4), rng.uniform(-0.35, -0.12)
    for column, row in np.ndindex(2, 2):
        box(x + 0.13 * column, y - 0.2 * row, 0.115, 0.185, (246, 250, 255), 0)
    for y in np.sort(rng.uniform(0, 0.45, rng.integers(3, 8))):
        x, (across, down) = rng.uniform(-0.45, 0.45), rng.uniform(0.08, 0.24, 2) * (1 + y)
        colour, legs = _colour(rng, 0.7, 0.12), rng.uniform(0, 0.1)
        for side in (-0.4, 0.4):
            box(x + side * across, y, 0.012, legs + 0.02, (40, 36, 34), 0)
        box(x, y - legs, across, down, colour, rng.uniform(0, 0.6))
        box(x, y - legs, across, 0.25 * down, tuple(0.6 * channel for channel in colour), 0.3)
    light = three(as_uint8(120 + 14 * clouds(rng, (width, height), 3, 3)))
    return blur(cv2.multiply(pixels, light, scale=1 / 128), unit * rng.uniform(0.003, 0.009))


def add_obstacle(
    pixels: Array, subject: Subject, pose: Pose, reach: float, spare_card: bool, rng: np.random.Generator
) -> tuple[Array | None, float]:
    """A pen, a toy or the like near the lens, in place, clear of a legend and of what must be seen.

    Gives its outline, if there was room for it, and how far it could reach.
    """
    artwork, card = pose.camera @ subject.to_table(), Box(0, 0, *subject.document.template.size)
    boxes = (card,) if spare_card else (pose.legend.box, *subject.in_sight())
    clear, half = [project(artwork, box.quad) for box in boxes], np.array(subject.size_mm) / 2
    width, length = min(pose.size) * rng.uniform(0.12, 0.4), 2.0 * max(pose.size)
    sigma = min(pose.size) * rng.uniform(0.008, 0.02)
    for tried in range(_TRIES):
        reach *= 0.85 if tried >= _TRIES // 2 else 1
        turn = rotation(rng.uniform(0, 360))
        outward = turn[:2, 1] / np.abs(turn[:2, 1] / half).max()
        place = translation(*project(pose.camera, outward * (1.5 - 1.2 * reach))) @ turn
        body, haze = (
            project(place, rounded((width + 2 * more, length + 2 * more), 0.49 * width, (0, length / 2)))
            for more in (0, 2.5 * sigma)
        )
        region = bounds(haze).intersection(frame(pixels))
        if min(region.size) > 2 * SHRINK and not any(overlap(haze, quad) for quad in clear):
            break
    else:
        return None, 0
    cells = Box(0, 0, region.width // SHRINK, region.height // SHRINK)

    def soft(outline: Array, spread: float) -> Array:
        shrunk = (outline - (region.x, region.y)) / region.size * cells.size
        return blur(silhouette(shrunk, cells), spread / SHRINK)

    ridge = project(place, rounded((0.3 * width, length), 0.1 * width, (0.15 * width, (length + width) / 2)))
    lit = three(cv2.convertScaleAbs(soft(ridge, 2.5 * sigma), alpha=0.3, beta=90))
    colour = cv2.multiply(plain(_colour(rng, 0.9, 0.15), cells.size), lit, scale=1 / 128)
    blend(pixels[region.slices], cv2.resize(colour, region.size), cv2.resize(soft(body, sigma), region.size))
    return body, round(reach, 4)


def _colour(rng: np.random.Generator, most_saturated: float, darkest: float) -> tuple[float, ...]:
    hue = rng.random() if rng.random() < 0.5 else rng.uniform(0.05, 0.14)  # wood and lamplight are common
    shares = colorsys.hsv_to_rgb(hue, rng.uniform(0, most_saturated), rng.uniform(darkest, 0.9))
    return tuple(255 * share for share in shares)
