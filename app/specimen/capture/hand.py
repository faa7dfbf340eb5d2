"""A hand that holds the card: the thumb on its face, the fingers behind it.

It is drawn in millimetres, with the thumb's tip at the origin and the arm running down.
"""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from specimen.capture.noise import clouds
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose
from specimen.capture.subject import Subject, in_front, magnification, shade
from specimen.core.geometry import (
    Array,
    Box,
    bounds,
    frame,
    overlap,
    project,
    rotation,
    scaling,
    translation,
    warp,
)
from specimen.core.parameters import rgb
from specimen.core.pixels import as_uint8, blend
from specimen.core.randomness import stream

_Limb = tuple[tuple[float, float, float], ...]
"""The x, y and radius of each joint."""
_THUMB: _Limb = ((0, 8.4, 8.4), (0, 16, 9.3), (1, 31, 10.2), (3, 44, 9.8), (7, 62, 12.5))
_BEFORE: tuple[_Limb, ...] = (
    _THUMB,
    ((7, 62, 12.5), (16, 88, 19), (27, 118, 24)),
    ((36, 80, 13), (36, 104, 22), (32, 132, 26), (36, 165, 26), (44, 230, 31)),
)
_BEHIND: tuple[_Limb, ...] = (
    ((46, 100, 12), (61, 56, 9.5), (57, 30, 8.6), (47, 14, 7.6)),
    ((42, 90, 13), (50, 38, 10.2), (41, 8, 9), (29, -10, 8)),
    ((20, 70, 10), (26, 84, 16)),
    ((35, 80, 13), (35, 60, 11.5), (33, 28, 10), (21, 2, 9), (9, -14, 8)),
)
_SHEET = Box(-16, -26, 96, 220)
_PER_MM = 5
_FURTHEST = 30.0
_TRIES = 24


def grip(subject: Subject, pose: Pose, settings: MobileParameters, seed: int) -> Array | None:
    """The homography from the hand to the table, with the thumb clear of a legend and what must be seen."""
    if not settings.finger:
        return None
    rng = stream(seed, "finger")
    clear = [
        project(subject.to_table(), box.padded(12).quad) for box in (pose.legend.box, *subject.in_sight())
    ]
    half, size = np.array(subject.size_mm) / 2, rng.uniform(0.86, 1.05)
    hand = scaling(size * rng.choice((-1, 1)), size)
    for _ in range(_TRIES):
        edge = int(rng.choice(4, p=(0.33, 0.33, 0.33, 0.01)))  # seldom from the far side
        outward = rotation(90 * edge)[:2, 0]
        entry = half * (outward + np.abs(outward[::-1]) * rng.uniform(-0.7, 0.7))
        angle = 90 * (edge - 1) + rng.uniform(-30, 30)
        place = translation(*entry) @ rotation(angle) @ translation(0, -settings.finger * _FURTHEST) @ hand
        if not any(overlap(project(place, _thumb()), quad) for quad in clear):
            return place
    return None


def draw_fingers(pixels: Array, camera: Array, settings: MobileParameters) -> None:
    """What the card will cover, in place. `camera` is the homography from the hand to the photo."""
    _draw(pixels, _sprite(_BEHIND), camera, settings.finger_colour, 0.8)


def draw_thumb(pixels: Array, camera: Array, settings: MobileParameters) -> Array:
    """The thumb and the arm, in place; gives the thumb's outline in the photo."""
    outline, per_mm = in_front(_thumb(), camera), magnification(camera, np.zeros(2))
    away = -rotation(settings.light_angle)[:2, 0]
    shade(pixels, in_front(_thumb(3), camera) + 1.4 * per_mm * away, 1.5 * per_mm, 0.45)
    _draw(pixels, _sprite(_BEFORE), camera, settings.finger_colour, 1)
    return outline


@cache
def _thumb(joints: int = len(_THUMB)) -> Array:
    turn = np.linspace(0, 2 * np.pi, 24)
    rings = [np.c_[x + radius * np.cos(turn), y + radius * np.sin(turn)] for x, y, radius in _THUMB[:joints]]
    return cv2.convexHull(np.vstack(rings).astype(np.float32))[:, 0].astype(float)


