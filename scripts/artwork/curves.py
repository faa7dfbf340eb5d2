"""Outlines and guilloche. A curve is an N×2 array of points; closed ones run clockwise."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline
from scripts.artwork.plate import Point

from specimen.core.geometry import Array, Box

TAU = 2 * np.pi


def circle(centre: Point, radius: float, lobes: int = 0, depth: float = 0, turn: float = 0) -> Array:
    """A circle from its top, with `lobes` swellings of `depth`, moved on by `turn` of a lobe."""
    angle = np.linspace(0, TAU, 2401)
    reach = radius + depth * np.cos(lobes * angle - TAU * turn)
    return np.column_stack([np.sin(angle) * reach, -np.cos(angle) * reach]) + centre


def wave(left: float, right: float, y: float, height: float = 0, period: float = 1, turn: float = 0) -> Array:
    x = np.linspace(left, right, 2401)
    return np.column_stack([x, y + height * np.sin(TAU * ((x - left) / period + turn))])


def spline(points: Sequence[Point]) -> Array:
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    return CubicSpline(along, points, bc_type="natural")(np.linspace(0, along[-1], 2401))


def rounded(box: Box, radius: float) -> Array:
    """A box with round corners, in evenly spaced points."""
    inner = box.quad + radius * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    angle = np.linspace(np.pi, 1.5 * np.pi, 24)
    arcs = [
        corner + radius * np.column_stack([np.cos(angle + index * TAU / 4), np.sin(angle + index * TAU / 4)])
        for index, corner in enumerate(inner)
    ]
    points = np.concatenate([*arcs, arcs[0][:1]])
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    even = np.linspace(0, along[-1], 2401)
    return np.column_stack([np.interp(even, along, points[:, axis]) for axis in (0, 1)])


def offset(curve: Array, by: float) -> Array:
    """The parallel curve to the right of the direction of travel: below, or inside."""
    tangent = np.gradient(curve, axis=0)
    return curve + by * tangent[:, ::-1] * (-1, 1) / np.hypot(*tangent.T)[:, None]


def between(first: Array, second: Array) -> Array:
    """The outline of the strip between two curves that run the same way."""
    return np.concatenate([first, second[::-1]])


def blend(first: Array, second: Array, count: int) -> list[Array]:
    return [first + share * (second - first) for share in np.linspace(0, 1, count)]


def braid(first: Array, second: Array, waves: float, strands: int) -> list[Array]:
    """Guilloche as a rose engine cuts it: sine waves, evenly out of phase, between two guide curves."""
    along = np.linspace(0, waves, len(first))[:, None]
    return [
        first + (second - first) * (0.5 + 0.5 * np.sin(TAU * (along + strand / strands)))
        for strand in range(strands)
    ]


def rosette(centre: Point, radius: float, lobes: int, strands: int = 6) -> list[list[Array]]:
    """Four interlocking rings of guilloche, from the outside in, so that each can take its own ink."""

    def guide(share: float, depth: float, turn: float = 0, times: int = 1) -> Array:
        return circle(centre, share * radius, lobes * times, depth * radius, turn)

    return [
        braid(guide(0.95, 0.05), guide(0.76, 0.06), 3 * lobes, strands),
        braid(guide(0.79, 0.06), guide(0.56, 0.07, 0.5), lobes, 2 * strands),
        braid(guide(0.56, 0.07, 0.5), guide(0.36, 0.02, times=2), 2 * lobes, strands),
        braid(guide(0.38, 0.04), guide(0.07, 0), lobes, strands),
    ]


def star(centre: Point, outer: float, inner: float, points: int) -> Array:
    angle = np.arange(2 * points + 1) * np.pi / points
    reach = np.where(np.arange(2 * points + 1) % 2, inner, outer)
    return np.column_stack([np.sin(angle) * reach, -np.cos(angle) * reach]) + centre


def leaf(spine: Array, width: float, lobes: int = 0) -> Array:
    """The outline of a leaf or petal along a curve, pointed at both ends."""
    along = np.linspace(0, 1, len(spine))[:, None]
    half = width * np.sin(np.pi * along).clip(0) ** 0.8
    if lobes:
        half *= 0.5 + 0.5 * np.abs(np.sin(np.pi * lobes * along)) ** 0.7
    across = half * (offset(spine, 1) - spine)
    return between(spine + across, spine - across)


def cog(centre: Point, radius: float, teeth: int, depth: float, turn: float = 0) -> Array:
    """A circle whose swellings are flattened into teeth."""
    ring = circle((0, 0), 1)
    wobble = np.tanh(3 * np.cos(teeth * np.linspace(0, TAU, len(ring)) - TAU * turn))
    return ring * (radius + depth * wobble)[:, None] + centre


def seeds(count: int) -> Array:
    """Points within the unit circle, from the middle out, as a sunflower packs them."""
    number = np.arange(count) + 0.5
    angle = number * np.pi * (3 - np.sqrt(5))
    return np.sqrt(number / count)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
