"""The invented issuers' emblems. Each draws itself on a plate, within a circle."""

from collections.abc import Sequence

import numpy as np
from scripts.artwork.curves import TAU, between, circle, cog, leaf, seeds, spline, star, wave
from scripts.artwork.plate import Plate, Point

from specimen.core.geometry import Array


class _Pen:
    """Draws in a circle of radius 1 about the origin."""

    def __init__(self, plate: Plate, centre: Point, radius: float) -> None:
        self._plate, self._centre, self._radius = plate, centre, radius

    def shape(self, outline: Array | Sequence[Point], *, erase: bool = False) -> None:
        self._plate.fill(np.array(outline) * self._radius + self._centre, erase=erase)

    def line(self, curve: Array | Sequence[Point], width: float, *, erase: bool = False) -> None:
        self._plate.stroke([np.array(curve) * self._radius + self._centre], width * self._radius, erase=erase)

    def turned(self, *profile: Point) -> None:
        """A shape as from a lathe, by its right-hand side."""
        side = spline(profile)
        self.shape(between(side, side * (-1, 1)))


def acorn(plate: Plate, centre: Point, radius: float) -> Plate:
    """Ruritania: an acorn between two oak leaves."""
    pen = _Pen(plate, centre, radius)
    for side in (-1, 1):
        spine = spline([(0.04 * side, 0.86), (0.56 * side, 0.42), (0.66 * side, -0.56)])
        pen.shape(leaf(spine, 0.24, 5))
        pen.line(spine[300:2100], 0.03, erase=True)
    pen.turned((0.26, -0.22), (0.27, 0.02), (0.17, 0.3), (0.03, 0.42), (0, 0.48))
    pen.turned((0, -0.62), (0.22, -0.55), (0.33, -0.38), (0.34, -0.26))
    for x in np.arange(-0.6, 0.61, 0.15):
        for lean in (-0.3, 0.3):
            if abs(x + lean / 2) < 0.34:  # clear of the leaves
                pen.line([(x, -0.27), (x + lean, -0.62)], 0.02, erase=True)
    pen.line(spline([(0, -0.6), (0.02, -0.76), (0.12, -0.88)]), 0.07)
    pen.line(spline([(-0.17, -0.13), (-0.17, 0.04), (-0.1, 0.22)]), 0.04, erase=True)
    return plate


def amphora(plate: Plate, centre: Point, radius: float) -> Plate:
    """Meropis: an amphora with a band of waves, between two stars."""
    pen = _Pen(plate, centre, radius)
    pen.turned((0.25, -0.8), (0.15, -0.66), (0.16, -0.46), (0.4, -0.28), (0.44, 0), (0.3, 0.42), (0.1, 0.72))
    pen.shape([(-0.3, -0.9), (0.3, -0.9), (0.27, -0.83), (-0.27, -0.83)])
    pen.shape([(-0.1, 0.75), (0.1, 0.75), (0.27, 0.9), (-0.27, 0.9)])
    for y in (-0.22, 0.1, 0.17):
        pen.line([(-0.46, y), (0.46, y)], 0.03, erase=True)
    pen.line(wave(-0.46, 0.46, -0.06, 0.06, 0.23, 0.25), 0.04, erase=True)
    for side in (-1, 1):
        pen.line(spline([(0.16, -0.66), (0.38, -0.7), (0.5, -0.54), (0.38, -0.3)]) * (side, 1), 0.06)
        pen.shape(star((0.72 * side, 0.1), 0.18, 0.06, 4))
    return plate


