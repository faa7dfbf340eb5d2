"""The steps that a photo on a table and a replacement in a user's photo share."""

from dataclasses import dataclass

import cv2
import numpy as np

from specimen.capture.finger import add_finger
from specimen.capture.light import add_glare
from specimen.capture.moire import add_reflection
from specimen.capture.phone import MobileParameters
from specimen.capture.pose import Pose
from specimen.capture.subject import Subject, fill, in_front, lay, magnification, shade
from specimen.core.geometry import Array
from specimen.core.randomness import stream

_CORE = (226.0, 224.0, 218.0)
"""The colour of a card's cut edge."""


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


def legible(
    pose: Pose, defocus: float, motion: float, noise: float, exposure: float
) -> tuple[float, float, float]:
    """Blur and noise, held back to what the legend can bear at its size in the photo."""
    spread = float(np.sqrt(defocus**2 + motion**2 / 12))
    keep = min(1, max(0.5, (pose.capitals - 4) / 8.5) / max(spread, 1e-9))
    return (
        round(defocus * keep, 3),
        round(motion * keep, 3),
        round(min(noise, 1.2 * pose.capitals * min(1, exposure)), 3),
    )


def arrange(
    pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, seed: int
) -> Array | None:
    """Puts the objects on the table, in place, and gives the outline of what hides the card."""
    per_mm = magnification(pose.camera, np.zeros(2))
    angle = np.radians(settings.light_angle)
    away = -np.array([np.cos(angle), np.sin(angle)]) * per_mm
    for panel in (*subject.panels, None):
        outline = in_front((panel or subject).outline, pose.camera)
        if thickness := (panel or subject).thickness:
            height = min(thickness * settings.thickness, 3)
            foot = outline - pose.rise * height
            shade(
                pixels,
                foot + away * (0.1 + 0.55 * height),
                (0.25 + 0.35 * height) * per_mm,
                settings.contact_shadow,
            )
            if not panel:
                fill(
                    pixels,
                    cv2.convexHull(np.vstack([outline, foot]).astype(np.float32))[:, 0],
                    tuple(0.8 * c for c in _CORE),
                )
        if panel:
            fill(pixels, outline, panel.colour)
    lay(pixels, subject, pose.camera)
    return add_finger(pixels, subject, pose, settings, stream(seed, "finger"))


def reflect(pixels: Array, subject: Subject, pose: Pose, settings: MobileParameters, seed: int) -> None:
    add_glare(pixels, subject, pose, settings, stream(seed, "glare"))
    if subject.display:
        add_reflection(pixels, subject.display, pose, stream(seed, "reflection"))
