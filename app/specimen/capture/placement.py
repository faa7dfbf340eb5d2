"""The steps that a photo on a table and a replacement in a user's photo share."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from specimen.capture.booklet import Booklet
from specimen.capture.hand import draw_fingers, draw_thumb, grip
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose
from specimen.capture.subject import Panel, Subject, fill, in_front, lay, magnification, rounded, shade
from specimen.core.geometry import Array, rotation, translation

_CORE = (226.0, 224.0, 218.0)
"""The colour of a card's cut edge."""
_COVER_MM = 1.6
"""By which a passport's cover is larger than its pages."""


@dataclass(frozen=True)
class Stage:
    """The objects in their scene, before the phone's light, lens and sensor."""

    pixels: Array
    pose: Pose
    hidden: Array | None
    gloss: float = 0
    """Of the table."""
    light: float = 1
    """With `defocus` and `noise`: what a user's photo has given the legend already."""
    defocus: float = 0
    noise: float = 0


def most_blur(pose: Pose) -> float:
    """That the legend can bear at its size in the photo."""
    return max(0.5, (pose.capitals - 4) / 8.5)


def legible(
    pose: Pose, defocus: float, motion: float, noise: float, exposure: float
) -> tuple[float, float, float]:
    """Blur and noise, held back to what the legend can bear at its size in the photo."""
    spread = float(np.sqrt(defocus**2 + motion**2 / 12))
    keep = min(1, most_blur(pose) / max(spread, 1e-9))
    return (
        round(defocus * keep, 3),
        round(motion * keep, 3),
        round(min(noise, 1.2 * pose.capitals * min(1, exposure)), 3),
    )


def arrange(
    pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, seed: int
) -> Array | None:
    """Puts the objects on the table, in place, and gives the outline of what hides the card."""
    hand = grip(subject, pose, settings, seed)
    if hand is not None:
        draw_fingers(pixels, pose.camera @ hand, settings)
    for panel in subject.panels:
        _put(pixels, panel, pose, settings)
    if subject.booklet:
        _open(pixels, subject, subject.booklet, pose, settings)
    if subject.thickness:
        foot = _cast_shadow(pixels, subject, pose, settings)
        edge = np.vstack([in_front(subject.outline, pose.camera), foot]).astype(np.float32)
        fill(pixels, cv2.convexHull(edge)[:, 0], tuple(0.8 * channel for channel in _CORE))
    lay(pixels, subject, pose.camera)
    return None if hand is None else draw_thumb(pixels, pose.camera @ hand, settings)


def _put(pixels: Array, panel: Panel, pose: Pose, settings: MobileParameters) -> None:
    if len(outline := in_front(panel.outline, pose.camera)):
        if panel.thickness:
            _cast_shadow(pixels, panel, pose, settings)
        fill(pixels, outline, panel.colour)


def _cast_shadow(pixels: Array, thing: Panel | Subject, pose: Pose, settings: MobileParameters) -> Array:
    """In place; gives the outline of the thing's underside."""
    per_mm, height = magnification(pose.camera, np.zeros(2)), min(thing.thickness * settings.thickness, 3)
    foot = in_front(thing.outline, pose.camera) - pose.rise * height
    away = -rotation(settings.light_angle)[:2, 0] * per_mm * (0.1 + 0.55 * height)
    shade(pixels, foot + away, (0.25 + 0.35 * height) * per_mm, settings.contact_shadow)
    return foot


def _open(pixels: Array, subject: Subject, booklet: Booklet, pose: Pose, settings: MobileParameters) -> None:
    """The cover and the facing page of a passport."""
    width, height = subject.size_mm
    if booklet.cover:
        outline = rounded((width + 2 * _COVER_MM, 2 * (height + _COVER_MM)), 4, (0, -height / 2))
        _put(pixels, Panel(outline, booklet.cover, 1.5), pose, settings)
    page = rounded((width, height + 8), 3, (0, 4))  # it runs on under the data page
    above = pose.camera @ translation(0, -height)
    if (np.c_[page, np.ones(len(page))] @ above[2]).min() > 0.25 * pose.camera[2, 2]:  # not behind the lens
        lay(pixels, replace(subject, outline=page), above, booklet.facing)
