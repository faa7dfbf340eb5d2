"""A finger that holds the card down."""

import cv2
import numpy as np

from specimen.capture.noise import clouds
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose
from specimen.capture.subject import Subject, in_front, rounded, shade, silhouette
from specimen.core.geometry import (
    Array,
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
from specimen.core.pixels import as_uint8, blend, blur

_WIDTH, _LENGTH = 18.0, 260.0
_THICKENING = 1.2
_PER_MM = 4
_FURTHEST = 30.0
_TRIES = 24


def add_finger(
    pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, rng: np.random.Generator
) -> Array | None:
    """Draws it in place, clear of the legend and of what must be seen, and gives its outline in the photo."""
    if not settings.finger:
        return None
    shape = _shape()
    clear = [
        project(subject.to_table(), box.padded(12).quad) for box in (pose.legend.box, *subject.in_sight())
    ]
    half = np.array(subject.size_mm) / 2
    # It comes over the edge nearest the frame, since the hand that it belongs to is not drawn.
    middles = project(pose.camera, half * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]))
    gaps = np.minimum(middles, pose.size - middles).min(axis=1) / max(pose.size)
    nearness = np.exp(-25 * np.abs(gaps))
    for _ in range(_TRIES):
        edge = int(rng.choice(4, p=nearness / nearness.sum()))
        outward = rotation(90 * edge)[:2, 0]
        entry = half * (outward + np.abs(outward[::-1]) * rng.uniform(-0.7, 0.7))
        angle = 90 * (edge - 1) + rng.uniform(-30, 30)
        place = translation(*entry) @ rotation(angle) @ translation(0, -settings.finger * _FURTHEST)
        if not any(overlap(project(place, shape), quad) for quad in clear):
            break
    else:
        return None
    camera = pose.camera @ place
    outline = in_front(shape, camera)
    region = bounds(outline).padded(3).intersection(frame(pixels))
    if region.empty:
        return None
    per_mm = pose.capitals / pose.legend.capitals * subject.document.template.dpi / 25.4
    away = -np.array([np.cos(np.radians(settings.light_angle)), np.sin(np.radians(settings.light_angle))])
    shade(pixels, outline + 1.8 * per_mm * away, 1.6 * per_mm, 0.5)
    to_finger = translation(-_WIDTH * 0.75, 0) @ scaling(1 / _PER_MM, 1 / _PER_MM)
    skin = warp(_skin(settings.finger_colour, rng), camera @ to_finger, region, cv2.BORDER_REPLICATE)
    blend(pixels[region.slices], skin, blur(silhouette(outline, region), 1))
    return outline


def _shape() -> Array:
    """With its tip at the origin, pointing up; it thickens towards the hand."""
    shape = rounded((_WIDTH, _LENGTH), _WIDTH / 2 - 0.01, (0, _LENGTH / 2))
    shape[:, 0] *= 0.92 + _THICKENING * shape[:, 1] / _LENGTH
    return shape


def _skin(colour: str, rng: np.random.Generator) -> Array:
    size = round(1.5 * _WIDTH * _PER_MM), 110 * _PER_MM
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32) / _PER_MM
    x -= 0.75 * _WIDTH
    radius = _WIDTH / 2 * (0.92 + _THICKENING * y / _LENGTH)
    out = np.hypot(x, np.minimum(y - _WIDTH / 2, 0)) / radius
    light = 0.5 + 0.5 * np.sqrt(np.clip(1 - out**2, 0, 1)) + 0.015 * clouds(rng, size, 5, 4)
    for joint in (25, 52):
        creases = np.maximum(np.sin((y + 0.03 * x**2) * 3.4 + clouds(rng, size, 3, 1)), 0) ** 3
        light -= 0.1 * creases * np.exp(-(((y - joint) / 3.5) ** 2) - (x / 6.5) ** 2)
    tone = np.array(rgb(colour), np.float32)
    skin = tone * light[..., None] ** np.array([0.85, 1.1, 1.2], np.float32)
    nail = (np.abs(x / 5.4) ** 3 + np.abs((y - 8.2) / 6.6) ** 3) ** (1 / 3)
    polish = (0.55 * tone + (104, 80, 80)) * (light + 0.14 * np.exp(-((x + 1.5) ** 2)) + 0.12 * (y < 3))[
        ..., None
    ]
    inside = np.clip((1 - nail) * 14, 0, 1)[..., None]
    return as_uint8(
        (skin + (polish - skin) * inside) * (1 - 0.16 * np.exp(-(((nail - 1) * 13) ** 2)))[..., None]
    )
