"""What lies before the scanner or the camera, and the picture that they take of it.

Lengths on the table are millimetres from the middle of the card.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from specimen.capture.booklet import Booklet, booklet_of
from specimen.core.geometry import Array, Box, Size, bounds, frame, project, scaling, translation, warp
from specimen.core.pixels import blend, resized, solid
from specimen.render.document import Document

_SUBPIXEL_BITS = 6
_TURNS = (np.linspace(0, np.pi / 2, 9) + np.arange(4)[:, None] * np.pi / 2).ravel()
_ARCS = np.c_[np.cos(_TURNS), np.sin(_TURNS)]
_QUADRANTS = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 9, axis=0)

_STEPS = np.array([[0, 0], [1, 0], [0, 1]])


@dataclass(frozen=True)
class Panel:
    """Something flat and plain under the card: a sheet of paper, a bezel, a lit screen."""

    outline: Array
    colour: tuple[float, float, float]
    thickness: float = 0


@dataclass(frozen=True)
class Replay:
    """A photo of the card in its scene, as a screen shows it."""

    outline: Array
    panels: tuple[Panel, ...]
    """The device and the viewer, from the outside in."""
    tones: Array
    """The screen's look-up table."""
    softness: float
    """The photo's blur, in the screen's pixels."""
    turn: float
    """Degrees by which the phone is not square to the screen."""


@dataclass(frozen=True)
class Display:
    """The lit part of a screen."""

    outline: Array
    pitch: float
    """Of its pixels, in millimetres of the card as shown."""
    period: float
    """Of the grid as the photo shows it, in pixels; 0 leaves that to the pitch and the pose."""
    contrast: float
    """Of its grid's columns; `rows` is a share of that."""
    rows: float
    fringes: float
    bands: float
    reflection: float
    saturation: float
    replay: Replay | None = None
    """None where the screen shows the flat card, which is then the subject itself."""


@dataclass(frozen=True)
class Subject:
    document: Document
    """Where the fields and legends are."""
    pixels: Array
    """Cover the card's rectangle exactly, at any resolution."""
    outline: Array
    thickness: float
    gloss: float = 1
    panels: tuple[Panel, ...] = ()
    display: Display | None = None
    booklet: Booklet | None = None
    in_sight: Callable[[], Sequence[Box]] = tuple
    """Parts of the artwork that framing, fingers and glare must not hide; the same for every class.

    Working them out takes time, so a view asks only when it is about to hide something.
    """

    @classmethod
    def card(cls, document: Document) -> "Subject":
        spec = document.template.spec
        outline = _outline(spec.size_mm, spec.corner_radius_mm).copy()
        booklet = booklet_of(document.template, document.side)
        return cls(document, document.pixels, outline, spec.thickness_mm, booklet=booklet)

    @property
    def glows(self) -> bool:
        """Whether it is a screen, and not a card that a photo on a screen shows."""
        return bool(self.display and not self.display.replay)

    @property
    def on_sheet(self) -> bool:
        """Whether it is part of something much larger, which no finger gets round."""
        return any(
            np.ptp(panel.outline, axis=0).prod() > 1.2 * np.prod(self.size_mm) for panel in self.panels
        )

    @property
    def size_mm(self) -> tuple[float, float]:
        return self.document.template.spec.size_mm

    def to_table(self, size: Size | None = None) -> Array:
        """The homography from pixels of the artwork, or of a raster of `size`, to the table."""
        (width, height), (across, down) = size or self.document.template.size, self.size_mm
        return translation(-across / 2, -down / 2) @ scaling(across / width, down / height)


@dataclass(frozen=True)
class Picture:
    pixels: Array
    """RGB, or one channel for a grey scan."""
    homography: Array
    """From pixels of the artwork."""
    dpi: float | None = None
    hidden: Array | None = None
    """A convex polygon that lies over the document."""
    applied: dict[str, Any] = field(default_factory=dict)
    """What was used where that is not simply the parameter asked for."""
    decided: frozenset[str] = frozenset()
    """The parameters that the scene decided."""
    eased: tuple[str, ...] = ()
    """Parameters of earlier stages whose effect was weakened for the legend's sake."""
    light: float = 1
    """The share of its contrast that the view left the legend. It never depends on the class."""