def ship(plate: Plate, centre: Point, radius: float) -> Plate:
    """Zurbagan: a ship under full sail."""
    pen = _Pen(plate, centre, radius)
    for mast, top in ((-0.42, -0.6), (0.06, -0.82)):
        pen.line([(mast, top - 0.13), (mast, 0.46)], 0.022)
        pen.shape([(mast, top - 0.13), (mast + 0.2, top - 0.09), (mast, top - 0.05)])
        yards = top + (0.34 - top) * np.array([0, 0.24, 0.58, 1])
        for upper, lower, half in zip(yards[:-1], yards[1:] - 0.035, (0.12, 0.165, 0.2), strict=True):
            edge = spline([(-0.02, upper), (0.06, (upper + lower) / 2), (0.01, lower)]) + np.array([mast, 0])
            pen.shape(between(edge - (half, 0), edge + np.array([half, 0])))
    pen.shape(
        [
            *spline([(0.26, -0.66), (0.66, -0.2), (0.9, 0.24)]),
            *spline([(0.9, 0.24), (0.62, 0.24), (0.38, 0.33)]),
            (0.39, -0.1),
        ]
    )
    deck = spline([(-0.78, 0.34), (-0.3, 0.44), (0.3, 0.43), (0.92, 0.29)])
    pen.shape(between(deck, spline([(-0.66, 0.62), (-0.2, 0.65), (0.3, 0.65), (0.58, 0.58), (0.76, 0.38)])))
    pen.line(deck + np.array([0, 0.07]), 0.02, erase=True)
    for y, half in ((0.73, 0.6), (0.85, 0.36)):
        pen.line(wave(-half, half, y, 0.025, 0.24), 0.04)
    return plate


def tree(plate: Plate, centre: Point, radius: float) -> Plate:
    """Waqwaq: the tree of the tales, with round fruit."""
    pen = _Pen(plate, centre, radius)
    pen.turned((0.02, -0.2), (0.05, 0.3), (0.09, 0.72), (0.3, 0.88))
    for index, angle in enumerate(np.linspace(-2, 2, 13)):
        out = np.array([np.sin(angle), -np.cos(angle)])
        near, far = (tuple(out * reach - (0, 0.06)) for reach in (0.42, 0.88))
        if index % 2:
            pen.shape(leaf(spline([near, far]), 0.085))
        else:
            fruit = tuple(out * 0.74 - (0, 0.06))
            pen.line(spline([(0, 0.5), tuple(out * 0.26 + (0, 0.02)), fruit]), 0.04)
            pen.shape(circle(fruit, 0.11))
            pen.shape(circle(fruit, 0.04), erase=True)
    return plate


def peaks(plate: Plate, centre: Point, radius: float) -> Plate:
    """Erewhon: the range that hides it, in a cogwheel."""
    pen = _Pen(plate, centre, radius)
    pen.shape(cog((0, 0), 0.9, 14, 0.08))
    pen.shape(circle((0, 0), 0.68), erase=True)
    pen.shape(
        [(-0.62, 0.36), (-0.3, -0.14), (-0.17, 0.04), (0.12, -0.48), (0.64, 0.36), (0.3, 0.66), (-0.3, 0.66)]
    )
    pen.line([(-0.08, -0.06), (0.05, 0.04), (0.14, -0.1), (0.24, 0.04), (0.36, -0.05)], 0.05, erase=True)
    pen.line(spline([(0.1, 0.2), (-0.1, 0.32), (0.1, 0.48), (-0.04, 0.64)]), 0.07, erase=True)
    return plate


def egg(plate: Plate, centre: Point, radius: float) -> Plate:
    """Lilliput: an egg in its cup, broken at the small end as the law requires."""
    pen = _Pen(plate, centre, radius)
    shell = circle((0, 0), 1)
    pen.shape(shell * np.column_stack([0.44 + 0.07 * shell[:, 1], np.full(len(shell), 0.6)]) - (0, 0.28))
    pen.line(
        [(x, -0.46 + 0.07 * (-1) ** i) for i, x in enumerate(np.linspace(-0.48, 0.48, 9))], 0.06, erase=True
    )
    pen.shape([(-0.6, -0.02), (0.6, -0.02), (0.6, 0.4), (-0.6, 0.4)], erase=True)
    pen.turned((0.53, 0.05), (0.42, 0.36), (0.11, 0.58), (0.12, 0.72), (0.36, 0.88))
    for x in (-0.24, 0, 0.24):
        pen.shape(circle((x, 0.22), 0.06), erase=True)
    return plate


def sunflower(plate: Plate, centre: Point, radius: float) -> Plate:
    """Herland: a sunflower."""
    pen = _Pen(plate, centre, radius)
    for angle in np.arange(13) * TAU / 13:
        out = np.array([np.sin(angle), -np.cos(angle)])
        pen.shape(leaf(np.linspace(0.46 * out, out, 60), 0.125))
    for x, y in seeds(34) * 0.4:
        pen.shape(circle((x, y), 0.048))
    return plate
