"""Marks on an enlarged float canvas. x runs from the face's midline and y from the top, in final pixels."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from specimen.core.geometry import Array
from specimen.people.portraits.illustration.parts import HEIGHT, LIT, WIDTH

ZOOM = 3
X, Y = np.meshgrid(
    (np.arange(WIDTH * ZOOM, dtype=np.float32) + 0.5) / ZOOM - WIDTH / 2,
    (np.arange(HEIGHT * ZOOM, dtype=np.float32) + 0.5) / ZOOM,
)
SHIFT = 4  # fractional bits in OpenCV's drawing coordinates

Points = Sequence[tuple[float, float]] | Array


def spline(points: Points, count: int = 60) -> Array:
    """A smooth curve through the points, with as many samples between each two."""
    return CubicSpline(np.linspace(0, 1, len(points)), np.asarray(points, float))(np.linspace(0, 1, count))


def flipped(points: Points) -> Array:
    return np.asarray(points, float) * (-1, 1)


def whole(half: Points) -> Array:
    """The symmetrical outline of which this is the right half."""
    return np.vstack([half, flipped(half)[::-1]])


def fixed(points: Points) -> Array:
    return np.round(((np.asarray(points) + np.array([WIDTH / 2, 0])) * ZOOM - 0.5) * 2**SHIFT).astype(
        np.int32
    )


def blur(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma * ZOOM, borderType=cv2.BORDER_REPLICATE) if sigma else plane


def fill(points: Points, soft: float = 0) -> Array:
    plane = np.zeros(X.shape, np.uint8)
    cv2.fillPoly(plane, [fixed(points)], 255, cv2.LINE_AA, SHIFT)
    return blur(plane.astype(np.float32) / 255, soft)


def stroke(points: Points, width: float, soft: float = 0, taper: float = 0.7) -> Array:
    """A curved line that thins towards both ends."""
    curve = spline(points)
    along = np.gradient(curve, axis=0)
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    across *= width / 2 * np.sin(np.linspace(0.01, 3.13, len(curve)))[:, None] ** taper
    return fill(np.vstack([curve + across, (curve - across)[::-1]]), soft)


def reach(x: float, y: float, rx: float, ry: float, degrees: float = 0) -> Array:
    """The squared distance from a point, where 1 is on the ellipse of these radii."""
    cos, sin = float(np.cos(np.radians(degrees))), float(np.sin(np.radians(degrees)))
    return (((X - x) * cos + (Y - y) * sin) / rx) ** 2 + (((Y - y) * cos - (X - x) * sin) / ry) ** 2


def blob(x: float, y: float, rx: float, ry: float, degrees: float = 0) -> Array:
    return np.exp(-np.minimum(reach(x, y, rx, ry, degrees), 30))


def disc(x: float, y: float, rx: float, ry: float, soft: float = 0.3) -> Array:
    return blur((reach(x, y, rx, ry) < 1).astype(np.float32), soft)


def pair(plane: Array) -> Array:
    return plane + plane[:, ::-1]


def both(mask: Array) -> Array:
    return np.maximum(mask, mask[:, ::-1])


def step(values: Array, start: float, end: float) -> Array:
    """A smooth rise from 0 at `start` to 1 at `end`."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def mix(under: Array | float, over: Array | float, share: Array) -> Array:
    return under * (1 - share) + over * share


def noise(rng: np.random.Generator, sigma: float) -> Array:
    plane = blur(rng.standard_normal(X.shape, np.float32), sigma)
    return plane / plane.std()


def lit(depth: Array, gloss: float = 0.0) -> Array:
    """A relief under a studio's soft light, from above and a little to the left. Flat is about 1."""
    down, right = np.gradient(depth * ZOOM)
    length = np.sqrt(1 + down**2 + right**2)
    key = np.clip((0.22 * right + 0.36 * down + 0.9) / length, 0, 1)
    shine = np.clip((0.12 * right + 0.22 * down + 0.968) / length, 0, 1) ** 36
    return 0.5 + 0.54 * key + gloss * shine


def shrunk(plane: Array, scale: float = 255) -> Array:
    small = cv2.resize(plane.astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.clip(np.round(small * scale), 0, 255).astype(np.uint8)


def relief(change: Array) -> Array:
    """A change of the skin's light, as planes to store."""
    return shrunk(change * LIT + 128, 1)[None]


def layer(cover: Array, *lights: Array) -> Array:
    """Paint, as planes to store: what it covers, then the light of each colour times its own cover."""
    return np.stack([shrunk(cover), *(shrunk(light, LIT) for light in lights)])