def rounded(size: tuple[float, float], radius: float, centre: tuple[float, float] = (0, 0)) -> Array:
    """The outline of a rectangle with round corners."""
    return _QUADRANTS * (np.array(size) / 2 - radius) + radius * _ARCS + centre


def silhouette(polygon: Array, region: Box) -> Array:
    """The coverage, within `region`, of a convex polygon."""
    mask = np.zeros((region.height, region.width), np.uint8)
    points = (polygon - (region.x + 0.5, region.y + 0.5)) * 2**_SUBPIXEL_BITS
    cv2.fillConvexPoly(mask, points.round().astype(np.int32), 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask


def in_front(outline: Array, camera: Array) -> Array:
    """An outline in the picture, without the part of a large panel that is near or behind the lens."""
    limit = 0.25 * camera[2, 2]
    depth = outline @ camera[2, :2] + camera[2, 2]
    if depth.min() < limit:
        kept = []
        for i in range(len(outline)):
            if (depth[i] < limit) != (depth[i - 1] < limit):
                share = (limit - depth[i - 1]) / (depth[i] - depth[i - 1])
                kept.append(outline[i - 1] + share * (outline[i] - outline[i - 1]))
            if depth[i] >= limit:
                kept.append(outline[i])
        outline = np.array(kept)
    return project(camera, outline)


def fill(pixels: Array, polygon: Array, colour: tuple[float, ...]) -> None:
    """Paints a convex polygon, in place."""
    points = ((polygon - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    cv2.fillConvexPoly(pixels, points, colour, cv2.LINE_AA, _SUBPIXEL_BITS)


_outline = lru_cache(32)(rounded)


def magnification(homography: Array, at: Array) -> float:
    """How many pixels one unit becomes near a point, in the direction that shrinks most."""
    (x, y), (a, b), (c, d) = project(homography, at + _STEPS).tolist()
    a, b, c, d = a - x, b - y, c - x, d - y
    return abs(math.hypot(a + d, b - c) - math.hypot(a - d, b + c)) / 2  # the lesser singular value


def lay(canvas: Array, subject: Subject, camera: Array, pixels: Array | None = None) -> Box:
    """Draws the face of the card as `camera` sees the table, in place, and tells where."""
    outline = project(camera, subject.outline)
    region = bounds(outline).padded(1).intersection(frame(canvas))
    if not region.empty:
        face = seen(subject.pixels if pixels is None else pixels, subject, camera, region)
        blend(canvas[region.slices], face, silhouette(outline, region))
    return region


def seen(raster: Array, subject: Subject, camera: Array, region: Box) -> Array:
    """A raster that covers the card, in a region of the picture."""
    height, width = raster.shape[:2]
    scale = magnification(camera, np.zeros(2)) * subject.size_mm[0] / width
    if scale < 0.7:  # interpolation alone would alias fine lines
        shrink = 0.5 if scale >= 0.35 else scale
        raster = resized(raster, (max(1, round(width * shrink)), max(1, round(height * shrink))))
    size = raster.shape[1], raster.shape[0]
    return warp(raster, camera @ subject.to_table(size), region, cv2.BORDER_REPLICATE)


def shade(canvas: Array, polygon: Array, sigma: float, depth: float) -> None:
    """Darkens under a blurred polygon, in place."""
    region = bounds(polygon).padded(round(3 * sigma) + 2).intersection(frame(canvas))
    if region.empty or depth <= 0:
        return
    step = max(1.0, sigma / 1.2)  # a soft shadow needs few pixels
    small = max(2, round(region.width / step)), max(2, round(region.height / step))
    shrunk = (polygon - (region.x, region.y)) * (small[0] / region.width, small[1] / region.height)
    mask = cv2.GaussianBlur(silhouette(shrunk, Box(0, 0, *small)), (0, 0), sigma / step)
    light = cv2.resize(cv2.convertScaleAbs(mask, alpha=-depth, beta=255), region.size)
    area = canvas[region.slices]
    cv2.multiply(area, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), dst=area, scale=1 / 255)


def plain(colour: tuple[float, ...], size: Size) -> Array:
    return solid(np.clip(colour, 0, 255).tolist(), size)
