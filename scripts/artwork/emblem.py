"""Utopia's invented emblem, a lighthouse above the sea; and the rings that set off any issuer's device."""

from collections.abc import Callable

import numpy as np
from scripts.artwork.curves import TAU, between, braid, circle, wave
from scripts.artwork.plate import Plate, Point, Type

Device = Callable[[Plate, Point, float], Plate]
MOTTO = "UTOPIA · NOWHERE AT ALL · UTOPIO · TUTE NENIE · "


def lighthouse(plate: Plate, centre: Point, radius: float) -> Plate:
    """The bare device, within a circle of `radius`."""

    def shape(*points: Point, erase: bool = False) -> None:
        plate.fill(np.array(points) * radius + centre, erase=erase)

    def tier(top: float, bottom: float, above: float, below: float, *, erase: bool = False) -> None:
        shape((-above, top), (above, top), (below, bottom), (-below, bottom), erase=erase)

    lamp = -0.47
    for side in (-1, 1):
        for angle, reach in ((-0.42, 0.63), (-0.1, 0.8), (0.22, 0.9), (0.54, 0.97), (0.86, 0.92)):
            rays = ((angle, 0.24), (angle - 0.05, reach), (angle + 0.05, reach))
            shape(*((side * far * np.cos(turn), lamp + far * np.sin(turn)) for turn, far in rays))
    shape((0, -0.92), (0.03, -0.74), (0.18, -0.6), (-0.18, -0.6), (-0.03, -0.74))
    tier(-0.6, -0.38, 0.125, 0.125)
    tier(-0.56, -0.41, 0.07, 0.07, erase=True)
    tier(-0.38, -0.3, 0.2, 0.16)
    tier(-0.26, 0.34, 0.13, 0.23)
    for y in (-0.1, 0.14):
        shape((-0.22, y + 0.08), (0.22, y - 0.08), (0.22, y - 0.02), (-0.22, y + 0.14), erase=True)
    tier(0.37, 0.44, 0.3, 0.36)
    for y, half in ((0.54, 0.78), (0.69, 0.62), (0.84, 0.4)):
        crest = wave(-half, half, y, 0.03, 0.36, 0.25 - half / 0.36)
        swell = np.sqrt(np.clip(1 - (crest[:, :1] / half) ** 2, 0, 1)) * (0, 0.042)
        plate.fill(between(crest - swell, crest + swell) * radius + centre)
    return plate


def badge(plate: Plate, centre: Point, radius: float, device: Device = lighthouse) -> Plate:
    """The device in a double ring, for small sizes."""
    plate.stroke([circle(centre, radius)], radius / 22).stroke([circle(centre, 0.91 * radius)], radius / 70)
    return device(plate, centre, 0.82 * radius)


def seal(
    plate: Plate,
    centre: Point,
    radius: float,
    family: str = "Cinzel",
    device: Device = lighthouse,
    motto: str = MOTTO,
) -> Plate:
    """The device within the motto and a guilloche rim."""
    rim = braid(circle(centre, 0.985 * radius, 24, 0.015 * radius), circle(centre, 0.87 * radius), 24, 3)
    plate.stroke(rim, max(0.5, radius / 150))
    plate.stroke([circle(centre, 0.86 * radius), circle(centre, 0.66 * radius)], radius / 70)
    baseline = 0.715 * radius
    size = 0.9 * TAU * baseline / Type(family, 20, 700).advance(motto) * 20
    plate.text_along(motto, circle(centre, baseline), Type(family, min(size, radius / 7), 700), whole=True)
    return device(plate, centre, 0.6 * radius)