def _draw(pixels: Array, sprite: Array, camera: Array, colour: str, light: float) -> None:
    to_photo = camera @ translation(_SHEET.x, _SHEET.y) @ scaling(1 / _PER_MM, 1 / _PER_MM)
    drawn = Box(*cv2.boundingRect(cv2.extractChannel(sprite, 3)))
    if drawn.bottom == len(sprite):  # the arm runs on
        drawn = drawn._replace(height=3 * drawn.height)
    outline = in_front(drawn.quad / _PER_MM + (_SHEET.x, _SHEET.y), camera)
    region = bounds(outline).intersection(frame(pixels))
    if min(region.size) < 2:
        return
    # Warping costs far more than enlarging, so it makes no more pixels than the drawing has.
    share = min(1, _PER_MM / magnification(camera, np.zeros(2)))
    small = Box(0, 0, *(max(1, round(side * share)) for side in region.size))
    to_small = scaling(*np.divide(small.size, region.size)) @ translation(-region.x, -region.y)
    seen = warp(sprite, to_small @ to_photo, small, cv2.BORDER_REPLICATE)
    tone = light * np.array(rgb(colour)) / 200
    mix = np.column_stack([tone, tone * (0.05, -0.32, -0.3), (0.5, 0.47, 0.47), np.zeros(3)])
    skin, coverage = cv2.transform(seen, mix), cv2.extractChannel(seen, 3)
    blend(pixels[region.slices], cv2.resize(skin, region.size), cv2.resize(coverage, region.size))


@cache
def _sprite(limbs: tuple[_Limb, ...]) -> Array:
    """Planes of light, flush, gloss and coverage, so that one drawing serves every colour of skin."""
    size, rng = (_SHEET.width * _PER_MM, _SHEET.height * _PER_MM), stream(0, "skin")
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32) / _PER_MM
    x, y = x + _SHEET.x, y + _SHEET.y
    height, inside, creases = (np.full(x.shape, start, np.float32) for start in (0, -9, 0))
    wobble = clouds(rng, size, 14, 2)
    for limb in limbs:
        for (x0, y0, r0), (x1, y1, r1) in pairwise(limb):
            near = np.s_[(y[:, 0] > min(y0 - r0, y1 - r1) - 1) & (y[:, 0] < max(y0 + r0, y1 + r1) + 1)]
            dx, dy, length = x[near] - x0, y[near] - y0, float(np.hypot(x1 - x0, y1 - y0))
            along = (dx * (x1 - x0) + dy * (y1 - y0)) / length
            share = (along / length).clip(0, 1)
            off, radius = np.hypot(dx - share * (x1 - x0), dy - share * (y1 - y0)), r0 + share * (r1 - r0)
            height[near] = np.maximum(height[near], np.sqrt((radius**2 - off**2).clip(0) * 10 / radius))
            inside[near] = np.maximum(inside[near], radius - off)
            if r0 < 11 and 20 < abs(y0) < 40:  # the knuckles
                lines = np.sin(3.1 * (along + 0.035 * off**2) + 1.3 * wobble[near]).clip(0) ** 3
                creases[near] += lines * np.exp(-((along / 4) ** 2) - (off / 7) ** 2)
    skin = 0.012 * clouds(rng, size, 110, 2) + 0.03 * wobble - 0.11 * creases
    height = cv2.GaussianBlur(height, (0, 0), 1.1 * _PER_MM) + skin
    down, across = np.gradient(height, 1 / _PER_MM)
    facing = np.maximum(0.85 + 0.42 * across + 0.3 * down, 0) / np.sqrt(1 + across**2 + down**2)
    light = 0.42 + 0.62 * facing - 0.1 * creases + 0.012 * wobble
    flush = 0.55 * (1 - facing) + 0.3 * np.exp(-((y / 22) ** 2)) + 0.3 * creases + 0.04 * wobble
    gloss = 0.2 * facing**12
    if _THUMB in limbs:
        nail = (np.abs(x / 5.6) ** 3 + np.abs((y - 8.4) / 6.8) ** 3) ** (1 / 3)
        plate, rim = ((1 - nail) * 14).clip(0, 1), np.exp(-(((nail - 1) * 12) ** 2))
        light *= 1 - 0.14 * rim - 0.12 * plate
        flush += 0.25 * rim + 0.15 * plate
        gloss += plate * (0.2 + 0.3 * np.exp(-((x + 1.8) ** 2) - ((y - 8) / 4) ** 2) + 0.25 * (y < 3))
    coverage = (0.5 + inside * 2.5).clip(0, 1)
    return as_uint8(np.dstack([200 * light, 200 * flush * light, 255 * gloss, 255 * coverage]))
